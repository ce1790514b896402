"""Kinds of project on which a model of annotators easily does worse than the vote."""

import numpy as np
import pytest

from tests.classes.crowds import accuracy, answers, echoed, labels_of, noisy


def teams_by_topic(rng, size):
    topic = np.arange(size) * 4 // size
    truth = [
        *np.array([*"abcd"])[np.where(rng.random(size) < 0.87, topic, rng.integers(4, size=size))]
    ]
    votes = noisy(truth, dict.fromkeys("123", 0.85), rng.integers(99))
    return [(item, f"{topic[item]}-{who}", label) for item, who, label in votes], truth


def one_block_of_models(rng, size):
    truth = list(rng.choice([*"abc"], size))
    people = noisy(truth, dict.fromkeys("12345", 0.8), rng.integers(99))
    return people + echoed(truth, "wxyz", 0.6, 0.9, 100 + rng.integers(99)), truth


def a_rare_label_and_hard_items(rng, size):
    truth, is_hard = list(rng.choice([*"ab"], size, p=[0.95, 0.05])), rng.random(size) < 0.4
    easy, hard = (noisy(truth, dict.fromkeys("123456789", each), size) for each in (0.99, 0.7))
    return [
        second if is_hard[first[0]] else first for first, second in zip(easy, hard, strict=True)
    ], truth


def lone_votes_on_a_rare_label(rng, size):
    truth = list(rng.choice([*"ab"], size, p=[0.93, 0.07]))
    return [(item, str(rng.integers(10)), true) for item, true in enumerate(truth)], truth


def poor_votes_with_few_second_opinions(rng, size):
    truth = list(rng.choice([*"abcde"], size))
    given = np.where(rng.random((size, 2)) < 0.3, "e", np.array(truth)[:, None])
    given = np.where(rng.random((size, 2)) < 0.4, rng.choice([*"abcde"], (size, 2)), given)
    rows = [(item, turn) for item in range(size) for turn in range(1 + (item % 6 == 0))]
    return [(item, f"{turn}-{rng.integers(20)}", given[item, turn]) for item, turn in rows], truth


@pytest.mark.parametrize("size", [200, 1500])
@pytest.mark.parametrize(
    "kind",
    [
        teams_by_topic,
        one_block_of_models,
        a_rare_label_and_hard_items,
        lone_votes_on_a_rare_label,
        poor_votes_with_few_second_opinions,
    ],
)
def test_the_default_keeps_up_with_the_vote(crowd, kind, size):
    votes, truth = kind(np.random.default_rng(size), size)
    problem = crowd(votes)
    counts = problem[1].counts(size)
    counts += counts.mean(axis=0) / 100  # a tie goes to the commoner label
    vote = np.array(problem[1].labels.names)[counts.argmax(axis=1)]
    assert accuracy(labels_of(problem), truth) >= accuracy(vote, truth) - 0.01


def test_a_text_that_often_misleads_leaves_lone_votes_alone(crowd):
    rng = np.random.default_rng(0)
    truth = list(rng.choice([*"ab"], 800))
    texts = [
        f"{cue}{rng.integers(4)} w{rng.integers(50)}" for *_, cue in noisy(truth, {"cue": 0.8})
    ]
    votes = [(item, str(rng.integers(10)), true) for item, true in enumerate(truth)]
    assert labels_of(crowd(votes, texts=texts)) == truth


CHOICES = {
    "mostly corrections": lambda wrong, truth, first: [
        *np.flatnonzero(wrong)[:100],
        *np.flatnonzero(~wrong)[:60],
    ],
    "a few of each": lambda wrong, truth, first: [
        *np.flatnonzero(wrong)[:12],
        *np.flatnonzero(~wrong)[:6],
    ],
    "one true label": lambda wrong, truth, first: np.flatnonzero(truth == "a")[:80],
    "one annotator's mistakes": lambda wrong, truth, first: np.flatnonzero(first != truth)[:80],
}


@pytest.mark.parametrize("choice", CHOICES)
def test_an_experts_right_answers_make_no_other_label_worse(crowd, choice):
    truth = np.random.default_rng(1).choice([*"ab"], 1500)
    votes = noisy(truth, dict.fromkeys("123", 0.75))
    before, first = np.array(labels_of(crowd(votes))), np.array([vote[2] for vote in votes[::3]])
    checked = CHOICES[choice](before != truth, truth, first)
    after = np.array(labels_of(crowd(votes + answers(truth, checked), trust=["expert"])))
    assert np.delete(after == truth, checked).sum() >= np.delete(before == truth, checked).sum()
