"""Parquet files, through pyarrow."""

from functools import lru_cache
from typing import Any

import numpy as np

from crowdtk.errors import DataError
from crowdtk.reading.sources.inputs import File, unpacking

MAX_CELLS = 1_000_000_000


def is_parquet(file: File) -> bool:
    return file.start.startswith(b"PAR1") and (file.suffix == ".parquet" or 0 in file.start)


@lru_cache(maxsize=1)  # a file is first probed and then read
def arrow_table(file: File) -> Any:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with unpacking(file.name):
        stored = pq.ParquetFile(pa.BufferReader(file.read()))
        if stored.metadata.num_rows * stored.metadata.num_columns > MAX_CELLS:
            cause = f"a Parquet file may hold {MAX_CELLS:,} cells"
            raise DataError(cause, "split it", file.source())
        return _with_range_index(stored.read())


def _with_range_index(table: Any) -> Any:
    """pandas stores an index of evenly spaced numbers in the metadata, and not as a column."""
    from crowdtk.numeric.arrow import from_numpy
    from crowdtk.reading.sources.frames import names_items

    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if not isinstance(index, dict) or index["name"] in table.column_names:
            continue
        ids = range(index["start"], index["stop"], index["step"])
        is_telling = ids != range(len(table)) and not names_items(table.column_names)
        if len(ids) == len(table) and (index["name"] is not None or is_telling):
            column = from_numpy(np.arange(ids.start, ids.stop, ids.step))
            return table.add_column(0, str(index["name"] or ""), column)
    return table


def parquet_records(file: File, most: int | None = None) -> list[dict[str, Any]]:
    """The rows, as the objects of a JSONL file would be."""
    from crowdtk.reading.sources.frames import python_values

    table = arrow_table(file).slice(0, most)
    with unpacking(file.name):
        names, columns = table.column_names, map(python_values, table.columns)
        rows = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    for row in rows if has_own_choices(file) else ():
        if (choices := row.pop("choices", None)) is not None:
            row["label"] = choices
    return rows


def has_own_choices(file: File) -> bool:
    """A column has one type, so beside classes we write lists of labels as `choices`."""
    return b"crowdtk.choices" in (arrow_table(file).schema.metadata or {})
