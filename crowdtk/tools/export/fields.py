"""The cells and JSON values of an export, as the names, lists and labels that they stand for."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from crowdtk.data import records
from crowdtk.data.account import listed
from crowdtk.errors import DataError, Source
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.tables import DelimitedText

_BETWEEN_CHOICES = re.compile(r"(?<!\\),(?! |\d{3}\b)")

Fields = Mapping[str, object]  # the fields of one task, as put before the annotator
Rows = Sequence[tuple[dict[str, Any], Source]]


def optional_name(value: object, what: str, source: Source) -> str | None:
    if type(value) is int:  # as most ids are
        return str(value)
    return None if value is None or value == "" else records.name(value, what, source)


def without_point(cell: str) -> str:
    """pandas saves a column of whole numbers as 1.0, 2.0 once it has a gap."""
    return cell[:-2] if cell.endswith(".0") and cell[:-2].lstrip("-").isdecimal() else cell


def optional_list(record: Mapping[str, object], key: str, source: Source) -> list[Any]:
    value = record.get(key)
    if isinstance(value, list):
        return value
    return [] if value is None else records.expect(value, list, repr(key), source)


def objects_in(record: Mapping[str, object], key: str, source: Source) -> list[dict[str, Any]]:
    found = optional_list(record, key, source)
    for each in found:
        if not isinstance(each, dict):
            records.expect(each, dict, f"an entry of {key!r}", source)
    return list(found)


def label_names(value: object, source: Source) -> list[str]:
    """No label, one, or a list of them, as a list."""
    values = value if isinstance(value, list) else [] if value in (None, "") else [value]
    return [records.name(each, "a label", source) for each in values]


def prefixed(row: Mapping[str, str], prefix: str) -> dict[str, str]:
    """The cells whose column starts with `prefix` in any case, by the rest of its name."""
    size, folded = len(prefix), prefix.lower()
    return {name[size:]: cell for name, cell in row.items() if name[:size].lower() == folded}


def optional_column(table: DelimitedText, name: str) -> str:
    """The table's own spelling of a column that the tool may have left out."""
    return next((each for each in table.columns if each.lower() == name.lower()), name)


def varying(rows: Iterable[tuple[object, Fields]], names: Sequence[str]) -> list[str]:
    """Those of `names` that differ between rows with one key: answers do, and inputs never."""
    first: dict[object, Fields] = {}
    # Where texts differ under one id, it is the id that is at fault.
    names = [name for name in names if name.lower() != "text"]
    steady = names
    for key, row in rows:
        model = first.setdefault(key, row)
        steady = [name for name in steady if row.get(name) == model.get(name)]
    constant = set(steady)
    return [name for name in names if name not in constant]


def split_choices(cell: str, separator: str | None) -> list[str]:
    parts = cell.split(separator) if separator else [cell]
    return [without_point(part.strip()) for part in parts if part.strip()]


def optional_object(record: Mapping[str, object], key: str, source: Source) -> dict[str, Any]:
    return records.expect(record.get(key) or {}, dict, repr(key), source)


def folded(columns: Iterable[str]) -> set[str]:
    return {column.strip().lower() for column in columns}


def status_of(
    given: str, known: Mapping[str, str], field: str, source: Source, collector: Collector
) -> str:
    """What a tool's status means, such as `rejected`. One that is unknown must not vote."""
    if not given:
        return "submitted"
    for name, meaning in (*collector.settings.statuses.items(), *known.items()):
        if name.casefold() == given.strip().casefold():
            return meaning
    remedy = f"make it one of {listed(known, 30)}, or say what it means in input.statuses"
    # The cell is not quoted: in a row that has slipped, it may hold a worker's address.
    raise DataError(f"this {field} is unknown", remedy, source)


def split_at_commas(cell: str, separator: str | None) -> list[str]:
    """Bare commas join choices. Those in `Yes, partly`, `$10,000` and `a\\,b` are text."""
    parts = [cell] if separator else _BETWEEN_CHOICES.split(cell)
    return [each for part in parts for each in split_choices(part.replace("\\,", ","), separator)]
