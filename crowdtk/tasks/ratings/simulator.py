"""Simulated ratings: mean + bias + spread * (truth - mean) + noise, at the nearest grade."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import erf, erfinv

from crowdtk.config import Config
from crowdtk.data.answers import Labelling
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.labels import LabelSet
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.simulate.crowd import SimulatedCrowd, as_plain, spammed
from crowdtk.simulate.dice import Dice
from crowdtk.simulate.imitation import Drawn
from crowdtk.simulate.votes import Ballots, Voting
from crowdtk.tasks.interface.simulator import Simulator
from crowdtk.tasks.interface.training import QuestionModel
from crowdtk.tasks.ratings.data import GradeSet, RatingDataset
from crowdtk.tasks.ratings.model.model import RatingModel
from crowdtk.tasks.ratings.model.scale import Scale
from crowdtk.tasks.ratings.scoring import rating_of
from crowdtk.tasks.ratings.training import SavedRater

_TRAITS = ("bias", "spread", "noise")
_WHOLE_GRADES = range(3, 1002)  # how many whole numbers the gold must span for them to be its scale
_LEAST_EXPERTISE = 0.01  # at 0 the noise would be infinite
_SPREAD_PER_BIAS = 0.3  # raters differ less in their log spread than in their bias


class RatingVoting(Voting):
    """Expertise is the chance that the noise stays within the scale's tolerance."""

    raters: Floats | None = None  # [annotators, _TRAITS] in the scale's units

    def __init__(self, gold: Labelling, config: Config, _: Callable[[Labelling], Dataset]) -> None:
        self.values = np.array([rating_of(each) for each in gold.answers])
        labels, texts = _grades(gold, self.values), [each.text for each in gold.answers]
        corpus = Corpus([each.item for each in gold.answers], texts if any(texts) else None)
        self.scale = Scale.of(labels)
        nearest, _tied = self.scale.nearest(self.values, self.values)
        votes = Votes.sorted(corpus, np.arange(len(nearest)), np.zeros_like(nearest), nearest)
        super().__init__(RatingDataset(corpus, (Evidence(labels, ("gold",), votes),)), config)

    def imitating(self, model: QuestionModel, drawn: Drawn) -> SimulatedCrowd:
        assert isinstance(model, SavedRater)
        (rated,) = model.layers
        assert isinstance(rated, RatingModel)
        is_crowd = np.array([name not in model.experts for name in model.annotators])
        chosen, crowd = drawn(np.flatnonzero(is_crowd | (not is_crowd.any())))
        self.raters = np.column_stack([getattr(rated.raters, each) for each in _TRAITS])[chosen]
        return crowd

    def with_traits(self, crowd: SimulatedCrowd, rng: np.random.Generator) -> SimulatedCrowd:
        """An adversary turns the scale upside down."""
        tolerance = self.scale.tolerance / math.sqrt(2)
        if self.raters is None:
            bias, log_spread = rng.normal(0, self.settings.bias, (2, len(crowd)))
            bias, spread = bias * self.values.std(), np.exp(_SPREAD_PER_BIAS * log_spread)
            noise = tolerance / erfinv(crowd.expertise.clip(min=_LEAST_EXPERTISE))
        else:
            bias, spread, noise = self.raters.T
            crowd = replace(crowd, expertise=erf(tolerance / noise))
        self.raters = np.column_stack([bias, np.where(crowd.adversary, -spread, spread), noise])
        return crowd

    def votes(
        self, rows: Ints, sheet: Ballots, crowd: SimulatedCrowd, rng: np.random.Generator
    ) -> Sequence[Ints]:
        assert self.raters is not None
        (bias, spread, noise), mean = self.raters[sheet.annotator].T, self.values.mean()
        dice = Dice(sheet.site, self.settings, rng)
        size = math.sqrt(2) * erfinv(dice.attempt(sheet.hardness))
        error = noise * np.copysign(size, dice.roll() - 0.5)
        seen = mean + bias + spread * (self.values[rows] - mean) + error
        nearest, _ = self.scale.nearest(seen, seen)
        return [spammed(nearest, self.n_labels, sheet.annotator, crowd, rng)]

    def true_labels(self) -> None:
        return None

    def traits(self, crowd: SimulatedCrowd, at: int) -> dict[str, Any]:
        assert self.raters is not None
        if crowd.spammer[at]:
            return {"favourite": self.labels.types[crowd.favourite[at]]}
        return dict(zip(_TRAITS, as_plain(self.raters[at]), strict=True))


def _grades(gold: Labelling, values: Floats) -> LabelSet:
    """The gold's words, or the whole numbers that it spans, or else its own numbers."""
    numbers = values.tolist()
    said = (each.value.said()["label"] for each in gold.answers if each.value is not None)
    names = {value: name or f"{value:g}" for name, value in zip(said, numbers, strict=True)}
    low, high = math.floor(min(numbers)), math.ceil(max(numbers))
    is_numeric = not any(map(str.isalpha, "".join(names.values())))
    if is_numeric and high - low + 1 in _WHOLE_GRADES:
        names = {float(value): str(value) for value in range(low, high + 1)}
    ascending = tuple(sorted(names))
    return GradeSet(tuple(names[value] for value in ascending), values=ascending)


SIMULATOR: Simulator = RatingVoting
