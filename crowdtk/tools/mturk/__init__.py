"""Mechanical Turk's batch results: a row per assignment, with `Input.*` and `Answer.*` columns."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from html.entities import html5
from typing import Any

from crowdtk.data import records
from crowdtk.errors import DataError, Source
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources import json_values
from crowdtk.reading.sources.columns import plain
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.probe import Probe
from crowdtk.reading.sources.tables import DelimitedText
from crowdtk.text.times import shared_among
from crowdtk.tools import crowd_forms
from crowdtk.tools.crowd_forms import Form
from crowdtk.tools.export import Export, Submission
from crowdtk.tools.export.assignments import ColumnMap, Content, assignments
from crowdtk.tools.export.controls import ControlOrder
from crowdtk.tools.export.fields import folded, optional_column, prefixed

_COLUMNS = ColumnMap(
    item="HITId",
    worker="WorkerId",
    assignment="AssignmentId",
    status="AssignmentStatus",
    statuses={"Submitted": "submitted", "Approved": "approved", "Rejected": "rejected"},
    submitted="SubmitTime",
    seconds="WorkTimeInSeconds",
    batch="RequesterAnnotation",
)
_ENTITY = re.compile(r"&#?\w{1,12};")
_NUMBERED = re.compile(r"(.*?\D)[_-]?(\d{1,4})")
_WIDGET_PARTS = ("label", "labels", "entities")  # of crowd-classifier and its relatives
_FLAGS = {"true": True, "false": False}
# Templates often record where the worker is, in hidden fields.
_WHEREABOUTS = re.compile(r"(worker|user|client|geo)?(ip(addr(ess)?)?|geolocation)")
_OFTEN_HIDDEN = re.compile(
    "(worker|user|client|geo)?(city|region|country)|submit(button)?|useragent|timestamp"
    "|(start|end|active|total|elapsed)time|time(spent|taken)|(assignment|worker|hit)id"
)


def is_export(probe: Probe) -> bool:
    names = folded(probe.columns)
    return "workerid" in map(plain, names) and any(name.startswith("answer.") for name in names)


def read(file: File, collector: Collector) -> None:
    table, settings = DelimitedText(file), collector.settings
    header, rows = file.source(table.header_line), list(_rows(table))
    buttons = _buttons([prefixed(row, "Answer.") for row, _ in rows])

    def content(row: dict[str, str], source: Source) -> Content:
        inputs = {name: _unescaped(cell) for name, cell in prefixed(row, "Input.").items()}
        return Content(inputs, _form(prefixed(row, "Answer."), buttons, source))

    submissions = assignments(rows, _COLUMNS, content, collector)
    crowd_forms.join_buttons(submissions, if_exclusive=True)
    if numbers := _item_numbers(submissions, [settings.label_column, *settings.questions]):
        collector.account.warn(f"{file.name}: each HIT is read as {len(numbers)} numbered items")
        submissions = [part for each in submissions for part in _split(each, numbers)]
    controls = [
        each._replace(priority=ControlOrder.UNLIKELY)
        if _is_hidden(each.name, submissions)
        else each
        for each in crowd_forms.controls(submissions, settings.choice_separator or "|")
    ]
    if submissions and not controls:
        raise DataError("no Answer column holds an answer", "download the batch's results", header)
    prefixes = ("Input.", "Answer.")
    Export(submissions, collector, header, prefixes=prefixes, tool_id="HITId").read(controls)


def _rows(table: DelimitedText) -> Iterator[tuple[dict[str, str], Source]]:
    table.named(_COLUMNS.worker)
    status, reject, note = (
        optional_column(table, name) for name in (_COLUMNS.status, "Reject", _COLUMNS.batch)
    )
    for row, source in table.records():
        if row.get(reject, "").strip():  # a rejection that has yet to be uploaded
            row[status] = "Rejected"
        batch = re.search(r"BatchId:(\d+)", row.get(note, ""))
        yield row | {note: batch[1] if batch else ""}, source


def _is_hidden(name: str, submissions: Sequence[Submission]) -> bool:
    """A form's own bookkeeping, or a field that only hands an input back."""
    echoes = ((each.answers or {}).get(name) == each.task.get(name, ()) for each in submissions)
    return bool(_OFTEN_HIDDEN.fullmatch(plain(name))) or all(echoes)


def _unescaped(cell: str) -> str:
    """Whole entities only: `html.unescape` would also change `?a=1&copy=2`."""
    return _ENTITY.sub(lambda match: _character(match[0]), cell)


