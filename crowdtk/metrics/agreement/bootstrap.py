"""Agreement coefficients on the data and on resamples of its items, all at once."""

from dataclasses import dataclass

import numpy as np

from crowdtk.metrics.figures import Estimate, Figure
from crowdtk.numeric.arrays import Floats, Ints, sums

BLOCKS = 200  # Random blocks of items are drawn, so the cost is the same at any size.
_LEAST_BLOCKS = 5  # With fewer, an interval would mislead.


@dataclass(frozen=True, eq=False)
class Bootstrap:
    block: Ints  # [items]
    draws: Floats  # [1 + resamples, blocks] how often each is drawn; the first row is the data

    @classmethod
    def of(cls, n_items: int, resamples: int, rng: np.random.Generator) -> "Bootstrap":
        blocks = max(min(n_items, BLOCKS), 1)
        block = rng.permutation(n_items) % blocks
        draws = rng.multinomial(blocks, np.full(blocks, 1 / blocks), resamples)
        return cls(block, np.vstack([np.ones(blocks), draws]))

    def totals(self, item: Ints, column: Ints, width: int, weights: Floats) -> Floats:
        """[draws, width] The weight of the entries in each column."""
        blocks = self.draws.shape[1]
        by_block = sums(self.block[item] * width + column, blocks * width, weights)
        return self.draws @ by_block.reshape(blocks, width)

    def total(self, item: Ints, weights: Floats | None = None) -> Floats:
        """[draws, 1] The weight, or the number, of the entries."""
        return self.draws @ sums(self.block[item], self.draws.shape[1], weights)[:, None]

    def figures(self, series: Floats, item: Ints) -> list[Figure]:
        """Each column's value and 95% interval; `item` holds the items that were used.

        Resampling lowers the kappa of a pair that shares little, so the percentiles are moved until
        their median is the value.
        """
        value, bounds = series[0], np.full((2, series.shape[1]), np.nan)
        if len(series) > 1 and np.count_nonzero(np.bincount(self.block[item])) >= _LEAST_BLOCKS:
            ranked = np.sort(series[1:], axis=0)  # NaN sorts last
            count = np.isfinite(ranked).sum(axis=0)
            ranks = np.array([count // 40, count - 1 - count // 40, count // 2])
            *ends, median = np.take_along_axis(ranked, ranks, axis=0)
            bounds = np.minimum(np.array(ends) - median + value, 1)
        return Estimate(value, *bounds).figures()


def coefficient(observed: Floats, expected: Floats) -> Floats:
    """1 - observed / expected disagreement; NaN where none is expected."""
    return 1 - observed / np.where(expected.round(12) > 0, expected, np.nan)


def by_label_and_overall(observed: Floats, expected: Floats) -> Floats:
    """[draws, labels + 1] The coefficient of each label, and last that of the whole."""
    return coefficient(
        *(np.column_stack([each, each.sum(axis=1)]) for each in (observed, expected))
    )
