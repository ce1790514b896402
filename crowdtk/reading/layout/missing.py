"""Cells such as NA and -1, which are no vote in some tables and a label in others.

The shape, the names and the set of labels decide. How often a cell occurs, or where, never does.
"""

import re

from crowdtk.reading.layout import names
from crowdtk.reading.layout.cells import MARKERS, as_number
from crowdtk.reading.layout.column import Column
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.sheet import Sheet

_BY_PROGRAMS = frozenset(("na", "nan", "#n/a", "<na>", "null"))  # people type the other markers
_CODES = re.compile(r"-(1|9+)(\.0)?")
_REGION = re.compile(r"[A-Z]{2}")  # as NA is beside EU


def missing_cells(sheet: Sheet, layout: Layout) -> tuple[str, ...]:
    """The cells that are no vote."""
    verdicts = _verdicts(sheet, layout)
    return sheet.settings.missing or tuple(cell for cell, is_void in verdicts.items() if is_void)


def unclear_cells(sheet: Sheet, layout: Layout) -> list[str]:
    return [cell for cell, is_void in _verdicts(sheet, layout).items() if is_void is None]


def _verdicts(sheet: Sheet, layout: Layout) -> dict[str, bool | None]:
    settings, columns = sheet.settings, [sheet[name] for name in layout.answers]
    is_ours = sheet.grid.is_typed and layout.shape == "long" and layout.answers == ("label",)
    if settings.missing or is_ours or layout.shape not in ("long", "wide", "transposed"):
        return {}
    cells = {cell for each in columns for cell in each.cells.names}
    suspects = {cell for cell in cells if cell.casefold() in MARKERS or _CODES.fullmatch(cell)}
    suspects -= {*settings.labels, *settings.rename, *settings.scale}
    return {
        cell: _is_void(
            cell, [e for e in columns if cell in e.cells.names], cells - suspects, layout
        )
        for cell in sorted(suspects)
    }


def _is_void(cell: str, columns: list[Column], others: set[str], layout: Layout) -> bool | None:
    """None where only the user can say. `columns` are those that have the cell."""
    labels, is_long = others - {""}, layout.shape == "long"
    if as_number(cell) is not None:
        return False if is_long else _is_a_code(columns, labels)
    if labels and all(each.span is not None or not each.labels for each in columns):
        return True if any(as_number(each) is not None for each in labels) else None
    is_region = (
        cell == "NA" and any(map(_REGION.fullmatch, labels)) and all(map(str.isupper, labels))
    )
    if not labels or is_region or (cell == "-" and "+" in labels):
        return False
    if is_long:  # a row is there to give an answer, but an export may have one without
        return None if cell.casefold() in _BY_PROGRAMS and layout.answers != ("label",) else False
    return True if cell.casefold() in _BY_PROGRAMS else None


def _is_a_code(columns: list[Column], labels: set[str]) -> bool | None:
    """Labelling functions write -1 where they abstain, but a scale may run from -1 to 1."""
    numbers = [as_number(each) for each in labels]
    if all(names.words_of(each.name)[:1] in (("lf",), ("rule",)) for each in columns):
        return True
    if numbers and not any(each is not None for each in numbers):
        return True
    if any(each is None or each < 0 or each % 1 for each in numbers):
        return False
    are_rules = len(columns) > 2 and all(len(each.labels) <= 2 for each in columns)
    return None if len(numbers) > 1 and (are_rules or set(numbers) != {0, 1}) else False
