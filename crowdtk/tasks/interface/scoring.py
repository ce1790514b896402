"""How a task's answers are compared with the gold.

A task tallies predictions beside the gold as terms that add up over items, and turns their totals
into figures. Intervals, paired tests, learning curves and audits need nothing else.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, permutations
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.errors import UsageError
from crowdtk.metrics.figures import Unit
from crowdtk.metrics.pairing import PairedItems
from crowdtk.metrics.resampling import FromTotals, interval, ratio, resampled_totals
from crowdtk.numeric.arrays import Bools, Floats, Ints, sums
from crowdtk.tasks.interface import Task

if TYPE_CHECKING:
    from crowdtk.data.consensus import Consensus
    from crowdtk.data.dataset import Dataset


@dataclass(frozen=True)
class Metric:
    """A figure that tables show. Tasks that use one name for a figure share its title."""

    name: str  # its key in the JSON; `relations.f1` lies inside the object `relations`
    title: str
    unit: Unit = "share"
    is_headline: bool = False  # whether `aggregate --gold` prints it beside the main figure
    lower_is_better: bool = False
    # For a main figure: its value from totals of `Tally.terms`, which lie on the last axis.
    # A rank correlation fits too, as a function of the sums of ranks, squares and products.
    of: FromTotals = ratio


class Tally(ABC):
    """Predictions beside the gold, item by item. A missing prediction counts against them."""

    kind: str  # what `evaluate --json` calls the task
    metric: Metric  # the main figure

    @abstractmethod
    def terms(self) -> Floats:
        """[items, terms] What adds up to the main figure: usually a numerator and a denominator."""

    def figures(self) -> dict[str, Any]:
        """Every overall figure. Only the main one has to follow from `terms`."""
        return {self.metric.name: float(self.metric.of(self.terms().sum(axis=0)))}

    def details(self, resamples: int, seed: int) -> dict[str, Any]:
        """The other fields of `evaluate --json`, which with `resamples` include `intervals`."""
        if not resamples:
            return {}
        values = self.metric.of(resampled_totals(self.terms(), resamples, seed))
        return {"intervals": {self.metric.name: interval(values)}}

    def notes(self, side: str) -> list[str]:
        """What looks amiss in the predictions, which are called `side`."""
        return []

    def within(self, labels: Sequence[str], covers: Bools) -> "Tally":
        """The tally of annotators who were asked about only some labels: [items, labels]."""
        return self


class Quantity(NamedTuple):
    """Something that items add to, and whose true total an audit estimates."""

    field: str  # of the audit's JSON, such as `shares`, `counts` or `mean_rating`
    label: str | None = None  # its key inside that field, if the field has several
    step: float = 1.0  # it is counted in steps of this size, each a small but real difference
    shown_as: Unit = "share"
    is_mean: bool = True  # whether the total is divided by the number of items or tokens
    limits: tuple[float, float] = (0.0, 1.0)  # of that figure

    @property
    def path(self) -> str:
        return self.field if self.label is None else f"{self.field}.{self.label}"

    @property
    def title(self) -> str:
        """`mean rating`, `share of spam`."""
        if self.label is None:
            return self.field.replace("_", " ")
        return f"{self.shown_as} of {self.label}"


class Auditor:
    """Counts what an audit of one data set estimates. By default that is the main figure alone."""

    quantities: Sequence[Quantity] = ()
    right_answer = "the right answer"  # what `accuracy` counts, where it is not the main figure

    def __init__(
        self, scoring: "Scoring", dataset: "Dataset", truth: Sequence[Answer], task: Task
    ) -> None:
        """`truth` holds all of the expert's answers, which are of that `task`."""
        self.scoring, self.dataset, self.task = scoring, dataset, task
        self.metric = self.tally(truth, truth).metric
        if self.metric.of is not ratio:
            raise UsageError(f"answers of the task {dataset.task} cannot be audited")

    def tally(self, answers: Sequence[Answer], truth: Sequence[Answer]) -> Tally:
        return PairedItems(truth, answers, self.task, self.dataset.task).tally()

    def ratios(self, answers: Sequence[Answer], truth: Sequence[Answer]) -> dict[str, Floats]:
        """[items, 2] each: the parts of figures that lie from 0 to 1, the main one first."""
        return {self.metric.name: self.tally(answers, truth).terms()}

    def range_of(self, name: str) -> float:
        """What the figure is when its ratio is one."""
        return 1.0

    def true(self, truth: Sequence[Answer], sites: Ints) -> Floats:
        """[items, quantities] By the expert's answers to items that have so many `sites`."""
        return np.zeros((len(truth), 0))

    def predicted(self, consensus: "Consensus", *, chosen: bool = False) -> Floats:
        """[items, quantities] By the consensus's probabilities, or by its `chosen` labels."""
        return np.zeros((len(consensus.confidence), 0))

    def answered(self, quantity: int) -> Floats | None:
        """[answers] One quantity by each annotator's answer, where that helps to predict it."""
        return None


class Scoring(ABC):
    """The part `scoring` of a task."""

    main_metrics: Sequence[Metric]  # those that can be a tally's main figure
    metrics: Sequence[Metric]  # all that it shows
    accepts: Sequence[Task] = ()  # other tasks, which it scores against its own or the reverse
    unanswered = "counted as wrong"  # what becomes of a gold item without a prediction

    @abstractmethod
    def tally(self, pairs: PairedItems) -> Tally: ...

    def tables(self, scores: Mapping[str, Any]) -> list[str]:
        """What `evaluate` prints of the tally's `details`."""
        return []

    def as_seen(self, gold: Answer, answer: Answer) -> Answer:
        """The gold without the parts of the item that the annotator was not shown."""
        return gold

    def auditor(self, dataset: "Dataset", truth: Sequence[Answer], task: Task) -> Auditor:
        return Auditor(self, dataset, truth, task)

    def lead(self, dataset: "Dataset", item: Ints, people: Ints, rival: Ints) -> Floats:
        """By how much each of the `people`'s answers is nearer the others' than the `rival` is.

        Both index the data set's answers, in the order of `item`. By default, nearness is the
        main figure of one answer against another.
        """
        by_item = (list(rows) for _, rows in groupby(range(len(item)), item.__getitem__))
        left_out, other = np.array([pair for rows in by_item for pair in permutations(rows, 2)]).T
        answers, task = list(dataset.answers()), dataset.task
        references, scores = [answers[each] for each in people[other]], []
        for side in (people, rival):
            own = [answers[each] for each in side[left_out]]
            tally = self.tally(PairedItems(references, own, task, task))
            terms, sign = tally.terms(), -1 if tally.metric.lower_is_better else 1
            is_empty = ~terms.any(axis=1)  # both found nothing, which is perfect agreement
            scores.append(sign * np.where(is_empty, sign > 0, tally.metric.of(terms)))
        return sums(left_out, len(item), scores[0] - scores[1])
