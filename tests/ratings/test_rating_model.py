from itertools import product
from pkgutil import resolve_name

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm
from sklearn.linear_model import Ridge

from benchmarks.rating_crowds import CROWDS
from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.tasks import RATINGS
from crowdtk.tasks.ratings.data import GradeSet
from crowdtk.tasks.ratings.methods import RatingSettings, fit_weighted
from crowdtk.tasks.ratings.model import text
from crowdtk.tasks.ratings.model.grading import Grading
from crowdtk.tasks.ratings.model.raters import Raters, learn_raters, typical_raters
from crowdtk.tasks.ratings.model.ratings import Ratings
from crowdtk.tasks.ratings.model.scale import expected_grade
from crowdtk.text.documents import learn_features


def problem(table, **known):
    """The corpus and evidence of [items, raters] ratings, with NaN for none."""
    table = np.array(table, float)
    item, rater = np.nonzero(~np.isnan(table))
    grades, label = np.unique(table[item, rater], return_inverse=True)
    corpus = Corpus([f"i{number}" for number in range(len(table))])
    labels = GradeSet(tuple(f"{each:g}" for each in grades), values=tuple(grades.tolist()))
    names = tuple(f"r{number}" for number in range(table.shape[1]))
    return corpus, Evidence(labels, names, Votes.sorted(corpus, item, rater, label), **known)


def fitted(table, method="auto", average="median", **known):
    fit = resolve_name(RATINGS.methods[method].fit)
    return fit(*problem(table, **known), RatingSettings(average), np.random.default_rng(0))


