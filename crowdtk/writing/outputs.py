"""A consensus, a data set or a labelling as the `Output` that every writer takes."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from heapq import merge
from itertools import chain, islice
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np

from crowdtk.data.account import listed
from crowdtk.data.answers import Answer, Labelling
from crowdtk.data.columns import Rows
from crowdtk.data.consensus import Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.errors import UsageError
from crowdtk.tasks import TASKS
from crowdtk.writing import rows
from crowdtk.writing.output import KeptColumn, Output

T = TypeVar("T")

_EARLY_ITEMS = 100  # Hugging Face `datasets` takes its columns from the start of a file

# The fields that all records may have, which a kept column must not overwrite.
_SHARED_FIELDS = {"item", "text", "label", "confidence", "tied"}
_CROWD_FIELDS = {"gold", *rows.MEASUREMENT_TYPES}


def consensus_output(consensus: Consensus) -> Output:
    is_late = bool(consensus.tied.any()) and not consensus.tied[:_EARLY_ITEMS].any()
    fields = _SHARED_FIELDS if consensus.shares is None else _SHARED_FIELDS | {"shares"}
    output = _about(consensus.dataset, _lazily(consensus.answers), fields)
    return replace(output, rows=[rows.consensus_rows(output, consensus)], may_tie_late=is_late)


def batch_outputs(batches: Iterator[Sequence[Consensus]], is_part: bool = False) -> list[Output]:
    """An output per question, from batches that each hold every question and are made on demand.

    With `is_part`, the output is one of several files that will be read as one.
    """
    opening = list(islice(batches, 2))
    first, is_whole = opening[0], len(opening) == 1
    outputs = [consensus_output(each) for each in first]
    if is_part or not is_whole:
        is_late = (each.may_tie and not each.tied[:_EARLY_ITEMS].any() for each in first)
        outputs = [replace(o, may_tie_late=late) for o, late in zip(outputs, is_late, strict=True)]
    if is_whole:
        return outputs
    streams = _unzipped(chain(opening, batches), len(first))
    return [
        replace(
            output, answers=_batch_answers(output, own), rows=[_batch_rows(output, own)], items=()
        )
        for output, own in zip(outputs, streams, strict=True)
    ]


def dataset_output(dataset: Dataset, gold: Sequence[Answer] = ()) -> Output:
    """Every annotator's answers, the items that have none, and the measurements."""
    others = _others(dataset, gold)
    output = _about(dataset, _every_item(dataset, others), _SHARED_FIELDS | _CROWD_FIELDS)
    streams: list[Iterable[Rows]] = [rows.vote_rows(output, dataset)]
    streams += [_lazily(lambda: [rows.other_rows(output, dataset, others)])] if others else []
    annotators, measurements = dataset.annotators or ("1",), dataset.measurements
    return replace(output, annotators=annotators, measurements=measurements, rows=streams)


def labelling_output(labelling: Labelling, origin: Mapping[str, Any] | None = None) -> Output:
    answers = labelling.answers
    output = Output(
        labelling.task,
        answers,
        labelling.task.columns.labels_in(answers),
        origin=origin or {},
        has_texts=any(answer.text is not None for answer in answers),
        question=labelling.question,
        items=[answer.item for answer in answers],
    )
    return replace(output, rows=[rows.result_rows(output, answers, {})])


def only_question(outputs: Sequence[Output]) -> Output:
    """For formats that cannot hold several questions."""
    if outputs[1:]:
        names = listed([str(each.question) for each in outputs])
        raise UsageError(
            f"{outputs[0].format} holds one question, and there are several: {names}",
            "choose one with --questions, or write JSONL, CSV or Parquet",
        )
    return outputs[0]


def _lazily(make: Callable[[], Iterable[T]]) -> Iterator[T]:
    yield from make()


