import json

import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr

import crowdtk

RATINGS = ("--task", "ratings")


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def rated(values):
    return [{"item": f"i{number}", "label": str(each)} for number, each in enumerate(values)]


def test_votes_of_one_three_and_five_become_three(run, write):
    votes = write("votes.csv", "item,annotator,label\na,x,1\na,y,3\na,z,5\n")
    for method in ("mv", "auto"):
        (record,) = lines(run("aggregate", votes, *RATINGS, "--method", method).stdout)
        assert (record["label"], record["value"]) == ("3", pytest.approx(3))
        assert record["interval"][0] < 2 < 4 < record["interval"][1]


@pytest.mark.parametrize("method", ["ir", "pan", "sembler"])
def test_methods_that_ignore_the_order_refuse(run, samples, method):
    refusal = run("aggregate", samples / "ratings.csv", *RATINGS, "--method", method, code=2)
    assert "--task classes" in refusal.stderr


@pytest.mark.parametrize("method", ["auto", "mv"])
def test_a_saved_model_gives_what_the_fit_gave(run, samples, write, tmp_path, method):
    expert = [
        each | {"annotator": "expert"}
        for each in lines((samples / "ratings-gold.jsonl").read_text())
    ]
    inputs = samples / "ratings.csv", samples / "items.jsonl", write("expert.jsonl", expert[:20])
    flags = *RATINGS, "--method", method, "--trust", "expert", "--group", "pair=rater1,rater2"
    run("train", *inputs, *flags, "-o", tmp_path / "stars.model")
    fitted = lines(run("aggregate", *inputs, *flags).stdout)
    predicted = lines(run("predict", tmp_path / "stars.model", *inputs).stdout)
    labelled = len(fitted) if method == "auto" else 72  # the vote doesn't read the other texts
    assert predicted[:labelled] == fitted[:labelled]
    assert all(1 <= each["value"] <= 5 for each in predicted)


def test_a_model_rates_new_text(run, write, tmp_path):
    words = {1: "awful", 3: "fine", 5: "superb"}
    answers = [
        {"item": f"{stars}-{n}", "text": f"{word} dish {n}", "annotator": who, "label": str(stars)}
        for stars, word in words.items()
        for n in range(15)
        for who in "ab"
    ]
    run("train", write("stars.jsonl", answers), *RATINGS, "-o", tmp_path / "stars.model")
    new = write("new.txt", "an awful soup\na fine soup\na superb soup\n")
    low, middle, high = (
        each["value"] for each in lines(run("predict", tmp_path / "stars.model", new).stdout)
    )
    assert low + 0.5 < middle < high - 0.5


def test_scores_are_the_libraries(run, write):
    rng = np.random.default_rng(0)
    true = rng.integers(1, 6, 60)
    ours = (true + rng.normal(0.3, 1, 60)).round(1)
    records = [
        {"item": f"i{n}", "label": "3", "value": x, "interval": [x - 1, x + 1]}
        for n, x in enumerate(ours.tolist())
    ]
    arguments = "evaluate", write("ours.jsonl", records), "--gold", write("gold.jsonl", rated(true))
    scores = json.loads(run(*arguments, "--json").stdout)
    oracle = {
        "mae": np.abs(ours - true).mean(),
        "mse": ((ours - true) ** 2).mean(),
        "mean_error": (ours - true).mean(),
        "pearson": pearsonr(ours, true)[0],
        "spearman": spearmanr(ours, true)[0],
        "interval_coverage": ((ours - 1 <= true) & (true <= ours + 1)).mean(),
    }
    assert {name: scores[name] for name in oracle} == pytest.approx(oracle)
    assert all(low < scores[name] < high for name, (low, high) in scores["intervals"].items())
    assert f"{oracle['spearman']:.3f}" in run(*arguments).stdout


def test_a_constant_has_no_correlation_and_a_missing_rating_is_told(run, write):
    ours, gold = write("ours.jsonl", rated([3, 3])), write("gold.jsonl", rated([2, 5, 1]))
    done = run("evaluate", ours, "--gold", gold, *RATINGS, "--json")
    scores = json.loads(done.stdout)
    assert (scores["mae"], scores["pearson"]) == (pytest.approx(5 / 3), None)
    assert "middle of the gold's range" in done.stderr


