"""What every reader feeds. It gathers their columns into the answer table."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from crowdtk.data.account import Account
from crowdtk.data.answer_table import (
    AnswerColumns,
    AnswerRows,
    AnswerTable,
    AnswerValues,
    AskedQuestion,
    Catalogue,
    InputPart,
    StatedMeasurement,
    Status,
)
from crowdtk.data.answers import Answer
from crowdtk.data.evidence import Measurement
from crowdtk.data.label_names import MAX_LABELS
from crowdtk.data.table_columns import (
    NameColumn,
    Numbering,
    Objects,
    Places,
    constant,
    is_constant,
    present,
    stacked,
)
from crowdtk.errors import DataError, Source
from crowdtk.numeric.arrays import Ints, keyed
from crowdtk.reading.join.buffer import columns_of
from crowdtk.reading.join.statuses import Statuses
from crowdtk.reading.join.versions import VersionList
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.inputs import File, Folder, Records
from crowdtk.tasks import TASKS, Task

MAX_QUESTIONS = 1000
BUFFERED_ROWS = 4096

# What an input is read for: one task, or the task of each question.
Expected = Task | Mapping[str | None, Task] | None
KnownLabels = Mapping[str | None, Sequence[str]]  # by question


class Collector:
    """`expected` is the task of the model or data that the input is for.

    With `one_author`, the input is gold or predictions and not a crowd's answers. `fields` are the
    input's columns that a command needs for each answer.
    """

    def __init__(
        self,
        settings: InputSettings,
        account: Account | None = None,
        expected: Expected = None,
        one_author: bool = False,
        fields: Sequence[str] = (),
    ) -> None:
        self.fields, self.kept_columns = tuple(fields), settings.keep_columns
        # Readers find a field as they find a column that is to be kept.
        kept = tuple(dict.fromkeys([*self.kept_columns, *fields]))
        self.settings = replace(settings, keep_columns=kept) if fields else settings
        self.account = account or Account(settings.strict)
        self.one_author = one_author
        self.are_typed = not one_author and expected is None  # as in `LabelSettings`
        self.trust: Sequence[str] = ()  # so that a reader keeps a final label that is an expert's
        self.origin: dict[str, Any] = {}
        self.catalogue = Catalogue()
        self.statuses = Statuses(settings, self.account)
        self.order: dict[str, int] = {}  # of the inputs, by name
        self.wanted: tuple[str, ...] | None = None  # the questions to return, if they are given
        if isinstance(expected, Mapping):
            self.wanted = tuple(name or "" for name in expected)
            for name, task in expected.items():
                self.question(name).expected = task
            # Readers prepare unlabelled text for one task, and tokens need the most of them.
            expected = max(expected.values(), key=lambda each: each.values.on_tokens, default=None)
        self.expected = self.stated_task() or expected
        self.numbered = 0  # the items of this part that had no id
        self._versions, self._labels = VersionList(), Numbering()
        self._runs: list[tuple[AnswerRows, Ints, Places, dict[str, Objects]]] = []
        self._buffer: list[tuple[Answer, str | None]] = []

    @property
    def part(self) -> InputPart:
        """The one that is being read."""
        return self.catalogue.parts[-1]

    @property
    def questions(self) -> Mapping[str, AskedQuestion]:
        return self.catalogue.questions

    @property
    def asked(self) -> set[Task]:
        """The tasks that the settings, a model or a tool ask for, in any question."""
        stated = (TASKS[name] for name in self.settings.tasks.values())
        every = (self.expected, *stated, *(each.expected for each in self.questions.values()))
        return {task for task in every if task is not None}

    @property
    def has_items(self) -> bool:
        return bool(self._buffer or self._versions.ids)

    def stated_task(self, question: str | None = None) -> Task | None:
        """The task that --task gives that question, or else every question."""
        return TASKS.get(self.settings.tasks.get(question or "", self.settings.task))

    def begin(
        self, source: File | Folder | Records | None, format_name: str, is_matched: bool = False
    ) -> None:
        """Start a part: ids and annotators' names need not agree between parts."""
        self._flush()
        name, parts = "<records>" if source is None else source.name, self.catalogue.parts
        order = self.order.setdefault(name, len(self.order))
        part = InputPart(name, format_name, "1", (), len(parts), order, is_matched)
        path = Path(os.path.abspath(name))  # noqa: PTH100 (links stay unresolved)
        if isinstance(source, File):
            part = replace(part, stem=source.stem, folders=path.parts[-2:0:-1] or ("",))
        elif isinstance(source, Folder):
            inner = frozenset(name for file in source.files for name in file.parts[:-1])
            part = replace(part, stem=path.stem, subfolders=inner)
        if not (format_name == "text" and parts and self.part.format == "text"):
            self.numbered = 0
        parts.append(part)
        self.account.files[name] = format_name
        self._versions.begin(part.number)

    def saw_ids(self) -> None:
        """Note that the part being read states its items' ids."""
        self.catalogue.parts_with_ids.add(self.part.number)

    def question(self, name: str | None) -> AskedQuestion:
        questions, parts = self.catalogue.questions, self.catalogue.parts
        if (name := name or "") not in questions:
            if len(questions) > MAX_QUESTIONS:
                cause = f"more than {MAX_QUESTIONS:,} questions, which is the limit"
                remedy = "if they are the items' texts, name their column with --text-column"
                raise DataError(cause, remedy, Source(self.part.name) if parts else None)
            questions[name] = AskedQuestion(len(questions))
        return questions[name]

    def ask(
        self, question: str | None, task: Task | None = None, scale: Sequence[str] = ()
    ) -> None:
        """Say that a question is put to every item, and whether it is a rating on some scale."""
        asked = self.question(question)
        asked.is_for_all = True
        asked.expected, asked.scale = asked.expected or task, asked.scale or tuple(scale)

    def know_labels(self, labels: KnownLabels) -> None:
        """Give each question a model's labels, whose spelling then holds."""
        for name, own in labels.items():
            self.question(name).labels = tuple(own)

    def mention(self, question: str | None, versions: Ints) -> None:
        """Say that a question was put to these items, though nobody may have answered it."""
        self.question(question).unanswered += versions.tolist()

    def add_items(
        self,
        ids: Sequence[str],
        lines: Ints,
        texts: Sequence[str | None] | None = None,
        tokens: tuple[Ints, NameColumn] | None = None,
        are_distinct: bool = False,
    ) -> int:
        """Take many items, and return the first one's version. `tokens` is (counts, words).

        `are_distinct` vouches that no id is empty or repeated, which saves checking them.
        """
        self._flush()
        return self._versions.extend(ids, self._places(lines), texts, tokens, are_distinct)

    def find_items(
        self,
        ids: Sequence[str],
        places: Places,
        texts: Sequence[str | None] | None = None,
        tokens: Sequence[Sequence[str] | None] | None = None,
    ) -> Ints:
        """[rows] The version that each row names. Those that are new to this part are added."""
        self._flush()
        return self._versions.find(ids, places, texts, tokens)

    def keep(self, column: str, versions: Ints, values: Sequence[Any]) -> None:
        """Take a column of `input.keep_columns` for many items."""
        kept, differs = self.catalogue.kept.setdefault(column, {}), False
        for version, value in zip(versions.tolist(), values, strict=True):
            if value is not None and value != "":
                differs |= kept.setdefault(version, value) != value
        if differs and (column in self.kept_columns or column not in self.fields):
            self.account.warn(
                f"--keep-columns: {column!r} differs between the rows of one item in "
                f"{self.part.name}, so the first value of each item was kept"
            )

    def add_columns(self, given: AnswerColumns) -> None:
        """Take many answers. A row with no value, and no status that ends one, names its item.

        The table may keep the arrays themselves, so the caller must not change them afterwards.
        """
        self._flush()
        if not (size := len(given.item)):
            return
        catalogue, value, places = self.catalogue, given.value, self._places(given.lines)
        asked = _as_column(given.question or "", size)
        numbers = np.zeros(len(asked.names) + 1, np.int32)
        for code in present(asked.codes, len(numbers)):
            numbers[code] = self.question([*asked.names, ""][code]).number
        question = asked.mapped(numbers)
        status = self.statuses.of(given.status, value, places)
        is_bare = (value.task.codes < 0) & (status < Status.WITHDRAWN)
        annotator = _as_column(given.annotator, size)
        if has_bare := is_bare.any():
            annotator = NameColumn(np.where(is_bare, -1, annotator.codes), annotator.names)
        rows = AnswerRows(
            version=given.item.astype(np.int32, copy=False),
            annotator=annotator.numbers_in(catalogue.annotators),
            question=question,
            part=constant(self.part.number, size),
            size=value.size,
            whole=value.whole,
            subject=value.subject.numbers_in(catalogue.subjects),
            status=status,
            time=_or_constant(given.time, np.nan, size),
            seconds=_or_constant(given.seconds, np.nan, size),
            batch=_numbers(given.batch, catalogue.batches, size),
            annotation=_numbers(given.annotation, catalogue.annotations, size),
            is_gold=_or_constant(given.gold, False, size),
            confidence=_or_constant(given.confidence, np.nan, size),
            tied=_or_constant(given.tied, False, size),
        )
        label = value.label.numbers_in(self._labels)
        fields = {name: column.cells() for name, column in given.fields.items()}
        self._note_tasks(rows, value, places)
        if has_bare:
            for number, each in enumerate(self.questions.values()):
                if number and number in numbers:
                    each.unanswered += rows.version[is_bare & (question == number)].tolist()
            kept = np.flatnonzero(~is_bare)
            rows, places = AnswerRows(**rows.columns_at(kept)), places.take(kept)
            fields = {name: cells[kept] for name, cells in fields.items()}
        self._runs.append((rows, label, places, fields))
        if len(self._labels) > MAX_LABELS and len(places):
            self.check_labels(len(self._labels), places[0])

    def add(self, answer: Answer, *, gold: bool = False) -> None:
        """Take an answer, or an item alone. The caller must not change it afterwards."""
        if answer.item:
            self.saw_ids()
        self._hold(replace(answer, gold=True) if gold else answer)

    def add_next(self, answer: Answer) -> None:
        """As `add`, for an item that is known only by its position in the file."""
        self.numbered += 1
        answer.item = str(self.numbered)
        self._hold(answer)

    def withdraw(self, answer: Answer, reason: str = "withdrawn") -> None:
        """Take an answer that is no vote, and that ends its earlier copies.

        `reason` is an adjective, such as `cancelled`. A rejection goes to `add`.
        """
        if answer.item:
            self.saw_ids()
        self._hold(answer, self.statuses.withdrawal(reason))

    def measure(
        self, measurement: Measurement, question: str | None = None, time: float | None = None
    ) -> None:
        """Take a measurement. One with an empty label only withdraws its earlier ones."""
        source = measurement.source or Source(self.part.name)
        if not 0 <= measurement.value <= 1:
            cause = f"the share {measurement.value:g} is not between 0 and 1"
            raise DataError(cause, "write a quarter as 0.25", source)
        if measurement.kind == "regex":
            from crowdtk.text.patterns import compiled

            compiled(measurement.pattern, source)
        annotator = measurement.annotator or self.part.stem
        named = replace(measurement, annotator=annotator, source=source)
        self.question(question).measurements.append(StatedMeasurement(named, time, self.part.order))

    def check_labels(self, distinct: int, source: Source) -> None:
        """Refuse a column of free text before all of it is read."""
        limit = MAX_LABELS * max(len(self.questions) - 1, 1) + len(self.settings.rename)
        tasks = self.asked.union(*(each.tasks for each in self.questions.values()))
        if distinct > limit and all(task.values.limits_labels for task in tasks):
            cause = f"more than {MAX_LABELS:,} distinct labels, which is the limit"
            remedy = (
                "if this column is free text or an id, name the right one with --label-column; "
                "if it holds numbers on a scale, add --task ratings"
            )
            raise DataError(cause, remedy, source)

    def table(self) -> AnswerTable:
        """Everything that has been collected so far."""
        self._flush()
        last = self._runs[-1][0] if self._runs else None
        if isinstance(last, AnswerTable) and len(last.versions.part) == len(self._versions.ids):
            return last
        none = np.zeros(0, np.int32)
        runs = self._runs or [(AnswerRows.none(), none, Places.in_file("", none), {})]
        rows, labels, places, fields = zip(*runs, strict=True)
        cells = {
            name: stacked(
                [
                    own.get(name, constant(None, len(run), object))
                    for run, own in zip(rows, fields, strict=True)
                ]
            )
            for name in dict.fromkeys(name for own in fields for name in own)
        }
        table = AnswerTable(
            **AnswerRows.stacked_columns(rows),
            label=stacked(labels),
            labels=list(self._labels),
            places=Places.stacked(places),
            fields=cells,
            versions=self._versions.table(),
            catalogue=self.catalogue,
        )
        self._runs = [(table, table.label, table.places, cells)]  # which frees the others
        return table

    def _note_tasks(self, rows: AnswerRows, value: AnswerValues, places: Places) -> None:
        """Tell each question of the kinds of answer that stand in it."""
        task, questions = value.task.codes, list(self.questions.values())
        if all(map(is_constant, (task, rows.question, rows.status))):
            first = [0] if rows.status[0] < Status.WITHDRAWN and task[0] >= 0 else []
        else:
            votes = np.flatnonzero((task >= 0) & (rows.status < Status.WITHDRAWN))
            once = np.unique(keyed(rows.question[votes], task[votes]), return_index=True)[1]
            first = np.sort(votes[once]).tolist()
        for row in first:
            questions[rows.question[row]].expect(TASKS[value.task.names[task[row]]], places[row])

    def _hold(self, answer: Answer, withdrawal: str | None = None) -> None:
        if answer.question:
            self.question(answer.question)  # questions are listed in the order of the input
        self._buffer.append((answer, withdrawal))
        if len(self._buffer) >= BUFFERED_ROWS:
            self._flush()

    def _flush(self) -> None:
        if self._buffer:
            held, self._buffer = self._buffer, []
            self.add_columns(columns_of(held, self))

    def _places(self, lines: Ints | Places) -> Places:
        return lines if isinstance(lines, Places) else Places.in_file(self.part.name, lines)


def _as_column(given: NameColumn | str, size: int) -> NameColumn:
    return NameColumn(constant(0, size), [given]) if isinstance(given, str) else given


def _numbers(given: NameColumn | None, names: Numbering, size: int) -> Ints:
    """An empty name is none."""
    return constant(-1, size) if given is None else given.without_blanks().numbers_in(names)


def _or_constant(given: Any, default: float | bool, size: int) -> Any:
    if isinstance(given, np.ndarray):
        return given
    return constant(default if given is None else given, size, np.dtype(type(default)))
