"""A look at the start of a file, from which formats recognise their own."""

import json
import re
from functools import cached_property
from typing import Any

from crowdtk.errors import DataError
from crowdtk.reading.sources.inputs import HEAD_BYTES, File
from crowdtk.reading.sources.parquet import is_parquet, parquet_records
from crowdtk.reading.sources.tables import DelimitedText
from crowdtk.reading.sources.workbook import is_workbook
from crowdtk.tasks import Task

RECORDS = 20
MAX_RECORD_BYTES = 64 << 20

_BETWEEN_RECORDS = re.compile(r"[\s,\[]*")


class Probe:
    """Malformed content never raises here: it is for the format's reader to explain."""

    def __init__(self, file: File, expected: Task | None = None) -> None:
        self.file = file
        self.expected = expected  # the task of the model that the input is for

    @cached_property
    def head(self) -> str:
        return "" if is_workbook(self.file) else self.file.opening()

    @cached_property
    def lines(self) -> list[str]:
        """The whole lines of `head`."""
        lines = re.split(r"\r*\n|\r", self.head)
        return lines if self.file.is_small or len(lines) == 1 else lines[:-1]

    @cached_property
    def is_json(self) -> bool:
        return bool(re.match(r"""\s*(\[\s*)?\{\s*["'}]|\s*\[\s*\]\s*$""", self.head))

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """The first few objects of a JSONL file or an array, or rows of a Parquet file."""
        if is_parquet(self.file):
            return parquet_records(self.file, RECORDS)
        if not self.is_json:
            return []
        found, size = _leading_objects(self.head), HEAD_BYTES
        while not found and size < MAX_RECORD_BYTES:
            size *= 32
            found = _leading_objects(self.file.opening(size))
        return found

    @cached_property
    def keys(self) -> set[str]:
        return {key for record in self.records for key in record}

    @cached_property
    def table(self) -> DelimitedText | None:
        if self.is_json or is_parquet(self.file):
            return None
        try:
            return DelimitedText(self.file)
        except DataError:
            if is_workbook(self.file):
                raise
            return None

    @property
    def columns(self) -> list[str]:
        return [] if self.table is None else self.table.columns


def _leading_objects(text: str) -> list[dict[str, Any]]:
    decoder, position = json.JSONDecoder(), 0
    found: list[dict[str, Any]] = []
    while len(found) < RECORDS and (gap := _BETWEEN_RECORDS.match(text, position)):
        try:
            record, position = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError):
            break
        if not isinstance(record, dict):
            break
        found.append(record)
    return found
