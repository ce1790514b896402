"""A comparison as a table for the terminal, or as a plot."""

from collections.abc import Mapping, Sequence
from typing import Any

from crowdtk.errors import counted
from crowdtk.experiments.comparison import MethodComparison
from crowdtk.experiments.plots import Line, PlottedFigure, interval_plot, line_plot
from crowdtk.metrics.glossary import title_of
from crowdtk.metrics.score_tables import aligned, between, shortened

_AXES = {"answers": "answers", "per_item": "answers per item", "cost": "cost per item"}
_MOST_NAMES = 7  # of a set, in the table


def table(comparison: MethodComparison) -> str:
    rows, metric, axis = comparison.rows, comparison.metric, comparison.axis
    header = ["method", title_of(metric), "95% interval", "difference", "95% interval", "p"]
    lines = [header]
    for row in rows:
        cells = [row["method"], f"{row[metric]:.3f}", between(_interval(row)), "", "", ""]
        if row["difference"] is not None:
            gap = between(_interval(row, "difference_"), "+")
            cells[3:] = f"{row['difference']:+.3f}", gap, f"{row['p_value']:.3f}"
        lines.append(cells)
    gold = counted(comparison.items, "gold item")
    if axis == "cost":
        return _with_sets(lines, rows, gold)
    if axis is not None:
        cells = [_AXES[axis], *(f"{row[axis]:,}" for row in rows)]
        for line, cell in zip(lines, cells, strict=True):
            line.insert(1, cell)
    return f"{aligned(lines)}\n\nScored on {gold}; differences are from {rows[0]['method']}.\n"


def _with_sets(lines: Sequence[Sequence[str]], rows: Sequence[Mapping[str, Any]], gold: str) -> str:
    """The table with each set's cost in place of the method, and its members at the end."""
    costs = [_AXES["cost"], *(f"{row['cost']:,.4g}" for row in rows)]
    figures = aligned([[cost, *line[1:], "|"] for cost, line in zip(costs, lines, strict=True)])
    members = [_named(row["annotators"]) for row in rows[:-1]]
    members = ["annotators", *members, f"all {rows[-1]['size']:,}"]
    both = zip(figures.splitlines(), members, strict=True)
    return "".join(f"{line.removesuffix('|')}{names}\n" for line, names in both) + (
        f"\nScored by {rows[0]['method']} on {gold}; differences are from the whole panel. The "
        "figures are\ncross-validated: each is that of the best set for its cost, on gold that did "
        "not choose it.\n"
    )


def _named(members: Sequence[str]) -> str:
    rest = len(members) - _MOST_NAMES
    return ", ".join(map(shortened, members[:_MOST_NAMES])) + (f" and {rest} more" * (rest > 0))


def plot(comparison: MethodComparison) -> str:
    """SVG: learning curves, or at a single point each method's interval."""
    metric = title_of(comparison.metric)
    title = metric[0].upper() + metric[1:]
    subtitle = f"{counted(comparison.items, 'gold item')}, with 95% bootstrap intervals"
    if comparison.axis is None:
        rows = comparison.rows
        estimates = [
            PlottedFigure(row["method"], row[comparison.metric], _interval(row)) for row in rows
        ]
        return interval_plot(estimates, f"{title} by method", metric, subtitle)
    axis = _AXES[comparison.axis]
    over = axis if comparison.axis == "cost" else f"number of {axis}"
    return line_plot(curves(comparison), f"{title} by {over}", axis, metric, subtitle)


def curves(comparison: MethodComparison) -> list[Line]:
    """One line per method."""
    lines = []
    for method in dict.fromkeys(row["method"] for row in comparison.rows):
        rows = [row for row in comparison.rows if row["method"] == method]
        x, y = (
            [row[key] for row in rows] for key in (comparison.axis or "answers", comparison.metric)
        )
        lines.append(Line(method, x, y, [_interval(row) for row in rows]))
    return lines


def _interval(row: Mapping[str, Any], prefix: str = "") -> tuple[float, float]:
    return row[f"{prefix}low"], row[f"{prefix}high"]
