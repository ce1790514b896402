"""Pairs of annotators who err together, and what their votes are then worth.

If annotators err independently, the correlation of two is the product of their correlations with
the truth, their *loadings*. Each pair either keeps to that, or exceeds it. Two sets that each
exceed it mirror each other, since either may be the one that is merely good. A prior that draws the
loadings together then takes the reading that is nearest to the vote, and discounts both.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logsumexp

from crowdtk.data.evidence import Evidence
from crowdtk.models.blocks import Block, busiest, pair_counts
from crowdtk.models.shared_errors import family_weights, with_new_groups
from crowdtk.numeric.arrays import Bools, Floats, Ints, sums
from crowdtk.numeric.chain import RULED_OUT
from crowdtk.tasks.classes.model.votes import ClassVotes

_MISFIT = 0.03  # how far an independent pair's correlation strays, on any number of items
_INDEPENDENCE_ODDS = 3.0  # of a pair, before its votes
_LOADING_PRECISION = 160.0  # of the prior that the loadings are equal
_EXCESS_PRECISION = 10.0  # of the prior that the errors of a pair correlate little
_ROUNDS = 12  # more would let the larger of two mirrored sets pass for the truth
_SELDOM = 30  # shared items
_DOUBT = 1.4  # times r (1 - r): near-copies leave no doubt
_NEGLIGIBLE = 0.02  # a correlation that is not worth its cost
_NOTABLE, _COPIES = 0.3, 0.9  # correlations that are worth a note


@dataclass(frozen=True, eq=False)
class Dependence:
    """The correlations between annotators' errors."""

    family: Ints  # [annotators] the declared groups, as `Evidence.family`
    within: Floats  # [annotators] between two members of their group
    members: Ints  # [members] of the pairs that were found
    between: Floats  # [members, members]

    def declared(self) -> "Dependence":
        """Without the pairs that were found."""
        return replace(self, members=self.members[:0], between=self.between[:0, :0])

    def weighed(self, votes: ClassVotes, evidence: Evidence) -> ClassVotes:
        """Each vote weighs one over the sum of its correlations with the item's votes."""
        family, within = with_new_groups(self.family, self.within, evidence)
        weights = in_groups = None
        if (family != np.arange(len(family))).any():
            weights = in_groups = family_weights(votes.votes, family, within)
        if len(self.members):
            weights = 1 / (
                (1 if weights is None else 1 / weights) + self._company(votes, self.between)
            )
        return (
            votes if weights is None else replace(votes, weights=weights, group_weights=in_groups)
        )

    def doubt(self, votes: ClassVotes) -> Floats:
        """[votes] The part of each vote that was discounted, though nobody knows who is right."""
        effect = self._company(votes, _DOUBT * self.between * (1 - self.between))
        return effect / (1 + effect)

    def blocks(self) -> tuple[Block, ...]:
        """The sets that pairs with clearly shared errors join."""
        joined = (self.between > _NOTABLE) | np.eye(len(self.members), dtype=bool)
        for _ in range(len(joined).bit_length()):
            joined = joined @ joined
        blocks = []
        for inside in np.unique(joined[joined.sum(axis=1) > 1], axis=0)[::-1]:
            mean = self.between[np.ix_(inside, inside)].sum() / (inside.sum() * (inside.sum() - 1))
            if mean > _NOTABLE:
                members = tuple(self.members[inside].tolist())
                blocks.append(Block(members, float(mean), 0, bool(mean > _COPIES)))
        return tuple(blocks)

    def _company(self, votes: ClassVotes, between: Floats) -> Floats:
        """[votes] The sum of `between` over the other annotators of the item."""
        place = np.full(votes.n_annotators, -1, np.int32)
        place[self.members] = np.arange(len(self.members))
        related = np.flatnonzero(place[votes.votes.annotator] >= 0)
        own = votes.votes.where(related)
        cells = (own.site, place[own.annotator])
        shares = np.ones(len(own)) if own.share is None else own.share
        company = np.zeros(len(votes.votes))
        if len(own):
            present = csr_array((shares, cells), (votes.n_items, len(self.members)))
            totals = present @ csr_array(between)
            totals.sort_indices()
            company[related] = totals[cells]
        return company


