"""Answers as native JSONL, one on each line."""

from collections.abc import Sequence
from itertools import islice
from typing import BinaryIO

from crowdtk.reading.sources.json_values import line
from crowdtk.writing import class_rows
from crowdtk.writing.output import Output
from crowdtk.writing.records import records
from crowdtk.writing.settings import OutputSettings


def write_questions(outputs: Sequence[Output], stream: BinaryIO, settings: OutputSettings) -> None:
    if class_rows.suit(outputs):
        class_rows.write_jsonl(outputs[0], stream)
        return
    lines = map(line, records(outputs))
    while batch := b"".join(islice(lines, 64)):
        stream.write(batch)
