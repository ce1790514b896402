"""Which prediction belongs to which gold item."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from crowdtk.data.answers import Answer, Labelling
from crowdtk.data.dataset import Dataset
from crowdtk.errors import DataError, Source, counted
from crowdtk.numeric.arrays import Bools
from crowdtk.tasks import Task

if TYPE_CHECKING:
    from crowdtk.tasks.interface.scoring import Scoring, Tally

MatchedBy = Literal["id", "order", "text"]


@dataclass(frozen=True)
class PairedItems:
    """The gold items that have labels, each beside its prediction or None."""

    gold: Sequence[Answer]
    predicted: Sequence[Answer | None]
    gold_task: Task
    predicted_task: Task
    matched_by: MatchedBy = "id"
    unscored: int = 0  # predictions that have no gold

    @property
    def scoring(self) -> "Scoring":
        return (scorer(self.predicted_task, self.gold_task) or self.gold_task).scoring

    @property
    def missing(self) -> list[str]:
        return [
            gold.item for gold, ours in zip(self.gold, self.predicted, strict=True) if ours is None
        ]

    @cached_property
    def answered(self) -> Bools:
        """[items] Whether there is a prediction, and it is not null."""
        return np.array([ours is not None and has_labels(ours) for ours in self.predicted], bool)

    def __len__(self) -> int:
        return len(self.gold)

    def __iter__(self) -> Iterator[tuple[Answer, Answer]]:
        """Each prediction and its gold. A missing prediction has no value."""
        for ours, gold in zip(self.predicted, self.gold, strict=True):
            yield ours or Answer(gold.item), gold

    def tally(self) -> "Tally":
        return self.scoring.tally(self)

    def take(self, indices: Sequence[int]) -> "PairedItems":
        gold, predicted = [self.gold[at] for at in indices], [self.predicted[at] for at in indices]
        return replace(self, gold=gold, predicted=predicted)


def pair(predicted: Labelling, gold: Labelling) -> PairedItems:
    """Match by id. Where a file has none: by order, or by text if the order does not fit."""
    if not any(map(has_labels, gold.answers)):
        raise DataError("the gold has no labels", "give it labelled items", _file(gold))
    if not predicted.answers:
        raise DataError("there are no predictions to score", "check how they were made")
    if scorer(predicted.task, gold.task) is None:
        cause = f"the predictions are {predicted.task.name} but the gold is {gold.task.name}"
        raise DataError(cause, "give the gold of the same task", _file(gold))
    matched_by: MatchedBy = "id"
    if predicted.has_ids and gold.has_ids:
        found = _by_id(predicted, gold)
    else:
        matched_by, found = _without_ids(predicted, gold)
    kept = [index for index, answer in enumerate(gold.answers) if has_labels(answer)]
    shared = sum(found[index] is not None for index in kept)
    if not shared:
        theirs, ours = gold.answers[kept[0]].item, predicted.answers[0].item
        cause = f"no item is in both files: the gold has {theirs!r}, the predictions {ours!r}"
        raise DataError(cause, "use the same ids in both", _file(gold))
    return PairedItems(
        [gold.answers[index] for index in kept],
        [found[index] for index in kept],
        gold.task,
        predicted.task,
        matched_by,
        len(predicted.answers) - shared,
    )


def gold_within(dataset: Dataset, gold: Labelling) -> tuple[Labelling, list[str]]:
    """The gold of the data set's items, under their ids. Found before any time goes into a fit."""
    corpus = dataset.corpus
    if not len(corpus):
        raise DataError("the input has no items", "give files with annotators' answers")
    texts = corpus.texts or [None] * len(corpus)
    items = [
        Answer(item, text=text, tokens=corpus.tokens.of_item(at) if corpus.tokens else None)
        for at, (item, text) in enumerate(zip(corpus.ids, texts, strict=True))
    ]
    pairs = pair(Labelling(dataset.task, items, dataset.has_ids), gold)
    both = zip(pairs.gold, pairs.predicted, strict=True)
    within = [replace(true, item=ours.item) for true, ours in both if ours is not None]
    notes = [f"{counted(len(pairs.missing), 'gold item')} not in the input: left out"]
    return Labelling(gold.task, within), notes if pairs.missing else []


def scorer(predicted: Task, gold: Task) -> Task | None:
    """Which of the two tasks can score the one's answers against the other's."""
    if predicted is gold or predicted in gold.scoring.accepts:
        return gold
    return predicted if gold in predicted.scoring.accepts else None


def has_labels(answer: Answer) -> bool:
    return answer.value is not None and answer.value.is_given


def letters(answer: Answer) -> str | None:
    """The item's text without white space, which is the same however it was tokenised."""
    text = answer.text if answer.tokens is None else "".join(answer.tokens)
    return None if text is None else "".join(text.split())


def _by_id(predicted: Labelling, gold: Labelling) -> list[Answer | None]:
    ours = _indexed(predicted)
    return [ours.get(item) for item in _indexed(gold)]


def _indexed(labelling: Labelling) -> dict[str, Answer]:
    index: dict[str, Answer] = {}
    for answer in labelling.answers:
        if answer.item in index:
            cause = f"item {answer.item!r} has a second answer"
            raise DataError(cause, "keep one, or aggregate the file first", answer.source)
        index[answer.item] = answer
    return index


def _without_ids(predicted: Labelling, gold: Labelling) -> tuple[MatchedBy, list[Answer | None]]:
    ours, theirs = list(map(letters, predicted.answers)), list(map(letters, gold.answers))
    if ours != theirs and None not in ours and None not in theirs:
        waiting: defaultdict[str | None, deque[Answer]] = defaultdict(deque)
        for text, answer in zip(ours, predicted.answers, strict=True):
            waiting[text].append(answer)
        found = [waiting[text].popleft() if waiting[text] else None for text in theirs]
        # Unless one file lies wholly within the other, a changed text would pass as a missing one.
        if sum(each is not None for each in found) == min(len(ours), len(theirs)):
            return "text", found
    if len(ours) != len(theirs):
        cause = (
            f"the gold has {counted(len(theirs), 'item')} and the predictions {len(ours):,}, "
            "and neither ids nor texts match them up"
        )
        raise DataError(cause, "give both files ids", _file(gold))
    return "order", list(predicted.answers)


def _file(labelling: Labelling) -> Source | None:
    source = labelling.answers[0].source if labelling.answers else None
    return source and Source(source.file)
