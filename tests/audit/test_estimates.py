"""The intervals and cuts, against libraries and by their coverage on simulated populations."""

import numpy as np
import pytest
from scipy.stats import binom
from statsmodels.stats.proportion import proportion_confint

from crowdtk.audit.checks import GoldChecks
from crowdtk.audit.cuts import RISK, _level, more_answers, vouch
from crowdtk.audit.groups import Groups
from crowdtk.audit.intervals import Moments, moment_terms, prediction_powered, ratio_interval
from crowdtk.audit.sampling import drawing_order, drawn_sample
from crowdtk.audit.tallies import Tallies

ALL = np.zeros(1)


def population(right, counted=1, confidence=None, true=None, predicted=None):
    size = len(right)
    ratio = np.column_stack([right, np.broadcast_to(counted, size)]).astype(float)
    nothing = np.zeros((size, 1))
    return Tallies(
        {"figure": ratio},
        np.linspace(0.5, 1, size).round(6) if confidence is None else confidence,
        nothing if true is None else true,
        nothing if predicted is None else predicted,
        np.arange(size),
    )


def draws(whole, size, times):
    rng = np.random.default_rng(1)
    for _ in range(times):
        chosen = rng.permutation(len(whole)) < size
        sample, rest = whole.take(chosen), whole.take(~chosen)
        none = whole.take(np.arange(0))
        yield GoldChecks(sample, none, sample, np.sort(rest.confidence), rest.predicted.sum(axis=0))


def coverage(estimates, truth):
    _, low, high = np.moveaxis(estimates, 1, 0)
    return ((low <= truth) & (truth <= high)).mean(axis=0)


@pytest.mark.parametrize("hits", [0, 1, 37, 99, 100])
def test_on_single_labels_the_interval_is_clopper_and_pearsons(hits):
    terms = moment_terms(np.column_stack([np.arange(100) < hits, np.ones(100)]))
    _, *bounds = ratio_interval(Moments(*terms.sum(axis=1, keepdims=True)), np.array([1e12]))
    assert np.ravel(bounds) == pytest.approx(proportion_confint(hits, 100, method="beta"))


@pytest.mark.parametrize(("items", "errors"), [(2000, 4), (2000, 40), (2000, 900), (108, 12)])
def test_accuracy_is_covered_near_one_and_on_small_sets(items, errors):
    whole = population(np.arange(items) >= errors)
    estimates = [each.ratio("figure", ALL) for each in draws(whole, 100, 300)]
    assert coverage(estimates, 1 - errors / items) >= 0.93


def test_spans_that_go_wrong_together_are_covered():
    rng = np.random.default_rng(0)
    spans = rng.geometric(0.15, 3000)
    right = spans * (rng.random(3000) < 0.9)
    estimates = [each.ratio("figure", ALL) for each in draws(population(right, spans), 100, 300)]
    assert coverage(estimates, right.sum() / spans.sum()) >= 0.92


def test_shares_are_covered_for_rare_labels_whatever_the_predictions():
    rng = np.random.default_rng(0)
    label = rng.choice(4, 3000, p=[0.7, 0.26, 0.03, 0.01])
    guess = np.where(rng.random(3000) < 0.93, label, 1) % 3  # never the rarest, and too often 1
    whole = population(np.ones(3000), true=np.eye(4)[label], predicted=np.eye(4)[guess])
    estimates = np.array([each.totals() for each in draws(whole, 100, 400)])
    assert coverage(estimates, np.bincount(label)).min() >= 0.92
    assert estimates[:, 0].sum(axis=1) == pytest.approx(3000)
    alone = 2 * 1.96 * 3000 * np.sqrt(0.7 * 0.3 / 100)
    assert (estimates[:, 2, 0] - estimates[:, 1, 0]).mean() < 0.65 * alone


def test_with_many_answers_the_share_is_the_regression_estimator():
    rng = np.random.default_rng(0)
    predicted = rng.random(20_000)
    true = 1.0 * (rng.random(20_000) < 0.6 * predicted)
    slope, intercept = np.polyfit(predicted, true, 1)
    reach = 1.96 * np.std(true - slope * predicted) / np.sqrt(20_000)
    found = prediction_powered(true[:, None], predicted[:, None], np.array([0.55]), 10**12)
    oracle = intercept + slope * 0.55 + np.array([0, -reach, reach])
    assert found.ravel() == pytest.approx(oracle, abs=1e-4)


def test_the_level_spends_the_risk_of_nested_tests():
    checked = np.arange(5, 301, 5)
    level = _level(checked, 0.1)
    errors = np.cumsum(np.random.default_rng(0).binomial(5, 0.1, (20_000, len(checked))), axis=1)
    allowed = binom.ppf(level, checked, 0.1) - 1
    assert 0.8 * RISK < (errors <= allowed).any(axis=1).mean() < RISK + 0.003


def test_a_cut_is_seldom_vouched_for_when_every_cut_just_misses():
    whole = population(np.arange(5000) % 100 % 9 > 0)  # 88% right everywhere
    assert np.mean([vouch(x, "figure", 0.885) is not None for x in draws(whole, 200, 150)]) <= 0.06


def test_a_cut_accepts_most_of_what_it_could():
    rank = np.arange(3000)
    right = np.where(rank < 900, rank % 2, rank % 50 > 0)
    cuts = [vouch(each, "figure", 0.9) for each in draws(population(right), 200, 20)]
    assert all(right[-each.items :].mean() >= 0.9 for each in cuts)
    assert np.mean([each.items for each in cuts]) > 2000
    assert {each.items + each.to_review for each in cuts} == {3000}


def test_more_answers_are_asked_for_only_where_they_could_help():
    (good,) = draws(population(np.ones(3000)), 30, 1)
    assert vouch(good, "figure", 0.95) is None
    assert 29 <= more_answers(good, "figure", 0.95) <= 60  # 59 flawless answers vouch for 95%
    (poor,) = draws(population(np.arange(3000) % 2, confidence=np.ones(3000)), 100, 1)
    assert more_answers(poor, "figure", 0.95) is None


def test_the_draw_is_found_among_other_answers_and_never_imagined():
    ids = [f"i{number}" for number in range(1000)]
    groups = Groups.one(ids)
    order, rng = drawing_order(groups, 0), np.random.default_rng(0)
    for _ in range(50):
        answered = rng.random(1000) < 0.2
        assert not len(drawn_sample(groups, 0, answered))
    answered[order[:60]], answered[order[[3, 30]]] = True, False
    assert 60 <= len(drawn_sample(groups, 0, answered)) <= 63
