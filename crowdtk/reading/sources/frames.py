"""pandas, Polars and Arrow tables as grids, a column at a time."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crowdtk.errors import DataError, Source
from crowdtk.numeric.arrow import Array, to_numpy
from crowdtk.reading.layout.names import known_roles
from crowdtk.reading.sources.grid import Coded, Grid
from crowdtk.reading.sources.inputs import as_json
from crowdtk.reading.sources.nested import GrowingColumn, cell_of

_THREADED_ROWS = 50_000


def frame_grid(name: str, frame: Any) -> Grid:
    """A row's position, from 1, stands for its line."""
    columns = _pandas_columns(frame) if hasattr(frame, "index") else _arrow_columns(frame)
    if len({each for each, _ in columns}) < len(columns):
        raise DataError("two columns have the same name", "rename one", Source(name))
    cells = coded_columns([column for _, column in columns])
    named = {each: own for (each, _), own in zip(columns, cells, strict=True)}
    return Grid(name, named, np.arange(1, len(frame) + 1, dtype=np.int32), is_typed=True)


def coded_columns(columns: Sequence[Array | list[Any]]) -> list[Coded]:
    if not columns or len(columns[0]) < _THREADED_ROWS:
        return list(map(_coded, columns))
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(_coded, columns))


def python_values(column: Array) -> list[Any]:
    # Asking for dicts makes the conversion ten times slower, even where there are no maps.
    maps = "lossy" if "map<" in str(column.type) else None
    values: list[Any] = column.to_pylist(maps_as_pydicts=maps)
    return _without_bytes(values) if "binary" in str(column.type) else values


def names_items(columns: Sequence[str]) -> bool:
    """An index without a name counts only where no column tells the items apart."""
    return not known_roles(list(columns)).keys().isdisjoint(("item", "annotator"))


def _arrow_columns(frame: Any) -> list[tuple[str, Array]]:
    table = frame if isinstance(frame, pa.Table) else pa.table(frame)
    columns = zip(table.column_names, table.columns, strict=True)
    # pandas stores an index without a name under this one.
    return [("" if name == "__index_level_0__" else name, each) for name, each in columns]


def _pandas_columns(frame: Any) -> list[tuple[str, Array | list[Any]]]:
    index = frame.index
    levels = [each for each in index.names if each and each not in frame.columns]
    found = [(str(each), index.get_level_values(each)) for each in levels]
    if index.names == [None] and not names_items(list(map(_name, frame.columns))):
        is_counted = index.dtype.kind == "i" and (index == np.arange(len(index))).all()
        found += [("", index)] * (index.is_unique and not is_counted)
    found += [(_name(name), column) for name, column in frame.items()]
    return [(name, _from_pandas(column)) for name, column in found]


def _from_pandas(column: Any) -> Array | list[Any]:
    """Arrow has no column of mixed types, and would give every dict the keys of all the others."""
    from pandas.api.types import infer_dtype

    if infer_dtype(column) in ("string", "integer", "floating", "boolean"):
        with suppress(pa.ArrowException, OverflowError, TypeError):
            return pa.array(column, from_pandas=True)
    return list(column.astype(object).where(column.notna(), None))


def _name(name: Any) -> str:
    """A pandas column may have several levels."""
    return ".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)


def _coded(column: Array | list[Any]) -> Coded:
    if isinstance(column, list):
        return _merged(column)
    try:
        if pa.types.is_dictionary(column.type):  # its order is not that of first appearance
            column = column.cast(column.type.value_type)
        if pa.types.is_string_view(column.type):
            column = column.cast(pa.large_string())
        encoded = pc.dictionary_encode(column, null_encoding="encode")
    except pa.ArrowNotImplementedError:  # lists and objects have no hash
        return _merged(python_values(column))
    chunks = getattr(encoded, "chunks", [encoded])  # which share one dictionary
    if not len(column):
        return Coded(np.zeros(0, np.int32), [])
    codes = np.concatenate([to_numpy(each.indices) for each in chunks])
    distinct = python_values(chunks[-1].dictionary)
    if column.type in (pa.string(), pa.large_string()) and not column.null_count:
        return Coded(codes, distinct)
    if pa.types.is_integer(column.type):
        return Coded(codes, list(map(cell_of if column.null_count else str, distinct)), distinct)
    merged = _merged(distinct)
    return Coded(merged.codes[codes], merged.words, merged.values)


def _merged(values: list[Any]) -> Coded:
    """Values that a table would spell alike, such as 1 and 1.0, share a word."""
    grown = GrowingColumn()
    grown.add(range(len(values)), [each if type(each) is str else as_json(each) for each in values])
    return grown.coded(len(values))


def _without_bytes(value: Any) -> Any:
    """Some writers store text as plain bytes. Other bytes, such as a hash, become hex digits."""
    if isinstance(value, bytes):
        text = value.decode(errors="replace")
        return value.hex() if "\ufffd" in text else text
    if isinstance(value, dict):
        return {_without_bytes(key): _without_bytes(each) for key, each in value.items()}
    return list(map(_without_bytes, value)) if isinstance(value, list) else value
