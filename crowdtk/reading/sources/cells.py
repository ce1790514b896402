"""The cells below a table's header, column by column.

pyarrow reads a regular text table. It has no true line numbers and passes over bad quoting, so a
table with ragged rows or doubtful quotes is read, or refused, a row at a time, as a sheet is.
"""

import re
from array import array
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from crowdtk.data.table_columns import Names
from crowdtk.numeric.arrays import Ints
from crowdtk.numeric.arrow import from_bytes
from crowdtk.reading.sources.frames import coded_columns
from crowdtk.reading.sources.grid import Coded
from crowdtk.reading.sources.tables import Table, line_breaks

BLOCK_BYTES = 1 << 20
MAX_BLOCK_BYTES = 16 << 20  # so that a cell past the limit is met row by row, and refused
BATCH_ROWS = 500  # few enough to be freed before the garbage collector takes an interest

_LINE_END = re.compile(rb"\r\n?|\n")


class Cells(NamedTuple):
    columns: list[Coded]
    lines: Ints  # [rows] the first line of each; blank rows are among them
    short_rows: dict[int, int]  # for each count of cells that is too small, the first such line


def read_cells(table: Table) -> Cells:
    is_text = table.file.sheet is None and table.delimiter.isascii()
    cells = _regular(table) if is_text else None
    pa.default_memory_pool().release_unused()
    return cells or _by_row(table)


def _regular(table: Table) -> Cells | None:
    pieces, rest, has_quotes = [], b"", False
    with ThreadPoolExecutor(1) as parser:  # it parses one block while the next is read
        for lines in _below_header(table):
            block, rest = _whole_rows(rest + lines, table)
            if len(block) + len(rest) > MAX_BLOCK_BYTES:
                return None
            has_quotes |= b'"' in block
            pieces += [parser.submit(_parsed, block, table)] if block else []
    if rest or not pieces or any(isinstance(p.exception(), pa.ArrowInvalid) for p in pieces):
        return None
    parsed = pa.concat_tables(each.result() for each in pieces)
    columns = coded_columns(parsed.columns)
    first_lines = np.arange(table.first_line, table.first_line + len(parsed), dtype=np.int32)
    for cells in columns if has_quotes else ():
        if line_breaks("".join(cells.words)):
            breaks = np.array(list(map(line_breaks, cells.words)), np.int32)
            first_lines[1:] += breaks[cells.codes[:-1]].cumsum(dtype=np.int32)
    return Cells(columns, first_lines, {})


def _below_header(table: Table) -> Iterator[bytes]:
    above = table.first_line - 1
    for block in table.file.blocks(BLOCK_BYTES):
        ends = [each.end() for each in islice(_LINE_END.finditer(block), above)]
        if not (above := above - len(ends)):
            yield block[max(ends, default=0) :]


def _whole_rows(block: bytes, table: Table) -> tuple[bytes, bytes]:
    """The well-formed rows that the block begins with, and the rest, which may go on."""
    if _is_well_formed(block, table):
        return block, b""
    content = np.frombuffer(block, np.uint8)
    is_outside = ~np.logical_xor.accumulate(content == ord('"'))
    end = int(np.flatnonzero(is_outside & (content == ord("\n"))).max(initial=-1)) + 1
    return (block[:end], block[end:]) if _is_well_formed(block[:end], table) else (b"", block)


def _is_well_formed(block: bytes, table: Table) -> bool:
    """Whether each quoted cell is closed at its end, and no space follows a comma."""
    if not table.quoted or (b'"' not in block and b" " not in block):
        return True
    ends = rf"\x{ord(table.delimiter):02x}\r\n"
    padding = "" if table.delimiter == "\t" else " "
    cell = rf'(?:"(?:[^"]|"")*"|[^"{padding}{ends}][^{ends}]*)?'
    whole = from_bytes([block]).view(pa.large_binary())
    return bool(pc.match_substring_regex(whole, rf"^(?:{cell}[{ends}])*{cell}$")[0].as_py())


def _parsed(block: bytes, table: Table) -> pa.Table:
    names, is_quoted = list(map(str, range(len(table.columns)))), table.quoted and b'"' in block
    return csv.read_csv(
        pa.py_buffer(block),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
        csv.ParseOptions(
            delimiter=table.delimiter,
            quote_char=is_quoted and '"',
            newlines_in_values=is_quoted,
            ignore_empty_lines=False,
        ),
        csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
    )


def _by_row(table: Table) -> Cells:
    width = len(table.columns)
    words, codes = [Names() for _ in range(width)], [array("i") for _ in range(width)]
    lines, short = array("i"), dict[int, int]()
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
            column.extend(map(own.__getitem__, cells))
    columns = [Coded(np.array(each), list(own)) for each, own in zip(codes, words, strict=True)]
    return Cells(columns, np.array(lines), short)
