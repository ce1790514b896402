"""JSONL whose lines all have the same plain fields, read by column as a CSV file is."""

import orjson
import pyarrow as pa
from pyarrow import json

from crowdtk.reading.sources.decoding import line_count
from crowdtk.reading.sources.frames import frame_grid
from crowdtk.reading.sources.grid import Grid
from crowdtk.reading.sources.inputs import File

BLOCK_BYTES = 4 << 20

_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def flat_grid(file: File) -> Grid | None:
    """None unless every line has the first one's fields and types, and no null.

    The records of any other file are parsed one by one, which also explains their faults.
    """
    tables, options, has_blank_lines = [], None, False
    for block in file.unix_blocks(BLOCK_BYTES):
        options = options or _options(block[: block.index(b"\n")])
        if options is None or has_blank_lines:
            return None
        try:
            table = json.read_json(pa.py_buffer(block), parse_options=options)
        except pa.ArrowInvalid:
            return None
        # Except at the very end, a blank line would put the rows out of step with the lines.
        has_blank_lines = len(table) != line_count(block)
        if has_blank_lines and len(table) != line_count(block.rstrip()) + 1:
            return None
        if any(column.null_count for column in table.columns):
            return None
        tables.append(table)
    grid = frame_grid(file.name, pa.concat_tables(tables)) if tables else None
    tables.clear()
    pa.default_memory_pool().release_unused()
    return grid


def _options(line: bytes) -> json.ParseOptions | None:
    """The types are stated, or else pyarrow would take some strings for times."""
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        return None
    if not (record and isinstance(record, dict) and set(map(type, record.values())) <= {*_TYPES}):
        return None
    schema = pa.schema({field: _TYPES[type(value)] for field, value in record.items()})
    return json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
