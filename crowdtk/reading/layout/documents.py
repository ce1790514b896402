"""The records in a JSON file that is one object: its columns, under its keys, or in a wrapper."""

from collections.abc import Collection
from typing import Any

from crowdtk.reading.layout import names
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources import fields
from crowdtk.reading.sources.nested import KEY, Record

_MOST_WRAPPERS = 3
_MOST_FIELDS = 20  # an object with more values of one kind is keyed by something


def records_in(whole: Record, settings: InputSettings, depth: int = 0) -> list[Record] | None:
    """None where the object is itself a record."""
    if (rows := _from_columns(whole)) is not None:
        return rows
    if not whole or _is_record(whole):
        return None
    inner = _wrapped(whole) if depth < _MOST_WRAPPERS else None
    if isinstance(inner, dict):
        return records_in(inner, settings, depth + 1)
    return inner or _from_keys(whole, settings)


def _from_columns(whole: Record) -> list[Record] | None:
    """The forms in which pandas writes a frame, and a list for each column."""
    held, roles = list(whole.values()), names.known_roles(list(whole))
    if isinstance(whole.get("columns"), list) and _are(list, whole.get("data")):
        return [dict(zip(map(str, whole["columns"]), row, strict=False)) for row in whole["data"]]
    if len(held) > 1 and _are(dict, held) and all(each.keys() == held[0].keys() for each in held):
        rows = list(held[0])
        is_counted = rows == list(map(str, range(len(rows)))) and len(rows) > len(held)
        if len(roles) > 1 or is_counted or (roles and all(map(str.isdecimal, rows))):
            return [{key: each[row] for key, each in whole.items()} for row in rows]
    if len(held) > 1 and _are(list, held) and len(set(map(len, held))) == 1:
        is_tall = len(held[0]) > len(held) or all(names.has(key, names.PERSON) for key in whole)
        is_sequence = _are(str, whole.get("tokens")) or _are(dict, held[0])
        if (roles or is_tall) and not is_sequence:
            return [dict(zip(whole, row, strict=True)) for row in zip(*held, strict=True)]
    return None


def _is_record(whole: Record) -> bool:
    if len(whole) > _MOST_FIELDS and len(set(map(type, whole.values()))) == 1:
        return False
    named = {*names.known_roles(list(whole)).values(), *(fields.FIELDS & whole.keys())}
    return "tokens" in whole or any(not isinstance(whole[key], list | dict) for key in named)


def _wrapped(whole: Record) -> list[Record] | dict[str, Any] | None:
    """The one large collection of an object that otherwise only says what the file is."""
    held = list(whole.values())
    inner = max((each for each in held if isinstance(each, list | dict)), key=len, default=None)
    has_details = len(set(map(type, held))) > 1 or {"meta", "metadata", "info"} & whole.keys()
    if any(map(str.isdecimal, whole)) or not (has_details or len(held) == 1):
        return None
    if isinstance(inner, dict):
        return inner if has_details or _are(dict | list, inner.values()) else None
    return inner if _are(dict, inner) else None


def _from_keys(whole: Record, settings: InputSettings) -> list[Record] | None:
    held = list(whole.values())
    if _are(dict, held):
        return [{KEY: key, **each} for key, each in whole.items()]
    if _are(list, held) and all(not each or _are(dict, each) for each in held):
        return [{KEY: key, **member} for key, each in whole.items() for member in each]
    if _are(list, held):
        return [{KEY: key, "votes": each} for key, each in whole.items()]
    is_flat = not any(isinstance(each, list | dict) for each in held)
    is_flagged = not whole.keys().isdisjoint(settings.columns.values())
    if is_flat and len(held) > 2 and not is_flagged:
        return [{KEY: key, "label": each} for key, each in whole.items()]
    return None


def _are(kind: Any, held: Any) -> bool:
    is_filled = isinstance(held, Collection) and not isinstance(held, str) and len(held) > 0
    return is_filled and all(isinstance(each, kind) for each in held)
