"""A corpus and its evidence, arranged once for every pass of inference over them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.models.confusion import expert_constraints
from crowdtk.numeric.arrays import Bools, Floats, Ints, sums
from crowdtk.numeric.parallel import in_parallel
from crowdtk.tasks.tokens.model.annotators import VoteLikelihood
from crowdtk.tasks.tokens.model.batches import ItemBatch, in_batches
from crowdtk.tasks.tokens.model.coverage import Coverage
from crowdtk.tasks.tokens.model.lattice import Lattice
from crowdtk.tasks.tokens.model.vote import Anchor, weighted_counts, winners

Result = TypeVar("Result")


class ObservedBatch:
    """One batch. Experts fix the truth, and are no part of the crowd that is modelled."""

    def __init__(self, batch: ItemBatch, coverage: Coverage, family: Ints, by_moves: bool) -> None:
        self.sites, self.corpus, self.evidence = batch.sites, batch.corpus, batch.evidence
        self.coverage, self.family = coverage, family
        self.crowd = batch.evidence.without_experts()
        self.likelihood = VoteLikelihood(self.corpus, self.crowd, coverage, family, by_moves)
        self._anchored: dict[Anchor, csr_array] = {}

    @cached_property
    def binding(self) -> Evidence:
        """The evidence less the O of experts who cover only some types, which settles no token."""
        evidence, votes = self.evidence, self.evidence.votes
        partial = evidence.trusted & ~evidence.covered.all(axis=1)
        if not partial.any():
            return evidence
        is_open = partial[votes.annotator] & (votes.label == evidence.labels.outside)
        return replace(evidence, votes=votes.where(~is_open))

    @cached_property
    def checked(self) -> Bools:
        """[sites] Whether an expert settled the token."""
        return self.binding.expert_sites(self.corpus.n_sites)

    @cached_property
    def fully_checked(self) -> Bools:
        """[sites] Whether an expert who covers every type voted there."""
        evidence = self.evidence
        is_full = evidence.trusted & evidence.covered.all(axis=1)
        return sums(evidence.votes.site[is_full[evidence.votes.annotator]], self.corpus.n_sites) > 0

    @cached_property
    def overruled(self) -> Evidence:
        """The experts' votes where they settled a token, and the crowd's elsewhere."""
        return self.binding.overruled(self.corpus.n_sites)

    def counts(self, evidence: Evidence) -> Floats:
        """[sites, labels] The weighted votes of `crowd` or `overruled`."""
        return weighted_counts(evidence, self.corpus.n_sites, self.coverage, self.family)

    def vote(self, evidence: Evidence) -> Ints:
        return winners(self.corpus, evidence.labels, self.counts(evidence))

    def anchor_scores(self, anchor: Anchor) -> Floats:
        """[sites, labels] They are the same in every round of a fit, and mostly zero."""
        if anchor not in self._anchored:
            scores = anchor.scores(self.counts(self.crowd), self.crowd.labels)
            self._anchored[anchor] = csr_array(scores)
        dense: Floats = self._anchored[anchor].toarray()
        return dense

    def constrain(self, scores: Floats) -> None:
        """Make `scores` [sites, states] obey the experts."""
        if self.evidence.trusted.any():
            sites, constraints = expert_constraints(self.evidence)
            scores[self.checked] = 0
            scores[sites] += constraints[:, Lattice(self.evidence.labels).label]


class TagObservations:
    def __init__(
        self, corpus: Corpus, evidence: Evidence, coverage: Coverage, family: Ints, by_moves: bool
    ) -> None:
        self.corpus, self.evidence = corpus, evidence
        batches, coverage = in_batches(corpus, evidence), coverage.given(evidence)
        self.parts = in_parallel(
            lambda each: ObservedBatch(each, coverage, family, by_moves), batches
        )

    def each(self, work: Callable[[ObservedBatch], Result]) -> list[Result]:
        return in_parallel(work, self.parts)

    @cached_property
    def voted(self) -> Bools:
        """[sites] Whether anyone voted there."""
        return self.evidence.voted(self.corpus.n_sites)

    @cached_property
    def in_voted_item(self) -> Bools:
        """[sites]"""
        item_of = self.corpus.item_of
        return np.greater(sums(item_of, len(self.corpus), self.voted)[item_of], 0)

    @cached_property
    def checked(self) -> Bools:
        return np.concatenate([part.checked for part in self.parts])

    @cached_property
    def vote(self) -> Ints:
        """[sites] The weighted vote, or the experts' label."""
        return np.concatenate(self.each(lambda part: part.vote(part.overruled)))

    @cached_property
    def crowd_vote(self) -> Ints:
        if not self.checked.any():
            return self.vote
        return np.concatenate(self.each(lambda part: part.vote(part.crowd)))
