"""The three ways from comparisons to values.

`auto` starts from plain Bradley-Terry. Each further effect enters only if the user declared it or
the residuals show that it varies, and the width of its prior is then learned.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.tasks.comparisons.battles import CROWD_BIAS, GROUP_BIAS, KNACK, TASTE, Battles
from crowdtk.tasks.comparisons.cells import NOBODY, EffectCells, Spread
from crowdtk.tasks.comparisons.model import LEAN, SHARED_LEAN, VALUE, WIDE, EffectModel

_FLAT, _LOOSE = 1e3, 10.0  # priors on values that need none
_MODEST = 0.5  # a prior on a lean or a bias, before the data speak
_EXACT, _CLOSE, _ROUGH = 1e-12, 1e-5, 1e-3  # the tolerances of a fit
_ROUNDS = 3  # of judging the annotators, and of Newton's steps in each


def win_rate(battles: Battles, seed: int) -> EffectModel:
    """The log odds of each win rate. One of 0 or 1 stays finite, and beyond every other."""
    rate = battles.win_rates()
    margin = np.minimum(rate, 1 - rate)
    least = min(margin[margin > 0].min(initial=1) / 2, expit(-WIDE))
    return EffectModel(battles, {VALUE: WIDE}, {VALUE: logit(rate.clip(least, 1 - least))})


def bradley_terry(battles: Battles, seed: int) -> EffectModel:
    """The maximum of the likelihood, where it has one."""
    return EffectModel.plain(battles, {VALUE: WIDE if battles.is_sparse else _FLAT}).fitted(_EXACT)


def with_annotators(battles: Battles, seed: int) -> EffectModel:
    """The values' own prior is learned only where they need one, as it flattens a long chain."""
    widths = {VALUE: WIDE if battles.is_sparse else _LOOSE, SHARED_LEAN: _MODEST}
    widths |= {name: _MODEST for name in (GROUP_BIAS, CROWD_BIAS) if name in battles.groups}
    model = EffectModel.plain(battles, widths).fitted(_CLOSE)
    if TASTE in battles.groups:
        model = _with_traits(model)
    found = {}
    for name in (each for each in (KNACK, TASTE) if each in battles.groups):
        if (spread := battles.cells[name].spread(*model.by_slot)).is_evident:
            found[name] = min(spread.variance**0.5, WIDE)
    return replace(model, widths={**model.widths, **found}).fitted(_CLOSE, model.dispersion, seed)


def _with_traits(model: EffectModel) -> EffectModel:
    """With each annotator's lean and reliability, if they differ in those."""
    battles, pairs, dispersion = model.battles, model.battles.pairs, model.dispersion
    judged = np.where(battles.groups[TASTE] == NOBODY, NOBODY, battles.regulars)
    skill = _spread(model, judged, model.effect(pairs, VALUE).log_odds(model.coefficients))
    if (lean := _spread(model, battles.regulars, 1.0 * pairs.is_shown)).is_evident:
        widths = {**model.widths, LEAN: min(lean.variance**0.5, WIDE)}
        model = replace(model, widths=widths).fitted(_ROUGH, dispersion)
    for _ in range(_ROUNDS * skill.is_evident):
        reliability = _reliability(model, judged[pairs.answer], min(skill.variance, 1))
        model = replace(model, reliability=reliability).fitted(_ROUGH, dispersion)
    return model


def _spread(model: EffectModel, whose: Ints, factor: Floats) -> Spread:
    """How much the annotators differ in their response to a factor of each pair."""
    found, answer = model.residuals, model.battles.pairs.answer
    cells = EffectCells(whose, np.zeros(len(model.battles.dataset.annotators), np.int64))
    terms = found.score * factor, found.information * factor**2
    return cells.spread(*(sums(answer, len(whose), each) for each in terms))


def _reliability(model: EffectModel, whose: Ints, guess: float) -> Floats:
    """[annotators] The slope of each one's answers on the gaps, drawn toward the mean slope.

    A gap is judged without the answer itself. Fitted along with the values, a large slope would
    let an annotator's answers pull the values their way, and so confirm itself.
    """
    pairs, size = model.battles.pairs, len(model.battles.dataset.annotators)
    rest = model.residuals.odds - model.effect(pairs, VALUE).log_odds(model.coefficients)
    gap = np.nan_to_num(model.gaps_without(*model.by_slot)) * pairs.stretch * (whose != NOBODY)
    whose, weight = whose.clip(min=0), pairs.weight / model.dispersion
    slope, variance = np.ones(size) if model.reliability is None else model.reliability, guess
    for _ in range(_ROUNDS):
        chance = expit(rest + slope[whose] * gap)
        held = sums(whose, size, weight * chance * (1 - chance) * gap**2)
        step = sums(whose, size, weight * (pairs.won - chance) * gap) / held.clip(min=1e-9)
        own, trust = slope + step, held / (held + 1 / variance)
        if not trust.any():
            return np.ones(size)
        mean = trust @ own / trust.sum()
        slope = slope + (mean + trust * (own - mean) - slope).clip(-_MODEST, _MODEST)
        variance = (((slope - mean) ** 2).sum() + guess) / max(trust.sum(), 1)
    return np.where(held > 0, slope / abs(slope[held > 0]).mean(), 1)
