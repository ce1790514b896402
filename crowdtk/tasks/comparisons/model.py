"""Bradley-Terry, with what else moves an answer beside the options' values.

    log odds = reliability * (gap in value + gap in knack for the prompt)
               + gap in the annotator's taste + lean toward the first + controls

An annotator's reliability, lean and tastes, and an option's knack, are random effects. Each enters
only if the residuals show that it varies, and its width is then learned. Experts are reliable and
have no tastes, so whatever the others share against them is learned as a bias.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.numeric.convergence import Trace
from crowdtk.tasks.comparisons.cells import NOBODY, Cells, people, prompts
from crowdtk.tasks.comparisons.data import ComparisonDataset
from crowdtk.tasks.comparisons.meetings import Meetings
from crowdtk.tasks.comparisons.pairs import Pairs, pairs_of
from crowdtk.tasks.comparisons.regression import (
    Coefficients,
    Effect,
    Regression,
    Role,
    design,
    terms_of,
)

WIDE = 3.0  # a prior on log odds that only keeps them finite
_LOOSE = 10.0  # one on values that need none
MODEST = 0.5  # a prior on a lean or a bias, before the data speak
_EVIDENT = 2.0  # the standard errors by which a random effect must show
_LEAST_ANSWERS = 10  # from which an annotator has a reliability and a lean of their own
_EXACT, _CLOSE = 1e-12, 1e-5  # the tolerances of a fit

VALUE, KNACK, TASTE = "value", "knack", "taste"
RELIABILITY, LEAN, SHARED_LEAN = "reliability", "lean", "shared lean"
CROWD_BIAS, GROUP_BIAS = "crowd's bias", "group's bias"
CONTROL = "control "  # before a column's name


class Residuals(NamedTuple):
    """[pairs] The derivatives of the log likelihood by the log odds, and of those by the terms."""

    score: Floats
    information: Floats
    slope: Floats
    quality: Floats
    chance: Floats  # that the left option wins


@dataclass(frozen=True, eq=False)
class Battles:
    """A data set as pairs, with the ways in which its answers go together."""

    dataset: ComparisonDataset
    controls: Mapping[str, Floats]

    @cached_property
    def pairs(self) -> Pairs:
        return pairs_of(self.dataset)

    @cached_property
    def totals(self) -> Pairs:
        """One pair for all that set the same two options against each other."""
        return self.pairs.merged()

    @cached_property
    def groups(self) -> dict[str, Ints]:
        """[answers] For each effect on single options that the data could show, whose it is."""
        dataset, panel = self.dataset, self.dataset.panel
        is_expert = panel.trusted[dataset.annotator]
        is_grouped = np.array([name in panel.groups for name in panel.annotators], bool)
        found = {
            KNACK: prompts(dataset),
            TASTE: np.where(is_expert, NOBODY, people(dataset)),
            GROUP_BIAS: np.where(is_grouped & ~panel.trusted, panel.family, NOBODY)[
                dataset.annotator
            ],
            CROWD_BIAS: np.where(is_expert, NOBODY, 0),
        }
        return {name: own for name, own in found.items() if len(own) and own.min() < own.max()}

    @cached_property
    def cells(self) -> dict[str, Cells]:
        return {name: Cells.by_option(self.dataset, own) for name, own in self.groups.items()}

    @cached_property
    def meetings(self) -> Meetings:
        return Meetings(self.totals, len(self.dataset.options))

    @property
    def is_sparse(self) -> bool:
        """Whether some options never lose or never win, so that only a prior keeps them finite."""
        return bool(np.any(self.meetings.unbounded) or not self.dataset.appearances().all())

    def win_rates(self) -> Floats:
        """[options] A tie is half a win."""
        pairs, size = self.totals, len(self.dataset.options)
        played = pairs.by_option(size, pairs.weight, pairs.weight)
        won = pairs.by_option(size, pairs.weight * pairs.won, pairs.weight * (1 - pairs.won))
        rates: Floats = np.divide(won, played, out=np.full(size, 0.5), where=played > 0)
        return rates

    def by_slot(self, score: Floats, information: Floats) -> tuple[Floats, Floats]:
        """The score and the information of each answer's options, from those of the pairs."""
        pairs, size = self.pairs, len(self.dataset.option)
        return (
            sums(pairs.left_slot, size, score) - sums(pairs.right_slot, size, score),
            sums(pairs.left_slot, size, information) + sums(pairs.right_slot, size, information),
        )

    def effects(self, pairs: Pairs, widths: Mapping[str, float]) -> list[Effect]:
        return [self._effect(pairs, name, width) for name, width in widths.items()]

    def _effect(self, pairs: Pairs, name: str, width: float) -> Effect:
        dataset, once, stretch = self.dataset, np.ones(len(pairs)), pairs.stretch.astype(float)
        if name == VALUE:
            gap = design(len(dataset.options), (pairs.left, stretch), (pairs.right, -stretch))
            return Effect(name, "quality", gap, width, self.is_sparse)
        if name in self.groups:
            cells = self.cells[name]
            sides = (cells.of[pairs.left_slot], stretch), (cells.of[pairs.right_slot], -stretch)
            role: Role = "quality" if name == KNACK else "bias"
            return Effect(name, role, design(len(cells), *sides), width, True)
        if name in (RELIABILITY, LEAN):
            whose, size = self.owners(name)[pairs.answer], len(dataset.annotators)
            if name == LEAN:
                return Effect(
                    name, "bias", design(size, (whose, pairs.is_shown * once)), width, True
                )
            return Effect(name, "slope", design(size, (whose, once)), width, True)
        factor: Floats = pairs.is_shown * once
        if name != SHARED_LEAN:
            factor = self.controls[name.removeprefix(CONTROL)][pairs.answer]
        return Effect(name, "bias", design(1, (np.zeros(len(pairs), np.int32), factor)), width)

    def owners(self, name: str) -> Ints:
        """[answers] Whose lean or reliability each one shows. An expert has only a lean.

        Judged on a few answers, an annotator would only be rewarded for siding with the majority.
        """
        whose = people(self.dataset) if name == LEAN else self.groups[TASTE]
        return np.where(np.bincount(whose + 1)[whose + 1] < _LEAST_ANSWERS, NOBODY, whose)


