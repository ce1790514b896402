"""CrowdFlower, Figure Eight and Appen: the full report as CSV, and the JSON report.

Of the platform's own fields, only ids, flags and times are ever read. The rest, which hold each
worker's IP address and city, go no further than `_rows` and `_units`.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from crowdtk.data.answers import Revision
from crowdtk.errors import DataError, Source
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources import json_values as records
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.probe import Probe
from crowdtk.reading.sources.tables import Table
from crowdtk.text.times import between, shared_among, timestamp
from crowdtk.tools.export import Export, Submission
from crowdtk.tools.export.controls import Control, Rank, rank_of
from crowdtk.tools.export.fields import (
    folded,
    label_names,
    objects_in,
    optional_column,
    optional_name,
    optional_object,
    split_choices,
    varying,
    without_point,
)
from crowdtk.tools.export.responses import Response

_IP_ADDRESS = re.compile(r"\d{1,3}(\.\d{1,3}){3}|([0-9a-f]{0,4}:){3,7}[0-9a-f]{1,4}", re.IGNORECASE)
_ABOUT_GOLD = ("_gold", "_gold_reason")
_OWN_FIELDS = ("id", "created_at", "started_at", "job_id")


class _Judgment(NamedTuple):
    unit: str
    worker: str | None  # None for a unit that nobody has judged
    tainted: bool
    cells: dict[str, Any]  # the job's own fields: inputs, answers and gold, all unprefixed
    revision: Revision
    source: Source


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
    answered: dict[str, None] = {}  # the fields that are known to be answers
    if Probe(file).is_json:
        header, judgments = file.source(), list(_units(file, answered))
    else:
        table = Table(file)
        header, judgments = file.source(table.header_line), list(_rows(table))
    own = list({name: None for each in judgments for name in each.cells})
    names = [name for name in own if not _is_about_gold(name, own)]
    tested = [name for name in names if f"{name}_gold" in own]
    differing = list(answered) or varying(((each.unit, each.cells) for each in judgments), names)
    inputs = [name for name in names if name not in differing and name not in tested]
    export = Export(_submissions(judgments, inputs), collector, header, tool_id="_unit_id")
    rest = [name for name in names if name not in (export.text_of(), *export.taken)]
    is_unanswered = not any(each.worker for each in judgments)
    likely = [] if is_unanswered else differing or tested or rest or names
    separator = collector.settings.choice_separator or "\n"
    controls = [_control(name, name in likely, judgments, separator) for name in names]
    if not likely and not is_unanswered:
        raise DataError("no column could be the answer", "download the full report", header)
    chosen = export.choose(controls)
    export.taken |= {each.name for each in chosen}
    for control in chosen:
        responses = export.responses(control)
        _drop_ambiguous_gold(responses, collector)
        export.deliver(responses, control)


def _rows(table: Table) -> Iterator[_Judgment]:
    worker, tainted = optional_column(table, "_worker_id"), optional_column(table, "_tainted")
    if worker not in table.columns:
        remedy = "download the full report, not the aggregated one"
        source = table.file.source(table.header_line)
        raise DataError("found no header with a _worker_id column", remedy, source)
    unit, address = table.named("_unit_id"), optional_column(table, "_ip")
    platform = {key: optional_column(table, f"_{key}") for key in _OWN_FIELDS}
    for row, source in table.records():
        _check_in_place(row, address, source)
        yield _Judgment(
            without_point(records.name(row[unit], unit, source)),
            without_point(records.name(row[worker], worker, source)),
            _is_true(row.get(tainted, ""), tainted, source),
            _job_fields(row),
            _revision({key: row.get(column) for key, column in platform.items()}, source),
            source,
        )


def _units(file: File, answered: dict[str, None]) -> Iterator[_Judgment]:
    for unit, source in records.objects(file):
        name = records.name(unit.get("id"), "the unit's 'id'", source)
        inputs = _job_fields(optional_object(unit, "data", source))
        results = records.expect(unit.get("results"), dict, "the unit's 'results'", source)
        judgments = objects_in(results, "judgments", source)
        if not judgments:
            yield _Judgment(name, None, False, inputs, Revision(), source)
        for each in judgments:
            answers = _job_fields(optional_object(each, "data", source))
            answered |= dict.fromkeys(answers)
            revision = _revision({"job_id": unit.get("job_id")} | each, source)
            yield _Judgment(
                name,
                records.name(each.get("worker_id"), "a judgment's 'worker_id'", source),
                each.get("tainted") is True,
                inputs | answers,
                revision._replace(rejected=each.get("rejected") is True),
                source,
            )


def _job_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name and not name.startswith("_")}


def _revision(own: Mapping[str, Any], source: Source) -> Revision:
    started, time = (timestamp(own.get(key), True) for key in ("started_at", "created_at"))
    number, job = (optional_name(own.get(key), repr(key), source) for key in ("id", "job_id"))
    return Revision(number, time, seconds=between(started, time), batch=job)


def _submissions(judgments: Sequence[_Judgment], inputs: Sequence[str]) -> list[Submission]:
    """Each judgment, then the gold of each test question. A page's judgments share their times."""
    pages = Counter((each.worker, each.revision.time) for each in judgments)
    submissions, golds = [], {}
    for unit, worker, tainted, cells, revision, source in judgments:
        task = {name: cells[name] for name in inputs if name in cells}
        submissions.append(Submission(task, unit, source, worker, cells if worker else None))
        submissions[-1].revision = shared_among(revision, pages[worker, revision.time])
        submissions[-1].withdrawn = "tainted" if tainted else None
        stated = (
            name for name in cells if name.endswith("_gold") and str(cells[name] or "").strip()
        )
        right = {name.removesuffix("_gold"): cells[name] for name in stated}
        if right and unit not in golds:
            golds[unit] = Submission(task, unit, source, None, right, gold=True, is_partial=True)
    return [*submissions, *golds.values()]


def _control(name: str, is_likely: bool, judgments: Sequence[_Judgment], separator: str) -> Control:
    def value(cell: object, source: Source) -> list[str]:
        return (
            split_choices(cell, separator) if isinstance(cell, str) else label_names(cell, source)
        )

    cells = (each.cells.get(name) for each in judgments)
    return Control(name, value, rank_of(name, cells) if is_likely else Rank.OTHER)


def _drop_ambiguous_gold(responses: Sequence[Response], collector: Collector) -> None:
    """A test question may accept any of several answers, and then it has no one truth."""
    several = [each for each in responses if isinstance(each.value, list) and len(each.value) > 1]
    if all(each.gold for each in several):
        for each in several:
            collector.account.skip("ambiguous gold", each.source)
            each.value = None


def _is_about_gold(name: str, columns: list[str]) -> bool:
    return any(name.endswith(end) and name.removesuffix(end) in columns for end in _ABOUT_GOLD)


def _is_true(cell: str, column: str, source: Source) -> bool:
    flag = cell.strip().lower()
    if flag not in ("", "true", "false", "1", "0", "yes", "no"):
        raise DataError(f"{column} is neither true nor false", "check this row's cells", source)
    return flag in ("true", "1", "yes")


def _check_in_place(row: dict[str, str], address: str, source: Source) -> None:
    """A row whose cells have slipped would pass the worker's address off as an id or a label."""
    if address not in row or _IP_ADDRESS.fullmatch(row[address].strip()):
        return
    if any(_IP_ADDRESS.fullmatch(cell.strip()) for cell in row.values()):
        cause = "this row has an IP address outside the _ip column"
        raise DataError(cause, "its cells have slipped: restore the missing or extra one", source)


FORMAT = Format("crowdflower", __name__, is_export)
