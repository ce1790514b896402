from collections import Counter
from dataclasses import replace

import numpy as np
import pycrfsuite
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize
from scipy.sparse import csr_array

from crowdtk.data.corpus import Tokens
from crowdtk.data.labels import LabelSet, Scheme
from crowdtk.numeric.chain import forward_backward, restricted
from crowdtk.numeric.convergence import iterate
from crowdtk.numeric.crf import (
    Chains,
    CrfLoss,
    Examples,
    blank_crf,
    count_transitions,
    train_crf,
    widened,
)
from crowdtk.numeric.design import Design
from crowdtk.numeric.lbfgs import minimise
from crowdtk.text.attribute_index import AttributeIndex
from crowdtk.text.features import DEFAULT_TEMPLATES, NO_FEATURE, attribute_names, learn_features

SENTENCES = [["Ann", "met", "Bo"], ["Bo", "left"], ["a|b", "c"], ["a", "b|c", "Rome", "1999"]]


SITES, STARTS = np.arange(2, 11), np.array([0, 4, 9])


def indicators(ids, n_features):
    return Design(csr_array(np.eye(n_features)[ids].sum(axis=1)), csr_array(np.eye(n_features)))


@pytest.fixture
def design():
    rng = np.random.default_rng(0)
    groups, members = (rng.random(shape) * (rng.random(shape) < 0.5) for shape in [(11, 4), (4, 5)])
    return Design(csr_array(groups), csr_array(members), rng.normal(size=(11, 1)))


@pytest.fixture(params=[1, 30], ids=["few labels", "many labels"])
def labels(request):
    return LabelSet(("t",) * request.param, Scheme.BIO)


@pytest.fixture
def soft(labels):
    scores = 3 * np.random.default_rng(0).normal(size=(9, len(labels)))
    return forward_backward(scores, restricted(0.0, labels.legal), STARTS)


@pytest.fixture
def loss(design, labels, soft):
    rng = np.random.default_rng(0)
    learned = labels.legal & (rng.random(labels.legal.shape) < 2 / len(labels))
    marginals = np.vstack([np.zeros((2, len(labels))), soft.marginals])
    examples = Examples(design, [Chains(SITES, STARTS)], marginals, soft.transition_counts)
    return CrfLoss(examples, blank_crf(examples), labels.legal, learned, 0.3)


def test_the_loss_is_that_of_the_multiplied_out_design(loss, design, soft):
    crf = loss.crf(point := np.random.default_rng(1).normal(size=len(loss.observed)))
    scores = design.groups.toarray() @ design.members.toarray() @ crf.weights.toarray()
    scores += design.vectors @ crf.vector_weights
    np.testing.assert_allclose(crf.scores(design), scores)
    np.testing.assert_allclose(crf.scores(design.take(np.array([3]))), scores[[3]])
    chain = forward_backward(scores[SITES], restricted(crf.transitions, loss.legal), STARTS)
    fit = (scores[SITES] * soft.marginals).sum() + (crf.transitions * soft.transition_counts).sum()
    assert loss(point)[0] == pytest.approx(chain.log_partition - fit + 0.15 * crf.squared_norm)


def test_a_chain_of_weight_two_counts_as_two(loss, design, soft):
    marginals = np.vstack([np.zeros((2, soft.marginals.shape[1])), soft.marginals])
    point, found = np.random.default_rng(1).normal(size=len(loss.observed)), []
    for chains in ([Chains(SITES, STARTS, 2)], [Chains(SITES, STARTS)] * 2):
        examples = Examples(design, chains, marginals, 2 * soft.transition_counts)
        found.append(np.hstack(CrfLoss(examples, loss.start, loss.legal, loss.learned, 1)(point)))
    np.testing.assert_allclose(*found)


def test_the_gradient_matches_finite_differences(loss):
    rng = np.random.default_rng(1)
    point, directions = (
        rng.normal(size=len(loss.observed)),
        rng.normal(size=(len(loss.observed), 6)),
    )
    numerical = approx_fprime(np.zeros(6), lambda along: loss(point + directions @ along)[0])
    np.testing.assert_allclose(loss(point)[1] @ directions, numerical, atol=1e-4)


