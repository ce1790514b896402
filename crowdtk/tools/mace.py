"""MACE's input: a row per item and a column per annotator, with no header and no ids."""

from crowdtk.errors import DataError
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.tables import Table
from crowdtk.tools.fields import split_choices
from crowdtk.tools.responses import Response, deliver
from crowdtk.tools.subjects import Subject


def read(file: File, collector: Collector) -> None:
    """Items are named by their line, since MACE's key and prediction files align by line."""
    if file.suffix == ".key":
        _read_key(file, collector)
        return
    responses, width = [], 0
    for row, source in Table(file, header=False).rows():
        if len(row) < 2 and not "".join(row).strip():
            continue
        width = width or len(row)
        if len(row) != width:
            cause = f"the first row has {width} cells, and this one has {len(row)}"
            raise DataError(cause, "give every row one cell per annotator, even if empty", source)
        subject = Subject("item", str(source.line))
        responses.append(Response(subject, None, None, None, source))
        for column, cell in enumerate(row, 1):
            if labels := split_choices(cell, collector.settings.choice_separator):
                responses.append(Response(subject, str(column), None, labels, source))
    deliver(responses, collector)


def _read_key(file: File, collector: Collector) -> None:
    """Gold, with a label on the line of each item that has one."""
    labels = ((line, split_choices(cell, None)) for line, cell in file.lines())
    is_beside_votes = not collector.one_author
    responses = [
        Response(Subject("item", str(line)), None, None, label, file.source(line), is_beside_votes)
        for line, label in labels
        if label
    ]
    deliver(responses, collector)
