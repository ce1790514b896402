"""Several choices in one cell."""

import re
from collections.abc import Sequence

import orjson

from crowdtk.reading.account import listed
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.nested import cell_of

SEPARATORS = ("\n", "|", ";", ",", "#")

_MEMBER = re.compile(r"""'(?:[^'\\]|\\.)*'|"[^"]*"|-?\d+\.?\d*(?![\d.])|None|nan|True|False""")
_PRINTED = re.compile(rf"\s*(?:(?:{_MEMBER.pattern})[\s,]*)*")
_DECIMAL = re.compile(r"-?\d+(,\d+)?")


def split_choices(
    cells: Sequence[str], collector: Collector, is_literal: bool
) -> list[list[str]] | None:
    """The choices in each distinct cell; None where every cell is one label.

    With `is_literal`, as in our own JSON, only a list holds several.
    """
    filled = [cell for cell in cells if cell]
    separator = collector.settings.choice_separator
    if separator is not None and not is_literal:
        return [_parts(cell, separator.replace("\\n", "\n")) for cell in cells]
    if collector.settings.task == "classes" and not is_literal:
        return None
    lists = [listed_values(cell) if cell.startswith("[") else None for cell in cells]
    if any(each is not None for each in lists):
        given = zip(cells, lists, strict=True)
        return [list(filter(None, [cell] if own is None else own)) for cell, own in given]
    for separator in () if is_literal or collector.settings.task == "ratings" else SEPARATORS:
        if _separates(separator, filled):
            example = next(cell for cell in filled if separator in cell)
            collector.account.warn(
                f"cells such as {listed([example])} were read as several choices; "
                "if each is one class, set input.task=classes"
            )
            return [_parts(cell, separator) for cell in cells]
    return None


def _parts(cell: str, separator: str) -> list[str]:
    return [part.strip() for part in cell.split(separator) if part.strip()]


def _separates(separator: str, cells: list[str]) -> bool:
    """Whether the parts of some cells behave as labels: they stand alone, or change places."""
    split = (_parts(cell, separator) for cell in cells if separator in cell)
    if not (joined := {tuple(parts) for parts in split if len(parts) > 1}):
        return False
    if len(set(map(frozenset, joined))) < len(joined):
        return True
    if all(map(_DECIMAL.fullmatch, cells)) and all(parts[1] == "5" for parts in joined):
        return False  # ratings in halves, with a decimal comma
    return any(map(set(cells).issuperset, joined))


def listed_values(cell: str) -> list[str] | None:
    """The members of a list as JSON, Python or numpy writes it; None for any other cell."""
    if cell[:1] + cell[-1:] not in ("[]", "()"):
        return None
    try:
        return [cell_of(each).strip() for each in orjson.loads(cell)]
    except orjson.JSONDecodeError:
        members = _MEMBER.findall(cell[1:-1]) if _PRINTED.fullmatch(cell[1:-1]) else None
    if members is None or (cell[0] == "(" and len(members) < 2):
        return None
    return [_printed_value(each) for each in members]


def _printed_value(member: str) -> str:
    if member[0] in "'\"":
        return member[1:-1].replace("\\'", "'").strip()
    return "" if member in ("None", "nan") else member.removesuffix(".0").removesuffix(".")
