"""Ratings far off the scale that the others use: typing slips, or codes such as 99 for "none"."""

import numpy as np

from crowdtk.data.evidence import Evidence
from crowdtk.errors import Caution, counted
from crowdtk.numeric.arrays import Bools, Floats, sums
from crowdtk.tasks.ratings.data import grade_numbers

_MOST_STRAY = 0.1  # of the ratings, at each end
_LEAST_GRADES = 3  # that must be left to show the scale


def stray_grades(evidence: Evidence) -> Bools:
    """[grades] The rare ones, beyond a gap that is wider than the range of all that are left."""
    counts = sums(evidence.votes.label, len(evidence.labels))
    used = np.flatnonzero(counts)
    values, reached = grade_numbers(evidence.labels)[used], np.cumsum(counts[used]) / counts.sum()
    low, high = np.searchsorted(reached, [_MOST_STRAY, 1 - _MOST_STRAY]).tolist()
    low, high = widened(values, low, high)
    stray: Bools = counts > 0
    stray[used[low] : used[high] + 1] = False
    return stray


def widened(values: Floats, low: int, high: int) -> tuple[int, int]:
    """A run of ascending `values`, extended until the gaps beside it are wider than it is."""
    if np.diff(values).max(initial=0) <= values[high] - values[low]:  # spares a slider the loop
        return 0, len(values) - 1
    while True:
        below = values[low] - values[low - 1] if low else np.inf
        above = values[high + 1] - values[high] if high + 1 < len(values) else np.inf
        has_scale = high - low + 1 >= _LEAST_GRADES
        if min(below, above) == np.inf or (
            has_scale and min(below, above) > values[high] - values[low]
        ):
            return low, high
        low, high = (low - 1, high) if below < above else (low, high + 1)


def stray_notes(evidence: Evidence, stray: Bools) -> tuple[str, ...]:
    if not (count := int(stray[evidence.votes.label].sum())):
        return ()
    names = [evidence.labels.types[grade] for grade in np.flatnonzero(stray)[:5]]
    return (
        Caution(
            f"{counted(count, 'rating')} far off the scale of the others ({', '.join(names)}); "
            f"leave out a slip, or a code for no answer, as with --missing={names[-1]}"
        ),
    )
