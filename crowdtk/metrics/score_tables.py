"""Scores as plain text for a terminal."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any
from unicodedata import combining, east_asian_width

from crowdtk.errors import counted
from crowdtk.metrics.glossary import shown_figures, title_of

if TYPE_CHECKING:
    from crowdtk.tasks.interface.scoring import Scoring

MAX_LABEL_ROWS = 50  # the commonest; --json has them all
MAX_NAME_CHARACTERS = 40
_FIGURES = re.compile(r"(?:[-+0-9,.%() ]|to)*")


def score_tables(scores: Mapping[str, Any], scoring: "Scoring", rival: str) -> str:
    """One question's tables. `rival` names the predictions that it was tested against."""
    parts = [_coverage(scores), _overall(scores), *scoring.tables(scores)]
    if "against" in scores:
        parts.append(_against(scores, rival))
    return "\n\n".join(filter(None, parts)) + "\n"


def question_tables(questions: Sequence[Mapping[str, Any]], tables: Sequence[str]) -> str:
    """Each question's tables, and then all their main figures side by side."""
    parts, rows = [], [["question", "figure", "score", "items"]]
    for each, table in zip(questions, tables, strict=True):
        name, metric = str(each["question"]), each["metric"]
        parts.append(f"Question {shortened(name)}: {table}")
        rows.append([name, title_of(metric), f"{each[metric]:.3f}", f"{each['items']:,}"])
    return "\n".join([*parts, aligned(rows)]) + "\n"


def aligned(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    """A header and rows as lines. The first column and columns of words are flush left."""
    cells = [[shortened(cell) for cell in row] for row in rows]
    columns = list(zip(*cells, strict=True))
    widths = [max(map(display_width, column)) for column in columns]
    numeric = [
        index > 0 and all(map(_FIGURES.fullmatch, column[1:]))
        for index, column in enumerate(columns)
    ]

    def padded(row: Sequence[str]) -> Iterator[str]:
        for cell, width, is_numeric in zip(row, widths, numeric, strict=True):
            space = " " * (width - display_width(cell))
            yield space + cell if is_numeric else cell + space

    return "\n".join(indent + "  ".join(padded(row)).rstrip() for row in cells)


def shortened(cell: str) -> str:
    line = " ".join(cell.split())
    return line if len(line) <= MAX_NAME_CHARACTERS else line[: MAX_NAME_CHARACTERS - 3] + "..."


def display_width(cell: str) -> int:
    return sum(0 if combining(each) else 1 + (east_asian_width(each) in "WF") for each in cell)


def between(bounds: Sequence[float] | None, sign: str = "") -> str:
    return "" if bounds is None else f"{bounds[0]:{sign}.3f} to {bounds[1]:{sign}.3f}"


def _coverage(scores: Mapping[str, Any]) -> str:
    line = f"{counted(scores['items'], 'item')} scored, matched by {scores['matched_by']}"
    if scores["unscored"]:
        line += f"; no gold for {scores['unscored']:,} more"
    if scores["missing"]:
        line += f"; no prediction for {counted(scores['missing'], 'gold item')}"
    return line


def _overall(scores: Mapping[str, Any]) -> str:
    intervals = scores.get("intervals", {})
    rows = [
        [metric.title, f"{value:.3f}", between(intervals.get(metric.name))]
        for metric, value in shown_figures(scores).items()
    ]
    return aligned([["", "score", "95% interval" if intervals else ""], *rows])


def _against(scores: Mapping[str, Any], rival: str) -> str:
    metric, gap = scores["metric"], scores["against"]["difference"]
    return (
        f"against {rival} ({title_of(metric)} {scores['against'][metric]:.3f}): "
        f"{gap['value']:+.3f}, 95% interval {between(gap['interval'], '+')}, "
        f"p = {gap['p_value']:.3f}"
    )
