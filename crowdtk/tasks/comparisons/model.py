"""Bradley-Terry, with what else moves an answer beside the options' values.

    log odds = reliability * (gap in value + gap in knack for the prompt)
               + gap in the annotator's taste + lean toward the first + controls

Experts have a reliability of 1 and no tastes, so what the others share against them is a bias.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from crowdtk.numeric.arrays import Floats, sums
from crowdtk.numeric.convergence import Trace
from crowdtk.tasks.comparisons.battles import KNACK, TASTE, Battles
from crowdtk.tasks.comparisons.pairs import Pairs
from crowdtk.tasks.comparisons.regression import Coefficients, Effect, Regression

WIDE = 3.0  # a prior on log odds that only keeps them finite
VALUE, LEAN, SHARED_LEAN = "value", "lean", "shared lean"
CONTROL = "control "  # before a column's name


class Residuals(NamedTuple):
    """[pairs] each."""

    odds: Floats  # the log odds that the left option wins
    score: Floats  # the derivative of the log likelihood by those
    information: Floats


@dataclass(frozen=True, eq=False)
class EffectModel:
    """Some effects, by name, with the width of each one's prior."""

    battles: Battles
    widths: Mapping[str, float]
    coefficients: Coefficients = field(default_factory=dict)
    reliability: Floats | None = None  # [annotators]
    trace: Trace = field(default_factory=Trace)

    @classmethod
    def plain(cls, battles: Battles, widths: Mapping[str, float]) -> "EffectModel":
        """With those effects and the controls, and not yet fitted."""
        sizes = {
            name: float(np.sqrt(own @ own / max(len(own), 1)))
            for name, own in battles.controls.items()
        }
        controls = {CONTROL + name: WIDE / (size or 1) for name, size in sizes.items()}
        return cls(battles, {**widths, **controls})

    def fitted(
        self, tolerance: float, dispersion: float = 1, seed: int | None = None
    ) -> "EffectModel":
        """With a `seed`, the widths are learned too. It uses as few pairs as the effects allow."""
        battles = self.battles
        keys = [battles.groups[name] for name in self.widths if name in battles.groups]
        keys += [battles.regulars] if self.reliability is not None or LEAN in self.widths else []
        keys += [np.unique(own, return_inverse=True)[1] for own in battles.controls.values()]
        keys = [each[battles.pairs.answer] for each in keys]
        pairs = battles.pairs.merged(*keys) if keys else battles.totals
        effects = [self.effect(pairs, name) for name in self.widths]
        regression = Regression(effects, pairs.won, pairs.weight / dispersion, self.coefficients)
        if seed is not None:
            regression.learn_widths(np.random.default_rng(seed))
        trace = regression.fit(tolerance)
        widths = dict(zip(self.widths, regression.widths.tolist(), strict=True))
        return replace(self, widths=widths, coefficients=regression.coefficients, trace=trace)

    def effect(self, pairs: Pairs, name: str) -> Effect:
        battles, dataset, width = self.battles, self.battles.dataset, self.widths[name]
        if name == VALUE or name in battles.groups:
            by = self.slope(pairs) if name in (VALUE, KNACK) else 1.0 * pairs.stretch
            if name == VALUE:
                terms = (pairs.left, by), (pairs.right, -by)
                return Effect(name, len(dataset.options), terms, width, battles.is_sparse)
            cells = battles.cells[name]
            terms = (cells.of[pairs.left_slot], by), (cells.of[pairs.right_slot], -by)
            return Effect(name, len(cells), terms, width, True)
        if name == LEAN:
            term = battles.regulars[pairs.answer], 1.0 * pairs.is_shown
            return Effect(name, len(dataset.annotators), [term], width, True)
        if name == SHARED_LEAN:
            by = 1.0 * pairs.is_shown
        else:
            by = battles.controls[name.removeprefix(CONTROL)][pairs.answer]
        return Effect(name, 1, [(np.zeros(len(pairs), np.int32), by)], width)

    def slope(self, pairs: Pairs) -> Floats:
        """[pairs] How much a gap in value moves the log odds."""
        if self.reliability is None:
            return 1.0 * pairs.stretch
        return pairs.stretch * self.reliability[self.battles.dataset.annotator[pairs.answer]]

    def log_odds(self, pairs: Pairs) -> Floats:
        parts = (self.effect(pairs, name).log_odds(self.coefficients) for name in self.widths)
        return sum(parts, np.zeros(len(pairs)))

    @cached_property
    def residuals(self) -> Residuals:
        pairs = self.battles.pairs
        chance = expit(odds := self.log_odds(pairs))
        information = pairs.weight * chance * (1 - chance)
        return Residuals(odds, pairs.weight * (pairs.won - chance), information)

    @cached_property
    def dispersion(self) -> float:
        """Ties make an answer's variance less than that of a win or a loss, by this factor."""
        pairs = self.battles.pairs
        lost = pairs.weight @ (pairs.won * (1 - pairs.won))
        return float(max(1 - lost / (self.residuals.information.sum() + 1), 0.25))

    @cached_property
    def by_slot(self) -> tuple[Floats, Floats]:
        """The score and the information of each answer's options, by their values."""
        pairs, size = self.battles.pairs, len(self.battles.dataset.option)
        slope = self.slope(pairs)
        score, held = self.residuals.score * slope, self.residuals.information * slope**2
        return (
            sums(pairs.left_slot, size, score) - sums(pairs.right_slot, size, score),
            sums(pairs.left_slot, size, held) + sums(pairs.right_slot, size, held),
        )

    def gaps_without(self, score: Floats, information: Floats) -> Floats:
        """[pairs] The gap in value, by one Newton step, without so much of each slot's option."""
        dataset, pairs = self.battles.dataset, self.battles.pairs
        others = sums(dataset.option, 0, self.by_slot[1])[dataset.option] - information
        value = self.coefficients[VALUE][dataset.option] - score / (others + WIDE**-2)
        value[others < 1e-9] = np.nan
        gap: Floats = value[pairs.left_slot] - value[pairs.right_slot]
        return gap

    @cached_property
    def scale(self) -> float:
        """What turns the fitted values into log odds on a typical prompt and annotator."""
        battles, unknown = self.battles, 0.0
        for name in (each for each in (KNACK, TASTE) if each in self.widths):
            held = battles.cells[name].totals(self.by_slot[1])
            unknown += held @ (1 / (self.widths[name] ** -2 + held)) / self.by_slot[1].sum()
        return flattening(unknown)


def flattening(variance: float) -> float:
    """By how much unknown effects of that variance on each option shrink the values.

    The factor is that of Zeger, Liang and Albert (1988).
    """
    return float(np.sqrt(1 + (16 * np.sqrt(3) / (15 * np.pi)) ** 2 * 2 * variance))
