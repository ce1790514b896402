"""Blocks of lines as numbered fields. The compiled kernel does the same, many times faster."""

from collections.abc import Sequence
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from crowdtk.numeric.arrays import Ints
from crowdtk.reading.join.columns import Names

try:
    from crowdtk.reading.sources import _splitting as kernel
except ImportError:
    kernel = None  # type: ignore[assignment]

IRREGULAR = -1  # the width of a line that needs a closer look


class Fields(NamedTuple):
    codes: Ints  # every field of every regular line, as an index into `words`
    widths: Ints  # [lines]
    words: list[str]


def split_words(block: bytes) -> Fields:
    """Split lines, which end in a line feed, at runs of spaces and tabs."""
    if kernel is not None:
        codes, widths, words = kernel.split_words(block)
        return Fields(np.frombuffer(codes, np.int32), np.frombuffer(widths, np.int32), words)
    cells: list[str] = []
    counts = []
    for padded in block.decode().split("\n")[:-1]:
        line = padded.rstrip(" \t")
        if line[:1] in ("#", " ", "\t") or ("\t" in line and (" " in line or "\t\t" in line)):
            counts.append(IRREGULAR)
        else:
            fields = line.split("\t") if "\t" in line else [*filter(None, line.split(" "))]
            cells += fields
            counts.append(len(fields))
    names = Names()
    return Fields(names.numbers(cells), np.array(counts, np.int32), list(names))


class Cells(NamedTuple):
    codes: Ints  # [rows, positions] into that position's words; a missing cell is empty
    widths: Ints  # [rows]
    filled: Ints  # [rows] the width without the blank cells at the end


class CellNumbers:
    """Numbers the cells at some positions of a table's rows, by first appearance."""

    def __init__(self, positions: Sequence[int]) -> None:
        self.positions = positions
        self.words: list[list[str]] = [[] for _ in positions]
        self._columns = None if kernel is None else kernel.new_columns(list(positions))
        self._names: list[Names] = []

    def of_block(self, block: bytes, delimiter: str, quoted: bool) -> Cells | None:
        """Where each line is a row. None leaves this block, and all later ones, to `of_rows`."""
        if self._columns is None or not delimiter.isascii():
            return None
        found = kernel.split_cells(self._columns, block, delimiter.encode(), quoted)
        if found is None:
            self._columns = None
            return None
        for words, new in zip(self.words, found[1], strict=True):
            words += new
        table = np.frombuffer(found[0], np.int32).reshape(-1, len(self.positions) + 2)
        return Cells(table[:, 2:], table[:, 0], table[:, 1])

    def of_rows(self, rows: list[list[str]]) -> Cells:
        self._names = self._names or [Names(zip(each, count())) for each in self.words]
        codes = []
        for at, names, words in zip(self.positions, self._names, self.words, strict=True):
            codes.append(names.numbers([row[at] if at < len(row) else "" for row in rows]))
            words += reversed(list(islice(reversed(names), len(names) - len(words))))
        widths = np.fromiter(map(len, rows), np.int32, len(rows))
        filled = [len(row) if row and row[-1].strip(" \t") else _filled(row) for row in rows]
        return Cells(np.column_stack(codes), widths, np.array(filled, np.int32))


def _filled(row: list[str]) -> int:
    return max((at for at, cell in enumerate(row, 1) if cell.strip(" \t")), default=0)
