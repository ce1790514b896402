"""The JSON export: tasks, each with its data and annotations."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from crowdtk.data import records
from crowdtk.data.answer_table import ANONYMOUS
from crowdtk.data.answers import Record, Revision
from crowdtk.errors import DataError, Source
from crowdtk.reading.join.collector import Collector
from crowdtk.text.times import timestamp
from crowdtk.tools.export import Export, Submission
from crowdtk.tools.export.controls import ControlOrder
from crowdtk.tools.export.fields import objects_in, optional_list
from crowdtk.tools.label_studio.project import (
    GUESS_VERSION,
    MODEL_VERSION,
    NAME_KEY,
    NAMES_KEY,
    ControlTag,
    Project,
    revision_of,
)
from crowdtk.tools.label_studio.regions import link_regions
from crowdtk.tools.label_studio.results import (
    SPANS,
    Regions,
    control,
    kind_of,
    kind_on_span,
    labels_in,
)
from crowdtk.tools.subjects import Subject

_LISTS = ("annotations", "completions", "predictions")


def is_record(record: dict[str, Any]) -> bool:
    """A task, an annotation or a prediction. Other programs have a field called `data` too."""
    if "result" in record and (
        "completed_by" in record or {"task", "model_version"} <= record.keys()
    ):
        return True
    if not isinstance(record.get("data"), dict):
        return False
    lists = [record[key] for key in _LISTS if isinstance(record.get(key), list)]
    entries = [each for own in lists for each in own if isinstance(each, dict)]
    if entries:
        return any("result" in each or "completed_by" in each for each in entries)
    others = (value for key, value in record.items() if key not in ("data", "meta"))
    return bool(lists) or not any(isinstance(each, list | dict) and each for each in others)


def read_tasks(found: Sequence[tuple[Record, Source]], where: Source, collector: Collector) -> None:
    project, tasks = Project.of(collector.origin), _Tasks(collector)
    submissions = [each for record in found for each in tasks.submissions(*record)]
    if tasks.are_anonymous:
        for each in submissions:
            each.annotator = ANONYMOUS if each.annotator is None else each.annotator
    export = Export(submissions, collector, where, prefixes=["data."], copied=True)
    controls = [control(name, kind, [to_name]) for name, (kind, to_name) in tasks.tags.items()]
    if any(kind == SPANS and name not in tasks.on_spans for name, (kind, _) in tasks.tags.items()):
        controls = [
            each._replace(priority=ControlOrder.OTHER) if each.name in tasks.on_spans else each
            for each in controls
        ]
    unusable = {name: holds for name, holds in tasks.unusable.items() if name not in tasks.tags}
    is_blank = not (controls or unusable) and any(each.counts for each in submissions)
    if is_blank and not collector.settings.questions:  # all say that nothing is there
        name = collector.settings.label_column or project.tag(None).from_name
        controls = [control(name, project.tag(None).kind or SPANS)]
    for chosen in export.choose(controls, unusable):
        responses = export.responses(chosen)
        if chosen.name in tasks.tags and responses:
            kind, to_name = tasks.tags[chosen.name]
            tag = ControlTag(chosen.name, to_name, export.text or "text", kind)
            project.tags[responses[0].question or ""] = tuple(tag)
        elif export.text:
            project.tags.setdefault("", tuple(ControlTag(text_key=export.text)))
        for each, response in zip(submissions, responses, strict=True):
            if each.answers is None:  # the task itself, which precedes its annotations
                _remember(project, each, response.subject, tasks.projects.get(str(each.task_id)))
        export.deliver(responses, chosen)
    project.users |= tasks.users
    project.on_spans |= tasks.on_spans
    project.save(collector.origin)


def _remember(project: Project, submission: Submission, subject: Subject, number: object) -> None:
    if subject.kind == "item":
        project.remember(subject.name, submission.task, id=submission.task_id, project=number)


class _Tasks:
    """Turns tasks into submissions, and notes the controls and the users on the way."""

    def __init__(self, collector: Collector) -> None:
        self._account, self._with_models = collector.account, collector.settings.predictions
        self.tags: dict[str, tuple[str, str]] = {}  # each control's kind and object
        self.on_spans: dict[str, str] = {}  # the kind of each control that is about one span
        self.unusable: dict[str, str] = {}
        self.users: dict[str, int] = {}
        self.projects: dict[str, object] = {}  # by task id
        self.are_anonymous = False

    def submissions(self, record: Record, source: Source) -> Iterator[Submission]:
        record = _as_task(record)
        if isinstance(record.get("id"), int | str):
            source = source._replace(within=f"task {record['id']}")
        data = records.expect(record.get("data"), dict, "the task's 'data'", source)
        if "annotations" not in record and not is_record(record):
            raise DataError("this task has no 'annotations'", "export the project as JSON", source)
        self.projects[str(record.get("id"))] = record.get("project")
        yield Submission(data, record.get("id"), source)
        key = "completions" if "completions" in record else "annotations"
        predictions = optional_list(record, "predictions", source)
        if key not in record and _are_ours(predictions):  # an export always has the key
            yield from (self._annotation(each, record, source) for each in predictions)
            return
        self._account.skip("draft", source, len(optional_list(record, "drafts", source)))
        annotations = objects_in(record, key, source)
        own = [self._annotation(each, record, source) for each in annotations]
        self.are_anonymous |= sum(each.counts and each.annotator is None for each in own) > 1
        yield from own
        models = _predictions(predictions, annotations) if self._with_models else []
        for prediction in models:
            submission = self._annotation(prediction, record, source)
            submission.annotator = prediction.get("model_version") or "model"
            submission.is_partial, submission.confidence = bool(submission.answers), None
            submission.revision = Revision(time=timestamp(prediction.get("created_at")))
            yield submission
        self._account.skip("predicted", source, max(len(predictions) - len(models), 0))
        if self._with_models and not models and any(isinstance(each, int) for each in predictions):
            self._account.warn(
                "the export has only the ids of some predictions; to get their results, create a "
                "snapshot with serialization_options.predictions.only_id set to false"
            )

    def _annotation(self, annotation: Record, task: Record, source: Source) -> Submission:
        verdict = _verdict(annotation, source)
        batch = task["file_upload"] if isinstance(task.get("file_upload"), str) else None
        revision = revision_of(annotation, annotation.get("id"), source, verdict, batch)
        who = self._author(annotation, task)
        submission = Submission(task["data"], task.get("id"), source, who, {}, revision)
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            submission.withdrawn = "cancelled"
        if submission.counts:
            submission.answers = self._answers(annotation, source)
            submission.gold = annotation.get("ground_truth") is True
        if annotation.get("score") is not None:
            submission.confidence = records.number(annotation["score"], "the score", source)
        return submission

    def _author(self, annotation: Record, task: Record) -> object:
        stated, meta = annotation.get("completed_by"), task.get("meta")
        person = stated if isinstance(stated, dict) else {"id": stated}
        user, number = person.get("email") or person.get("id"), person.get("id")
        if isinstance(number, int):
            self.users[str(user)] = number
        names = meta.get(NAMES_KEY) if isinstance(meta, dict) else None
        if isinstance(names, dict):
            user = names.get(str(annotation.get("import_id")), user)
        return annotation.get(NAME_KEY, user)

    def _answers(self, annotation: Record, source: Source) -> Mapping[str, Regions]:
        """A choice on a span is also a control of its own, whose labels are the span's."""
        answers, results = (
            defaultdict[str, Regions](Regions),
            objects_in(annotation, "result", source),
        )
        seen = set()
        for number, result in enumerate(results):
            if result.get("type") == "relation":
                continue
            value = records.expect(result.get("value"), dict, "a result's 'value'", source)
            name = records.expect(result.get("from_name"), str, "a result's 'from_name'", source)
            if kind := kind_on_span(value):
                self.on_spans.setdefault(name, kind)
                value = value | {SPANS: labels_in(kind, [value], source)}
            tag = kind_of(value), str(result.get("to_name", "text"))
            if tag[0] is None:
                self.unusable.setdefault(name, f"results of the type {str(result.get('type'))!r}")
                self._account.leave("unsupported result", source)
            elif self.tags.setdefault(name, (tag[0], tag[1])) != tag and tag[0] == SPANS:
                self._account.leave("second-text span", source)
            else:
                region = str(result.get("id"))
                region = (
                    f"result {number}" if "id" not in result or (name, region) in seen else region
                )
                seen.add((name, region))
                answers[name].append({**value, "confidence": result.get("score"), "id": region})
        spans = {x: own for x, own in answers.items() if self.tags[x][0] == SPANS}
        labelled = {name: own for name, own in spans.items() if name not in self.on_spans}
        link_regions(labelled, results, source, self._account)
        return answers


