"""Input a batch at a time, so that labelling it takes constant memory."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from crowdtk.data import records
from crowdtk.data.account import Account
from crowdtk.reading.conll import crowd
from crowdtk.reading.conll.sentences import Parser
from crowdtk.reading.join.assemble import Reading, assemble_questions
from crowdtk.reading.join.collector import Collector, Expected, KnownLabels
from crowdtk.reading.layout.objects import json_sample
from crowdtk.reading.layout.own_records import are_own
from crowdtk.reading.read import Given, collect, find
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources import json_values, jsonl, text
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.nested import keys_of
from crowdtk.reading.sources.questions import Company, names_questions

BATCH_BYTES = 1 << 20

_Fresh = Callable[[], Collector]


def question_batches(
    inputs: Sequence[Given],
    settings: InputSettings,
    task: Expected,
    trust: Sequence[str] = (),
    size: int = BATCH_BYTES,
    labels: KnownLabels | None = None,
) -> Iterator[tuple[Reading, ...]]:
    """Readings of about `size` bytes, one per question, in order and with one shared account.

    `task` is the model's, or that of each of its questions. One CoNLL, JSONL or text file streams,
    provided that each item's lines are together. Anything else comes as a single batch.
    """
    whole = Collector(settings, expected=task)
    whole.trust = trust
    whole.know_labels(labels or {})
    whole.are_typed = False  # only a whole corpus shows which case of a label is the usual one
    found = find(inputs, whole)
    file, kind = found[0] if len(found) == 1 else (None, None)
    if not isinstance(file, File) or kind is None or not _streams(file, kind.name, whole, size):
        collect(found, whole)
        yield assemble_questions(whole, trust)
        return
    numbered = 0

    def fresh() -> Collector:
        collector = Collector(settings, whole.account, task)
        collector.know_labels(labels or {})
        collector.are_typed = False
        collector.begin(file, kind.name)
        collector.origin["format"], collector.numbered = kind.name, numbered
        return collector

    fill = {"conll": _conll, "jsonl": _jsonl, "text": _text}[kind.name]
    for collector in fill(file, size, fresh):
        numbered = collector.numbered
        yield assemble_questions(collector, trust)


def _streams(file: File, name: str, collector: Collector, size: int) -> bool:
    """Whether batches give what one reading would. It takes a pass over the file to know."""
    if name not in ("conll", "jsonl", "text") or collector.settings.join == "text":
        return False
    chunks = file.chunks(size)
    if next(chunks, None) is None or next(chunks, None) is None:
        return False
    if name == "text":
        return True
    if name == "conll":
        blocks = Parser(replace(file, account=Account())).blocks(size)  # repairs count only once
        return _are_distinct(item for each in blocks for item in each.ids if item is not None)
    if not json_values.is_line_delimited(file) or not are_own(
        sample := json_sample(file), collector
    ):
        return False
    asked = (record for record, _ in json_values.objects(file))
    if collector.settings.question_column or (
        "question" in keys_of(sample) and names_questions(asked, Company.of(collector))
    ):
        return False
    return _are_distinct(jsonl.item_runs(json_values.objects(file), collector))


def _are_distinct(ids: Iterable[str | None]) -> bool:
    """Keeps eight bytes an item. A collision of hashes only makes the input one batch."""
    hashes = array("q")
    for item in ids:
        if item is None:
            return False
        hashes.append(hash(item))
    ordered = np.frombuffer(hashes, np.int64)
    ordered.sort()
    return not (ordered[1:] == ordered[:-1]).any()


def _conll(file: File, size: int, fresh: _Fresh) -> Iterator[Collector]:
    for block in crowd.blocks(file, fresh().settings, size):
        crowd.add_block(block, collector := fresh())
        yield collector


def _jsonl(file: File, size: int, fresh: _Fresh) -> Iterator[Collector]:
    reader, filled, previous = jsonl.RecordReader(fresh()), 0, None
    batch: list[jsonl.Located] = []

    def read() -> Collector:
        reader.collector = fresh()
        reader.add_all(batch)
        reader.describe()
        batch.clear()
        return reader.collector

    for given, source in json_values.objects(file):
        record = reader.renamed(given)
        item = record.get("item")
        item = None if item is None else records.name(item, '"item"', source)
        if filled >= size and (item is None or item != previous):
            yield read()
            filled = 0
        batch.append((given, source))
        filled += 40 + _length(record.get("text")) + 6 * _length(record.get("tokens"))
        previous = item
    yield read()


def _length(cell: object) -> int:
    return len(cell) if isinstance(cell, str | list) else 0


def _text(file: File, size: int, fresh: _Fresh) -> Iterator[Collector]:
    collector, filled = fresh(), 0
    for answer in text.items(file):
        if filled >= size:
            yield collector
            collector, filled = fresh(), 0
        collector.add_next(answer)
        filled += 40 + len(answer.text or "")
    yield collector
