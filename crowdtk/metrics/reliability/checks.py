"""The votes that someone else can check, and the interval of a share."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crowdtk.data.evidence import Votes
from crowdtk.metrics.figures import Estimate
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct, keyed, sums

Z_95 = 1.959964
PRIOR_VOTES = 0.5  # right and wrong alike: Jeffreys's prior on an accuracy
MOST_LOG_ODDS = 30.0  # beyond this, sums of odds lose the small terms to rounding


class Checked(NamedTuple):
    """The votes on sites where someone outside the voter's family voted too."""

    votes: Votes
    weight: Floats  # [votes] below 1 where the annotator's repeats gave several labels
    kin: Ints  # [votes] equal for one family's votes on one site

    @classmethod
    def of(cls, votes: Votes, family: Ints) -> "Checked":
        votes = _alike_merged(votes)
        kin: Ints = np.arange(len(votes))
        if votes.share is not None or len(np.unique(family)) < len(family):
            kin = distinct(votes.site.astype(np.int64) * len(family) + family[votes.annotator])[1]
        keep = np.bincount(votes.site)[votes.site] > np.bincount(kin)[kin]
        weight = np.ones(len(votes)) if votes.share is None else votes.share
        return cls(votes.where(keep), weight[keep], kin[keep])

    @property
    def share(self) -> Floats:
        """[votes] Each one's part of the single vote that its family has on a site."""
        return self.weight / group_totals(self.kin, self.weight)

    def of_others(self, values: Floats) -> Floats:
        """[votes] The total over the site's votes from outside the family."""
        return group_totals(self.votes.site, values) - group_totals(self.kin, values)


def group_totals(group: Ints, values: Floats) -> Floats:
    """For each value, the total of its group."""
    return sums(group, 0, values)[group]


def wilson(share: Floats, trials: Floats, known: Bools) -> Estimate:
    """Wilson's score interval, for an effective number of trials."""
    pull = Z_95**2 / np.where(known, trials, np.nan)
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Estimate(np.where(known, share, np.nan), np.maximum(centre - reach, 0), centre + reach)


def clustered_share(hits: Floats, trials: Floats, item: Ints, group: Ints, size: int) -> Estimate:
    """Each group's hits over its trials. The interval widens where an item's trials go together."""
    count = sums(group, size, trials)
    share = np.divide(sums(group, size, hits), count, out=np.zeros(size), where=count > 0)
    clusters, cluster = distinct(item.astype(np.int64) * size + group)
    residual = np.bincount(cluster, hits - share[group] * trials)
    clustered, independent = sums(clusters % size, size, residual**2), count * share * (1 - share)
    inflation = np.divide(clustered, independent, out=np.ones(size), where=independent > 0)
    return wilson(share, count / np.maximum(inflation, 1), count > 0)


def _alike_merged(votes: Votes) -> Votes:
    """An annotator's repeats of one label on one site as one vote, which has all their shares."""
    if votes.share is None:
        return votes
    voter = distinct(keyed(votes.site, votes.annotator))[1]
    _, first, merged = np.unique(keyed(voter, votes.label), return_index=True, return_inverse=True)
    share = np.bincount(merged) / np.bincount(voter)[voter[first]]
    return Votes(votes.site[first], votes.annotator[first], votes.label[first], share)


@dataclass(frozen=True, eq=False)
class ShareChecks:
    """[checks] each, where a check scores an answer from 0 to 1."""

    item: Ints
    annotator: Ints
    score: Floats
    weight: Floats

    def estimate(self, group: Ints, size: int) -> Estimate:
        return clustered_share(self.weight * self.score, self.weight, self.item, group, size)
