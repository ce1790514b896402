"""Lists in a table's cells, as Python, numpy or JSON print them."""

import ast
import re
import warnings
from typing import Any

from crowdtk.errors import DataError, Source

MAX_DEPTH = 20

_PART = re.compile(
    r"""(?P<skipped>[\s,:()]+|(?:array|list)(?=\()|dtype='?[<\w]+'?)"""
    r"""|(?P<open>[\[{])|(?P<close>[\]}])"""
    r"""|(?P<plain>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d{1,18}(?:\.\d*)?(?:e[-+]?\d+)?|\w+)"""
    r"""|(?P<unknown>.)""",
    re.DOTALL,
)
_WORDS = {"none": None, "null": None, "nan": None, "true": True, "false": False}


def printed_list(cell: str, source: Source) -> list[Any]:
    """An empty cell is an empty list. numpy prints no commas, so they are all ignored."""
    nested: list[list[Any]] = [[]]
    try:
        for part in _PART.finditer(cell):
            if part["unknown"] or len(nested) > MAX_DEPTH:
                raise ValueError
            if part["open"]:
                nested.append([])
            elif part["close"]:
                inner = nested.pop()
                is_list = part["close"] == "]"
                nested[-1].append(inner if is_list else dict(zip(*[iter(inner)] * 2, strict=True)))
            elif part["plain"]:
                nested[-1].append(_plain(part["plain"]))
        (outermost,) = nested
        (value,) = outermost or [None]
        if isinstance(value, list | None):
            return value or []
    except (ValueError, IndexError, TypeError, SyntaxError):
        pass
    raise DataError(f"{cell[:40]!r} is no whole list", "export the records as JSON", source)


def _plain(text: str) -> object:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of unknown escapes
        return ast.literal_eval(text)
