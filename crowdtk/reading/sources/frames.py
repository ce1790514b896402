"""pandas, Polars and Arrow tables as grids, a column at a time."""

from typing import Any

import numpy as np

from crowdtk.errors import DataError, Source
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.layout.names import known_roles
from crowdtk.reading.sources.grid import Coded, Grid
from crowdtk.reading.sources.inputs import as_json
from crowdtk.reading.sources.nested import GrowingColumn, cell_of


def frame_grid(name: str, frame: Any) -> Grid:
    """A row's position, from 1, stands for its line."""
    columns = _columns(frame)
    if len({each for each, _ in columns}) < len(columns):
        raise DataError("two columns have the same name", "rename one", Source(name))
    coded = {each: _coded(column) for each, column in columns}
    return Grid(name, coded, np.arange(1, len(frame) + 1, dtype=np.int32), is_typed=True)


def is_flat(grid: Grid) -> bool:
    """Whether no cell holds an object, or a list of them."""
    values = (value for column in grid.columns.values() for value in column.values or ())
    held = (each for each in values if isinstance(each, list | dict) and each)
    return not any(
        isinstance(each, dict) or isinstance(each[0], dict | list | tuple) for each in held
    )


def grid_records(grid: Grid, rows: Ints | slice = slice(None)) -> list[dict[str, Any]]:
    """Those rows as records. A field without a value is left out, but for an answer's."""
    columns = (
        map((cells.values or cells.words).__getitem__, cells.codes[rows].tolist())
        for cells in grid.columns.values()
    )
    records = (zip(grid.columns, row, strict=True) for row in zip(*columns, strict=True))
    return [
        {key: each for key, each in own if each is not None or key == "label"} for own in records
    ]


def _columns(frame: Any) -> list[tuple[str, Any]]:
    if hasattr(frame, "column_names"):  # Arrow
        columns = zip(frame.column_names, frame.columns, strict=True)
        # pandas stores an index without a name under this one.
        return [("" if name == "__index_level_0__" else name, each) for name, each in columns]
    if not hasattr(frame, "index"):  # Polars
        return [(name, frame[name]) for name in frame.columns]
    levels = [each for each in frame.index.names if each and each not in frame.columns]
    found = [(str(each), frame.index.get_level_values(each)) for each in levels]
    # An index without a name counts where it is all that tells the items apart.
    index, roles = frame.index, known_roles(list(map(_name, frame.columns)))
    if index.names == [None] and roles.keys().isdisjoint(("item", "annotator")):
        is_counted = index.dtype.kind == "i" and (index == np.arange(len(index))).all()
        found += [("", index)] * (index.is_unique and not is_counted)
    return found + [(_name(name), column) for name, column in frame.items()]


def _name(name: Any) -> str:
    """A pandas column may have several levels."""
    return ".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)


def _coded(column: Any) -> Coded:
    try:
        codes, distinct = _factorised(column)
    except (TypeError, NotImplementedError):  # lists and objects have no hash
        codes, distinct = np.arange(len(column)), _listed(column)
    if codes.min(initial=0) < 0:
        codes, distinct = np.where(codes < 0, len(distinct), codes), [*distinct, None]
    if set(map(type, distinct)) <= {int, type(None)}:
        return Coded(codes.astype(np.int32), list(map(cell_of, distinct)), distinct)
    grown = GrowingColumn()
    grown.add(0, [each if type(each) is str else as_json(each) for each in distinct])
    merged = grown.coded(len(distinct))
    return Coded(merged.codes[codes], merged.words, merged.values)


def _factorised(column: Any) -> tuple[Any, list[Any]]:
    """[rows] Codes, with -1 for no value, and the values that they stand for."""
    if hasattr(column, "factorize"):
        codes, distinct = column.factorize()
        return codes, distinct.tolist()
    if hasattr(column, "dictionary_encode"):
        encoded = column.combine_chunks().dictionary_encode()
        return encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary.to_pylist()
    values = column.to_list()
    if not column.dtype.is_integer():  # the caller merges all other values
        return np.arange(len(values)), values
    codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
    return np.fromiter(map(codes.get, values), np.int64, len(values)), list(codes)


def _listed(column: Any) -> list[Any]:
    if hasattr(column, "to_pylist"):
        return list(column.to_pylist(maps_as_pydicts="lossy"))
    return list(column.astype(object).where(column.notna(), None))
