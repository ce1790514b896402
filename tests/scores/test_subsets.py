import numpy as np
import pytest

import crowdtk
from crowdtk import pipeline


def panel(skills, items, seed=0):
    """Simulated votes on two classes, and their gold."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=items)
    votes = [
        {"item": f"i{n}", "annotator": name, "label": "ab"[label]}
        for name, skill in skills.items()
        for n, label in enumerate(truth ^ (rng.random(items) > skill))
    ]
    return votes, [{"item": f"i{n}", "label": "ab"[label]} for n, label in enumerate(truth)]


def test_cheap_annotators_together_come_before_a_dear_one(run, write, tmp_path):
    skills = {"big": 0.99, "junk": 0.5, "small-1": 0.8, "small-2": 0.8, "small-3": 0.8}
    votes, gold = panel(skills, 400)
    rows = crowdtk.compare(votes, gold=gold, subsets=True, costs={"big": 10, "small-*": 0.5})[
        "rows"
    ]
    sets = {tuple(row["annotators"]): row for row in rows}
    assert sets["small-1", "small-2", "small-3"]["cost"] == 1.5
    assert sets["small-1", "small-2", "small-3"]["accuracy"] == pytest.approx(0.896, abs=0.04)
    assert sets["big",]["accuracy"] > 0.97
    assert [row["cost"] for row in rows] == sorted(row["cost"] for row in rows)
    assert (rows[-1]["size"], rows[-1]["cost"]) == (5, 12.5)

    files = write("votes.jsonl", votes), "--gold", write("gold.jsonl", gold)
    words = "compare", *files, "--subsets", "--method", "mv", "--cost", "big=10"
    shown = run(*words, "--plot", tmp_path / "cost.svg")
    assert "small-1, small-2, small-3" in shown.stdout
    assert "4 annotators without a --cost" in shown.stderr
    assert "Accuracy by cost per item" in (tmp_path / "cost.svg").read_text()


def test_the_best_of_many_guessers_scores_as_a_guesser_after_few_fits(monkeypatch):
    fits, aggregate = [], pipeline.aggregate
    monkeypatch.setattr(pipeline, "aggregate", lambda *given: fits.append(1) or aggregate(*given))
    alone, best = [], []
    for seed in range(4):
        votes, gold = panel({f"a{n}": 0.5 for n in range(30)}, 60, seed)
        rows = crowdtk.compare(votes, gold=gold, subsets=True, method="mv")["rows"]
        alone.append(rows[0]["accuracy"])
        right = [vote["label"] == gold[n % 60]["label"] for n, vote in enumerate(votes)]
        best.append(np.reshape(right, (30, 60)).mean(axis=1).max())
    assert np.mean(alone) < 0.56 < 0.6 < np.mean(best)
    assert len(fits) < 4 * 400


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--cost", "person1=2"], "add --subsets"),
        (["--subsets", "--cost", "persn1=2"], "did you mean 'person1'"),
        (["--subsets", "--cost", "person1"], "NAME=PRICE"),
        (["--subsets", "--cost", "person1=-1"], "at least 0"),
        (["--subsets", "--curve"], "draws no curve"),
        (["--subsets", "--method", "mv,auto"], "one --method"),
    ],
)
def test_a_wrong_request_for_subsets_is_refused(run, samples, flags, message):
    files = samples / "panel.csv", "--gold", samples / "gold.jsonl"
    assert message in run("compare", *files, *flags, code=2).stderr
