"""The fitted model for tags and spans. Fits and predictions both end in its inference.

    log P(labels | text, votes) = text's CRF + annotators' log likelihood + the vote's anchor
                                  + experts' corrections + measurements + constant

over the states of lattice.py, and subject to the experts' own labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.data.posterior import Posterior
from crowdtk.numeric.arrays import Bools, Floats
from crowdtk.numeric.chain import forward_backward
from crowdtk.numeric.design import Design
from crowdtk.tasks.tokens.model.annotators import AnnotatorModel, Statistics
from crowdtk.tasks.tokens.model.corrections import Corrections
from crowdtk.tasks.tokens.model.decoding import Decoder
from crowdtk.tasks.tokens.model.held_out import HeldOutPrior
from crowdtk.tasks.tokens.model.lattice import Lattice
from crowdtk.tasks.tokens.model.measurements import Credibility, TokenMeasurements
from crowdtk.tasks.tokens.model.mention_counts import with_bucket_groups
from crowdtk.tasks.tokens.model.observations import ObservedBatch, TagObservations
from crowdtk.tasks.tokens.model.text_crf import TextCrf
from crowdtk.tasks.tokens.model.vote import Anchor


class Chain(NamedTuple):
    """The log weights of the posterior over states."""

    scores: Floats  # [sites, states]
    transitions: Floats  # [states + 1, states]
    settled: Bools  # [sites] where an expert, a correction or a word label has a say


@dataclass(frozen=True, eq=False)
class SequenceModel:
    text: TextCrf  # scores the items without votes, and holds the transitions
    held_out: HeldOutPrior | None  # scores the items with votes; `text` does if there is none
    annotators: AnnotatorModel
    touching: float
    anchor: Anchor
    decoder: Decoder
    corrections: Corrections | None = None
    credibility: Credibility = field(default_factory=Credibility)

    def infer(self, corpus: Corpus, evidence: Evidence) -> Posterior:
        observed = self.observe(corpus, evidence)
        return self.posterior(observed, self.text_scores(observed, self.design(corpus)))

    def annotator_statistics(self, corpus: Corpus, evidence: Evidence) -> Statistics:
        """The E-step on some items. Its results add up over shards, for `with_annotators`."""
        observed = self.observe(corpus, evidence)
        chain = self.chain(observed, self.text_scores(observed, self.design(corpus)))
        return expectations(observed, chain)[0]

    def with_annotators(self, statistics: Statistics) -> "SequenceModel":
        return replace(self, annotators=self.annotators.refitted(statistics))

    def observe(self, corpus: Corpus, evidence: Evidence) -> TagObservations:
        own = self.annotators
        family = own.family_in(evidence)
        return TagObservations(corpus, evidence, own.coverage, family, own.moves is not None)

    def design(self, corpus: Corpus) -> Design:
        design, mentions = self.text.design(corpus), self.held_out and self.held_out.mentions
        return with_bucket_groups(design, corpus, mentions.buckets) if mentions else design

    def text_scores(self, observed: TagObservations, design: Design) -> Floats:
        """[sites, labels] given the corpus's `design`."""
        corpus, has_votes = observed.corpus, observed.in_voted_item
        if self.held_out is None or not has_votes.any():
            return self.text.crf.scores(design)
        scores = self.held_out.scores(corpus, self.held_out.design(design, corpus))
        scores[~has_votes] = self.text.crf.scores(design.take(np.flatnonzero(~has_votes)))
        return scores

    def chain(self, observed: TagObservations, text: Floats) -> Chain:
        corpus, evidence = observed.corpus, observed.evidence
        lattice = Lattice(evidence.labels, self.touching)
        transitions = lattice.transitions(self.text.crf.transitions)
        scores, settled = np.empty((corpus.n_sites, len(lattice))), observed.checked.copy()

        def fill(part: ObservedBatch) -> None:
            scores[part.sites] = self.crowd_scores(part, text[part.sites])

        observed.each(fill)
        if self.corrections is not None:
            sites, label = self.corrections.places(corpus, evidence.labels, observed.crowd_vote)
            scores[sites] += self.corrections.strength * (label[:, None] == lattice.label)
            settled[sites] = True
        if evidence.measurements:
            measurements = TokenMeasurements(corpus, evidence, observed.vote, self.credibility)
            measurements.apply(scores, transitions)
            settled |= measurements.settled()
        observed.each(lambda part: part.constrain(scores[part.sites]))
        return Chain(scores, transitions, settled)

    def crowd_scores(self, part: ObservedBatch, text: Floats) -> Floats:
        """[sites, states] What the text and the crowd say, without the experts."""
        label = Lattice(part.crowd.labels).label
        if not len(part.crowd.votes):
            return text[:, label]
        scores = part.likelihood.scores(self.annotators)
        scores += (text + part.anchor_scores(self.anchor))[:, label]
        return scores

    def posterior(self, observed: TagObservations, text: Floats) -> Posterior:
        corpus, labels = observed.corpus, observed.evidence.labels
        chain, marginals = self.chain(observed, text), np.empty((corpus.n_sites, len(labels)))

        def decode(part: ObservedBatch) -> Posterior:
            scores, own = chain.scores[part.sites], text[part.sites]
            if self.decoder.decode == "crf":
                scores = own[:, Lattice(labels).label]
                part.constrain(scores)
            found = self.decoder(part, scores, chain.transitions, own, chain.settled[part.sites])
            marginals[part.sites] = found.marginals
            return replace(found, marginals=marginals[part.sites])

        return joined(marginals, observed.each(decode))


def expectations(observed: TagObservations, chain: Chain) -> tuple[Statistics, float]:
    """The annotators' expected counts under `chain`, and its log partition."""

    def expect(part: ObservedBatch) -> tuple[Statistics, float]:
        found = forward_backward(chain.scores[part.sites], chain.transitions, part.corpus.starts)
        return part.likelihood.statistics(found.marginals), found.log_partition

    statistics, log_partitions = zip(*observed.each(expect), strict=True)
    return summed(statistics), sum(log_partitions)


def summed(statistics: Sequence[Statistics]) -> Statistics:
    return {name: reduce(add, (each[name] for each in statistics)) for name in statistics[0]}


def joined(marginals: Floats, parts: list[Posterior]) -> Posterior:
    """The posterior of consecutive batches, whose `marginals` are already in one array."""
    best, known = (
        np.concatenate([getattr(each, name) for each in parts]) for name in ("best", "known")
    )
    tied = [each.tied for each in parts if each.tied is not None]
    confidence = [each.span_confidence for each in parts if each.span_confidence is not None]
    return Posterior(
        marginals,
        best,
        known,
        np.concatenate(tied) if tied else None,
        np.concatenate(confidence) if confidence else None,
    )
