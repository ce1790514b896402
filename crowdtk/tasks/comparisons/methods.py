"""The two plain ways from comparisons to values."""

import numpy as np
from scipy.special import logit

from crowdtk.numeric.convergence import Trace
from crowdtk.tasks.comparisons.model import VALUE, WIDE, Battles, Model, fit_plain

_FLAT = 1e3  # a prior too wide to matter


def bradley_terry(battles: Battles, seed: int) -> Model:
    """The maximum of the likelihood, where it has one."""
    return fit_plain(battles, WIDE if battles.is_sparse else _FLAT)


def win_rate(battles: Battles, seed: int) -> Model:
    """The log odds of each win rate. One of 0 or 1 stays finite, and beyond every other."""
    rate = battles.win_rates()
    margin = np.minimum(rate, 1 - rate)
    least = min(margin[margin > 0].min(initial=1) / 2, 1 / (1 + np.exp(WIDE)))
    return Model(battles, {VALUE: logit(rate.clip(least, 1 - least))}, {VALUE: WIDE}, Trace())
