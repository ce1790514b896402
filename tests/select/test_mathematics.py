"""The closed forms and the greedy batch, against slow and plain versions."""

from dataclasses import replace

import numpy as np
import pytest

from crowdtk.config import load_config
from crowdtk.data.corpus import Tokens
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.labels import LabelSet
from crowdtk.models.fit import AnnotatorEstimates
from crowdtk.pipeline import aggregate
from crowdtk.select.batch import Evenly, Limits, Priority, choose
from crowdtk.select.duplicates import duplicate_groups
from crowdtk.select.market import Market
from crowdtk.select.selector import Selector
from crowdtk.tasks.classes.selection.competence import competence, resolved_share
from tests.records import read_records


@pytest.mark.parametrize("n_labels", [2, 5])
def test_the_resolved_share_equals_bayes_rule_over_every_answer(n_labels):
    rng = np.random.default_rng(0)
    beliefs, shares = rng.dirichlet(np.ones(n_labels), 6), rng.dirichlet(np.ones(n_labels))
    knowledge = np.array([0.02, 0.5, 0.999])
    site, annotator = np.indices((6, 3)).reshape(2, -1)
    expected = []
    for belief, knows in zip(beliefs[site], knowledge[annotator], strict=True):
        joint = belief[:, None] * (knows * np.eye(n_labels) + (1 - knows) * shares)
        after = sum(each.sum() * (1 - np.square(each / each.sum()).sum()) for each in joint.T)
        expected.append(1 - after / (1 - belief @ belief))
    np.testing.assert_allclose(
        resolved_share(beliefs, shares, knowledge, site, annotator), expected
    )


def test_competence_is_the_fits_accuracy_beyond_chance_and_a_newcomer_gets_the_mean():
    votes = Votes(np.zeros(3, int), np.arange(3), np.zeros(3, int))
    evidence = Evidence(LabelSet(tuple("wxyz")), ("ann", "bo", "expert"), votes)
    estimates, trusted = AnnotatorEstimates(np.array([0.85, 0.4, 0.1])), np.arange(4) == 2
    found = competence(evidence, estimates, np.full(4, 0.25), trusted)
    np.testing.assert_allclose(found, [0.8, 0.2, 1, 0.5], atol=0.002)


def test_competence_does_not_depend_on_which_label_an_annotator_guesses():
    shares, knows, n_sites = np.array([0.8, 0.2]), np.array([0.1, 0.5, 0.5]), 20_000
    rng = np.random.default_rng(0)
    truth = rng.choice(2, (n_sites, 1), p=shares)
    given = np.where(rng.random((n_sites, 3)) < knows, truth, [0, 0, 1])
    votes = Votes(*np.indices(given.shape).reshape(2, -1), given.ravel())
    evidence = Evidence(LabelSet(("common", "rare")), ("ann", "bo", "cy"), votes)
    estimates = AnnotatorEstimates((given == truth).mean(axis=0))
    found = competence(evidence, estimates, shares, np.zeros(3, bool))
    np.testing.assert_allclose(found, knows, atol=0.02)


def test_a_batch_is_the_plain_greedy_one_within_every_limit():
    rng = np.random.default_rng(3)
    priority, cost, annotator = rng.random(9000), rng.random(9000) + 0.5, rng.integers(4, size=9000)
    limits = Limits(np.inf, 150.0, np.array([0, 5, 40, np.inf]))
    expected, room, left = [], limits.capacity.copy(), limits.budget
    for row in np.argsort(-priority):
        if room[annotator[row]] and cost[row] <= left:
            expected.append(row)
            room[annotator[row]] -= 1
            left -= cost[row]
    assert choose(Priority(priority), annotator, cost, limits).tolist() == expected


def test_checks_of_annotators_do_not_take_over_the_batch_as_the_errors_shrink(crowd):
    given, _ = crowd({"ann": 0.8, "bo": 0.8, "cy": 0.9, "guesser": 0.33}, items=300)
    kept = [v for v in given if v["annotator"] in ("ann", "bo") or int(v["item"][1:]) < 100]
    dataset, config = read_records(kept).dataset, load_config(flags={"select.batch": 60})
    selector, result = Selector(Market(dataset, config)), aggregate(dataset, config)

    def requests_to_the_guesser(scale):
        gains = dataset.task.selection.gains(selector.market, result)
        gains.layers = [replace(each, errors=scale * each.errors) for each in gains.layers]
        gains.site_errors *= scale
        asked = selector.select(gains, selector.limits()).pairs.annotator
        return np.count_nonzero(asked == dataset.annotators.index("guesser"))

    assert requests_to_the_guesser(0.01) == requests_to_the_guesser(1) < 5


def test_evenly_levels_the_counts_of_answers():
    query, answers = np.repeat(np.arange(4), 9), np.array([0.0, 3, 1, 8])
    priority = Evenly(query, answers, np.random.default_rng(0).random(36))
    rows = choose(priority, 0 * query, np.ones(36), Limits(8, np.inf, np.array([np.inf])))
    assert (answers + np.bincount(query[rows], minlength=4)).tolist() == [4, 4, 4, 8]


def test_near_duplicates_share_a_group_and_other_texts_do_not():
    text = "the delivery came two days late and nobody at their desk would answer my calls"
    texts = [text, "", "quite another thing", text.upper() + " again", "", "the desk came"]
    groups = duplicate_groups(Tokens.of([each.split() for each in texts]))
    assert groups[0] == groups[3]
    assert len(set(groups.tolist())) == 5
