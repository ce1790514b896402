"""doccano: one file per member, or the old single file that names users inside it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from crowdtk.data import records
from crowdtk.errors import DataError, Source
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout.names import known_roles
from crowdtk.reading.sources import json_values
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.probe import Probe
from crowdtk.reading.sources.tables import DelimitedText
from crowdtk.tasks import CHOICES, SPANS
from crowdtk.tasks.relations.answer import StatedLink
from crowdtk.tools.export import Export, Submission
from crowdtk.tools.export.controls import Control, ControlOrder
from crowdtk.tools.export.fields import (
    Rows,
    folded,
    label_names,
    objects_in,
    optional_column,
    optional_name,
    split_choices,
    without_point,
)
from crowdtk.tools.export.links import UNTYPED, reads_links
from crowdtk.tools.export.responses import Marked, Response, settle_empty
from crowdtk.tools.export.texts import rebase
from crowdtk.tools.imports import IMPORTED_TASKS
from crowdtk.tools.subjects import FIELD, Subject

_FOREIGN_KEYS = {"item", "task", "annotator", "worker", "spans", "tokens"}
_LABEL_KEYS = ("label", "labels", "entities", "cats")
_SHAPES = {"bbox": "boxes", "segmentation": "polygons"}
_TEXT_KEYS = ("text", "data", "filename")
_PER_PERSON = (
    "in the project's settings turn off 'Share annotations across all users', and export again"
)


def is_export(probe: Probe) -> bool:
    """Its choices never repeat, as a list of votes does. Its metadata comes before the label."""
    if probe.records:
        signed = not probe.keys.isdisjoint({"Comments", "crowdtk", "annotation_approver"})
        lists = (each["label"] for each in probe.records if isinstance(each.get("label"), list))
        are_votes = any(
            len(set(map(str, each))) < len(each) and not isinstance(each[0], list) for each in lists
        )
        possible = signed or (probe.keys.isdisjoint(_FOREIGN_KEYS) and not are_votes)
        return possible and any(map(_is_record, probe.records))
    names = folded(probe.columns) - {""}
    has_content = not names.isdisjoint(("text", "filename"))
    is_in_order = len(names) == 4 or list(filter(None, probe.columns))[-2:] == ["label", "Comments"]
    is_recent = {"id", "label", "comments"} <= names and has_content and is_in_order
    is_possible = is_recent or names == {"id", "data", "label"}
    return is_possible and "annotator" not in known_roles(probe.columns)


def _is_record(record: dict[str, Any]) -> bool:
    has_text = isinstance(record.get("text", record.get("data")), str)
    has_file = "Comments" in record and isinstance(record.get("filename"), str)
    lists = ("label", "entities", "cats", "bbox", "segmentation")
    marks, triples = record.get("annotations"), record.get("labels")
    is_oldest = isinstance(marks, list) and bool(marks) and isinstance(marks[0], dict)
    return (has_text or has_file) and (
        any(isinstance(record.get(key), list) for key in lists)
        or (is_oldest and _is_old_annotation(record["annotations"][0]))
        or (marks == [] and ("annotation_approver" in record or "meta" in record))
        or (isinstance(triples, list) and bool(triples) and isinstance(triples[0], list))
    )


def _is_old_annotation(mark: dict[str, Any]) -> bool:
    return {"user", "label"} <= mark.keys() and (
        "start_offset" in mark or type(mark["label"]) is int
    )


def read(file: File, collector: Collector) -> None:
    found = json_values.objects(file) if Probe(file).is_json else _csv_rows(file, collector)
    # Old versions nest the metadata, and new ones spread it over the record.
    rows = [({**_metadata(record), **record}, source) for record, source in found]
    if any("annotations" in task for task, _ in rows):
        submissions = list(_shared_file(rows, collector))
    else:
        submissions = [_submission(*each) for each in rows]
    export = Export(submissions, collector, file.source())
    ours = any(_is_ours(task) for task, _ in rows)
    shapes = {key: holds for key, holds in _SHAPES.items() if key in export.fields}
    chosen = export.choose(_controls(submissions, bool(shapes)), shapes)
    has_links = reads_links(collector) and any(each.task is SPANS for each in chosen)
    for task, source in () if has_links else rows:
        if isinstance(task.get("relations"), list):
            collector.account.leave("relation", source, len(task["relations"]))
    for control in chosen:
        responses = export.responses(control)
        for submission, response in zip(submissions, responses, strict=True) if has_links else ():
            _add_relations(submission.answers or {}, control.name, response)
        if file.stem == "all" and not any(each.annotator for each in responses):
            _refuse_collaborative(file, collector)
        _take_shares_from_comments(submissions, responses)
        rebase(responses, collector.account, certainly=ours)
        if not ours:
            settle_empty(responses, collector)
        export.deliver(responses, control)


def _is_ours(task: dict[str, Any]) -> bool:
    """Written by crowdtk, and not since exported by doccano, so that empty means empty."""
    return FIELD in task and "Comments" not in task and "question" not in task


def _metadata(record: dict[str, Any]) -> dict[str, Any]:
    nested = record.get("meta") or record.get("metadata")
    return nested if isinstance(nested, dict) else {}


def _csv_rows(file: File, collector: Collector) -> Iterator[tuple[dict[str, Any], Source]]:
    table, separator = DelimitedText(file), collector.settings.choice_separator or "#"
    names = {table.named("label"): "label", optional_column(table, "id"): "id"}
    for row, source in table.records():
        cells = {names.get(name, name): cell for name, cell in row.items()}
        cells["id"] = without_point(cells.get("id", "").strip())
        is_joined = all(cells["label"].strip().split(separator))  # C# is one label
        labels = split_choices(cells["label"], separator if is_joined else None)
        yield {**cells, "label": labels}, source


def _refuse_collaborative(file: File, collector: Collector) -> None:
    if collector.settings.annotator_from not in ("file", "folder"):
        cause = "a collaborative project's export does not say who annotated what"
        remedy = f"{_PER_PERSON} (or, to take it as one annotator, pass --annotator-from file)"
        raise DataError(cause, remedy, file.source())


def _submission(task: dict[str, Any], source: Source) -> Submission:
    submission = Submission(task, task.get("id"), source, answers=task)
    if _is_ours(task):
        submission.annotator = task.get("annotator")
        submission.answers = None if task.get("unlabelled") else task
        if task.get("confidence") is not None:
            submission.confidence = records.number(task["confidence"], "the confidence", source)
    return submission


def _shared_file(rows: Rows, collector: Collector) -> Iterator[Submission]:
    """The old layout lists only what was marked, so an empty answer leaves no trace."""
    entries = [objects_in(task, "annotations", source) for task, source in rows]
    has_spans = any("start_offset" in entry for each in entries for entry in each)
    by_user: list[dict[str, list[Any]]] = []
    for each, (_, source) in zip(entries, rows, strict=True):
        by_user.append({})
        for entry in each:
            user = records.name(entry.get("user"), "an annotation's 'user'", source)
            by_user[-1].setdefault(user, []).append(entry if has_spans else entry.get("label"))
    everyone = sorted({user for each in by_user for user in each})
    counts_silence = has_spans and collector.settings.empty == "nothing"
    for own, (task, source) in zip(by_user, rows, strict=True):
        yield Submission(task, task.get("id"), source)
        for user in everyone if counts_silence else own:
            yield Submission(task, task.get("id"), source, user, {"label": own.get(user)})


def _controls(submissions: Sequence[Submission], has_shapes: bool) -> list[Control]:
    answers = [each.answers for each in submissions if each.answers is not None]
    present = [key for key in _LABEL_KEYS if any(key in each for each in answers)]
    if answers and not present and not has_shapes:
        raise DataError("no record has a 'label'", "export it as JSONL", submissions[0].source)
    filled = [key for key in present if any(each.get(key) for each in answers)]
    several = any(_is_ours(dict(each)) and "choices" in each for each in answers)
    controls = []
    for key in present:
        if _has_spans(submissions, key) and not several:
            control = Control(key, _marked, task=SPANS, texts=_TEXT_KEYS)
        else:
            task = CHOICES if several else None
            control = Control(key, label_names, task=task, texts=_TEXT_KEYS)
        is_unused = key not in (filled or present[:1])
        controls.append(control._replace(priority=ControlOrder.SIDE) if is_unused else control)
    return controls


def _has_spans(submissions: Sequence[Submission], key: str) -> bool:
    for each in submissions:
        if entries := (each.answers or {}).get(key):
            return isinstance(entries, list) and isinstance(entries[0], list | dict)
    # Nothing is marked. Words and proportions are asked about classes only.
    subjects = filter(None, (Subject.parse(each.task.get(FIELD)) for each in submissions))
    is_asked_of_classes = any(each.kind in ("word", "proportion") for each in subjects)
    return not (is_asked_of_classes or key == "cats" or "filename" in submissions[0].task)


def _marked(entries: object, source: Source) -> Marked:
    spans = records.expect(entries or [], list, "the list of spans", source)
    return Marked([records.span(each, source) for each in spans])


def _add_relations(record: Mapping[str, Any], key: str, response: Response) -> None:
    if not isinstance(response.value, Marked) or not isinstance(record.get("relations"), list):
        return
    source = response.source
    ids = [
        str(each["id"]) if isinstance(each, dict) and "id" in each else number
        for number, each in enumerate(record.get(key) or ())
    ]
    links = [
        StatedLink(
            (str(each.get("from_id")), str(each.get("to_id"))),
            optional_name(each.get("type"), "a relation's type", source) or UNTYPED,
            source=source,
        )
        for each in objects_in(record, "relations", source)
    ]
    response.value = response.value._replace(ids=ids, links=links)


def _take_shares_from_comments(
    submissions: Sequence[Submission], responses: Sequence[Response]
) -> None:
    for submission, response in zip(submissions, responses, strict=True):
        if response.subject.kind == "proportion" and response.is_empty:
            response.value = label_names(_comments(submission)[-1:], response.source)


def _comments(submission: Submission) -> list[object]:
    comments = submission.task.get("Comments")
    if not isinstance(comments, list):
        return [*split_choices(str(comments or ""), "#")]
    return [each.get("comment") if isinstance(each, dict) else each for each in comments]


FORMAT = Format("doccano", __name__, is_export, writes=IMPORTED_TASKS, writer=f"{__name__}.writer")