def _as_task(record: Record) -> Record:
    if "data" in record:
        return record
    if isinstance(record.get("task"), dict):  # cloud storage has a file per annotation
        return {**record["task"], "annotations": [record]}
    if "task" in record and "model_version" in record:  # for a project's existing tasks
        return {"id": record["task"], "data": {}, "predictions": [record]}
    return record


def _are_ours(predictions: list[Any]) -> bool:
    return all(
        isinstance(each, dict) and each.get("model_version") == MODEL_VERSION
        for each in predictions
    )


def _predictions(listed: list[Any], annotations: list[Record]) -> list[Record]:
    """A plain export lists only ids, but an annotation holds the prediction that it began from.

    Our own would count the crowd's votes a second time.
    """
    found = [*listed, *(each.get("prediction") for each in annotations)]
    whole = {
        str(each.get("id", position)): each
        for position, each in enumerate(found, -len(found))
        if isinstance(each, dict) and "result" in each
    }
    ours = (MODEL_VERSION, GUESS_VERSION)
    return [each for each in whole.values() if each.get("model_version") not in ours]


def _verdict(annotation: Record, source: Source) -> bool | None:
    """Whether the latest review accepted it, unless it has been redone since."""
    reviews = objects_in(annotation, "reviews", source)
    action = annotation.get("last_action")
    if action in ("accepted", "fixed_and_accepted", "rejected"):
        return bool(action != "rejected")
    if not reviews or action not in (None, "submitted"):
        return None
    reviews.sort(key=lambda each: str(each.get("created_at") or ""))
    accepted = reviews[-1].get("accepted")
    return accepted if isinstance(accepted, bool) else None
