"""Prodigy: the output of `db-out`, with one line per decision."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from crowdtk.data import records
from crowdtk.data.answers import Revision
from crowdtk.errors import DataError, Source
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources import json_values
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.probe import Probe
from crowdtk.tasks import CHOICES, SPANS
from crowdtk.text.times import timestamp
from crowdtk.tools.export import Export, Submission
from crowdtk.tools.export.controls import Control, ControlOrder, priority_of
from crowdtk.tools.export.fields import (
    label_names,
    objects_in,
    optional_list,
    optional_name,
)
from crowdtk.tools.export.links import reads_links
from crowdtk.tools.export.responses import Marked, Response
from crowdtk.tools.imports import IMPORTED_TASKS
from crowdtk.tools.prodigy.relations import with_relations
from crowdtk.tools.prodigy.sessions import OUR_DATASET, annotators
from crowdtk.tools.subjects import FIELD, Subject

_NO_VOTE = {"reject": "rejected", "ignore": "ignored"}
_BINARY_VIEWS = ("classification", "ner", "spans", "pos")
_OF_A_PROPOSAL = ("answer", "rank", "score", "priority", "pattern")  # keys of a span
_UNUSABLE_VIEWS = {"image_manual": "shapes on an image", "audio_manual": "parts of a recording"}
_TEXT_KEYS = ("text", "image")
_FORM_KEYS = (
    "meta",
    "config",
    "html",
    "field_id",
    "field_label",
    "field_placeholder",
    "field_rows",
)

_Task = Mapping[str, Any]


def is_export(probe: Probe) -> bool:
    return not {"item", "annotator"} <= probe.keys and any(
        "_input_hash" in record
        or "_task_hash" in record
        or (record.get("answer") == "accept" and not record.keys().isdisjoint({"spans", "accept"}))
        or {"crowdtk", "meta"} <= record.keys()
        for record in probe.records
    )


def read(file: File, collector: Collector) -> None:
    submissions = [each for found in json_values.objects(file) for each in _submissions(*found)]
    tasks = [each.task for each in submissions]
    if tasks and not any("answer" in task or FIELD in task for task in tasks):
        raise DataError("no line has an 'answer'", "export with prodigy db-out", file.source())
    _name_items(submissions)
    _name_annotators(submissions, collector)
    export = Export(submissions, collector, file.source(), prefixes=["meta."])
    asked = {key for task in tasks for key in _answer_keys(task)}
    unusable = {view: holds for view, holds in _UNUSABLE_VIEWS.items() if view in asked}
    chosen = export.choose(_controls(tasks, asked), unusable)
    has_links = reads_links(collector) and any(each.name == "spans" for each in chosen)
    for each in () if has_links else submissions:
        relations = optional_list(each.task, "relations", each.source)
        collector.account.leave("relation", each.source, len(relations))
    for control in chosen:
        responses = export.responses(control)
        for submission, response in zip(submissions, responses, strict=True):
            decision = _decision(submission.task, response.source)
            if decision == "ignore" or (decision == "reject" and control.name != "answer"):
                collector.account.skip(_NO_VOTE[decision], response.source)
                response.value = None
            if has_links and isinstance(response.value, Marked) and "relations" in submission.task:
                response.value = with_relations(response.value, submission.task, response.source)
        if control.name == "answer" or (control.name != "spans" and "spans" not in asked):
            _tell_proposals_apart(submissions, responses, always=control.name == "answer")
        export.deliver(responses, control)


def _submissions(task: dict[str, Any], source: Source) -> Iterator[Submission]:
    """A review holds the reviewer's decision, and inside it those that were reviewed."""
    versions = objects_in(task, "versions", source)
    for version in versions:
        own = ("spans", "relations", "accept", "versions", "_timestamp")
        shared = {key: value for key, value in task.items() if key not in own}
        for session in optional_list(version, "sessions", source):
            yield _submission(shared | version, records.name(session, "a session", source), source)
    session = task.get("_annotator_id") or task.get("_session_id")
    if str(task.get("_session_id")).startswith(OUR_DATASET):
        session = task["_session_id"]
    submission = _submission(task, optional_name(session, "the annotator", source), source)
    submission.gold = bool(versions)
    yield submission


def _submission(task: dict[str, Any], session: str | None, source: Source) -> Submission:
    task = {**task["meta"], **task} if isinstance(task.get("meta"), dict) else task
    submission = Submission(task, None, source, session)
    if decision := _decision(task, source):
        submission.answers = task if decision == "accept" else {"answer": decision}
    if FIELD in task and "_input_hash" not in task and task.get("confidence") is not None:
        submission.confidence = records.number(task["confidence"], "confidence", source)
    return submission


def _decision(task: _Task, source: Source) -> str | None:
    if task.get("answer") is None:
        return None
    answer = records.name(task["answer"], "'answer'", source).lower()
    if answer not in ("accept", *_NO_VOTE):
        raise DataError(f"'answer' is {answer[:40]!r}", "make it accept, reject or ignore", source)
    return answer


