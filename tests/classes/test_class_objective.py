"""The default model's mathematics, against a slow and literal statement of docs/models.md."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import log_softmax, logsumexp, softmax

from crowdtk.tasks.classes.model import estimation, statistics
from crowdtk.tasks.classes.model.crowd import CrowdModel
from crowdtk.tasks.classes.model.objective import Priors, Variances
from crowdtk.tasks.classes.model.optimisation import objective
from crowdtk.tasks.classes.model.parameters import Parameters
from crowdtk.tasks.classes.model.statistics import Observed
from crowdtk.tasks.classes.model.votes import ClassVotes
from tests.classes.crowds import accuracy, alternating, fitted, labels_of, noisy

ITEMS, ANNOTATORS, LABELS = 12, 4, 3


def drawn(rng, n_annotators=ANNOTATORS, busy=(1, 3), scale=1.0):
    similarity = np.triu(rng.normal(size=(LABELS, LABELS)), 1)
    return Parameters(
        np.array([1.5]),
        scale * rng.normal(size=n_annotators),
        *(scale * rng.normal(size=(n_annotators, LABELS)), scale * (similarity + similarity.T)),
        *(scale * rng.normal(size=(n_annotators, LABELS)), scale * rng.normal(size=LABELS)),
        scale * rng.normal(size=(len(busy), LABELS, LABELS)) if len(busy) else None,
        np.array(busy, int),
    )


def log_matrix(parameters, who):
    """[given, true]"""
    odds = (parameters.usual + parameters.skill[who]) * np.eye(LABELS)
    odds = odds + parameters.bias[who][:, None] + parameters.similarity
    if who in parameters.busy:
        odds = odds + parameters.quirk[list(parameters.busy).index(who)]
    return log_softmax(odds, axis=0)


def literal_joints(parameters, votes, log_factors):
    """Each item's log prior and log likelihood, and its weighted tally."""
    for item in range(votes.n_items):
        rows = np.flatnonzero(votes.votes.site == item)
        who, label, weight = (
            votes.votes.annotator[rows],
            votes.votes.label[rows],
            votes.weights[rows],
        )
        pull = parameters.pull[who].sum(axis=0) / np.sqrt(len(rows))
        joint = log_softmax(parameters.intercept + pull + log_factors[item])
        for each in range(len(rows)):
            joint = joint + weight[each] * log_matrix(parameters, who[each])[label[each]]
        yield joint, np.bincount(label, weight, LABELS), len(rows)


@pytest.fixture(scope="module")
def problem(crowd):
    rng = np.random.default_rng(0)
    given = [
        (item, str(who), "abc"[rng.integers(LABELS)])
        for item in range(ITEMS)
        for who in rng.permutation(ANNOTATORS)[: 1 + item % ANNOTATORS]
    ]
    votes = ClassVotes.of(crowd(given)[1], ITEMS)
    votes = replace(votes, weights=rng.uniform(0.3, 1, len(given)))
    return votes, rng.normal(size=(ITEMS, LABELS)), drawn(rng)


def test_the_likelihood_is_the_stated_one(problem):
    votes, log_factors, parameters = problem
    expected = 0
    joints = literal_joints(parameters, votes, log_factors)
    for (joint, tally, n_votes), factors in zip(joints, log_factors, strict=True):
        vote = softmax(3 * min(n_votes, 2) * tally / tally.sum() + factors)
        anchor = 0.1 + 0.9 * 0.3 / n_votes**3
        expected += (1 - anchor) * logsumexp(joint) + anchor * vote @ joint
    seen = Observed.of(votes, log_factors, LABELS).expect(parameters, 0.1)
    assert seen.log_likelihood == pytest.approx(expected)


def test_the_probabilities_are_the_posterior_over_the_design_effect(problem):
    votes, log_factors, parameters = problem
    joints = np.array([joint for joint, _, _ in literal_joints(parameters, votes, log_factors)])
    shares = np.array([0.5, 0.3, 0.2])
    model = CrowdModel(parameters, np.log(shares))
    assert model.marginals(votes, log_factors) == pytest.approx(softmax(joints, axis=1))

    exposure = []
    for who in range(ANNOTATORS):
        both = np.exp(log_matrix(parameters, who)) * shares
        given = both.sum(axis=1)
        squared = (both.trace() - given @ shares) ** 2 / (1 - shares @ shares) / (1 - given @ given)
        exposure.append(squared * np.sqrt(1 - both.trace()))
    total = np.bincount(votes.votes.site, votes.weights * np.array(exposure)[votes.votes.annotator])
    effect = 1 + 0.3 * 1.5 * (total / 0.07) ** 0.7
    tempered = replace(model, error_correlation=0.3, fixedness=0.5).marginals(votes, log_factors)
    assert tempered == pytest.approx(softmax(joints / effect[:, None], axis=1))


