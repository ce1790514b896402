"""All the rows of a CSV, TSV or xlsx file as a grid."""

import re
from collections import Counter
from dataclasses import replace
from itertools import accumulate

import numpy as np

from crowdtk.data.table_columns import Numbering, Places
from crowdtk.errors import DataError
from crowdtk.reading.sources.cells import read_cells
from crowdtk.reading.sources.columns import plain
from crowdtk.reading.sources.grid import Coded, Grid
from crowdtk.reading.sources.tables import DelimitedText
from crowdtk.text.spreadsheet import unguarded

MAX_LIST_DEPTH = 20

_BRACKET = re.compile(r"""[][]|"[^"]*"|'[^']*'""")  # or a string, whose brackets do not count
_DEPTH_CHANGE = {"[": 1, "]": -1}
_ERROR = re.compile(
    r"#(N/A|NAME\?|GETTING_DATA|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|FIELD|ERROR|BLOCKED|BUSY"
    r"|CONNECT|UNKNOWN|PYTHON)!)"
)
_MOST_TOTALS = 10  # rows
_TOTAL = re.compile(
    r"((grand )?(totals?|sum|count|average|mean)|(\S+ ){0,2}(kappa|alpha|agreement))\W*",
    re.IGNORECASE,
)


def table_grid(table: DelimitedText) -> Grid:
    """The rows that hold data: no blank ones, copies of the header or final rows of totals."""
    cells, lines, short = read_cells(table)
    names, doubled = _distinct_names(table.columns)
    grid = Grid(table.file.name, dict(zip(names, cells, strict=True)), lines, table.header_line)
    grid = _without_blank_rows(replace(grid, doubled=doubled, short_rows=short))
    grid = _without_captions(_without_headers(grid, table.columns))
    columns = {name: _as_meant(each, grid, table) for name, each in grid.columns.items()}
    grid = replace(grid, columns=columns)
    for _ in range(_MOST_TOTALS):
        is_fence = len(grid) > 1 and "".join(_row(grid, -1).values()) == "```"
        if not (is_fence or _ends_in_totals(grid)):
            break
        short = {cells: line for cells, line in short.items() if line != grid.lines[-1]}
        what = "Markdown fences" if is_fence else "rows of totals"
        table.file.account.repair(f"{what} left out", grid.source(-1))
        grid = replace(grid.take(np.arange(len(grid) - 1)), short_rows=short)
    return grid


def _as_meant(cells: Coded, grid: Grid, table: DelimitedText) -> Coded:
    """Without our guard against formulas, and with a spreadsheet's errors as empty cells."""
    joined = "".join(cells.words)
    if "[" in joined:
        _refuse_deep_lists(cells, grid)
    if "'" in joined:
        cells = Coded(cells.codes, list(map(unguarded, cells.words)))
    if "#" not in joined or not any(is_error := [bool(_ERROR.fullmatch(w)) for w in cells.names]):
        return cells
    places = Places.in_file(grid.name, grid.lines[cells.where(is_error)])
    table.file.account.repair_all("error cells, such as #REF! or #N/A, read as empty", places)
    words = Numbering()
    renumbered = words.numbers(["" if e else w for w, e in zip(cells.words, is_error, strict=True)])
    return Coded(renumbered[cells.codes], list(words))


def _refuse_deep_lists(cells: Coded, grid: Grid) -> None:
    for code, cell in enumerate(cells.names):
        if cell[:1] + cell[-1:] == "[]" and cell.count("[") > MAX_LIST_DEPTH:
            depths = accumulate(_DEPTH_CHANGE.get(each[0], 0) for each in _BRACKET.finditer(cell))
            if any(depth > MAX_LIST_DEPTH for depth in depths):
                cause = f"a list in a cell may be nested {MAX_LIST_DEPTH} deep"
                raise DataError(
                    cause, "flatten it", grid.source(int(np.argmax(cells.codes == code)))
                )


def _without_blank_rows(grid: Grid) -> Grid:
    columns = sorted(grid.columns.values(), key=lambda cells: len(cells.words))
    if any(all(cells.names) for cells in columns):
        return grid
    is_blank = np.all([cells.blank for cells in columns], 0)
    return grid.take(~is_blank) if is_blank.any() else grid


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
