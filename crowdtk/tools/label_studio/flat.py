"""JSON-MIN and CSV: a row per annotation, with the task's data and the controls side by side."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from typing import Any

from crowdtk.data.account import listed
from crowdtk.errors import DataError, Source
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources import json_values as records
from crowdtk.reading.sources.inputs import File
from crowdtk.tools.export import Export, Submission, controls
from crowdtk.tools.export.controls import Control, ControlOrder
from crowdtk.tools.export.fields import (
    Rows,
    label_names,
    split_choices,
    varying,
    without_point,
)
from crowdtk.tools.export.responses import Given
from crowdtk.tools.label_studio import results
from crowdtk.tools.label_studio.project import ControlTag, Project, revision_of
from crowdtk.tools.label_studio.results import CHOICES, SPANS, kind_of
from crowdtk.tools.subjects import FIELD, TASK_FIELDS

_BOOKKEEPING = frozenset(
    ["id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"]
) | {"history", "", "unnamed: 0"}
_RESULTS_IN_CELL = re.compile(r'\s*\[?\s*\{\s*"')
_RENAMED_DATA = "_data_"  # CSV's prefix for a data key that is also a control's name


def read_rows(found: Rows, file: File, collector: Collector, is_csv: bool) -> None:
    """In a CSV, a data field called `id` takes the place of the task's id."""
    rows = []
    for cells, source in found:
        row = {_key(name): cell for name, cell in cells.items()}
        if _whole(row.get("id")) in (None, "") and _whole(row.get("annotator")) in (None, ""):
            collector.account.skip("empty", source)
        else:
            rows.append((row, source))
    names = list({name: None for row, _ in rows for name in row if name not in _BOOKKEEPING})
    answered = [(row, source) for row, source in rows if _is_answered(row)]
    kinds = _evident_controls(answered, names)
    submissions = [_submission(*each, _BOOKKEEPING | kinds.keys()) for each in rows]
    export = Export(submissions, collector, file.source(), copied=True)
    priorities = _priorities(answered, kinds, export, collector, is_csv) if answered else {}
    usable = [name for name in names if kinds.get(name, CHOICES)]
    found_controls = [
        _control(name, kinds.get(name) or CHOICES, priorities.get(name, ControlOrder.OTHER))
        for name in usable
    ]
    if answered and not kinds and not priorities:  # nobody marked anything
        found_controls.append(_control("label", SPANS, ControlOrder.MAIN))
    unusable = {name: "results of another type" for name, kind in kinds.items() if not kind}
    chosen = export.choose(found_controls, unusable)
    export.taken |= {each.name for each in chosen}
    _deliver(export, chosen, kinds, collector, is_csv)


def _deliver(
    export: Export,
    chosen: Sequence[Control],
    kinds: dict[str, str | None],
    collector: Collector,
    is_csv: bool,
) -> None:
    project, names = Project.of(collector.origin), {each.name for each in chosen}
    for control in chosen:
        responses = export.responses(control)
        key = (export.text or "text").removeprefix(_RENAMED_DATA)
        if control.name and responses:
            tag = ControlTag(control.name, key, key, kinds.get(control.name) or CHOICES)
            project.tags.setdefault(responses[0].question or "", tuple(tag))
        for each, response in zip(export.submissions, responses, strict=True):
            data = {name: cell for name, cell in each.task.items() if name not in names}
            data = {name.removeprefix(_RENAMED_DATA): cell for name, cell in data.items()}
            if response.subject.kind == "item":
                project.remember(response.subject.name, data, id=None if is_csv else each.task_id)
            if str(each.annotator).isdecimal() and len(str(each.annotator)) < 10:
                project.users[str(each.annotator)] = int(str(each.annotator))
        export.deliver(responses, control)
    project.save(collector.origin)


def _submission(row: dict[str, Any], source: Source, not_data: frozenset[str]) -> Submission:
    data = {name: row[name] for name in row if name not in not_data}
    submission = Submission(data, _whole(row.get("id")), source)
    if _is_answered(row):
        submission.annotator, submission.answers = _whole(row.get("annotator")), row
        submission.revision = revision_of(row, _whole(row.get("annotation_id")), source)
    return submission


def _key(name: str) -> str:
    return name.lower() if name.lower() in _BOOKKEEPING else name


