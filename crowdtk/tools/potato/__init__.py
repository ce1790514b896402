"""potato: each user's saved state, or the annotated instances as JSONL or a table.

Every layout holds, for each scheme, the names and values of the form's inputs that were filled.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from crowdtk.data.answers import Revision
from crowdtk.errors import DataError, Source
from crowdtk.format import Format
from crowdtk.reading.account import listed
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources import json_values as records
from crowdtk.reading.sources.inputs import File, Folder
from crowdtk.reading.sources.probe import Probe
from crowdtk.tasks import RATINGS, SPANS
from crowdtk.text.times import duration
from crowdtk.tools.export import Export, Submission
from crowdtk.tools.export.controls import Control, Rank, rank_of
from crowdtk.tools.export.fields import (
    folded,
    label_names,
    objects_in,
    optional_column,
    optional_list,
    optional_object,
    without_point,
)
from crowdtk.tools.export.literals import printed_list
from crowdtk.tools.export.responses import Marked

_FILES = ("user_state", "annotated_instances")
_SPANS = "span_annotation"  # version 1 has one scheme of spans, without a name
_VALUE_INPUTS = ("slider", "number", "select-one", "text_box")  # whose name says nothing
_TICKS = re.compile(r"true|on|\d(,0)?|.*:::.*", re.IGNORECASE)  # a digit is a key binding
_SCALE_POINT = re.compile(r"scale_\d+")
_TIME_SPENT = re.compile(r"(\d{1,9})d (\d{1,9})h (\d{1,9})m (\d{1,9})s")
_BOOKKEEPING = ("annotation_order", "assigned_user_data", "task_assignment", "user_config")

_Inputs = dict[str, Any]  # by scheme: a list of spans, or the value of each input by its name


def is_export(probe: Probe) -> bool:
    names = folded(probe.columns)
    if "instance_id" in names and not names.isdisjoint(("user", "user_id")):
        is_dotted = probe.columns[:2] == ["instance_id", "user_id"] and len(names) > 2
        is_dotted &= all("." in name for name in probe.columns[2:])
        return is_dotted or any(":::" in name for name in names)
    return (
        not probe.keys.isdisjoint(("instance_id_to_label_to_value", "instance_id_ordering"))
        or {"label_annotations", "span_annotations"} <= probe.keys
        or {"instance_id", "user_id", "labels", "spans", "links"} <= probe.keys
    )


def is_output_folder(folder: Folder) -> bool:
    return any(file.stem in _FILES and is_export(Probe(file)) for file in folder.files)


def read(file: File, collector: Collector) -> None:
    _read([file], file.source(), collector)


def read_folder(folder: Folder, collector: Collector) -> None:
    """Beside the users' folders lies a file that repeats what is in them."""
    files = [file for file in folder.files if file.stem in _FILES]
    if not files:
        raise DataError("found no annotations", "pass potato's output folder", Source(folder.name))
    parents = {file.parts[:-2] for file in files if len(file.parts) > 1}
    others = [file for file in folder.files if file.stem not in (*_FILES, *_BOOKKEEPING)]
    if others:
        names = listed(file.name for file in others)
        collector.account.warn(f"not read: {names}; name a file of texts as an input of its own")
    own = [file for file in files if file.parts[:-1] not in parents]
    _read(own, Source(folder.name), collector)


def _read(files: Sequence[File], source: Source, collector: Collector) -> None:
    submissions = []
    for each in (each for file in files for each in _submissions(file)):
        if str(each.task_id).endswith(".html"):  # a page of consent or survey questions
            collector.account.skip("survey", each.source)
        else:
            submissions.append(each)
    controls = _controls(submissions)
    Export(submissions, collector, source, tool_id="instance_id", rates=True).read(controls)


def _submissions(file: File) -> Iterator[Submission]:
    table = Probe(file).table
    if table is not None:
        user = optional_column(table, "user_id")
        columns = table.named("instance_id"), table.named(user if user in table.columns else "user")
        text = optional_column(table, "displayed_text")
        yield from (_row(row, *columns, text, source) for row, source in table.records())
        return
    for record, source in records.objects(file):
        if "instance_id_to_label_to_value" in record:
            yield from _state(record, file.folder, source)
        else:
            yield _instance(record, file.folder, source)


def _state(state: dict[str, Any], user: str, source: Source) -> Iterator[Submission]:
    labels, spans, behaviour = (
        optional_object(state, f"instance_id_to_{key}", source)
        for key in ("label_to_value", "span_to_value", "behavioral_data")
    )
    for item in labels | spans:
        within = source._replace(within=f"instance {item}")
        inputs: _Inputs = defaultdict(dict)
        for label, value in _pairs(labels, item, within):
            inputs[str(label.get("schema"))][str(label.get("name"))] = value
        marked: _Inputs = defaultdict(list)
        for span, value in _pairs(spans, item, within):
            marked[str(span.get("schema"))] += [span] if value else []
        revision = _revision(optional_object(behaviour, item, within))
        who = state.get("user_id", user)
        yield Submission({}, item, within, who, {**inputs, **marked}, revision)


