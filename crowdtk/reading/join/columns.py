"""Growing columns of numbers, names and places, which hold millions of rows compactly."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from crowdtk.errors import Source
from crowdtk.numeric.arrays import Ints

_Value = TypeVar("_Value")


class Names(dict[str, int]):
    """Numbers each name when it is first looked up."""

    def __missing__(self, name: str) -> int:
        self[name] = number = len(self)
        return number

    def numbers(self, names: Sequence[str]) -> Ints:
        return np.fromiter(map(self.__getitem__, names), np.int32, len(names))


class Column:
    """A growing array of int32."""

    def __init__(self, values: Ints | None = None) -> None:
        # Cells that came in bulk, until single ones follow. numpy gets large memory sooner.
        self._bulk, self._bulk_size = np.zeros(0, np.int32), 0
        self._cells = array("i")
        self.append, self.append_all = self._cells.append, self._cells.extend
        if values is not None:
            self.adopt(values)

    def __len__(self) -> int:
        return self._bulk_size + len(self._cells)

    def extend(self, values: Ints) -> None:
        if self._cells:
            self._cells.frombytes(_as_bytes(values))
            return
        start, end = self._bulk_size, self._bulk_size + np.size(values)
        if end > len(self._bulk):
            self._bulk, earlier = np.empty(start + end, np.int32), self._bulk[:start]
            self._bulk[:start] = earlier
        self._bulk[start:end], self._bulk_size = np.reshape(values, -1), end

    def adopt(self, values: Ints) -> None:
        """As `extend`, for an array that the caller is done with. The first is not copied."""
        if len(self):
            self.extend(values)
        else:
            self._bulk = np.require(values, np.int32, ["C", "W"]).reshape(-1)
            self._bulk_size = len(self._bulk)

    def array(self) -> Ints:
        """A writable view. The column must not grow while it is alive."""
        if not self._cells:
            return self._bulk[: self._bulk_size]
        if self._bulk_size:
            first = array("i")
            first.frombytes(_as_bytes(self._bulk[: self._bulk_size]))
            self._cells[:0], self._bulk, self._bulk_size = first, self._bulk[:0].copy(), 0
        return np.frombuffer(self._cells, np.int32)


class SparseColumn:
    """A column that costs nothing until some row has a value."""

    def __init__(self, missing: float, typecode: str) -> None:
        self._gap: array[Any] = array(typecode, [missing])
        self._cells: array[Any] = array(typecode)

    def __bool__(self) -> bool:
        return bool(self._cells)

    def put(self, row: int, value: float) -> None:
        """Rows are filled in ascending order."""
        if row > len(self._cells):
            self._pad(row)
        self._cells.append(value)

    def put_all(self, first_row: int, values: NDArray[Any]) -> None:
        self._pad(first_row)
        self._cells.frombytes(values.astype(self._cells.typecode).tobytes())

    def array(self, size: int) -> NDArray[Any]:
        filled = np.full(size, self._gap[0], self._cells.typecode)
        filled[: len(self._cells)] = self._cells
        return filled

    def _pad(self, size: int) -> None:
        if size > len(self._cells):
            self._cells += self._gap * (size - len(self._cells))


class Places:
    """Where each row of a table came from: a line per row, and a file for each run of rows."""

    def __init__(self) -> None:
        self.lines = Column()
        self.starts: list[int] = []
        self.files: list[str] = []
        self.within: dict[int, str] = {}

    def __getitem__(self, row: int) -> Source:
        file = self.files[bisect_right(self.starts, row) - 1]
        return Source(file, int(self.lines.array()[row]) or None, self.within.get(row))

    def append(self, source: Source) -> None:
        self._enter(source.file)
        if source.within is not None:
            self.within[len(self.lines)] = source.within
        self.lines.append(source.line or 0)

    def extend(self, file: str, lines: Ints) -> None:
        self._enter(file)
        self.lines.adopt(lines)

    def file_numbers(self) -> Ints:
        """[rows] A number for each distinct file."""
        return np.repeat(Names().numbers(self.files), np.diff([*self.starts, len(self.lines)]))

    def take(self, rows: Ints, down: Ints | int = 0) -> "SomePlaces":
        """The places of `rows`, each moved `down` so many lines."""
        runs = np.searchsorted(self.starts, rows, "right") - 1
        within = [self.within.get(row) for row in rows.tolist()] if self.within else None
        lines = self.lines.array()[rows]
        return SomePlaces(self.files, lines + down * (lines > 0), runs, within)

    def only(self, rows: Ints) -> "Places":
        """The table of those rows alone, which are in ascending order."""
        places = Places()
        places.lines.adopt(self.lines.array()[rows])
        places.files, places.starts = self.files, np.searchsorted(rows, self.starts).tolist()
        places.within = renumbered(self.within, rows)
        return places

    def _enter(self, file: str) -> None:
        if not self.files or self.files[-1] != file:
            self.files.append(file)
            self.starts.append(len(self.lines))


@dataclass(frozen=True, eq=False)
class SomePlaces:
    """Places that become `Source`s only when someone asks."""

    files: Sequence[str]
    lines: Ints
    file: Ints | None = None  # into `files`; None where there is only one
    within: Sequence[str | None] | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[Source]:
        for row, line in enumerate(self.lines):
            file = self.files[0 if self.file is None else self.file[row]]
            yield Source(file, int(line) or None, self.within[row] if self.within else None)


def renumbered(by_row: Mapping[int, _Value], rows: Ints) -> dict[int, _Value]:
    """The values of `rows`, each under its position among them."""
    if not by_row:
        return {}
    return {new: by_row[old] for new, old in enumerate(rows.tolist()) if old in by_row}


def present(numbers: Ints, size: int) -> list[int]:
    """The distinct numbers, which are below `size`, in ascending order."""
    is_present = np.zeros(size, bool)
    is_present[numbers] = True
    return list(np.flatnonzero(is_present).tolist())


def _as_bytes(values: Ints) -> memoryview:
    return np.ascontiguousarray(values, np.int32).reshape(-1).view(np.uint8).data
