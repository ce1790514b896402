"""Parquet files, through pyarrow."""

from functools import lru_cache
from typing import Any

from crowdtk.errors import DataError
from crowdtk.reading.sources.inputs import File, unpacking

MAX_CELLS = 1_000_000_000


def is_parquet(file: File) -> bool:
    return file.start.startswith(b"PAR1") and (file.suffix == ".parquet" or 0 in file.start)


@lru_cache(maxsize=1)  # a file is first probed and then read
def arrow_table(file: File) -> Any:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        remedy = "install it with: pip install 'crowdtk[parquet]'"
        raise DataError("reading Parquet needs pyarrow", remedy, file.source()) from None
    with unpacking(file.name):
        stored = pq.ParquetFile(pa.BufferReader(file.read()))
        if stored.metadata.num_rows * stored.metadata.num_columns > MAX_CELLS:
            cause = f"a Parquet file may hold {MAX_CELLS:,} cells"
            raise DataError(cause, "split it", file.source())
        return stored.read()


def parquet_records(file: File, most: int | None = None) -> list[dict[str, Any]]:
    """The rows, as the objects of a JSONL file would be."""
    table = arrow_table(file)
    with unpacking(file.name):
        rows: list[dict[str, Any]] = table.slice(0, most).to_pylist(maps_as_pydicts="lossy")
    for row in rows if has_own_choices(file) else ():
        if (choices := row.pop("choices", None)) is not None:
            row["label"] = choices
    return rows


def has_own_choices(file: File) -> bool:
    """A column has one type, so beside classes we write lists of labels as `choices`."""
    return b"crowdtk.choices" in (arrow_table(file).schema.metadata or {})
