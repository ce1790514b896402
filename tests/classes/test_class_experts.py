import numpy as np
import pytest
from scipy.integrate import trapezoid
from scipy.sparse import csr_array
from scipy.special import expit
from scipy.stats import norm

from crowdtk.models.experts import ExpertSampling, judge_sample
from crowdtk.tasks.classes.model.expert_sample import _regress
from tests.classes.crowds import accuracy, alternating, answers, echoed, fitted, labels_of, noisy

TRUTH = list(np.random.default_rng(0).choice(["a", "b"], 800))


def with_expert(crowd, votes, items):
    return crowd(votes + answers(TRUTH, items), trust=["expert"])


def test_a_few_answers_show_that_a_block_shares_its_mistakes(crowd):
    votes = echoed(TRUTH, "12345", 0.78, 0.95, 1) + noisy(TRUTH, dict.fromkeys("xyz", 0.9))
    problem = with_expert(crowd, votes, range(50))
    result = fitted(problem)
    assert accuracy(labels_of(problem), TRUTH) > 0.93
    assert result.annotators.accuracy[-3:].min() > result.annotators.accuracy[:5].max()
    assert not result.notes


def test_answers_find_the_one_annotator_who_knows(crowd):
    votes = echoed(TRUTH, "12", 0.55, 0.9, 1) + noisy(TRUTH, {"knows": 0.92})
    assert accuracy(labels_of(crowd(votes)), TRUTH) < 0.7
    assert accuracy(labels_of(with_expert(crowd, votes, range(100)))[100:], TRUTH[100:]) > 0.88


def test_answers_bring_the_confidence_down_to_the_accuracy(crowd):
    votes = echoed(TRUTH, "123", 0.7, 0.97, 1)
    assert fitted(crowd(votes)).posterior.marginals.max(axis=1).mean() > 0.8
    marginals = fitted(with_expert(crowd, votes, range(150))).posterior.marginals[150:]
    assert marginals.max(axis=1).mean() == pytest.approx(0.7, abs=0.06)


@pytest.mark.parametrize("seed", range(4))
def test_ten_answers_change_hardly_any_label(crowd, seed):
    votes = noisy(TRUTH, dict.fromkeys("12345", 0.75), seed + 1)
    problem = with_expert(crowd, votes, range(10 * seed, 10 * seed + 10))
    assert accuracy(labels_of(problem), labels_of(crowd(votes))) > 0.98


def test_corrections_change_no_other_label(crowd):
    votes = noisy(TRUTH, {"1": 0.85, "2": 0.75, "3": 0.7}, seed=1)
    before = labels_of(crowd(votes))
    wrong = [item for item, true in enumerate(TRUTH) if before[item] != true][:60]
    problem = with_expert(crowd, votes, wrong)
    expected = [TRUTH[item] if item in wrong else label for item, label in enumerate(before)]
    assert labels_of(problem) == expected
    assert "as corrections are" in fitted(problem).notes[0]


def test_corrections_toward_one_label_do_not_crown_a_spammer(crowd):
    votes = noisy(TRUTH, dict.fromkeys("123", 0.75), seed=1) + noisy(["b"] * 799, {"keen": 1.0})
    before = labels_of(crowd(votes))
    missed = [item for item in range(799) if (before[item], TRUTH[item]) == ("a", "b")]
    assert accuracy(labels_of(with_expert(crowd, votes, missed)), TRUTH) > accuracy(before, TRUTH)


def test_a_review_queue_does_not_move_the_labels_shares(crowd):
    truth = alternating(900, "aab")
    votes = noisy(truth, dict.fromkeys("12345", 0.8))
    before = fitted(crowd(votes)).posterior
    queue = np.argsort(before.marginals.max(axis=1), kind="stable")[:80]
    after = fitted(crowd(votes + answers(truth, queue), trust=["expert"]))
    assert after.parameters["expert_sample"] == "selected"
    assert np.delete(after.posterior.best == before.best, queue).mean() > 0.99


def test_few_random_samples_are_taken_for_chosen_ones():
    rng = np.random.default_rng(0)
    confidence, confirmed = rng.integers(5, size=500) / 5, np.ones(500, bool)
    draws = [judge_sample(confidence, rng.permutation(500) < 40, confirmed) for _ in range(200)]
    assert draws.count(ExpertSampling.RANDOM) >= 197
    assert judge_sample(confidence, confidence == 0, confirmed) is ExpertSampling.SELECTED
    assert judge_sample(confidence, confidence == 0, ~confirmed) is ExpertSampling.CORRECTIONS


def test_the_marginal_likelihood_agrees_with_quadrature():
    rng = np.random.default_rng(0)
    feature = rng.normal(size=60)
    truth = (rng.random(60) < expit(1.5 * feature)).astype(int)
    design = csr_array(np.stack([0 * feature, feature], axis=1).reshape(-1, 1))
    (found,), log_evidence = _regress(design, truth, np.array([0.5]), np.array([0.7]))
    grid = np.linspace(-4, 6, 4001)
    joint = expit(np.outer(grid, feature * (2 * truth - 1))).prod(axis=1) * norm.pdf(grid, 0.5, 0.7)
    assert found == pytest.approx(grid[joint.argmax()], abs=0.01)
    assert log_evidence == pytest.approx(np.log(trapezoid(joint, grid)), abs=0.02)
