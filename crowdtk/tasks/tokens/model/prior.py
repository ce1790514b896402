"""The M-step of the text's half of the model: CRFs that are trained on the posterior."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.corpus import Corpus
from crowdtk.data.labels import LabelSet
from crowdtk.numeric.arrays import Bools, Floats, Ints, offsets, ranges
from crowdtk.numeric.chain import FEW_LABELS, forward_backward
from crowdtk.numeric.crf import (
    Chains,
    Crf,
    CrfLoss,
    Examples,
    blank_crf,
    count_transitions,
    train_crf,
    widened,
)
from crowdtk.numeric.design import Design
from crowdtk.numeric.parallel import in_parallel, release_free_memory
from crowdtk.tasks.tokens.model.held_out import Folds, HeldOutPrior
from crowdtk.tasks.tokens.model.lattice import Lattice
from crowdtk.tasks.tokens.model.mention_counts import MentionCounts, with_bucket_groups
from crowdtk.tasks.tokens.model.settings import SemblerSettings
from crowdtk.tasks.tokens.model.text_crf import TextCrf, learned_transitions, token_design
from crowdtk.text.features import learn_features

_TAGGER_STEPS = 50  # of L-BFGS; by then a tagger's F1 has settled
_EXAMPLE = 32  # tokens; a longer item is cut up, so that its unmarked stretches can be sampled
_SAMPLE_SHARE = 0.5  # unmarked tokens for each token of a marked piece
_LEAST_SAMPLE = 100_000  # unmarked tokens times labels
_ROUND_CELLS = 800_000  # tokens times labels, beyond which the rounds share the examples out
_MOST_TURNS = 4
_TRANSITION_PRIOR = 0.5  # pseudo-counts of each legal move, before there is a CRF


class Targets(NamedTuple):
    """What the CRFs learn from a posterior."""

    marginals: Floats  # [sites, labels]
    transition_counts: Floats  # [turns, folds, labels + 1, labels]


class PriorTrainer:
    """Holds the features and the folds for all the rounds of a fit."""

    def __init__(
        self,
        corpus: Corpus,
        vote: Ints,
        seen: Bools,
        marked: Bools,
        lattice: Lattice,
        settings: SemblerSettings,
    ) -> None:
        """Cut items where `vote` continues no span. Only pieces with a `seen` site are examples.

        Pieces with no `marked` site teach little each, so a sample of them stands for them all.
        """
        self.corpus, self.lattice, self.settings, self._seen = corpus, lattice, settings, seen
        labels = lattice.labels
        self.design, self.attributes = _features(corpus, settings)
        self.learned = learned_transitions(labels, vote, corpus.opens) & settings.transitions
        self._of_vote = _vote_transitions(labels, vote, corpus.opens, self.learned)
        self._of_vote *= settings.transitions
        self._initial: Floats = np.zeros(self.learned.shape)
        # Each of many types has too few spans to earn its transitions against the penalty, and the
        # CRF would cut them short. They keep those of the vote, except in the paper's plain EM.
        if len(labels) > FEW_LABELS and settings.folds > 1:
            self._initial, self.learned = self._of_vote, np.zeros_like(self.learned)
        starts = _pieces(corpus, ~labels.continues[vote])
        is_example, is_marked = (
            np.logical_or.reduceat(each, starts[:-1]) for each in (seen, marked)
        )
        lengths, bare = np.diff(starts), np.flatnonzero(is_example & ~is_marked)
        wanted = max(lengths[is_marked].sum() * _SAMPLE_SHARE, _LEAST_SAMPLE / len(labels))
        # The paper's plain EM is exact, and trains on everything.
        self._stride = max(int(lengths[bare].sum() // wanted), 1) if settings.folds > 1 else 1
        bare = bare[np.argsort(corpus.hash_rank[corpus.item_of[starts[bare]]], kind="stable")]
        is_example[np.delete(bare, np.s_[:: self._stride])] = False
        self.start, self.end = starts[:-1][is_example], starts[1:][is_example]
        self._is_sampled = ~is_marked[is_example] & (self._stride > 1)
        cells = int((self.end - self.start).sum()) * len(labels) * (settings.folds > 1)
        self._n_turns = min(cells // _ROUND_CELLS + 1, settings.rounds, _MOST_TURNS)
        rank = corpus.hash_rank[corpus.item_of[self.start]]
        self._turn = np.argsort(np.argsort(rank, kind="stable")) % self._n_turns
        self.folds = Folds.even(corpus, self.start, settings.folds)
        self.fold = self.folds.of(corpus, self.start)

    def textless(self) -> TextCrf:
        """A CRF that knows only which label follows which in the vote."""
        labels, design = self.lattice.labels, self.design
        weights = csr_array((design.n_attributes, len(labels)))
        n_dimensions = design.n_features - design.n_attributes
        crf = Crf(weights, np.zeros((n_dimensions, len(labels))), self._of_vote)
        return TextCrf(self.settings.templates, self.attributes, crf)

    def trained(
        self, targets: Targets, last: HeldOutPrior | None, round_number: int = 0
    ) -> tuple[HeldOutPrior, Design]:
        """Improve on `last`. In a large corpus, each round takes its turn of the examples."""
        turn, n_turns = round_number % self._n_turns, self._n_turns
        marginals, counts = targets.marginals, n_turns * targets.transition_counts[turn]
        settings, design, mentions = self.settings, self.design, None
        if settings.pool_mentions:
            mentions = MentionCounts.of(self.corpus, self.lattice.labels, marginals)
            # A copy, so that the tables which it caches do not outlive this line.
            design = replace(mentions).added_to(design, self.corpus)

        def train(fold: int) -> Crf:
            others = (np.arange(settings.folds) != fold) | (settings.folds == 1)
            chains = self._chains(others[self.fold] & (self._turn == turn), n_turns)
            examples = Examples(design, chains, marginals, counts[others].sum(axis=0))
            if last is None:
                start = replace(blank_crf(examples), transitions=self._initial)
            else:
                start = last.crfs[fold]
                if n_turns > 1:
                    start = replace(
                        start, weights=widened(start.weights, blank_crf(examples).weights)
                    )
            loss = self._loss(examples, start, self.learned)
            return train_crf(loss, settings.crf_steps)

        release_free_memory()
        crfs = tuple(in_parallel(train, range(settings.folds)))
        release_free_memory()
        return HeldOutPrior(self.folds, crfs, mentions), design

    def tagger(self, targets: Targets, last: HeldOutPrior) -> Crf:
        """One CRF for text without votes, trained on all the folds and with their transitions."""
        marginals, counts = targets
        examples = Examples(
            self.design, self._chains(self.fold >= 0), marginals, counts.sum(axis=(0, 1))
        )
        mean = mean_crf(last.crfs, self.design.n_attributes)
        pattern = blank_crf(examples).weights
        start = replace(mean, weights=widened(mean.weights, pattern))
        fixed = np.zeros_like(self.learned)
        return train_crf(self._loss(examples, start, fixed), _TAGGER_STEPS)

    def targets(self, scores: Floats, transitions: Floats) -> Targets:
        """From the posterior of `scores` and `transitions` over states."""
        lattice = self.lattice
        marginals = np.zeros((len(scores), len(lattice.labels)), np.float32)
        counted = self.learned[lattice.cells]
        if lattice.labels.outside is not None:  # for the unmarked pieces that are no examples
            marginals[self._seen, lattice.labels.outside] = 1

        shape = (self._n_turns, self.settings.folds)

        def smooth(cell: tuple[int, ...]) -> Floats:
            pieces = (self._turn == cell[0]) & (self.fold == cell[1])
            counts = np.zeros(self.learned.shape)
            for sites, starts, weight in self._chains(pieces):
                found = forward_backward(scores[sites], transitions, starts, counted)
                marginals[sites] = lattice.by_label(found.marginals)
                counts += weight * lattice.label_transitions(found.transition_counts)
            return counts

        counts = np.array(in_parallel(smooth, np.ndindex(shape)))
        return Targets(marginals, counts.reshape(*shape, *self.learned.shape))

    def _loss(self, examples: Examples, start: Crf, learned: Bools) -> CrfLoss:
        return CrfLoss(examples, start, self.lattice.labels.legal, learned, self.settings.penalty)

    def _chains(self, pieces: Bools, scale: int = 1) -> list[Chains]:
        kinds = ((pieces & ~self._is_sampled, 1), (pieces & self._is_sampled, self._stride))
        bounds = ((self.start[own], self.end[own], scale * weight) for own, weight in kinds)
        return [Chains(ranges(start, end), offsets(end - start), n) for start, end, n in bounds]


def _features(corpus: Corpus, settings: SemblerSettings) -> tuple[Design, tuple[str, ...]]:
    assert corpus.tokens is not None
    ids, attributes = learn_features(corpus.tokens, settings.templates, settings.min_count)
    design = token_design(corpus, settings.templates, ids, len(attributes))
    del ids
    if settings.pool_mentions:
        design = with_bucket_groups(design, corpus)
    return design, tuple(attributes)


def mean_crf(crfs: tuple[Crf, ...], n_features: int) -> Crf:
    """The mean of the folds' CRFs, over their first features."""
    return Crf(
        sum(crf.weights[:n_features] for crf in crfs) / len(crfs),
        np.mean([crf.vector_weights for crf in crfs], axis=0),
        np.mean([crf.transitions for crf in crfs], axis=0),
    )


def _vote_transitions(labels: LabelSet, vote: Ints, opens: Bools, distinct: Bools) -> Floats:
    """[labels + 1, labels] Smoothed log P(label | the one before) in the vote.

    The moves that are not `distinct` share one value, which keeps inference linear in the labels.
    """
    prior = np.full(len(labels), _TRANSITION_PRIOR)
    if len(labels) > FEW_LABELS:  # so that the pseudo-counts do not swamp a rare label's own
        prior[~labels.continues & (labels.type_of >= 0)] /= len(labels.types)
    counts = count_transitions(vote, opens, len(labels)) + prior
    totals = counts.sum(axis=1, keepdims=True, where=labels.legal)
    logs: Floats = np.log(np.where(distinct, counts / totals, prior / totals.mean()))
    return logs


def _pieces(corpus: Corpus, may_cut: Bools) -> Ints:
    """The starts of the non-empty pieces, and the end of the last."""
    site = np.flatnonzero(may_cut | corpus.opens)
    stretch = (site - corpus.starts[corpus.item_of[site]]) // _EXAMPLE
    cuts = corpus.opens[site] | (np.diff(stretch, prepend=0) > 0)
    return np.append(site[cuts], corpus.n_sites)
