"""Tables that are read a row at a time: tokens, spans, measurements and confidences."""

from collections.abc import Iterator
from typing import Any

from crowdtk.data import records
from crowdtk.data.account import Interpretation
from crowdtk.errors import DataError, Source
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout.row_shapes import JSON_FIELDS, fields_of, is_consensus
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources import json_values, jsonl
from crowdtk.reading.sources.columns import column_called, plain
from crowdtk.reading.sources.fields import FIELDS, MEASUREMENT_KINDS
from crowdtk.reading.sources.questions import Company, names_questions
from crowdtk.reading.sources.tables import DelimitedText

PROBABILITY = "p:"  # begins the name of a label's column of probabilities

_Record = tuple[dict[str, Any], Source]
_OF_A_SPAN = ("parts", "attributes")
_OF_A_ROW = {"label", "start", "end", "surface", "position", "token", "confidence", "gold"}
_OF_A_ROW.update(_OF_A_SPAN)
_LINKS = (*_OF_A_SPAN, "relations")  # a user's own column may have one of these names
_TOLD = ("item", "question", "annotator", "text", "label", "start", "end", "position", "token")


def read(table: DelimitedText, shape: str, collector: Collector) -> None:
    settings = collector.settings
    field_of = fields_of(table, settings)
    for column in (each for each in field_of if field_of[each] in _LINKS):
        if any(cell.strip()[:1] not in "[{" for cell in table.sample_of(column)):
            field_of[column] = ""
    for role, name in settings.columns.items():
        if role not in map(plain, table.columns):  # else the flag may be for another input
            table.named(name)
    rows = _rows(table, field_of, settings)
    has_questions = "question" in field_of.values() and (
        settings.question_column is not None
        or names_questions(
            (row for row, _ in _rows(table, field_of, settings)), Company.of(collector)
        )
    )
    if has_questions:
        rows = _by_question(rows, shape)
    elif shape != "records":
        rows = _grouped(rows, shape)
    jsonl.read_all(rows, collector, has_questions)
    if "word" in field_of.values() and len(collector.order) == 1 and not collector.has_items:
        collector.account.warn(
            f"{table.file.name} was read as labels of words in some texts; "
            "if the words themselves are the items, add --item-column word"
        )
    roles = {field: [column] for column, field in field_of.items() if field in _TOLD}
    unread = [
        each for each, field in field_of.items() if field not in {*FIELDS, *_OF_A_ROW, "choices"}
    ]
    unread = [each for each in unread if each not in ("", *settings.keep_columns)]
    reasons = {} if is_consensus(table) else dict.fromkeys(unread, "")
    layout = None if shape == "records" else shape
    collector.account.describe(table.file.name, Interpretation(layout, roles, reasons))


def _by_question(rows: Iterator[_Record], shape: str) -> Iterator[_Record]:
    """Each question has a shape of its own."""
    questions: dict[str | None, list[_Record]] = {}
    for row in rows:
        questions.setdefault(row[0].get("question"), []).append(row)
    for own in questions.values():
        said = {field for row, _ in own for field, cell in row.items() if cell is not None}
        if "position" in said:
            yield from _grouped(iter(own), "tokens")
        elif "start" in said or (shape == "spans" and "label" not in said):
            yield from _grouped(iter(own), "spans")
        else:
            yield from own


def _rows(
    table: DelimitedText, field_of: dict[str, str], settings: InputSettings
) -> Iterator[_Record]:
    """Each row as a record. An empty cell is a missing field."""
    kept = {name: column_called(name, table.columns) for name in settings.keep_columns}
    for row, source in table.records():
        record: dict[str, Any] = {"label": None}
        for column, cell in row.items():
            field = field_of[column]
            if not (cell.strip() or (cell and field in ("text", "token"))):
                continue
            if column.startswith(PROBABILITY):
                record.setdefault("probabilities", {})[column.removeprefix(PROBABILITY)] = cell
            elif field in JSON_FIELDS or field in _LINKS:
                record["label" if field == "choices" else field] = json_values.parse(cell, source)
            elif field in ("item", "annotator"):
                record[field] = cell.strip()
            else:
                record[field] = cell.lower() == "true" if field == "tied" else cell
        if "intervallow" in record:
            record["interval"] = record["intervallow"], record.get("intervalhigh")
        yield {name: row[each] for name, each in kept.items() if each is not None} | record, source


def _grouped(rows: Iterator[_Record], shape: str) -> Iterator[_Record]:
    """One record from all of an annotator's rows on an item, in whatever order they come."""
    groups: dict[tuple[str | None, str | None], list[_Record]] = {}
    for row, source in rows:
        if "item" not in row and not row.keys().isdisjoint(MEASUREMENT_KINDS):
            yield row, source
        elif "item" in row or "text" in row:
            key = row.get("item") or row["text"], row.get("annotator")
            groups.setdefault(key, []).append((row, source))
        else:
            raise DataError("this row has no item", "fill it in", source)
    has_crowd = any(annotator is not None for _, annotator in groups)
    for (_, annotator), group in groups.items():
        record = {f: cell for row, _ in group for f, cell in row.items() if f not in _OF_A_ROW}
        record.pop("probabilities", None)
        if shape == "tokens":
            _add_tokens(record, group)
        elif annotator is not None or not has_crowd:
            _add_spans(record, [(row, at) for row, at in group if row["label"] or "start" in row])
        yield record, group[0][1]


def _add_spans(record: dict[str, Any], group: list[_Record]) -> None:
    """A row holds the relations from its span, which name spans by their places in the group."""
    record["spans"], relations = [], []
    for position, (row, source) in enumerate(group):
        span = records.span(row, source)._asdict() | {x: row[x] for x in _OF_A_SPAN if x in row}
        record["spans"].append(span | {"text": None if "parts" in row else row.get("surface")})
        for each in records.sequence(row.get("relations", []), '"relations"', source):
            if isinstance(each, dict) and each.get("head") != position:
                remedy = "put the rows back in the order in which they were written"
                raise DataError("this row is not the head of its relation", remedy, source)
            relations.append(each)
    if relations:
        record["relations"] = relations


def _add_tokens(record: dict[str, Any], group: list[_Record]) -> None:
    placed = {}
    for row, source in group:
        if "position" in row or "token" in row:
            position = records.number(row.get("position"), "the position", source)
            if position in placed:
                raise DataError(f"position {position:g} is given twice", "remove one", source)
            placed[position] = row
    rows = [placed[position] for position in sorted(placed)]
    record["tokens"] = [row.get("token", "") for row in rows]
    if "annotator" in record or any(row["label"] for row in rows):
        record["labels"] = [row["label"] for row in rows]
    if rows and all("confidence" in row for row in rows) and "labels" in record:
        record["confidences"] = [row["confidence"] for row in rows]
