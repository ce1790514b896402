"""Weighted interval scheduling."""

import numpy as np

from crowdtk.numeric.arrays import Bools, Floats, Ints


def best_intervals(start: Ints, end: Ints, scores: Floats) -> Bools:
    """The half-open intervals with the highest total score, of which no two overlap.

    Ties go to the earlier end, then to the earlier start.
    """
    useful = np.flatnonzero(scores > 0)
    order = useful[np.lexsort((start[useful], end[useful]))]
    before = np.searchsorted(end[order], start[order], side="right")
    totals = [0.0]  # totals[i]: the best total of the first i intervals
    for score, n_before in zip(scores[order].tolist(), before.tolist(), strict=True):
        totals.append(max(totals[-1], score + totals[n_before]))
    improves = np.diff(totals) > 0
    # last[i]: the last interval that the best set of the first i holds
    last = np.maximum.accumulate(np.append(-1, np.where(improves, np.arange(len(order)), -1)))
    earlier, taken, index = last[before].tolist(), [], int(last[-1])
    while index >= 0:
        taken.append(index)
        index = earlier[index]
    chosen = np.zeros(len(scores), bool)
    chosen[order[taken]] = True
    return chosen
