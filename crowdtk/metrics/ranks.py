"""Intervals for ranks (Mogstad et al. 2024).

An entry ranks below those that are surely higher, and above those that are surely lower, with
Bonferroni's correction for its comparisons.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from crowdtk.metrics.resampling import LEVEL
from crowdtk.numeric.arrays import Floats, Ints

_TAIL = (1 - LEVEL) / 2
_BATCH = 256  # entries that are compared with all the others at once

# For some entries, [entries, some] each: how far every entry lies above them, and how far the
# interval of that difference reaches below and above it.
Gaps = Callable[[Ints], tuple[Floats, Floats, Floats]]


def rank_intervals(size: int, gaps: Gaps) -> Ints:
    """[3, entries] Each rank, from 1 for the highest, and the best and worst that it may be."""
    widening, counts = _widening(size), []
    for batch in np.array_split(np.arange(size), size // _BATCH + 1):
        gap, below, above = gaps(batch)
        sides = gap > 0, gap > widening * below, gap < -widening * above
        counts.append([each.sum(axis=0) for each in sides])
    higher, surely_higher, surely_lower = np.hstack(counts)
    return np.array([1 + higher, 1 + surely_higher, size - surely_lower])


def rank_intervals_by_overlap(value: Floats, reach: Floats, part: Ints) -> Ints:
    """[2, entries] Wider intervals, by sorting, for entries too many to compare in pairs.

    One is surely higher if it is of the same `part`, and their widened intervals do not overlap.
    """
    reach = _widening(len(value)) * reach
    apart = part * (2 * (abs(value) + reach).max() + 1)
    low, high = apart + value - reach, apart + value + reach
    end = np.cumsum(sizes := np.bincount(part))
    surely_higher = end[part] - np.searchsorted(np.sort(low), high, "right")
    surely_lower = np.searchsorted(np.sort(high), low) - (end - sizes)[part]
    return np.array([1 + surely_higher, len(value) - surely_lower])


def _widening(size: int) -> float:
    return float(ndtri(min(2 * _TAIL / max(size - 1, 1), _TAIL)) / ndtri(_TAIL))
