from dataclasses import replace

import numpy as np
import pytest

from crowdtk.data.evidence import Votes
from crowdtk.models.blocks import find_blocks
from crowdtk.models.shared_errors import family_weights
from tests.classes.crowds import accuracy, alternating, echoed, fitted, labels_of, noisy, rules

PEOPLE = dict.fromkeys(["p1", "p2", "p3"], 0.9)
MODELS = ["m1", "m2", "m3", "m4", "m5"]


def models_and_people(truth, faithful=0.95):
    return echoed(truth, MODELS, 0.78, faithful, seed=1) + noisy(truth, PEOPLE)


def test_a_rule_that_fires_is_believed(crowd):
    truth = alternating(600, "aab")
    rates = {f"{label}{n}": (label, 0.5, 0.05) for label in "ab" for n in range(3)}
    problem = crowd(rules(truth, rates))
    result, counts = fitted(problem), problem[1].counts(len(problem[0]))
    unopposed = np.count_nonzero(counts, axis=1) == 1
    assert (result.posterior.best == counts.argmax(axis=1))[unopposed].all()
    assert result.parameters["rules"] == sorted(rates)
    assert result.annotators.coverage.tolist() == [[True, False]] * 3 + [[False, True]] * 3
    assert not result.notes


def test_a_precise_rule_beats_one_that_fires_anywhere(crowd):
    truth = alternating(1000)
    rates = {"a1": ("a", 0.4, 0.01), "a2": ("a", 0.4, 0.01), "loose": ("a", 0.7, 0.6)}
    rates |= {"b1": ("b", 0.5, 0.01), "b2": ("b", 0.5, 0.01)}
    problem = crowd(rules(truth, rates))
    counts = problem[1].counts(len(problem[0]))
    split = np.flatnonzero((counts == 1).all(axis=1))
    assert accuracy(np.array(labels_of(problem))[split], np.array(truth)[split]) > 0.9


def test_a_lazy_worker_is_no_rule(crowd):
    truth = alternating(300)
    votes = noisy(truth, PEOPLE) + rules(truth, {"lazy": ("a", 0.5, 0.5), "rule": ("a", 0.5, 0)})
    corpus, evidence = crowd(votes)
    assert fitted((corpus, evidence)).parameters["rules"] == ["rule"]


def test_a_familys_votes_on_a_site_share_one_weight():
    votes = Votes(np.array([0, 0, 0, 1, 1]), np.array([0, 1, 2, 1, 2]), np.zeros(5, int))
    family = np.array([0, 0, 2])
    assert family_weights(votes, family).tolist() == [0.5, 0.5, 1, 1, 1]
    assert family_weights(votes, family, 0.25).tolist() == [0.8, 0.8, 1, 1, 1]


@pytest.mark.parametrize("seed", range(3))
def test_independent_annotators_of_mixed_skill_form_no_block(crowd, seed):
    skills = dict(zip("1234567", [0.99, 0.99, 0.9, 0.8, 0.7, 0.6, 0.35], strict=True))
    assert find_blocks(crowd(noisy(alternating(300, "abc"), skills, seed))[1]) == ()


def test_a_lone_block_is_named_and_lowers_the_confidence(crowd):
    result = fitted(crowd(models_and_people(alternating(600))))
    assert result.annotators.blocks[0] == (0, 1, 2, 3, 4)
    assert "m1, m2, m3, m4, m5" in result.notes[0]
    assert "--group" in result.notes[0]
    assert result.parameters["vote_weight"] > 0.3


def test_near_copies_count_once(crowd):
    truth = alternating(600)
    problem = crowd(models_and_people(truth, faithful=0.997))
    assert accuracy(labels_of(problem), truth) > 0.93
    assert "near-copies" in fitted(problem).notes[0]


def test_several_blocks_are_discounted(crowd):
    truth = alternating(800)
    votes = models_and_people(truth) + echoed(truth, ["n1", "n2", "n3"], 0.7, 0.95, seed=2)
    result = fitted(crowd(votes))
    assert len(result.annotators.blocks) == 2
    assert result.annotators.accuracy[-3:].min() > result.annotators.accuracy[5:8].max()
    assert "counts for less" in result.notes[0]


def test_a_declared_group_counts_as_the_evidence_that_it_is(crowd):
    truth = alternating(600)
    corpus, evidence = crowd(models_and_people(truth))
    grouped = replace(evidence, groups=dict.fromkeys(MODELS, "models"))
    assert accuracy(labels_of((corpus, grouped)), truth) > 0.95
    assert not fitted((corpus, grouped)).notes
    assert fitted((corpus, grouped)).model().crowd.dependence.within[0] > 0.6
    _, unrelated = crowd(noisy(truth, dict.fromkeys(MODELS, 0.8) | PEOPLE))
    model = fitted((corpus, replace(unrelated, groups=grouped.groups))).model()
    assert model.crowd.dependence.within[0] < 0.1


def test_annotators_asked_about_one_class_each_do_not_outvote_each_other(crowd):
    truth = alternating(200, ["art", "food", "sport", "other"])
    covers = {name: frozenset([name]) for name in ("art", "food", "sport")}
    votes = [
        (item, name, name if name == true else "other")
        for item, true in enumerate(truth)
        for name in covers
    ]
    corpus, evidence = crowd(votes)
    assert labels_of((corpus, replace(evidence, covers=covers))) == truth


@pytest.mark.parametrize(("faithful", "is_block"), [(0.95, True), (None, False)])
def test_models_are_checked_against_a_crowd_in_which_pairs_seldom_meet(crowd, faithful, is_block):
    truth, rng = alternating(900, "abc"), np.random.default_rng(0)
    people = noisy(truth, {f"p{number}": 0.85 for number in range(40)})
    models = noisy(truth, dict.fromkeys(MODELS[:3], 0.95), seed=1)
    if faithful:
        models = echoed(truth, MODELS[:3], 0.75, faithful, seed=1)
    notes = fitted(crowd(models + [each for each in people if rng.random() < 0.06])).notes
    assert any("explains: m1, m2, m3." in note for note in notes) == is_block
