"""Which prediction belongs to which gold item."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, repeat
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from crowdtk.data.answers import Answer, Labelling, LazyAnswers, Value, unlabelled
from crowdtk.data.dataset import Dataset
from crowdtk.data.table_columns import objects
from crowdtk.errors import Caution, DataError, Source, counted
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.tasks import Task

if TYPE_CHECKING:
    from crowdtk.tasks.interface.scoring import Scoring, Tally

MatchedBy = Literal["id", "order", "text"]


@dataclass(frozen=True, eq=False)
class _Rows(Sequence[Any]):
    """Some of a labelling's answers, with None for the row -1. They are made only if needed."""

    labelling: Labelling
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        return None if (row := self.rows[index]) < 0 else self.labelling.answers[row]

    def __iter__(self) -> Iterator[Answer | None]:
        return iter(_taken(self.labelling.answers, self.rows))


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

    @cached_property
    def values(self) -> tuple[Sequence[Value | None], Sequence[Value | None]]:
        """What the predictions and the gold say, which is quicker to get than their answers."""
        return _values(self.predicted), _values(self.gold)

    @property
    def confidence(self) -> Floats:
        """[items] That of each prediction, or NaN."""
        if isinstance(self.predicted, _Rows):
            return np.append(self.predicted.labelling.confidence, np.nan)[self.predicted.rows]
        return np.array([each and each.confidence for each in self.predicted], float)

    @cached_property
    def found(self) -> Bools:
        """[items] Whether there is a prediction."""
        if isinstance(self.predicted, _Rows):
            return self.predicted.rows >= 0
        return np.array([each is not None for each in self.predicted], bool)

    @cached_property
    def answered(self) -> Bools:
        """[items] Whether there is a prediction, and it is not null."""
        return _are_given(self.values[0])

    @property
    def missing(self) -> list[str]:
        return [self.gold[at].item for at in np.flatnonzero(~self.found).tolist()]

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
    kept = np.flatnonzero(_are_given(gold.values))
    if not len(kept):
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
    shared = int((found[kept] >= 0).sum())
    if not shared:
        theirs, ours = gold.ids[kept[0]], predicted.ids[0]
        cause = f"no item is in both files: the gold has {theirs!r}, the predictions {ours!r}"
        raise DataError(cause, "use the same ids in both", _file(gold))
    return PairedItems(
        _Rows(gold, kept),
        _Rows(predicted, found[kept]),
        gold.task,
        predicted.task,
        matched_by,
        len(predicted.answers) - shared,
    )


def gold_within(dataset: Dataset, gold: Labelling) -> tuple[Labelling, list[str]]:
    """The gold of the data set's items, under their ids. Found before any time goes into a fit."""
    corpus, ids = dataset.corpus, dataset.result_ids
    if not len(corpus):
        raise DataError("the input has no items", "give files with annotators' answers")

    def items() -> list[Answer]:
        if not dataset.is_by_item:
            return list(map(Answer, ids))
        return [unlabelled(corpus, at) for at in range(len(corpus))]

    blank = LazyAnswers(ids, [None] * len(ids), np.full(len(ids), np.nan), items)
    pairs = pair(Labelling(dataset.task, blank, dataset.has_ids), gold)
    assert isinstance(pairs.predicted, _Rows)
    both = zip(pairs.gold, pairs.predicted.rows.tolist(), strict=True)
    within = [replace(true, item=ids[at]) for true, at in both if at >= 0]
    lacking = len(pairs) - len(within)
    note = Caution(f"{counted(lacking, 'gold item')} not in the input: left out")
    return Labelling(gold.task, within), [note] if lacking else []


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


def _values(answers: Sequence[Answer | None]) -> Sequence[Value | None]:
    if isinstance(answers, _Rows):
        return _taken(answers.labelling.values, answers.rows)
    return [None if each is None else each.value for each in answers]


def _taken(entries: Sequence[Any], rows: Ints) -> list[Any]:
    return list(objects([*entries, None])[rows].tolist())


def _are_given(values: Sequence[Value | None]) -> Bools:
    return np.array([each is not None and each.is_given for each in values], bool)


def _by_id(predicted: Labelling, gold: Labelling) -> Ints:
    """[gold items] The row of each one's prediction, or -1."""
    if predicted.ids == gold.ids and len(set(gold.ids)) == len(gold.ids):
        return np.arange(len(gold.ids))
    rows = _rows_by_id(predicted)
    return np.fromiter(map(rows.get, _rows_by_id(gold), repeat(-1)), np.int64)


def _rows_by_id(labelling: Labelling) -> dict[str, int]:
    rows = dict(zip(labelling.ids, count()))
    if len(rows) < len(labelling.ids):
        item = next(item for at, item in enumerate(labelling.ids) if rows[item] != at)
        cause, source = f"item {item!r} has a second answer", labelling.answers[rows[item]].source
        raise DataError(cause, "keep one, or aggregate the file first", source)
    return rows


def _without_ids(predicted: Labelling, gold: Labelling) -> tuple[MatchedBy, Ints]:
    ours, theirs = list(map(letters, predicted.answers)), list(map(letters, gold.answers))
    if ours != theirs and None not in ours and None not in theirs:
        waiting: defaultdict[str | None, deque[int]] = defaultdict(deque)
        for row, text in enumerate(ours):
            waiting[text].append(row)
        found = np.array([waiting[text].popleft() if waiting[text] else -1 for text in theirs])
        # Unless one file lies wholly within the other, a changed text would pass as a missing one.
        if (found >= 0).sum() == min(len(ours), len(theirs)):
            return "text", found
    if len(ours) != len(theirs):
        cause = (
            f"the gold has {counted(len(theirs), 'item')} and the predictions {len(ours):,}, "
            "and neither ids nor texts match them up"
        )
        raise DataError(cause, "give both files ids", _file(gold))
    return "order", np.arange(len(ours))


def _file(labelling: Labelling) -> Source | None:
    source = labelling.answers[0].source if labelling.answers else None
    return source and Source(source.file)