def _pairs(of: dict[str, Any], item: str, source: Source) -> Iterator[tuple[dict[str, Any], Any]]:
    for pair in optional_list(of, item, source):
        if not (isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], dict)):
            raise DataError("this is no pair of a label and a value", "save it again", source)
        yield pair[0], pair[1]


def _instance(record: dict[str, Any], user: str, source: Source) -> Submission:
    key = "label_annotations" if "label_annotations" in record else "labels"
    inputs = dict(records.expect(record.get(key), dict, repr(key), source))
    inputs |= optional_object(record, "spans", source)
    if record.get("span_annotations"):
        inputs[_SPANS] = objects_in(record, "span_annotations", source)
    task = {name: record[name] for name in ("displayed_text",) if name in record}
    revision = _revision(optional_object(record, "behavioral_data", source))
    item = record.get("instance_id", record.get("id"))
    return Submission(task, item, source, record.get("user_id", user), inputs, revision)


def _row(row: dict[str, str], item: str, user: str, text: str, source: Source) -> Submission:
    inputs: _Inputs = {}
    for column, cell in row.items():
        scheme, _, name = column.partition(":::" if ":::" in column else ".")
        if name == "_spans":
            inputs[scheme] = records.parse(cell or "[]", source)
        elif scheme == _SPANS and name:
            inputs.setdefault(scheme, []).extend(printed_list(cell, source))
        elif name[:1] not in "_" and cell.strip():
            inputs.setdefault(scheme, {})[name] = without_point(cell.strip())
    return Submission(
        {text: row[text]} if text in row else {}, row[item], source, row[user], inputs
    )


def _revision(behaviour: Mapping[str, Any]) -> Revision:
    if spent := _TIME_SPENT.search(str(behaviour.get("time_string"))):
        days, hours, minutes, seconds = map(int, spent.groups())
        return Revision(seconds=((days * 24 + hours) * 60 + minutes) * 60 + seconds)
    milliseconds = duration(behaviour.get("total_time_ms"))
    return Revision(seconds=milliseconds / 1000 if milliseconds else None)


def _controls(submissions: Sequence[Submission]) -> list[Control]:
    """Put each submission's answers under the questions that they answer, and list those.

    An input's name is the answer where it is a button. Otherwise its value is, as in a grid.
    """
    values = defaultdict(set)
    for scheme, name, value in (each for one in submissions for each in _filled(one)):
        values[scheme, name].add(value)
    typed = {
        scheme
        for (scheme, name), own in values.items()
        if name != "free_response"
        and (len(own) > 1 or not (own == {name} or _TICKS.fullmatch(min(own))))
    }
    given: dict[str, list[str]] = defaultdict(list)
    ratings: set[str] = set()
    spans: dict[str, None] = {}
    for submission in submissions:
        answers = {key: each for key, each in (submission.answers or {}).items() if _is_list(each)}
        spans |= dict.fromkeys(answers)
        for scheme, name, value in _filled(submission):
            question, label, is_rating = _answer(scheme, name, value, scheme in typed)
            answers.setdefault(question, []).append(label)
            given[question].append(label)
            ratings |= {question} if is_rating else set()
        submission.answers = answers
    return [
        *(Control(name, _marked, task=SPANS) for name in spans),
        *(_control(name, labels, name in ratings) for name, labels in given.items()),
    ]


def _is_list(value: object) -> bool:
    return isinstance(value, list)


def _filled(submission: Submission) -> Iterator[tuple[str, str, str]]:
    """The scheme, name and value of each input. A Likert scale's `bad_text` is no grade."""
    for scheme, inputs in (submission.answers or {}).items():
        if not _is_list(inputs):
            own = records.expect(inputs, dict, f"the scheme {scheme!r}", submission.source)
            for name, value in own.items():
                is_off = value is False or value in (None, "") or (value == "false" != name)
                if not is_off and name != "bad_text":
                    yield scheme, name, str(value).strip() or name


def _answer(scheme: str, name: str, value: str, is_typed: bool) -> tuple[str, str, bool]:
    """The question that an input answers, the label, and whether that is a grade."""
    if scheme == "slider":  # version 1 names them the other way round
        return name, value, True
    if name in _VALUE_INPUTS:
        return scheme, value, name in ("slider", "number")
    if _SCALE_POINT.fullmatch(name):
        return scheme, name.removeprefix("scale_"), True
    if is_typed or name == "free_response":
        return f"{scheme}.{name}", value, False
    return scheme, name, False


def _control(name: str, labels: Sequence[str], is_rating: bool) -> Control:
    rank = Rank.UNLIKELY if name.endswith(".free_response") else rank_of(name, labels)
    return Control(name, label_names, rank, RATINGS if is_rating else None)


def _marked(value: object, source: Source) -> Marked:
    spans, surfaces = [], []
    for each in objects_in({"spans": value}, "spans", source):
        label, surface = (
            each.get("annotation", each.get("name")),
            each.get("span", each.get("text")),
        )
        spans.append(records.span([each.get("start"), each.get("end"), label], source))
        surfaces.append(surface if isinstance(surface, str) and surface else None)
    return Marked(spans, surfaces)


FORMAT = Format("potato", __name__, is_export, is_output_folder)
