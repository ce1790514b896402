"""MACE's input: a row per item and a column per annotator, with no header and no ids."""

from crowdtk.errors import DataError
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout.names import known_roles
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.probe import Probe
from crowdtk.reading.sources.tables import DelimitedText
from crowdtk.tools.export.fields import split_choices
from crowdtk.tools.export.responses import Response, deliver
from crowdtk.tools.subjects import Subject

_MOST_LABELS = 50


def is_export(probe: Probe) -> bool:
    """A table with no header and no ids: a few labels fill every row, the first one too."""
    if probe.file.suffix == ".key":
        return all(len(line.split()) < 2 and "," not in line for line in probe.lines)
    if probe.records or len(probe.columns) < 2 or len(known_roles(probe.columns)) > 1:
        return False
    sample = DelimitedText(probe.file, header=False).sample
    rows = [[cell.strip() for cell in row] for row in sample if len(row) > 1 or row[0].strip()]
    if len(rows) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return False
    first = [cell for cell in rows[0] if cell]
    later = {cell for row in rows[1:] for cell in row if cell}
    has_gaps = any("" in row for row in rows)
    numbers_columns = rows[0] in (
        [str(number + start) for number in range(len(rows[0]))] for start in (0, 1)
    )
    could_be_triples = len(rows[0]) == 3 and len({tuple(row[:2]) for row in rows}) == len(rows)
    could_have_ids = len(rows) > 3 and len({row[0] for row in rows}) == len(rows)
    others = {cell for row in rows for cell in row[1:]}
    begins_with_tokens = 2 * sum(not row[0] or row[0] in others for row in rows) < len(rows)
    if _could_be_counts(rows):
        return False
    return (
        len(later) <= _MOST_LABELS
        and not begins_with_tokens
        and 2 * sum(cell in later or first.count(cell) > 1 for cell in first) > len(first)
        and not (numbers_columns or could_have_ids or (could_be_triples and not has_gaps))
    )


def _could_be_counts(rows: list[list[str]]) -> bool:
    """Votes for each label add up to the same number in every row."""
    are_numbers = all(cell.isdecimal() and len(cell) < 10 for row in rows for cell in row)
    return are_numbers and len({sum(map(int, row)) for row in rows}) == 1


def read(file: File, collector: Collector) -> None:
    """Items are named by their line, since MACE's key and prediction files align by line."""
    if file.suffix == ".key":
        _read_key(file, collector)
        return
    responses, width = [], 0
    for row, source in DelimitedText(file, header=False).rows():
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


FORMAT = Format("mace", __name__, is_export)
