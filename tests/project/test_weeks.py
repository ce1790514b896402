"""A project's exports, week after week, through the command line."""

import json
from dataclasses import replace

import pytest

from crowdtk.data.account import Account, Interpretation
from crowdtk.data.answers import Answer
from crowdtk.tasks.classes.answer import Label


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_all_exports_in_any_order_give_what_the_last_one_gives(run, samples):
    first, last = sorted((samples / "weeks").iterdir())
    expected = run("convert", last).stdout
    assert run("convert", first).stdout not in expected
    for inputs in ([first, last], [last, first], [samples / "weeks"]):
        result = run("convert", *inputs, "--strict")
        assert result.stdout == expected
        assert "3 replaced answers" in result.stderr
        assert "2 earlier copies of rejected answers" in result.stderr


def test_a_reviewers_later_decision_stands_and_can_be_withdrawn(run, write):
    def decision(day, item, **said):
        return {"item": item, "annotator": "cy", **said, "time": f"2026-01-0{day}T10:00:00.123Z"}

    votes = write("v.csv", "item,annotator,label\n1,a,x\n1,b,x\n2,a,x\n2,b,x\n")
    early = write("z.jsonl", [decision(1, "1", label="y"), decision(1, "2", label="y")])
    late = write("a.jsonl", [decision(2, "1", label="z"), decision(2, "2", status="withdrawn")])
    result = run("aggregate", votes, late, early, "--trust", "cy", "--method", "mv", "--strict")
    assert [each["label"] for each in records(result)] == ["z", "x"]


@pytest.fixture
def reader_of(monkeypatch, write):
    """A file whose reader hands over the given answer and interpretation."""

    def file(answer, interpretation):
        def read(file, collector):
            collector.add(answer)
            collector.account.describe(file.name, interpretation)

        monkeypatch.setattr("crowdtk.tools.doccano.read", read)
        return write("t.jsonl", [{"id": 1, "text": "Hi", "label": [], "Comments": []}])

    return file


def test_a_confidence_given_with_a_vote_is_not_ignored_in_silence(run, reader_of):
    votes = reader_of(Answer("1", "a", value=Label("x"), confidence=0.2), Interpretation())
    assert "confidences given with votes have no effect" in run("aggregate", votes).stderr


def test_unread_answers_are_an_error_but_texts_alone_are_not(run, write, reader_of):
    plain = Interpretation(None, {"text": ["text"]}, {"mood": ""})
    assert len(records(run("convert", reader_of(Answer("1", text="Hi"), plain)))) == 1
    texts = reader_of(Answer("1", text="Hi"), replace(plain, answer_like=["mood"]))
    assert "t.jsonl:1: no answers were read, but 'mood'" in run("convert", texts, code=1).stderr
    votes = write("v.csv", "item,annotator,label\n1,a,x\n")
    assert "no answers were read" in run("convert", texts, votes).stderr
    assert "may hold" not in run("convert", texts, "--text-column", "text").stderr


@pytest.mark.parametrize(
    ("interpretation", "line"),
    [
        (Interpretation("long", {"item": ["item"], "label": ["spans"]}), None),
        (
            Interpretation(
                "wide", {"text": ["tweet"], "annotators": ["a", "b"]}, {"sum": "a count"}
            ),
            "v.csv: wide layout; text from 'tweet'; annotators from 'a', 'b'; "
            "not read: 'sum' (a count)",
        ),
    ],
)
def test_the_summary_says_what_is_not_obvious_about_a_file(interpretation, line):
    account = Account()
    account.describe("v.csv", interpretation)
    assert account.overview()[1:] == [line] * bool(line)
