"""Answers as Parquet: the fields of the JSONL records, as typed columns.

The types follow from the task and not from the values, so a column that begins with nulls or empty
lists is as well typed as any other.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from crowdtk.data.consensus import DECIMALS
from crowdtk.errors import DataError
from crowdtk.tasks import CHOICES, CLASSES, RATINGS, SPANS, TOKENS
from crowdtk.writing import class_rows
from crowdtk.writing.output import Output
from crowdtk.writing.question_columns import question_columns
from crowdtk.writing.records import Record, records
from crowdtk.writing.settings import OutputSettings

_GROUP_ROWS, _GROUP_NUMBERS = 20_000, 1_000_000  # a row group is held as Python objects
_MISFITS = (pa.ArrowException, OverflowError, TypeError, ValueError)


def write_questions(outputs: Sequence[Output], stream: BinaryIO, settings: OutputSettings) -> None:
    rows: Iterable[Record]
    metadata = dict(outputs[0].notice)
    if settings.questions == "columns" and outputs[0].question is not None:
        header, rows = question_columns(outputs)
        types = {name: _inferred([row.get(name) for row in rows]) for name in header}
    else:
        rows, types = records(outputs), _types(outputs)
        if "choices" in types and any(each.task is CHOICES for each in outputs):
            rows = map(_with_choices, rows)
            metadata["crowdtk.choices"] = "label"  # elsewhere, such a column lists the options
    schema = pa.schema(types, metadata=metadata)
    size = min(_GROUP_ROWS, _GROUP_NUMBERS // (1 + sum(len(each.labels) for each in outputs)) + 1)
    groups = (
        {name: [row.get(name) for row in group] for name in types}
        for group in _groups(iter(rows), size)
    )
    if class_rows.suit(outputs) and settings.questions == "rows":
        batches = class_rows.batches(outputs[0], _GROUP_NUMBERS)
        groups = (_class_columns(outputs[0], each) for each in batches)
    with pq.ParquetWriter(stream, schema) as writer:
        for group in groups:
            columns = [_column(name, types[name], group[name], outputs[0].notes) for name in types]
            writer.write_table(pa.Table.from_arrays(columns, schema=schema))


def _class_columns(output: Output, rows: class_rows.Rows) -> dict[str, Any]:
    """A consensus on classes, without a Python object for any number."""
    numbers = np.ascontiguousarray(rows.probabilities.round(DECIMALS).T)
    return {
        "item": rows.ids,
        "question": [output.question] * len(rows.ids),
        "text": rows.texts or [None] * len(rows.ids),
        "label": pa.array([*output.labels, None]).take(rows.label),
        "confidence": pa.array(rows.confidence.round(DECIMALS).ravel()),
        "probabilities": pa.StructArray.from_arrays(list(numbers), output.labels),
        "tied": pa.array(rows.tied > 0),
        **{each.written_as: own for each, own in zip(output.kept, rows.kept, strict=True)},
    }


def _types(outputs: Sequence[Output]) -> dict[str, Any]:
    first, text, number = outputs[0], pa.string(), pa.float64()
    tasks, is_scored = {each.task for each in outputs}, first.batches is not None
    types = {"item": text} | ({} if first.question is None else {"question": text})
    if first.annotators:
        types |= {"annotator": text, "gold": pa.bool_()}
    if SPANS in tasks or any(each.has_texts for each in outputs):
        types["text"] = text
    if kinds := [claim.kind for each in outputs for claim in each.measurements]:
        types |= {kind: number if kind == "proportion" else text for kind in kinds}
        types |= {"label": text, "value": number}
    if tasks & {CLASSES, RATINGS}:
        types["label"] = text
    if CHOICES in tasks:  # a column has one type
        types["choices" if "label" in types else "label"] = pa.list_(text)
    if RATINGS in tasks and not first.annotators:
        types |= {"value": number} | ({"interval": pa.list_(number)} if is_scored else {})
    if TOKENS in tasks:
        types |= {"tokens": pa.list_(text), "labels": pa.list_(text)}
    if SPANS in tasks:
        span = {"start": pa.int64(), "end": pa.int64(), "label": text}
        types["spans"] = pa.list_(pa.struct(span | ({"confidence": number} if is_scored else {})))
    return types | (_score_types(outputs) if is_scored else {}) | _kept_types(outputs)


def _score_types(outputs: Sequence[Output]) -> dict[str, Any]:
    number = pa.float64()
    types = {"confidence": number}
    classes = (each.labels for each in outputs if each.task in (CLASSES, CHOICES))
    if labels := dict.fromkeys(chain.from_iterable(classes), number):
        types["probabilities"] = pa.struct(labels)
    if any(each.task is TOKENS for each in outputs):
        types |= {"confidences": pa.list_(number), "span_confidences": pa.list_(number)}
    return types | {"tied": pa.bool_()}


def _kept_types(outputs: Sequence[Output]) -> dict[str, Any]:
    values: dict[str, list[Any]] = {}
    for column in chain.from_iterable(each.kept for each in outputs):
        values.setdefault(column.written_as, []).extend(column.values.values())
    return {name: _inferred(each) for name, each in values.items()}


def _inferred(values: list[Any]) -> Any:
    """Values of mixed types are written as text. So is an empty struct: Parquet has none."""
    try:
        kind = pa.array(values).type
    except _MISFITS:
        return pa.string()
    return pa.string() if pa.types.is_null(kind) or "struct<>" in str(kind) else kind


def _with_choices(record: Record) -> Record:
    if isinstance(record.get("label"), list):
        record["choices"] = record.pop("label")
    return record


def _groups(rows: Iterator[Record], size: int) -> Iterator[list[Record]]:
    while group := list(islice(rows, size)):
        yield group


def _column(name: str, kind: Any, values: Any, notes: list[str]) -> Any:
    if isinstance(values, pa.Array):
        return values
    if name == "tied" and kind == pa.bool_():
        values = list(map(bool, values))
    elif kind == pa.string() and not set(map(type, values)) <= {str, type(None)}:
        notes.append(f"the column {name!r} holds values of several types, so it is written as text")
        values = [
            v if v is None or isinstance(v, str) else orjson.dumps(v).decode() for v in values
        ]
    try:
        return pa.array(values).cast(kind) if pa.types.is_integer(kind) else pa.array(values, kind)
    except _MISFITS:
        cause = f"the column {name!r} begins as {kind} and later holds another type"
        raise DataError(cause, "Parquet cannot hold that; use --to jsonl") from None
