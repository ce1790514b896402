"""A sole annotator, what experts teach, and a saved model's likeness to its fit."""

from dataclasses import replace

import numpy as np
import pytest

import crowdtk
from benchmarks.span_crowds import project
from crowdtk.reading.read import read
from crowdtk.tasks.tokens import sembler
from crowdtk.tasks.tokens.model.model import summed
from tests.records import tagged


def tags(result):
    return [record["labels"] for record in result]


def test_a_sole_annotators_tags_stand_and_their_slips_get_low_confidence(answers):
    own = answers("me")
    for record in own[::16]:
        record["labels"] = [tag.replace("B-LOC", "O") for tag in record["labels"]]
    result = list(crowdtk.aggregate(own))
    assert tags(result) == tags(own)
    least = np.array([min(record["confidences"]) for record in result])
    assert least[::16].mean() < np.median(least)


@pytest.fixture
def misled():
    """Three annotators share false spans, and only the fourth is right. No word comes twice."""
    rng, crowd, gold = np.random.default_rng(0), [], []
    for item in range(200):
        words = " ".join(f"w{number}" for number in rng.integers(10**9, size=8))
        true = rng.random(8) < 0.15
        shared = true | (rng.random(8) < 0.08)
        given = [shared & (rng.random(8) < 0.9) for _ in range(3)] + [true]
        spelled = [" ".join(np.where(each, "B-X", "O")) for each in given]
        crowd += tagged(words, *spelled, item=f"s{item}")
        gold.append(crowd[-1] | {"annotator": "expert"})
    return crowd, gold


def on_the_rest(crowd, gold, chosen):
    result = crowdtk.aggregate(
        crowd + [gold[at] for at in chosen], method="sembler", trust="expert"
    )
    rest = [each for at, each in enumerate(gold) if at not in chosen]
    return crowdtk.evaluate(result, rest) | {"notes": " ".join(result.notes)}


def test_a_sample_of_expert_answers_shows_whom_to_believe(misled):
    crowd, gold = misled
    before, after = on_the_rest(crowd, gold, []), on_the_rest(crowd, gold, range(60))
    assert before["f1"] < 0.87
    assert after["f1"] > 0.9
    assert after["calibration_error"] < before["calibration_error"]


@pytest.mark.parametrize("confirmed", [0, 15])
@pytest.mark.parametrize("kind", ["a pair", "systems"])
def test_right_answers_on_items_picked_for_being_wrong_do_no_harm(kind, confirmed):
    crowd, gold = project(kind, seed=1, n_items=150)
    alone = crowdtk.aggregate(crowd, method="sembler")
    is_wrong = np.array([own != true for own, true in zip(tags(alone), tags(gold), strict=True)])
    chosen = [*np.flatnonzero(is_wrong)[::2], *np.flatnonzero(~is_wrong)[:confirmed]]
    gold = [each | {"annotator": "expert"} for each in gold]
    rest = [each for at, each in enumerate(gold) if at not in chosen]
    assert on_the_rest(crowd, gold, chosen)["f1"] >= crowdtk.evaluate(alone, rest)["f1"]


def test_an_expert_who_covers_one_type_leaves_the_others_to_the_crowd(answers, gold):
    crowd = [each for name in "ab" for each in answers(name)]
    crowd += answers("expert", lambda word, tag: False, items=slice(1))
    result = crowdtk.aggregate(crowd, trust="expert", settings={"covers": {"expert": ["PER"]}})
    assert tags(result)[0] == [tag.replace("B-PER", "O") for tag in gold[0]["labels"]]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"trust": "annotator5"},
        {"config": "sembler-paper"},
        {"settings": {"groups": {"pair": ["annotator1", "annotator2"]}}},
    ],
    ids=["default", "expert", "paper", "group"],
)
def test_a_saved_model_repeats_its_fit_on_any_part_of_the_input(samples, tmp_path, options):
    records = list(crowdtk.read(samples / "ann.conll"))
    records.append({"item": "unvoted", "tokens": ["Ada", "went", "to", "Paris"]})
    fitted = list(crowdtk.aggregate(records, **options))
    crowdtk.train(records, **options).save(tmp_path / "model")
    model = crowdtk.load_model(tmp_path / "model")
    assert list(model.predict(records)) == fitted
    some = {each["item"] for each in fitted[3::7]}
    assert list(model.predict([each for each in records if each["item"] in some])) == fitted[3::7]


def test_annotator_statistics_add_up_over_shards(samples):
    dataset = read([samples / "ann.conll"]).dataset
    corpus, evidence = dataset.corpus, dataset.layers[0]
    settings = replace(sembler.SemblerSettings(), pool_mentions=True, iterations=1)
    model = sembler.fit(corpus, evidence, settings, None).model()
    halves = (np.arange(first, len(corpus), 2) for first in (0, 1))
    parts = [
        model.annotator_statistics(corpus.take(own), evidence.take(corpus, own)) for own in halves
    ]
    whole = model.annotator_statistics(corpus, evidence)
    for name, total in summed(parts).items():
        assert abs(total - whole[name]).max() < 1e-9
    assert whole["moves"].sum() == pytest.approx(len(evidence.votes))
    assert model.with_annotators(whole).annotators.moves.counts is whole["moves"]


def test_a_type_among_many_keeps_its_whole_spans():
    rng, crowd, gold = np.random.default_rng(0), [], []
    for item in range(120):
        words, kind = f"in N{rng.integers(999)} N{rng.integers(999)} now", item % 40
        given = [
            f"O B-T{each} I-T{each} O" for each in rng.permutation([kind, kind, rng.integers(40)])
        ]
        crowd += tagged(words, *given, item=f"s{item}")
        gold.append(["O", f"B-T{kind}", f"I-T{kind}", "O"])
    result = crowdtk.aggregate(crowd, method="sembler")
    assert tags(result) == gold
    assert not result.notes
