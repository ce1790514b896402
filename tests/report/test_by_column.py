"""`--by` and `--bias`."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t, ttest_1samp
from statsmodels.formula.api import ols

import crowdtk


def near(value):
    return pytest.approx(value, abs=2e-4)


@pytest.fixture(scope="module")
def ratings():
    """Simulated. Long texts are better, and `wordy` likes them more than that; `own` favours B."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"item": range(300), "length": rng.integers(50, 400, 300)})
    frame["system"], frame["quality"] = (
        np.resize(list("ABC"), 300),
        frame.length / 200 + rng.normal(size=300),
    )
    frame = frame.merge(pd.DataFrame({"annotator": ["fair", "own", "plain", "wordy"]}), how="cross")
    lean = (frame.annotator == "wordy") * frame.length / 200 + (
        (frame.annotator == "own") & (frame.system == "B")
    )
    frame["label"] = (frame.pop("quality") + lean + rng.normal(0, 0.5, len(frame))).round()
    return frame


def findings(frame, task="ratings", **options):
    roles = {f"input.{role}_column": role for role in ("item", "annotator", "label")}
    return crowdtk.build_report(
        frame, method="mv", settings=roles | {"input.task": task}, **options
    ).findings


def test_each_group_has_the_agreement_and_the_mean_of_its_own_answers(ratings):
    groups = findings(ratings, by="system")["by"]["groups"]
    assert list(groups) == ["A", "B", "C"]
    own = ratings[ratings.system == "B"]
    alone = findings(own)["agreement"]["overall"]
    assert groups["B"]["agreement"]["ordinal_alpha"]["value"] == alone["ordinal_alpha"]["value"]
    by_item = own.groupby("item").label.mean()
    mean = groups["B"]["means"]["mean_rating"]
    assert [mean["value"], *mean["interval"]] == near(
        [by_item.mean(), *ttest_1samp(by_item, 0).confidence_interval()]
    )


def test_a_column_of_the_annotators_makes_groups_of_them(ratings):
    teams = ratings.assign(team=np.where(ratings.annotator.isin(["fair", "plain"]), "in", "out"))
    inside, outside = findings(teams, by="team")["by"]["groups"].values()
    assert (inside["annotators"], inside["items"]) == (2, 300)
    assert (
        inside["agreement"]["ordinal_alpha"]["value"]
        > outside["agreement"]["ordinal_alpha"]["interval"][1]
    )


def test_a_quantity_is_cut_into_quarters(ratings):
    groups = findings(ratings, by="length")["by"]["groups"]
    assert [each["items"] for each in groups.values()] == pytest.approx([75] * 4, abs=3)
    assert next(iter(groups)).startswith(f"{ratings.length.min()} to ")


def test_a_shift_is_a_slope_with_a_robust_interval(ratings):
    people = findings(ratings, bias="length")["bias"]["annotators"]
    (shift,) = people["wordy"]["shifts"]
    fit = ols("label ~ I(length / 100)", ratings[ratings.annotator == "wordy"]).fit(cov_type="HC1")
    slope, error = fit.params.iloc[1], fit.bse.iloc[1]
    assert shift["where"] == "length rises by 100"
    assert shift["shift"]["value"] == near(slope)
    assert shift["shift"]["interval"] == pytest.approx(
        t.interval(0.95, 298, slope, error), abs=0.003
    )
    low, high = shift["beyond_others"]["interval"]
    assert 0.3 < low < 0.5 < high


def test_a_judges_liking_for_one_system_shows_beyond_the_others(ratings):
    shifts = findings(ratings, bias="system")["bias"]["annotators"]["own"]["shifts"]
    liking = max(shifts, key=lambda each: each["beyond_others"]["value"])
    assert liking["where"] == "system is B"
    assert liking["beyond_others"]["value"] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("orders", [("AB", "BA"), ("1", "2")], ids=["an order", "the first label"])
def test_how_often_a_judge_picks_the_first(run, write, orders):
    rows = ["pair_id,judge,order,winner"]
    for pair in range(100):
        for first, order in enumerate(orders, 1):
            rows.append(f"p{pair},steady,{order},{pair % 2 + 1}")
            rows.append(f"p{pair},swayed,{order},{first if pair < 60 else pair % 2 + 1}")
    given = "report", write("v.csv", "\n".join(rows) + "\n"), "--bias", "order", "--method", "mv"
    found = json.loads(run(*given, "--json").stdout)
    follows = {name: each["follows"]["value"] for name, each in found["bias"]["annotators"].items()}
    assert follows == {"steady": 0.5, "swayed": 0.8}
    assert [each["consistency"]["value"] for each in found["annotators"]] == [1, 0.4]
    assert "80.0% (" in run(*given).stdout


def test_a_column_that_cannot_be_used_is_refused(ratings):
    with pytest.raises(crowdtk.UsageError, match="did you mean 'system'"):
        findings(ratings, by="sytsem")
    with pytest.raises(crowdtk.UsageError, match="every answer has the same value"):
        findings(ratings.assign(system="A"), bias="system")


def test_the_audits_groups_are_plotted(ratings):
    gold = ratings.groupby("item").label.median().round().reset_index()
    roles = {f"input.{role}_column": role for role in ("item", "annotator", "label")}
    settings = roles | {"input.task": "ratings"}
    report = crowdtk.build_report(ratings, gold=gold, by="system", method="mv", settings=settings)
    assert set(report.findings["audit"]["groups"]) == set("ABC")
    assert "The true mean rating by system" in report.summary()
