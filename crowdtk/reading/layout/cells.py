"""How a cell spells a number, a tick, or a list of values."""

import re
from collections.abc import Sequence

import orjson

from crowdtk.reading.sources.nested import cell_of

# What people and programs write for "no value", in lower case.
MARKERS = frozenset(("na", "n/a", "#n/a", "<na>", "nan", "null", "-", "--", "?", "."))
TICKED = frozenset(("1", "true", "yes", "y", "x", "✓", "✔"))
UNTICKED = frozenset(("0", "false", "no", "n", ""))
SEPARATORS = ("\n", "|", ";", ",", "#")

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d\d?)?")
_NUMBERS = re.compile(r"-?\d+(\.\d+)?( +-?\d+(\.\d+)?)*")
_MEMBER = re.compile(r"""'(?:[^'\\]|\\.)*'|"[^"]*"|-?\d+\.?\d*(?![\d.])|None|nan|True|False""")
_PRINTED = re.compile(rf"\s*(?:(?:{_MEMBER.pattern})[\s,]*)*")
_DECIMAL = re.compile(r"-?\d+(,\d+)?")
_MOST_SPACED_LABELS = 30


def as_number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def compared(cell: str) -> str:
    """A cell in the spelling in which columns are compared; empty for no value."""
    if (number := as_number(cell)) is not None:
        return f"{number:.12g}"
    return "" if (folded := cell.casefold()) in MARKERS else folded


def listed_values(cell: str) -> list[str] | None:
    """The members of a list as JSON, Python or numpy writes it; None for any other cell."""
    if cell[:1] + cell[-1:] not in ("[]", "()"):
        return None
    try:
        return [cell_of(each).strip() for each in orjson.loads(cell)]
    except orjson.JSONDecodeError:
        pass
    if cell.startswith("[[") and (inner := re.findall(r"\[[^\[\]]*\]", cell)):
        return inner
    members = _MEMBER.findall(cell[1:-1]) if _PRINTED.fullmatch(cell[1:-1]) else None
    if members is None or (cell[0] == "(" and len(members) < 2):
        return None
    return [_printed_value(each) for each in members]


def split_votes(cells: Sequence[str], separator: str | None = None) -> list[list[str]]:
    """The values in each cell. An empty one keeps its place, since a list of names may match it."""
    if separator is None:
        lists = list(map(listed_values, cells))
        if any(each is not None for each in lists):
            given = zip(cells, lists, strict=True)
            return [[cell] * bool(cell) if own is None else own for cell, own in given]
        used = (each for each in SEPARATORS if any(each in cell for cell in cells))
        are_numbers = all(_NUMBERS.fullmatch(cell) for cell in cells if cell)
        repeating = (each for each in "/ " if _repeats_labels(cells, each))
        separator = next(used, None) or (None if are_numbers else next(repeating, "\0"))
    return [[part.strip() for part in cell.split(separator)] if cell else [] for cell in cells]


def choice_separator(cells: Sequence[str]) -> str | None:
    """What separates several choices, if the parts of cells stand alone too or change places."""
    for separator in SEPARATORS:
        split = (parts_of(cell, separator) for cell in cells if separator in cell)
        if not (joined := {tuple(parts) for parts in split if len(parts) > 1}):
            continue
        if len(set(map(frozenset, joined))) < len(joined):
            return separator
        are_halves = all(map(_DECIMAL.fullmatch, cells)) and all(e[1] == "5" for e in joined)
        if not are_halves and any(map(set(cells).issuperset, joined)):
            return separator
    return None


def parts_of(cell: str, separator: str) -> list[str]:
    return [part.strip() for part in cell.split(separator) if part.strip()]


def _repeats_labels(cells: Sequence[str], separator: str) -> bool:
    """For a separator that labels and sentences also hold."""
    lists = [cell.split(separator) for cell in cells if cell]
    is_few = len({each for own in lists for each in own}) <= _MOST_SPACED_LABELS
    return is_few and any(len(set(own)) == 1 < len(own) for own in lists)


def _printed_value(member: str) -> str:
    if member[0] in "'\"":
        return member[1:-1].replace("\\'", "'").strip()
    return "" if member in ("None", "nan") else member.removesuffix(".0").removesuffix(".")
