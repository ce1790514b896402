"""Records held by column: the form in which a task hands its results to every writer."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from crowdtk.data.answers import Record
from crowdtk.data.consensus import DECIMALS
from crowdtk.numeric.arrays import Bools, Floats, Ints

# With more labels than this, a record lists only the probabilities that matter.
MANY_LABELS = 100
MOST_LISTED = 20
LEAST_LISTED = 0.001

_CHUNK_ROWS, _CHUNK_NUMBERS = 1 << 14, 1 << 18


class ByLabel(NamedTuple):
    """The type of a map from labels to probabilities. A table has a column for each label."""

    prefix: str  # of those columns' names


# str, float, int or bool; [TYPE] for a list; {name: TYPE} for an object; None where it is unknown.
FieldType: TypeAlias = type | list[Any] | dict[str, Any] | ByLabel | None

PROBABILITIES, SHARES = ByLabel("p:"), ByLabel("share:")


@dataclass(frozen=True, eq=False)
class ObjectColumn:
    """Any values that JSON can hold. With `codes`, each is spelled once however often it occurs."""

    values: Sequence[Any]
    type: FieldType = None
    codes: Ints | None = None  # [rows] into `values`; None where there is a value for each row

    def __len__(self) -> int:
        return len(self.values if self.codes is None else self.codes)

    def take(self, rows: Ints) -> Self:
        return replace(self, codes=rows if self.codes is None else self.codes[rows])

    def compact(self) -> Self:
        """The same column, with no more values than rows."""
        if self.codes is None or len(self.values) <= len(self.codes):
            return self
        if len(self.codes) and (np.diff(self.codes) == 1).all():
            return replace(self, values=self.values[self.codes[0] : self.codes[-1] + 1], codes=None)
        used, codes = np.unique(self.codes, return_inverse=True)
        return replace(self, values=[self.values[each] for each in used.tolist()], codes=codes)

    def tolist(self) -> list[Any]:
        if self.codes is None:
            return list(self.values)
        return list(map(self.values.__getitem__, self.codes.tolist()))


@dataclass(frozen=True, eq=False)
class ProbabilityColumn:
    """A number from 0 to 1 in each row."""

    numbers: Floats

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Ints) -> Self:
        return replace(self, numbers=self.numbers[rows])

    def tolist(self) -> list[Any]:
        return list(as_written(self.numbers).tolist())


@dataclass(frozen=True, eq=False)
class ByLabelColumn:
    """In each row, a number from 0 to 1 for each label."""

    labels: Sequence[str]
    numbers: Floats  # [rows, labels]
    type: ByLabel = PROBABILITIES

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Ints) -> Self:
        return replace(self, numbers=self.numbers[rows])

    def listed(self) -> Bools:
        """[rows, labels] Which are written. Of many, the likeliest few and any above a half are."""
        if len(self.labels) <= MANY_LABELS:
            return ~np.isnan(self.numbers)
        numbers = np.nan_to_num(self.numbers)
        is_listed: Bools = numbers >= LEAST_LISTED
        crowded = np.flatnonzero(is_listed.sum(1) > MOST_LISTED)
        rest = np.argsort(-numbers[crowded], 1, kind="stable")[:, MOST_LISTED:]
        is_listed[crowded[:, None], rest] = False
        is_listed[np.arange(len(numbers)), numbers.argmax(1)] = True
        return (is_listed | (numbers >= 0.5)) & ~np.isnan(self.numbers)

    def in_order(self, labels: Sequence[str]) -> tuple[Floats, Bools]:
        """[rows, labels] The numbers under those labels, and which of them are written."""
        if list(labels) == list(self.labels):
            return self.numbers, self.listed()
        position = {label: at for at, label in enumerate(labels)}
        own = [position[label] for label in self.labels]
        numbers = np.zeros((len(self), len(labels)))
        is_listed = np.zeros(numbers.shape, bool)
        numbers[:, own], is_listed[:, own] = self.numbers, self.listed()
        return numbers, is_listed

    def tolist(self) -> list[Any]:
        is_listed = self.listed()
        labels = map(self.labels.__getitem__, is_listed.nonzero()[1].tolist())
        pairs = list(zip(labels, as_written(self.numbers[is_listed]).tolist(), strict=True))
        ends = is_listed.sum(1).cumsum().tolist()
        return [dict(pairs[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


Column: TypeAlias = ObjectColumn | ProbabilityColumn | ByLabelColumn


@dataclass(frozen=True, eq=False)
class Rows:
    """Some consecutive records of one question."""

    columns: Mapping[str, Column]
    # [rows] Each one's item, in ascending order. None where the records are not about items.
    item: Ints | None
    # [rows] For the fields that only some records have, which those are.
    stated: Mapping[str, Bools] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def take(self, rows: Ints) -> "Rows":
        return Rows(
            {name: each.take(rows) for name, each in self.columns.items()},
            None if self.item is None else self.item[rows],
            {name: each[rows] for name, each in self.stated.items()},
        )

    def records(self) -> list[Record]:
        values = zip(*(each.tolist() for each in self.columns.values()), strict=True)
        records = [dict(zip(self.columns, row, strict=True)) for row in values]
        for name, is_stated in self.stated.items():
            for row in np.flatnonzero(~is_stated).tolist():
                del records[row][name]
        return records

    def spread(
        self,
        fields: Collection[str],
        members: Callable[[Record], list[Record]],
        types: Mapping[str, FieldType],
    ) -> "Rows":
        """A row for each of a record's `members`, whose `types` take the place of its `fields`."""
        found = [members(record) or [{}] for record in self.records()]
        rows = self.take(np.repeat(np.arange(len(self)), list(map(len, found))))
        new = Rows.of_records([member for own in found for member in own], types)
        others = {name: each for name, each in rows.columns.items() if name not in fields}
        return Rows({**others, **new.columns}, rows.item)

    def with_ends(self, *intervals: str) -> "Rows":
        """With NAME_low and NAME_high in place of each of those fields."""
        columns: dict[str, Column] = {}
        for name, column in self.columns.items():
            if name not in intervals:
                columns[name] = column
                continue
            pairs = [each or (None, None) for each in column.tolist()]
            for at, end in enumerate(("low", "high")):
                columns[f"{name}_{end}"] = ObjectColumn([each[at] for each in pairs], float)
        return Rows(columns, self.item)

    @classmethod
    def of_records(
        cls, records: Sequence[Record], types: Mapping[str, FieldType], item: Ints | None = None
    ) -> "Rows":
        """A column for each of `types`."""
        columns = {
            name: _column([record.get(name) for record in records], kind)
            for name, kind in types.items()
        }
        stated = {name: np.array([name in record for record in records], bool) for name in types}
        return cls(columns, item, {name: each for name, each in stated.items() if not each.all()})


def constant(value: Any, kind: FieldType, rows: int) -> ObjectColumn:
    return ObjectColumn([value], kind, np.zeros(rows, np.int32))


def chunks(rows: int, labels: int = 1) -> Iterator[slice]:
    """Runs of rows that are few enough to write at once. No rows make one empty run."""
    step = min(_CHUNK_ROWS, _CHUNK_NUMBERS // (labels + 1) + 1)
    return (slice(start, min(start + step, rows)) for start in range(0, max(rows, 1), step))


def as_written(probabilities: Floats) -> Floats:
    rounded: Floats = probabilities.astype(np.float64).clip(0, 1).round(DECIMALS) + 0.0  # no -0.0
    return rounded


def _column(values: list[Any], kind: FieldType) -> Column:
    if not isinstance(kind, ByLabel):
        return ObjectColumn(values, kind)
    labels = list(dict.fromkeys(label for each in values for label in each or ()))
    numbers = [[(each or {}).get(label, np.nan) for label in labels] for each in values]
    return ByLabelColumn(labels, np.array(numbers, float).reshape(len(values), len(labels)), kind)