def _is_answered(row: dict[str, Any]) -> bool:
    """A task that nobody has annotated has a row too."""
    return any(row.get(key) not in (None, "", "None") for key in ("annotator", "annotation_id"))


def _whole(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    return None if cell == "None" else without_point(cell)


def _results(cell: object, source: Source) -> list[dict[str, Any]] | None:
    """The cell's result values, unless it is a bare label."""
    if isinstance(cell, str) and _RESULTS_IN_CELL.match(cell):
        cell = records.parse(cell, source)
    values: list[Any] = cell if isinstance(cell, list) else [cell]
    return values if values and all(isinstance(each, dict) for each in values) else None


def _evident_controls(rows: Rows, names: Sequence[str]) -> dict[str, str | None]:
    """Each field that holds results or differs between a task's annotators, and its kind."""
    kinds: dict[str, str | None] = {}
    # A second round's rows differ in our own fields from the first round's with the same `id`.
    ours = TASK_FIELDS if FIELD in names else ()
    keyed = ((str(row.get("id")), row) for row, _ in rows)
    differing = set(varying(keyed, [name for name in names if name not in ours]))
    for name in names:
        for row, source in rows:
            try:
                found = _results(row.get(name), source)
            except DataError:  # a text may begin like JSON
                continue
            is_labelled = any(key.endswith("labels") for key in found[0]) if found else False
            if found and (kind_of(found[0]) or is_labelled or name in differing):
                kinds[name] = kind_of(found[0])
                break
        else:
            if name in differing:
                kinds[name] = CHOICES
    return kinds


def _unanimous_controls(rows: Rows, export: Export) -> list[str]:
    """The fields that could be the answer where no two annotators of a task differ."""
    taken = {export.text_of(), *export.taken}
    free = [name for name in export.fields if name not in taken]
    free = [name for name in free if not name.startswith(_RENAMED_DATA)]
    between = {name for keys in _after_the_id(rows) for name in keys}
    return [name for name in free if name in between] if between else free


def _priority(name: str, kind: str, rows: Rows) -> ControlOrder:
    """A TextArea's cell looks like a single choice's, but for its content."""
    cells = (row.get(name) for row, _ in rows)
    labels = (cell for cell in cells if not _RESULTS_IN_CELL.match(str(cell)))
    return (
        controls.priority_of(name, labels)
        if kind == CHOICES
        else results.control(name, kind).priority
    )


def _control(name: str, kind: str, priority: ControlOrder) -> Control:
    whole = results.control(name, kind)

    def value(cell: object, source: Source) -> Given:
        found = _results(cell, source)
        if found is None and kind != SPANS:
            return split_choices(cell, None) if isinstance(cell, str) else label_names(cell, source)
        if found is None and cell not in (None, "", [], "[]"):
            raise DataError("this answer is no list of spans", "export the project again", source)
        return whole.value(found, source)

    return whole._replace(value=value, priority=priority)


def _priorities(
    rows: Rows, kinds: dict[str, str | None], export: Export, collector: Collector, is_csv: bool
) -> dict[str, ControlOrder]:
    """A control on which all agree looks like data, unless JSON-MIN puts it after another."""
    priorities = {name: _priority(name, kind, rows) for name, kind in kinds.items() if kind}
    unanimous = _unanimous_controls(rows, export)
    if None not in kinds.values() and set(priorities.values()) <= {ControlOrder.UNLIKELY}:
        return priorities | dict.fromkeys(unanimous, ControlOrder.MAIN)
    orders = () if is_csv else _after_the_id(rows)
    later = {name for keys in orders for name in dropwhile(lambda key: key not in kinds, keys)}
    unclear = [name for name in unanimous if name not in later]
    if unclear and "*" in collector.settings.questions:
        collector.account.warn(
            f"no two annotators differ in {listed(unclear)}, which was therefore taken for the "
            "tasks' data; if it is a control, name it in --questions"
        )
    priority = ControlOrder.SIDE if collector.settings.questions else ControlOrder.UNLIKELY
    return priorities | {name: priority for name in unanimous if name in later}


def _after_the_id(rows: Rows) -> set[tuple[str, ...]]:
    """JSON-MIN writes the controls between `id` and `annotator`, and the data before them."""
    orders = {tuple(row) for row, _ in rows if "id" in row and "annotator" in row}
    return {keys[keys.index("id") + 1 : keys.index("annotator")] for keys in orders}
