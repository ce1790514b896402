"""The answer table: everything that the readers found, in columns, before anything is joined.

Every reader hands over `AnswerColumns`, and those of all the inputs make one `AnswerTable`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from crowdtk.data.answers import Value
from crowdtk.data.evidence import Measurement
from crowdtk.data.items import ItemVersions
from crowdtk.data.table_columns import (
    NameColumn,
    Numbering,
    Objects,
    Places,
    compacted,
    constant,
    is_constant,
    objects,
    stacked,
    taken,
)
from crowdtk.errors import DataError, Source
from crowdtk.numeric.arrays import Bools, Floats, Ints, offsets, ranges
from crowdtk.tasks import TASKS, Task

UNSEEN = -1  # in place of a label, where the annotator skipped a token
ANONYMOUS = "\0"  # in place of an annotator: each such vote is by somebody else
GOLD = "gold"  # the annotator that gold inside the input becomes, when it is trusted
GOLD_NAME = re.compile(r"(.*[-_. ])?(gold|ground[-_ ]?truth)([-_. ]?(labels|standard))?", re.I)


class Status(IntEnum):
    """What became of an answer in the tool. From WITHDRAWN on, it is no vote."""

    SUBMITTED = 0
    APPROVED = 1
    WITHDRAWN = 2
    REJECTED = 3


@dataclass(frozen=True)
class InputPart:
    """One file, or one folder that is read as a whole. Its ids and names agree among themselves."""

    name: str
    format: str
    stem: str
    folders: tuple[str, ...]  # those around a file, the nearest first; none for a folder
    number: int
    order: int  # its place among the inputs; a later one holds a later state
    is_matched: bool = False  # its reader gave its items their ids, by matching their texts
    subfolders: frozenset[str] = frozenset()  # of a folder, whose reader names annotators by them

    @property
    def is_native(self) -> bool:
        """Whether its ids, names and offsets were written on purpose, and so can be believed."""
        return self.format in ("jsonl", "conll", "conllu", "csv", "tsv", "xlsx", "parquet")


class StatedMeasurement(NamedTuple):
    """A measurement, with when and in which input it was stated."""

    measurement: Measurement
    time: float | None
    order: int


@dataclass(eq=False)
class AskedQuestion:
    """What the readers know of one question."""

    number: int
    tasks: dict[Task, Source] = field(default_factory=dict)  # each kind of answer, and its first
    expected: Task | None = None  # what a model, the gold's data set or the tool says it is
    scale: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()  # of a data set or model that it belongs to, whose spelling holds
    is_for_all: bool = False  # put to every item, and not only to those that are named with it
    unanswered: list[int] = field(default_factory=list)  # versions named with it, but no answer
    measurements: list[StatedMeasurement] = field(default_factory=list)

    @property
    def measured(self) -> list[Measurement]:
        return [each.measurement for each in self.measurements]

    def expect(self, task: Task, source: Source) -> None:
        """Note a kind of answer. Some task must be able to take it with the question's others."""
        given = {*self.tasks, task}
        if len(given) > 1 and not any(each.values.takes(given) for each in TASKS.values()):
            other, first = next(iter(self.tasks.items()))
            cause = f"this answer is {task.answer}, but {first} is {other.answer}"
            remedy = 'give each kind its own "question", or aggregate each in a run of its own'
            raise DataError(cause, remedy, source)
        self.tasks.setdefault(task, source)


class AnswerValues(NamedTuple):
    """What some answers say: a run of labels each, and the whole value where it says more."""

    task: NameColumn  # -1 for a row that holds no answer
    size: Ints
    label: NameColumn  # [sum of sizes] with the code UNSEEN where a value has None
    whole: Objects
    subject: NameColumn

    @classmethod
    def of_labels(cls, task: Task, label: NameColumn, size: Ints | None = None) -> "AnswerValues":
        """Answers that are labels and nothing more; without `size`, one label each."""
        size = constant(1, len(label.codes)) if size is None else size
        tasks = NameColumn(constant(0, len(size)), [task.name])
        subject = NameColumn(constant(-1, len(size)), [])
        return cls(tasks, size, label, constant(None, len(size), object), subject)

    @classmethod
    def of(cls, values: Sequence[Value | None]) -> "AnswerValues":
        """A value that is not given counts as None."""
        given = [each if each is not None and each.is_given else None for each in values]
        labels = [() if each is None else each.labels() for each in given]
        return cls(
            NameColumn.of([None if each is None else each.task.name for each in given]),
            np.fromiter(map(len, labels), np.int32, len(labels)),
            NameColumn.of(list(chain.from_iterable(labels))),
            objects([None if each is None or each.is_plain else each for each in given]),
            NameColumn.of([None if each is None else each.subject() for each in given]),
        )

    def followed_by(self, other: "AnswerValues") -> "AnswerValues":
        return AnswerValues(
            self.task.followed_by(other.task),
            stacked([self.size, other.size]),
            self.label.followed_by(other.label),
            stacked([self.whole, other.whole]),
            self.subject.followed_by(other.subject),
        )

    def take(self, rows: Ints) -> "AnswerValues":
        """Many rows often draw on a few values, and then a column that never differs is free."""
        if (self.size == 1).all():
            label = self.label.take(rows)
        else:
            starts = offsets(self.size)
            label = self.label.take(ranges(starts[rows], starts[rows + 1]))
        are_plain = all(each is None for each in self.whole)
        whole = constant(None, len(rows), object) if are_plain else taken(self.whole, rows)
        task, subject = (
            NameColumn(taken(compacted(each.codes), rows), each.names)
            for each in (self.task, self.subject)
        )
        return AnswerValues(task, taken(compacted(self.size), rows), label, whole, subject)


