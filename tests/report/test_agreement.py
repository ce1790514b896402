import json
from itertools import combinations, permutations

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa


def near(value):
    return pytest.approx(value, abs=1e-4)


def matrix(records):
    """[annotators, items] of label numbers, and NaN for no vote."""
    cells = np.array(
        [[int(each[key][1:]) for key in ("annotator", "item", "label")] for each in records]
    )
    table = np.full(cells[:, :2].max(axis=0) + 1, np.nan)
    table[cells[:, 0], cells[:, 1]] = cells[:, 2]
    return table


def one_against_rest(table, label):
    return np.where(np.isnan(table), np.nan, table == label)


def alpha(table):
    return krippendorff.alpha(table, level_of_measurement="nominal")


def cohen(first, second):
    both = ~np.isnan(first + second)
    return cohen_kappa_score(first[both], second[both]), both.sum()


def test_alpha_with_missing_votes(report, crowd):
    records = crowd([0.9, 0.8, 0.7, 0.6, 0.5], 60, 3)
    records = [each for index, each in enumerate(records) if index % 7 > 1]
    found, table = report(records)["agreement"], matrix(records)
    assert found["overall"]["alpha"]["value"] == near(alpha(table))
    for label, row in enumerate(found["labels"]):
        assert row["alpha"]["value"] == near(alpha(one_against_rest(table, label)))


def test_fleiss_kappa(report, crowd):
    records = crowd([0.9, 0.8, 0.7, 0.6], 50)
    found, table = report(records)["agreement"], matrix(records).T
    assert found["overall"]["fleiss_kappa"]["value"] == near(
        fleiss_kappa(aggregate_raters(table)[0])
    )
    for label, row in enumerate(found["labels"]):
        expected = fleiss_kappa(aggregate_raters(table == label)[0])
        assert row["fleiss_kappa"]["value"] == near(expected)


def test_cohen_kappa_of_each_pair_and_its_mean(report, crowd):
    records = crowd([0.9, 0.8, 0.7, 0.6], 80, 3)
    found, table = report(records)["agreement"], matrix(records)
    kappas, shared = zip(*(cohen(*pair) for pair in combinations(table, 2)), strict=True)
    assert [pair["cohen_kappa"]["value"] for pair in found["pairs"]] == near(list(kappas))
    assert [pair["items"] for pair in found["pairs"]] == list(shared)
    assert found["overall"]["cohen_kappa"]["value"] == near(np.average(kappas, weights=shared))
    of_last = [cohen(*pair)[0] for pair in combinations(one_against_rest(table, 2), 2)]
    assert found["labels"][2]["cohen_kappa"]["value"] == near(np.average(of_last, weights=shared))


def test_the_interval_is_that_of_a_plain_bootstrap(report, crowd):
    records = crowd([0.9, 0.8, 0.7], 500)
    table, rng = matrix(records), np.random.default_rng(1)
    draws = [alpha(table[:, rng.integers(500, size=500)]) for _ in range(300)]
    interval = report(records)["agreement"]["overall"]["alpha"]["interval"]
    assert interval == pytest.approx(np.quantile(draws, [0.025, 0.975]), abs=0.015)


def test_spans_agree_by_token_type_and_by_exact_match(report):
    tags = {
        "ann": "B-PER I-PER O B-LOC O B-LOC",
        "bo": "B-PER O O B-LOC O B-PER",
        "cy": "B-PER I-PER O ? ? ?",
    }
    records = [
        {"item": "s", "annotator": name, "tokens": list("abcdef")}
        | {"labels": [None if tag == "?" else tag for tag in line.split()]}
        for name, line in tags.items()
    ]
    found = report(records)["agreement"]
    types = np.array([[1, 1, 0, 2, 0, 2], [1, 0, 0, 2, 0, 1], [1, 1, 0, *[np.nan] * 3]])
    assert found["overall"]["alpha"] == {"value": near(alpha(types)), "interval": None}
    assert found["pairs"][0]["cohen_kappa"]["value"] == near(cohen(*types[:2])[0])
    assert [pair["span_f1"]["value"] for pair in found["pairs"]] == near([1 / 3, 1, 0])
    assert found["labels"][0]["span_f1"]["value"] == near(2 / 3)


