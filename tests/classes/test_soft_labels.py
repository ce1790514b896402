import csv
import json

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import dirichlet_multinomial

import crowdtk
from crowdtk.errors import UsageError
from crowdtk.models import soft_labels

USUAL = np.array([[0.7, 0.2, 0.1], [0.2, 0.7, 0.1], [0.05, 0.15, 0.8]])


def simulated(concentration, n_items=1500):
    """Five votes on each item, drawn from its own shares."""
    rng = np.random.default_rng(0)
    shares = np.array([rng.dirichlet(concentration * USUAL[item % 3]) for item in range(n_items)])
    votes = [
        {"item": item, "annotator": f"p{who}", "label": "abc"[label]}
        for item, own in enumerate(shares)
        for who, label in enumerate(rng.choice(3, 5, p=own))
    ]
    return votes, shares


def test_the_likelihood_is_the_dirichlet_multinomials():
    counts = np.array([[3, 0, 1], [0, 2, 2], [1, 1, 1]])
    found = soft_labels._log_likelihood(csr_array(1.0 * counts), 4 * USUAL)
    oracle = [[dirichlet_multinomial.logpmf(n, 4 * row, n.sum()) for row in USUAL] for n in counts]
    assert np.diff(found) == pytest.approx(np.diff(oracle))


@pytest.mark.parametrize(("concentration", "most"), [(1, 0.95), (50, 0.6)])
def test_the_shares_beat_the_votes_whether_items_differ_much_or_little(concentration, most):
    votes, truth = simulated(concentration)
    shares = np.array([[*each["shares"].values()] for each in crowdtk.aggregate(votes, soft=True)])
    counts = np.zeros(truth.shape)
    for vote in votes:
        counts[vote["item"], "abc".index(vote["label"])] += 1
    assert shares.sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert ((shares - truth) ** 2).mean() < most * ((counts / 5 - truth) ** 2).mean()


@pytest.mark.parametrize("method", ["auto", "mv", "rs"])
def test_soft_labels_change_nothing_else_and_follow_a_split(method):
    votes, _ = simulated(5, 40)
    soft, plain = (crowdtk.aggregate(votes, soft=on, method=method) for on in (True, False))
    assert [{**each, "shares": None} for each in soft] == [{**e, "shares": None} for e in plain]
    assert all("shares" not in each for each in plain)
    assert all(each == soft[each["item"]] for part in soft.split(0.7) for each in part)


def test_choices_and_grades_have_shares():
    ticks = [
        {"item": item, "annotator": who, "label": ["x", "y"][: 1 + (item % 2 and who != "c")]}
        for item in range(30)
        for who in "abc"
    ]
    shares = crowdtk.aggregate(ticks, soft=True)[1]["shares"]
    assert shares == pytest.approx({"x": 1, "y": 2 / 3}, abs=0.05)
    stars = [
        {"item": item, "annotator": who, "label": 1 + item % 3 + (who == "c")}
        for item in range(60)
        for who in "abc"
    ]
    shares = crowdtk.aggregate(stars, soft=True, settings={"input.task": "ratings"})[1]["shares"]
    assert shares == pytest.approx({"1": 0, "2": 2 / 3, "3": 1 / 3, "4": 0}, abs=0.1)


def test_a_table_has_a_column_for_each_share_and_can_be_scored(run, samples, tmp_path):
    run("aggregate", samples / "votes.csv", "--soft", "-o", tmp_path / "soft.csv")
    rows = list(csv.DictReader((tmp_path / "soft.csv").read_text("utf-8-sig").splitlines()))
    assert 0 < float(rows[0]["share:negative"]) < 1
    run("aggregate", samples / "votes.csv", "--soft", "-o", tmp_path / "soft.jsonl")
    scored = run("evaluate", tmp_path / "soft.csv", "--gold", tmp_path / "soft.jsonl", "--json")
    assert json.loads(scored.stdout)["accuracy"] == 1


def test_spans_have_none(samples):
    with pytest.raises(UsageError, match="soft labels are for classes"):
        crowdtk.aggregate(samples / "ann.conll", soft=True)
