"""Cells that hold nested answers, as pandas writes a column of dicts to CSV."""

import ast
import re
from typing import Any

import orjson

from crowdtk.reading.sources.grid import Coded

_OPENINGS = ("{", "[{", "[[", "[(")
_PAIR = re.compile(r"\s*([\w@][\w@. -]{0,59}?)\s*[:=]\s*([^\s:=/][^:=]{0,59}?)\s*")
_BETWEEN_PAIRS = re.compile(r"[;|,\n]")
_MOST_VALUES = 101  # labels, counts or percentages; more are remarks or measurements


def is_nested(cell: str) -> bool:
    return (
        cell.startswith(_OPENINGS) and cell.endswith(("}", "]")) and not {":", ","}.isdisjoint(cell)
    )


def parsed(cells: Coded) -> Coded | None:
    """The column with its cells' values, if all are objects or lists of them."""
    filled = [name for name in cells.names if name not in ("", "[]", "{}")]
    if not filled or not all(map(is_nested, filled)):
        return None
    try:
        return Coded(cells.codes, cells.words, [value_of(name) for name in cells.names])
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def parsed_pairs(cells: Coded) -> Coded | None:
    """The column as objects, if its cells are such without the braces: `ann:pos; bo:neg`.

    Labels such as `food:good` stand alone in many cells, and so are left as they are.
    """
    objects: list[dict[str, str] | None] = []
    for cell in cells.names:
        found = [_PAIR.fullmatch(each) for each in _BETWEEN_PAIRS.split(cell) if each.strip()]
        pairs = {each[1]: each[2] for each in found if each}
        if len(pairs) < len(found):
            return None
        objects.append(pairs or None)
    are_several = cells.where([len(each or ()) > 1 for each in objects])[~cells.blank]
    values = {value for each in objects if each for value in each.values()}
    if not values or len(values) > _MOST_VALUES:
        return None
    are_counts = all(map(str.isdecimal, values))  # a unanimous item has one pair
    is_usual = are_several.mean() >= (0.1 if are_counts else 0.9)
    return Coded(cells.codes, cells.words, objects) if is_usual else None


def value_of(cell: str) -> Any:
    try:
        return orjson.loads(cell or "null")
    except orjson.JSONDecodeError:
        return ast.literal_eval(cell)  # which runs no code
