"""A text table's cells through pyarrow, where its rows are even and its quotes are sound."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from crowdtk.numeric.arrays import Ints
from crowdtk.numeric.arrow import from_bytes
from crowdtk.reading.sources.frames import coded_columns
from crowdtk.reading.sources.grid import Coded
from crowdtk.reading.sources.tables import DelimitedText, line_breaks

BLOCK_BYTES = 1 << 20
MAX_BLOCK_BYTES = 16 << 20  # so that a cell past the limit is met row by row, and refused

_LINE_END = re.compile(rb"\r\n?|\n")


def regular_cells(table: DelimitedText) -> tuple[list[Coded], Ints] | None:
    """The columns and each row's first line; None if the table is not regular."""
    cells = _cells(table)
    pa.default_memory_pool().release_unused()
    return cells


def _cells(table: DelimitedText) -> tuple[list[Coded], Ints] | None:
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
    return columns, first_lines


def _below_header(table: DelimitedText) -> Iterator[bytes]:
    above = table.first_line - 1
    for block in table.file.blocks(BLOCK_BYTES):
        ends = [each.end() for each in islice(_LINE_END.finditer(block), above)]
        if not (above := above - len(ends)):
            yield block[max(ends, default=0) :]


def _whole_rows(block: bytes, table: DelimitedText) -> tuple[bytes, bytes]:
    """The well-formed rows that the block begins with, and the rest, which may go on."""
    if _is_well_formed(block, table):
        return block, b""
    content = np.frombuffer(block, np.uint8)
    is_outside = ~np.logical_xor.accumulate(content == ord('"'))
    end = int(np.flatnonzero(is_outside & (content == ord("\n"))).max(initial=-1)) + 1
    return (block[:end], block[end:]) if _is_well_formed(block[:end], table) else (b"", block)


def _is_well_formed(block: bytes, table: DelimitedText) -> bool:
    """Whether each quoted cell is closed at its end, and no space follows a comma."""
    if not table.quoted or (b'"' not in block and b" " not in block):
        return True
    ends = rf"\x{ord(table.delimiter):02x}\r\n"
    padding = "" if table.delimiter == "\t" else " "
    cell = rf'(?:"(?:[^"]|"")*"|[^"{padding}{ends}][^{ends}]*)?'
    whole = from_bytes([block]).view(pa.large_binary())
    return bool(pc.match_substring_regex(whole, rf"^(?:{cell}[{ends}])*{cell}$")[0].as_py())


def _parsed(block: bytes, table: DelimitedText) -> pa.Table:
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
