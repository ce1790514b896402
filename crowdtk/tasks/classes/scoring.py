"""Classes are scored by accuracy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from crowdtk.data.answers import Answer, Value
from crowdtk.data.consensus import Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.data.layers import LayeredConsensus, LayeredDataset
from crowdtk.errors import DataError
from crowdtk.metrics.pairing import PairedItems
from crowdtk.numeric.arrays import Floats, Ints, distinct, sums
from crowdtk.tasks.classes.answer import Label
from crowdtk.tasks.classes.outcome_tables import confusion_table, label_table
from crowdtk.tasks.classes.outcomes import (
    ACCURACY,
    LABEL_METRICS,
    Confidences,
    LabelOutcomes,
    Outcomes,
)
from crowdtk.tasks.interface import Task
from crowdtk.tasks.interface.scoring import Auditor, Quantity, Scoring


class LabelAuditor(Auditor):
    """Its quantities are the data set's labels, and then those that only the expert gave."""

    dataset: LayeredDataset

    def __init__(
        self, scoring: Scoring, dataset: Dataset, truth: Sequence[Answer], task: Task
    ) -> None:
        super().__init__(scoring, dataset, truth, task)
        given = self.outcomes(truth, truth).decisions.labels
        self.labels = tuple(dict.fromkeys(dataset.label_names + given))
        self.quantities = [self.quantity(label) for label in self.labels]

    def quantity(self, label: str) -> Quantity:
        return Quantity("shares", label)

    def outcomes(self, answers: Sequence[Answer], truth: Sequence[Answer]) -> Outcomes:
        found = self.tally(answers, truth)
        if not isinstance(found, Outcomes):
            cause = f"the gold holds {self.task}, but the input was read as {self.dataset.task}"
            raise DataError(cause, f"add --task {self.task}")
        return found

    def ratios(self, answers: Sequence[Answer], truth: Sequence[Answer]) -> dict[str, Floats]:
        return self.outcomes(answers, truth).ratios()

    def true(self, truth: Sequence[Answer], sites: Ints) -> Floats:
        labels, item, gold, _ = self.outcomes(truth, truth).decisions
        index = {label: at for at, label in enumerate(self.labels)}
        column = np.array([index[each] for each in labels], int)
        return self.table(item[gold >= 0], column[gold[gold >= 0]], len(truth))

    def predicted(self, consensus: Consensus, *, chosen: bool = False) -> Floats:
        assert isinstance(consensus, LayeredConsensus)
        corpus, posterior = consensus.dataset.corpus, consensus.posterior
        if chosen:
            known = posterior.known
            return self.table(corpus.item_of[known], posterior.best[known], len(corpus))
        if corpus.tokens is None:
            return self.widened(posterior.marginals)
        table = np.zeros((len(corpus), posterior.marginals.shape[1]))
        np.add.at(table, corpus.item_of, posterior.marginals)
        return self.widened(table)

    def table(self, item: Ints, label: Ints, n_items: int) -> Floats:
        """[items, labels] How often each pair occurs."""
        width = len(self.labels)
        return sums(item.astype(np.int64) * width + label, n_items * width).reshape(n_items, width)

    def widened(self, table: Floats) -> Floats:
        """With zeros for the labels that only the expert gave."""
        width = len(self.labels)
        return np.pad(table[:, :width], [(0, 0), (0, max(width - table.shape[1], 0))])


class ClassAuditor(LabelAuditor):
    def answered(self, quantity: int) -> Floats:
        answered: Floats = (self.dataset.evidence.votes.label == quantity).astype(np.float64)
        return answered


class ClassScoring(Scoring):
    main_metrics = (ACCURACY,)
    metrics = LABEL_METRICS

    def tally(self, pairs: PairedItems) -> Outcomes:
        ours, gold = map(_labels, pairs.values)
        given, true = ([each.name for each in side] for side in (ours, gold))
        decisions = LabelOutcomes.of(np.arange(len(pairs)), true, given)
        right, confidence = decisions.gold == decisions.predicted, pairs.confidence
        chance = _probabilities(ours, true)
        confidence[(decisions.predicted < 0) & np.isnan(chance)] = np.nan
        if np.isnan(confidence).any():
            confidence = np.where(np.isnan(confidence), _probabilities(ours, given), confidence)
        chance = np.where(np.isnan(chance), np.where(right, confidence, 1 - confidence), chance)
        item = np.flatnonzero(~np.isnan(confidence))
        stated = Confidences(item, confidence[item], right[item], chance[item])
        return Outcomes("classes", decisions.predicted >= 0, decisions, stated)

    def tables(self, scores: Mapping[str, Any]) -> list[str]:
        return [label_table(scores), confusion_table(scores)]

    def auditor(self, dataset: Dataset, truth: Sequence[Answer], task: Task) -> Auditor:
        return ClassAuditor(self, dataset, truth, task)

    def lead(self, dataset: Dataset, item: Ints, people: Ints, rival: Ints) -> Floats:
        """Nearness is agreement."""
        assert isinstance(dataset, LayeredDataset)
        given, n_labels = dataset.evidence.votes.label, len(dataset.label_names)
        own, other = given[people], given[rival]
        _, cell = distinct(np.tile(item.astype(np.int64), 2) * n_labels + np.append(own, other))
        agree = sums(cell[: len(item)], len(cell))[cell].reshape(2, -1)
        votes: Floats = (agree[0] - 1) - (agree[1] - (own == other))
        return votes


SCORING: Scoring = ClassScoring()


def _labels(values: Sequence[Value | None]) -> list[Label]:
    nothing = Label()
    return [each if type(each) is Label else nothing for each in values]


def _probabilities(answers: Sequence[Label], labels: Sequence[str | None]) -> Floats:
    """What each answer gives to its label, or NaN if it states no probabilities."""
    both = zip((each.probabilities for each in answers), labels, strict=True)
    return np.array([own.get(label or "", 0.0) if own else np.nan for own, label in both], float)
