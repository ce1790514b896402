"""What every format's reader feeds: an answer at a time, or whole columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.evidence import Measurement
from crowdtk.errors import DataError, Source
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.account import Account
from crowdtk.reading.join import offsets
from crowdtk.reading.join.columns import SomePlaces
from crowdtk.reading.join.ledger import UNSEEN, Ledger, Part, Stated
from crowdtk.reading.join.statuses import Revisions, Status
from crowdtk.reading.join.versions import PartVersions
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.inputs import File, Folder, Records
from crowdtk.tasks import CHOICES, CLASSES, RATINGS, SPANS, TASKS, TOKENS, Task
from crowdtk.tasks.spans.answer import TextSpans

MAX_LABELS = 2000  # distinct classes, choices or tags per question

# What an input is read for: one task, or the task of each question.
Expected = Task | Mapping[str | None, Task] | None


class Collector:
    """Fills a ledger. `expected` is the task of the model or data that the input is for.

    With `one_author`, the input is gold or predictions and not a crowd's answers.
    """

    def __init__(
        self,
        settings: InputSettings,
        account: Account | None = None,
        expected: Expected = None,
        one_author: bool = False,
    ) -> None:
        self.settings = settings
        self.account = account or Account(settings.strict)
        self.one_author = one_author
        self.trust: Sequence[str] = ()  # so that a reader keeps a final label that is an expert's
        self.origin: dict[str, Any] = {}
        self.ledger = Ledger()
        self.order: dict[str, int] = {}  # of the inputs, by name
        self.wanted: tuple[str, ...] | None = None  # the questions to return, if they are given
        if isinstance(expected, Mapping):
            self.wanted = tuple(name or "" for name in expected)
            for name, task in expected.items():
                self.ledger.question(name).expected = task
            # Readers prepare unlabelled text for one task, and tokens need the most of them.
            expected = max(expected.values(), key=lambda each: each is TOKENS, default=None)
        self.expected = expected if settings.task == "auto" else TASKS[settings.task]
        self.numbered = 0  # the items of this part that had no id
        self._source = Source("<records>")
        self._versions = PartVersions(self.ledger.versions)

    def begin(
        self, source: File | Folder | Records | None, format_name: str, is_matched: bool = False
    ) -> None:
        """Start a part: ids and annotators' names need not agree between parts."""
        name = "<records>" if source is None else source.name
        stem, folder = Path(name).stem if isinstance(source, Folder) else "1", None
        if isinstance(source, File):
            stem, folder = source.stem, source.folder
        ledger = self.ledger
        goes_on = format_name == "text" and bool(ledger.parts) and ledger.parts[-1].format == "text"
        sizes = len(ledger.versions.ids), len(ledger.answers)
        order = self.order.setdefault(name, len(self.order))
        ledger.parts.append(Part(name, format_name, stem, folder, *sizes, is_matched, order))
        self.account.files[name] = format_name
        self._source, self.numbered = Source(name), self.numbered if goes_on else 0
        self._versions = PartVersions(ledger.versions)

    def ask(
        self, question: str | None, task: Task | None = None, scale: Sequence[str] = ()
    ) -> None:
        """Say that a question is put to every item, and whether it is a rating on some scale."""
        asked = self.ledger.question(question)
        asked.is_for_all = True
        asked.expected, asked.scale = asked.expected or task, asked.scale or tuple(scale)

    def rates(self, question: str | None = None) -> bool:
        """Whether the question's labels are meant as grades, of which there may be any number."""
        asked = self.ledger.questions.get(question or "")
        return RATINGS in (self.expected, asked and asked.expected)

    def add(
        self,
        answer: Answer,
        *,
        gold: bool = False,
        surfaces: Sequence[str | None] | None = None,
        utf16: bool = False,
    ) -> None:
        """Take an answer, or an item that has only its text or tokens.

        `surfaces` are the spans' texts, to check their offsets by; `utf16` says that the offsets
        are known to count UTF-16 units.
        """
        if answer.item:
            self.ledger.saw_ids()
        if answer.spans is not None and answer.text is not None and (utf16 or any(surfaces or ())):
            spans = offsets.from_utf16(answer.text, answer.spans) if utf16 else answer.spans
            if surfaces:
                source = answer.source or self._source
                spans = offsets.checked(answer.text, spans, surfaces, self.account, source)
            if spans != answer.spans:
                answer = replace(answer, value=TextSpans(spans))
        self._add(answer, gold or answer.gold)

    def withdraw(self, answer: Answer, reason: str = "withdrawn") -> None:
        """Take an answer that is no vote, and that ends its earlier copies.

        `reason` is an adjective, such as `cancelled`. A rejection goes to `add`.
        """
        if answer.item:
            self.ledger.saw_ids()
        source = answer.source or self._source
        self.account.skip(reason, source)
        self._append(answer, self._versions.of(answer, source), [], source, Status.WITHDRAWN)

    def add_next(self, answer: Answer) -> None:
        """As `add`, for an item that is known only by its position in the file."""
        self.numbered += 1
        answer.item = str(self.numbered)
        self._add(answer, False)

    def measure(
        self, measurement: Measurement, question: str | None = None, time: float | None = None
    ) -> None:
        """Take a measurement. One with an empty label only withdraws its earlier ones."""
        source = measurement.source or self._source
        if not 0 <= measurement.value <= 1:
            cause = f"the share {measurement.value:g} is not between 0 and 1"
            raise DataError(cause, "write a quarter as 0.25", source)
        if measurement.kind == "regex":
            from crowdtk.text.patterns import compiled

            compiled(measurement.pattern, source)
        annotator = measurement.annotator or self.ledger.parts[-1].stem
        named = replace(measurement, annotator=annotator, source=source)
        order = self.ledger.parts[-1].order
        self.ledger.question(question).measurements.append(Stated(named, time, order))

    def mention(self, question: str | None, versions: Ints) -> None:
        """Say that a question was put to these items, though nobody may have answered it."""
        self.ledger.question(question).unanswered += versions.tolist()

    def keep(self, column: str, versions: Ints, values: Sequence[Any]) -> None:
        """Take a column of `input.keep_columns` for many items."""
        self.ledger.kept.setdefault(column, {})
        for version, value in zip(versions.tolist(), values, strict=True):
            self._keep(column, version, value)

    def add_items(
        self,
        ids: Sequence[str],
        lines: Ints,
        texts: Sequence[str | None] | None = None,
        tokens: tuple[Ints, Ints] | None = None,
        are_distinct: bool = False,
    ) -> int:
        """Take many items, and return the first one's version. `tokens` is (counts, words).

        `are_distinct` vouches that no id is empty or repeated, which saves checking them.
        """
        return self.ledger.versions.extend(
            ids, self._source.file, lines, texts, tokens, are_distinct
        )

    def add_votes(
        self, items: list[str], annotators: list[str], labels: list[str], lines: Ints
    ) -> None:
        """`add` for many class votes whose lines state no text."""
        ledger, version = self.ledger, self._versions.of_ids(items, self._source.file, lines)
        ledger.saw_ids()
        annotator, value = ledger.annotators.numbers(annotators), ledger.labels.numbers(labels)
        self.add_answers(CLASSES, version, annotator, np.ones_like(value), value, lines)

    def add_answers(
        self,
        task: Task,
        version: Ints,
        annotator: Ints,
        size: Ints,
        value: Ints,
        lines: Ints,
        question: str | None = None,
        revisions: Revisions | None = None,
    ) -> None:
        """Take many answers, numbered by the ledger's own `annotators` and `labels`.

        The ledger may keep the arrays themselves, so the caller must not change them afterwards.
        """
        asked, answers = self.ledger.question(question), self.ledger.answers
        if not len(version):
            return
        source = self._source._replace(line=int(lines[0]))
        asked.expect(task, source)
        self.check_labels(len(self.ledger.labels), source)
        if asked.number:
            answers.question.put_all(len(answers), np.full(len(version), asked.number))
        if revisions is not None:
            answers.revisions.put_all(len(answers), revisions)
            rejected = lines[:0] if revisions.rejected is None else lines[revisions.rejected]
            self.account.skip_all("rejected", SomePlaces([source.file], rejected))
        answers.version.adopt(version)
        answers.annotator.adopt(annotator)
        answers.size.adopt(size)
        answers.value.adopt(value)
        answers.places.extend(self._source.file, lines)

    def check_labels(self, distinct: int, source: Source) -> None:
        """Refuse a column of free text before all of it is read."""
        questions = self.ledger.questions
        limit = MAX_LABELS * max(len(questions) - 1, 1) + len(self.settings.rename)
        if distinct > limit and not any(map(self.rates, questions)):
            cause = f"more than {MAX_LABELS:,} distinct labels, which is the limit"
            remedy = (
                "if this column is free text or an id, name the right one with --label-column; "
                "if it holds numbers on a scale, add --task ratings"
            )
            raise DataError(cause, remedy, source)

    def _add(self, answer: Answer, gold: bool) -> None:
        source = answer.source or self._source
        version = self._versions.of(answer, source)
        answers, asked = self.ledger.answers, self.ledger.question(answer.question)
        for column, value in answer.kept.items() if answer.kept else ():
            self._keep(column, version, value)
        task, values = self._values(answer)
        status = Status.of(answer.revision)
        if status is Status.REJECTED:
            self.account.skip("rejected", source)
        elif task is None:
            if asked.number:
                asked.unanswered.append(version)
            return
        elif task not in asked.tasks:
            asked.expect(task, source)
        if len(self.ledger.labels) > MAX_LABELS and asked.expected is not RATINGS:
            self.check_labels(len(self.ledger.labels), source)
        if gold:
            answers.gold.append(len(answers))
        if answer.spans is not None:
            answers.spans[len(answers)] = answer.spans
        has_confidence = answer.confidence is not None or answer.probabilities or answer.confidences
        if has_confidence or answer.number is not None:
            answers.details[len(answers)] = answer
        self._append(answer, version, values, source, status)

    def _values(self, answer: Answer) -> tuple[Task | None, list[int]]:
        """The kind of answer, if it is one, and the numbers of its labels."""
        labels = self.ledger.labels
        if answer.spans is not None:
            return SPANS, []
        if answer.labels is not None:
            return TOKENS, [UNSEEN if tag is None else labels[tag] for tag in answer.labels]
        if answer.choices is not None:
            return CHOICES, [labels[choice] for choice in answer.choices]
        if answer.number is not None and (answer.interval is not None or answer.label is None):
            asked = self.ledger.question(answer.question)
            asked.expected = asked.expected or RATINGS
        if answer.label is not None:
            return CLASSES, [labels[answer.label]]
        if answer.number is not None:
            return CLASSES, [labels[repr(float(answer.number))]]
        return None, []

    def _append(
        self, answer: Answer, version: int, values: list[int], source: Source, status: Status
    ) -> None:
        ledger, answers = self.ledger, self.ledger.answers
        row = len(answers.version)
        if answer.question:
            answers.question.put(row, ledger.question(answer.question).number)
        if status:
            answers.revisions.status.put(row, status)
        if answer.revision is not None:
            answers.revisions.put(row, answer.revision, ledger.revision_ids, ledger.batches)
        answers.version.append(version)
        answers.annotator.append(ledger.annotators[answer.annotator or ""])
        answers.size.append(len(values))
        answers.value.append_all(values)
        answers.places.append(source)

    def _keep(self, column: str, version: int, value: Any) -> None:
        values = self.ledger.kept.setdefault(column, {})
        if value is None or value == "":
            return
        if values.setdefault(version, value) != value:
            self.account.warn(
                f"--keep-columns: {column!r} differs between the rows of one item in "
                f"{self._source.file}, so the first value of each item was kept"
            )