def test_each_choice_is_a_question_of_its_own(report):
    ticks = np.random.default_rng(0).random((3, 30, 2)) < [0.3, 0.6]
    records = [
        {
            "item": item,
            "annotator": who,
            "label": [name for name, on in zip("xy", row, strict=True) if on],
        }
        for who, rows in enumerate(ticks)
        for item, row in enumerate(rows)
    ]
    found = [row["alpha"]["value"] for row in report(records)["agreement"]["labels"]]
    assert found == near([alpha(ticks[..., choice].astype(float)) for choice in (0, 1)])


def test_only_the_busiest_are_paired(report, crowd):
    records = [*crowd([0.9, 0.8], 10), {"item": "i0", "annotator": "A", "label": "c0"}]
    found = report(records, "--set", "paired=2")["agreement"]
    assert [pair["annotators"] for pair in found["pairs"]] == [["a0", "a1"]]


@pytest.mark.parametrize("shape", [{"per_item": 1}, {"labels": 1}], ids=["no overlap", "one label"])
def test_undefined_agreement_is_null(report, crowd, shape):
    overall = report(crowd([1, 1], 10, **shape))["agreement"]["overall"]
    corrected = [overall[name] for name in ("alpha", "fleiss_kappa", "cohen_kappa")]
    assert all(each == {"value": None, "interval": None} for each in corrected)


def test_raw_agreement_is_the_share_of_pairs_who_agree(report, crowd):
    records = crowd([0.9, 0.8, 0.7, 0.6], 50)
    expected = np.mean([first == second for first, second in combinations(matrix(records), 2)])
    assert report(records)["agreement"]["overall"]["raw_agreement"]["value"] == near(expected)


def test_pairs_who_share_few_items_do_not_lower_the_kappa(report, crowd):
    records = crowd([0.95] * 40, 300, 3)
    found = report(records)["agreement"]
    assert found["overall"]["cohen_kappa"]["value"] is None
    assert "no two annotators share 20 items" in found["notes"][0]
    busy = [each | {"annotator": f"b{each['annotator']}"} for each in crowd([0.9, 0.9], 20, seed=1)]
    found = report(
        [*records, *(each | {"item": f"j{each['item']}"} for each in busy)], "--set", "paired=50"
    )
    expected = cohen(*matrix([each | {"annotator": each["annotator"][1:]} for each in busy]))[0]
    assert found["agreement"]["overall"]["cohen_kappa"]["value"] == near(expected)


@pytest.mark.parametrize(
    ("dissent", "raw", "alpha_value", "why"),
    [("bad", 0.9667, 0, "98.3% of the answers are “ok”"), ("ok", 1, None, "undefined")],
)
@pytest.mark.parametrize("method", ["mv", "auto"])
def test_an_alpha_of_zero_or_none_is_explained(report, method, dissent, raw, alpha_value, why):
    records = [
        {"item": item, "annotator": who, "label": "ok"} for item in range(20) for who in "abc"
    ]
    records[-1]["label"] = dissent
    found = report(records, "--method", method)
    overall, (first, _, last) = found["agreement"]["overall"], found["annotators"]
    assert (overall["raw_agreement"]["value"], overall["alpha"]["value"]) == (raw, alpha_value)
    assert why in found["agreement"]["notes"][0]
    assert first["reliability"] >= last["reliability"] > 0.9


def test_agreement_per_document_is_pairwise_f1(report):
    marked = {"same": [[0, 2], [0, 2]], "half": [[0, 2], [0, 4]], "empty": [[], []]}
    records = [
        {
            "item": item,
            "annotator": who,
            "text": "a b c",
            "spans": [[at, at + 1, "X"] for at in starts],
        }
        for item, given in marked.items()
        for who, starts in enumerate(given)
    ]
    found = report(records)["agreement"]["documents"]
    assert [(each["item"], each["agreement"]) for each in found] == [("half", 0.5), ("same", 1)]


def gwet_ac1(table):
    """From the formulas of Gwet's handbook, for any number of raters and missing ratings."""
    counts = np.array([(table == label).sum(axis=0) for label in np.unique(table[table >= 0])]).T
    counts = counts[counts.sum(axis=1) > 0]
    raters = counts.sum(axis=1)
    agreed = np.mean(
        (counts * (counts - 1)).sum(axis=1)[raters > 1] / (raters * (raters - 1))[raters > 1]
    )
    shares = (counts / raters[:, None]).mean(axis=0)
    chance = (shares * (1 - shares)).sum() / (len(shares) - 1)
    return (agreed - chance) / (1 - chance)


