"""A task's rows, completed with what all records have: ids, texts, ties and kept columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, get_args

import numpy as np

from crowdtk.data.answers import Answer, Record
from crowdtk.data.columns import (
    SHARES,
    ByLabelColumn,
    Column,
    FieldType,
    ObjectColumn,
    Rows,
    constant,
)
from crowdtk.data.consensus import Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Measurement, MeasurementKind
from crowdtk.numeric.arrays import Bools
from crowdtk.writing.output import Output

MEASUREMENT_TYPES: Mapping[str, FieldType] = {
    "annotator": str,
    **{kind: float if kind == "proportion" else str for kind in get_args(MeasurementKind)},
    "label": str,
    "value": float,
}


class _Items(NamedTuple):
    """What the rows' item numbers stand for."""

    ids: Sequence[str]
    texts: Sequence[str | None] | None
    kept: Mapping[str, Mapping[str, Any]]
    tied: Bools | None = None

    @classmethod
    def of(cls, dataset: Dataset, tied: Bools | None = None) -> "_Items":
        return cls(dataset.corpus.ids, dataset.corpus.texts, dataset.kept, tied)


def consensus_rows(output: Output, consensus: Consensus) -> Iterator[Rows]:
    items = _Items.of(consensus.dataset, consensus.tied)
    for rows in output.task.columns.of_consensus(consensus):
        if consensus.shares is not None:
            shares = ByLabelColumn(output.labels, consensus.shares[rows.item], SHARES)
            rows = replace(rows, columns={**rows.columns, "shares": shares})
        yield _completed(rows, output, items)


def result_rows(
    output: Output, answers: Iterable[Answer], kept: Mapping[str, Mapping[str, Any]]
) -> Iterator[Rows]:
    """For answers that no consensus stands behind, such as gold."""
    given = list(answers)
    is_scored = any(each.confidence is not None for each in given)
    tied = np.array([each.tied for each in given], bool) if is_scored else None
    items = _Items([each.item for each in given], [each.text for each in given], kept, tied)
    rows = output.task.columns.of_results(given, np.arange(len(given)), is_scored)
    yield _completed(rows, output, items)


def vote_rows(output: Output, dataset: Dataset) -> Iterator[Rows]:
    """An item's text is on its first record only."""
    (item, annotator), items, start = dataset.answered(), _Items.of(dataset), 0
    is_first = np.diff(item, prepend=-1) != 0
    for rows in output.task.columns.of_dataset(dataset):
        some = slice(start, start := start + len(rows))
        who = ObjectColumn(dataset.annotators, str, annotator[some])
        author = _author(who, np.ones(len(rows), bool), np.zeros(len(rows), bool))
        yield _completed(rows, output, items, author, is_first[some])


def other_rows(output: Output, dataset: Dataset, others: Mapping[int, list[Answer]]) -> Rows:
    """For some items of a data set: gold, or an answer without a value where there is none."""
    answers = [answer for own in others.values() for answer in own]
    item = np.repeat(np.array(list(others), np.int64), list(map(len, others.values())))
    is_first = (np.diff(item, prepend=-1) != 0) & ~np.isin(item, dataset.answered()[0])
    author = _author(
        ObjectColumn([each.annotator for each in answers], str),
        np.array([each.annotator is not None for each in answers], bool),
        np.array([each.gold for each in answers], bool),
    )
    rows = output.task.columns.of_votes(answers, item)
    return _completed(rows, output, _Items.of(dataset), author, is_first)


def measurement_rows(output: Output) -> Rows:
    records = list(map(measurement_record, output.measurements))
    met = {"value"}.union(*records)
    types = {name: kind for name, kind in MEASUREMENT_TYPES.items() if name in met}
    rows = Rows.of_records(records, types)
    return _completed(rows, output, _Items((), None, {}))


def measurement_record(measurement: Measurement) -> Record:
    record: Record = {"annotator": measurement.annotator}
    if measurement.kind == "proportion":
        return record | {"proportion": measurement.value, "label": measurement.label}
    record |= {measurement.kind: measurement.pattern, "label": measurement.label}
    return record if measurement.value == 1 else record | {"value": measurement.value}


def _author(annotator: ObjectColumn, is_named: Bools, is_gold: Bools) -> Rows:
    gold = ObjectColumn([None, True], bool, is_gold.view(np.int8))
    stated = {"annotator": is_named, "gold": is_gold}
    return Rows({"annotator": annotator, "gold": gold}, None, stated)


def _completed(
    rows: Rows,
    output: Output,
    items: _Items,
    author: Rows | None = None,
    is_first: Bools | None = None,
) -> Rows:
    columns: dict[str, Column] = {}
    if output.question is not None:
        columns["question"] = constant(output.question, str, len(rows))
    if rows.item is None:
        return Rows({**columns, **rows.columns}, None, rows.stated)
    ids, stated = ObjectColumn(items.ids, str, rows.item), dict(rows.stated)
    columns = {"item": ids, **columns}
    if author is not None:
        columns |= author.columns
        stated |= author.stated
    if output.has_texts or output.task.columns.needs_text or any(items.texts or ()):
        texts = [None] * len(rows)
        if items.texts is not None:
            texts = ObjectColumn(items.texts, str, rows.item).tolist()
        if is_first is not None and not output.task.columns.needs_text:
            texts = [t if first else None for t, first in zip(texts, is_first.data, strict=True)]
        columns["text"] = ObjectColumn(texts, str)
        stated["text"] = np.array([text is not None for text in texts], bool)
    columns |= rows.columns
    if items.tied is not None:
        stated["tied"] = items.tied[rows.item]
        columns["tied"] = ObjectColumn([False, True], bool, stated["tied"].view(np.int8))
    for name, written_as, _ in output.kept:
        columns[written_as] = ObjectColumn(list(map(items.kept.get(name, {}).get, ids.tolist())))
    return Rows(columns, rows.item, stated)
