"""Simulated ratings: mean + bias + spread * (truth - mean) + noise, at the nearest grade."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import erf, erfinv

from crowdtk.data.answers import Labelling
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.labels import LabelSet
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.simulate.crowd import SimulatedCrowd
from crowdtk.simulate.dice import Dice
from crowdtk.simulate.label_errors import Sheet, spammed
from crowdtk.simulate.settings import SimulateSettings
from crowdtk.tasks.ratings.data import RatingDataset
from crowdtk.tasks.ratings.model.scale import Scale
from crowdtk.tasks.ratings.scoring import rating_of

_WHOLE_GRADES = range(3, 1002)  # how many whole numbers the gold must span for them to be its scale
_LEAST_EXPERTISE = 0.01  # at 0 the noise would be infinite
_SPREAD_PER_BIAS = 0.3  # raters differ less in their log spread than in their bias


def rated_truth(gold: Labelling) -> tuple[Dataset, Floats]:
    """The gold as one annotator's nearest grades, and [items] its exact values."""
    values = np.array([rating_of(each) for each in gold.answers])
    labels, texts = _grades(gold, values), [each.text for each in gold.answers]
    corpus = Corpus([each.item for each in gold.answers], texts if any(texts) else None)
    nearest, _ = Scale.of(labels).nearest(values, values)
    votes = Votes.sorted(corpus, np.arange(len(values)), np.zeros_like(nearest), nearest)
    return RatingDataset(corpus, (Evidence(labels, ("gold",), votes),)), values


def with_raters(
    crowd: SimulatedCrowd,
    values: Floats,
    labels: LabelSet,
    settings: SimulateSettings,
    rng: np.random.Generator,
) -> SimulatedCrowd:
    """Expertise is the chance that noise stays within the scale's tolerance.

    An adversary turns the scale upside down.
    """
    tolerance = Scale.of(labels).tolerance / math.sqrt(2)
    if crowd.raters is None:
        bias, log_spread = rng.normal(0, settings.bias, (2, len(crowd)))
        bias, spread = bias * values.std(), np.exp(_SPREAD_PER_BIAS * log_spread)
        noise = tolerance / erfinv(crowd.expertise.clip(min=_LEAST_EXPERTISE))
    else:
        bias, spread, noise = crowd.raters.T
        crowd = replace(crowd, expertise=erf(tolerance / noise))
    spread = np.where(crowd.adversary, -spread, spread)
    return replace(crowd, raters=np.column_stack([bias, spread, noise]))


def noisy_ratings(
    true: Floats,
    mean: float,
    labels: LabelSet,
    sheet: Sheet,
    crowd: SimulatedCrowd,
    settings: SimulateSettings,
    rng: np.random.Generator,
) -> Ints:
    assert crowd.raters is not None
    (bias, spread, noise), dice = crowd.raters[sheet.annotator].T, Dice(sheet.site, settings, rng)
    size = math.sqrt(2) * erfinv(dice.attempt(sheet.hardness))
    seen = mean + bias + spread * (true - mean) + noise * np.copysign(size, dice.roll() - 0.5)
    nearest, _ = Scale.of(labels).nearest(seen, seen)
    return spammed(nearest, len(labels), sheet.annotator, crowd, rng)


def _grades(gold: Labelling, values: Floats) -> LabelSet:
    """The gold's words, or the whole numbers that it spans, or else its own numbers."""
    numbers = values.tolist()
    names = {
        value: each.label or f"{value:g}" for each, value in zip(gold.answers, numbers, strict=True)
    }
    low, high = math.floor(min(numbers)), math.ceil(max(numbers))
    is_numeric = not any(map(str.isalpha, "".join(names.values())))
    if is_numeric and high - low + 1 in _WHOLE_GRADES:
        names = {float(value): str(value) for value in range(low, high + 1)}
    ascending = tuple(sorted(names))
    return LabelSet(tuple(names[value] for value in ascending), values=ascending)
