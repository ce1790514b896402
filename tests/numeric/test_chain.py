from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from crowdtk.data.labels import LabelSet, Scheme
from crowdtk.numeric import chain, sweep
from crowdtk.numeric.intervals import best_intervals


def every_path(scores, transitions):
    n_labels = scores.shape[1]
    paths = list(product(range(n_labels), repeat=len(scores)))
    weights = [
        sum(
            scores[t, b] + transitions[a, b] for t, (a, b) in enumerate(pairwise((n_labels, *path)))
        )
        for path in paths
    ]
    return paths, np.array(weights)


@pytest.mark.parametrize("piece", [1, 2, 99])
@pytest.mark.parametrize("n_labels", [1, 2, 3, 5])
def test_chains_agree_with_enumeration(monkeypatch, n_labels, piece):
    monkeypatch.setattr(sweep, "_PIECE", piece)
    rng = np.random.default_rng(n_labels)
    starts = np.array([0, 0, 4, 5, 5, 8])
    scores = 3 * rng.normal(size=(8, n_labels))
    transitions = rng.normal(size=(n_labels + 1, n_labels))
    transitions[[0, -1], 2:3] = -np.inf
    marginals, counts = np.zeros(scores.shape), np.zeros(transitions.shape)
    total, best = 0, []
    for start, end in pairwise(starts):
        paths, weights = every_path(scores[start:end], transitions)
        total += logsumexp(weights)
        best += paths[weights.argmax()]
        for path, probability in zip(paths, softmax(weights), strict=True):
            for site, (before, label) in enumerate(pairwise((n_labels, *path)), start):
                marginals[site, label] += probability
                counts[before, label] += probability

    found = chain.forward_backward(scores, transitions, starts)

    assert found.log_partition == pytest.approx(total)
    np.testing.assert_allclose(found.marginals, marginals, atol=1e-12)
    np.testing.assert_allclose(found.transition_counts, counts, atol=1e-12)
    assert chain.viterbi(scores, transitions, starts).tolist() == best


@pytest.mark.parametrize("touching", [1, 50])
def test_a_list_of_exceptions_gives_what_the_whole_matrix_does(monkeypatch, touching):
    rng, labels = np.random.default_rng(0), LabelSet(tuple("abcdefghijklmnopqrst"), Scheme.BIO)
    counted = rng.random(labels.legal.shape) < 0.05
    counted[0] = counted[:, 0] = True
    weights = rng.normal(size=counted.shape) * counted * (rng.random(counted.shape) < 0.8)
    weights[1:3, 1] -= touching
    transitions = chain.restricted(weights + rng.normal(size=len(labels)), labels.legal)
    scores, starts = 3 * rng.normal(size=(30, len(labels))), np.array([0, 1, 12, 30])
    scores[4:6, 1] += 90
    whole = chain.forward_backward(scores, transitions, starts)
    monkeypatch.setattr(chain, "_DENSE_LABELS", 24)
    monkeypatch.setattr(chain, "_MOST_LISTED", 1 / 4)
    monkeypatch.setattr(sweep, "_PIECE", 7)
    listed = chain.forward_backward(scores, transitions, starts, counted)
    assert listed.log_partition == pytest.approx(whole.log_partition)
    np.testing.assert_allclose(listed.marginals, whole.marginals, atol=1e-12)
    np.testing.assert_allclose(listed.transition_counts[counted], whole.transition_counts[counted])
    assert np.count_nonzero(listed.transition_counts) < counted.size / 4
    path = chain.viterbi(scores, transitions, starts)
    monkeypatch.setattr(chain, "FEW_LABELS", len(labels))
    assert (path == chain.viterbi(scores, transitions, starts)).all()


def test_shards_change_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    starts = np.append(0, np.cumsum(rng.integers(0, 9, 60)))
    scores, transitions = rng.normal(size=(starts[-1], 4)), rng.normal(size=(5, 4))
    whole = chain.forward_backward(scores, transitions, starts)
    path = chain.viterbi(scores, transitions, starts)
    monkeypatch.setattr(chain, "_SHARD_CELLS", 40)
    sharded = chain.forward_backward(scores, transitions, starts)
    np.testing.assert_allclose(sharded.marginals, whole.marginals)
    np.testing.assert_allclose(sharded.transition_counts, whole.transition_counts)
    assert sharded.log_partition == pytest.approx(whole.log_partition)
    assert (chain.viterbi(scores, transitions, starts) == path).all()


def test_the_first_site_reaches_the_last_across_every_cut():
    scores, starts = np.zeros((2000, 2)), np.array([0, 2000])
    scores[0], scores[-1] = np.log([1, 4]), np.log([2, 1])
    never_changes = chain.restricted(0.0, np.array([[1, 0], [0, 1], [1, 1]], bool))
    found = chain.forward_backward(scores, never_changes, starts)
    np.testing.assert_allclose(found.marginals, [[1 / 3, 2 / 3]] * 2000)
    assert found.log_partition == pytest.approx(np.log(6))
    assert chain.viterbi(scores, never_changes, starts).all()


def test_a_long_chain_of_contradictions_stays_finite():
    scores = np.tile([[0, -5000, -5000], [-5000, -5000, 0]], (1000, 1)).astype(float)
    transitions = np.zeros((4, 3))
    transitions[[0, 3], 2] = -np.inf
    found = chain.forward_backward(scores, transitions, np.array([0, 2000]))
    np.testing.assert_allclose(found.marginals.sum(axis=1), 1)
    assert np.isfinite(found.log_partition)


def test_independent_sites_are_a_softmax():
    scores = 10 * np.random.default_rng(0).normal(size=(50, 6))
    marginals, total = chain.independent(scores)
    np.testing.assert_allclose(marginals, softmax(scores, axis=1), atol=1e-15)
    assert total == pytest.approx(logsumexp(scores, axis=1).sum())


@pytest.mark.parametrize("seed", range(5))
def test_intervals_agree_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    start = rng.integers(0, 8, 8)
    end, scores = start + rng.integers(1, 4, 8), rng.normal(size=8)
    subsets = map(np.array, product([False, True], repeat=8))
    apart = np.array([s for s in subsets if (np.sort(start[s])[1:] >= np.sort(end[s])[:-1]).all()])
    weights = apart @ scores
    assert (best_intervals(start, end, scores) == apart[weights.argmax()]).all()