def _unzipped(batches: Iterator[Sequence[Consensus]], count: int) -> list[Iterator[Consensus]]:
    """Each question's batches. `itertools.tee` would keep dozens of them after their use."""
    queues: list[deque[Consensus]] = [deque() for _ in range(count)]

    def stream(own: deque[Consensus]) -> Iterator[Consensus]:
        while True:
            if not own:
                if (batch := next(batches, None)) is None:
                    return
                for queue, each in zip(queues, batch, strict=True):
                    queue.append(each)
            yield own.popleft()

    return list(map(stream, queues))


def _batch_answers(output: Output, batches: Iterable[Consensus]) -> Iterator[Answer]:
    """A later batch may be of another task than the first, as tags are after spans."""
    for batch in batches:
        answers, task = batch.answers(), batch.dataset.task
        if task is not output.task:
            answers, _ = task.columns.converted(answers, output.labels, output.task, output.notes)
        yield from answers


def _batch_rows(output: Output, batches: Iterable[Consensus]) -> Iterator[Rows]:
    for batch in batches:
        if batch.dataset.task is output.task:
            yield from rows.consensus_rows(output, batch)
        else:
            yield from rows.result_rows(output, _batch_answers(output, [batch]), batch.dataset.kept)


def _about(dataset: Dataset, answers: Iterable[Answer], fields: set[str]) -> Output:
    fields = fields | dataset.task.columns.reserved | set(dataset.origin.get("notice", ()))
    if dataset.question is not None and dataset.kept:  # other questions' tasks may share the file
        fields = fields.union({"question"}, *(each.columns.reserved for each in TASKS.values()))
    kept = tuple(_kept_columns(dataset, fields))
    return Output(
        dataset.task,
        answers,
        dataset.label_names,
        origin=dataset.origin,
        has_texts=dataset.corpus.texts is not None,
        notes=[
            f"the output has its own {name!r}, so the kept column is written as {written_as!r}"
            for name, written_as, _ in kept
            if written_as != name
        ],
        question=dataset.question,
        items=dataset.corpus.ids,
        kept=kept,
    )


def _kept_columns(dataset: Dataset, fields: set[str]) -> Iterator[KeptColumn]:
    corpus = dataset.corpus
    own: dict[str, Sequence[str | None] | None] = {"item": corpus.ids, "text": corpus.texts}
    for name, values in dataset.kept.items():
        if (ours := own.get(name)) and list(ours) == list(map(values.get, corpus.ids)):
            continue  # it is in the output already
        written_as = name
        while written_as in fields or (written_as != name and written_as in dataset.kept):
            written_as = f"input_{written_as}"
        yield KeptColumn(name, written_as, values)


def _others(dataset: Dataset, gold: Sequence[Answer]) -> dict[int, list[Answer]]:
    """By item, in order: its gold, or an answer without a value if it has no answer at all."""
    corpus, gold_of = dataset.corpus, defaultdict(list)
    for each in gold:
        gold_of[each.item].append(replace(each, kept=dataset.kept_fields(each.item)))
    has_others = np.bincount(dataset.answered()[0], minlength=len(corpus)) == 0
    if gold:
        has_others |= np.array([name in gold_of for name in corpus.ids], bool)
    tokens = corpus.tokens if "tokens" in dataset.task.columns.content else None

    def bare(item: int) -> Answer:
        name, text = corpus.ids[item], None if corpus.texts is None else corpus.texts[item]
        words = None if tokens is None else tokens.of_item(item)
        return Answer(name, text=text, tokens=words, kept=dataset.kept_fields(name))

    items = np.flatnonzero(has_others).tolist()
    return {item: gold_of.get(corpus.ids[item]) or [bare(item)] for item in items}


def _every_item(dataset: Dataset, others: Mapping[int, list[Answer]]) -> Iterator[Answer]:
    votes = zip(dataset.answered()[0].tolist(), dataset.answers(), strict=True)
    rest = ((item, answer) for item, own in others.items() for answer in own)
    yield from (answer for _, answer in merge(votes, rest, key=itemgetter(0)))
