"""The cells of any layout as votes: on which row, by whom, to which question, and what was said."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from crowdtk.data.answer_table import ANONYMOUS
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Bools, Ints, offsets, ranges
from crowdtk.reading.layout import headers
from crowdtk.reading.layout.cells import TICKED, UNTICKED, as_number, compared, split_votes
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.sources.grid import Coded, Grid, first_rows, joint
from crowdtk.reading.sources.nested import joined_id

MAX_COUNTED_VOTES = 100_000_000

_UNTICKED_ROWS = 0.05  # with more, ticking nothing is an answer, and so the ticks are choices


@dataclass(frozen=True, eq=False)
class CastVotes:
    """Votes from one column. `said` and a column of `authors` have a cell for each vote."""

    column: str
    rows: Ints | slice  # of the grid
    said: Coded
    authors: Coded | str  # one name for all; empty for the file's own
    question: str | None = None
    item: str | None = None  # where the header names it, and not the row
    choices: list[list[str]] | None = None  # for each of `said.words`, if that is already known


def unpivot(grid: Grid, layout: Layout, separator: str | None = None) -> Iterator[CastVotes]:
    """`separator` parts the votes in a list."""
    by_header = layout.shape in ("wide", "transposed", "one-hot")
    parts = headers.parted(layout.answers, layout.questions if by_header else ())
    if layout.shape == "one-hot":
        yield from _ticked(grid, layout, parts)
        return
    labels = headers.labels_in(layout.answers) if layout.shape == "counts" else []
    people, counted = list(dict.fromkeys(rest for _, rest in parts)), 0
    for at, (name, (question, rest)) in enumerate(zip(layout.answers, parts, strict=True)):
        question = layout.questions[at] if layout.questions and not by_header else question
        votes = CastVotes(name, slice(None), grid.columns[name], "", question)
        if layout.shape == "wide":
            named = layout.annotator and grid.columns[layout.annotator[people.index(rest)]]
            votes = replace(votes, authors=named or rest)
        elif layout.shape == "transposed":
            votes = replace(votes, authors=_respondents(grid, layout), item=rest)
        elif layout.shape == "list":
            authors = layout.annotator[at % len(layout.annotator)] if layout.annotator else None
            votes = _listed(grid, votes, authors, separator)
        elif layout.shape == "counts" and any(e.startswith("[") for e in votes.said.names):
            sizes, voters = _members(votes.said, None)  # who gave the label, and not how many
            said = Coded(np.zeros_like(voters.codes), [labels[at]])
            votes = CastVotes(name, np.repeat(np.arange(len(grid)), sizes), said, voters)
        elif layout.shape == "counts" or layout.count is not None:
            rows = _repeated(grid, layout, layout.count or name, counted)
            said = Coded(np.zeros_like(rows), [labels[at]]) if labels else votes.said.take(rows)
            votes, counted = CastVotes(name, rows, said, ANONYMOUS, question), counted + len(rows)
        else:
            votes = replace(votes, authors=_author(grid, layout))
        yield votes


def combined(columns: Sequence[Coded]) -> Coded:
    """One name from the cells of several columns."""
    if len(columns) == 1:
        return columns[0]
    first, codes = first_rows(joint(*columns)[0])
    parts = (map(each.names.__getitem__, each.codes[first].tolist()) for each in columns)
    return Coded(codes, [joined_id(each) * any(each) for each in zip(*parts, strict=True)])


def ticks_of(columns: Sequence[Coded]) -> tuple[Bools, Bools]:
    """[rows, columns] The ticks, and [rows] where all the cells are left empty."""
    ticks = [each.where([compared(name) in TICKED for name in each.names]) for each in columns]
    is_skipped: Bools = np.all([each.blank for each in columns], axis=0)
    return np.column_stack(ticks), is_skipped


def _author(grid: Grid, layout: Layout) -> Coded | str:
    if layout.annotator:
        return combined([grid.columns[name] for name in layout.annotator])
    return ANONYMOUS if layout.is_anonymous else ""


def _respondents(grid: Grid, layout: Layout) -> Coded:
    """Someone who gave no name is called after their row."""
    people = [f"row {line}" for line in grid.lines.tolist()]
    if layout.annotator:
        cells = combined([grid.columns[name] for name in layout.annotator])
        people = [
            cells.names[e] or own for e, own in zip(cells.codes.tolist(), people, strict=True)
        ]
    return Coded(np.arange(len(grid), dtype=np.int32), people)


def _repeated(grid: Grid, layout: Layout, column: str, earlier: int) -> Ints:
    """Each row as many times as the column says. `earlier` votes count toward the limit."""
    cells = grid.columns[column]
    numbers = [as_number(e) if compared(e) and e not in layout.missing else 0 for e in cells.names]
    is_wrong = [each is None or each < 0 or each % 1 != 0 for each in numbers]
    _refuse(grid, column, is_wrong, "is no count of votes", "make it a whole number")
    counts = np.array(numbers, float)[cells.codes]
    if earlier + counts.sum() > MAX_COUNTED_VOTES:
        cause = f"a table of counts may hold {MAX_COUNTED_VOTES:,} votes"
        raise DataError(cause, "check that these columns are counts", grid.header)
    return np.repeat(np.arange(len(grid), dtype=np.int32), counts.astype(np.int64))


def _ticked(grid: Grid, layout: Layout, parts: list[tuple[str | None, str]]) -> Iterator[CastVotes]:
    """One class where rows tick one column; otherwise choices, of which none is also an answer."""
    known = TICKED | UNTICKED | {compared(each) for each in layout.missing}
    sets: dict[str, dict[str, str]] = {}  # for each annotator, the column of each label
    given = zip(layout.answers, parts, headers.labels_in(layout.answers), strict=True)
    for name, (part, rest), label in given:
        sets.setdefault(rest if part else "", {})[part or label] = name
        is_wrong = [compared(each) not in known for each in grid.columns[name].names]
        _refuse(grid, name, is_wrong, "is no tick", "write 1 or 0")
    for owner, boxes in sets.items():
        ticks, is_skipped = ticks_of([grid.columns[name] for name in boxes.values()])
        packed = np.packbits(np.column_stack([ticks, is_skipped]), axis=1)
        _, patterns = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_inverse=True)
        first, codes = first_rows(patterns)
        chosen = [np.array(list(boxes), object)[row].tolist() for row in ticks[first]]
        per_row = ticks.sum(axis=1)[~is_skipped]
        name, by = next(iter(boxes.values())), owner or _author(grid, layout)
        if per_row.max(initial=0) <= 1 and per_row.sum() >= (1 - _UNTICKED_ROWS) * len(per_row):
            yield CastVotes(name, slice(None), Coded(codes, list(map("".join, chosen))), by)
        else:
            cells = ["" if skipped else str(at) for at, skipped in enumerate(is_skipped[first])]
            yield CastVotes(name, slice(None), Coded(codes, cells), by, choices=chosen)


def _listed(grid: Grid, votes: CastVotes, authors: str | None, separator: str | None) -> CastVotes:
    sizes, said = _members(votes.said, separator)
    by: Coded | str = ANONYMOUS
    if authors is not None:
        counts, by = _members(grid.columns[authors], separator)
        if (counts != sizes).any():
            row = int(np.argmax(counts != sizes))
            cause = f"{sizes[row]} in {votes.column!r}, but {counts[row]} in {authors!r}"
            raise DataError(cause, "give each vote its annotator", grid.source(row))
    return replace(votes, rows=np.repeat(np.arange(len(grid)), sizes), said=said, authors=by)


def _members(cells: Coded, separator: str | None) -> tuple[Ints, Coded]:
    """[rows] The length of each row's list, and all the lists end to end."""
    lists, words = split_votes(cells.names, separator), dict[str, int]()
    codes = np.array([words.setdefault(e, len(words)) for own in lists for e in own], np.int32)
    sizes = np.array(list(map(len, lists)), np.int32)
    starts = offsets(sizes)
    members = codes[ranges(starts[cells.codes], starts[cells.codes + 1])]
    return sizes[cells.codes], Coded(members, list(words))


def _refuse(grid: Grid, name: str, is_wrong: list[bool], cause: str, remedy: str) -> None:
    cells = grid.columns[name]
    if (wrong := cells.where(is_wrong)).any():
        row = int(np.argmax(wrong))
        cell = cells.names[cells.codes[row]][:40]
        raise DataError(f"{cell!r} in the column {name!r} {cause}", remedy, grid.source(row))
