"""All the rows of a CSV, TSV or xlsx file as a grid."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np

from crowdtk.numeric.arrays import Ints
from crowdtk.reading.join.columns import Column
from crowdtk.reading.sources.columns import plain
from crowdtk.reading.sources.grid import Coded, Grid
from crowdtk.reading.sources.splitting import CellNumbers, Cells
from crowdtk.reading.sources.tables import Table, is_workbook
from crowdtk.text.spreadsheet import unguarded

BLOCK_BYTES = 1 << 20
BATCH_ROWS = 500  # few enough to be freed before the garbage collector takes an interest

_BLOCKS_AHEAD = 3
_LINE_END = re.compile(rb"\r\n?|\n")
_MOST_TOTALS = 10  # rows
_TOTAL = re.compile(
    r"((grand )?(totals?|sum|count|average|mean)|(\S+ ){0,2}(kappa|alpha|agreement))\W*",
    re.IGNORECASE,
)


def table_grid(table: Table) -> Grid:
    """The rows that hold data: no blank ones, copies of the header or final rows of totals."""
    width = len(table.columns)
    numbers = CellNumbers(range(width))
    grown, lines, short = [Column() for _ in range(width)], Column(), dict[int, int]()
    has_blank_rows = False
    for (codes, cells, filled), line in _batches(table, numbers):
        if (long := filled > width).any():
            row = int(np.argmax(long))
            raise table.misshapen(int(cells[row]), table.file.source(int(line[row])))
        rows = slice(None) if filled.all() else filled > 0
        has_blank_rows |= not isinstance(rows, slice)
        lines.extend(line[rows])
        for at, column in enumerate(grown):
            column.extend(codes[rows, at])
        if cells.min(initial=width) < width and not is_workbook(table.file):  # it stores no blanks
            is_short = (filled > 0) & (cells < width)
            for count, first in zip(*np.unique(cells[is_short], return_index=True), strict=True):
                short.setdefault(int(count), int(line[is_short][first]))
    names, doubled = _distinct_names(table.columns)
    columns = {
        name: Coded(column.array(), list(map(unguarded, words)) if "'" in "".join(words) else words)
        for name, column, words in zip(names, grown, numbers.words, strict=True)
    }
    if has_blank_rows:  # their empty cells are none of the table's
        columns = {name: _without_unused_blanks(each) for name, each in columns.items()}
    grid = Grid(table.file.name, columns, lines.array(), table.header_line)
    grid = replace(grid, doubled=doubled, short_rows=short)
    grid = _without_captions(_without_headers(grid, table.columns))
    for _ in range(_MOST_TOTALS):
        if not _ends_in_totals(grid):
            break
        short = {cells: line for cells, line in short.items() if line != grid.lines[-1]}
        table.file.account.repair("rows of totals left out", grid.source(-1))
        grid = replace(grid.take(np.arange(len(grid) - 1)), short_rows=short)
    return grid


def _without_unused_blanks(cells: Coded) -> Coded:
    if "" not in cells.names or cells.blank.any():
        return cells
    is_kept = np.array(list(map(bool, cells.names)))
    codes = (is_kept.cumsum(dtype=np.int32) - 1)[cells.codes]
    return Coded(codes, [word for word in cells.words if word.strip()])


def _distinct_names(header: list[str]) -> tuple[list[str], dict[str, str]]:
    times, seen = Counter(header), Counter[str]()
    names = []
    for name in header:
        own = name
        while seen[own] or (own != name and own in times):
            seen[name] += 1
            own = f"{name} ({seen[name]})"
        seen[own] += 1
        names.append(own)
    return names, {own: name for own, name in zip(names, header, strict=True) if times[name] > 1}


def _without_headers(grid: Grid, header: list[str]) -> Grid:
    """`cat` leaves each file's header among the rows."""
    pairs = list(zip(header, grid.columns.values(), strict=True))
    if len(pairs) < 2 or not all(name in cells.names for name, cells in reversed(pairs)):
        return grid
    return grid.take(np.any([cells.codes != cells.names.index(name) for name, cells in pairs], 0))


def _without_captions(grid: Grid) -> Grid:
    """Qualtrics writes the questions in full below the header, and then a row of its own ids."""
    if len(grid) < 2 or not {"StartDate", "ResponseId", "ResponseID"} & grid.columns.keys():
        return grid
    first, second = (_row(grid, row) for row in (0, 1))
    has_ids = any(cell.startswith('{"ImportId"') for cell in second.values())
    if not has_ids and not any(name and plain(name) == plain(cell) for name, cell in first.items()):
        return grid
    return replace(grid.take(np.arange(1 + has_ids, len(grid))), captions=first)


def _ends_in_totals(grid: Grid) -> bool:
    """Whether the last row is called Total or Kappa, and has only figures of its own."""
    if len(grid) < 3:
        return False
    last = [(name, cell) for name, cell in _row(grid, -1).items() if cell]
    if not last or not _TOTAL.fullmatch(last[0][1]):
        return False
    if any(any(map(str.isalpha, cell)) and cell[0] != "=" for _, cell in last[1:]):
        return False
    columns = (grid.columns[name].codes for name, _ in last)
    return not any((codes[:-1] == codes[-1]).any() for codes in columns)


def _row(grid: Grid, row: int) -> dict[str, str]:
    return {name: cells.words[cells.codes[row]].strip() for name, cells in grid.columns.items()}


def _batches(table: Table, numbers: CellNumbers) -> Iterator[tuple[Cells, Ints]]:
    """Rows and their lines: by the kernel for as long as it can, and then by the csv module."""
    rows: Iterator[tuple[list[str], int]] = iter(())
    if is_workbook(table.file):
        rows = (each for each in table.numbered() if each[1] >= table.first_line)
    else:
        blocks, line = _split_blocks(table, numbers), table.first_line
        for block, cells in blocks:
            if cells is None:
                rows = table.parse(chain([block], (later for later, _ in blocks)), line)
                break
            yield cells, np.arange(line, line := line + len(cells.codes), dtype=np.int32)
    while batch := list(islice(rows, BATCH_ROWS)):
        found, lines = zip(*batch, strict=True)
        yield numbers.of_rows(list(found)), np.array(lines, np.int32)


def _split_blocks(table: Table, numbers: CellNumbers) -> Iterator[tuple[bytes, Cells | None]]:
    """A second thread splits each block, while this one reads the next and stores the last."""
    split = partial(numbers.of_block, delimiter=table.delimiter, quoted=table.quoted)
    blocks = _below_header(table)
    yield from ((block, split(block)) for block in islice(blocks, 1))  # most tables end here
    with ThreadPoolExecutor(1) as splitter:
        waiting: deque[tuple[bytes, Future[Cells | None]]] = deque()
        while True:
            for block in islice(blocks, _BLOCKS_AHEAD - len(waiting)):
                waiting.append((block, splitter.submit(split, block)))
            if not waiting:
                return
            block, cells = waiting.popleft()
            yield block, cells.result()


def _below_header(table: Table) -> Iterator[bytes]:
    skip = table.first_line - 1
    for block in table.file.blocks(BLOCK_BYTES):
        start = 0
        while skip and start < len(block):
            found = _LINE_END.search(block, start)
            start, skip = found.end() if found else len(block), skip - 1
        if start < len(block):
            yield block[start:]
