"""Tags that spell spans are scored by the F1 of exact spans, and plain tags by accuracy."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from math import inf
from typing import Any

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.consensus import Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.data.labels import Scheme, scheme_of
from crowdtk.data.layers import LayeredDataset
from crowdtk.errors import DataError, counted
from crowdtk.metrics.pairing import PairedItems
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.tasks.classes.outcome_tables import confusion_table, label_table
from crowdtk.tasks.classes.outcomes import (
    ACCURACY,
    F1,
    LABEL_METRICS,
    Count,
    OutcomeRows,
    Outcomes,
    SetOutcomes,
    precision_recall_f1,
)
from crowdtk.tasks.classes.scoring import LabelAuditor
from crowdtk.tasks.interface import Task
from crowdtk.tasks.interface.scoring import Auditor, Metric, Quantity, Scoring
from crowdtk.tasks.tokens import span_pairs
from crowdtk.tasks.tokens.data import SequenceConsensus
from crowdtk.tasks.tokens.span_pairs import tags_of


@dataclass(frozen=True, eq=False)
class SpanOutcomes(SetOutcomes):
    near: Bools  # [decisions] a span of the right type and wrong boundaries has a row for each side
    recut: int  # items whose two answers are on different tokens

    def counts(self) -> dict[str, Count]:
        gold = self.decisions.gold
        return super().counts() | {"near": self.of_labels(gold, self.near & (gold >= 0))}

    def main_figures(self, total: Mapping[str, Floats]) -> dict[str, Floats]:
        lenient = precision_recall_f1({**total, "correct": total["correct"] + total["near"]})
        overlap = {f"overlap_{name}": value for name, value in lenient.items()}
        return super().main_figures(total) | overlap

    def more_details(self) -> dict[str, Any]:
        _, _, gold, predicted = self.decisions
        errors = {
            "wrong_boundary": self.near & (gold >= 0),
            "wrong_type": (gold >= 0) & (predicted >= 0) & (gold != predicted),
            "missed": (predicted < 0) & ~self.near,
            "extra": (gold < 0) & ~self.near,
        }
        return {"errors": {name: int(rows.sum()) for name, rows in errors.items()}}

    def notes(self, side: str) -> list[str]:
        items = counted(self.recut, "item")
        note = f"the {side} and the gold tokenise {items} differently: compared by character"
        return [note] * bool(self.recut) + super().notes(side)


class TagAuditor(LabelAuditor):
    def true(self, truth: Sequence[Answer], sites: Ints) -> Floats:
        """The tokens that the expert left open are taken to be like the item's others."""
        seen = super().true(truth, sites)
        whole: Floats = seen * (sites / seen.sum(axis=1).clip(min=1))[:, None]
        return whole


class SpanAuditor(LabelAuditor):
    def quantity(self, label: str) -> Quantity:
        return Quantity("counts", label, shown_as="count", is_mean=False, limits=(0, inf))

    def predicted(self, consensus: Consensus, *, chosen: bool = False) -> Floats:
        assert isinstance(consensus, SequenceConsensus)
        corpus, (spans, _) = consensus.dataset.corpus, consensus.spans()
        return self.table(corpus.item_of[spans.start], spans.type, len(corpus))


class TokenScoring(Scoring):
    main_metrics: Sequence[Metric] = (ACCURACY, F1)
    metrics: Sequence[Metric] = (*LABEL_METRICS, Metric("overlap_f1", "overlap F1"))

    def tally(self, pairs: PairedItems) -> Outcomes:
        return _tag_outcomes(pairs) if are_plain_tags(pairs) else span_outcomes(pairs)

    def tables(self, scores: Mapping[str, Any]) -> list[str]:
        counts = [f"{n:,} {name.replace('_', ' ')}" for name, n in scores.get("errors", {}).items()]
        errors = f"errors: {', '.join(counts)}" if counts else ""
        return [label_table(scores), errors, confusion_table(scores)]

    def as_seen(self, gold: Answer, answer: Answer) -> Answer:
        return span_pairs.as_seen(gold, answer)

    def auditor(self, dataset: Dataset, truth: Sequence[Answer], task: Task) -> Auditor:
        assert isinstance(dataset, LayeredDataset)
        kind = SpanAuditor if dataset.evidence.labels.has_spans else TagAuditor
        return kind(self, dataset, truth, task)


SCORING: Scoring = TokenScoring()


def span_outcomes(pairs: PairedItems) -> SpanOutcomes:
    rows, near, recut = OutcomeRows(), [], 0
    for item, (ours, gold) in enumerate(pairs):
        recut += span_pairs.is_recut(ours, gold)
        for true, span, is_near in span_pairs.line_up(*span_pairs.comparable_spans(ours, gold)):
            rows.decide(item, true and true.label, span and span.label)
            near.append(is_near)
            if span is not None:
                rows.state(item, span.confidence, true is not None and true.label == span.label)
    found = rows.decisions(), rows.confidences()
    return SpanOutcomes("spans", pairs.answered, *found, np.array(near, bool), recut)


def are_plain_tags(pairs: PairedItems, beside_spans: bool = False) -> bool:
    """Whether the tags spell no spans. Refuses such tags beside answers that have spans."""
    sides = {"gold": _distinct_tags(pairs.gold), "predictions": _distinct_tags(pairs.predicted)}
    plain = [side for side, tags in sides.items() if tags and scheme_of(tags) is Scheme.PLAIN]
    # A few plain tags, such as S and O, can look like a scheme; B-PER cannot be a plain tag.
    others = (tag for side in sides.keys() - plain for tag in sides[side])
    if plain and (beside_spans or any(len(tag) > 1 for tag in others)):
        shown = ", ".join(sorted(sides[plain[0]])[:6])
        cause = f"the tags in the {plain[0]} ({shown}) spell no spans, but the other file has spans"
        raise DataError(cause, "use tags such as B-PER, I-PER and O in both")
    return bool(plain)


def _tag_outcomes(pairs: PairedItems) -> Outcomes:
    rows = OutcomeRows()
    for item, (ours, gold) in enumerate(pairs):
        span_pairs.check_tokens(ours, gold)
        given: Iterator[str | None] = iter(tags_of(ours).tags or repeat(None))
        stated: Iterator[float | None] = iter(tags_of(ours).confidences or repeat(None))
        for true, tag, confidence in zip(tags_of(gold).tags or (), given, stated, strict=False):
            if true is not None:
                rows.decide(item, true, tag)
                if tag is not None:
                    rows.state(item, confidence, tag == true)
    return Outcomes("tags", pairs.answered, rows.decisions(), rows.confidences())


def _distinct_tags(answers: Iterable[Answer | None]) -> set[str]:
    found: set[str | None] = set()
    for answer in filter(None, answers):
        found.update(tags_of(answer).tags or ())
    return {tag for tag in found if tag is not None}
