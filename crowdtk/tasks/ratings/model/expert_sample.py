"""Whether the items that an expert rated can stand for the others.

Corrections show where the crowd is wrong and hide where it is right, so a bias learned from them
would spoil the other items. So would one learned from the best items, or the disputed ones.
"""

import numpy as np
from scipy.special import ndtr

from crowdtk.numeric.arrays import Floats, Ints, mid_ranks
from crowdtk.tasks.ratings.model.scale import TrueValues

_NEAR = 0.7  # of the crowd's standard error: a gap within this is a near hit
_LEAST_HITS = 0.75  # of the near hits that a random sample would hold
_STANDARD_ERRORS = 2.5  # by which their values or their certainty may differ from the rest's


def looks_random(estimate: TrueValues, items: Ints, gaps: Floats) -> bool:
    """`gaps` are the expert's ratings of the `items`, less the crowd's values."""
    value, variance, known = estimate
    traits = (mid_ranks(each[known].round(9)) for each in (value, variance))
    return _has_near_hits(gaps, float(np.sqrt(variance[items].mean()))) and all(
        abs(rank[np.cumsum(known)[items] - 1].mean() - rank.mean()) * len(items) ** 0.5
        <= _STANDARD_ERRORS * rank.std()
        for rank in traits
    )


def _has_near_hits(gaps: Floats, error: float) -> bool:
    """Whether there are about as many as in a random sample, if the crowd has that standard error.

    Choosing mistakes thins the gaps near zero, but not those beyond the median. So the latter, or
    else the spread of all, say how many to expect.
    """
    count, median = len(gaps), np.median(gaps)
    near = min(_NEAR * error, np.median(np.abs(gaps)) / 2)
    beyond = ((gaps - median) * (1 if median >= 0 else -1)).clip(min=0)
    deviation = max(np.sqrt(2 * np.mean(beyond**2)), gaps.std(), error / 2, np.finfo(float).tiny)
    expected = count * (ndtr((near - median) / deviation) - ndtr((-near - median) / deviation))
    return bool(np.count_nonzero(np.abs(gaps) <= near) >= round(_LEAST_HITS * expected))
