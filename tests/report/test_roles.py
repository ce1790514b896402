"""Annotators who cover part of the task, share their mistakes or have no name."""

import json

import numpy as np
import pytest


def by_name(findings):
    return {each["annotator"]: each for each in findings["annotators"]}


def split_by_type():
    """Two annotators mark only people, and three only places."""
    spans = {"p": [0, 4, "PER"], "l": [8, 12, "LOC"]}
    return [
        {"item": item, "annotator": who, "text": "Anna in Oslo", "spans": [spans[who[0]]]}
        for item in range(30)
        for who in ("p1", "p2", "l1", "l2", "l3")
    ]


@pytest.mark.parametrize(
    "flags",
    [["--set", "covers={p*: [PER], l*: [LOC]}"], ["--method", "auto"], []],
    ids=["declared", "learned by the fit", "unknown to the vote"],
)
def test_annotators_are_scored_on_the_types_that_they_cover(report, write, flags):
    both = [[0, 4, "PER"], [8, 12, "LOC"]]
    gold = write("gold.jsonl", [{"item": 0, "text": "Anna in Oslo", "spans": both}])
    found = report(split_by_type(), *flags, "--gold", gold)
    assert by_name(found)["p1"]["covers"] == ["PER"]
    for each in found["annotators"]:
        assert (each["spam_evidence"], each["reliability"]) == ([], 1)
        assert found["gold"]["annotators"][each["annotator"]]["score"] == 1


@pytest.mark.parametrize("method", ["mv", "auto"])
def test_agreement_and_misses_rest_on_no_guess_about_what_was_asked(report, method):
    spans = [[0, 4, "PER"], [8, 12, "LOC"], [13, 17, "ORG"]]
    records = [
        {"item": item, "annotator": who, "text": "Anna in Oslo ACME", "spans": spans[:count]}
        for item in range(40)
        for who, count in (("ann", 3), ("bo", 2), ("cy", 3))
    ]
    guessed = report(records, "--method", method)
    assert guessed["agreement"]["pairs"][0]["span_f1"]["value"] == 0.8
    assert by_name(guessed)["bo"]["spans"]["missed"] == 40
    assert "bo seems to cover only some" in " ".join(guessed["agreement"]["notes"])
    declared = report(records, "--method", method, "--set", "covers={bo: [PER, LOC]}")
    assert declared["agreement"]["overall"]["span_f1"]["value"] == 1
    assert by_name(declared)["bo"]["spans"]["missed"] == 0


@pytest.mark.parametrize("method", ["mv", "auto"])
def test_rules_that_give_one_label_are_no_spammers(report, method):
    rng = np.random.default_rng(0)
    truth = rng.random(300) < 0.3
    records = [
        {"item": item, "annotator": f"rule{rule}", "label": int(rule < 3)}
        for rule in range(7)
        for item in np.flatnonzero(
            rng.random(300) < np.where(truth == (rule < 3), 0.5, 0.2)
        ).tolist()
    ]
    assert not any(
        each["spam_evidence"] for each in report(records, "--method", method)["annotators"]
    )


def test_a_group_does_not_vouch_for_itself(report, crowd):
    records = crowd([0.9, 0.9, 0.9, 0.7], 400)
    model = [each for each in records if each["annotator"] == "a3"]
    records += [each | {"annotator": f"a3-{copy}"} for each in model for copy in range(4)]
    found = report(records, "--group", "model=a3*")
    assert found["families"] == [
        {"group": "model", "annotators": ["a3", *(f"a3-{n}" for n in range(4))]}
    ]
    estimates = [by_name(found)[name]["reliability"] for name in ("a0", "a3")]
    assert estimates == pytest.approx([0.9, 0.7], abs=0.05)


def test_what_the_fit_learned_is_shown(report, crowd):
    records = crowd([0.9, 0.9, 0.9, 0.7], 400)
    records += [each | {"annotator": "copy"} for each in records if each["annotator"] == "a3"]
    found = report(records, "--method", "auto")
    assert found["families"] == [{"group": None, "annotators": ["a3", "copy"]}]
    assert by_name(found)["a0"]["model_accuracy"] == pytest.approx(0.9, abs=0.06)
    assert by_name(found)["a0"]["reliability"] == pytest.approx(0.9, abs=0.04)
    assert by_name(found)["copy"]["reliability"] == pytest.approx(0.7, abs=0.06)


def test_anonymous_votes_give_agreement_but_rank_nobody(run, write, tmp_path):
    votes = write(
        "counts.csv", "item,yes,no\n" + "".join(f"i{n},{n % 4},{3 - n % 4}\n" for n in range(20))
    )
    result = run("report", votes, "--layout", "counts", "--json", "-o", tmp_path / "r.html")
    found = json.loads(result.stdout)
    assert found["agreement"]["overall"]["raw_agreement"]["value"] == pytest.approx(2 / 3, abs=1e-4)
    assert (found["annotators"], found["agreement"]["pairs"]) == ([], [])
    assert "Annotators" not in run("report", votes, "--layout", "counts").stdout
