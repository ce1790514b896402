"""The cells of any layout as votes: which row, by whom, and what was said."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints, offsets, ranges
from crowdtk.reading.join.columns import Names
from crowdtk.reading.join.ledger import ANONYMOUS
from crowdtk.reading.layout.layout import AnswerColumn, Layout
from crowdtk.reading.layout.lists import split_votes
from crowdtk.reading.layout.profile import Profile, as_number, compared
from crowdtk.reading.layout.tallies import TICKED, UNTICKED, is_one_class, tick_table
from crowdtk.reading.sources.grid import Coded, Grid, first_rows

MAX_COUNTED_VOTES = 100_000_000

Rows = Ints | slice


@dataclass(frozen=True, eq=False)
class CastVotes:
    """Votes from one column. `said` and a column of `authors` have a cell for each vote."""

    column: str
    rows: Rows  # of the grid
    said: Coded
    authors: Coded | str  # one name for all; empty for the file's own
    question: str | None = None
    choices: list[list[str]] | None = None  # for each of `said.words`, if that is already known


def cast_votes(grid: Grid, layout: Layout, separator: str | None) -> Iterator[CastVotes]:
    if layout.shape == "counts":
        yield from _counted(grid, layout)
    elif layout.shape == "one-hot":
        for owner, columns in groupby(layout.answers, lambda each: each.owner):
            yield _ticked(grid, layout, list(columns), owner or _author(grid, layout))
    for column in layout.answers if layout.shape in ("long", "wide", "list") else ():
        if layout.shape == "list":
            yield _listed(grid, column, separator)
        elif layout.count is not None:
            rows = _repeated(grid, layout, layout.count, 0)
            yield CastVotes(column.name, rows, grid.columns[column.name].take(rows), ANONYMOUS)
        else:
            authors = grid.columns[column.authors] if column.authors else column.heading
            said, by = grid.columns[column.name], authors or _author(grid, layout)
            yield CastVotes(column.name, slice(None), said, by, column.question)


def _author(grid: Grid, layout: Layout) -> Coded | str:
    if layout.annotator is not None:
        return grid.columns[layout.annotator]
    return ANONYMOUS if layout.is_anonymous else ""


def _counted(grid: Grid, layout: Layout) -> Iterator[CastVotes]:
    total = 0
    for column in layout.answers:
        cells, label = grid.columns[column.name], column.heading or column.name
        if any(name.startswith("[") for name in cells.names):  # the voters, in place of their count
            sizes, voters = _members(cells, None)
            said = Coded(np.zeros_like(voters.codes), [label])
            yield CastVotes(column.name, np.repeat(np.arange(len(grid)), sizes), said, voters)
            continue
        rows = _repeated(grid, layout, column.name, total)
        total += len(rows)
        said = Coded(np.zeros(len(rows), np.int32), [label])
        yield CastVotes(column.name, rows, said, ANONYMOUS)


def _repeated(grid: Grid, layout: Layout, column: str, earlier: int) -> Ints:
    """Each row as many times as the column says. `earlier` votes count toward the limit."""
    cells = grid.columns[column]
    numbers = [
        as_number(each) if compared(each) and each not in layout.missing else 0
        for each in cells.names
    ]
    is_wrong = [each is None or each < 0 or each % 1 != 0 for each in numbers]
    _refuse(grid, column, is_wrong, "is no count of votes", "make it a whole number")
    counts = np.array(numbers, float)[cells.codes]
    if earlier + counts.sum() > MAX_COUNTED_VOTES:
        cause = f"a table of counts may hold {MAX_COUNTED_VOTES:,} votes"
        raise DataError(cause, "check that these columns are counts", grid.header)
    return np.repeat(np.arange(len(grid)), counts.astype(np.int64))


def _ticked(grid: Grid, layout: Layout, boxes: list[AnswerColumn], by: Coded | str) -> CastVotes:
    """One class where rows tick one column; otherwise choices, of which none is also an answer."""
    columns = [Profile(each.name, grid.columns[each.name]) for each in boxes]
    for column in columns:
        known = TICKED | UNTICKED | {compared(each) for each in layout.missing}
        is_wrong = [each not in known for each in column.spellings]
        _refuse(grid, column.name, is_wrong, "is no tick", "write 1 or 0")
    ticks, is_skipped = tick_table(columns)
    packed = np.packbits(np.column_stack([ticks, is_skipped]), axis=1)
    first, codes = first_rows(
        np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_inverse=True)[1]
    )
    labels = np.array([each.heading for each in boxes], object)
    chosen = [labels[row].tolist() for row in ticks[first]]
    if is_one_class(ticks, is_skipped):
        said = Coded(codes, ["".join(each) for each in chosen])
        return CastVotes(columns[0].name, slice(None), said, by)
    said = Coded(
        codes, ["" if skipped else str(at) for at, skipped in enumerate(is_skipped[first])]
    )
    return CastVotes(columns[0].name, slice(None), said, by, None, chosen)


def _listed(grid: Grid, column: AnswerColumn, separator: str | None) -> CastVotes:
    sizes, said = _members(grid.columns[column.name], separator)
    authors: Coded | str = ANONYMOUS
    if column.authors is not None:
        counts, authors = _members(grid.columns[column.authors], separator)
        if (counts != sizes).any():
            row = int(np.argmax(counts != sizes))
            cause = f"{sizes[row]} in {column.name!r}, but {counts[row]} in {column.authors!r}"
            raise DataError(cause, "give each vote its annotator", grid.source(row))
    rows = np.repeat(np.arange(len(grid)), sizes)
    return CastVotes(column.name, rows, said, authors, column.question)


def _members(cells: Coded, separator: str | None) -> tuple[Ints, Coded]:
    """[rows] The length of each row's list, and all the lists end to end."""
    lists, words = split_votes(cells.names, separator), Names()
    codes = words.numbers([each for own in lists for each in own])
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
