"""Experts, word labels and proportions, against a simulated crowd that shares two mistakes."""

import numpy as np
import pytest

import crowdtk

pytestmark = pytest.mark.parametrize("method", ["sembler", "auto"])

RIVALS = ["Porto", "Milan", "Lyon", "Basel", "Genk"]
WRONG = ["B-MISC", "O", "B-LOC", "O", "B-ORG", "O"]
RIGHT = ["O", "O", "B-ORG", "O", "B-ORG", "O"]


def answers(item, words, tags, annotators="abcd"):
    return [{"item": item, "annotator": who, "tokens": words, "labels": tags} for who in annotators]


def sentence(number):
    return ["SOCCER", "-", "Ajax", "beat", RIVALS[number % 5], str(number)]


CROWD = [record for n in range(30) for record in answers(f"s{n}", sentence(n), WRONG)]


def tags(records, method, **options):
    result = crowdtk.aggregate(records, method=method, **options)
    return {record["item"]: record["labels"] for record in result}


def test_one_correction_spreads_to_every_like_mention(method):
    found = tags(CROWD + answers("s0", sentence(0), RIGHT, ["expert"]), method, trust="expert")
    assert all(each == RIGHT for each in found.values())


def test_a_correction_that_the_expert_mostly_withholds_stays_put(method):
    checked = [answers(f"s{n}", sentence(n), WRONG if n else RIGHT, ["expert"]) for n in range(4)]
    found = tags(CROWD + [each for (each,) in checked], method, trust="expert")
    assert [item for item, each in found.items() if each != WRONG] == ["s0"]


@pytest.mark.parametrize("pattern", [{"word": "Ajax"}, {"phrase": "Ajax"}, {"regex": "Aj.x"}])
def test_an_experts_word_labels_overrule_the_crowd(method, pattern):
    said = [{"word": "SOCCER", "label": "O"}, pattern | {"label": "ORG"}]
    found = tags(CROWD + [each | {"annotator": "expert"} for each in said], method, trust="expert")
    assert all(each == RIGHT for each in found.values())


def test_a_strangers_word_label_breaks_ties_and_no_more(method):
    split = answers("tie", ["near", "Zug"], ["O", "B-LOC"], "ab")
    split += answers("tie", ["near", "Zug"], ["O", "B-ORG"], "cd")
    for label in ("LOC", "ORG"):
        said = [{"annotator": "e", "word": "Zug", "label": label}]
        assert tags(split + said, method)["tie"][1] == f"B-{label}"
    said = [{"annotator": "e", "word": "SOCCER", "label": "O"}]
    assert tags(CROWD + said, method)["s0"] == WRONG


def test_a_strangers_word_label_reaches_items_without_votes(method):
    records = answers("seen", ["in", "Zug", "today"], ["O", "B-LOC", "O"], "ab")
    records += [{"item": "unseen", "tokens": ["new", "york"]}]
    assert tags(records, method)["unseen"] == ["O", "O"]
    records += [{"annotator": "e", "phrase": "new york", "label": "LOC"}]
    assert tags(records, method)["unseen"] == ["B-LOC", "I-LOC"]


def test_a_word_label_that_the_votes_refute_counts_nowhere(method):
    records = [*CROWD, {"item": "unseen", "tokens": ["beat"]}]
    said = [{"annotator": "e", "word": word, "label": "ORG"} for word in ("beat", *RIVALS)]
    assert tags(records + said, method)["unseen"] == ["O"]


def test_a_phrase_is_one_span_and_leaves_longer_names_alone(method):
    records = answers("city", ["in", "New", "York"], ["O", "O", "O"])
    records += answers("paper", ["New", "York", "Times"], ["B-ORG", "I-ORG", "I-ORG"])
    records += [{"annotator": "expert", "phrase": "New York", "label": "LOC"}]
    found = tags(CROWD + records, method, trust="expert")
    assert found["city"] == ["O", "B-LOC", "I-LOC"]
    assert found["paper"] == ["B-ORG", "I-ORG", "I-ORG"]


@pytest.mark.parametrize("share", [0.2, 0.8])
def test_a_trusted_proportion_sets_the_expected_share(method, share):
    records = [
        record
        for n in range(40)
        for who, tag in zip("abcd", np.roll(["N", "V", "N", "V"], n), strict=True)
        for record in answers(f"s{n}", [f"w{n}"], [str(tag)], who)
    ]
    records += [{"annotator": "expert", "proportion": share, "label": "N"}]
    uncalibrated = {"sembler.calibrate": False}
    result = crowdtk.aggregate(records, method=method, trust="expert", settings=uncalibrated)
    of_noun = [r["confidence"] if r["labels"] == ["N"] else 1 - r["confidence"] for r in result]
    assert np.mean(of_noun) == pytest.approx(share, abs=0.03)
