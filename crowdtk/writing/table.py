"""Records as CSV or TSV."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
import orjson

from crowdtk.data.columns import ByLabelColumn, ObjectColumn, ProbabilityColumn, Rows, constant
from crowdtk.numeric.arrow import Array, from_texts
from crowdtk.text import spreadsheet
from crowdtk.writing import lines
from crowdtk.writing.batches import Piece, batches_of, order_of
from crowdtk.writing.output import Output
from crowdtk.writing.question_columns import side_by_side
from crowdtk.writing.rows import MEASUREMENT_TYPES
from crowdtk.writing.settings import OutputSettings

_Header = dict[str, list[str] | None]  # each field; with its labels, if each has a column


def write_questions(outputs: Sequence[Output], stream: BinaryIO, settings: OutputSettings) -> None:
    delimiter = "\t" if outputs[0].format == "tsv" else ","
    if settings.questions == "columns" and outputs[0].question is not None:
        rows = side_by_side(outputs)
        spreadsheet.write_rows([list(rows.columns)], stream, delimiter)
        lines.write_lines([_lines(rows, dict.fromkeys(rows.columns), delimiter)], None, stream)
        return
    samples, batches = batches_of(outputs)
    samples = [_flat(Piece(each, rows.take(np.arange(0)))) for each, rows in samples]
    header = _header(samples, outputs)
    spreadsheet.write_rows([list(_names(header, samples))], stream, delimiter)
    for batch in batches:
        flat = list(map(_flat, batch))
        spelled = [_lines(rows, header, delimiter) for _, rows in flat]
        lines.write_lines(spelled, order_of(flat), stream)


def _flat(piece: Piece) -> Piece:
    """Every row has the notice, and only an item's first row has its text."""
    output, rows = piece
    own = output.task.columns
    is_measurement = rows.item is None
    rows = rows if is_measurement else own.flat(rows)
    columns = {own.table_names.get(name, name): each for name, each in rows.columns.items()}
    for name in own.table_names.keys() & rows.columns.keys() if is_measurement else ():
        spelled = [orjson.dumps(each).decode() for each in rows.columns[name].tolist()]
        columns[own.table_names[name]] = ObjectColumn(spelled)  # as the answers there are JSON
    ids, texts = columns.get("item"), columns.get("text")
    if texts is not None and isinstance(ids, ObjectColumn) and ids.codes is not None:
        is_first = np.diff(ids.codes, prepend=-1) != 0
        pairs = zip(texts.tolist(), is_first.data, strict=True)
        columns["text"] = ObjectColumn([text if first else None for text, first in pairs])
    if not is_measurement:
        columns |= {name: constant(text, str, len(rows)) for name, text in output.notice.items()}
    columns.pop("gold", None)
    return Piece(output, replace(rows, columns=columns))


def _header(samples: Sequence[Piece], outputs: Sequence[Output]) -> _Header:
    """Who and what, the answer, how sure it is, and then the text and the user's own columns."""
    header: _Header = {}
    for name, column in chain.from_iterable(rows.columns.items() for _, rows in samples):
        header.setdefault(name, None)
        if isinstance(column, ByLabelColumn):
            header[name] = list(dict.fromkeys([*(header[name] or ()), *column.labels]))
    answered = {name for _, rows in samples if rows.item is not None for name in rows.columns}
    first = ["item", "question", "annotator"]
    last = [
        *("confidence", "tied"),
        *(name for name, labels in header.items() if labels is not None),
        "text",
        *(name for name in MEASUREMENT_TYPES if name not in (*answered, *first, "label")),
        *outputs[0].notice,
        *(column.written_as for each in outputs for column in each.kept),
    ]
    order = [*first, *(name for name in header if name not in last), *last]
    return {name: header[name] for name in order if name in header and header[name] != []}


def _names(header: _Header, samples: Sequence[Piece]) -> Iterator[str]:
    columns = (pair for _, rows in samples for pair in rows.columns.items())
    prefixes = {name: each.type.prefix for name, each in columns if isinstance(each, ByLabelColumn)}
    for name, labels in header.items():
        yield from [name] if labels is None else (prefixes[name] + label for label in labels)


def _lines(rows: Rows, header: _Header, delimiter: str) -> Array:
    cells: list[Array | str] = []
    for name, labels in header.items():
        column = rows.columns.get(name)
        if isinstance(column, ObjectColumn):
            cells.append(lines.spelled_objects(column, _spelled))
        elif isinstance(column, ProbabilityColumn):
            cells.append(lines.spelled_probabilities(column.numbers))
        elif column is not None and labels is not None:
            numbers = lines.spelled_probabilities(*column.in_order(labels))
            cells.append(lines.joined_runs(numbers, np.full(len(rows), len(labels)), delimiter))
        else:
            cells.append(delimiter * (len(labels or "-") - 1))
    return lines.joined([*cells[:-1], lines.joined([cells[-1], "\n"])], delimiter)


def _spelled(values: Sequence[Any]) -> Array:
    return from_texts(spreadsheet.cells(values))