@dataclass(frozen=True, eq=False)
class Model:
    """The effects that were fitted, by name."""

    battles: Battles
    coefficients: Coefficients
    widths: Mapping[str, float]
    trace: Trace

    @property
    def scale(self) -> float:
        """The reliability of a typical annotator, or of an expert."""
        own, groups = self.coefficients.get(RELIABILITY), self.battles.groups
        if own is None or CROWD_BIAS in groups:
            return 1.0
        return max(1 + float(own.mean()), MODEST)

    @cached_property
    def residuals(self) -> Residuals:
        pairs = self.battles.pairs
        slope, quality, odds = terms_of(self.battles.effects(pairs, self.widths), self.coefficients)
        chance = expit(odds)
        score, information = (
            pairs.weight * (pairs.won - chance),
            pairs.weight * chance * (1 - chance),
        )
        return Residuals(score, information, slope, quality, chance)

    @cached_property
    def dispersion(self) -> float:
        """Ties make an answer's variance less than that of a win or a loss, by this factor."""
        pairs = self.battles.pairs
        lost = pairs.weight @ (pairs.won * (1 - pairs.won))
        return float(max(1 - lost / (self.residuals.information.sum() + 1), 0.25))

    @cached_property
    def by_slot(self) -> tuple[Floats, Floats]:
        """The score and the information of each answer's options, by their values."""
        found = self.residuals
        factor = found.slope * self.battles.pairs.stretch
        return self.battles.by_slot(found.score * factor, found.information * factor**2)


def fit_plain(battles: Battles, width: float, *, leans: bool = False) -> Model:
    """Bradley-Terry with the controls, under a prior of that `width` on the values."""
    widths = {VALUE: width} | ({SHARED_LEAN: MODEST} if leans else {})
    for name, own in battles.controls.items():
        widths[CONTROL + name] = WIDE / (float(np.sqrt(np.mean(own**2))) or 1)
    regression = _regression(battles, widths, {}, 1.0)
    trace = regression.fit(_CLOSE if leans else _EXACT)
    return Model(battles, regression.coefficients, widths, trace)


def fit_annotators(battles: Battles, seed: int) -> Model:
    """The values' own prior is learned only where they need one. It would flatten a chain."""
    plain = fit_plain(battles, WIDE if battles.is_sparse else _LOOSE, leans=True)
    if not (found := dict(_evident_effects(plain))) and not battles.is_sparse:
        return plain
    widths = {**plain.widths, **found}
    regression = _regression(battles, widths, plain.coefficients, plain.dispersion)
    regression.learn_widths(np.random.default_rng(seed))
    trace = regression.fit(_CLOSE)
    learned = dict(zip(widths, regression.widths.tolist(), strict=True))
    return Model(battles, regression.coefficients, learned, trace)


def _evident_effects(plain: Model) -> Iterator[tuple[str, float]]:
    """The effects that the user declared or the residuals show, with a guess at each width."""
    battles, found = plain.battles, plain.residuals
    spreads = {
        x: battles.cells[x].spread(*plain.by_slot) for x in (KNACK, TASTE) if x in battles.groups
    }
    pairs, size = battles.pairs, len(battles.dataset.item)
    factors = {RELIABILITY: found.quality, LEAN: 1.0 * pairs.is_shown}
    for name, factor in factors.items() if TASTE in battles.groups else ():
        cells = Cells(battles.owners(name), np.zeros(len(battles.dataset.annotators), np.int64))
        terms = found.score * factor, found.information * factor**2
        spreads[name] = cells.spread(*(sums(pairs.answer, size, each) for each in terms))
    for name, spread in spreads.items():
        if spread.z > _EVIDENT:
            yield name, min(float(np.sqrt(spread.variance)), WIDE)
    yield from ((name, MODEST) for name in (GROUP_BIAS, CROWD_BIAS) if name in battles.groups)


def _regression(
    battles: Battles, widths: Mapping[str, float], start: Coefficients, dispersion: float
) -> Regression:
    """On as few pairs as its effects tell apart."""
    keys = [battles.groups[name] for name in widths if name in battles.groups]
    keys += [people(battles.dataset)] * (RELIABILITY in widths or LEAN in widths)
    keys += [np.unique(own, return_inverse=True)[1] for own in battles.controls.values()]
    keys = [each[battles.pairs.answer] for each in keys]
    pairs = battles.pairs.merged(*keys) if keys else battles.totals
    return Regression(battles.effects(pairs, widths), pairs.won, pairs.weight / dispersion, start)
