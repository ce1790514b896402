"""JSON, with a location for every record and a check for every value."""

import re
from collections.abc import Iterator
from typing import Any

import orjson

from crowdtk.data.records import expect
from crowdtk.errors import DataError, Source
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.parquet import is_parquet, parquet_records

BLOCK_BYTES = 128 << 10  # small, so that the parsed records stay in the cache


def objects(file: File) -> Iterator[tuple[dict[str, Any], Source]]:
    """The objects of a JSONL file, of an array, or a file's single object; or Parquet's rows."""
    if is_parquet(file):
        yield from located(parquet_records(file), file, 1)
        return
    if not is_line_delimited(file):
        yield from _document(file)
        return
    for first, values in blocks(file):
        yield from located(values, file, first)


def blocks(file: File) -> Iterator[tuple[int, list[Any]]]:
    """A JSONL file's values, None for a blank line, in runs that each have their first line."""
    first = 1
    for block in file.unix_blocks(BLOCK_BYTES):
        lines = block.split(b"\n")[:-1]
        try:
            values = list(map(orjson.loads, lines))
        except orjson.JSONDecodeError:
            numbered = enumerate(map(bytes.decode, lines), first)
            values = [
                parse(text, file.source(at)) if text.strip() else None for at, text in numbered
            ]
        yield first, values
        first += len(lines)


def located(values: list[Any], file: File, first: int) -> Iterator[tuple[dict[str, Any], Source]]:
    for at, value in enumerate(values, first):
        if value is not None:
            source = Source(file.name, at)
            yield expect(value, dict, "each line", source), source


def is_line_delimited(file: File) -> bool:
    """False for an array, and for an object that is spread over several lines."""
    if is_parquet(file):
        return False
    start = file.start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return not re.match(rb'\[\s*(\{|\]|$)|\{[ \t]*[\r\n]|\{[^\r\n]*[,\[{]\s*[\r\n]\s+["{]', start)


def table_in(file: File) -> list[list[str]]:
    """The cells of an array of arrays of one length, as text; no rows for any other JSON."""
    if not re.match(rb"(\xef\xbb\xbf)?\s*\[\s*\[\s*[^\s\[{]", file.start):
        return []
    rows = parse(b"".join(file.blocks()), file.source())
    if not all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows):
        return []
    return [[_as_cell(each) for each in row] for row in rows]


def _as_cell(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else line(value).decode()[:-1]


def parse(text: str | bytes, source: Source) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if source.line is None and source.within is None:
            source = source._replace(line=error.lineno)
        cause = f"bad JSON at column {error.colno}: {error.msg}"
        remedy = "check its quotes, commas and brackets, and that the file is complete"
        if error.doc.startswith(("NaN", "Infinity"), error.pos):
            remedy = "write null in place of NaN and Infinity"
        elif error.doc.startswith(("#", "//", "```"), error.pos):
            remedy = "JSON has no comments, so remove it"
        elif "surrogate" in error.msg:
            remedy = "a text holds half an emoji, such as \\ud83d alone; remove it"
        raise DataError(cause, remedy, source) from None


def line(record: object) -> bytes:
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)


def _document(file: File) -> Iterator[tuple[dict[str, Any], Source]]:
    content = parse(b"".join(file.blocks()), file.source())
    for position, record in enumerate(content if isinstance(content, list) else [content], 1):
        source = file.source(within=f"record {position}")
        yield expect(record, dict, "each record", source), source
