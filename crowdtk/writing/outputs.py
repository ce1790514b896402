"""A consensus, a data set or a labelling as the `Output` that every writer takes."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, groupby, islice
from typing import Any

from crowdtk.data.answers import Answer, Labelling
from crowdtk.data.consensus import Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.data.labels import OUTSIDE, Scheme, scheme_of, split_tag
from crowdtk.errors import UsageError
from crowdtk.reading.account import listed
from crowdtk.reading.join.answers import unlabelled
from crowdtk.tasks import CHOICES, CLASSES, RATINGS, SPANS, TOKENS
from crowdtk.writing.conversion import with_spans
from crowdtk.writing.output import KeptColumn, Output

_EARLY_ITEMS = 100  # Hugging Face `datasets` takes its columns from the start of a file

# The fields of records and tables, which a kept column must not overwrite.
_SHARED_FIELDS = {"item", "text", "label", "confidence", "tied"}
_CROWD_FIELDS = {"annotator", "gold", "word", "phrase", "regex", "proportion", "value"}
_TASK_FIELDS = {
    CLASSES: {"probabilities"},
    CHOICES: {"probabilities", "choices"},
    RATINGS: {"value", "interval", "interval_low", "interval_high"},
    TOKENS: {"tokens", "labels", "confidences", "span_confidences", "position", "token"},
    SPANS: {"spans", "start", "end", "surface"},
}


def consensus_output(consensus: Consensus) -> Output:
    is_late = bool(consensus.tied.any()) and not consensus.tied[:_EARLY_ITEMS].any()
    answers = consensus.answers()
    output = _about(consensus.dataset, answers, _SHARED_FIELDS)
    return replace(output, batches=[consensus], may_tie_late=is_late)


def batch_outputs(batches: Iterator[Sequence[Consensus]], is_part: bool = False) -> list[Output]:
    """An output per question, from batches that each hold every question and are made on demand.

    With `is_part`, the output is one of several files that will be read as one.
    """
    opening = list(islice(batches, 2))
    first, is_whole = opening[0], len(opening) == 1
    outputs = [consensus_output(each) for each in first]
    if is_part or not is_whole:
        is_late = (_may_tie(each) and not each.tied[:_EARLY_ITEMS].any() for each in first)
        outputs = [replace(o, may_tie_late=late) for o, late in zip(outputs, is_late, strict=True)]
    if is_whole:
        return outputs
    streams = _unzipped(chain(opening, batches), len(first))
    return [
        replace(output, answers=_batch_answers(output, own), batches=own, items=())
        for output, own in zip(outputs, streams, strict=True)
    ]


def dataset_output(dataset: Dataset, gold: Sequence[Answer] = ()) -> Output:
    """Every annotator's answers, the items that have none, and the measurements."""
    output = _about(dataset, _every_item(dataset, gold), _SHARED_FIELDS | _CROWD_FIELDS)
    annotators = dataset.annotators or ("1",)
    return replace(output, annotators=annotators, measurements=dataset.measurements)


def labelling_output(labelling: Labelling, origin: Mapping[str, Any] | None = None) -> Output:
    answers = labelling.answers
    return Output(
        labelling.task,
        answers,
        _label_names(labelling),
        origin=origin or {},
        has_texts=any(answer.text is not None for answer in answers),
        question=labelling.question,
        items=[answer.item for answer in answers],
    )


def only_question(outputs: Sequence[Output]) -> Output:
    """For formats that cannot hold several questions."""
    if outputs[1:]:
        names = listed([str(each.question) for each in outputs])
        raise UsageError(
            f"{outputs[0].format} holds one question, and there are several: {names}",
            "choose one with --questions, or write JSONL, CSV or Parquet",
        )
    return outputs[0]


def _may_tie(consensus: Consensus) -> bool:
    """Whether more input of this kind could tie. Only votes do, and not under every decoder."""
    has_votes = len(consensus.dataset.layers[0].votes) > 0
    return has_votes and any(each.tied is not None for each in consensus.posteriors)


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
    """An output that began with spans holds only spans."""
    for batch in batches:
        if batch.dataset.task is output.task:
            yield from batch.answers()
        else:
            yield from (with_spans(answer, output.labels) for answer in batch.answers())


def _about(dataset: Dataset, answers: Iterable[Answer], fields: set[str]) -> Output:
    fields = fields | _TASK_FIELDS[dataset.task] | set(dataset.origin.get("notice", ()))
    if dataset.question is not None:  # other questions' tasks may share the file
        fields = fields.union({"question"}, *_TASK_FIELDS.values())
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


def _every_item(dataset: Dataset, gold: Sequence[Answer]) -> Iterator[Answer]:
    gold_of = defaultdict(list)
    for each in gold:
        gold_of[each.item].append(replace(each, kept=dataset.kept_fields(each.item)))
    groups = groupby(dataset.answers(), lambda answer: answer.item)
    answered, answers = next(groups, (None, iter(())))
    for item, name in enumerate(dataset.corpus.ids):
        if name == answered:
            yield from answers
            answered, answers = next(groups, (None, iter(())))
        elif name not in gold_of:
            bare = unlabelled(dataset.corpus, item, dataset.task)
            yield replace(bare, kept=dataset.kept_fields(name))
        yield from gold_of.get(name, ())


def _label_names(labelling: Labelling) -> tuple[str, ...]:
    names: set[str | None] = set()
    for answer in labelling.answers:
        names.update([answer.label], answer.choices or (), answer.probabilities or ())
        names.update(answer.labels or (), (span.label for span in answer.spans or ()))
    found = {name for name in names if name is not None}
    if labelling.task is TOKENS and scheme_of(found) is not Scheme.PLAIN:
        found = {part[1] for tag in found if (part := split_tag(tag)) and part[0] != OUTSIDE}
    return tuple(sorted(found))
