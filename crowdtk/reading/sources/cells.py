"""The cells below a table's header, column by column.

pyarrow reads a regular text table. It has no true line numbers and passes over bad quoting, so a
table with ragged rows or doubtful quotes is read, or refused, a row at a time, as a sheet is.
"""

import re
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from crowdtk.numeric.arrays import Ints
from crowdtk.reading.join.columns import Column, Names
from crowdtk.reading.sources.frames import coded_columns
from crowdtk.reading.sources.grid import Coded
from crowdtk.reading.sources.tables import Table, line_breaks

BLOCK_BYTES = 4 << 20  # pyarrow refuses a longer row, so it never meets the limit on a cell
BATCH_ROWS = 500  # few enough to be freed before the garbage collector takes an interest

_LINE_END = re.compile(rb"\r\n?|\n")


class Cells(NamedTuple):
    columns: list[Coded]
    lines: Ints  # [rows] the first line of each; blank rows are among them
    short_rows: dict[int, int]  # for each count of cells that is too small, the first such line


def read_cells(table: Table) -> Cells:
    cells = _regular(table) if table.file.sheet is None else None
    pa.default_memory_pool().release_unused()
    return cells or _by_row(table)


def _regular(table: Table) -> Cells | None:
    content = b"".join(table.file.blocks())
    above = [end.end() for end in islice(_LINE_END.finditer(content), table.first_line - 1)]
    if len(above) < table.first_line - 1 or not table.delimiter.isascii():
        return None
    body = pa.py_buffer(content)[max(above, default=0) :]
    has_quotes = table.quoted and b'"' in content
    if (has_quotes or b" " in content) and not _is_well_formed(body, table):
        return None
    names = list(map(str, range(len(table.columns))))
    try:
        parsed = csv.read_csv(
            body,
            csv.ReadOptions(column_names=names, block_size=BLOCK_BYTES),
            csv.ParseOptions(
                delimiter=table.delimiter,
                quote_char=has_quotes and '"',
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    del content, body
    columns = coded_columns(parsed.columns)
    lines = np.arange(table.first_line, table.first_line + len(parsed), dtype=np.int32)
    for cells in columns if has_quotes else ():
        if line_breaks("".join(cells.words)):
            breaks = np.array(list(map(line_breaks, cells.words)), np.int32)
            lines[1:] += breaks[cells.codes[:-1]].cumsum(dtype=np.int32)
    return Cells(columns, lines, {})


def _is_well_formed(body: pa.Buffer, table: Table) -> bool:
    """Whether each quoted cell is closed at its end, and no space follows a comma."""
    ends = rf"\x{ord(table.delimiter):02x}\r\n"
    padding = "" if table.delimiter == "\t" else " "
    cell = rf'(?:"(?:[^"]|"")*"|[^"{padding}{ends}][^{ends}]*)?' if table.quoted else f"[^{ends}]*"
    bounds = pa.py_buffer(np.array([0, len(body)], np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, bounds, body])
    return bool(pc.match_substring_regex(whole, rf"^(?:{cell}[{ends}])*{cell}$")[0].as_py())


def _by_row(table: Table) -> Cells:
    width = len(table.columns)
    words, codes = [Names() for _ in range(width)], [Column() for _ in range(width)]
    lines, short = Column(), dict[int, int]()
    numbered = (pair for pair in table.numbered() if pair[1] >= table.first_line)
    while batch := list(islice(numbered, BATCH_ROWS)):
        rows = []
        for row, line in batch:
            if len(row) > width and any(map(str.strip, row[width:])):
                raise table.misshapen(len(row), table.file.source(line))
            if len(row) < width and any(map(str.strip, row)):
                short.setdefault(len(row), line)
            rows.append(row if len(row) >= width else row + [""] * (width - len(row)))
            lines.append(line)
        for own, column, cells in zip(words, codes, zip(*rows, strict=False), strict=False):
            column.extend(own.numbers(cells))
    columns = [Coded(each.array(), list(own)) for each, own in zip(codes, words, strict=True)]
    return Cells(columns, lines.array(), short)
