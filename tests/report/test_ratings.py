from itertools import combinations

import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway, pearsonr
from sklearn.metrics import cohen_kappa_score
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

RATINGS = ("--task", "ratings")
# Table 2 of Shrout and Fleiss (1979)
JUDGES = np.array([[9, 6, 8, 7, 10, 6], [2, 1, 4, 1, 5, 2], [5, 3, 6, 2, 6, 4], [8, 2, 8, 6, 9, 7]])


def records(table):
    """From [raters, items], with NaN for no rating."""
    return [
        {"item": f"i{item}", "annotator": f"r{who}", "label": f"{table[who, item]:g}"}
        for who, item in np.argwhere(np.isfinite(table))
    ]


def near(value):
    return pytest.approx(value, abs=1e-4)


@pytest.fixture(scope="module")
def table():
    """Simulated grades on an unevenly spaced scale, a third of them missing."""
    rng = np.random.default_rng(0)
    grade = np.clip(rng.integers(5, size=90) + rng.integers(-1, 2, (4, 90)), 0, 4)
    return np.where(rng.random((4, 90)) < 0.3, np.nan, np.array([1, 2, 3, 5, 9])[grade])


def test_alpha_at_each_level(report, table):
    found = report(records(table), *RATINGS)["agreement"]["overall"]
    for name, level in [("interval_alpha",) * 2, ("ordinal_alpha",) * 2, ("alpha", "nominal")]:
        expected = krippendorff.alpha(table, level_of_measurement=level.removesuffix("_alpha"))
        assert found[name]["value"] == near(expected)
        assert found[name]["interval"][0] < expected < found[name]["interval"][1]


def test_weighted_kappa(report, table):
    found = report(records(table), *RATINGS)["agreement"]
    shared = [np.array(pair)[:, np.isfinite(sum(pair))] for pair in combinations(table, 2)]
    kappas = [cohen_kappa_score(*each, labels=range(1, 10), weights="quadratic") for each in shared]
    assert [pair["weighted_kappa"]["value"] for pair in found["pairs"]] == near(kappas)
    mean = np.average(kappas, weights=[each.shape[1] for each in shared])
    assert found["overall"]["weighted_kappa"]["value"] == near(mean)


def test_intraclass_correlation_of_shrout_and_fleiss(report):
    """They give .17 and .44."""
    found = report(records(JUDGES), *RATINGS)["agreement"]["overall"]
    assert [round(found[name]["value"], 2) for name in ("icc", "icc_of_mean")] == [0.17, 0.44]


def test_intraclass_correlation_with_missing_ratings(report, table):
    groups = [each[np.isfinite(each)] for each in table.T if np.isfinite(each).sum() > 1]
    ratio, sizes = f_oneway(*groups).statistic, np.array(list(map(len, groups)))
    size = (sizes.sum() - (sizes**2).sum() / sizes.sum()) / (len(sizes) - 1)
    found = report(records(table), *RATINGS)["agreement"]["overall"]
    assert found["icc"]["value"] == near((ratio - 1) / (ratio + size - 1))
    assert found["icc_of_mean"]["value"] == near(1 - 1 / ratio)


def test_a_rater_is_set_beside_the_mean_of_the_others(report, table):
    checked = np.isfinite(table[0]) & np.isfinite(table[1:]).any(axis=0)
    own, others = table[0, checked], np.nanmean(table[1:, checked], axis=0)
    found, expected = report(records(table), *RATINGS)["annotators"][0], pearsonr(own, others)
    assert found["reliability"] == near(expected.statistic)
    assert found["interval"] == near(list(expected.confidence_interval()))
    assert found["bias"]["value"] == near(np.mean(own - others))
    assert found["noise"]["value"] == near(np.std(own - others, ddof=1))


@pytest.mark.parametrize("method", ["mv", "auto"])
def test_low_high_and_erratic_raters_are_named(report, method):
    rng = np.random.default_rng(0)
    bias, noise = np.array([[-20, 20, 0, 0, 0, 0], [5, 5, 25, 5, 5, 5]])[..., None]
    slider = (rng.uniform(20, 80, 80) + bias + noise * rng.normal(size=(6, 80))).round()
    found = report(records(slider), *RATINGS, "--method", method)["annotators"]
    assert [each["tendencies"] for each in found] == [
        ["rates low"],
        ["rates high"],
        ["erratic"],
        [],
        [],
        [],
    ]
    assert not any(each["spam_evidence"] for each in found)


def test_raters_errors_on_the_gold(report, write):
    gold = write("gold.jsonl", [{"item": "i0", "label": "2"}, {"item": "i1", "label": "4"}])
    found = report(records(np.array([[2.0, 4], [1, 1]])), *RATINGS, "--gold", gold)["gold"]
    assert (found["metric"], [each["score"] for each in found["annotators"].values()]) == (
        "mae",
        [0, 2],
    )


def test_linear_kappa(report, table):
    found = report(records(table), *RATINGS)["agreement"]
    shared = [np.array(pair)[:, np.isfinite(sum(pair))] for pair in combinations(table, 2)]
    kappas = [cohen_kappa_score(*each, labels=range(1, 10), weights="linear") for each in shared]
    assert [pair["linear_kappa"]["value"] for pair in found["pairs"]] == near(kappas)
    low, high = found["overall"]["linear_kappa"]["interval"]
    assert low < np.average(kappas, weights=[each.shape[1] for each in shared]) < high


def test_two_way_correlations_of_shrout_and_fleiss(report):
    """They give .29 and .71, and the usual packages give these intervals for their table."""
    found = report(records(JUDGES), *RATINGS)["agreement"]
    figures = [found["overall"][name] for name in ("icc_absolute", "icc_consistency")]
    rounded = [np.round([each["value"], *each["interval"]], 2).tolist() for each in figures]
    assert rounded == [[0.29, 0.02, 0.76], [0.71, 0.34, 0.95]]
    assert found["lead"][:2] == ["ordinal_alpha", "icc_absolute"]


def test_two_way_correlations_follow_the_analysis_of_variance_of_the_complete_items(report):
    rng = np.random.default_rng(0)
    table = (rng.normal(0, 2, 30) + rng.normal(0, 1, (4, 1)) + rng.normal(0, 1, (4, 30))).round()
    table[0, :3] = np.nan
    frame = pd.DataFrame(records(table[:, 3:])).astype({"label": float})
    items, raters, error = anova_lm(ols("label ~ item + annotator", frame).fit())["mean_sq"]
    found = report(records(table), *RATINGS)["agreement"]
    absolute = (items - error) / (items + 3 * error + 4 * (raters - error) / 27)
    assert found["overall"]["icc_absolute"]["value"] == near(absolute)
    assert found["overall"]["icc_consistency"]["value"] == near(
        (items - error) / (items + 3 * error)
    )
    assert "27 of 30 items that all raters rated" in " ".join(found["notes"])


def test_raters_who_differ_between_items_have_no_two_way_correlation(report, table):
    assert "icc_absolute" not in report(records(table), *RATINGS)["agreement"]["overall"]


@pytest.mark.parametrize("method", ["mv", "auto"])
def test_one_rater_who_is_always_one_lower_gets_the_only_remark(report, method):
    truth = np.random.default_rng(0).integers(2, 6, 60)
    table = np.array([truth, truth, truth - 1], float)
    found = report(records(table), *RATINGS, "--method", method)["annotators"]
    assert [each["bias"]["value"] for each in found] == [0.5, 0.5, -1]
    assert [each["tendencies"] for each in found] == [[], [], ["rates low"]]
