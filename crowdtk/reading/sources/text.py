"""Plain text to label: an item on each line that holds anything, numbered from 1."""

from collections.abc import Iterator

from crowdtk.data.answers import Answer
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.inputs import File


def read(file: File, collector: Collector) -> None:
    for answer in items(file):
        collector.add_next(answer)


def items(file: File) -> Iterator[Answer]:
    for number, line in file.lines():
        if line.strip():
            yield Answer("", text=line, source=file.source(number))
