"""An expert's answers to several questions, as they come back from a sheet or a tool."""

import json

import pytest

TRUTH = [(at, "xy"[at % 2], 1 + at % 5) for at in range(12)]


@pytest.fixture
def crowd(write):
    answers = [
        {"item": at, "text": f"text {at}", "annotator": who, "question": question, "label": label}
        for at, topic, stars in TRUTH
        for question, label in (("topic", topic), ("stars", stars))
        for who in "ab"
    ]
    return write("crowd.jsonl", answers), "--task", "ratings", "--method", "mv"


def figures(result):
    questions = json.loads(result.stdout)["questions"]
    return [(each["question"], each["sample"], each[each["metric"]]["value"]) for each in questions]


def test_a_sheet_has_a_column_for_a_class_and_one_for_a_rating(run, write, crowd):
    sheet = write("gold.csv", "item,topic,stars\n" + "".join(f"{a},{b},{c}\n" for a, b, c in TRUTH))
    found = figures(run("audit", *crowd, "--gold", sheet, "--json"))
    assert found == [("topic", 12, 1), ("stars", 12, 0)]


@pytest.mark.parametrize("is_trusted", [False, True])
def test_an_export_is_read_for_the_questions_that_were_asked(run, write, crowd, is_trusted):
    tasks = json.loads(run("audit", *crowd, "--sample", 12, "--to", "label-studio").stdout)
    for number, task in enumerate(tasks, 1):
        _, topic, stars = TRUTH[int(task["data"]["text"].split()[1])]
        result = [
            {"from_name": name, "to_name": "text", "type": kind, "value": {kind: value}}
            for name, kind, value in (("topic", "choices", [topic]), ("stars", "rating", stars))
        ]
        task |= {"id": number, "annotations": [{"id": number, "completed_by": 4, "result": result}]}
    export = write("export.json", json.dumps(tasks))
    given = (export, "--trust", 4) if is_trusted else ("--gold", export)
    assert figures(run("audit", *crowd, *given, "--json")) == [("topic", 12, 1), ("stars", 12, 0)]


def test_a_question_that_no_input_has_is_refused(run, samples):
    result = run(
        "aggregate", samples / "votes.csv", "--method", "mv", "--questions", "mood", code=1
    )
    assert "no column 'mood'" in result.stderr
