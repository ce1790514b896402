"""Records as Parquet: the fields of JSONL, as typed columns.

The types follow from the task and not from the values, so a column that begins with nulls or empty
lists is as well typed as any other.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, BinaryIO

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from crowdtk.data.columns import (
    ByLabelColumn,
    Column,
    FieldType,
    ObjectColumn,
    ProbabilityColumn,
    Rows,
    as_written,
)
from crowdtk.errors import DataError
from crowdtk.numeric.arrow import Array, from_numpy
from crowdtk.writing.batches import Piece, batches_of, order_of
from crowdtk.writing.output import Output
from crowdtk.writing.question_columns import side_by_side
from crowdtk.writing.settings import OutputSettings

_GROUP_BYTES = 32 << 20
_MISFITS = (pa.ArrowException, OverflowError, TypeError, ValueError)
_PLAIN_TYPES = {str: pa.string(), float: pa.float64(), int: pa.int64(), bool: pa.bool_()}


def write_questions(outputs: Sequence[Output], stream: BinaryIO, settings: OutputSettings) -> None:
    first, metadata = outputs[0], dict(outputs[0].notice)
    if settings.questions == "columns" and first.question is not None:
        rows = side_by_side(outputs)
        types = {name: _inferred(each.tolist()) for name, each in rows.columns.items()}
        batches: Iterator[list[Piece]] = iter([[Piece(first, rows)]])
    else:
        samples, batches = batches_of(outputs)
        if clashing := _clashing(samples):
            samples = [_renamed(piece, clashing) for piece in samples]
            batches = ([_renamed(piece, clashing) for piece in batch] for batch in batches)
            # Only this tells such a column from one that lists the options.
            names = (pair for each in outputs for pair in each.task.columns.table_names.items())
            metadata |= {f"crowdtk.{new}": old for old, new in names if old in clashing}
        types = _types(samples, outputs)
    schema, group = pa.schema(types, metadata=metadata), []
    with pq.ParquetWriter(stream, schema) as writer:
        for batch in batches:
            table = pa.concat_tables(_table(rows, schema, first.notes) for _, rows in batch)
            order = order_of(batch)
            group.append(table if order is None else table.take(from_numpy(order)))
            if sum(each.nbytes for each in group) > _GROUP_BYTES:
                writer.write_table(pa.concat_tables(group))
                group.clear()
        if group:
            writer.write_table(pa.concat_tables(group))


def _clashing(samples: Sequence[Piece]) -> set[str]:
    """The fields that have several types, though a column can have only one."""
    types = defaultdict(set)
    for name, column in chain.from_iterable(rows.columns.items() for _, rows in samples):
        types[name].add(str(_type(column)))
    return {name for name, own in types.items() if len(own) > 1}


def _renamed(piece: Piece, clashing: set[str]) -> Piece:
    output, rows = piece
    new = {} if rows.item is None else output.task.columns.table_names
    columns = {new.get(n, n) if n in clashing else n: each for n, each in rows.columns.items()}
    return Piece(output, replace(rows, columns=columns))


def _types(samples: Sequence[Piece], outputs: Sequence[Output]) -> dict[str, Any]:
    types: dict[str, Any] = {}
    for name, column in chain.from_iterable(rows.columns.items() for _, rows in samples):
        if isinstance(column, ByLabelColumn):
            labels = [*(field.name for field in types.get(name, ())), *column.labels]
            types |= {name: pa.struct(dict.fromkeys(labels, pa.float64()))} if labels else {}
        else:
            types.setdefault(name, _type(column))
    kept: dict[str, list[Any]] = defaultdict(list)
    for each in chain.from_iterable(each.kept for each in outputs):
        kept[each.written_as] += each.values.values()
    types = {name: kind for name, kind in types.items() if name not in kept}
    return types | {name: _inferred(values) for name, values in kept.items()}


def _type(column: Column) -> Any:
    return _declared(column.type) if isinstance(column, ObjectColumn) else pa.float64()


def _declared(kind: FieldType) -> Any:
    if isinstance(kind, list):
        return pa.list_(_declared(kind[0]))
    if isinstance(kind, dict):
        return pa.struct({name: _declared(each) for name, each in kind.items()})
    return _PLAIN_TYPES[kind] if isinstance(kind, type) else pa.string()


def _inferred(values: list[Any]) -> Any:
    """Values of mixed types are written as text. So is an empty struct: Parquet has none."""
    try:
        kind = pa.array(values).type
    except _MISFITS:
        return pa.string()
    return pa.string() if pa.types.is_null(kind) or "struct<>" in str(kind) else kind


def _table(rows: Rows, schema: pa.Schema, notes: list[str]) -> pa.Table:
    arrays = []
    for field in schema:
        column = rows.columns.get(field.name)
        if isinstance(column, ObjectColumn):
            column = column.compact()
            array = _array(field, column.values, notes)
            arrays.append(array if column.codes is None else array.take(from_numpy(column.codes)))
        elif isinstance(column, ProbabilityColumn):
            arrays.append(from_numpy(as_written(column.numbers)))
        elif column is not None:
            numbers, is_listed = column.in_order([each.name for each in field.type])
            children = list(map(from_numpy, as_written(numbers).T, is_listed.T))
            arrays.append(pa.StructArray.from_arrays(children, fields=list(field.type)))
        else:
            arrays.append(pa.nulls(len(rows), field.type))
    return pa.Table.from_arrays(arrays, schema=schema)


def _array(field: pa.Field, values: Sequence[Any], notes: list[str]) -> Array:
    name, kind = field.name, field.type
    if kind == pa.string() and not set(map(type, values)) <= {str, type(None)}:
        notes.append(f"the column {name!r} holds values of several types, so it is written as text")
        values = [
            v if v is None or isinstance(v, str) else orjson.dumps(v).decode() for v in values
        ]
    try:
        return pa.array(values).cast(kind) if pa.types.is_integer(kind) else pa.array(values, kind)
    except _MISFITS:
        cause = f"the column {name!r} begins as {kind} and later holds another type"
        raise DataError(cause, "Parquet cannot hold that; use --to jsonl") from None
