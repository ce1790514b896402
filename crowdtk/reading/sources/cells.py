"""The cells below a table's header, column by column.

pyarrow reads a large, regular text table. It has no true line numbers and passes over bad quoting,
so a table with ragged rows or doubtful quotes is read, or refused, a row at a time, as a sheet is.
"""

from array import array
from itertools import islice
from typing import NamedTuple

import numpy as np

from crowdtk.data.table_columns import Numbering
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.sources.grid import Coded
from crowdtk.reading.sources.tables import DelimitedText

BATCH_ROWS = 500  # few enough to be freed before the garbage collector takes an interest


class Cells(NamedTuple):
    columns: list[Coded]
    lines: Ints  # [rows] the first line of each; blank rows are among them
    short_rows: dict[int, int]  # for each count of cells that is too small, the first such line


def read_cells(table: DelimitedText) -> Cells:
    # Setting pyarrow up takes longer than reading a small file.
    if table.file.sheet is None and table.delimiter.isascii() and not table.file.is_small:
        from crowdtk.reading.sources.regular_rows import regular_cells

        if (regular := regular_cells(table)) is not None:
            return Cells(*regular, {})
    return _by_row(table)


def _by_row(table: DelimitedText) -> Cells:
    width = len(table.columns)
    words, codes = [Numbering() for _ in range(width)], [array("i") for _ in range(width)]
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
