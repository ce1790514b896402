"""A run of native records, read a field at a time, and the values that the tasks find in it."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

import numpy as np

from crowdtk.data import records as checked
from crowdtk.data.answer_table import AnswerValues
from crowdtk.data.answers import Value
from crowdtk.data.table_columns import Places
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Bools, Ints
from crowdtk.reading.join.collector import Collector
from crowdtk.tasks import Task
from crowdtk.tasks.interface.values import Parsing

T = TypeVar("T")
Record = Mapping[str, Any]

_NONE = type(None)


@dataclass(frozen=True, eq=False)
class RecordRun:
    records: Sequence[Record]  # with every field under its own name
    given: Sequence[Record]  # as the input has them
    places: Places
    keys: Set[str]  # the fields that any of them has

    def __len__(self) -> int:
        return len(self.records)

    def take(self, rows: Sequence[int]) -> "RecordRun":
        records, given = ([each[row] for row in rows] for each in (self.records, self.given))
        return RecordRun(records, given, self.places.take(np.array(rows, np.int64)), self.keys)

    def cells(self, field: str) -> list[Any]:
        if field not in self.keys:
            return [None] * len(self)
        return [each.get(field) for each in self.records]

    def parsed(self, field: str, parse: Callable[[Any], T]) -> list[T | None]:
        """Each cell that is not null, through `parse`. Its errors are given their place."""
        found = self.cells(field)
        for row, cell in enumerate(found if field in self.keys else ()):
            try:
                found[row] = None if cell is None else parse(cell)
            except DataError as error:
                raise DataError(error.cause, error.remedy, self.places[row]) from None
        return found

    def names(self, field: str) -> list[str | None]:
        """An id or a name on each row, as a string."""
        if field not in self.keys:
            return [None] * len(self)
        if (types := set(map(type, cells := self.cells(field)))) <= {str, int}:
            names: list[Any] = list(map(str.strip, map(str, cells) if int in types else cells))
            if all(names):
                return names
        return self.parsed(field, lambda cell: checked.name(cell, f'"{field}"'))

    def flags(self, field: str) -> Bools:
        if field not in self.keys:
            return np.zeros(len(self), bool)
        return np.array([cell is True for cell in self.cells(field)])


def parsed_values(run: RecordRun, tasks: Sequence[Task], collector: Collector) -> AnswerValues:
    """Each record's answer, as the first of `tasks` to find one reads it."""
    tasks = [task for task in tasks if not run.keys.isdisjoint(task.values.fields)]
    settings, account = collector.settings, collector.account
    parsing = Parsing(settings.missing, collector.asked, collector.one_author, account, run.places)
    rows, codes = _distinct(run, {field for task in tasks for field in task.values.fields})
    parsers = [task.values.parse for task in tasks]
    # Where records hold several kinds of answer, each may hold only one.
    kinds = {task.values.fields[0] for task in tasks} & run.keys
    values: list[Value | None] = []
    try:
        for parsing.row in rows:
            record, value = run.records[parsing.row], None
            for parse in parsers:
                if (value := parse(record, parsing)) is not None:
                    break
            if len(kinds) > 1 and value is not None:
                _refuse_two_kinds(record, kinds.difference(value.task.values.fields))
            values.append(value)
    except DataError as error:
        raise DataError(error.cause, error.remedy, error.source or parsing.source) from None
    column = AnswerValues.of(values)
    return column if codes is None else column.take(codes)


def _distinct(run: RecordRun, fields: set[str]) -> tuple[Sequence[int], Ints | None]:
    """The first row of each distinct answer and each row's number, where answers are flat."""
    columns = []
    for field in sorted(fields & run.keys):
        columns.append(run.cells(field))
        if set(map(type, columns[-1])) - {_NONE} not in (set(), {str}, {int}):
            return range(len(run)), None
    if "annotator" in run.keys or not columns:
        columns.append([each is not None for each in run.cells("annotator")])
    first: dict[Any, int] = {}
    keys = zip(*columns, strict=True) if columns[1:] else columns[0]
    first_row = np.fromiter(map(first.setdefault, keys, count()), np.int64, len(run))
    rows = list(first.values())
    return rows, np.searchsorted(rows, first_row)


def _refuse_two_kinds(record: Record, others: set[str]) -> None:
    if any(record.get(field) is not None for field in others):
        cause = 'a line may hold only one of "label", "labels" and "spans"'
        raise DataError(cause, "aggregate each kind in a run of its own")
