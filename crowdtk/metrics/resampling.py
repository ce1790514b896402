"""Intervals and paired tests for figures made of counts that add up over items."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from crowdtk.numeric.arrays import Floats, Ints, sums

LEVEL = 0.95
# Beyond this many, items are resampled in random groups. The totals vary just as much, and the
# cost no longer grows with the data.
MAX_GROUPS = 4096
_DENSE_COLUMNS = 200  # up to which a dense product takes less time than importing SciPy
_BATCH = 100  # resamples held at once

FromTotals = Callable[[Floats], Floats]  # a figure, from totals that lie on the last axis


def resampled(
    item: Ints, column: Ints, count: Floats, shape: tuple[int, int], resamples: int, seed: int
) -> Iterator[Floats]:
    """Batches of [resamples, columns] totals of a sparse [items, columns] table of counts."""
    rng = np.random.default_rng(seed)
    (group, size), width = _groups(shape[0], rng), shape[1]
    table: Any
    if width <= _DENSE_COLUMNS:
        table = sums(column * size + group[item], width * size, count).reshape(width, size)
    else:
        from scipy.sparse import csr_array

        table = csr_array((count, (column, group[item])), shape=(width, size))
    for weights in _weights(size, resamples, rng):
        yield (table @ weights.T).T


def resampled_totals(table: Floats, resamples: int, seed: int) -> Floats:
    """[resamples, columns] The totals of a dense [items, columns] table."""
    rng = np.random.default_rng(seed)
    table = _grouped(table, rng)
    return np.vstack([weights @ table for weights in _weights(len(table), resamples, rng)])


def interval(values: Floats) -> list[Any]:
    """The central LEVEL of resampled values (first axis), as [low, high] on the last axis."""
    bounds = np.quantile(values, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
    listed: list[Any] = bounds.T.tolist()
    return listed


def share(part: Floats, whole: Floats | Ints) -> Floats:
    """A quotient that is 0 where there was nothing to count."""
    quotient: Floats = np.divide(part, whole, out=np.zeros(np.shape(whole)), where=whole > 0)
    return quotient


def ratio(totals: Floats) -> Floats:
    """The quotient of the numerators and denominators on the last axis."""
    return share(totals[..., 0], totals[..., 1])


def estimate(terms: Floats, figure: FromTotals, resamples: int, seed: int) -> dict[str, Any]:
    """The `value` and `interval` of a figure, from its [items, terms]."""
    values = figure(resampled_totals(terms, resamples, seed))
    return {"value": float(figure(terms.sum(axis=0))), "interval": interval(values)}


def difference(
    first: Floats, second: Floats, figure: FromTotals, resamples: int, seed: int
) -> dict[str, Any]:
    """How far the first figure lies above the second, from their terms on the same items.

    The interval is a paired bootstrap's. The two-sided p-value is a permutation test's, in which
    each item's two answers change places at random; that stays valid on a handful of items.
    """
    width = first.shape[1]

    def gap(totals: Floats) -> Floats:
        return figure(totals[..., :width]) - figure(totals[..., width:])

    rng = np.random.default_rng(seed)
    table = _grouped(np.hstack([first, second]), rng)
    totals, swap = table.sum(axis=0), np.roll(table, width, axis=1) - table
    observed = gap(totals)
    gaps, as_large = [], 0
    for weights in _weights(len(table), resamples, rng):
        gaps.append(gap(weights @ table))
        shuffled = gap(totals + rng.integers(2, size=weights.shape) @ swap)
        as_large += int((np.abs(shuffled).round(12) >= np.abs(observed).round(12)).sum())
    return {
        "value": float(observed),
        "interval": interval(np.concatenate(gaps)),
        "p_value": (as_large + 1) / (resamples + 1),
    }


def _groups(n_items: int, rng: np.random.Generator) -> tuple[Ints, int]:
    size = min(n_items, MAX_GROUPS)
    return rng.permutation(n_items) % size, size


def _grouped(table: Floats, rng: np.random.Generator) -> Floats:
    group, size = _groups(len(table), rng)
    return np.column_stack([np.bincount(group, column, size) for column in table.T])


def _weights(size: int, resamples: int, rng: np.random.Generator) -> Iterator[Floats]:
    """Batches of [resamples, groups]: how often each group is drawn."""
    for done in range(0, resamples, _BATCH):
        batch = min(_BATCH, resamples - done)
        drawn = rng.integers(size, size=(batch, size)) + size * np.arange(batch)[:, None]
        yield np.bincount(drawn.ravel(), minlength=batch * size).reshape(batch, size).astype(float)
