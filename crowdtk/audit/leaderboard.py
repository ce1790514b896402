"""The groups of an audit as a table for the terminal, as records, or as a plot."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from crowdtk.audit.result import Figure, Leaderboard, Standing
from crowdtk.errors import UsageError, counted
from crowdtk.experiments.plots import PlottedFigure, interval_plot
from crowdtk.metrics.figures import Unit, written, written_interval
from crowdtk.metrics.glossary import metrics
from crowdtk.metrics.score_tables import aligned
from crowdtk.tasks.interface.scoring import Quantity

_MOST_GROUPS = 50  # in the table and the plot: the highest
_MOST_LABELS = 5  # up to which the table shows the other labels too


def table(board: Leaderboard) -> str:
    ranked, standings = board.ranked_by, board.standings
    *quantities, main = next(iter(standings.values())).figures
    has_others = ranked.label is not None and 2 < len(quantities) <= _MOST_LABELS
    others = [each for each in quantities if has_others and each != ranked]
    beside = [main] * (main != ranked)
    gap_unit: Unit = "points" if ranked.shown_as == "share" else "difference"
    header = [board.by, "rank", "could be", figure_title(ranked), "95% interval"]
    header += [f"less {board.versus}", "95% interval"] * (board.versus is not None)
    rows = [[*header, *(each.label or figure_title(each) for each in others + beside), "checked"]]
    for name, each in islice(standings.items(), _MOST_GROUPS):
        row = [name, *_place(each), *_cells(each.figures[ranked], ranked.shown_as)]
        if board.versus is not None:
            row += _cells(each.difference.get(ranked), gap_unit)
        row += [_cells(each.figures[key], key.shown_as)[0] for key in others + beside]
        rows.append([*row, f"{each.checked:,}"])
    return "\n".join([aligned(rows), *_footnotes(board, main)])


def rows(board: Leaderboard) -> list[dict[str, Any]]:
    """One flat record for each group. A figure's columns are named by its path in the JSON."""
    records = []
    for name, each in board.standings.items():
        best, worst = each.rank_interval or (None, None)
        record = {"group": name, "items": each.items, "checked": each.checked}
        record |= {"rank": each.rank, "rank_low": best, "rank_high": worst}
        for prefix, figures in (("", each.figures), ("difference.", each.difference)):
            for quantity, figure in figures.items():
                value, (low, high) = figure or (None, (None, None))
                path = prefix + quantity.path
                record |= {path: value, f"{path}_low": low, f"{path}_high": high}
        records.append(record)
    return records


def plot(board: Leaderboard) -> str:
    """SVG: each group's figure on its interval, from the first rank down."""
    figures = {name: each.figures[board.ranked_by] for name, each in board.standings.items()}
    estimates = [PlottedFigure(name, *figure) for name, figure in figures.items() if figure]
    if not estimates:
        raise UsageError("no group has enough checked items to be plotted", "check more of them")
    title, shown = figure_title(board.ranked_by), estimates[:_MOST_GROUPS]
    subtitle = f"{len(shown):,} of {counted(len(figures), 'group')}, with 95% intervals"
    return interval_plot(shown, f"{title[0].upper()}{title[1:]} by {board.by}", title, subtitle)


def figure_title(figure: Quantity) -> str:
    return metrics()[figure.field].title if figure.field in metrics() else figure.title


def _place(standing: Standing) -> list[str]:
    if standing.rank_interval is None:
        return ["", "too few checked"]
    best, worst = standing.rank_interval
    return [str(standing.rank), str(best) if best == worst else f"{best} to {worst}"]


def _cells(figure: Figure | None, unit: Unit) -> list[str]:
    if figure is None:
        return ["", ""]
    return [written(figure.value, unit), written_interval(figure.interval, unit)]


def _footnotes(board: Leaderboard, main: Quantity) -> Iterator[str]:
    if (rest := len(board.standings) - _MOST_GROUPS) > 0:
        yield f"{counted(rest, 'more group')} in --json"
    yield f"The {figure_title(main)} is that of the consensus."
    if board.paired_by is not None:
        yield f"Ranks and differences are paired on shared prompts, known by {board.paired_by}."
    elif board.versus is not None and len(board.standings) > 1:
        yield "The groups share no known prompts; if they do, name the column with --paired-by."
