"""Toloka's results: a row per answer, with `INPUT:`, `OUTPUT:`, `GOLDEN:` and `ASSIGNMENT:`."""

import re
from collections.abc import Mapping, Sequence
from hashlib import blake2b

from crowdtk.data import records
from crowdtk.errors import DataError, Source
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources import json_values
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.probe import Probe
from crowdtk.reading.sources.tables import DelimitedText
from crowdtk.tasks import SPANS
from crowdtk.tools.export import Export
from crowdtk.tools.export.assignments import ColumnMap, Content, assignments
from crowdtk.tools.export.controls import Control, ControlOrder, priority_of
from crowdtk.tools.export.fields import (
    folded,
    label_names,
    optional_column,
    prefixed,
    split_at_commas,
)
from crowdtk.tools.export.responses import Marked

_COLUMNS = ColumnMap(
    item="ASSIGNMENT:task_id",  # the assignment's id names a page of tasks
    worker="ASSIGNMENT:worker_id",
    assignment="ASSIGNMENT:assignment_id",
    status="ASSIGNMENT:status",
    statuses={
        "SUBMITTED": "submitted",
        "APPROVED": "approved",
        "ACCEPTED": "approved",
        "REJECTED": "rejected",
        "EXPIRED": "expired",
        "SKIPPED": "skipped",
        "ACTIVE": "draft",
    },
    started="ASSIGNMENT:started",
    submitted="ASSIGNMENT:submitted",
    batch="ASSIGNMENT:pool_id",
)
_JSON_STARTS = ('["', "[{", "[]", '{"')


def is_export(probe: Probe) -> bool:
    return any(re.match(r"(output|assignment):.", name) for name in folded(probe.columns))


def read(file: File, collector: Collector) -> None:
    table = DelimitedText(file)
    table.named(_COLUMNS.worker)
    header, task_id = file.source(table.header_line), optional_column(table, _COLUMNS.item)
    outputs = prefixed({name: name for name in table.columns}, "OUTPUT:")
    if not outputs:
        raise DataError("there is no OUTPUT column", "download the pool's results", header)
    golden = {name: optional_column(table, f"GOLDEN:{name}") for name in outputs}
    rows = list(table.records())
    for row, source in rows:
        row[task_id] = row.get(task_id, "").strip() or _key(prefixed(row, "INPUT:"), source)

    def content(row: dict[str, str], _: Source) -> Content:
        gold = {name: row[column] for name, column in golden.items() if row.get(column, "").strip()}
        return Content(prefixed(row, "INPUT:"), prefixed(row, "OUTPUT:"), gold)

    controls = [
        _control(
            name, [row[column].strip() for row, _ in rows], collector.settings.choice_separator
        )
        for name, column in outputs.items()
    ]
    submissions, prefixes = assignments(rows, _COLUMNS, content, collector), ("INPUT:", "OUTPUT:")
    Export(submissions, collector, header, prefixes=prefixes, tool_id=task_id).read(controls)


def _key(inputs: Mapping[str, str], source: Source) -> str:
    """An id that depends on the inputs alone, so that it is the same in every pool."""
    if not any(inputs.values()):
        remedy = "download the results with the task ID or the input data"
        raise DataError("nothing here tells which task was answered", remedy, source)
    if own := inputs.get("id", "").strip():
        return own
    return blake2b(json_values.line(sorted(inputs.items())), digest_size=6).hexdigest()


def _control(name: str, cells: Sequence[str], separator: str | None) -> Control:
    """An empty array is an empty cell, so only the whole column tells what that means."""
    structured = [cell for cell in cells if cell.startswith(_JSON_STARTS)]
    texts = [cell for cell in cells if cell and not cell.startswith(_JSON_STARTS)]
    has_spans = any('"offset"' in cell for cell in structured)

    def value(cell: str, source: Source) -> list[str] | Marked:
        if has_spans:
            return _marked(_parsed(cell, source), source)
        if cell.lstrip().startswith(_JSON_STARTS):
            return _labels(_parsed(cell, source), source)
        if not separator and re.fullmatch(r"-?\d+,\d+", cell.strip()):  # a decimal comma
            return [cell.strip()]
        return split_at_commas(cell, separator)

    priority = priority_of(name, texts) if any(cells) else ControlOrder.UNLIKELY
    return Control(name, value, priority, SPANS if has_spans else None)


def _parsed(cell: str, source: Source) -> list[object]:
    """The TSV escapes the commas of JSON, and leaves out the brackets of a list of objects."""
    cell = cell.replace("\\,", ",").strip()
    parsed: list[object] = json_values.parse(cell if cell.startswith("[") else f"[{cell}]", source)
    return parsed


def _labels(parsed: list[object], source: Source) -> list[str]:
    boxes = [each for each in parsed if isinstance(each, dict)]
    if boxes and all(isinstance(on, bool) for each in boxes for on in each.values()):
        return label_names([name for each in boxes for name, on in each.items() if on], source)
    return label_names(parsed, source)


def _marked(parsed: list[object], source: Source) -> Marked:
    spans = []
    for each in parsed:
        entry = records.expect(each, dict, "an entry of the output", source)
        span = records.span([entry.get(key) for key in ("offset", "length", "label")], source)
        spans.append(span._replace(end=span.start + span.end))
    return Marked(spans, utf16=True)


FORMAT = Format("toloka", __name__, is_export)
