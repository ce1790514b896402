"""Toloka's results: a row per answer, with `INPUT:`, `OUTPUT:`, `GOLDEN:` and `ASSIGNMENT:`."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from hashlib import blake2b

from crowdtk.data.answers import Revision
from crowdtk.errors import DataError, Source
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources import json_values as records
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.probe import Probe
from crowdtk.reading.sources.tables import Table
from crowdtk.tasks import SPANS
from crowdtk.text.times import between, shared_among, timestamp
from crowdtk.tools.export import Export, Submission
from crowdtk.tools.export.controls import Control, Rank, rank_of
from crowdtk.tools.export.fields import (
    folded,
    label_names,
    optional_column,
    prefixed,
    split_choices,
)
from crowdtk.tools.export.responses import Marked

_APPROVED = ("approved", "accepted")
_NO_VOTES = {"expired": "expired", "skipped": "skipped", "active": "draft"}
_JSON_STARTS = ('["', "[{", "[]", '{"')
_BETWEEN_STRINGS = re.compile(r"(?<!\\),")  # of an array, which has no brackets


def is_export(probe: Probe) -> bool:
    return any(re.match(r"(output|assignment):.", name) for name in folded(probe.columns))


def read(file: File, collector: Collector) -> None:
    table = Table(file)
    header, worker = file.source(table.header_line), table.named("ASSIGNMENT:worker_id")
    rows = list(table.records())
    pages = Counter(_assignment(row)["assignment_id"] for row, _ in rows)
    submissions, golds = [], {}
    for row, source in rows:
        inputs, assignment = prefixed(row, "INPUT:"), _assignment(row)
        # The assignment's id will not do: it names a page of tasks.
        item = assignment["task_id"] or _key(inputs, source)
        name = records.name(row[worker], "the worker_id", source)
        revision = _revision(assignment, pages, source)
        submissions.append(Submission(inputs, item, source, name))
        if reason := _NO_VOTES.get(assignment["status"].lower()):
            collector.account.skip(reason, source)
        else:
            submissions[-1].answers, submissions[-1].revision = prefixed(row, "OUTPUT:"), revision
        golden = {
            key.lower(): cell for key, cell in prefixed(row, "GOLDEN:").items() if cell.strip()
        }
        if golden and item not in golds:
            right = {
                key: golden[key.lower()]
                for key in prefixed(row, "OUTPUT:")
                if key.lower() in golden
            }
            golds[item] = Submission(inputs, item, source, None, right, gold=True, is_partial=True)
    outputs = prefixed({name: name for name in table.columns}, "OUTPUT:")
    if not outputs:
        raise DataError("there is no OUTPUT column", "download the pool's results", header)
    separator = collector.settings.choice_separator
    controls = [
        _control(name, [row[column].strip() for row, _ in rows], separator)
        for name, column in outputs.items()
    ]
    task_id, prefixes = optional_column(table, "ASSIGNMENT:task_id"), ("INPUT:", "OUTPUT:")
    submissions += golds.values()
    Export(submissions, collector, header, prefixes=prefixes, tool_id=task_id).read(controls)


def _assignment(row: Mapping[str, str]) -> Mapping[str, str]:
    cells = prefixed(row, "ASSIGNMENT:")
    return defaultdict(str, {name.lower(): cell.strip() for name, cell in cells.items()})


def _revision(assignment: Mapping[str, str], pages: Mapping[str, int], source: Source) -> Revision:
    status, page = assignment["status"].lower(), assignment["assignment_id"]
    if status not in ("", "submitted", "rejected", *_APPROVED, *_NO_VOTES):
        remedy = "make it SUBMITTED, APPROVED, REJECTED, EXPIRED or SKIPPED"
        raise DataError("this ASSIGNMENT:status is unknown", remedy, source)
    started, submitted = (timestamp(assignment[key]) for key in ("started", "submitted"))
    revision = Revision(
        page or None,
        submitted or started,
        rejected=status == "rejected",
        seconds=between(started, submitted),
        batch=assignment["pool_id"] or None,
        approved=status in _APPROVED,
    )
    return shared_among(revision, pages[page] if page else 1)


def _key(inputs: Mapping[str, str], source: Source) -> str:
    """An id that depends on the inputs alone, so that it is the same in every pool."""
    if not any(inputs.values()):
        remedy = "download the results with the task ID or the input data"
        raise DataError("nothing here tells which task was answered", remedy, source)
    if own := inputs.get("id", "").strip():
        return own
    return blake2b(records.line(sorted(inputs.items())), digest_size=6).hexdigest()


def _control(name: str, cells: Sequence[str], separator: str | None) -> Control:
    """An empty array is an empty cell, so only the whole column tells what that means."""
    structured = [cell for cell in cells if cell.startswith(_JSON_STARTS)]
    texts = [cell for cell in cells if cell and not cell.startswith(_JSON_STARTS)]
    has_spans = any('"offset"' in cell for cell in structured)
    is_array = separator is None and _are_arrays(set(texts))

    def value(cell: str, source: Source) -> list[str] | Marked:
        if has_spans:
            return _marked(_parsed(cell, source), source)
        if cell.lstrip().startswith(_JSON_STARTS):
            return _labels(_parsed(cell, source), source)
        parts = _BETWEEN_STRINGS.split(cell) if is_array else [cell]
        parts = [part.replace("\\,", ",") for part in parts]
        return [label for part in parts for label in split_choices(part, separator)]

    rank = rank_of(name, texts) if any(cells) else Rank.UNLIKELY
    return Control(name, value, rank, SPANS if has_spans else None)


def _are_arrays(cells: set[str]) -> bool:
    """Whether commas part labels. In `Yes, partly` and in `0,5` they are within one."""
    if any(re.search(r"(?<!\\), ", cell) for cell in cells):
        return False
    if all(re.fullmatch(r"-?\d+(,\d+)?", cell) for cell in cells):
        return False
    parts = Counter(part for cell in cells for part in set(_BETWEEN_STRINGS.split(cell)))
    return any(count > 1 for count in parts.values())


def _parsed(cell: str, source: Source) -> list[object]:
    """The TSV escapes the commas of JSON, and leaves out the brackets of a list of objects."""
    cell = cell.replace("\\,", ",").strip()
    parsed: list[object] = records.parse(cell if cell.startswith("[") else f"[{cell}]", source)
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
