"""Simulated answers that are votes on sites, made a batch of items at a time."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from crowdtk import progress
from crowdtk.config import Config
from crowdtk.data.answers import Labelling
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence, Measurement, Votes
from crowdtk.data.layers import LayeredDataset
from crowdtk.models.layered_model import LayeredModel
from crowdtk.numeric.arrays import Bools, Floats, Ints, offsets, ranges
from crowdtk.simulate.crowd import SimulatedCrowd
from crowdtk.simulate.measurements import TrueLabels, measurements
from crowdtk.simulate.settings import SimulateSettings
from crowdtk.tasks.interface.simulator import Answering
from crowdtk.tasks.interface.training import QuestionModel

_BATCH_VOTES = 1 << 20


class Ballots(NamedTuple):
    """The votes to be cast, answer by answer and site by site."""

    site: Ints
    annotator: Ints
    opens: Bools  # the vote begins a run of consecutive sites
    hardness: Floats  # of the vote's item


class Voting(Answering):
    """The `truth` has one annotator, whose votes are the gold."""

    def __init__(self, truth: Dataset, config: Config) -> None:
        assert isinstance(truth, LayeredDataset)
        self.truth, self.labels = truth, truth.evidence.labels
        self.settings, self.words = config.section(SimulateSettings), config.named("words")
        self.true = np.array([layer.votes.label for layer in truth.layers])  # [layers, votes]
        self.n_items, self.n_labels = len(truth.corpus), len(truth.label_names)
        self.n_votes = max(truth.corpus.n_sites, self.n_items) * len(truth.layers)

    @classmethod
    def of(cls, gold: Labelling, config: Config, read: Callable[[Labelling], Dataset]) -> Self:
        return cls(read(gold), config)

    def can_imitate(self, model: QuestionModel) -> bool:
        same_labels = (
            isinstance(model, LayeredModel) and model.labels.has_spans == self.labels.has_spans
        )
        task = self.truth.task
        return same_labels and (model.task is task or (model.task.is_sequence and task.is_sequence))

    @abstractmethod
    def votes(
        self, rows: Ints, sheet: Ballots, crowd: SimulatedCrowd, rng: np.random.Generator
    ) -> Sequence[Ints]:
        """Each layer's labels on the sheet, whose true ones are `true[:, rows]`."""

    def true_labels(self) -> TrueLabels | None:
        """What a word label may say, or None where the task has no word labels."""
        return TrueLabels(self.labels.types, self.truth.evidence.votes.site, self.true[0])

    def measured(self, layer: int, told: Sequence[Measurement]) -> tuple[Measurement, ...]:
        """The measurements that speak of a layer."""
        return () if layer else tuple(told)

    def answers(
        self, crowd: SimulatedCrowd, item: Ints, annotator: Ints, rng: np.random.Generator
    ) -> LayeredDataset:
        size, sheets = self._sheets(item, annotator, rng)
        columns, done = np.empty((2 + len(self.true), size), np.int32), 0
        with progress.stage("simulating", size) as advance:
            for rows, sheet in sheets:
                said = self.votes(rows, sheet, crowd, rng)
                columns[:, done : done + len(rows)] = sheet.site, sheet.annotator, *said
                done += len(rows)
                advance(len(rows))
        told: list[Measurement] = []
        if (self.settings.word_labels or self.settings.proportions) and (
            true := self.true_labels()
        ):
            told = measurements(self.truth, true, crowd, self.settings, self.words, rng)
        site, who, *given = columns
        layers = (
            Evidence(self.labels, crowd.names, Votes(site, who, label), self.measured(at, told))
            for at, label in enumerate(given)
        )
        corpus = copied(self.truth.corpus, self.settings.copies)
        return replace(self.truth, corpus=corpus, layers=tuple(layers), measurements=tuple(told))

    def _sheets(
        self, item: Ints, annotator: Ints, rng: np.random.Generator
    ) -> tuple[int, Iterator[tuple[Ints, Ballots]]]:
        """The number of votes, and batches of whole items: the gold's, once for each answer."""
        corpus, votes = self.truth.corpus, self.truth.evidence.votes
        first = np.searchsorted(votes.site, corpus.starts)
        opens, hardness = votes.opens(corpus), rng.normal(size=int(item.max(initial=0)) + 1)
        before = offsets(np.diff(first)[item % len(corpus)])
        fillers = np.searchsorted(before, np.arange(0, before[-1], _BATCH_VOTES), side="right") - 1
        bounds = np.unique([*np.searchsorted(item, item[fillers]), len(item)])

        def batches() -> Iterator[tuple[Ints, Ballots]]:
            for start, end in pairwise(bounds.tolist()):
                copy, original = np.divmod(item[start:end], len(corpus))
                rows = ranges(first[original], first[original + 1])
                lengths = np.diff(before[start : end + 1])
                site = votes.site[rows] + np.repeat(copy * corpus.n_sites, lengths)
                who = np.repeat(annotator[start:end], lengths)
                hard = np.repeat(hardness[item[start:end]], lengths)
                yield rows, Ballots(site, who, opens[rows], hard)

        return int(before[-1]), batches()


def copied(corpus: Corpus, copies: int) -> Corpus:
    """The items so many times over, under new ids."""
    if copies == 1:
        return corpus
    ids = [f"{item}.{copy + 1}" for copy in range(copies) for item in corpus.ids]
    return replace(corpus.take(np.tile(np.arange(len(corpus)), copies)), ids=ids)
