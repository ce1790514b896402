"""The leaderboard, and who beats whom, as parts of the report."""

from collections.abc import Iterator

import numpy as np

from crowdtk.metrics.sections import (
    Amount,
    HeatMap,
    IntervalPlot,
    Paragraph,
    Section,
    Shade,
    Table,
    Text,
    Words,
)
from crowdtk.numeric.arrays import sums
from crowdtk.tasks.comparisons.fitting import cautions
from crowdtk.tasks.comparisons.leaderboard import OptionValues

_PLOTTED, _MAPPED, _LISTED = 30, 12, 1000  # of the best options


def leaderboard_sections(values: OptionValues) -> Iterator[Section]:
    names, order, reach = values.dataset.options, values.order.tolist(), values.reach
    appearances, rates = values.dataset.appearances(), values.model.battles.win_rates()

    def amount(at: int) -> Amount:
        value, half = float(values.value[at]), float(reach[at])
        return Amount(value, "difference", (value - half, value + half))

    def row(at: int) -> list[Text]:
        rank = Amount(int(values.rank[at]), interval=values.rank_interval[:, at].tolist())
        figures = Amount(float(rates[at]), "share"), Amount(int(appearances[at]))
        return [Words(names[at], "name"), rank, amount(at), *figures]

    warnings = Paragraph([Words(each, "warning") for each in cautions(values.model.battles)])
    plot = IntervalPlot("Log odds", [(names[at], amount(at)) for at in order[:_PLOTTED]], 0, True)
    columns = ["Option", "Rank", "Log odds", "Win rate", "Comparisons"]
    table = Table("leaderboard", columns, list(map(row, order[:_LISTED])), total=len(order))
    about = "A gap of 1 in log odds wins 73% of the time. Intervals hold 95%."
    yield Section("Leaderboard", [*[warnings] * bool(warnings.lines), plot, table], about=about)
    about = "How often the row's option beat the column's, where a tie is half a win."
    yield Section("Who beats whom", [_wins(values)], about=about)


def _wins(values: OptionValues) -> HeatMap:
    best, pairs = values.order[:_MAPPED], values.model.battles.totals
    size, place = len(best), np.full(len(values.value), -1)
    place[best] = np.arange(size)
    pairs = pairs.take((place[pairs.left] >= 0) & (place[pairs.right] >= 0))
    cell = place[pairs.left] * size + place[pairs.right]
    left, right = (
        sums(cell, size**2, pairs.weight * won).reshape(size, size)
        for won in (pairs.won, 1 - pairs.won)
    )
    wins, cells = (left + right.T).tolist(), {}
    for row, column in np.ndindex(size, size):
        if met := wins[row][column] + wins[column][row]:
            rate, hint = wins[row][column] / met, f"{wins[row][column]:,.1f} of {met:,.1f}"
            cells[row, column] = Shade(Amount(rate, "share"), rate, hint)
    names = [values.dataset.options[at] for at in best]
    return HeatMap(names, names, cells)
