"""Argilla's records in each of the shapes that its client, the Hub and pandas give them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from crowdtk.data import records
from crowdtk.errors import DataError, Source
from crowdtk.reading.sources import json_values
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.probe import Probe
from crowdtk.reading.sources.tables import DelimitedText
from crowdtk.tools.export.fields import objects_in, optional_list, optional_object
from crowdtk.tools.export.literals import printed_list

_BOOKKEEPING = ("", "id", "external_id", "_server_id", "status", "inserted_at", "updated_at")
_LISTS = (".responses", ".responses.users", ".responses.status")
_METADATA = "metadata."


class ArgillaRecord(NamedTuple):
    id: object
    fields: dict[str, Any]
    metadata: dict[str, Any]
    responses: dict[str, list[dict[str, Any]]]  # by question; each has user_id, value and status
    suggestions: dict[str, dict[str, Any]]  # by question; each has value and agent
    updated: object
    source: Source


def found_in(file: File) -> Iterator[ArgillaRecord]:
    table = Probe(file).table
    for record, source in json_values.objects(file) if table is None else _rows(table):
        for position, each in enumerate(several := _unfolded(record, source), 1):
            within = source._replace(within=f"record {position}") if len(several) > 1 else source
            is_nested = "fields" in each and not any(key.endswith(_LISTS) for key in each)
            yield _nested(each, within) if is_nested else _flat(each, within)


def _rows(table: DelimitedText) -> Iterator[tuple[dict[str, Any], Source]]:
    for row, source in table.records():
        lists = {key: printed_list(row[key], source) for key in row if key.endswith(_LISTS)}
        yield {key: cell or None for key, cell in row.items()} | lists, source


def _unfolded(record: dict[str, Any], source: Source) -> list[dict[str, Any]]:
    """`to_dict` gives one object: of a list per key, or of a record per id."""
    if isinstance(record.get("id"), list) and isinstance(record.get("_server_id"), list):
        return transposed(record, source)
    if record and all(isinstance(each, dict) and "id" in each for each in record.values()):
        return list(record.values())
    return [record]


def _nested(record: dict[str, Any], source: Source) -> ArgillaRecord:
    given, suggested = (
        optional_object(record, key, source) for key in ("responses", "suggestions")
    )
    return ArgillaRecord(
        record.get("id", record.get("external_id")),
        records.expect(record["fields"], dict, "'fields'", source),
        optional_object(record, "metadata", source),
        {name: objects_in(given, name, source) for name in given},
        {name: optional_object(suggested, name, source) for name in suggested},
        record.get("updated_at"),
        source,
    )


def _flat(record: dict[str, Any], source: Source) -> ArgillaRecord:
    item, is_old = record.get("id", record.get("external_id")), is_version_1(record)
    flat = ArgillaRecord(item, {}, {}, {}, {}, record.get("updated_at"), source)
    for key, value in record.items():
        if key.endswith(".responses"):
            flat.responses[key.removesuffix(".responses")] = _responses(record, key, source)
        elif key.endswith((".suggestion", "-suggestion")):
            if value is not None:
                suggestion = {"value": value, "agent": record.get(f"{key}.agent")}
                flat.suggestions[key[: -len(".suggestion")]] = suggestion
        elif is_old and _has_user(value):
            flat.responses[key] = (
                transposed(value, source)
                if isinstance(value, dict)
                else objects_in(record, key, source)
            )
        elif key.startswith(_METADATA) or key == "metadata":
            flat.metadata[key.removeprefix(_METADATA)] = value
        elif key not in _BOOKKEEPING and not key.endswith(_LISTS) and ".suggestion." not in key:
            flat.fields[key] = value
    return flat


def is_version_1(record: dict[str, Any]) -> bool:
    """Version 1 puts responses directly under a question's name, where version 2 puts fields."""
    is_version_2 = "_server_id" in record or any(key.endswith(_LISTS) for key in record)
    return not is_version_2 and any(map(_has_user, record.values()))


def _has_user(value: object) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and "user_id" in first


def _responses(record: dict[str, Any], key: str, source: Source) -> list[dict[str, Any]]:
    columns = {"value": record[key], "user_id": record.get(f"{key}.users")}
    if record.get(f"{key}.status"):
        columns["status"] = record[f"{key}.status"]
    return transposed(columns, source)


def transposed(columns: dict[str, Any], source: Source) -> list[dict[str, Any]]:
    """Parallel lists as a list of objects."""
    lists = [optional_list(columns, key, source) for key in columns]
    if len(set(map(len, lists))) > 1:
        cause = f"the lists of {', '.join(columns)} differ in length"
        raise DataError(cause, "export the records again", source)
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]
