"""Qualtrics: a row for each response to a survey, under two or three rows of headers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from crowdtk.data.account import Interpretation
from crowdtk.errors import DataError, Source
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.probe import Probe
from crowdtk.reading.sources.tables import DelimitedText
from crowdtk.tools.export import Export, Submission
from crowdtk.tools.export.assignments import ColumnMap, Content, assignments
from crowdtk.tools.export.controls import Control, ControlOrder, spelled, unknown
from crowdtk.tools.export.fields import Rows, label_names, split_at_commas, split_choices
from crowdtk.tools.qualtrics.header import Header, SurveyQuestion, is_header
from crowdtk.tools.qualtrics.items import choose_items
from crowdtk.tools.qualtrics.votes import Answers, add_votes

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
    table, settings = DelimitedText(file, header=False), collector.settings
    header, rows = _header_and_rows(table)
    fields = header.fields([*settings.columns.values(), *settings.keep_columns])

    def content(row: dict[str, str], _: Source) -> Content:
        return Content({name: row[name] for name in fields}, row)

    responses = []
    for each in assignments(rows, _COLUMNS, content, collector):
        if each.counts:
            responses.append(each)
        elif each.answers is not None:  # input.statuses rules it out
            collector.account.skip(each.withdrawn or "rejected", each.source)
    if settings.annotator_column:
        if (who := spelled(settings.annotator_column, fields)) is None:
            raise unknown("--annotator-column", settings.annotator_column, fields, header.source)
        responses = [replace(each, annotator=each.task[who]) for each in responses]
    answers = {each.name: _labels(each, responses, table, collector) for each in header.asked}
    read_as = _read_rows if settings.item_column else _read_columns
    read_as(header, responses, answers, collector)


def _read_columns(
    header: Header, responses: Sequence[Submission], answers: Answers, collector: Collector
) -> None:
    settings = collector.settings
    if settings.layout not in ("auto", "transposed") or settings.text_column:
        cause = "this survey has a column for each item, whose wording is its text"
        remedy = (
            "if each response is about one item, name its column with --item-column; "
            "to read it as any other table, add --from csv"
        )
        raise DataError(cause, remedy, header.source)
    labels = {name: {label for each in set(own) for label in each} for name, own in answers.items()}
    chosen = choose_items(header.asked, labels, settings, header.source)
    for question, items in chosen.items():
        add_votes(question, items, answers, responses, collector, header.source)
    names = {each.name: None for items in chosen.values() for each in items.values()}
    unread = {
        each.name: "free text" if each.is_typed else "see --wide-columns"
        for each in header.asked
        if each.name not in names and each.name != settings.annotator_column
    }
    roles = {"annotator": [settings.annotator_column or _COLUMNS.worker], "items": list(names)}
    collector.account.describe(header.source.file, Interpretation("transposed", roles, unread))


def _read_rows(
    header: Header, responses: Sequence[Submission], answers: Answers, collector: Collector
) -> None:
    settings = collector.settings
    if not header.fields([settings.item_column or ""]):
        raise unknown("--item-column", settings.item_column or "", header.names, header.source)
    for at, each in enumerate(responses):
        each.answers = {name: list(own[at]) for name, own in answers.items()}
    taken = {name for role, name in settings.columns.items() if role != "label"}
    controls = [
        Control(
            each.name, label_names, ControlOrder.UNLIKELY if each.is_typed else ControlOrder.MAIN
        )
        for each in header.asked
        if each.name not in taken
    ]
    Export(responses, collector, header.source, metadata=header.names).read(controls)


def _header_and_rows(table: DelimitedText) -> tuple[Header, Rows]:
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
    responses: Sequence[Submission],
    table: DelimitedText,
    collector: Collector,
) -> list[tuple[str, ...]]:
    """What each response chose."""
    rows, settings = [each.answers or {} for each in responses], collector.settings
    missing = {*(settings.missing or [_SEEN_BUT_UNANSWERED])} - {""}
    if question.boxes:
        unticked = {"", "0", *missing}
        return [
            tuple(label for name, label in question.boxes.items() if row[name] not in unticked)
            for row in rows
        ]

    @cache
    def labels(cell: str) -> tuple[str, ...]:
        is_decimal = table.delimiter == ";" and re.fullmatch(r"-?\d+,\d+", cell)
        split = split_choices if question.is_typed or is_decimal else split_at_commas
        return () if cell in missing else tuple(split(cell, settings.choice_separator))

    cells = [row[question.name] for row in rows]
    for cell in sorted(missing.intersection(cells)):
        places = [each.source for each, own in zip(responses, cells, strict=True) if own == cell]
        collector.account.skip_all(f"blank ({cell})", places)
    return list(map(labels, cells))


FORMAT = Format("qualtrics", __name__, is_export)
