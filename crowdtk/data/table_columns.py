"""Columns of names and places, which hold millions of rows compactly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdtk.errors import Source
from crowdtk.numeric.arrays import Bools, Ints

Objects = NDArray[np.object_]


class Numbering(dict[str, int]):
    """Numbers each name when it is first looked up."""

    def __missing__(self, name: str) -> int:
        self[name] = number = len(self)
        return number

    def numbers(self, names: Sequence[str]) -> Ints:
        return np.fromiter(map(self.__getitem__, names), np.int32, len(names))


class NameColumn(NamedTuple):
    """A name for each row, as an index into `names`, or -1 for none. Names may repeat."""

    codes: Ints
    names: Sequence[str]

    @classmethod
    def of(cls, cells: Sequence[str | None]) -> "NameColumn":
        names = [name for name in dict.fromkeys(cells) if name is not None]
        number = dict(zip([None, *names], count(-1)))
        return cls(np.fromiter(map(number.__getitem__, cells), np.int32, len(cells)), names)

    def take(self, rows: Ints | Bools) -> "NameColumn":
        return NameColumn(taken(self.codes, rows), self.names)

    def followed_by(self, other: "NameColumn") -> "NameColumn":
        later = np.where(other.codes < 0, -1, other.codes + len(self.names))
        return NameColumn(np.concatenate([self.codes, later]), [*self.names, *other.names])

    def mapped(self, table: NDArray[Any]) -> NDArray[Any]:
        """[rows] Each name's entry in `table`, whose last is for -1. A constant stays one."""
        if is_constant(self.codes):
            return np.broadcast_to(table[self.codes[:1]], len(self.codes))
        return table.take(self.codes)

    def without_blanks(self) -> "NameColumn":
        codes = [at if name else -1 for at, name in enumerate([*self.names, ""])]
        return NameColumn(self.mapped(np.array(codes, np.int32)), self.names)

    def cells(self) -> Objects:
        """[rows] Each row's name, or None."""
        return self.mapped(objects([*self.names, None]))

    def numbers_in(self, names: Numbering) -> Ints:
        """[rows] Each name's number in `names`, which gains those that some row has; or -1."""
        table = np.full(len(self.names) + 1, -1, np.int32)
        used = [code for code in present(self.codes, len(table)) if code < len(self.names)]
        table[used] = [names[self.names[code]] for code in used]
        return self.mapped(table)


@dataclass(frozen=True, eq=False)
class Places:
    """Where each row was read. A place becomes a `Source` only when somebody asks for it."""

    files: Sequence[str]
    file: Ints  # into `files`
    line: Ints  # 0 for none
    within: Objects

    @classmethod
    def in_file(cls, file: str, lines: Ints) -> "Places":
        return cls([file], constant(0, len(lines)), lines, constant(None, len(lines), object))

    @classmethod
    def of(cls, sources: Sequence[Source]) -> "Places":
        file = NameColumn.of([each.file for each in sources])
        line = np.array([each.line or 0 for each in sources], np.int32)
        return cls(file.names, file.codes, line, objects([each.within for each in sources]))

    @classmethod
    def stacked(cls, runs: Sequence["Places"]) -> "Places":
        files = Numbering()
        file = stacked([NameColumn(each.file, each.files).numbers_in(files) for each in runs])
        line, within = stacked([x.line for x in runs]), stacked([x.within for x in runs])
        return cls(list(files), file, line, within)

    def __len__(self) -> int:
        return len(self.line)

    def __getitem__(self, row: int) -> Source:
        return Source(self.files[self.file[row]], int(self.line[row]) or None, self.within[row])

    def __iter__(self) -> Iterator[Source]:
        for file, line, within in zip(self.file, self.line, self.within, strict=True):
            yield Source(self.files[file], int(line) or None, within)

    def take(self, rows: Ints, down: Ints | None = None) -> "Places":
        """The places of `rows`, each moved `down` so many lines."""
        line = taken(self.line, rows)
        line = line if down is None else line + down * (line > 0)
        return Places(self.files, taken(self.file, rows), line, taken(self.within, rows))


@lru_cache(maxsize=256)  # many small files ask for the same few
def constant(value: Any, size: int, dtype: Any = np.int32) -> NDArray[Any]:
    """A read-only column with one value on every row, which takes no memory."""
    return np.broadcast_to(np.array(value, dtype), size)


def compacted(column: NDArray[Any]) -> NDArray[Any]:
    """The column as a constant, if all its rows are equal."""
    is_even = len(column) and (is_constant(column) or (column == column[:1]).all())
    return np.broadcast_to(column[:1], len(column)) if is_even else column


def is_constant(column: NDArray[Any]) -> bool:
    """Whether `constant` made it."""
    return column.strides == (0,)


def objects(values: Sequence[Any]) -> Objects:
    return np.fromiter(values, object, len(values))


def taken(column: NDArray[Any], rows: Ints | Bools) -> NDArray[Any]:
    """`column[rows]`, where a constant column stays one."""
    if is_constant(column) and len(column) and rows.dtype != bool:
        return np.broadcast_to(column[:1], len(rows))
    found: NDArray[Any] = column[rows]
    return found


def stacked(runs: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """The runs as one column, which is constant if they are all the same constant."""
    runs = [each for each in runs if len(each)] or runs[:1]
    if len(runs) == 1:
        return runs[0]
    if all(map(is_constant, runs)) and len({each[:1].tobytes() for each in runs}) == 1:
        return np.broadcast_to(runs[0][:1], sum(map(len, runs)))
    return np.concatenate(runs)


def present(numbers: Ints, size: int) -> list[int]:
    """The distinct numbers, which are below `size`, in ascending order."""
    is_present = np.zeros(size, bool)
    is_present[numbers[:1] if is_constant(numbers) else numbers] = True
    return list(np.flatnonzero(is_present).tolist())