def _name_items(submissions: Sequence[Submission]) -> None:
    """The user's own ids where they match the input hashes one to one, or else the hashes."""
    hashes = [
        optional_name(each.task.get("_input_hash"), "'_input_hash'", each.source)
        for each in submissions
    ]
    stated = (each.task.get("id") for each in submissions)
    own = [str(each) if isinstance(each, str | int) else None for each in stated]
    pairs = set(zip(hashes, own, strict=True))
    matched = not any(hashes) or len(pairs) == len({*own}) == len({*hashes})
    for each, item in zip(submissions, own if matched and None not in own else hashes, strict=True):
        each.task_id = item


def _name_annotators(submissions: Sequence[Submission], collector: Collector) -> None:
    items = defaultdict(set)
    for each in submissions:
        if each.annotator is not None:
            items[str(each.annotator)].add(each.task_id)
    named = {} if collector.settings.annotator_column else annotators(items, collector.account)
    for each in submissions:
        dataset, each.annotator = named.get(str(each.annotator), ("", None))
        each.revision = Revision(time=timestamp(each.task.get("_timestamp")), batch=dataset or None)


def _answer_keys(task: _Task) -> list[str]:
    """The keys that could hold the answer. In a yes-or-no task that is `answer` itself."""
    view = task.get("view_id" if task.get("_view_id") == "review" else "_view_id")
    typed = ["user_input"] if "user_input" in task else []
    if view in _BINARY_VIEWS or (view is None and _is_proposal(task)):
        return ["answer"]
    if view in tuple(_UNUSABLE_VIEWS):
        return [view]
    if view == "choice" or "accept" in task or "options" in task:
        return ["accept", *["spans"] * (view != "choice" and _has_labelled_spans(task)), *typed]
    if "spans" in task or "tokens" in task or view in ("ner_manual", "spans_manual"):
        return ["spans", *typed]
    return typed or (["answer"] if "label" in task and view != "text_input" else [])


def _has_labelled_spans(task: _Task) -> bool:
    """Spans without labels only highlight words for the annotator."""
    spans = task.get("spans")
    return isinstance(spans, list) and any(
        isinstance(each, dict) and each.get("label") for each in spans
    )


def _is_proposal(task: _Task) -> bool:
    """Early versions record no view. Their manual tasks have tokens or options."""
    if any(key in task for key in ("tokens", "options", "accept")):
        return False
    spans = task.get("spans")
    only = spans[0] if isinstance(spans, list) and len(spans) == 1 else None
    return "label" in task or (
        isinstance(only, dict) and any(map(only.__contains__, _OF_A_PROPOSAL))
    )


def _controls(tasks: Sequence[_Task], asked: set[str]) -> list[Control]:
    views = {str(task.get("_view_id")) for task in tasks}
    is_rejected = any(task.get("answer") == "reject" for task in tasks)
    if not asked and ("text_input" in views or ("blocks" in views and not is_rejected)):
        own = {key: None for task in tasks for key in task if key[:1] != "_" and key != "answer"}
        typed_keys = own.keys() - {*_TEXT_KEYS, *_FORM_KEYS}
        return [Control(key, label_names, texts=_TEXT_KEYS) for key in own if key in typed_keys]
    several = CHOICES if any(map(_allows_several, tasks)) else None
    typed = max(
        ControlOrder.SIDE, priority_of("user_input", (task.get("user_input") for task in tasks))
    )
    controls = [
        Control("accept", label_names, task=several),
        Control("answer", lambda answer, _: [str(answer).strip().lower()]),
        Control("spans", _marked, task=SPANS),
        Control("user_input", label_names, typed),
    ]
    return [
        each._replace(
            priority=each.priority if each.name in (asked or {"answer"}) else ControlOrder.OTHER,
            texts=_TEXT_KEYS,
        )
        for each in controls
    ]


def _allows_several(task: _Task) -> bool:
    config = task.get("config")
    return isinstance(config, dict) and config.get("choice_style") == "multiple"


def _marked(value: object, source: Source) -> Marked:
    spans = objects_in({"spans": value}, "spans", source)
    surfaces = [each["text"] if isinstance(each.get("text"), str) else None for each in spans]
    return Marked([records.span(each, source) for each in spans], surfaces)


def _tell_proposals_apart(
    submissions: Sequence[Submission], responses: Sequence[Response], always: bool
) -> None:
    """Each label or span that was put to annotators with an input is an item of its own.

    Unless `always`, an input that came with only one keeps its plain id.
    """
    proposals = [_proposal(each.task, each.source) for each in submissions]
    of_input = defaultdict(set)
    for response, proposal in zip(responses, proposals, strict=True):
        of_input[response.subject, response.text].add(proposal)
    for response, proposal in zip(responses, proposals, strict=True):
        kind, name = response.subject
        if kind == "item" and (always or len(of_input[response.subject, response.text]) > 1):
            response.subject = Subject(kind, ":".join([name or response.text or "", *proposal]))


def _proposal(task: _Task, source: Source) -> tuple[str, ...]:
    spans = (
        f"{each.get('label', '')}@{each.get('start')}-{each.get('end')}"
        for each in objects_in(task, "spans", source)
    )
    return *label_names(task.get("label"), source), *spans


FORMAT = Format("prodigy", __name__, is_export, writes=IMPORTED_TASKS, writer=f"{__name__}.writer")
