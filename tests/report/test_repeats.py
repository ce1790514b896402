"""An annotator who answers an item several times is still one annotator."""

from itertools import combinations, product

import numpy as np
import pytest

VALUES = {
    "classes": lambda rng: {"label": rng.choice(list("xxyz"))},
    "ratings": lambda rng: {"label": str(rng.integers(1, 6))},
    "tokens": lambda rng: {
        "tokens": list("abc"),
        "labels": rng.choice(["O", "B-X", "B-Y"], 3).tolist(),
    },
    "spans": lambda rng: {"text": "a b c", "spans": [[0, int(rng.choice([1, 3, 5])), "X"]]},
}


def answers(task, who, seed, items=40):
    """Random answers, of which every other one is the same for all."""
    own, common = np.random.default_rng(seed), np.random.default_rng(99)
    return [
        {"item": item, "annotator": who} | VALUES[task](own if item % 2 else common)
        for item in range(items)
    ]


def figures(found):
    overall = {name: each["value"] for name, each in found["agreement"]["overall"].items()}
    return overall | {each["annotator"]: each["reliability"] for each in found["annotators"]}


@pytest.mark.parametrize("task", VALUES)
def test_more_copies_of_the_same_repeats_change_no_figure(report, task):
    repeats = answers(task, "ann", 0) + answers(task, "ann", 1)
    others = answers(task, "bo", 2) + answers(task, "cy", 3)
    twice, six_times = (report(repeats * n + others, "--task", task) for n in (1, 3))
    assert six_times["overview"]["answers"] == 320
    assert six_times["overview"]["overlap"] == [{"answers": 3, "items": 40}]
    assert figures(six_times) == pytest.approx(figures(twice), abs=2e-4)


@pytest.mark.parametrize("task", VALUES)
def test_nobody_is_compared_with_themselves(report, task):
    found = report(answers(task, "ann", 0) + answers(task, "ann", 1), "--task", task)
    assert set(figures(found).values()) == {None}
    assert found["annotators"][0]["checked"] == 0


def test_raw_agreement_is_its_mean_over_every_choice_of_one_repeat(report):
    own = [answers("classes", "ann", seed) for seed in (0, 1)]
    others = [answers("classes", "bo", 2), answers("classes", "cy", 3)]
    agreed = [
        one["label"] == other["label"]
        for repeat in own
        for pair in combinations([repeat, *others], 2)
        for one, other in zip(*pair, strict=True)
    ]
    found = report([each for given in (*own, *others) for each in given])["agreement"]["overall"]
    assert found["raw_agreement"]["value"] == pytest.approx(np.mean(agreed), abs=1e-4)


def test_the_observed_disagreement_of_raters_includes_that_of_their_repeats(report):
    """Both rate each item once too low and once too high, so their means always agree."""
    records = [
        {"item": item, "annotator": who, "label": str(10 * (item % 2) + 1 + step)}
        for item, who, step in product(range(200), "ab", (-1, 1))
    ]
    found = report(records, "--task", "ratings")["agreement"]["overall"]
    for name in ("interval_alpha", "weighted_kappa", "icc", "icc_absolute"):
        assert found[name]["value"] == pytest.approx(25 / 26, abs=5e-4)


@pytest.mark.parametrize("task", VALUES)
def test_consistency_is_the_share_of_own_pairs_that_are_the_same(report, task):
    repeats = [answers(task, "ann", seed) for seed in range(3)]
    same = [
        one == other for pair in combinations(repeats, 2) for one, other in zip(*pair, strict=True)
    ]
    records = [each for given in (*repeats, answers(task, "bo", 4)) for each in given]
    ann, bo = report(records, "--task", task)["annotators"]
    assert ann["consistency"]["value"] == pytest.approx(np.mean(same), abs=1e-4)
    assert bo["consistency"] == {"value": None, "interval": None}
