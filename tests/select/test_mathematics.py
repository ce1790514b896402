"""The closed forms and the greedy batch, against slow and plain versions."""

from dataclasses import replace

import numpy as np
import pytest

import crowdtk
from crowdtk.config import load_config
from crowdtk.data.corpus import Tokens
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.labels import LabelSet
from crowdtk.models.fit import AnnotatorEstimates
from crowdtk.models.queries import Candidates
from crowdtk.models.repetition import repetition
from crowdtk.pipeline import aggregate
from crowdtk.select.batch import Evenly, Limits, Priority, choose
from crowdtk.select.duplicates import duplicate_groups
from crowdtk.select.market import Market
from crowdtk.tasks import RATINGS
from crowdtk.tasks.classes.selection.competence import competence, resolved_share
from crowdtk.tasks.ratings.estimates import RaterEstimates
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


def test_guessing_either_label_earns_no_competence():
    shares, knows, n_sites = np.array([0.8, 0.2]), np.array([0.1, 0.5, 0.5]), 20_000
    rng = np.random.default_rng(0)
    truth = rng.choice(2, (n_sites, 1), p=shares)
    given = np.where(rng.random((n_sites, 3)) < knows, truth, [0, 0, 1])
    votes = Votes(*np.indices(given.shape).reshape(2, -1), given.ravel())
    evidence = Evidence(LabelSet(("common", "rare")), ("ann", "bo", "cy"), votes)
    estimates = AnnotatorEstimates((given == truth).mean(axis=0))
    found = competence(evidence, estimates, shares, np.zeros(3, bool))
    np.testing.assert_allclose(found[:2], knows[:2], atol=0.02)
    assert found[2] < knows[2]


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


def test_a_ratings_gain_is_the_fall_of_the_mean_absolute_error():
    own, shared, noise = 2.0, 0.5, 0.7
    rng = np.random.default_rng(1)
    seen, unseen, slip = rng.normal(size=(3, 400_000)) * np.sqrt([[own], [shared], [noise]])
    truth, rating = seen + unseen, seen + slip
    after = truth - np.polyval(np.polyfit(rating, truth, 1), rating)

    votes = [{"item": "a", "annotator": "ann", "label": 0}]
    votes += [{"item": "a", "annotator": "bo", "label": 2 * own**0.5}, {"item": "b", "text": "b"}]
    dataset, config = read_records(votes, task=RATINGS).dataset, load_config(flags={"trust": "e"})
    result, one = aggregate(dataset, load_config(flags={"method": "mv"})), np.ones(2)
    raters = RaterEstimates(
        one, bias=0 * one, spread=one, noise=one * noise**0.5, shared_variance=shared
    )
    result = replace(result, fits=(replace(result.fits[0], annotators=raters),))
    gains = dataset.task.selection.gains(Market(dataset, config), result)
    by_rater, by_expert = gains.direct(Candidates(np.array([1, 1]), np.array([0, 2])))
    assert by_rater == pytest.approx(np.abs(truth).mean() - np.abs(after).mean(), rel=0.02)
    assert by_expert == pytest.approx(np.abs(truth).mean(), rel=0.01)


def test_a_copy_repeats_its_source_and_so_do_the_members_of_a_group(crowd):
    votes, _ = crowd(dict.fromkeys(("ann", "bo", "cy", "di"), 0.7), items=200)
    votes += [each | {"annotator": "copy"} for each in votes if each["annotator"] == "ann"]
    votes.append({"item": "own", "annotator": "new", "label": "x"})
    evidence = replace(read_records(votes).dataset.evidence, groups={"di": "g", "new": "g"})
    chance = np.triu(repetition([evidence]).chance, 1)
    assert evidence.annotators == ("ann", "bo", "copy", "cy", "di", "new")
    assert np.argwhere(chance > 0.1).tolist() == [[0, 2], [4, 5]]
    assert chance[0, 2] > chance[4, 5] > 0.8


def test_checks_take_only_a_small_part_of_a_batch(crowd):
    given, _ = crowd({f"a{n}": 0.8 for n in range(20)}, items=1000)
    kept = [vote for at, vote in enumerate(given[:6000]) if at % 21 == 0]
    kept += [{"item": f"new{n}", "text": ""} for n in range(5000)]
    requests = crowdtk.active_select(kept, settings={"select.batch": 100})
    assert 5 <= sum(not each["item"].startswith("new") for each in requests) <= 15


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
