"""Data sets that were read before, as an input beside others."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crowdtk.data.answer_table import ANONYMOUS, AnswerColumns, AnswerValues
from crowdtk.data.dataset import Dataset, History
from crowdtk.data.table_columns import NameColumn, constant
from crowdtk.numeric.arrays import Ints, keyed
from crowdtk.reading.join.assemble import Reading, assemble_questions
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.inputs import Records
from crowdtk.reading.sources.revisions import REJECTED


@dataclass(frozen=True, eq=False)
class Readings(Records):
    """Its rows are a reading per question. They keep what records lose, such as a tool's ids."""


def collect_again(given: Readings, collector: Collector) -> None:
    readings: list[Reading] = list(given.rows)
    for key, value in readings[0].dataset.origin.items():
        if key != "format" or collector.order[given.name] == 0:
            collector.origin[key] = deepcopy(value)
    for reading in readings:
        _collect_dataset(reading.dataset, collector)
        for answer in reading.gold_answers:
            collector.add(answer)
    if readings[0].dataset.has_ids:
        collector.saw_ids()
    else:
        collector.catalogue.parts_with_ids.discard(collector.part.number)


def joined_again(
    batches: Mapping[str, Sequence[Dataset]], settings: InputSettings
) -> tuple[Reading, ...]:
    """Join the batches of each named file, whose labels' spellings are not yet settled."""
    collector, experts = Collector(settings), set[str]()
    for name, datasets in batches.items():
        collector.begin(Records(name, ()), "jsonl")
        collector.saw_ids()
        for dataset in datasets:
            _collect_dataset(dataset, collector)
            experts |= dataset.panel.experts
            if not dataset.task.values.is_declared:
                collector.question(dataset.question).labels = ()
    return assemble_questions(collector, sorted(experts))


def _collect_dataset(dataset: Dataset, collector: Collector) -> None:
    question, values = dataset.question, dataset.task.values
    asked = collector.question(question)
    asked.labels = dataset.label_names
    asked.expected = dataset.task if values.is_declared else asked.expected
    first = _collect_items(dataset, collector)
    item, annotator = dataset.answered()
    revisions = {}
    if dataset.history is not None:
        _collect_rejections(dataset.history, first, question, collector)
        revisions = _revisions(dataset.history, keyed(item, annotator))
    if (label := values.label_column(dataset)) is not None:
        value = AnswerValues.of_labels(dataset.task, label)
    else:
        value = AnswerValues.of([each.value for each in dataset.answers()])
    names = [ANONYMOUS if name in dataset.anonymous else name for name in dataset.annotators]
    by, lines = NameColumn(annotator, names), constant(0, len(item))
    columns = AnswerColumns(item + first, by, value, lines, question, **revisions)
    collector.add_columns(replace(columns, fields=dataset.fields))
    for measurement in dataset.measurements:
        collector.measure(measurement, question)


def _collect_items(dataset: Dataset, collector: Collector) -> int:
    """Return the first one's version."""
    corpus, tokens = dataset.corpus, None
    if corpus.tokens is not None and dataset.task.values.on_tokens:
        tokens = np.diff(corpus.starts), NameColumn(corpus.tokens.word, corpus.tokens.words)
    lines = constant(0, len(corpus))
    first = collector.add_items(corpus.ids, lines, corpus.texts, tokens, are_distinct=True)
    versions = first + np.arange(len(corpus))
    if dataset.question is not None:
        collector.mention(dataset.question, versions)
    for name, kept in dataset.kept.items():
        collector.keep(name, versions, list(map(kept.get, corpus.ids)))
    return first


def _collect_rejections(
    history: History, first: int, question: str | None, collector: Collector
) -> None:
    rejected, standing = history.where(history.rejected), history.where(~history.rejected)
    own, others = (keyed(each.item, each.annotator) for each in (rejected, standing))
    size = len(rejected.item)
    columns = AnswerColumns(
        rejected.item + first,
        NameColumn(rejected.annotator, history.annotators),
        AnswerValues.of([None] * size),
        constant(0, size),
        question,
        status=NameColumn(constant(0, size), [REJECTED]),
        # Without its time, a rejection cannot remove an answer that has outlasted it.
        time=np.where(np.isin(own, others), np.nan, rejected.time),
        seconds=rejected.seconds,
        batch=NameColumn(rejected.batch, history.batches),
    )
    collector.add_columns(columns)


def _revisions(history: History, pair: Ints) -> dict[str, Any]:
    """The columns of the answers with those items and annotators."""
    standing = history.where(~history.rejected)
    keys = keyed(standing.item, standing.annotator)
    order = np.argsort(keys)
    own = standing.where(order[np.searchsorted(keys[order], pair)])
    batch = NameColumn(own.batch, history.batches)
    return {"time": own.time, "seconds": own.seconds, "batch": batch}