def _character(entity: str) -> str:
    if re.fullmatch(r"&#\d+;", entity) and int(entity[2:-1]) < 0xA0:
        return chr(int(entity[2:-1]))  # HTML would drop or replace control characters
    return html.unescape(entity) if entity[1] == "#" else html5.get(entity[1:], entity)


def _buttons(rows: Sequence[Mapping[str, str]]) -> dict[str, tuple[str, str]]:
    """The question and the option of each `question.option` column of true and false.

    Either may hold dots. Columns that begin alike are one question if they exclude each other.
    """
    alike = defaultdict(list)
    for name in rows[0] if rows else ():
        values = {row[name].strip().lower() for row in rows}
        is_widget = name.rpartition(".")[2].lower() in _WIDGET_PARTS
        if "." in name[1:] and not is_widget and values <= {"", *_FLAGS}:
            alike[name[: name.index(".", 1)]].append(name)
    buttons = {}
    for start, names in alike.items():
        ticks = (sum(row[name].strip().lower() == "true" for name in names) for row in rows)
        are_exclusive = len(names) > 1 and max(ticks) == 1
        shared = Counter(head for name in names for head in _heads(name))
        for name in names:
            heads = [head for head in _heads(name) if shared[head] > 1] or _heads(name)
            is_loose = name.endswith(f".{crowd_forms.BUTTONS}")
            question = _heads(name)[-1] if is_loose else start if are_exclusive else heads[-1]
            buttons[name] = question, name[len(question) + 1 :]
    return buttons


def _heads(name: str) -> list[str]:
    return [name[: dot.start()] for dot in re.finditer(r"(?<=.)\.", name)]


def _form(cells: Mapping[str, str], buttons: Mapping[str, tuple[str, str]], source: Source) -> Form:
    """Each question's answer, whether crowd-form's JSON came whole or spread over columns."""
    form: Form = {}
    for name, cell in cells.items():
        question, _, part = name.rpartition(".")
        if name.lower() == "taskanswers":
            form |= _task_answers(cell, source)
        elif name in buttons:
            question, option = buttons[name]
            if cell.strip() and isinstance(form.setdefault(question, {}), dict):
                form[question][option] = _FLAGS[cell.strip().lower()]
        elif question and part.lower() in _WIDGET_PARTS:
            is_list = part.lower() != "label" and cell.lstrip().startswith("[")
            form[question] = {part.lower(): json_values.parse(cell, source) if is_list else cell}
        else:
            form[name] = cell
    return {name: each for name, each in form.items() if not _WHEREABOUTS.fullmatch(plain(name))}


def _task_answers(cell: str, source: Source) -> dict[str, Any]:
    parsed = json_values.parse(cell, source) if cell.strip() else {}
    first = parsed[0] if isinstance(parsed, list) and parsed else parsed
    return records.expect(first or {}, dict, "the content of Answer.taskAnswers", source)


def _item_numbers(submissions: Sequence[Submission], named: Sequence[str | None]) -> list[str]:
    """The numbers in `Input.text1`, `Answer.label1`, ..., where a HIT holds several items."""
    inputs = _by_stem({name for each in submissions for name in each.task})
    answers = {name for each in submissions for name in each.answers or ()}
    spellings = {plain(start + name) for name in answers for start in ("", "Answer.")}
    if any(plain(name) in spellings for name in named if name):
        return []
    alike = (each for each in _by_stem(answers).values() if each in inputs.values())
    most: set[str] = max(alike, key=len, default=set())
    return sorted(most, key=int)


def _by_stem(names: set[str]) -> dict[str, set[str]]:
    numbers: dict[str, set[str]] = {}
    for match in filter(None, map(_NUMBERED.fullmatch, sorted(names))):
        numbers.setdefault(match[1], set()).add(match[2])
    return {stem: each for stem, each in numbers.items() if len(each) > 1}


def _split(whole: Submission, numbers: Sequence[str]) -> Iterator[Submission]:
    inputs, answers = _by_number(whole.task), _by_number(whole.answers or {})
    # A batch's last HIT may not be full.
    filled = [number for number in numbers if any(inputs.get(number, {}).values())]
    for number in filled:
        yield replace(
            whole,
            task=inputs[number],
            task_id=whole.task_id and f"{whole.task_id}-{number}",
            answers=answers.get(number, {}),
            revision=whole.revision and shared_among(whole.revision, len(filled)),
        )


def _by_number(cells: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    parts: dict[str, dict[str, Any]] = {}
    for name, cell in cells.items():
        if match := _NUMBERED.fullmatch(name):
            parts.setdefault(match[2], {})[match[1]] = cell
    return parts


FORMAT = Format("mturk", __name__, is_export)