def test_simulated_raters_have_the_stated_traits(run, write, tmp_path):
    true = np.random.default_rng(0).integers(20, 81, 1500)
    true[:2] = 0, 100
    flags = (
        "--set",
        "bias=0.3",
        "--set",
        "adversaries=0.2",
        "--annotators-out",
        tmp_path / "who.jsonl",
    )
    answers = lines(run("simulate", write("gold.jsonl", rated(true)), *RATINGS, *flags).stdout)
    raters = lines((tmp_path / "who.jsonl").read_text())
    for rater in raters:
        given = np.array(
            [float(x["label"]) for x in answers if x.get("annotator") == rater["annotator"]]
        )
        slope, bias = np.polyfit(true - true.mean(), given - true.mean(), 1)
        assert (slope, bias) == (
            pytest.approx(rater["spread"], abs=0.05),
            pytest.approx(rater["bias"], abs=0.6),
        )
        within = np.abs(given - true.mean() - bias - slope * (true - true.mean())) <= 5
        assert within.mean() == pytest.approx(0.7, abs=0.05)
    assert [each["spread"] < 0 for each in raters] == [False] * 4 + [True]


def test_a_crowd_like_a_models_keeps_its_raters(run, samples, tmp_path):
    model, described = tmp_path / "stars.model", tmp_path / "who.jsonl"
    run("train", samples / "ratings.csv", *RATINGS, "-o", model)
    run(
        "simulate",
        samples / "ratings-gold.jsonl",
        *RATINGS,
        "--like",
        model,
        "--annotators-out",
        described,
    )
    raters = lines(described.read_text())
    assert min(raters, key=lambda each: each["bias"])["like"] == "rater2"
    assert max(raters, key=lambda each: each["noise"])["like"] == "rater5"


def test_compare_ranks_by_the_error(run, samples, tmp_path):
    gold, table = samples / "ratings-gold.jsonl", tmp_path / "methods.json"
    run("compare", samples / "ratings.csv", *RATINGS, "--gold", gold, "-o", table)
    vote, auto = json.loads(table.read_text())["rows"]
    assert (vote["method"], auto["method"]) == ("mv", "auto")
    assert auto["difference"] == pytest.approx(auto["mae"] - vote["mae"], abs=1e-5)
    assert auto["difference"] < 0


def test_each_question_is_scored_and_summarised(run, write):
    def records(stars):
        toxic = [{"item": f"i{n}", "question": "toxic", "label": "no"} for n in range(3)]
        return toxic + [
            each | {"question": "stars", "value": float(each["label"]), "interval": [1, 5]}
            for each in rated(stars)
        ]

    ours, gold = write("ours.jsonl", records([1, 2, 5])), write("gold.jsonl", records([1, 2, 2]))
    summary = run("evaluate", ours, "--gold", gold).stdout.splitlines()[-2:]
    assert sorted(" ".join(line.split()) for line in summary) == [
        "stars mean absolute error 1.000 3",
        "toxic accuracy 1.000 3",
    ]


def stars(slips):
    given = {(at, who): 1 + (at + (at % 7 == who)) % 5 for at in range(60) for who in range(4)}
    return [{"item": at, "annotator": who, "label": x} for (at, who), x in (given | slips).items()]


@pytest.mark.parametrize("slip", [44, 999, -9])
def test_a_stray_rating_is_told_and_spoils_no_other_item(slip):
    settings = {"input.task": "ratings"}
    clean, found = (crowdtk.aggregate(stars(x), settings=settings) for x in ({}, {(0, 1): slip}))
    assert not clean.notes
    assert f"--missing={slip}" in found.notes[0]
    expected = [each["value"] for each in clean][1:]
    assert [each["value"] for each in found][1:] == pytest.approx(expected, abs=0.1)
    assert not crowdtk.aggregate(stars({(0, 1): 7}), settings=settings).notes


def test_predict_tells_of_ratings_outside_the_models_scale():
    model = crowdtk.train(stars({}), settings={"input.task": "ratings"})
    assert "1 rating outside the model's scale" in " ".join(model.predict(stars({(0, 1): 9})).notes)
    assert "outside" not in " ".join(model.predict(stars({})).notes)


@pytest.mark.parametrize("scale", [(), ("--scale", "1,2,3,4,5")])
def test_an_experts_mean_is_their_items_value_and_no_new_grade(run, samples, write, scale):
    item = (samples / "ratings.csv").read_text().splitlines()[1].split(",")[0]
    expert = write("e.csv", f"item,annotator,label\n{item},expert,4.33\n")
    words = samples / "ratings.csv", expert, *RATINGS, *scale, "--trust", "expert"
    found = {x["item"]: x for x in map(json.loads, run("aggregate", *words).stdout.splitlines())}
    assert (found[item]["label"], found[item]["value"]) == ("4", 4.33)
    assert {each["label"] for each in found.values()} == set("12345")
    answers = crowdtk.read(*words[:2], trust="expert", settings={"input.task": "ratings"})
    assert [each["label"] for each in answers if each["annotator"] == "expert"] == ["4.33"]
    assert crowdtk.aggregate(answers, trust="expert")[item]["value"] == 4.33
