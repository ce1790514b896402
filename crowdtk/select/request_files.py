"""Requests as JSONL, as a table with the same fields, or as an annotation tool's tasks."""

from collections.abc import Sequence
from pathlib import Path

import orjson

from crowdtk.data.dataset import Dataset
from crowdtk.errors import counted
from crowdtk.files import atomic_write
from crowdtk.reading.sources import json_values
from crowdtk.tasks.interface.selection import Request
from crowdtk.text.spreadsheet import write_rows

_REVEALING = ("guess", "confidence", "gain")


def write_requests(
    requests: Sequence[Request],
    datasets: Sequence[Dataset],
    path: str | Path | None,
    to: str,
    *,
    blind: bool = False,
) -> list[str]:
    """`datasets` has one element for each question. It returns notes on what was left out."""
    if to not in ("jsonl", "csv", "tsv"):
        return _write_tasks(requests, datasets, path, to, blind)
    if blind:
        requests = [{key: each[key] for key in each if key not in _REVEALING} for each in requests]
    with atomic_write(path) as stream:
        if to == "jsonl":
            stream.writelines(map(json_values.line, requests))
        else:
            columns = list(dict.fromkeys(key for each in requests for key in each)) or ["item"]
            rows = ([_cell(each.get(key)) for key in columns] for each in requests)
            write_rows([columns, *rows], stream, "\t" if to == "tsv" else ",")
    return []


def _write_tasks(
    requests: Sequence[Request],
    datasets: Sequence[Dataset],
    path: str | Path | None,
    tool: str,
    blind: bool,
) -> list[str]:
    from crowdtk.tools.requests import write_tasks

    useful = [each for each in requests if each.get("gain", 1) > 0]
    write_tasks(useful, datasets, path, tool, blind=blind)
    left_out = len(requests) - len(useful)
    return [f"{counted(left_out, 'request')} with no gain left out"] if left_out else []


def _cell(value: object) -> object:
    return orjson.dumps(value).decode() if isinstance(value, list) else value
