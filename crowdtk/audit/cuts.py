"""The lowest confidence at which the accepted items meet a target: learn-then-test.

Each candidate cut is a test of "the accepted items miss the target". The cuts follow from the
confidences alone, and the lowest one that is rejected is vouched for. Because the accepted sets
are nested, their tests mostly fail together, so Bonferroni's level would waste most of the power.
The level is instead the highest at which any of them is rejected at most 5% of the time, when
every item is wrong with just the probability that the target allows.
"""

import numpy as np
from numpy.fft import irfft, rfft
from scipy.special import bdtr

from crowdtk.audit.checks import GoldChecks
from crowdtk.audit.result import Cut
from crowdtk.data.consensus import DECIMALS
from crowdtk.numeric.arrays import Floats, Ints

RISK = 0.05
_CUTS = 40
_LEVELS = RISK * 0.85 ** np.arange(24)  # the last is below Bonferroni's
_GROWTHS = (1.25, 1.5, 2, 3, 4, 6, 10, 20)  # of the sample, that are tried where no cut holds


def candidate_cuts(checks: GoldChecks) -> Floats:
    """Descending confidences that accept even shares of the items, the last of them all."""
    confidence = np.concatenate([checks.unchecked_confidence, checks.sample.confidence])
    doubt = 1 - np.quantile(confidence, np.arange(_CUTS) / _CUTS, method="lower")
    # Two significant digits of 1 - cut make a number that is easy to type.
    unit = 10 ** (np.floor(np.log10(doubt.clip(min=10.0**-DECIMALS))) - 1).clip(min=-DECIMALS)
    cuts = (1 - np.ceil((doubt / unit).round(6)) * unit).round(DECIMALS)
    return np.unique([0.0, *cuts[1:]])[::-1]


def vouch(checks: GoldChecks, name: str, target: float, growth: float = 1) -> Cut | None:
    """The lowest cut at which the figure `name` reaches `target`, with 95% assurance.

    It must do so without the items that a trusted expert settled, which could hide poor labels.
    """
    cuts = candidate_cuts(checks)
    tested = checks.without_expert() if len(checks.unchecked_confidence) else checks
    level = _level((growth * checks.checked(cuts)).astype(np.int64), 1 - target)
    holds = np.flatnonzero(tested.ratio(name, cuts, level, growth)[1] >= target)
    if not len(holds):
        return None
    items = int(checks.accepted(cuts)[holds[-1]])
    return Cut(float(cuts[holds[-1]]), items, checks.n_items - items)


def more_answers(checks: GoldChecks, name: str, target: float) -> int | None:
    """How many more random answers would vouch for a cut, if they were like those so far."""
    for growth in _GROWTHS:
        more = int(np.ceil((growth - 1) * len(checks.sample)))
        if more < len(checks.unchecked_confidence) and vouch(checks, name, target, growth):
            return more
    return None


def _level(checked: Ints, error_rate: float) -> float:
    """The level of each test, where the cuts accept that many of the sample's items."""
    sizes = np.unique(checked)
    errors = np.arange(int(sizes[-1] * error_rate) + 1)
    steps, padded = np.diff(sizes, prepend=0), 2 * len(errors)
    # [levels, errors] The chance of having seen that many errors, with no test rejected so far.
    open_paths = np.tile(errors == 0, (len(_LEVELS), 1)).astype(np.float64)
    rejected = np.zeros(len(_LEVELS))
    for size, step in zip(sizes.tolist(), steps.tolist(), strict=True):
        new = np.diff(bdtr(np.arange(min(step + 1, len(errors))), step, error_rate), prepend=0)
        open_paths = irfft(rfft(open_paths, padded) * rfft(new, padded), padded)[:, : len(errors)]
        rejects = bdtr(errors.clip(max=size), size, error_rate) <= _LEVELS[:, None]
        rejected += (open_paths * rejects).sum(axis=1)
        open_paths[rejects] = 0
    return float(_LEVELS[np.argmax(rejected <= RISK)])
