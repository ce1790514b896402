"""An export as every tool has it: tasks with fields, and people's submissions on them.

Projects name their own fields, so their roles are worked out from the data unless a flag names
them. A reader supplies the submissions and the controls, and the rest happens here.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from crowdtk.data import records
from crowdtk.data.account import Interpretation, listed
from crowdtk.data.answers import Revision
from crowdtk.errors import DataError, Source
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout.column import FEW_LABELS
from crowdtk.reading.layout.names import Kind, kind_of
from crowdtk.reading.sources.nested import found_at, joined_id
from crowdtk.tasks import CLASSES, COMPARISONS, RATINGS
from crowdtk.tasks.comparisons.answer import Comparison
from crowdtk.tools.export.comparisons import compared
from crowdtk.tools.export.controls import (
    Control,
    ControlOrder,
    likeliest,
    questions_among,
    spelled,
    unknown,
    why_unread,
)
from crowdtk.tools.export.fields import Fields, optional_name
from crowdtk.tools.export.responses import Given, Marked, Response, deliver
from crowdtk.tools.export.texts import text_field
from crowdtk.tools.subjects import FIELD, QUESTION_FIELD, TASK_FIELDS, Subject


@dataclass(slots=True)
class Submission:
    """What one person handed in for one task; or, without `answers`, the task alone."""

    task: Fields
    task_id: object
    source: Source
    annotator: object = None
    answers: Mapping[str, Any] | None = None  # by control, as the tool wrote them
    revision: Revision | None = None
    withdrawn: str | None = None  # why it no longer counts, such as `cancelled`
    gold: bool = False
    confidence: float | None = None
    is_partial: bool = False  # a control that it lacks was not asked, as with gold or a model

    @property
    def counts(self) -> bool:
        is_rejected = self.revision is not None and self.revision.rejected
        return self.answers is not None and not (self.withdrawn or is_rejected)


class Export:
    """Users may type one of `prefixes` before a field's name, and may name the tool's own id.

    `metadata` are fields that were never shown. With `rates`, a rating control is read as ratings
    even where no flag asks for that. With `copied`, the tasks that we send out copy these fields.
    """

    def __init__(
        self,
        submissions: Sequence[Submission],
        collector: Collector,
        source: Source,
        *,
        prefixes: Sequence[str] = (),
        tool_id: str = "id",
        metadata: Collection[str] = (),
        rates: bool = False,
        copied: bool = False,
    ) -> None:
        self.submissions, self._collector, self._source = submissions, collector, source
        self._prefixes, self._rates, self._copied = prefixes, rates, copied
        self.text: str | None = None  # the field that the latest responses are about
        self._tasks = list({id(each.task): each.task for each in submissions}.values())
        self.fields = list({name: None for task in self._tasks for name in task})
        # Column flags are meant for the other inputs where this one answers our own tasks.
        self._is_ours = FIELD in self.fields
        settings = collector.settings
        known = [*self.fields, *self._paths()]
        self._item = self._item_fields(settings.item_column, known, tool_id)
        self._text = self._named(settings.text_column, known, "--text-column")
        self._annotator = spelled(settings.annotator_column or "", known, prefixes)
        self._kept = {name: spelled(name, known, prefixes) for name in settings.keep_columns}
        self.taken = {*self._item, self._annotator, *metadata, *self._our_fields()}
        self._subjects = self._find_subjects()
        self._has_questions = False
        self._roles: dict[str, list[str]] = {"item": self._item, "text": [], "answers": []}
        self.unread: dict[str, str] = {}  # for the summary: the fields that were left, and why

    def read(self, controls: Sequence[Control], unusable: Mapping[str, str] = {}) -> None:
        for control in self.choose(controls, unusable):
            self.deliver(self.responses(control), control)

    def choose(
        self, controls: Sequence[Control], unusable: Mapping[str, str] = {}
    ) -> list[Control]:
        """The controls to read. `unusable` says what each of the export's other controls holds.

        Where nobody has answered anything, a control without a name stands in.
        """
        chosen = self._choose(controls, unusable)
        self.unread |= why_unread(controls, chosen) | dict(unusable)
        return chosen or [Control("", lambda *_: None)]

    def text_of(self, known: Sequence[str] = (), values: Sequence[Given] = ()) -> str | None:
        """The field that holds the text, given each submission's answer if there are any."""
        pairs = zip(self.submissions, values, strict=False)
        marked = [(each.task, value) for each, value in pairs if isinstance(value, Marked)]
        return self._text or text_field(self._tasks, known, self.taken, marked)

    def responses(self, control: Control) -> list[Response]:
        """One response to the control for each submission, in their order."""
        values = [self._value(each, control) for each in self.submissions]
        self.text = self.text_of(control.texts, values)
        for role, name in (("text", self.text), ("answers", control.name)):
            self._roles[role] += [name] if name and name not in self._roles[role] else []
        question = control.name if self._has_questions else None
        rows = zip(self.submissions, self._subjects, values, strict=True)
        return [self._response(*row, question) for row in rows]

    def deliver(self, responses: Sequence[Response], control: Control) -> None:
        task, account = control.task, self._collector.account
        if task is RATINGS and not (self._rates or self._has_questions):
            task = CLASSES
            if self._collector.expected is None and not self._collector.one_author:
                account.warn(
                    f"{control.name!r} is a rating, but its grades were read as unrelated classes; "
                    "add --task ratings to use their order"
                )
        deliver(responses, self._collector, task)
        account.describe(self._source.file, Interpretation(None, self._roles, self.unread))

    def _choose(self, controls: Sequence[Control], unusable: Mapping[str, str]) -> list[Control]:
        settings, source = self._collector.settings, self._source
        by_name = {each.name: each for each in controls}
        for given in filter(None, (*settings.questions, settings.label_column)):
            if given not in by_name and (name := spelled(given, list(unusable), self._prefixes)):
                raise _cannot_aggregate({name: unusable[name]}, source)
        if unusable and all(each.priority is ControlOrder.OTHER for each in controls):
            raise _cannot_aggregate(unusable, source)
        if QUESTION_FIELD not in self.fields:
            if questions := questions_among(controls, self._collector, source, self._prefixes):
                self._has_questions = True
                return questions
            if settings.questions and by_name and not self._is_ours:
                raise unknown("--questions", settings.questions[0], by_name, source)
        if named := self._named(settings.label_column, list(by_name), "--label-column"):
            return [by_name[named]]
        if self._collector.stated_task() is COMPARISONS:
            controls = [each for each in controls if self._compares(each)] or controls
        main = [each for each in controls if each.priority is ControlOrder.MAIN]
        if len(main) > 1 and QUESTION_FIELD not in self.fields and self._are_alike(main):
            self._has_questions = True
            return main
        return likeliest(controls, settings.task, source)

    def _are_alike(self, controls: Sequence[Control]) -> bool:
        """Whether all are named as criteria, or have the same few labels, as a grid's rows do."""
        if all(kind_of(each.name) is Kind.CRITERION for each in controls):
            return True
        try:
            given = [[self._value(each, own) for each in self.submissions] for own in controls]
        except DataError:
            return False
        labels = [{e for each in own if isinstance(each, list) for e in each} for own in given]
        most = max(labels, key=len)
        return 1 < len(most) <= FEW_LABELS and all(each and each <= most for each in labels)

    def _compares(self, control: Control) -> bool:
        """Whether its first answer is a comparison, and not a remark or a rating beside one."""
        try:
            values = (self._value(each, control) for each in self.submissions)
            return isinstance(next(filter(None, values), None), Comparison)
        except DataError:
            return False

    def _value(self, submission: Submission, control: Control) -> Given:
        answers = submission.answers or {}
        if not submission.counts or (submission.is_partial and control.name not in answers):
            return None
        given = control.value(answers.get(control.name), submission.source)
        if COMPARISONS not in (control.task, self._collector.stated_task(control.name)):
            return given
        return compared(given, submission.task, self._collector.settings.missing, submission.source)

    def _response(
        self, submission: Submission, subject: Subject, value: Given, question: str | None
    ) -> Response:
        task, source = submission.task, submission.source
        text = found_at(task, self.text) if self.text else None
        if text is not None and not isinstance(text, str):
            text = records.name(text, f"the text in {self.text!r}", source)
        if self._is_ours and text is not None and text == task.get(FIELD):
            text = None  # it stood in for an item that has none
        who = found_at(task, self._annotator) if self._annotator else submission.annotator
        if QUESTION_FIELD in task:
            question = optional_name(task[QUESTION_FIELD], "the question", source) or question
        kept = self._kept and {
            name: found_at(task, field) for name, field in self._kept.items() if field
        }
        return Response(
            subject,
            optional_name(who, "the annotator", source),
            text,
            value,
            source,
            submission.gold,
            submission.confidence,
            question,
            kept or None,
            submission.revision,
            submission.withdrawn,
        )

    def _find_subjects(self) -> list[Subject]:
        """A task that we sent out names its subject, and any other is an item with its own id.

        A second round's task is also the item whose fields it copies, since the id that it names
        may stem from another format of the export, or from another `--item-column`.
        """
        own: list[Subject] = []
        for before, each in zip([None, *self.submissions], self.submissions, strict=False):
            is_same = before and before.task is each.task and before.task_id is each.task_id
            own.append(own[-1] if is_same else Subject("item", self._own_id(each)))
        if not self._is_ours:
            return own
        stated = [Subject.parse(each.task.get(FIELD)) for each in self.submissions]
        contents = [_content(each.task) for each in self.submissions]
        originals = {(contents[at], own[at]) for at, each in enumerate(stated) if each is None}
        copies = Counter(content for content, _ in originals)
        only = {content: subject for content, subject in originals if copies[content] == 1}

        def resolved(named: Subject | None, subject: Subject, content: str) -> Subject:
            if named is not None and (named.kind != "item" or (content, named) in originals):
                return named
            has_id = self._copied and self._item and subject.name
            if named is None or has_id or (content, subject) in originals:
                return subject
            return only.get(content, named)

        return list(map(resolved, stated, own, contents))

    def _own_id(self, submission: Submission) -> str:
        parts = [found_at(submission.task, name) for name in self._item] or [submission.task_id]
        names = [optional_name(part, "the item's id", submission.source) or "" for part in parts]
        return joined_id(names) if names[1:] and any(names) else names[0]

    def _paths(self) -> list[str]:
        """The dotted paths in the flags that lead into some task's nested fields."""
        settings = self._collector.settings
        given = ",".join([*settings.columns.values(), *settings.keep_columns]).split(",")
        paths = [each.removeprefix(start) for each in given for start in ("", *self._prefixes)]
        nested = (path for path in paths if path.partition(".")[0] in self.fields and "." in path)
        return [
            path for path in nested if any(found_at(each, path) is not None for each in self._tasks)
        ]

    def _item_fields(self, given: str | None, fields: Sequence[str], tool_id: str) -> list[str]:
        known = [*fields, tool_id] if fields else []
        parts = [given] if given is None or given in known else given.split(",")
        named = (self._named(part and part.strip(), known, "--item-column") for part in parts)
        return [name for name in named if name is not None and name in fields]

    def _our_fields(self) -> set[str]:
        """Those that we add to tasks, unless the project has fields of its own by their names."""
        if not self._is_ours:
            return set()
        theirs = [task for task in self._tasks if not task.get(FIELD)]
        return {name for name in TASK_FIELDS if not any(task.get(name) for task in theirs)}

    def _named(self, given: str | None, names: Sequence[str], flag: str) -> str | None:
        if given is None or not names:
            return None
        if (name := spelled(given, names, self._prefixes)) is None and not self._is_ours:
            raise unknown(flag, given, names, self._source)
        return name


def _content(task: Fields) -> str:
    filled = ((name, value) for name, value in task.items() if value not in (None, ""))
    return repr(sorted(pair for pair in filled if pair[0] not in TASK_FIELDS))


def _cannot_aggregate(unusable: Mapping[str, str], source: Source) -> DataError:
    name, holds = next(iter(unusable.items()))
    cause = f"{listed([name])} holds {holds}, which cannot be aggregated"
    return DataError(
        cause, "crowdtk reads classes, choices, ratings, comparisons and spans of text", source
    )
