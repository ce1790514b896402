"""A comparison as a table for the terminal, or as a plot."""

from collections.abc import Mapping
from typing import Any

from crowdtk.errors import counted
from crowdtk.experiments.comparison import Comparison
from crowdtk.experiments.plots import Estimate, Line, interval_plot, line_plot
from crowdtk.metrics.glossary import title_of
from crowdtk.metrics.score_tables import aligned, between

_AXES = {"answers": "answers", "per_item": "answers per item"}


def table(comparison: Comparison) -> str:
    rows, metric, axis = comparison.rows, comparison.metric, comparison.axis
    header = ["method", title_of(metric), "95% interval", "difference", "95% interval", "p"]
    lines = [header]
    for row in rows:
        cells = [row["method"], f"{row[metric]:.3f}", between(_interval(row)), "", "", ""]
        if row["difference"] is not None:
            gap = between(_interval(row, "difference_"), "+")
            cells[3:] = f"{row['difference']:+.3f}", gap, f"{row['p_value']:.3f}"
        lines.append(cells)
    if axis is not None:
        for line, cell in zip(
            lines, [_AXES[axis], *(f"{row[axis]:,}" for row in rows)], strict=True
        ):
            line.insert(1, cell)
    gold = counted(comparison.items, "gold item")
    return f"{aligned(lines)}\n\nScored on {gold}; differences are from {rows[0]['method']}.\n"


def plot(comparison: Comparison) -> str:
    """SVG: learning curves, or at a single point each method's interval."""
    metric = title_of(comparison.metric)
    title = metric[0].upper() + metric[1:]
    subtitle = f"{counted(comparison.items, 'gold item')}, with 95% bootstrap intervals"
    if comparison.axis is None:
        rows = comparison.rows
        estimates = [
            Estimate(row["method"], row[comparison.metric], _interval(row)) for row in rows
        ]
        return interval_plot(estimates, f"{title} by method", metric, subtitle)
    axis = _AXES[comparison.axis]
    return line_plot(curves(comparison), f"{title} by number of {axis}", axis, metric, subtitle)


def curves(comparison: Comparison) -> list[Line]:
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
