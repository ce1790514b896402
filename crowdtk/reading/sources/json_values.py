"""JSON, with a location for every record and a check for every value."""

import re
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any, TypeVar

import orjson

from crowdtk.data.answers import Span
from crowdtk.errors import DataError, Source
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.parquet import is_parquet, parquet_records

T = TypeVar("T")

BLOCK_BYTES = 128 << 10  # small, so that the parsed records stay in the cache

_KINDS = {
    dict: "an object",
    list: "a list",
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    type(None): "null",
}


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
    for number, value in enumerate(values, first):
        if value is not None:
            source = Source(file.name, number)
            yield expect(value, dict, "each line", source), source


def is_line_delimited(file: File) -> bool:
    """False for an array, and for an object that is spread over several lines."""
    if is_parquet(file):
        return False
    start = file.start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return not re.match(rb'\[\s*(\{|\]|$)|\{[ \t]*[\r\n]|\{[^\r\n]*[,\[{]\s*[\r\n]\s+["{]', start)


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


def expect(value: object, kind: type[T], what: str, source: Source) -> T:
    if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
        wanted = _KINDS.get(kind, kind.__name__)
        raise DataError(f"{what} is {_described(value)}", f"make it {wanted}", source)
    return value


def sequence(value: object, what: str, source: Source) -> Sequence[Any]:
    return value if isinstance(value, tuple) else expect(value, list, what, source)


def name(value: object, what: str, source: Source) -> str:
    """An id, label or annotator as a string: 1, 1.0 and "1" are all "1"."""
    if isinstance(value, str):
        if stripped := value.strip():
            return stripped
        raise DataError(f"{what} is empty", "fill it in", source)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Integral):
        return str(value)
    if isinstance(value, float):
        if not abs(value) < 2**53:
            raise DataError(f"{what} is not an exact number", "put it in quotes", source)
        return str(int(value) if value.is_integer() else value)
    raise DataError(f"{what} is {_described(value)}", "make it a string or a number", source)


def number(value: object, what: str, source: Source) -> float:
    """A JSON number, or a string that spells one, with a decimal point, comma or percent sign."""
    if isinstance(value, int | float | Integral) and not isinstance(value, bool):
        return float(value)
    if isinstance(value, str):
        text = value.strip().replace(",", ".")
        if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*%?", text):
            return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    raise DataError(f"{what} is {_described(value)}", "make it a number", source)


def span(value: object, source: Source) -> Span:
    """A span from `[start, end, label]`, or from an object with those fields."""
    confidence = None
    if isinstance(value, dict):
        confidence = value.get("confidence")
        start, end = (value.get(key, value.get(f"{key}_offset")) for key in ("start", "end"))
        label = value.get("label")
    elif isinstance(value, list | tuple) and len(value) == 3:
        start, end, label = value
    else:
        raise DataError(f"a span is {_described(value)}", 'write [start, end, "LABEL"]', source)
    return Span(
        start if type(start) is int else _offset(start, "a span's start", source),
        end if type(end) is int else _offset(end, "a span's end", source),
        name(label, "a span's label", source),
        None if confidence is None else number(confidence, "a span's confidence", source),
    )


def line(record: object) -> bytes:
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)


def _offset(value: object, what: str, source: Source) -> int:
    offset = number(value, what, source)
    if not offset.is_integer():
        raise DataError(f"{what} is {offset}", "make it a whole number", source)
    return int(offset)


def _described(value: object) -> str:
    if value is None:
        return "missing or null"
    if isinstance(value, str):
        return f"the string {value[:40]!r}"
    if isinstance(value, list):
        return f"a list of {len(value)}"
    return _KINDS.get(type(value), f"a {type(value).__name__}")


def _document(file: File) -> Iterator[tuple[dict[str, Any], Source]]:
    content = parse(b"".join(file.blocks()), file.source())
    for position, record in enumerate(content if isinstance(content, list) else [content], 1):
        source = file.source(within=f"record {position}")
        yield expect(record, dict, "each record", source), source
