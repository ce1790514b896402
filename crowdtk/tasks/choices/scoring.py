"""Choices are scored by F1 over all choices, and by the share of items that are wholly right."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.consensus import Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.data.layers import LayeredConsensus
from crowdtk.metrics.pairing import PairedItems
from crowdtk.metrics.resampling import share
from crowdtk.numeric.arrays import Bools, Floats
from crowdtk.tasks.choices.answer import Choices
from crowdtk.tasks.classes import CLASSES
from crowdtk.tasks.classes.answer import Label
from crowdtk.tasks.classes.outcome_tables import label_table
from crowdtk.tasks.classes.outcomes import F1, LABEL_METRICS, Count, OutcomeRows, SetOutcomes
from crowdtk.tasks.classes.scoring import LabelAuditor
from crowdtk.tasks.interface import Task
from crowdtk.tasks.interface.scoring import Auditor, Scoring


class ChoiceOutcomes(SetOutcomes):
    def counts(self) -> dict[str, Count]:
        items = np.arange(len(self.answered))
        return super().counts() | {
            "items": Count(items, items * 0, np.ones(len(items)), 1),
            "flawless": Count(items, items * 0, self._flawless().astype(np.float64), 1),
        }

    def main_figures(self, total: Mapping[str, Floats]) -> dict[str, Floats]:
        return super().main_figures(total) | {"accuracy": share(total["flawless"], total["items"])}

    def ratios(self) -> dict[str, Floats]:
        right = self._flawless()
        return super().ratios() | {"accuracy": np.column_stack([right, np.ones(len(right))])}

    def _flawless(self) -> Bools:
        hits, gold, predicted = self.item_counts()
        flawless: Bools = self.answered & (gold + predicted == 2 * hits)
        return flawless


class ChoiceAuditor(LabelAuditor):
    right_answer = "exactly the right choices"

    def predicted(self, consensus: Consensus, *, chosen: bool = False) -> Floats:
        assert isinstance(consensus, LayeredConsensus)
        each_choice = [p.best if chosen else p.marginals[:, 1] for p in consensus.posteriors]
        return self.widened(np.column_stack(each_choice).astype(np.float64))

    def answered(self, quantity: int) -> Floats | None:
        if quantity >= len(self.dataset.label_names):
            return None
        return self.dataset.layers[quantity].votes.label.astype(np.float64)


class ChoiceScoring(Scoring):
    main_metrics = (F1,)
    metrics = LABEL_METRICS
    accepts = (CLASSES,)  # a file in which every item has one choice

    def tally(self, pairs: PairedItems) -> ChoiceOutcomes:
        rows = OutcomeRows()
        for item, (ours, gold) in enumerate(pairs):
            given = _choices(ours)
            chosen, true = set(given.names or ()), set(_choices(gold).names or ())
            for name in chosen | true:
                rows.decide(item, name if name in true else None, name if name in chosen else None)
            for name, probability in (given.probabilities or {}).items():
                rows.state(item, probability, name in true)
        return ChoiceOutcomes("choices", pairs.answered, rows.decisions(), rows.confidences())

    def tables(self, scores: Mapping[str, Any]) -> list[str]:
        return [label_table(scores)]

    def auditor(self, dataset: Dataset, truth: Sequence[Answer], task: Task) -> Auditor:
        return ChoiceAuditor(self, dataset, truth, task)


def _choices(answer: Answer) -> Choices:
    given = answer.value
    if isinstance(given, Label):
        return Choices(None if given.name is None else [given.name], given.probabilities)
    return given if isinstance(given, Choices) else Choices()


SCORING: Scoring = ChoiceScoring()
