"""An annotator's several answers to one item divide one vote among them."""

from dataclasses import replace

import numpy as np
import pytest

from crowdtk.tasks.classes import auto, item_response, pan
from tests.classes.crowds import alternating, noisy

FITS = {
    "auto": (auto.fit, auto.ClassSettings()),
    "ir": (item_response.fit, item_response.ItemResponseSettings()),
    "ir among many labels": (item_response.fit, item_response.ItemResponseSettings(many_labels=1)),
    "pan": (pan.fit, pan.PanSettings()),
}


def with_shares(problem):
    corpus, evidence = problem
    votes = evidence.votes
    _, own, n = np.unique(
        votes.site * 99 + votes.annotator, return_inverse=True, return_counts=True
    )
    return corpus, replace(evidence, votes=replace(votes, share=1 / n[own]))


def marginals(name, problem):
    fit, settings = FITS[name]
    return fit(*problem, settings, np.random.default_rng(0)).posterior.marginals


@pytest.mark.parametrize("name", FITS)
def test_saying_the_same_four_times_counts_once(crowd, name):
    votes = noisy(alternating(60, "abc"), {"1": 0.9, "2": 0.7, "3": 0.6})
    repeated = with_shares(crowd(votes + 3 * [vote for vote in votes if vote[1] == "3"]))
    assert marginals(name, repeated) == pytest.approx(marginals(name, crowd(votes)), abs=1e-4)


@pytest.mark.parametrize("name", FITS)
def test_judges_who_answer_both_ways_leave_a_tie(crowd, name):
    clear = [(item, who, "ab"[item % 2]) for item in range(20) for who in "123"]
    split = [(20, who, label) for who in "123" for label in "ab"]
    assert marginals(name, with_shares(crowd(clear + split)))[20] == pytest.approx([0.5, 0.5])