@dataclass(frozen=True, eq=False)
class AnnotatorPairs:
    """How the busiest annotators agree with each other. Matrices are [chosen, chosen]."""

    chosen: Ints
    family: Ints  # [annotators]
    correlation: Floats  # of two annotators' votes, on the items that they share
    freedom: Floats  # the number of those items, less one; 0 where the correlation is unknown

    @classmethod
    def of(cls, evidence: Evidence, votes: ClassVotes) -> "AnnotatorPairs":
        chosen = busiest(evidence, votes.votes, least=2)
        overlap, agreement, shares = pair_counts(votes.votes, chosen, votes.n_annotators)
        own = shares[np.arange(len(chosen)), np.arange(len(chosen))]
        spread = np.sqrt((1 - (own**2).sum(axis=1)).clip(min=0))
        room = np.outer(spread, spread)
        is_known = (room > 1e-3) & (overlap > 1.5) & ~np.eye(len(chosen), dtype=bool)
        excess = agreement - overlap * np.einsum("abl,bal->ab", shares, shares)
        correlation = is_known * excess / ((overlap - 1) * room).clip(min=1e-3)
        return cls(chosen, evidence.family, correlation, is_known * (overlap - 1))

    @cached_property
    def precision(self) -> Floats:
        return _precision(self.freedom)

    def belie(self, expected: Floats) -> bool:
        """Whether some pair outside the declared groups agrees more than is `expected` of it.

        The pairs that seldom meet are also tested as one, since a crowd has no others.
        """
        pairs = np.triu((self.freedom > 0) & ~self._is_declared)
        gap, freedom = (self.correlation - expected)[pairs], self.freedom[pairs]
        if not len(gap):
            return False
        log_odds = logsumexp(_log_odds(gap, _precision(freedom))) - np.log(len(gap))
        seldom = freedom * (freedom < _SELDOM)
        pooled = _log_odds(_mean(gap, seldom), _precision(seldom.sum()))
        return bool(max(log_odds, pooled) > 0)

    def dependence(self) -> Dependence:
        """A declared group that cannot be measured counts as one annotator."""
        excess, size = self._excess(), len(self.family)
        group, weight = self.family[self.chosen], self.precision * self._is_declared
        measured = sums(group, size, (weight * excess).sum(axis=1))
        within = (measured + 1) / (sums(group, size, weight.sum(axis=1)) + 1)
        excess *= self.freedom / (self.freedom + _EXCESS_PRECISION)
        between = np.where(~self._is_declared & (excess > _NEGLIGIBLE), excess, 0)
        kept = between.any(axis=1)
        return Dependence(
            self.family, within[self.family], self.chosen[kept], between[kept][:, kept]
        )

    @cached_property
    def _is_declared(self) -> Bools:
        is_declared: Bools = self.family[self.chosen, None] == self.family[self.chosen]
        return is_declared

    def _excess(self) -> Floats:
        """The expected correlation of each pair's errors, by EM over the loadings."""
        correlation, free = self.correlation, self.precision * ~self._is_declared
        if not self.precision.any():
            return np.zeros(free.shape)
        # Shared errors only raise correlations, so the lower ones show the loadings best.
        lower = free * (correlation <= _mean(correlation, free) + 1e-9)
        loading = np.full(len(free), np.sqrt(_mean(correlation, lower).clip(min=0.01)))
        for _ in range(_ROUNDS):
            expected = np.outer(loading, loading)
            log_odds = _log_odds(correlation - expected, self.precision)
            dependent = np.maximum(self._is_declared, expit(log_odds))
            weight = free * (1 - dependent)
            pull = (weight * correlation * loading).sum(axis=1)
            pull += _LOADING_PRECISION * loading.mean()
            best = pull / ((weight * loading**2).sum(axis=1) + _LOADING_PRECISION)
            loading = ((loading + best) / 2).clip(-0.99, 0.99)  # all move at once, so by half
        excess: Floats = (dependent * (correlation - expected) / (1 - expected)).clip(0, 1)
        return excess * (self.precision > 0)


def _mean(values: Floats, weights: Floats) -> Floats:
    mean: Floats = (values * weights).sum() / max(weights.sum(), 1)
    return mean


def _precision(freedom: Floats) -> Floats:
    """Of a correlation that was measured on so many items."""
    return freedom / (1 + freedom * _MISFIT**2)


def _log_odds(gap: Floats, precision: Floats) -> Floats:
    """That a pair errs together, when it agrees by `gap` more than independent ones would."""
    prior = -np.log(_INDEPENDENCE_ODDS * np.sqrt(precision + 1))
    return np.where(gap > 0, prior + precision * gap**2 / 2, RULED_OUT)