@dataclass(frozen=True, eq=False)
class AnswerColumns:
    """A run of answers from one input. A single name or flag holds for every row."""

    item: Ints  # the versions that the collector gave their items
    annotator: NameColumn | str  # "" where the input names nobody
    value: AnswerValues
    lines: Ints | Places
    question: NameColumn | str | None = None
    status: NameColumn | None = None  # as the input spells it
    time: Floats | None = None  # when it was last changed, in seconds since 1970; NaN if unknown
    seconds: Floats | None = None  # how long the annotator took
    batch: NameColumn | None = None
    annotation: NameColumn | None = None  # the tool's id of the answer, which an edit keeps
    gold: Bools | bool = False
    confidence: Floats | None = None  # of gold or a prediction
    tied: Bools | bool = False
    fields: Mapping[str, NameColumn] = field(default_factory=dict)  # that a command asked for


@dataclass(eq=False)
class Catalogue:
    """What the numbers in an answer table stand for, and what is known of each."""

    parts: list[InputPart] = field(default_factory=list)
    annotators: Numbering = field(default_factory=Numbering)
    # "" is the question of the answers that name none.
    questions: dict[str, AskedQuestion] = field(default_factory=lambda: {"": AskedQuestion(0)})
    annotations: Numbering = field(default_factory=Numbering)
    subjects: Numbering = field(default_factory=Numbering)
    batches: Numbering = field(default_factory=Numbering)
    kept: dict[str, dict[int, Any]] = field(default_factory=dict)  # column: version: value
    parts_with_ids: set[int] = field(default_factory=set)

    @property
    def has_ids(self) -> bool:
        return bool(self.parts_with_ids)


@dataclass(frozen=True, eq=False)
class AnswerRows:
    """[answers] The numeric columns of the answer table. Most are constant, and so cost nothing."""

    version: Ints
    annotator: Ints
    question: Ints
    part: Ints
    size: Ints  # how many labels it has
    whole: Objects  # its `Value`, where the labels do not say all; else None
    subject: Ints  # what it is about beside its item; -1 for nothing
    status: Ints
    time: Floats
    seconds: Floats
    batch: Ints  # -1 for none
    annotation: Ints  # -1 for none
    is_gold: Bools
    confidence: Floats
    tied: Bools

    def __len__(self) -> int:
        return len(self.version)

    @staticmethod
    def none() -> "AnswerRows":
        kinds = {"whole": object, "is_gold": bool, "tied": bool}
        kinds |= dict.fromkeys(("time", "seconds", "confidence"), float)
        columns: dict[str, Any] = {name: np.zeros(0, kinds.get(name, "i")) for name in _COLUMNS}
        return AnswerRows(**columns)

    def columns_at(self, rows: Ints) -> dict[str, Any]:
        return {name: taken(getattr(self, name), rows) for name in _COLUMNS}

    @staticmethod
    def stacked_columns(runs: Sequence["AnswerRows"]) -> dict[str, Any]:
        return {name: stacked([getattr(each, name) for each in runs]) for name in _COLUMNS}


_COLUMNS = [each.name for each in fields(AnswerRows)]


@dataclass(frozen=True, eq=False)
class AnswerTable(AnswerRows):
    """A row for each answer in every input, in the order in which they were read."""

    label: Ints  # [sum of sizes] into `labels`, or UNSEEN
    labels: Sequence[str]
    places: Places
    fields: Mapping[str, Objects]  # the cells of the columns that a command asked for, or None
    versions: ItemVersions
    catalogue: Catalogue

    @cached_property
    def starts(self) -> Ints:
        """[answers + 1] Each answer's first label."""
        return offsets(self.size)

    @cached_property
    def has_revisions(self) -> bool:
        """Whether any answer has a status, a time, a duration, a batch or an annotation's id."""
        is_numbered = bool(self.catalogue.annotations or self.catalogue.batches)
        times = (each[:1] if is_constant(each) else each for each in (self.time, self.seconds))
        return is_numbered or any(not np.isnan(x).all() for x in times) or bool(self.status.any())

    @property
    def is_silent(self) -> bool:
        """Whether there is neither an answer nor a measurement."""
        return not (len(self) or any(q.measurements for q in self.catalogue.questions.values()))

    def labels_of(self, row: int) -> Ints:
        """A view, through which the labels can be changed."""
        return self.label[self.starts[row] : self.starts[row + 1]]

    def positions(self, rows: Ints) -> Ints:
        """Where the labels of those rows lie in `label`."""
        return ranges(self.starts[rows], self.starts[rows + 1])

    def row_of(self, positions: Ints) -> Ints:
        """The answer that each of those labels belongs to."""
        return np.searchsorted(self.starts, positions, "right") - 1

    def fill_unseen(self, rows: Ints, others: Ints) -> None:
        """Let each of `others`, in turn, speak for the tokens that its answer in `rows` skips."""
        if self.label.min(initial=0) > UNSEEN:
            return
        for row, other in zip(rows.tolist(), others.tolist(), strict=True):
            own, lent = self.labels_of(row), self.labels_of(other)
            if len(own) == len(lent):
                own[own == UNSEEN] = lent[own == UNSEEN]

    def part_of_version(self, version: int) -> InputPart:
        return self.catalogue.parts[self.versions.part[version]]

    def take(self, rows: Ints) -> "AnswerTable":
        """The table of those answers alone, and of the labels that they use."""
        labels = Numbering()
        label = NameColumn(self.label[self.positions(rows)], self.labels).numbers_in(labels)
        return replace(
            self,
            **self.columns_at(rows),
            label=label,
            labels=list(labels),
            places=self.places.take(rows),
            fields={name: taken(cells, rows) for name, cells in self.fields.items()},
        )
