"""Labels that people type in several ways are one label, unless they are meant apart."""

import random

import pytest

import crowdtk
from crowdtk.errors import Caution
from crowdtk.reading.read import read
from crowdtk.reading.settings import InputSettings


def votes(spell, labels=("yes", "no"), items=60):
    """Three people who mostly agree. `spell` gives each label as they typed it."""
    rng, rows = random.Random(0), []
    for item in range(items):
        true = rng.choice(labels)
        for who in ("ann", "bo", "cy"):
            label = true if rng.random() < 0.85 else rng.choice(labels)
            rows.append({"item": item, "annotator": who, "label": spell(label, who, rng)})
    return rows


def names(*paths, **settings):
    return read(paths, InputSettings(**settings)).dataset.label_names


@pytest.mark.parametrize(
    "spell",
    [
        lambda label, who, _: label.title() if who == "cy" else label,
        lambda label, _, rng: rng.choice([label, label, label.upper(), f" {label.title()} "]),
        lambda label, _, rng: label.upper() if rng.random() < 0.45 else label,
    ],
)
def test_case_and_spaces_are_overlooked(write, spell):
    reading = read([write("v.jsonl", votes(spell))])
    assert [each.lower() for each in reading.dataset.label_names] == ["no", "yes"]
    assert isinstance(reading.account.notes()[0], Caution)


def test_the_two_forms_of_an_accent_are_one_label(write):
    rows = votes(
        lambda label, who, _: label.replace("é", "e\u0301" * (who == "bo") or "é"), ("thé", "café")
    )
    assert names(write("v.jsonl", rows)) == ("café", "thé")


def test_spellings_on_which_people_agree_stay_apart(write):
    path = write("v.jsonl", votes(lambda label, *_: label, ("a", "A", "b")))
    assert names(path) == ("A", "a", "b")


def test_a_batch_that_was_typed_in_capitals_is_merged(write):
    rows = votes(lambda label, *_: label)
    later = [row | {"label": row["label"].upper()} for row in rows[120:]]
    assert names(write("1.jsonl", rows[:120]), write("2.jsonl", later)) == ("no", "yes")


def test_declared_spellings_stay_apart(write):
    path = write("v.csv", "item,annotator,label\n1,ann,US\n1,bo,us\n")
    assert (len(names(path)), names(path, labels=("US", "us"))) == (1, ("US", "us"))


def test_the_type_of_a_tag_has_one_spelling(write):
    path = write("v.conll", "New B-LOC B-LOC B-Loc\nYork I-LOC I-LOC I-loc\n")
    assert names(path) == ("LOC",)


def test_gold_and_new_votes_take_the_spelling_of_the_data_or_the_model():
    rows = [row | {"text": "Hi"} for row in votes(lambda label, *_: label)]
    gold = [{"item": x["item"], "label": x["label"].upper()} for x in crowdtk.aggregate(rows)]
    assert crowdtk.aggregate(rows, gold=gold).scores["accuracy"] == 1
    model = crowdtk.train(rows, trust="cy")
    (found,) = model.predict([{"item": "t", "text": "Hi", "annotator": "cy", "label": "NO"}])
    assert found["label"] == "no"
