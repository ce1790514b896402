"""A whole table in memory, whatever it came from: each column as numbers into its cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from crowdtk.errors import Source
from crowdtk.numeric.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Coded:
    """A column. A cell that a row lacks is empty, and a list is written as JSON."""

    codes: Ints  # [rows]
    words: list[str]  # as they stand
    values: Sequence[Any] | None = None  # what each word was, where the source has types

    @cached_property
    def names(self) -> list[str]:
        return list(map(str.strip, self.words))

    @cached_property
    def blank(self) -> Bools:
        """[rows]"""
        if all(self.names):
            return np.zeros(len(self.codes), bool)
        return self.where([not name for name in self.names])

    def where(self, per_word: Sequence[bool]) -> Bools:
        """[rows]"""
        return np.array(per_word, bool)[self.codes]

    def take(self, rows: Ints | Bools) -> "Coded":
        """Those rows, without the words that only others had."""
        codes, is_used = self.codes[rows], np.zeros(len(self.words), bool)
        is_used[codes] = True
        if is_used.all():
            return Coded(codes, self.words, self.values)
        codes, kept = (is_used.cumsum(dtype=np.int32) - 1)[codes], np.flatnonzero(is_used).tolist()
        values = self.values and [self.values[each] for each in kept]
        return Coded(codes, [self.words[each] for each in kept], values)


@dataclass(frozen=True, eq=False)
class Grid:
    name: str  # of the input
    columns: dict[str, Coded]  # a name that recurs gets " (2)", and so on
    lines: Ints  # [rows] each row's line, or its record's position
    header_line: int | None = None
    is_headless: bool = False  # then the columns are called by their numbers
    has_lines: bool = True  # False within one JSON document
    is_typed: bool = False  # from JSON, Parquet or a data frame, where null means no value
    doubled: Mapping[str, str] = field(default_factory=dict)  # columns that share a name: that name
    short_rows: Mapping[int, int] = field(default_factory=dict)  # too few cells: the first line
    captions: Mapping[str, str] = field(default_factory=dict)  # a survey's questions in full
    answers_at: str | None = None  # the list in each record whose members became the rows

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def header(self) -> Source:
        return Source(self.name, self.header_line)

    def source(self, row: int) -> Source:
        line = int(self.lines[row])
        return (
            Source(self.name, line) if self.has_lines else Source(self.name, None, f"record {line}")
        )

    def take(self, rows: Ints | Bools) -> "Grid":
        columns = {name: each.take(rows) for name, each in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[rows])


def is_flat(grid: Grid) -> bool:
    """Whether no cell holds an object, or a list of them."""
    values = (value for column in grid.columns.values() for value in column.values or ())
    held = (each for each in values if isinstance(each, list | dict) and each)
    return not any(
        isinstance(each, dict) or isinstance(each[0], dict | list | tuple) for each in held
    )


def grid_records(grid: Grid, rows: Ints | slice = slice(None)) -> list[dict[str, Any]]:
    """Those rows as records. A field without a value is left out, but for an answer's."""
    columns = (
        map((cells.values or cells.words).__getitem__, cells.codes[rows].tolist())
        for cells in grid.columns.values()
    )
    records = (zip(grid.columns, row, strict=True) for row in zip(*columns, strict=True))
    return [
        {key: each for key, each in own if each is not None or key == "label"} for own in records
    ]


def joint(*columns: Coded) -> tuple[Ints, int]:
    """[rows] A number for each combination of cells, and a bound on those numbers."""
    codes, bound = columns[0].codes, len(columns[0].words)
    for column in columns[1:]:
        if bound > 1 << 31:
            distinct, codes = np.unique(codes, return_inverse=True)
            bound = len(distinct)
        bound *= len(column.words)
        codes = np.multiply(
            codes, len(column.words), dtype=np.int32 if bound < 1 << 31 else np.int64
        )
        codes += column.codes
    return codes, bound


def first_rows(codes: Ints) -> tuple[Ints, Ints]:
    """The first row of each distinct code, in order, and [rows] each row's place among them."""
    # Codes that are numbered by first appearance are new where their maximum rises.
    most = np.maximum.accumulate(codes)
    first = np.flatnonzero(np.append(most[:1] >= 0, most[1:] > most[:-1]))
    if len(first) == most[-1:].max(initial=-1) + 1:
        return first, codes
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return first[order], np.argsort(order)[inverse]
