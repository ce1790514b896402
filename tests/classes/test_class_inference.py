from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import logsumexp, softmax

from crowdtk.data.evidence import Votes
from crowdtk.numeric import latent_classes
from crowdtk.tasks.classes import item_response
from tests.classes.crowds import alternating, answers, documents, echoed, fitted, noisy, rules


@pytest.mark.parametrize("n_labels", [2, 7])
def test_the_e_step_agrees_with_a_dense_one(monkeypatch, n_labels):
    monkeypatch.setattr(latent_classes, "_SHARD_RESPONSES", 500)
    monkeypatch.setattr(latent_classes, "_WORK_PER_TABLE", 0)
    rng = np.random.default_rng(0)
    given = rng.random((50, 400)) < rng.choice([0, 0.01, 0.9], (50, 1))  # long products underflow
    table, prior = 4 * rng.normal(size=(400, n_labels)), rng.normal(size=n_labels)
    factors, weight = rng.normal(size=(50, n_labels)), rng.choice([0, 0.3, 1], 50)
    factors -= factors.max(axis=1, keepdims=True)
    observed = latent_classes.Observations(csr_array(1.0 * given), weight, factors)
    counts, mass, total = observed.expect(table, prior)
    scores = given @ table + prior + factors
    belief = softmax(scores, axis=1) * weight[:, None]
    assert counts == pytest.approx(given.T @ belief)
    assert mass == pytest.approx(belief.sum(axis=0))
    assert total == pytest.approx(weight @ logsumexp(scores, axis=1))


def rotating(truth):
    votes = noisy(truth, {"1": 0.9, "2": 0.7, "3": 0.6, "4": 0.6})
    return [(item, f"{name}{item // 3 % 3}", label) for item, name, label in votes]


CROWDS = {
    "teams": rotating,
    "rules": lambda truth: rules(
        truth, {f"{x}{n}": (x, 0.6, 0.1) for x in set(truth) for n in "12"}
    ),
    "a block": lambda truth: (
        echoed(truth, "1234", 0.8, 0.95, 1) + noisy(truth, dict.fromkeys("xyz", 0.9))
    ),
}


@pytest.mark.parametrize("n_answers", [0, 40])
@pytest.mark.parametrize("name", CROWDS)
def test_the_model_gives_the_fits_own_posterior(crowd, name, n_answers):
    texts, truth = documents(400)
    votes = CROWDS[name](truth[:360]) + answers(truth, range(n_answers))
    problem = crowd(votes, texts=texts, trust=["expert"])
    result = fitted(problem)
    assert result.model().infer(*problem).marginals == pytest.approx(result.posterior.marginals)


@pytest.mark.parametrize("name", [*CROWDS, "ir"])
def test_statistics_add_up_over_shards_and_restore_the_annotators(crowd, name):
    corpus, evidence = crowd(CROWDS.get(name, rotating)(alternating(400)), items=400)
    result = fitted((corpus, evidence))
    if name == "ir":
        result = item_response.fit(corpus, evidence, item_response.ItemResponseSettings(), None)
    model = result.model()
    first, second = (
        model.annotator_statistics(corpus.take(items), evidence.take(corpus, items))
        for items in np.split(np.arange(400), [150])
    )
    summed = model.with_annotators({key: first[key] + second[key] for key in first})
    whole = model.with_annotators(model.annotator_statistics(corpus, evidence))
    marginals = summed.infer(corpus, evidence).marginals
    assert marginals == pytest.approx(whole.infer(corpus, evidence).marginals, abs=1e-6)
    assert marginals == pytest.approx(result.posterior.marginals, abs=0.05)
    partial = model.with_annotators(first).infer(corpus, evidence).marginals
    assert partial != pytest.approx(marginals, abs=1e-4)


def test_among_many_labels_each_annotator_has_one_weight(crowd):
    rng = np.random.default_rng(0)
    truth = rng.integers(1500, size=600)
    given = np.where(
        rng.random((3, 600)) < [[0.95], [0.4], [0.6]], truth, rng.integers(1500, size=(3, 600))
    )
    votes = [(item, str(who), f"{label:04}") for (who, item), label in np.ndenumerate(given)]
    corpus, evidence = crowd(votes, labels=[f"{label:04}" for label in range(1500)])
    result = fitted((corpus, evidence))
    parameters = result.model().crowd.parameters
    assert parameters.bias is None
    assert parameters.skill.argsort().tolist() == [1, 2, 0]
    assert np.mean(result.posterior.best == truth) > 0.93


def test_an_item_that_has_lost_its_votes_is_read_by_the_classifier(crowd):
    texts, truth = documents(60)
    corpus, evidence = crowd(noisy(truth, dict.fromkeys("123", 0.9)), texts=texts)
    model, silent = fitted((corpus, evidence)).model(), replace(evidence, votes=Votes.none())
    renamed = replace(corpus, ids=[f"new{item}" for item in corpus.ids])
    assert model.infer(corpus, silent).marginals == pytest.approx(
        model.infer(renamed, silent).marginals
    )
