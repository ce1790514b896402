"""The report as text for a terminal: its sections without their minor parts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from crowdtk.errors import counted
from crowdtk.metrics.figures import with_interval
from crowdtk.metrics.score_tables import aligned
from crowdtk.metrics.sections import (
    Amount,
    Curve,
    HeatMap,
    Histogram,
    IntervalPlot,
    Paragraph,
    Part,
    Section,
    Table,
    Text,
    Tiles,
    Words,
)
from crowdtk.report.findings import Examination
from crowdtk.report.plain import columns_of, pieces
from crowdtk.report.views import sections
from crowdtk.report.views.questions import question_sections
from crowdtk.text.printable import printable

_INDENT = "  "
_MAPPED = 8  # rows and columns of a heat map


def summary(questions: Sequence[Examination]) -> str:
    shown = list(question_sections(questions))
    for examination in questions:
        headline, *others = sections(examination)
        shown += [replace(headline, title=_totals(examination)), *others]
    blocks = (list(_section(each)) for each in shown if not each.minor)
    return "\n\n".join("\n".join(lines) for lines in blocks if lines[1:])


def as_text(text: Text) -> str:
    """One line, in which users' text cannot steer a terminal."""

    def shown(piece: str | Words | Amount) -> str:
        if isinstance(piece, Amount):
            return with_interval(vars(piece), piece.unit)
        if isinstance(piece, str):
            return piece
        return {"code": "`{}`", "warning": "warning: {}"}.get(piece.style, "{}").format(piece.text)

    return printable("".join(map(shown, pieces(text)))).replace("\n", " ")


def _totals(examination: Examination) -> str:
    overview, question = examination.findings["overview"], examination.dataset.question
    nouns = ("item", "annotator", "answer") if overview["annotators"] else ("item", "answer")
    totals = ", ".join(counted(overview[f"{noun}s"], noun) for noun in nouns)
    return totals if question is None else f"== {question}: {totals}"


def _section(section: Section) -> Iterator[str]:
    yield as_text(section.title)
    for part in section.parts:
        yield from () if part.minor else _part(part)


def _part(part: Part) -> Iterator[str]:
    match part:
        case Paragraph(lines):
            yield from (_INDENT + as_text(each) for each in lines)
        case Tiles(tiles):
            for title, amount, detail, warnings, _ in (each for each in tiles if not each.minor):
                yield _INDENT + as_text([title, ": ", amount, "; " * bool(detail), *pieces(detail)])
                yield from (2 * _INDENT + as_text(Words(each, "warning")) for each in warnings)
        case Table():
            yield from _table(part)
        case HeatMap(rows, columns, cells, corner):
            across = range(len(columns))[:_MAPPED]
            grid = [
                [name, *(cells[row, at].text if (row, at) in cells else "" for at in across)]
                for row, name in enumerate(rows)
            ]
            yield from _table(Table("", [corner, *columns[:_MAPPED]], grid, summary_rows=_MAPPED))
        case IntervalPlot(axis, rows):
            yield from _table(Table("", ["", axis], rows))
        case Curve(across, up, points):
            yield from _table(Table("", [across, up], [(Amount(x, "share"), y) for x, y in points]))
        case Histogram(caption, bars):
            yield from _table(Table("", [caption, ""], bars))


def _table(table: Table) -> Iterator[str]:
    columns, rows = columns_of(table), list(table.rows[: table.summary_rows])
    titles = [each.title for each in columns]
    if table.sorted_by is not None:
        by = titles.index(table.sorted_by)
        rows.sort(key=lambda row: -_amount(row[by]))
    kept = [at for at, column in enumerate(columns) if not column.minor]
    yield aligned([[as_text(row[at]) for at in kept] for row in (titles, *rows)], indent=_INDENT)
    if rest := (table.total or len(table.rows)) - len(rows):
        yield f"{_INDENT}and {rest:,} more"


def _amount(cell: Text) -> float:
    values = (each.value for each in pieces(cell) if isinstance(each, Amount))
    return next((each for each in values if each is not None), float("-inf"))
