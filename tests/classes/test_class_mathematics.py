import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.sparse import csr_array, eye_array
from scipy.special import logsumexp, softmax
from sklearn.linear_model import LogisticRegression

from crowdtk.data.corpus import Corpus
from crowdtk.numeric.design import Design
from crowdtk.numeric.logistic import logistic_loss, train_logistic
from crowdtk.tasks.classes.model.classifier import CrossFit, fit_scales
from crowdtk.text.documents import learn_features

RNG = np.random.default_rng(0)
SPARSE, DENSE = RNG.random((30, 4)) * (RNG.random((30, 4)) < 0.5), RNG.normal(size=(30, 2))
DESIGN = Design(csr_array(SPARSE), eye_array(4, format="csr"), DENSE)
TARGETS = RNG.dirichlet(np.full(3, 0.3), 30) * RNG.random((30, 1))


def test_the_logistic_gradient_agrees_with_finite_differences():
    def loss(flat):
        return logistic_loss(DESIGN, TARGETS, np.arange(3.0), 0.7, flat.reshape(6, 3))

    point = np.random.default_rng(1).normal(size=18)
    numeric = approx_fprime(point, lambda flat: loss(flat)[0])
    assert loss(point)[1].ravel() == pytest.approx(numeric, abs=1e-4)


def test_soft_labels_train_like_weighted_copies_in_scikit_learn():
    oracle = LogisticRegression(C=1 / 0.7, fit_intercept=False, tol=1e-8)
    copies = np.repeat(np.hstack([SPARSE, DENSE]), 3, axis=0)
    oracle.fit(copies, np.tile(np.arange(3), 30), sample_weight=TARGETS.ravel())
    weights = train_logistic(DESIGN, TARGETS, np.zeros(3), 0.7, 100)
    assert weights == pytest.approx(oracle.coef_.T, abs=0.02)


def test_calibration_finds_the_scale_behind_noisy_votes():
    rng = np.random.default_rng(0)
    scores, noise = rng.normal(size=(2, 4000, 2))
    truth = rng.random(4000) < softmax(3 * scores, axis=1)[:, 1]
    given = truth ^ (rng.random(4000) < 0.2)
    likelihood = np.log(np.where(given[:, None] == [False, True], 0.8, 0.2))
    scales, _ = fit_scales([scores, noise], [1.0, 1.0], likelihood)

    def loss(scale):
        own = scale * scores
        return (logsumexp(own, axis=1) - logsumexp(own + likelihood, axis=1)).sum()

    assert scales == pytest.approx([minimize(loss, 1.0).x[0], 0], abs=0.2)
    assert scales[0] == pytest.approx(3, abs=0.5)


def test_a_held_out_score_ignores_the_items_own_label():
    texts = [f"common word{item % 4} own{item}" for item in range(20)]
    first, second = (CrossFit(Corpus(texts, texts), 2, salt=0) for _ in range(2))
    targets = np.eye(2)[np.arange(20) % 2]
    before = first.train(targets)[0]
    targets[0] = targets[1]
    moved = np.abs(second.train(targets)[0] - before).max(axis=1)
    assert moved[0] == 0
    assert moved.max() > 0.05


def test_a_document_has_the_same_features_alone_as_in_its_corpus():
    texts = ["Not good, not good at all", None, "not good weather", "今天 下雨", "unheard of"]
    features, design = learn_features(Corpus("abcde", texts), 1000)
    assert "not good" in features.terms
    for item, text in enumerate(texts):
        alone = features.design(Corpus("a", [text]))
        expected = (design.groups @ design.members).toarray()[item]
        assert (alone.groups @ alone.members).toarray()[0] == pytest.approx(expected)
