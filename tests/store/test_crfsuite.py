"""The export, as python-crfsuite itself reads it."""

import json

import numpy as np
import pycrfsuite
import pytest

from crowdtk.store.file import load_model
from crowdtk.text.features import DEFAULT_TEMPLATES, attribute_names
from crowdtk.tools.crfsuite import crfsuite_attributes
from tests.store.released import FOLDER


def rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def exported(run, tmp_path):
    def train(*arguments):
        run("train", *arguments, "-o", tmp_path / "model", "--crfsuite", tmp_path / "crfsuite")
        tagger = pycrfsuite.Tagger()
        tagger.open(str(tmp_path / "crfsuite"))
        return tmp_path / "model", tagger

    return train


@pytest.mark.parametrize("method", ["mv", "sembler", "auto"])
def test_crfsuite_tags_as_predict_does(run, samples, exported, method):
    by_path = ["--set", "sembler.decode=path"]
    path, tagger = exported(samples / "ann.conll", "--method", method, *by_path)
    model = load_model(path)
    predicted = rows(run("predict", path, samples / "new.txt"))
    assert len({label for row in predicted for label in row["labels"]}) > 2
    for row in predicted:
        assert tagger.tag(crfsuite_attributes(model.questions, row["tokens"])) == row["labels"]
        marginals = [tagger.marginal(label, at) for at, label in enumerate(row["labels"])]
        assert marginals == pytest.approx(row["confidences"], abs=1e-5)


def test_any_word_is_found_again(run, write, exported):
    words = [
        "北京",
        "a:b",
        "x\\y",
        "-->",
        "é" * 40,
        "nul\0",
        *("w" * size for size in range(1, 30)),
    ]
    labels = [("ODD", "EVEN")[index % 2] for index in range(len(words))]
    records = [
        {"item": index, "annotator": "ann", "tokens": [word], "labels": [label]}
        for index, (word, label) in enumerate(zip(words, labels, strict=True))
    ]
    flags = ["--method", "mv", "--set", "templates=word[0]", "--set", "min_count=1"]
    path, tagger = exported(write("crowd.jsonl", records), *flags)
    model = load_model(path)
    for word, label in zip(words, labels, strict=True):
        assert "\0" in word or tagger.tag(crfsuite_attributes(model.questions, [word])) == [label]
    assert ("word[0]=北京", "ODD") in tagger.info().state_features


def test_the_saved_tagger_is_the_one_that_crfsuite_trains_on_the_consensus(run, tmp_path):
    def attributes(row):
        first, *rest = attribute_names(row["tokens"], DEFAULT_TEMPLATES)
        return [[*first, "start"], *rest]

    crowd, new = FOLDER / "tags.jsonl", FOLDER / "tags.new.jsonl"
    trainer = pycrfsuite.Trainer("lbfgs", {"c2": 1.5, "feature.possible_transitions": True}, False)
    for row in rows(run("aggregate", crowd, "--method", "mv")):
        trainer.append(attributes(row), row["labels"])
    trainer.train(str(tmp_path / "own"))
    flags = ["--method", "mv", "--set", "min_count=1", "--set", "penalty=3"]
    run("train", crowd, *flags, "-o", tmp_path / "model")
    with pycrfsuite.Tagger().open(str(tmp_path / "own")) as tagger:
        for row in rows(run("predict", tmp_path / "model", new, "--ignore-votes")):
            assert tagger.tag(attributes(row)) == row["labels"]
            marginals = [tagger.marginal(label, at) for at, label in enumerate(row["labels"])]
            # Our frequent features also have weights for the labels that they never meet.
            np.testing.assert_allclose(marginals, row["confidences"], atol=0.02)


@pytest.mark.parametrize(
    ("crowd", "flags", "message"),
    [
        ("classes", [], "classes"),
        ("spans", [], "nested"),
        ("tokens", ["--encoder", "x"], "encoder"),
    ],
)
def test_what_crfsuite_cannot_run_is_refused(run, tmp_path, crowd, flags, message):
    outputs = ["-o", tmp_path / "model", "--crfsuite", tmp_path / "crfsuite"]
    assert message in run("train", FOLDER / f"{crowd}.jsonl", *flags, *outputs, code=2).stderr
    assert not list(tmp_path.iterdir())
