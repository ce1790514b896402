"""One slip of the keyboard must not pass in silence."""

import json

import pytest

HEADER = "item,annotator,label\n"


def votes(write, labels, *more):
    rows = [f"t{n},{who},{label}\n" for n, label in enumerate(labels) for who in "abc"]
    return write("v.csv", HEADER + "".join([*rows, *more]))


def test_a_rare_label_that_is_nearly_a_common_one_is_told(run, write):
    path = votes(write, ["Billing", "Login"] * 5, "t0,d,Biling\n", "t1,d,Other\n")
    (warning,) = run("convert", path, "-q").stderr.splitlines()
    assert "'Biling' was given 1 time, and looks like 'Billing'" in warning
    declared = "input.labels=[Billing, Biling, Login, Other]"
    assert run("convert", path, "-q", "--set", declared).stderr == ""


def test_a_label_that_only_an_expert_gave_is_told(run, write):
    path = votes(write, ["yes", "no"], "t0,lead,discuss\n", "t1,lead,no\n")
    assert "only experts gave 'discuss'," in run("aggregate", path, "--trust", "lead").stderr


@pytest.mark.parametrize("scale", [("--task", "ratings"), ("--scale", "1,2,3,4,5")])
def test_a_gold_rating_far_off_the_scale_is_refused(run, write, scale):
    path = votes(write, [1, 2, 3, 4, 5])
    run("aggregate", path, *scale, "--gold", write("g.csv", "item,label\nt0,1.5\nt3,4\n"))
    gold = write("slip.csv", "item,label\nt0,1.5\nt3,44\n")
    refusal = run("aggregate", path, *scale, "--gold", gold, code=1).stderr
    assert "slip.csv:3: the rating '44' is far off the scale of 1 to 5" in refusal


def test_a_scale_holds_for_each_of_several_questions(run, write):
    rows = "".join(f"t{n},{who},{n % 5 + 1},{n % 4 + 1}\n" for n in range(10) for who in "ab")
    path = write("v.csv", f"item,annotator,clarity,logic\n{rows}t0,c,44,1\n")
    words = "aggregate", path, "--questions", "clarity,logic", "--scale", "1,2,3,4,5"
    assert "'44' is not on the scale" in run(*words, code=1).stderr


def test_groups_are_ranked_by_the_label_that_praises(run, write):
    said = {
        f"{system}{n}": (system, n < right)
        for system, right in (("a", 2), ("b", 9))
        for n in range(10)
    }
    labels = {item: "correct" if right else "incorrect" for item, (_, right) in said.items()}
    rows = [
        {"item": k, "annotator": "j", "system": said[k][0], "label": v} for k, v in labels.items()
    ]
    gold = write("g.jsonl", [{"item": k, "label": v} for k, v in labels.items()])
    printed = run(
        "audit", write("v.jsonl", rows), "--by", "system", "--gold", gold, "--json"
    ).stdout
    assert json.loads(printed)["groups"]["b"]["rank"] == 1
