"""What each user entered on each page, from a saved state, a line of JSONL or a table's row."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from crowdtk.data import records
from crowdtk.data.answers import Revision
from crowdtk.errors import DataError, Source
from crowdtk.reading.sources import json_values
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.probe import Probe
from crowdtk.text.times import duration
from crowdtk.tools.export import Submission
from crowdtk.tools.export.fields import (
    objects_in,
    optional_column,
    optional_list,
    optional_object,
    without_point,
)
from crowdtk.tools.export.literals import printed_list

_SPANS = "span_annotation"  # version 1 has one scheme of spans, without a name
_TIME_SPENT = re.compile(r"(\d{1,9})d (\d{1,9})h (\d{1,9})m (\d{1,9})s")


class Page(NamedTuple):
    submission: Submission  # as yet without answers
    inputs: dict[str, dict[str, str]]  # by scheme, the value of each input that was filled
    spans: dict[str, list[dict[str, Any]]]  # by scheme
    clicks: Sequence[dict[str, Any]]


def pages_in(file: File, with_empty: bool) -> Iterator[Page]:
    """`with_empty` adds the pages that a user went past without entering anything."""
    table = Probe(file).table
    if table is not None:
        user = optional_column(table, "user_id")
        columns = table.named("instance_id"), table.named(user if user in table.columns else "user")
        text = optional_column(table, "displayed_text")
        yield from (_row(row, *columns, text, source) for row, source in table.records())
        return
    for record, source in json_values.objects(file):
        if "instance_id_to_label_to_value" in record:
            yield from _state(record, file.folder, with_empty, source)
        else:
            yield _instance(record, file.folder, source)


def _state(state: dict[str, Any], user: str, with_empty: bool, source: Source) -> Iterator[Page]:
    labels, spans, behaviour = (
        optional_object(state, f"instance_id_to_{key}", source)
        for key in ("label_to_value", "span_to_value", "behavioral_data")
    )
    for item in dict.fromkeys([*(_passed(state, source) if with_empty else ()), *labels, *spans]):
        within = source._replace(within=f"instance {item}")
        inputs: dict[str, Any] = defaultdict(dict)
        for label, value in _pairs(labels, item, within):
            inputs[str(label.get("schema"))][str(label.get("name"))] = value
        marked: dict[str, Any] = defaultdict(list)
        for span, value in _pairs(spans, item, within):
            marked[str(span.get("schema"))] += [span] if value else []
        submission = Submission({}, item, within, state.get("user_id", user))
        yield _page(submission, inputs, marked, optional_object(behaviour, item, within))


def _passed(state: dict[str, Any], source: Source) -> list[str]:
    """The pages before the user's current one, and that one too once they have finished."""
    order = optional_list(state, "instance_id_ordering", source)
    current = state.get("current_instance_index")
    is_over = re.search("done|poststudy", str(state.get("current_phase_and_page")), re.IGNORECASE)
    count = max(current + bool(is_over), 0) if isinstance(current, int) else 0
    return [records.name(each, "an instance's id", source) for each in order[:count]]


def _pairs(of: dict[str, Any], item: str, source: Source) -> Iterator[tuple[dict[str, Any], Any]]:
    for pair in optional_list(of, item, source):
        if not (isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], dict)):
            raise DataError("this is no pair of a label and a value", "save it again", source)
        yield pair[0], pair[1]


def _instance(record: dict[str, Any], user: str, source: Source) -> Page:
    key = "label_annotations" if "label_annotations" in record else "labels"
    inputs = records.expect(record.get(key), dict, repr(key), source)
    spans = optional_object(record, "spans", source)
    if record.get("span_annotations"):
        spans[_SPANS] = record["span_annotations"]
    task = {name: record[name] for name in ("displayed_text",) if name in record}
    item = record.get("instance_id", record.get("id"))
    submission = Submission(task, item, source, record.get("user_id", user))
    return _page(submission, inputs, spans, optional_object(record, "behavioral_data", source))


def _row(row: dict[str, str], item: str, user: str, text: str, source: Source) -> Page:
    inputs: dict[str, Any] = defaultdict(dict)
    spans: dict[str, Any] = defaultdict(list)
    for column, cell in row.items():
        scheme, _, name = column.partition(":::" if ":::" in column else ".")
        if name == "_spans":
            spans[scheme] = json_values.parse(cell or "[]", source)
        elif scheme == _SPANS and name:
            spans[scheme] += printed_list(cell, source)
        elif name[:1] not in "_":
            inputs[scheme][name] = without_point(cell.strip())
    task = {text: row[text]} if text in row else {}
    return _page(Submission(task, row[item], source, row[user]), inputs, spans, {})


def _page(
    submission: Submission,
    inputs: Mapping[str, Any],
    spans: Mapping[str, Any],
    behaviour: Mapping[str, Any],
) -> Page:
    source, submission.revision = submission.source, Revision(seconds=_seconds(behaviour))
    return Page(
        submission,
        {scheme: _filled(optional_object(inputs, scheme, source)) for scheme in inputs},
        {scheme: objects_in(spans, scheme, source) for scheme in spans},
        objects_in(behaviour, "annotation_changes", source),
    )


def _filled(inputs: Mapping[str, object]) -> dict[str, str]:
    """A Likert scale's `bad_text` is no grade."""
    return {
        name: str(value).strip() or name
        for name, value in inputs.items()
        if not (
            value is False or value in (None, "") or value == "false" != name or name == "bad_text"
        )
    }


def _seconds(behaviour: Mapping[str, Any]) -> float | None:
    if spent := _TIME_SPENT.search(str(behaviour.get("time_string"))):
        days, hours, minutes, seconds = map(int, spent.groups())
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    milliseconds = duration(behaviour.get("total_time_ms"))
    return milliseconds / 1000 if milliseconds else None
