"""Predictions beside the gold, as one table of decisions whatever the task."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Literal

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.labels import Scheme, scheme_of
from crowdtk.errors import DataError
from crowdtk.metrics.pairing import PairedItems, has_labels
from crowdtk.metrics.span_pairs import check_tokens, comparable_spans, line_up
from crowdtk.numeric.arrays import Bools, Floats, Ints, sums
from crowdtk.tasks import CHOICES, CLASSES, SPANS, Task

Kind = Literal["classes", "choices", "tags", "spans"]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A row is a gold label and the label predicted in its place; -1 stands for none.

    There is a row per item for classes, per token for tags, and per choice or span for the rest.
    """

    kind: Kind
    answered: Bools  # [items] whether the item has a prediction
    labels: tuple[str, ...]  # sorted
    item: Ints
    gold: Ints
    predicted: Ints
    near: Bools  # a span with the right type and wrong boundaries; it has a row for each side

    # One entry for each stated confidence.
    stated_item: Ints
    confidence: Floats
    right: Bools
    chance: Floats  # the probability that was given to the truth

    @property
    def n_items(self) -> int:
        return len(self.answered)

    @property
    def metric(self) -> Literal["accuracy", "f1"]:
        """The figure by which labellings are compared."""
        return "accuracy" if self.kind in ("classes", "tags") else "f1"

    def counts(self) -> Floats:
        """[3, items] Each item's right, gold and predicted labels."""
        rows = self.gold == self.predicted, self.gold >= 0, self.predicted >= 0
        return np.array([sums(self.item, self.n_items, each) for each in rows])

    def ratio(self) -> Floats:
        """[items, 2] Each item's part of that figure's numerator and denominator."""
        hits, gold, predicted = self.counts()
        if self.metric == "accuracy":
            return np.column_stack([hits, gold])
        return np.column_stack([2 * hits, gold + predicted])


def outcomes(pairs: PairedItems, predicted_task: Task, gold_task: Task) -> Outcomes:
    """A missing prediction, or a null one, is wrong wherever the gold has a label."""
    kind = _kind(pairs, {predicted_task, gold_task})
    table = _Table()
    add = {
        "classes": table.add_class,
        "choices": table.add_choices,
        "tags": table.add_tags,
        "spans": table.add_spans,
    }[kind]
    for item, (gold, ours) in enumerate(zip(pairs.gold, pairs.predicted, strict=True)):
        add(item, ours or Answer(gold.item), gold)
    answered = [ours is not None and has_labels(ours) for ours in pairs.predicted]
    return table.finish(kind, np.array(answered, bool))


def _kind(pairs: PairedItems, tasks: set[Task]) -> Kind:
    if CHOICES in tasks:
        return "choices"
    if CLASSES in tasks:
        return "classes"
    sides = {"gold": _tags(pairs.gold), "predictions": _tags(pairs.predicted)}
    plain = [side for side, tags in sides.items() if tags and scheme_of(tags) is Scheme.PLAIN]
    if not plain:
        return "spans"
    # A few plain tags, such as S and O, can look like a scheme; B-PER cannot be a plain tag.
    others = (tag for side in sides.keys() - plain for tag in sides[side])
    if SPANS in tasks or any(len(tag) > 1 for tag in others):
        side = plain[0]
        shown = ", ".join(sorted(sides[side])[:6])
        cause = f"the tags in the {side} ({shown}) spell no spans, but the other file has spans"
        raise DataError(cause, "use tags such as B-PER, I-PER and O in both")
    return "tags"


def _tags(answers: Iterable[Answer | None]) -> set[str]:
    found: set[str | None] = set()
    for answer in answers:
        if answer is not None:
            found.update(answer.labels or ())
    return {tag for tag in found if tag is not None}


class _Table:
    """Gathers rows item by item."""

    def __init__(self) -> None:
        self.ids: dict[str | None, int] = {None: -1}
        self.rows = array("i")
        self.stated = array("d")

    def add_class(self, item: int, ours: Answer, gold: Answer) -> None:
        self._row(item, gold.label, ours.label)
        right = ours.label == gold.label
        if ours.probabilities:
            confidence = ours.confidence
            if confidence is None:
                confidence = ours.probabilities.get(ours.label or "", 0.0)
            chance = ours.probabilities.get(gold.label or "", 0.0)
            self.stated.extend((item, confidence, right, chance))
        elif ours.label is not None:
            self._confidence(item, ours.confidence, right)

    def add_choices(self, item: int, ours: Answer, gold: Answer) -> None:
        chosen, true = _choices(ours), _choices(gold)
        for label in chosen | true:
            self._row(item, label if label in true else None, label if label in chosen else None)
        for label, probability in (ours.probabilities or {}).items():
            self._confidence(item, probability, label in true)

    def add_tags(self, item: int, ours: Answer, gold: Answer) -> None:
        check_tokens(ours, gold)
        given: Iterator[str | None] = iter(ours.labels) if ours.labels else repeat(None)
        stated: Iterator[float | None] = iter(ours.confidences or repeat(None))
        for true, tag, confidence in zip(gold.labels or (), given, stated, strict=False):
            if true is not None:
                self._row(item, true, tag)
                if tag is not None:
                    self._confidence(item, confidence, tag == true)

    def add_spans(self, item: int, ours: Answer, gold: Answer) -> None:
        for true, span, near in line_up(*comparable_spans(ours, gold)):
            self._row(item, true and true.label, span and span.label, near)
            if span is not None:
                self._confidence(
                    item, span.confidence, true is not None and true.label == span.label
                )

    def finish(self, kind: Kind, answered: Bools) -> Outcomes:
        labels = sorted(label for label in self.ids if label is not None)
        rank = np.full(len(labels) + 1, -1)
        rank[[self.ids[label] for label in labels]] = np.arange(len(labels))
        item, gold, predicted, near = np.array(self.rows, np.int32).reshape(-1, 4).T
        stated_item, confidence, right, chance = np.array(self.stated).reshape(-1, 4).T
        return Outcomes(
            kind,
            answered,
            tuple(labels),
            item,
            rank[gold],
            rank[predicted],
            near > 0,
            stated_item.astype(np.int32),
            confidence,
            right > 0,
            chance,
        )

    def _row(self, item: int, gold: str | None, ours: str | None, near: bool = False) -> None:
        ids = self.ids
        self.rows.extend(
            (item, ids.setdefault(gold, len(ids) - 1), ids.setdefault(ours, len(ids) - 1), near)
        )

    def _confidence(self, item: int, confidence: float | None, right: bool) -> None:
        if confidence is not None:
            self.stated.extend((item, confidence, right, confidence if right else 1 - confidence))


def _choices(answer: Answer) -> set[str]:
    return set(answer.choices or ()) if answer.label is None else {answer.label}
