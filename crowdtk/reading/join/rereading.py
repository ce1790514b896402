"""Data sets that were read before, as an input beside others."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from math import isnan

from crowdtk.data.answers import Answer, Revision
from crowdtk.data.dataset import Dataset
from crowdtk.errors import Source
from crowdtk.reading.join.answers import unlabelled
from crowdtk.reading.join.assemble import Reading
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.join.ledger import ANONYMOUS
from crowdtk.reading.join.spellings import numbers
from crowdtk.reading.sources.inputs import Records
from crowdtk.tasks import RATINGS


@dataclass(frozen=True, eq=False)
class Readings(Records):
    """Its rows are a reading per question. They keep what records lose, such as a tool's ids."""


def collect_again(given: Readings, collector: Collector) -> None:
    readings: list[Reading] = list(given.rows)
    for key, value in readings[0].dataset.origin.items():
        if key != "format" or collector.order[given.name] == 0:
            collector.origin[key] = deepcopy(value)
    for reading in readings:
        _collect_dataset(reading.dataset, collector, Source(given.name))
        for answer in reading.gold_answers:
            collector.add(replace(answer), gold=True)
    if not readings[0].dataset.has_ids:
        collector.ledger.parts_with_ids.discard(len(collector.ledger.parts) - 1)


def _collect_dataset(dataset: Dataset, collector: Collector, source: Source) -> None:
    question, corpus = dataset.question, dataset.corpus
    if dataset.task is RATINGS:
        asked = collector.ledger.question(question)
        asked.expected = RATINGS
        # Numbers must not be declared as a scale, since other inputs may use other grades.
        asked.scale = () if numbers(dataset.label_names) else dataset.label_names
    for item, name in enumerate(corpus.ids):
        stated = unlabelled(corpus, item, dataset.task)
        collector.add(replace(stated, question=question, kept=dataset.kept_fields(name)))
    given = list(_revisions(dataset))
    revisions = {(item_id, who): each for item_id, who, each in given if not each.rejected}
    for item_id, who, each in given:
        if each.rejected:  # without its time, it cannot remove an answer that has outlasted it
            revision = each._replace(time=None) if (item_id, who) in revisions else each
            collector.add(Answer(item_id, who, question=question, revision=revision))
    for answer in dataset.answers():
        answer.revision, answer.source = (
            revisions.get((answer.item, answer.annotator or "")),
            source,
        )
        answer.annotator = ANONYMOUS if answer.annotator in dataset.anonymous else answer.annotator
        answer.number = None
        collector.add(answer)
    for measurement in dataset.measurements:
        collector.measure(measurement, question)


def _revisions(dataset: Dataset) -> Iterator[tuple[str, str, Revision]]:
    """Each answer's item, annotator and revision."""
    if (history := dataset.history) is None:
        return
    columns = history.item, history.annotator, history.time, history.seconds, history.batch
    rows = zip(*(each.tolist() for each in (*columns, history.rejected)), strict=True)
    for item, annotator, time, seconds, batch, rejected in rows:
        time, seconds = (None if isnan(each) else each for each in (time, seconds))
        revision = Revision(None, time, rejected, seconds, history.batches[batch])
        yield dataset.corpus.ids[item], history.annotators[annotator], revision