def test_lbfgs_finds_scipys_minimum(loss):
    start = np.zeros(len(loss.observed))
    ours = minimise(loss, start, loss.curvature(), 200, tolerance=1e-14)
    theirs = minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-14).x
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_a_rare_feature_has_weights_only_for_the_labels_that_it_meets():
    labels, ids = np.arange(60) % 30, np.zeros((60, 2), np.int32)
    ids[:, 1] = 1 + labels // 10
    chains = [Chains(np.arange(60), np.array([0, 60]))]
    examples = Examples(indicators(ids, 4), chains, np.eye(30)[labels], np.zeros((31, 30)))
    weights = blank_crf(examples).weights
    assert np.diff(weights.indptr).tolist() == [30, 10, 10, 10]
    wider = widened(csr_array(np.eye(4, 30, 15)), weights)
    assert np.diff(wider.indptr).tolist() == [30, 11, 10, 11]
    assert (wider.toarray() == np.eye(4, 30, 15)).all()


def test_hard_labels_give_crfsuites_marginals(tmp_path):
    sentences, templates = SENTENCES * 3, ("lower[0]", "shape[0]", "lower[-1]")
    tags = [[int(word.istitle()) for word in sentence] for sentence in sentences]
    options = {"c2": 0.5, "feature.possible_transitions": True, "feature.possible_states": True}
    trainer = pycrfsuite.Trainer("lbfgs", options, verbose=False)
    attributes = [attribute_names(sentence, templates) for sentence in sentences]
    for own, labels in zip(attributes, tags, strict=True):
        own[0].append("start")
        trainer.append(own, list(map(str, labels)))
    trainer.train(str(tmp_path / "model"))
    theirs = []
    with pycrfsuite.Tagger().open(str(tmp_path / "model")) as tagger:
        for own in attributes:
            tagger.set(own)
            theirs += [tagger.marginal("1", position) for position in range(len(own))]

    tokens, labels = Tokens.of(sentences), np.concatenate(tags)
    ids, names = learn_features(tokens, templates)
    design, sites = indicators(ids, len(names)), np.arange(len(labels))
    counts = count_transitions(labels, np.isin(sites, tokens.starts), 2)
    examples, every = (
        Examples(design, [Chains(sites, tokens.starts)], np.eye(2)[labels], counts),
        np.ones((3, 2), bool),
    )
    start = replace(blank_crf(examples), weights=csr_array(np.ones((len(names), 2))))
    crf = train_crf(CrfLoss(examples, start, every, every, 1.0), 200)
    ours = forward_backward(crf.scores(design), crf.transitions, tokens.starts)
    np.testing.assert_allclose(ours.marginals[:, 1], theirs, atol=2e-3)


texts = st.lists(st.lists(st.text("aB1|=", max_size=3), max_size=5), max_size=6)
some_templates = st.lists(
    st.sampled_from([*DEFAULT_TEMPLATES, "word[-7]", "word[3]|suffix2[0]|lower[-1]"]), unique=True
)


@given(texts, texts, some_templates, st.integers(1, 2))
def test_a_token_has_its_named_attributes_in_a_fit_and_in_new_text(seen, new, templates, least):
    named = [token for words in seen + new for token in attribute_names(words, templates)]
    learned, names = learn_features(Tokens.of(seen), templates, least)
    counts = Counter(name for token in named[: len(learned)] for name in token)
    assert sorted(names) == sorted(name for name, count in counts.items() if count >= least)
    index = {name: at for at, name in enumerate(names)}
    expected = [[index.get(name, NO_FEATURE) for name in token] for token in named]
    assert learned.tolist() == expected[: len(learned)]
    assert AttributeIndex(templates, names).ids(Tokens.of(seen + new)).tolist() == expected


def test_attributes_are_named_by_their_template_and_value():
    _, names = learn_features(Tokens.of([*SENTENCES, []]), DEFAULT_TEMPLATES)
    assert {"suffix2[0]=nn", "shape[0]=Xxx", "shape[0]=dd", "lower[-1]=<edge>"} <= set(names)


def test_rare_attributes_are_left_out():
    _, names = learn_features(Tokens.of(SENTENCES), ["word[0]"], min_count=2)
    assert names == ["bias", "word[0]=Bo"]


@pytest.mark.parametrize(("limit", "stopped"), [(3, "iteration limit"), (99, "converged")])
def test_the_trace_says_why_it_stopped(limit, stopped):
    _, trace = iterate(lambda x: (x / 2, -x), 1.0, iterations=limit, tolerance=1e-3, name="")
    assert trace.stopped == stopped
