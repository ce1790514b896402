"""Recursions along many chains at once, so that each step is a few operations on whole arrays.

A sweep takes the first site of every chain, then every second site, and so on. Its arrays are
[labels, sites] with the sites in that order, which makes each step a slice.

One long chain would need a step for each site, so it is cut into pieces that run side by side, each
from a guess. The true messages then cross the cuts, and go on until they no longer change what the
guess gave. Chains soon forget how they began, so that takes few steps.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdtk.numeric.arrays import Floats, Ints, offsets, ranges

Places = slice | Ints
Step = Callable[[Places, Places], NDArray[Any]]  # from the messages at some places to the next

_PIECE = 384  # sites
_SETTLED = 1e-10  # a relative change too small to pass on


class Sweep:
    """Chain c holds the sites from starts[c] to starts[c + 1], and the first starts at zero."""

    def __init__(self, starts: Ints) -> None:
        n_pieces = -(-np.diff(starts) // _PIECE)
        number = ranges(np.zeros_like(n_pieces), n_pieces)
        first = np.repeat(starts[:-1], n_pieces) + _PIECE * number
        lengths = np.diff(first, append=starts[-1])
        longest_first = np.argsort(-lengths, kind="stable")
        first, is_cut = first[longest_first], number[longest_first] > 0
        widths = len(first) - np.cumsum(np.bincount(lengths))[:-1]
        bounds = offsets(widths).tolist()
        self.sites = np.concatenate([first[:0], *(first[:n] + at for at, n in enumerate(widths))])
        self.openings = np.flatnonzero(~is_cut)  # the places of the chains' first sites
        self.n_pieces = len(first)  # their first sites have the first places
        self._starts, self._after_cuts = starts, np.flatnonzero(is_cut)
        self._steps = [
            (slice(earlier, earlier + end - later), slice(later, end))
            for earlier, later, end in zip(bounds, bounds[1:], bounds[2:], strict=False)
        ]

    @cached_property
    def places(self) -> Ints:
        """[sites] The inverse of `sites`."""
        places = np.empty_like(self.sites)
        places[self.sites] = np.arange(len(places))
        return places

    @property
    def links(self) -> list[tuple[Places, Places]]:
        """The places of every site that has a next one, and of that one."""
        cuts = self._after_cuts
        across = [(self.places[self.sites[cuts] - 1], cuts)] if len(cuts) else []
        return [*self._steps, *across]

    def gathered(self, rows: Floats) -> Floats:
        """[labels, places] from [sites, labels]"""
        return np.ascontiguousarray(rows.take(self.sites, axis=0).T, np.float64)

    def scattered(self, columns: Floats) -> Floats:
        """[sites, labels] from [labels, places]"""
        return np.ascontiguousarray(columns.T).take(self.places, axis=0)

    def forward(self, messages: NDArray[Any], step: Step) -> None:
        """Fill `messages`, which begin with those of the pieces' first sites."""
        for earlier, later in self._steps:
            messages[..., later] = step(earlier, later)
        self._mend(messages, step, self.sites[self._after_cuts] - 1, 1)

    def backward(self, messages: NDArray[Any], step: Step) -> None:
        """Fill `messages`, which hold those of the pieces' last sites."""
        for earlier, later in reversed(self._steps):
            messages[..., earlier] = step(later, earlier)
        self._mend(messages, step, self.sites[self._after_cuts], -1)

    def _mend(self, messages: NDArray[Any], step: Step, sites: Ints, direction: int) -> None:
        if not len(sites):
            return
        goes_on = np.ones(len(self.sites) + 1, bool)
        goes_on[self._starts - (direction > 0)] = False
        while len(sites):
            target = self.places[sites + direction]
            new, old = step(self.places[sites], target), messages[..., target]
            messages[..., target] = new
            with np.errstate(invalid="ignore"):  # -inf less -inf, which is no change
                changed = np.abs(new - old) > _SETTLED * np.minimum(np.abs(new), np.abs(old))
            sites = sites + direction
            sites = sites[np.atleast_2d(changed).any(axis=0) & goes_on[sites]]