def test_the_priors_are_the_stated_ones(problem):
    votes, log_factors, parameters = problem
    before, variances = drawn(np.random.default_rng(1), scale=0.4), Variances(0.2, 0.4, 0.6, 0.8)
    seen = Observed.of(votes, log_factors, LABELS).expect(before, 0.1)
    workload = np.bincount(votes.votes.annotator)
    weight = np.bincount(votes.votes.annotator, votes.weights) / workload
    assert (np.count_nonzero(seen.given, axis=1) > 1).all()  # nobody is a rule
    voice = workload * (before.usual + before.skill) ** 2
    voice /= voice.sum()
    size = 1 / (voice @ voice)
    spread = voice @ ((before.bias - voice @ before.bias) ** 2).sum(axis=1) / (LABELS - 1)
    doubt = (spread + 0.2 / size) / size

    def literal(own):
        squares = (own.usual[0] - 1.5 - np.log(2) / 2) ** 2 / 2 + weight @ own.skill**2 / 0.2
        squares += weight @ (own.bias**2).sum(axis=1) / 0.4 + (own.pull**2).sum() / 0.6
        squares += weight[own.busy] @ (own.quirk**2).sum(axis=(1, 2)) / 0.8
        squares += (np.triu(own.similarity) ** 2).sum() / 0.15**2
        leaning = ((voice @ own.bias) ** 2).sum() + ((own.quirk.T @ voice[own.busy]) ** 2).sum()
        squares += (1 + 0.003 * ITEMS) / doubt * leaning
        presence = votes.team.toarray().mean(axis=0)
        squares += 3 * ITEMS * ((presence @ own.pull / presence.sum()) ** 2).sum()
        shares = log_softmax(own.intercept + presence @ own.pull)
        return (2 + 0.2 * ITEMS * min(doubt, 0.4)) * shares.sum() - squares / 2

    priors = Priors(variances, seen, before, LABELS)
    assert priors.log_density(parameters)[0] == pytest.approx(literal(parameters))


@pytest.mark.parametrize("only_skills", [False, True])
def test_the_gradient_agrees_with_finite_differences(problem, only_skills):
    votes, log_factors, parameters = problem
    observed = Observed.of(votes, log_factors, LABELS)
    if only_skills:
        parameters = Parameters(parameters.usual, parameters.skill)
        observed = Observed.folded(votes, np.log([0.5, 0.3, 0.2]), log_factors)
    priors = Priors(Variances(), observed.expect(parameters, 0.1), parameters, LABELS)

    def at(point):
        own = parameters.shaped(point)
        if own.similarity is not None:
            symmetric = (own.similarity + own.similarity.T) / 2 * (1 - np.eye(LABELS))
            own = replace(own, similarity=symmetric)
        return objective(observed, priors, own, 0.1)

    numeric = approx_fprime(parameters.flat(), lambda point: at(point)[0], 1e-7)
    assert at(parameters.flat())[1] == pytest.approx(numeric, abs=2e-4)


def test_folding_the_labels_keeps_the_likelihood(crowd, monkeypatch):
    monkeypatch.setattr(statistics, "_LONE_ANCHOR", 0)
    rng, names = np.random.default_rng(0), [f"{label:02}" for label in range(30)]
    given = [(item, who, names[item + rng.integers(3)]) for item in range(20) for who in "1234"]
    votes = ClassVotes.of(crowd(given, labels=names)[1], 20)
    parameters = Parameters(np.array([2.0]), rng.normal(size=4))
    log_shares, log_factors = log_softmax(rng.normal(size=30)), rng.normal(size=(20, 30))
    whole = Observed.of(votes, log_factors + log_shares, 30).expect(parameters, 0)
    folded = Observed.folded(votes, log_shares, log_factors).expect(parameters, 0)
    assert folded.log_likelihood == pytest.approx(whole.log_likelihood)
    assert folded.hits == pytest.approx(whole.hits)


def simulated(parameters, n_items, per_item, rng):
    logs = np.array([log_matrix(parameters, who) for who in range(len(parameters.skill))])
    truth = rng.integers(LABELS, size=n_items)
    return [
        (item, f"{who:02}", "abc"[np.argmax(logs[who, :, true] + rng.gumbel(size=LABELS))])
        for item, true in enumerate(truth)
        for who in rng.permutation(len(logs))[:per_item]
    ]


@pytest.mark.parametrize("spread", [0.15, 0.7])
def test_the_parameters_and_their_spread_are_recovered(crowd, spread):
    rng = np.random.default_rng(0)
    true = drawn(rng, 30, busy=(), scale=spread)
    true = replace(true, bias=true.bias - true.bias.mean(axis=1, keepdims=True))
    result = fitted(crowd(simulated(true, 1500, 6, rng)))
    model = result.model().crowd
    assert np.std(model.parameters.skill - true.skill) < 0.22
    assert np.std(model.parameters.bias - true.bias) < 0.22
    assert np.sqrt(model.variances.skill) == pytest.approx(max(true.skill.std(), 0.3), abs=0.12)
    assert np.sqrt(model.variances.bias) == pytest.approx(max(spread, 0.3), abs=0.15)
    assert len(result.trace.objective) > 2
    assert (np.diff(result.trace.objective) > 0).all()


def test_a_sample_and_then_em_on_all_votes_is_nearly_the_full_fit(crowd, monkeypatch):
    rng = np.random.default_rng(0)
    problem = crowd(simulated(drawn(rng, 60, busy=(), scale=0.6), 1500, 5, rng))
    whole = fitted(problem).posterior.marginals
    monkeypatch.setattr(estimation, "_SAMPLE_VOTES", 1000)
    completed = fitted(problem).posterior.marginals
    monkeypatch.setattr(estimation, "_FULL_ROUNDS", 0)
    sampled = fitted(problem).posterior.marginals
    assert np.abs(completed - whole).mean() < min(0.025, np.abs(sampled - whole).mean() / 2)


def test_annotators_who_swap_two_labels_are_read_backwards(crowd):
    truth = alternating(800, "abcd")
    swapped = [{"a": "b", "b": "a"}.get(label, label) for label in truth]
    votes = noisy(truth, dict.fromkeys("123", 0.77)) + noisy(swapped, dict.fromkeys("45", 0.77), 1)
    assert accuracy(labels_of(crowd(votes)), truth) > 0.93


def test_one_careful_annotator_outweighs_two_careless_ones(crowd):
    truth = alternating(1500, "abc")
    assert accuracy(labels_of(crowd(noisy(truth, {"1": 0.95, "2": 0.6, "3": 0.6}))), truth) > 0.92
