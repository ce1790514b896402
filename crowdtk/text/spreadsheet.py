"""CSV in which text stays text: a cell that a spreadsheet would run gets a leading apostrophe."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, BinaryIO

import orjson

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@＝＋－＠])")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
# Any separator is quoted, since a spreadsheet may split on one that we did not choose.
_NEEDS_QUOTES = re.compile(r'^ |[",;\t\r\n]')
_PLAIN_BYTES = bytes(byte for byte in range(128) if re.fullmatch(r"[\w./:#|-]", chr(byte)))


def guarded(text: str) -> str:
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguarded(cell: str) -> str:
    """The inverse of `guarded`."""
    return cell[1:] if cell.startswith("'") and guarded(cell[1:]) == cell else cell


def cell(value: object) -> str:
    """A value as it stands in CSV or TSV. None is an empty cell, and a list or dict is JSON."""
    if isinstance(value, list | dict):
        value = orjson.dumps(value).decode()
    elif not isinstance(value, str):
        return (
            "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
        )
    text = guarded(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def cells(values: Sequence[Any]) -> Sequence[str]:
    """As `cell`, for a column. Plain ids are told at once, and stand as they are."""
    if set(map(type, values)) == {str}:
        joined = ("\n" + "\n".join(values)).encode(errors="replace")
        if len(joined.translate(None, _PLAIN_BYTES)) == len(values) and b"\n-" not in joined:
            return values
    return list(map(cell, values))


def write_rows(rows: Iterable[Sequence[object]], stream: BinaryIO, delimiter: str = ",") -> None:
    """Write UTF-8, with a comma, a semicolon or a tab between cells."""
    lines = (delimiter.join(map(cell, row)) + "\n" for row in rows)
    while batch := "".join(islice(lines, 4096)):
        stream.write(batch.encode())
