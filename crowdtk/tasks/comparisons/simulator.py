"""Simulated answers to pairs, which follow Bradley-Terry on the gold's values."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit

from crowdtk.config import Config
from crowdtk.data.answers import Labelling
from crowdtk.data.corpus import Corpus
from crowdtk.data.panel import Panel
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.simulate.crowd import FAVOURITE_RATE, SimulatedCrowd
from crowdtk.simulate.settings import SimulateSettings
from crowdtk.tasks.comparisons.answer import Form, OptionValue
from crowdtk.tasks.comparisons.data import ComparisonDataset
from crowdtk.tasks.interface.simulator import Answering, Simulator

_RIVALS = 20  # that each option meets, in each copy of the items
_SHARPNESS = np.append(0, np.geomspace(1e-2, 1e6, 200))  # per standard deviation of the gaps
_SAMPLED_GAPS = 5000


class PairJudging(Answering):
    """Each item is a pair. An annotator's expertise is their chance of choosing the better option.

    `bias` is the standard deviation of their leans toward the first, in log odds.
    """

    n_labels = 2  # a spammer favours a side

    def __init__(self, gold: Labelling, config: Config, _: Callable[[Labelling], Any]) -> None:
        pairs = zip(gold.ids, gold.values, strict=True)
        values = sorted((name, x.number) for name, x in pairs if isinstance(x, OptionValue))
        if len(values) < 2:
            raise DataError("the gold has only one option", "give two or more")
        self.options = tuple(name for name, _ in values)
        self.value = np.array([number for _, number in values], float)
        self.n_items = self.n_votes = _RIVALS * len(values) // 2
        self.settings, self.lean = config.section(SimulateSettings), np.zeros(0)

    def with_traits(self, crowd: SimulatedCrowd, rng: np.random.Generator) -> SimulatedCrowd:
        self.lean = rng.normal(0, self.settings.bias, len(crowd))
        return crowd

    def traits(self, crowd: SimulatedCrowd, at: int) -> dict[str, Any]:
        return {"lean": round(float(self.lean[at]), 6)}

    def answers(
        self, crowd: SimulatedCrowd, item: Ints, annotator: Ints, rng: np.random.Generator
    ) -> ComparisonDataset:
        size, n_items, count = len(self.options), self.n_items * self.settings.copies, len(item)
        rings = rng.permuted(np.tile(np.arange(size), (n_items // size, 1)), axis=1)
        pair = np.column_stack([rings.ravel(), np.roll(rings, 1, axis=1).ravel()])
        gap = self.value[pair] @ [1, -1]
        gap /= gap.std() or 1
        noise = rng.logistic(size=count)
        is_common = rng.random(count) < self.settings.shared_errors
        noise[is_common] = rng.logistic(size=n_items)[item[is_common]]
        sharpness = _sharpness(crowd.expertise, gap) * np.where(crowd.adversary, -1, 1)
        is_swapped = rng.random(count) < 0.5
        lead = (sharpness[annotator] * gap[item] + noise) * np.where(is_swapped, -1, 1)
        left_wins = lead + self.lean[annotator] > 0
        favoured = rng.random(count) < (1 + FAVOURITE_RATE) / 2
        left_wins = np.where(
            crowd.spammer[annotator], favoured ^ (crowd.favourite[annotator] > 0), left_wins
        )
        return ComparisonDataset(
            Corpus([str(number) for number in range(1, n_items + 1)]),
            Panel(crowd.names),
            self.options,
            item,
            annotator,
            np.ones(count),
            np.full(count, Form.PAIR, np.int8),
            np.full(count, 2),
            np.where(is_swapped[:, None], pair[item, ::-1], pair[item]).ravel(),
            np.column_stack([~left_wins, left_wins]).ravel().astype(np.int32),
        )


def _sharpness(expertise: Floats, gap: Floats) -> Floats:
    """[annotators] The factor on the gaps at which each is right so often."""
    gap = abs(gap[gap != 0][:_SAMPLED_GAPS])
    right = expit(_SHARPNESS[:, None] * np.append(gap, [1.0] * (not len(gap)))).mean(1)
    found: Floats = np.interp(np.maximum(expertise, 1 - expertise), right, _SHARPNESS)
    return found * np.sign(expertise - 0.5)


SIMULATOR: Simulator = PairJudging
