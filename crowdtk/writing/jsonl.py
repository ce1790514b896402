"""Records as native JSONL, one on each line."""

from collections.abc import Sequence
from typing import Any, BinaryIO

import orjson

from crowdtk.data.columns import Column, ObjectColumn, ProbabilityColumn, Rows
from crowdtk.numeric.arrow import Array, from_bytes, from_numpy, from_texts
from crowdtk.writing import lines
from crowdtk.writing.batches import batches_of, order_of
from crowdtk.writing.output import Output
from crowdtk.writing.settings import OutputSettings


def write_questions(outputs: Sequence[Output], stream: BinaryIO, settings: OutputSettings) -> None:
    for batch in batches_of(outputs).batches:
        lines.write_lines([_lines(rows) for _, rows in batch], order_of(batch), stream)


def _lines(rows: Rows) -> Array:
    """Every record has the first field."""
    parts: list[Array | str] = []
    for name, column in rows.columns.items():
        is_stated = rows.stated.get(name)
        key = f"{',' if parts else '{'}{orjson.dumps(name).decode()}:"
        if is_stated is None or is_stated.all():
            parts += [key, *_cells(column)]
        elif is_stated.any():
            parts.append(lines.only_where(lines.joined([key, *_cells(column)]), is_stated))
    return lines.joined([*parts, "}\n"])


def _cells(column: Column) -> list[Array | str]:
    if isinstance(column, ObjectColumn):
        return [lines.spelled_objects(column, _spelled)]
    if isinstance(column, ProbabilityColumn):
        return [lines.spelled_probabilities(column.numbers)]
    is_listed = column.listed()
    keys = from_bytes([orjson.dumps(label) + b":" for label in column.labels])
    numbers = lines.spelled_probabilities(column.numbers[is_listed])
    entries = lines.joined([keys.take(from_numpy(is_listed.nonzero()[1])), numbers])
    return ["{", lines.joined_runs(entries, is_listed.sum(1), ","), "}"]


def _spelled(values: Sequence[Any]) -> Array:
    if set(map(type, values)) == {str} and b"\\" not in orjson.dumps(list(values)):  # no escapes
        return lines.joined(['"', from_texts(values), '"'])
    return from_bytes([orjson.dumps(each, option=orjson.OPT_SERIALIZE_NUMPY) for each in values])
