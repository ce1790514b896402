"""JSON records as a grid: nested fields get dotted names, and a list of answers a row each."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import orjson

from crowdtk.data.table_columns import Numbering
from crowdtk.errors import DataError, Source
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.sources.grid import Coded, Grid

Record = Mapping[str, Any]
Run = tuple[Sequence[Record], Sequence[int]]  # records, with the line or position of each

KEY = "key"  # the field that a record's key in its parent object becomes
POSITION = "#"  # the field that numbers the records whose answers were spread over rows
MAX_CELLS = 500_000_000
MAX_DEPTH = 8  # below this, an object is one cell
MANY_KEYS = 30  # an object with more, of which each record has few, is a list in disguise


def keys_of(records: Sequence[Record]) -> set[str]:
    return set(map(str, set().union(*records)))


def found_at(record: Record, path: str) -> Any:
    """The value of a field, or at a dotted path; None where there is none."""
    if path in record:
        return record[path]
    for key, value in record.items():
        if isinstance(value, dict) and path.startswith(f"{key}."):
            return found_at(value, path[len(str(key)) + 1 :])
    return None


def collections_in(sample: Sequence[Record]) -> dict[str, list[Record]]:
    """The paths that hold several records, as a list or under many keys, with some of those."""
    found: dict[str, list[Record]] = {}
    for key in dict.fromkeys(chain.from_iterable(sample)):
        values = [record[key] for record in sample if record.get(key)]
        if values and all(isinstance(value, list) for value in values):
            is_listed = all(isinstance(member, dict) for value in values for member in value)
            if is_listed or all(map(_are_pairs, values)):
                found[key] = [member for value in values for member in _members(value)]
        elif values and all(isinstance(value, dict) for value in values):
            keys = set().union(*values)
            is_sparse = len(keys) * len(values) > 2 * sum(map(len, values))
            if len(keys) > MANY_KEYS and (is_sparse or len(sample) == 1):
                found[key] = [member for value in values for member in _members(value)]
            else:
                found |= {f"{key}.{path}": each for path, each in collections_in(values).items()}
    return found


def spread(record: Record, path: str) -> list[Record]:
    """A copy of the record for each member of the collection at `path`."""
    held = found_at(record, path)
    if not held or not isinstance(held, list | dict):
        return [record]
    rest, rows = _without(record, path), list[Record]()
    for member in _members(held):
        own = {f"{path}.{key}" if key else path: value for key, value in member.items()}
        rows.append(rest | own)
    return rows


def _members(held: list[Any] | dict[str, Any]) -> list[Record]:
    """A member that is no object has its value under the empty name."""
    if isinstance(held, list) and _are_pairs(held):
        held = dict(held)
    if isinstance(held, list):
        return [each if isinstance(each, dict) else {"": each} for each in held]
    return [
        {KEY: key, **value} if isinstance(value, dict) else {KEY: key, "": value}
        for key, value in held.items()
    ]


def _are_pairs(held: list[Any]) -> bool:
    """Whether it is an object written as a list, with another name in each pair."""
    if not all(isinstance(each, list | tuple) and len(each) == 2 for each in held):
        return False
    return len({each[0] for each in held if isinstance(each[0], str)}) == len(held)


def _without(record: Record, path: str) -> dict[str, Any]:
    return {
        key: _without(value, path[len(key) + 1 :])
        if isinstance(value, dict) and path.startswith(f"{key}.")
        else value
        for key, value in record.items()
        if key != path
    }


def cell_of(value: Any) -> str:
    """A value as a table would hold it: 1, 1.0 and "1" are all "1"."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, list | tuple | dict):
        try:
            return orjson.dumps(value, default=str, option=orjson.OPT_NON_STR_KEYS).decode()
        except orjson.JSONEncodeError:  # too deep, or a number too large
            return "[...]"
    return str(value)


def joined_id(parts: Iterable[str]) -> str:
    """One id from several cells, such that other cells give another."""
    return "|".join(part.replace("\\", "\\\\").replace("|", "\\|") for part in parts)


class GrowingColumn:
    """Numbers the values of a field, some rows at a time. The other rows are empty."""

    def __init__(self) -> None:
        self.words, self.values = Numbering(), dict[str, Any]()
        self.runs: list[tuple[Ints, Ints]] = []  # rows, and their codes

    def add(self, rows: Sequence[int], values: list[Any]) -> None:
        cells = values
        if (types := set(map(type, values))) != {str}:
            write: Callable[[Any], str] = str if types == {int} else cell_of
            cells = list(map(write, values))
            self.values.update(zip(cells, values, strict=True))
        self.runs.append((np.array(rows, np.int32), self.words.numbers(cells)))

    def coded(self, count: int) -> Coded:
        whole = np.zeros(count, np.int32)
        if sum(len(rows) for rows, _ in self.runs) < count:
            whole[:] = self.words[""]
            self.values.setdefault("", None)
        for rows, codes in self.runs:
            whole[rows] = codes
        words = list(self.words)
        return Coded(
            whole, words, list(map(self.values.get, words, words)) if self.values else None
        )


def records_grid(name: str, runs: Iterable[Run]) -> Grid:
    columns: dict[str, GrowingColumn] = defaultdict(GrowingColumn)
    lines: list[int] = []
    for records, own_lines in runs:
        numbered = enumerate(records, len(lines))
        for field, rows, values in _fields(numbered):
            columns[field].add(rows, values)
        lines += own_lines
        if len(columns) * len(lines) > MAX_CELLS:
            cause = f"records times distinct fields may be {MAX_CELLS:,} at most"
            raise DataError(cause, "write one answer per line", Source(name))
    coded = {field: column.coded(len(lines)) for field, column in columns.items()}
    return Grid(name, coded, np.array(lines, np.int32), is_typed=True)


def _fields(
    records: Iterable[tuple[int, Record]], prefix: str = "", depth: int = 1
) -> Iterator[tuple[str, list[int], list[Any]]]:
    """Each field, with the rows that have it and their values. Absent fields cost nothing."""
    found: dict[str, list[Any]] = defaultdict(list)  # rows and values by turns
    for row, record in records:
        for key, value in record.items():
            found[key] += row, value
    for key, own in found.items():
        rows, values = own[::2], own[1::2]
        if dict in set(map(type, values)) and depth < MAX_DEPTH:
            inner = (pair for pair in zip(rows, values, strict=True) if isinstance(pair[1], dict))
            yield from _fields(inner, f"{prefix}{key}.", depth + 1)
            values = [None if isinstance(value, dict) else value for value in values]
            if all(value is None for value in values):
                continue
        yield f"{prefix}{key}", rows, values