def panel(bias, spread, noise, items=600, per_item=None, seed=0):
    """A true value per item, and the ratings of those raters on a slider."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(0, 10, items)
    bias, spread, noise = np.broadcast_arrays(bias, spread, noise)
    table = 50 + bias + spread * truth[:, None] + noise * rng.normal(size=(items, len(bias)))
    if per_item:
        table[rng.random(table.shape).argsort(axis=1) >= per_item] = np.nan
    return 50 + truth, table.round(1)


def error(values, truth):
    return np.abs(values - truth).mean()


@pytest.mark.parametrize(("average", "oracle"), [("median", np.nanmedian), ("mean", np.nanmean)])
def test_the_vote_is_the_plain_average(average, oracle):
    _, table = panel(np.zeros(7), 1, 5, items=80)
    table[np.random.default_rng(1).random(table.shape) < np.linspace(0, 0.9, 7)] = np.nan
    assert fitted(table, "mv", average).posterior.value == pytest.approx(oracle(table, axis=1))


def test_a_median_between_two_grades_leans_to_the_mean_and_is_a_tie():
    posterior = fitted([[1, 2, 3, 3], [2, 2, 3, 5], [2, 2, 2, 4]], "mv").posterior
    assert posterior.value.tolist() == [2.5, 2.5, 2]
    assert posterior.best.tolist() == [1, 2, 1]
    assert posterior.tied.tolist() == [True, True, False]


def test_a_group_is_one_voice_in_the_median():
    groups = dict.fromkeys(["r0", "r1", "r2"], "model")
    assert fitted([[1, 1, 1, 4, 5]], "mv", groups=groups).posterior.value.tolist() == [4]


def test_the_objective_is_the_likelihood_of_a_factor_model():
    corpus, evidence = problem(panel([0, 3, -3], 1, 5, items=20)[1])
    ratings = Ratings.of(evidence, len(corpus), np.ones(3, bool), evidence.family)
    start = typical_raters(ratings, 0.1)
    covariance = start.variance + start.typical_noise**2 * np.eye(3)
    oracle = multivariate_normal([start.mean] * 3, covariance).logpdf(ratings.value.reshape(-1, 3))
    _, trace = learn_raters(ratings, 0.1, np.ones(3, bool))
    assert trace.objective[0] == pytest.approx(oracle.sum())
    assert trace.objective[-1] > trace.objective[0]


def test_auto_recovers_the_raters_and_beats_the_mean():
    bias, spread = np.array([-8, 8, 0, 0, 0, 0]), np.array([1, 1, 0.7, 1.3, 1, 1])
    noise = np.array([3, 3, 3, 3, 12, 3])
    truth, table = panel(bias, spread, noise, items=1500, per_item=3)
    found = fitted(table)
    assert found.annotators.bias == pytest.approx(bias, abs=1)
    assert found.annotators.spread == pytest.approx(spread, abs=0.16)
    assert found.annotators.noise == pytest.approx(noise, rel=0.25)
    assert error(found.posterior.value, truth) < 0.6 * error(np.nanmean(table, axis=1), truth)
    low, high = found.posterior.interval.T
    assert ((low <= truth) & (truth <= high)).mean() > 0.93
    assert (high - low).mean() < 10 * error(found.posterior.value, truth)


def test_auto_is_safe_on_little_data():
    errors = []
    for seed in range(20):
        truth, table = panel(np.zeros(12), 1, 6, items=8, per_item=3, seed=seed)
        errors.append(
            [error(x, truth) for x in (fitted(table).posterior.value, np.nanmean(table, 1))]
        )
    ours, plain = np.mean(errors, axis=0)
    assert ours < 1.03 * plain


def test_raters_who_were_dealt_better_items_are_not_called_lenient():
    truth, table = panel(np.zeros(4), 1, 8)
    table[truth > 50, :2] = table[truth <= 50, 2:] = np.nan
    assert np.abs(fitted(table).annotators.bias).max() < 1


def test_lone_ratings_stand_as_they_are():
    table = [[1, np.nan], [5, np.nan], [np.nan, 2], [np.nan, 4], [3, np.nan]]
    assert fitted(table).posterior.value == pytest.approx([1, 5, 2, 4, 3], abs=1e-6)


@pytest.mark.parametrize(
    "table", [[[3]], [[3, 3], [3, 3]], [[1, 1], [5, 5]], [[1e9, -1e9], [0, 0]]]
)
@pytest.mark.parametrize("method", ["auto", "mv", "rs"])
@pytest.mark.parametrize("experts", [(), ("r0",)])
def test_degenerate_input_gives_values_within_the_scale(table, method, experts):
    posterior = fitted(table, method, experts=frozenset(experts)).posterior
    low, high = posterior.interval.T
    assert posterior.known.all()
    assert (np.min(table) <= low).all()
    assert ((low <= posterior.value) & (posterior.value <= high) & (high <= np.max(table))).all()
    assert ((posterior.confidence >= 0) & (posterior.confidence <= 1)).all()


def test_the_unit_of_the_scale_does_not_matter():
    _, table = panel([0, 4, -4, 0], 1, [3, 3, 3, 9], items=100)
    table[20:, 0] = np.nan
    values = (
        fitted(x, experts=frozenset(["r0"])).posterior.value for x in (table, table / 100 - 7)
    )
    assert next(values) / 100 - 7 == pytest.approx(next(values), abs=2e-3)


def test_a_declared_family_does_not_outvote_independent_raters():
    truth, table = panel(np.zeros(8), 1, [2] * 5 + [4] * 3)
    table[:, :5] += np.random.default_rng(5).normal(0, 9, (len(truth), 1)).round(1)
    grouped = fitted(table, groups={f"r{number}": "model" for number in range(5)})
    assert error(grouped.posterior.value, truth) < 0.6 * error(fitted(table).posterior.value, truth)


def test_copies_of_one_rater_count_once():
    _, table = panel(np.zeros(4), 1, 5, items=200)
    copied = fitted(table[:, [0, 0, 0, 1, 2, 3]])
    assert "r0, r1, r2" in copied.notes[0]
    assert error(copied.posterior.value, fitted(table).posterior.value) < 0.2


def test_anonymous_slots_are_not_raters():
    _, table = panel([-5, 0, 5], 1, 3, items=100)
    found = fitted(table, anonymous=frozenset(["r0", "r1", "r2"])).annotators
    assert (found.bias.tolist(), found.spread.tolist()) == ([0] * 3, [1] * 3)


def with_expert(table, truth, answers=50):
    expert = np.where(np.arange(len(truth)) < answers, truth.round(1), np.nan)
    found = fitted(np.column_stack([expert, table]), experts=frozenset(["r0"]))
    assert found.posterior.value[:answers] == pytest.approx(expert[:answers])
    assert found.posterior.confidence[:answers] == pytest.approx(1)
    return found.posterior.value[answers:]


def test_an_expert_corrects_what_the_whole_crowd_gets_wrong():
    truth, table = panel(np.full(4, -10), 0.6, 2)
    assert error(fitted(table).posterior.value, truth) > 8
    assert error(with_expert(table, truth), truth[50:]) < 2


def test_an_expert_finds_the_one_rater_who_is_right():
    truth, table = panel(np.zeros(5), 1, 2)
    table[:, :4] += np.random.default_rng(5).normal(0, 8, (len(truth), 1)).round(1)
    assert error(fitted(table).posterior.value, truth) > 5
    assert error(with_expert(table, truth), truth[50:]) < 2.2


def test_an_expert_does_no_harm_where_there_is_no_bias():
    ratios = []
    for seed in range(6):
        truth, table = panel(np.zeros(10), 1, 8, items=300, seed=seed)
        alone = fitted(table).posterior.value[20:]
        ratios.append(error(with_expert(table, truth, 20), truth[20:]) / error(alone, truth[20:]))
    assert np.mean(ratios) < 1.02


@pytest.mark.parametrize("variance", [0.02, 0.2, 0.49, 0.51])
def test_the_expected_grade_is_that_of_a_normal_on_the_grades(variance):
    values, grades = np.linspace(2, 4, 21), np.arange(-20, 30)
    density = norm.pdf(grades, values[:, None], variance**0.5)
    oracle = density @ grades / density.sum(axis=1)
    assert expected_grade(values, variance, 1, 1) == pytest.approx(oracle, abs=1e-3)


def test_the_text_regression_is_ridge():
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(["good", "bad", "tea", "cake", "very"], 3)) for _ in range(40)]
    _, design = learn_features(Corpus(list(map(str, range(40))), texts), 1000)
    target, seen = rng.normal(size=40), np.arange(40)[:, None] >= 10
    matrix = (design.groups @ design.members).toarray()
    oracle = Ridge(text._PENALTY, fit_intercept=False).fit(matrix[10:], target[10:]).coef_
    assert text._ridge(design, target, seen)[:, 0] == pytest.approx(oracle, abs=0.02)


def test_a_slider_takes_no_memory_for_each_grade():
    corpus, evidence = problem(panel(np.zeros(3), 1, 5, items=300)[1])
    found = fit_weighted(corpus, evidence, None, np.random.default_rng(0))
    assert len(evidence.labels) > 300
    assert max(each.size for each in vars(found.posterior).values()) <= 2 * 300


def stars(raters, items=200):
    """A true grade per item, and noisy ratings of it from 1 to 5."""
    rng = np.random.default_rng(0)
    truth = rng.integers(1, 6, items)
    return truth, (truth[:, None] + rng.normal(0, 0.7, (items, raters))).round().clip(1, 5)


@pytest.mark.parametrize("method", ["auto", "mv"])
@pytest.mark.parametrize("odd", [[55], [-99], [44, 55, 99], [3.5], [3.1]])
def test_a_few_odd_grades_leave_the_confidence_in_other_items_alone(method, odd):
    _, table = stars(3)
    clean = fitted(table, method).posterior
    table[: len(odd), 0] = odd
    found = fitted(table, method).posterior
    assert found.confidence[3:].mean() == pytest.approx(clean.confidence[3:].mean(), abs=0.02)
    assert np.abs(found.interval[3:] - clean.interval[3:]).max() < 0.1


def test_an_item_whose_only_rating_is_a_stray_keeps_it():
    _, table = stars(3)
    table[0] = 55, np.nan, np.nan
    assert fitted(table, "mv").posterior.value[0] == 55


def test_raters_who_give_every_item_the_top_grade_do_not_raise_the_values():
    truth, table = stars(5)
    table[:, 3:] = 5
    assert abs((fitted(table).posterior.value - truth).mean()) < 0.15


@pytest.mark.parametrize("name", CROWDS)
@pytest.mark.parametrize(("seed", "items"), [(0, 600), (1, 150)])
def test_auto_is_near_the_better_of_the_mean_and_the_median(name, seed, items):
    truth, table = CROWDS[name](np.random.default_rng(seed), items)
    better = min(error(average(table, axis=1), truth) for average in (np.mean, np.median))
    posterior = fitted(table).posterior
    assert error(posterior.value, truth) < max(1.1 * better, better + 0.05)
    low, high = posterior.interval.T
    assert ((low <= truth) & (truth <= high)).mean() > 0.9


def test_the_share_of_lapses_is_recovered():
    _, table = CROWDS["exact or random"](np.random.default_rng(0), 2000)
    grading = fitted(table).model().grading
    assert (grading.lapse, grading.weight) == pytest.approx((0.3, 1), abs=0.02)


def test_the_true_grades_posterior_is_bayes_rule():
    grades, shares = np.arange(1.0, 5), np.array([0.1, 0.2, 0.3, 0.4])
    raters = Raters(2.5, 1, 0.8, np.array([0.5, -0.3]), np.array([1, 0.6]), np.full(2, 0.8))
    table = np.array(list(product(grades, repeat=2)))
    corpus, evidence = problem(table)
    ratings = Ratings.of(evidence, len(corpus), np.ones(2, bool), evidence.family)
    medians, errors = Grading(grades, shares, lapse=0.2, noise=0.5).graded(ratings, raters)
    for row, median, squared in zip(table.astype(int), medians, errors, strict=True):
        belief = shares.copy()
        for given, bias, spread in zip(row, raters.bias, raters.spread, strict=True):
            below = norm.cdf(
                [[-np.inf], [1.5], [2.5], [3.5], [np.inf]],
                2.5 + bias + spread * (grades - 2.5),
                0.4,
            )
            belief *= 0.8 * (below[given] - below[given - 1]) + 0.2 / 4
        belief /= belief.sum()
        assert median == min(grades, key=lambda guess: belief @ np.abs(grades - guess))
        assert squared == pytest.approx(belief @ (grades - median) ** 2)


@pytest.mark.parametrize("name", ["between grades", "a block of models", "exact or random"])
@pytest.mark.parametrize("chosen", ["the largest errors", "the best items"])
def test_an_expert_who_chose_the_items_spoils_no_others(name, chosen):
    truth, table = CROWDS[name](np.random.default_rng(0), 600)
    table = table[:, :4]
    alone = fitted(table).posterior.value
    order = np.argsort(-(np.abs(alone - truth) if chosen == "the largest errors" else truth))
    taught = with_expert(table[order], truth[order])
    assert error(taught, truth[order][50:]) <= 1.02 * error(alone[order][50:], truth[order][50:])
