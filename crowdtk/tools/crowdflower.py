"""CrowdFlower, Figure Eight and Appen: the full report as CSV, and the JSON report.

Of the platform's own fields, only ids, flags and times are ever read. The rest, which hold each
worker's IP address and city, go no further than this module.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from crowdtk.data import records
from crowdtk.errors import DataError, Source
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources import json_values
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.probe import Probe
from crowdtk.reading.sources.tables import DelimitedText
from crowdtk.tools.export import Export, Submission
from crowdtk.tools.export.assignments import ColumnMap, Content, assignments
from crowdtk.tools.export.controls import Control, ControlOrder, priority_of
from crowdtk.tools.export.fields import (
    Rows,
    folded,
    label_names,
    objects_in,
    optional_column,
    optional_object,
    split_choices,
    varying,
)
from crowdtk.tools.export.responses import Response

_IP_ADDRESS = re.compile(r"\d{1,3}(\.\d{1,3}){3}|([0-9a-f]{0,4}:){3,7}[0-9a-f]{1,4}", re.IGNORECASE)
_ABOUT_GOLD = ("_gold", "_gold_reason")
_COLUMNS = ColumnMap(
    item="_unit_id",
    worker="_worker_id",
    assignment="_id",
    status="_tainted",
    statuses=dict.fromkeys(("false", "no", "0"), "submitted")
    | dict.fromkeys(("true", "yes", "1"), "tainted")
    | {"rejected": "rejected"},
    started="_started_at",
    submitted="_created_at",
    batch="_job_id",
    month_first=True,
)


def is_export(probe: Probe) -> bool:
    """Also one that has lost its header, so that no other reader's error quotes a worker's row."""
    results = (record.get("results") for record in probe.records)
    if any(isinstance(each, dict) and "judgments" in each for each in results):
        return True
    headless = len(probe.columns) > 5 and any(map(_IP_ADDRESS.fullmatch, probe.columns))
    return headless or not folded(probe.columns).isdisjoint(
        {"_unit_id", "_worker_id", "_tainted", "_ip"}
    )


def read(file: File, collector: Collector) -> None:
    unjudged: list[Submission] = []
    answered: dict[str, None] = {}  # the fields that the JSON report gives as answers
    rows: Rows
    if Probe(file).is_json:
        header, rows, unit = (
            file.source(),
            list(_judgments(file, answered, unjudged)),
            _COLUMNS.item,
        )
    else:
        table = DelimitedText(file)
        header, rows = file.source(table.header_line), _table_rows(table)
        unit = table.named(_COLUMNS.item)
    own = list(_job_fields({name: None for row, _ in rows for name in row}))
    names = [name for name in own if not _is_about_gold(name, own)]
    tested = {name: f"{name}_gold" for name in names if f"{name}_gold" in own}
    differing = list(answered) or varying(((row[unit], row) for row, _ in rows), names)
    inputs = [name for name in names if name not in differing and name not in tested]

    def content(row: dict[str, Any], _: Source) -> Content:
        gold = {name: row[key] for name, key in tested.items() if str(row.get(key) or "").strip()}
        return Content({name: row[name] for name in inputs if name in row}, _job_fields(row), gold)

    submissions = [*assignments(rows, _COLUMNS, content, collector), *unjudged]
    export = Export(submissions, collector, header, tool_id=unit)
    rest = [name for name in names if name not in (export.text_of(), *export.taken)]
    likely = differing or tested or rest or names
    if rows and not likely:
        raise DataError("no column could be the answer", "download the full report", header)
    separator = collector.settings.choice_separator or "\n"
    chosen = export.choose([_control(name, name in likely, rows, separator) for name in names])
    export.taken |= {each.name for each in chosen}
    for control in chosen:
        responses = export.responses(control)
        _drop_ambiguous_gold(responses, collector)
        export.deliver(responses, control)


def _table_rows(table: DelimitedText) -> Rows:
    if _COLUMNS.worker not in folded(table.columns):
        remedy = "download the full report, not the aggregated one"
        source = table.file.source(table.header_line)
        raise DataError("found no header with a _worker_id column", remedy, source)
    rows, address = list(table.records()), optional_column(table, "_ip")
    for row, source in rows:
        _check_in_place(row, address, source)
    return rows


def _judgments(
    file: File, answered: dict[str, None], unjudged: list[Submission]
) -> Iterator[tuple[dict[str, Any], Source]]:
    """The JSON report's judgments, as the rows that the CSV has for them."""
    for unit, source in json_values.objects(file):
        name = records.name(unit.get("id"), "the unit's 'id'", source)
        inputs = _job_fields(optional_object(unit, "data", source))
        results = records.expect(unit.get("results"), dict, "the unit's 'results'", source)
        if not (judgments := objects_in(results, "judgments", source)):
            unjudged.append(Submission(inputs, name, source))
        for each in judgments:
            answers = _job_fields(optional_object(each, "data", source))
            answered |= dict.fromkeys(answers)
            own = {"job_id": unit.get("job_id")} | each | {"unit_id": name}
            own |= {"tainted": "rejected"} if each.get("rejected") is True else {}
            yield {f"_{key}": value for key, value in own.items()} | inputs | answers, source


def _job_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name and not name.startswith("_")}


def _control(name: str, is_likely: bool, rows: Rows, separator: str) -> Control:
    def value(cell: object, source: Source) -> list[str]:
        return (
            split_choices(cell, separator) if isinstance(cell, str) else label_names(cell, source)
        )

    cells = (row.get(name) for row, _ in rows)
    return Control(name, value, priority_of(name, cells) if is_likely else ControlOrder.OTHER)


def _drop_ambiguous_gold(responses: Sequence[Response], collector: Collector) -> None:
    """A test question may accept any of several answers, and then it has no one truth."""
    several = [each for each in responses if isinstance(each.value, list) and len(each.value) > 1]
    if all(each.gold for each in several):
        for each in several:
            collector.account.skip("ambiguous gold", each.source)
            each.value = None


def _is_about_gold(name: str, columns: list[str]) -> bool:
    return any(name.endswith(end) and name.removesuffix(end) in columns for end in _ABOUT_GOLD)


def _check_in_place(row: dict[str, str], address: str, source: Source) -> None:
    """A row whose cells have slipped would pass the worker's address off as an id or a label."""
    if address not in row or _IP_ADDRESS.fullmatch(row[address].strip()):
        return
    if any(_IP_ADDRESS.fullmatch(cell.strip()) for cell in row.values()):
        cause = "this row has an IP address outside the _ip column"
        raise DataError(cause, "its cells have slipped: restore the missing or extra one", source)


FORMAT = Format("crowdflower", __name__, is_export)
