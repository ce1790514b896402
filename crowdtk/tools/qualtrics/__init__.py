"""Qualtrics: a row for each response to a survey, under two or three rows of headers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from crowdtk.errors import DataError, Source
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.probe import Probe
from crowdtk.reading.sources.tables import Table
from crowdtk.text.times import shared_among
from crowdtk.tools.export import Export, Submission
from crowdtk.tools.export.assignments import ColumnMap, Content, assignments
from crowdtk.tools.export.controls import Control, Priority, unknown
from crowdtk.tools.export.fields import Rows, label_names, split_at_commas, split_choices
from crowdtk.tools.qualtrics.header import Header, SurveyQuestion, is_header
from crowdtk.tools.qualtrics.items import choose_items

# Each type of response as the numeric export has it, in words, and what it means here.
_RESPONSE_TYPES = (
    ("0", "IP Address", "submitted"),
    ("1", "Survey Preview", "preview"),
    ("2", "Survey Test", "test"),
    ("4", "Imported", "submitted"),
    ("8", "Spam", "spam"),
    ("9", "Survey Preview Spam", "preview"),
    ("12", "Imported Spam", "spam"),
    ("16", "Offline", "submitted"),
    ("17", "Offline Survey Preview", "preview"),
    ("32", "EX", "submitted"),
    ("40", "EX Spam", "spam"),
    ("48", "EX Offline", "submitted"),
    ("256", "Synthetic", "synthetic"),
)
_COLUMNS = ColumnMap(
    worker="ResponseId",
    assignment="ResponseId",
    status="Status",
    statuses={name: meaning for *names, meaning in _RESPONSE_TYPES for name in names},
    started="StartDate",
    submitted="EndDate",
    seconds="Duration (in seconds)",
)
_SEEN_BUT_UNANSWERED = "-99"


def is_export(probe: Probe) -> bool:
    table = probe.table
    return table is not None and is_header([table.columns, *table.sample[:2]])


def read(file: File, collector: Collector) -> None:
    """Each question of the survey is an item, unless `--item-column` says that each row is."""
    table, settings = Table(file, header=False), collector.settings
    header, rows = _header_and_rows(table)
    fields = header.fields([*settings.columns.values(), *settings.keep_columns])

    def content(row: dict[str, Any], source: Source) -> Content:
        answers = {each.name: _labels(each, row, table, collector, source) for each in header.asked}
        return Content({name: row[name] for name in fields}, answers)

    responses = assignments(rows, _COLUMNS, content, collector)
    if settings.item_column:
        controls = [
            Control(each.name, label_names, Priority.UNLIKELY if each.is_typed else Priority.MAIN)
            for each in header.asked
            if each.name not in settings.columns.values() or each.name == settings.label_column
        ]
        if not fields:
            raise unknown("--item-column", settings.item_column, header.names, header.source)
        Export(responses, collector, header.source, metadata=fields).read(controls)
        return
    labels = {
        each.name: {label for one in responses for label in (one.answers or {}).get(each.name, ())}
        for each in header.asked
    }
    chosen = choose_items(header.asked, labels, settings, header.source)
    read_names = {each.name for items in chosen.values() for each in items.values()}
    unread = (each for each in header.asked if each.name not in read_names)
    export = Export(list(_by_item(responses, chosen)), collector, header.source)
    export.unread = {
        each.name: "free text" if each.is_typed else "see --wide-columns" for each in unread
    }
    export.read([Control(name, label_names, texts=["question"]) for name in chosen])


def _header_and_rows(table: Table) -> tuple[Header, Rows]:
    rows = [(cells, source) for cells, source in table.rows() if any(map(str.strip, cells))]
    starts = (at for at in range(len(rows)) if is_header([cells for cells, _ in rows[at : at + 3]]))
    if (start := next(starts, None)) is None:
        remedy = "export the responses again, and keep the rows of headers"
        raise DataError("found no header of a Qualtrics export", remedy, table.file.source(1))
    header = Header([cells for cells, _ in rows[start : start + 3]], rows[start][1])
    own = [cells for cells, _ in rows[start : start + header.height]]
    return header, [
        (header.record(cells, source), source) for cells, source in rows[start:] if cells not in own
    ]


def _labels(
    question: SurveyQuestion,
    row: Mapping[str, str],
    table: Table,
    collector: Collector,
    source: Source,
) -> list[str]:
    missing = collector.settings.missing or (_SEEN_BUT_UNANSWERED,)
    if question.boxes:
        unticked = ("", "0", *missing)
        return [label for name, label in question.boxes.items() if row[name] not in unticked]
    cell = row[question.name]
    if cell and cell in missing:
        collector.account.skip(f"unanswered ({cell})", source)
        return []
    is_decimal = table.delimiter == ";" and re.fullmatch(r"-?\d+,\d+", cell)
    if question.is_typed or is_decimal:
        return split_choices(cell, collector.settings.choice_separator)
    return split_at_commas(cell, collector.settings.choice_separator)


def _by_item(
    responses: Sequence[Submission], chosen: Mapping[str, Mapping[str, SurveyQuestion]]
) -> Iterator[Submission]:
    """Each item, and then the part of each response that is about it."""
    texts = {item: each.text for items in chosen.values() for item, each in items.items()}
    for item, text in texts.items() if responses else ():
        yield Submission({"question": text}, item, responses[0].source)
    for response in responses:
        given: dict[str, dict[str, list[str]]] = {}
        for name, items in chosen.items() if response.answers else ():
            for item, question in items.items():
                if labels := (response.answers or {})[question.name]:
                    given.setdefault(item, {})[name] = labels
        revision = response.revision and shared_among(response.revision, len(given) or 1)
        for item, answers in given.items():
            task = {**response.task, "question": texts[item]}
            yield replace(
                response,
                task=task,
                task_id=item,
                answers=answers,
                revision=revision,
                is_partial=True,
            )


FORMAT = Format("qualtrics", __name__, is_export)