def test_gwet_ac1(report, crowd):
    records = crowd([0.9, 0.8, 0.7, 0.6, 0.5], 60, 3, labels=4)
    records = [each for index, each in enumerate(records) if index % 7 > 1]
    found, table = report(records)["agreement"], matrix(records)
    value, (low, high) = found["overall"]["ac1"].values()
    assert low < value == near(gwet_ac1(table))
    assert value < high
    assert found["labels"][1]["ac1"]["value"] == near(gwet_ac1(one_against_rest(table, 1)))


def test_the_example_of_gwet_leads_with_kappa_and_ac1(report):
    """Table 3 of his paper of 2008, for which he gives a kappa of -0.0234 and an AC1 of 0.9408."""
    pairs = ["++"] * 118 + ["+-"] * 5 + ["-+"] * 2
    records = [
        {"item": item, "annotator": who, "label": {"+": "yes", "-": "no"}[label]}
        for item, pair in enumerate(pairs)
        for who, label in zip("AB", pair, strict=True)
    ]
    found = report(records)["agreement"]
    assert found["lead"] == ["cohen_kappa", "ac1", "raw_agreement"]
    assert [found["overall"][name]["value"] for name in found["lead"][:2]] == near(
        [-0.0234, 0.9408]
    )


def masi(first, second):
    if first == second:
        return 0
    monotonicity = 2 / 3 if first <= second or second <= first else 1 / 3
    return 1 - monotonicity * len(first & second) / len(first | second)


@pytest.mark.parametrize(("most_sets", "error"), [(2000, 1e-4), (60, 0.01)])
def test_masi_alpha(report, monkeypatch, most_sets, error):
    monkeypatch.setattr("crowdtk.tasks.choices.agreement.masi.MOST_SETS", most_sets)
    rng = np.random.default_rng(0)
    ticks = (rng.random((60, 1, 7)) < 0.35) ^ (rng.random((60, 4, 7)) < 0.1)
    given = [
        [set(np.flatnonzero(row)) for row in rows[: 1 + item % 4]]
        for item, rows in enumerate(ticks)
    ]
    records = [
        {"item": item, "annotator": who, "label": [f"c{each}" for each in chosen]}
        for item, sets in enumerate(given)
        for who, chosen in enumerate(sets)
    ]
    units = [sets for sets in given if sets[1:]]
    pooled = [each for sets in units for each in sets]
    observed = sum(
        masi(*pair) / (len(sets) - 1) for sets in units for pair in permutations(sets, 2)
    )
    expected = sum(masi(*pair) for pair in permutations(pooled, 2)) / (len(pooled) - 1)
    value, (low, high) = report(records)["agreement"]["overall"]["masi_alpha"].values()
    assert value == pytest.approx(1 - observed / expected, abs=error)
    assert 0.1 < high - low < 0.25


def test_overlap_f1_is_that_of_one_annotator_evaluated_against_the_other(report, run, write):
    rng = np.random.default_rng(0)
    tags = rng.choice(["O", "B-X", "I-X", "I-X", "B-Y", "I-Y"], (2, 40, 12)).tolist()
    sides = [
        [
            {"item": item, "tokens": list("abcdefghijkl"), "labels": row}
            for item, row in enumerate(own)
        ]
        for own in tags
    ]
    first, second = (write(f"{at}.jsonl", each) for at, each in enumerate(sides))
    scores = json.loads(run("evaluate", first, "--gold", second, "--json").stdout)
    records = [each | {"annotator": who} for who, own in enumerate(sides) for each in own]
    found = report(records)["agreement"]["overall"]
    assert found["span_f1"]["value"] == near(scores["f1"])
    assert found["overlap_f1"]["value"] == near(scores["overlap_f1"])


def test_a_kappa_says_how_many_pairs_it_rests_on(report, crowd):
    records = crowd([0.9] * 3, 30) + [
        each | {"item": f"j{each['item']}", "annotator": f"b{each['annotator']}"}
        for each in crowd([0.9] * 60, 200, 2)
    ]
    (note,) = report(records)["agreement"]["notes"]
    assert "over 3 pairs of annotators who share enough items, among the 40 busiest of 63" in note


def test_the_user_may_choose_what_leads(report, crowd, run, samples):
    found = report(crowd([0.9] * 3, 30), "--set", "lead=[fleiss_kappa, ac1]")
    assert found["agreement"]["lead"] == ["fleiss_kappa", "ac1"]
    refusal = run("report", samples / "votes.csv", "--method", "mv", "--set", "lead=[ac2]", code=2)
    assert "did you mean 'ac1'" in refusal.stderr
