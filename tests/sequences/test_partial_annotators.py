"""Whether silence means "no", and annotators who share mistakes. Every crowd is simulated."""

import numpy as np
import pytest

import crowdtk
from benchmarks.span_crowds import project
from crowdtk.tasks.tokens import sembler
from tests.records import read_records, tagged


def scores(crowd, gold, **options):
    result = crowdtk.aggregate(crowd, **options)
    return crowdtk.evaluate(result, gold) | {"notes": " ".join(result.notes)}


def only(kind):
    return lambda word, tag: tag.endswith(kind)


def split_by_type(answers, items=slice(None)):
    names = {"p1": "PER", "p2": "PER", "l1": "LOC", "l2": "LOC", "l3": "LOC"}
    return [each for name, kind in names.items() for each in answers(name, only(kind), items=items)]


@pytest.mark.parametrize("size", [6, 80])
def test_annotators_who_each_mark_one_type_lose_no_span(answers, gold, size):
    found = scores(split_by_type(answers, slice(size)), gold[:size])
    assert found["f1"] == 1
    assert "5 annotators marked only some types" in found["notes"]
    assert "copies" not in found["notes"]


def test_a_fit_tells_who_covers_what_and_judges_them_on_that(answers):
    dataset = read_records(split_by_type(answers)).dataset
    fit = sembler.fit(dataset.corpus, dataset.layers[0], sembler.SemblerSettings(), None)
    expected = [
        [name[0] == kind[0].lower() for kind in ("LOC", "PER")] for name in dataset.annotators
    ]
    assert fit.annotators.coverage.tolist() == expected
    assert fit.annotators.accuracy.min() > 0.9


def test_declared_coverage_holds_where_the_votes_are_too_few_to_show_it():
    crowd = tagged("Ann saw Rome", "B-PER O O", "O O B-LOC", "O O B-LOC", "O O B-LOC")
    covers = {"covers": {"a0": ["PER"], "a1": ["LOC"], "a2": ["LOC"], "a3": ["LOC"]}}
    (learned,), (declared,) = (crowdtk.aggregate(crowd, settings=each) for each in ({}, covers))
    assert learned["labels"] == ["O", "O", "B-LOC"]
    assert declared["labels"] == ["B-PER", "O", "B-LOC"]


def test_declared_coverage_overrules_what_the_votes_suggest(answers, gold):
    found = scores(split_by_type(answers), gold, settings={"covers": {"*": ["PER", "LOC"]}})
    assert "only some types" not in found["notes"]


@pytest.mark.parametrize("prefix", ["B-", ""], ids=["spans", "plain tags"])
def test_rules_that_each_know_a_few_names_add_up(answers, gold, prefix):
    initials = ["BDFG", "GHJK", "LMNP", "PRST", "VZB"]
    crowd = [
        each for own in initials for each in answers(own, lambda word, tag, own=own: word[0] in own)
    ]
    for record in [*crowd, *gold]:
        record["labels"] = [tag.replace("B-", prefix) for tag in record["labels"]]
    found, against = (
        scores(crowd, gold, settings={"auto.sequences.silence": each})
        for each in ("learned", "against")
    )
    assert found[found["metric"]] == 1
    assert "as rules do" in found["notes"]
    assert against[found["metric"]] < 0.9


def test_an_ordinary_crowds_silence_means_no(answers, gold):
    rng, crowd = np.random.default_rng(0), []
    for name in "abcde":
        crowd += answers(
            name, lambda *_: rng.random() < 0.93, lambda _, tag: "B-LOC" if tag == "O" else "O"
        )
    learned = scores(crowd, gold)
    assert learned["f1"] > 0.98
    assert not learned["notes"]
    assert scores(crowd, gold, method="mv", settings={"silence": "abstain"})["f1"] < 0.75


@pytest.mark.parametrize(("seed", "size"), [(0, 15), (1, 40), (2, 120), (3, 120)])
def test_random_markers_do_not_make_careful_people_look_like_rules(seed, size):
    crowd, gold = project("random markers", seed, size)
    found = scores(crowd, gold)
    assert found["f1"] > scores(crowd, gold, method="mv")["f1"] - 0.02
    assert "as rules do" not in found["notes"]


@pytest.mark.parametrize(
    "options",
    [
        {"method": "auto"},
        {"method": "mv", "settings": {"unit": "span"}},
        {"method": "mv", "settings": {"covers": {"a": ["PER", "LOC"]}}},
    ],
)
def test_repeated_answers_share_one_vote(answers, gold, options):
    crowd = answers("a") + answers("b") + answers("c", items=slice(1, None))
    for wrong in ("PER", "PER", "PER", "LOC"):
        labels = [*gold[0]["labels"][:3], f"B-{wrong}", *gold[0]["labels"][4:]]
        crowd.append(gold[0] | {"annotator": "c", "labels": labels})
    first = next(iter(crowdtk.aggregate(crowd, **options)))
    assert first["labels"] == gold[0]["labels"]


def a_family_and_two_people(answers, gold, slips):
    """Four models call the same third of the places people. Each also misses a few names."""
    rng, crowd = np.random.default_rng(0), []
    wrong = {each["item"] for each in gold[::3]}
    for name in ("m1", "m2", "m3", "m4"):
        own = answers(name, lambda *_: rng.random() >= slips)
        for record in (each for each in own if each["item"] in wrong):
            record["labels"] = [tag.replace("LOC", "PER") for tag in record["labels"]]
        crowd += own
    return crowd + [each for name in "ab" for each in answers(name, lambda *_: rng.random() > 0.1)]


def test_a_declared_family_counts_as_one_annotator(answers, gold):
    crowd = a_family_and_two_people(answers, gold, slips=0.15)
    assert scores(crowd, gold)["f1"] < 0.9
    assert scores(crowd, gold, settings={"groups": {"models": ["m*"]}})["f1"] > 0.96


def test_copies_are_found_and_count_as_one_annotator(answers, gold):
    found = scores(a_family_and_two_people(answers, gold, slips=0), gold)
    assert "count as one annotator: m1, m2, m3, m4" in found["notes"]
    assert found["f1"] > 0.96
