"""Ratings as people type them, and labels that are one label."""

import numpy as np
import pytest

from crowdtk.data.answers import Answer
from crowdtk.errors import DataError, UsageError
from crowdtk.reading.read import read, read_gold
from crowdtk.reading.settings import InputSettings
from crowdtk.tasks import CLASSES, RATINGS
from crowdtk.tasks.classes.answer import Label


def votes(labels):
    return [Answer("t", f"r{at:04}", value=Label(label)) for at, label in enumerate(labels)]


def table(write, grades):
    lines = (
        f"{i},r{who},{grade}\n" for i, row in enumerate(grades) for who, grade in enumerate(row)
    )
    return write("v.csv", "item,annotator,label\n" + "".join(lines))


@pytest.mark.parametrize(
    ("labels", "scale", "values"),
    [
        (
            ["2", "2.0", "2,5", "+3", "1e1", "\N{MINUS SIGN}1", ".5"],
            (),
            [2, 2, 2.5, 3, 10, -1, 0.5],
        ),
        (["1,200", "950"], (), [1200, 950]),
        (["1,200", "0,5"], (), [1.2, 0.5]),
        (["5 - Strongly agree", "4 stars", "Poor (1)", "3/5", "50%"], (), [5, 4, 1, 3, 50]),
        (["High", "low ", "mid"], ("low", "mid", "high"), [3, 1, 2]),
        (["0", "37.5"], ("0", "100"), [0, 37.5]),
    ],
)
def test_a_rating_may_be_spelled_in_any_way(assembled, labels, scale, values):
    dataset = assembled(votes(labels), task="ratings", scale=scale)[0].dataset
    assert [each.value.number for each in dataset.answers()] == values
    assert list(dataset.layers[0].labels.values) == sorted(dataset.layers[0].labels.values)


def test_a_short_scale_keeps_the_grades_that_nobody_gave(assembled):
    assert assembled(votes("15"), task="ratings")[0].dataset.label_names == tuple("12345")
    assert assembled(votes(["0", "50"]), task="ratings")[0].dataset.label_names == ("0", "50")


@pytest.mark.parametrize(
    ("labels", "scale", "message"),
    [
        (["1", "good"], (), "'good' is not a number; .*--scale"),
        (["1", "nan"], (), "--missing 'nan'"),
        (["1", "1e999"], (), "not a number"),
        (["1", "2-3"], (), "not a number"),
        (["low", "hihg"], ("low", "high"), "not on the scale; did you mean 'high'"),
        (["1", "7"], ("1", "2", "3"), "'7' is not on the scale"),
    ],
)
def test_what_is_no_grade_is_refused(assembled, labels, scale, message):
    with pytest.raises(DataError, match=message):
        assembled(votes(labels), task="ratings", scale=scale)


def test_a_scale_must_ascend(assembled):
    with pytest.raises(UsageError, match="lowest to highest"):
        assembled(votes("12"), scale=("2", "1"))


def test_a_slider_has_no_limit_on_its_grades(write):
    path = table(write, np.arange(3000).reshape(-1, 2) / 7)
    assert len(read([path], InputSettings(task="ratings")).dataset.label_names) == 3000
    with pytest.raises(DataError, match="--task ratings"):
        read([path])


def test_gold_may_lie_between_grades(write):
    settings = InputSettings(scale=("low", "high"))
    dataset = read([table(write, [["low"], ["high"]])], settings).dataset
    gold = read_gold(write("g.csv", "item,label\n0,1.25\n1,High\n"), settings, [], dataset)
    assert (gold.task, [each.value.number for each in gold.answers]) == (RATINGS, [1.25, 2])


def test_numbers_stay_classes_with_a_note_only_if_they_behave_like_a_scale(write):
    rng = np.random.default_rng(0)
    truth = rng.integers(1, 8, (60, 1))
    rated = np.clip(truth + rng.integers(-1, 2, (60, 3)), 1, 7)
    coded = np.where(rng.random((60, 3)) < 0.6, truth, rng.integers(1, 8, (60, 3)))
    reading = read([table(write, rated)])
    assert reading.dataset.task is CLASSES
    assert "--task ratings" in reading.account.notes()[0]
    assert not read([table(write, rated)], InputSettings(task="classes")).account.notes()
    assert not read([table(write, coded)]).account.notes()


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["0", "0.0", "0,5", "0.5", "1.0", "1"], ("0", "0.5", "1")),
        (["pos", "pos\u200b", "\ufeffpos", "neg"], ("neg", "pos")),
        (["1", "01"], ("01", "1")),
        (["1", "1.0", "none"], ("1", "1.0", "none")),
    ],
)
def test_spellings_of_one_class_are_merged(assembled, labels, names):
    (reading,) = assembled(*([each] for each in votes(labels)))
    assert reading.dataset.label_names == names
    assert sum(each.count for each in reading.account.repaired.values()) == len(labels) - len(names)


def test_codes_that_one_annotator_tells_apart_stay_apart(assembled):
    answers = [Answer(code, "ann", value=Label(code)) for code in ("1.1", "1.10")]
    assert assembled(answers)[0].dataset.label_names == ("1.1", "1.10")


def test_gold_takes_the_spelling_of_the_votes(write):
    dataset = read([table(write, [["1"], ["0"]])]).dataset
    gold = read_gold(write("g.csv", "item,label\n0,1.0\n1,0.0\n"), InputSettings(), [], dataset)
    assert [each.value.name for each in gold.answers] == ["1", "0"]
