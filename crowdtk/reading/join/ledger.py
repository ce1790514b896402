"""Everything that the readers found, in columns, before anything is joined or judged."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from crowdtk.data.answers import Answer, Span
from crowdtk.data.evidence import Measurement
from crowdtk.errors import DataError, Source
from crowdtk.numeric.arrays import Bools, Ints, distinct, offsets, ranges
from crowdtk.reading.join.columns import Column, Names, Places, SparseColumn, renumbered
from crowdtk.reading.join.statuses import RevisionColumns
from crowdtk.reading.join.versions import Versions
from crowdtk.tasks import CHOICES, CLASSES, SPANS, TOKENS, Task

MAX_QUESTIONS = 1000
UNSEEN = -1  # in place of a tag
ANONYMOUS = "\0"  # in place of an annotator: each such vote is by somebody else
GOLD = "gold"  # the annotator that gold inside the input becomes, when it is trusted
GOLD_NAME = re.compile(r"(.*[-_. ])?(gold|ground[-_ ]?truth)([-_. ]?(labels|standard))?", re.I)

_ANSWERS = {
    CLASSES: "a label for the whole item",
    CHOICES: "choices for the whole item",
    TOKENS: "a tag per token",
    SPANS: "character spans",
}


@dataclass(frozen=True)
class Part:
    """One file, or one folder that is read as a whole. Its ids and names agree among themselves."""

    name: str
    format: str
    stem: str
    folder: str | None  # None for a folder, whose reader names the annotators
    first_version: int
    first_answer: int
    is_matched: bool = False  # its reader gave its items their ids, by matching their texts
    order: int = 0  # its place among the inputs; a later one holds a later state

    @property
    def is_native(self) -> bool:
        """Whether its ids, names and offsets were written on purpose, and so can be believed."""
        return self.format in ("jsonl", "conll", "conllu", "csv", "tsv", "xlsx", "parquet")


class Stated(NamedTuple):
    """A measurement, with when and in which input it was stated."""

    measurement: Measurement
    time: float | None
    order: int


@dataclass(eq=False)
class Question:
    """What the readers know of one question."""

    number: int
    tasks: dict[Task, Source] = field(default_factory=dict)  # each kind of answer, and its first
    expected: Task | None = None  # what a model, the gold's data set or the tool says it is
    scale: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()  # of the data set that it is to score, whose spelling holds
    is_for_all: bool = False  # put to every item, and not only to those that are named with it
    unanswered: list[int] = field(default_factory=list)  # versions named with it, but no answer
    measurements: list[Stated] = field(default_factory=list)

    @property
    def measured(self) -> list[Measurement]:
        return [each.measurement for each in self.measurements]

    def expect(self, task: Task, source: Source) -> None:
        """Note a kind of answer, which must fit the question's other answers."""
        for other, first in self.tasks.items():
            if other.is_sequence != task.is_sequence:
                cause = f"this answer is {_ANSWERS[task]}, but {first} is {_ANSWERS[other]}"
                remedy = 'give each kind its own "question", or aggregate each in a run of its own'
                raise DataError(cause, remedy, source)
        self.tasks.setdefault(task, source)


@dataclass(eq=False)
class AnswerColumns:
    """A row per answer. Its `size` values are label numbers: a class, choices or tags."""

    version: Column = field(default_factory=Column)
    annotator: Column = field(default_factory=Column)
    size: Column = field(default_factory=Column)
    value: Column = field(default_factory=Column)
    spans: dict[int, Sequence[Span]] = field(default_factory=dict)
    gold: list[int] = field(default_factory=list)  # the rows that are gold inside an export
    details: dict[int, Answer] = field(default_factory=dict)  # the rows that state confidences
    places: Places = field(default_factory=Places)
    question: SparseColumn = field(default_factory=lambda: SparseColumn(0, "i"))
    revisions: RevisionColumns = field(default_factory=RevisionColumns)

    def __len__(self) -> int:
        return len(self.version)

    def is_gold(self) -> Bools:
        is_gold = np.zeros(len(self), bool)
        is_gold[self.gold] = True
        return is_gold


@dataclass(eq=False)
class Ledger:
    parts: list[Part] = field(default_factory=list)
    versions: Versions = field(default_factory=Versions)
    answers: AnswerColumns = field(default_factory=AnswerColumns)
    annotators: Names = field(default_factory=Names)  # "" where the file names nobody
    labels: Names = field(default_factory=Names)
    # "" is the question of the answers that name none.
    questions: dict[str, Question] = field(default_factory=lambda: {"": Question(0)})
    revision_ids: Names = field(default_factory=Names)
    batches: Names = field(default_factory=Names)
    kept: dict[str, dict[int, Any]] = field(default_factory=dict)  # column: version: value
    parts_with_ids: set[int] = field(default_factory=set)

    @property
    def has_ids(self) -> bool:
        return bool(self.parts_with_ids)

    @property
    def is_silent(self) -> bool:
        """Whether there is neither an answer nor a measurement."""
        return not (len(self.answers) or any(q.measurements for q in self.questions.values()))

    def question(self, name: str | None) -> Question:
        if (name := name or "") not in self.questions:
            if len(self.questions) > MAX_QUESTIONS:
                cause = f"more than {MAX_QUESTIONS:,} questions, which is the limit"
                remedy = "if they are the items' texts, name their column with --text-column"
                raise DataError(cause, remedy, Source(self.parts[-1].name) if self.parts else None)
            self.questions[name] = Question(len(self.questions))
        return self.questions[name]

    def saw_ids(self) -> None:
        """Note that the part being read states its items' ids."""
        self.parts_with_ids.add(len(self.parts) - 1)

    def part_of_version(self, version: int) -> Part:
        return self.parts[bisect_right(self.parts, version, key=lambda p: p.first_version) - 1]

    def parts_with_answers(self) -> list[int]:
        bounds = [*(part.first_answer for part in self.parts), len(self.answers)]
        return np.flatnonzero(np.diff(bounds)).tolist()

    def part_of_answers(self) -> Ints:
        """[answers] An index into `parts`."""
        bounds = [*(part.first_answer for part in self.parts), len(self.answers)]
        return np.repeat(np.arange(len(self.parts), dtype=np.int32), np.diff(bounds))

    def only(self, rows: Ints) -> "Ledger":
        """The ledger of those answers alone, in ascending order, and of the labels they use."""
        old, starts = self.answers, offsets(self.answers.size.array())
        value = old.value.array()[ranges(starts[rows], starts[rows + 1])]
        used, value = distinct(np.append(value - UNSEEN, 0))  # so that UNSEEN keeps its number
        names, labels = list(self.labels), Names()
        labels.numbers([names[number + UNSEEN] for number in used[1:].tolist()])
        answers = AnswerColumns(
            Column(old.version.array()[rows]),
            Column(old.annotator.array()[rows]),
            Column(old.size.array()[rows]),
            Column(value[:-1] + UNSEEN),
            renumbered(old.spans, rows),
            np.flatnonzero(old.is_gold()[rows]).tolist(),
            renumbered(old.details, rows),
            old.places.only(rows),
        )
        firsts = np.searchsorted(rows, [part.first_answer for part in self.parts]).tolist()
        parts = [replace(p, first_answer=at) for p, at in zip(self.parts, firsts, strict=True)]
        return replace(self, parts=parts, answers=answers, labels=labels)
