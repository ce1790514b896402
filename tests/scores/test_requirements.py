import json

import pytest

import crowdtk
from crowdtk.api.requirements import checked, parse

CONTENT = {
    "f1": 0.8,
    "items": 40,
    "intervals": {"f1": [0.7, 0.9], "relations.f1": [0.3, 0.6]},
    "relations": {"f1": 0.5},
    "by_label": {"a>b": {"f1": 0.5, "f1_interval": [0.2, 0.6]}},
    "groups": {
        "gpt-4": {"mean": {"value": 3.0, "interval": [2.5, 3.5]}},
        "gpt-4.1": {"mean": {"value": 4.0, "interval": [3.5, 4.5]}},
        "small": {"mean": {"value": 5.0, "interval": None}},
    },
    "annotators": [{"annotator": "ann", "accuracy": 0.9}],
}


def verdicts(condition, content=CONTENT):
    return [each["met"] for each in checked(parse(condition), content)["requirements"]]


@pytest.mark.parametrize(
    ("met", "not_met"),
    [
        ("f1>=0.7", "f1>0.7"),
        ("f1 <= 90%", "f1<0.9"),
        ("items>=4e1", "items>=41"),
        ("relations.f1>.25", "relations.f1>0.4"),
        ("by_label.a>b.f1>0.1", "by_label.a>b.f1>0.3"),
        ("groups.gpt-4.1.mean>3", "groups.gpt-4.mean>2.9"),
        ("groups.gpt-4.mean.value>2.9", "groups.small.mean>-1"),
        ("annotators.ann.accuracy>0.8", "annotators.0.accuracy>0.9"),
    ],
)
def test_the_whole_interval_must_meet_the_condition(met, not_met):
    assert verdicts([met, not_met]) == [True, False]


def test_a_path_without_a_question_must_hold_for_each():
    content = {"questions": [{"question": "a.1", "f1": 0.9}, {"question": "b", "f1": 0.5}]}
    assert verdicts("f1>0.6", content) == [True, False]
    assert verdicts("questions.a.1.f1>0.6", content) == [True]


def test_no_figure_of_a_sample_that_was_not_random_meets_anything():
    audit = {"random": False, "accuracy": {"value": 0.99, "interval": [0.98, 1]}}
    assert verdicts("audit.accuracy>0.5", {"audit": audit}) == [False]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("f1", "in quotes"),
        ("f1=0.5", "not a condition"),
        ("f1>nan", "not a condition"),
        ("groups.gpt-4.1.meen>1", "groups.gpt-4.1 has no 'meen'; did you mean 'mean'"),
        ("groups.gpt-4>1", "not a number; add one of: mean"),
    ],
)
def test_a_condition_that_names_nothing_is_a_usage_error(condition, message):
    with pytest.raises(crowdtk.UsageError, match=message):
        verdicts(condition)


@pytest.mark.parametrize(
    ("command", "source", "path"),
    [
        ("evaluate", "checked.jsonl", "accuracy"),
        ("audit", "votes.csv", "accuracy"),
        ("report", "votes.csv", "gold.consensus"),
    ],
)
def test_a_failed_gate_still_writes_the_output(run, samples, tmp_path, command, source, path):
    output = tmp_path / "out.json"
    words = command, samples / source, "--gold", samples / "gold.jsonl", "-o", output, "--require"
    run(*words, "nothing>0", code=2)
    assert not output.exists()
    failed = run(*words, f"{path}>0.999", "--quiet", code=3)
    assert f"not met: {path}>0.999" in failed.stderr
    assert json.loads(output.read_text())["requirements"][0]["met"] is False
    run(*words, f"{path}>0.1")


def test_in_python_a_requirement_brings_the_intervals_with_it(samples):
    files = samples / "checked.jsonl", samples / "gold.jsonl"
    found = crowdtk.evaluate(*files, require="accuracy>=0.5")
    assert found["accuracy"] == 0.5
    assert not found["requirements"][0]["met"]
