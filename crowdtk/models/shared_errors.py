"""The discount for votes whose errors are correlated."""

import numpy as np

from crowdtk.data.evidence import Evidence, Votes
from crowdtk.numeric.arrays import Floats, Ints, distinct, sums


def design_effect(voters: Floats, correlation: float | Floats) -> Floats:
    """Kish's 1 + (n - 1) r: n votes whose errors correlate by r are worth n / this many.

    A model divides the log likelihood of a site's votes by it.
    """
    effect: Floats = 1 + correlation * (voters - 1).clip(min=0)
    return effect


def family_weights(votes: Votes, family: Ints, correlation: float | Floats = 1.0) -> Floats:
    """[votes] One over the design effect of the votes that the same family cast on that site.

    `family` [annotators] names each one's family by one of its members, as `Evidence.family` does.
    `correlation` is one number, or one for each annotator. At 1, a family counts as one annotator.
    """
    weights, n_annotators = np.ones(len(votes)), len(family)
    related = np.flatnonzero((sums(family, n_annotators) > 1)[family][votes.annotator])
    if len(related):
        own = votes.where(related)
        cell = distinct(own.site.astype(np.int64) * n_annotators + family[own.annotator])[1]
        within = np.broadcast_to(correlation, n_annotators)[own.annotator]
        weights[related] = 1 / design_effect(sums(cell, 0, own.share)[cell], within)
    return weights


def with_new_groups(family: Ints, correlation: Floats, evidence: Evidence) -> tuple[Ints, Floats]:
    """A fit's families and correlations, for `evidence`. A new group counts as one annotator."""
    declared, new = evidence.family, np.arange(len(family), len(evidence.annotators))
    family, correlation = np.append(family, new), np.append(correlation, np.ones(len(new)))
    is_changed = np.isin(declared, declared[family != family[declared]])
    family[is_changed], correlation[is_changed] = declared[is_changed], 1
    return family, correlation
