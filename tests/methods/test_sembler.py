from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

import crowdtk
from crowdtk.config import load_config
from crowdtk.numeric.chain import forward_backward
from crowdtk.reading.read import read
from crowdtk.tasks.tokens import sembler
from crowdtk.tasks.tokens.model.em import Em
from crowdtk.tasks.tokens.model.vote import candidates
from tests.records import read_records, tagged

PAPER = load_config("sembler-paper").named("sembler")


def layer(records):
    dataset = read_records(records).dataset
    return dataset.corpus, dataset.layers[0]


def one_round(corpus, evidence, settings):
    em = Em(corpus, evidence, evidence.family, settings)
    state, objective = em.step(em.start())
    chain = state.model.chain(em.observed, text := state.text)
    marginals = forward_backward(*chain[:2], corpus.starts).marginals
    return state.model, text, em.lattice.by_label(marginals), objective


def f1(crowd, gold, **options):
    return crowdtk.evaluate(crowdtk.aggregate(crowd, **options), gold)["f1"]


def test_pruning_gives_the_papers_four_labellings():
    corpus, evidence = layer(tagged("activation induced by FGF1", "O O O B-G", "O B-G O O"))
    kept = candidates(evidence.counts(corpus.n_sites), min_votes=1)
    names = np.array(evidence.labels.names)
    labellings = {" ".join(each) for each in product(*(names[row] for row in kept))}
    assert labellings == {"O O O O", "O O O B-G", "O B-G O O", "O B-G O B-G"}
    _, _, marginals, _ = one_round(corpus, evidence, replace(PAPER, min_votes=1))
    assert ((marginals > 1e-20) == kept).all()


def test_the_e_step_and_the_objective_agree_with_enumeration():
    answers = ["B-X I-X O B-X", "B-X O O B-X", "O B-X I-X O"]
    corpus, evidence = layer(tagged("a b c d", *answers))
    settings, labels = replace(PAPER, min_votes=0), evidence.labels
    model, scores, found, objective = one_round(corpus, evidence, settings)
    crf, counts = model.text.crf, model.annotators.confusions.counts
    confusion = counts.toarray().reshape(3, 3, 3) + settings.smoothing  # annotator, given, true
    confusion /= confusion.sum(axis=1, keepdims=True)

    paths = [
        p for p in product(range(3), repeat=4) if all(labels.legal[m] for m in pairwise((3, *p)))
    ]
    text = np.array(
        [
            scores[range(4), path].sum() + sum(crf.transitions[m] for m in pairwise((3, *path)))
            for path in paths
        ]
    )
    given = [[labels.ids[tag] for tag in tags.split()] for tags in answers]
    votes = [sum(np.log(confusion[a, given[a], p]).sum() for a in range(3)) for p in paths]
    weights = softmax(text + votes)

    marginals = np.einsum("p,ptl->tl", weights, np.eye(3)[np.array(paths)])
    np.testing.assert_allclose(found, marginals, atol=1e-12)
    log_priors = settings.smoothing * np.log(confusion).sum()
    log_priors -= settings.penalty / 2 * crf.squared_norm
    assert objective == pytest.approx(logsumexp(text + votes) - logsumexp(text) + log_priors)


@pytest.mark.parametrize("min_votes", [0, 1])
def test_the_papers_em_never_lowers_its_objective(samples, min_votes):
    dataset = read([samples / "ann.conll"]).dataset
    settings = replace(PAPER, iterations=8, crf_steps=4, tolerance=0, min_votes=min_votes)
    objective = sembler.fit(dataset.corpus, dataset.layers[0], settings, None).trace.objective
    assert np.diff(objective).min() > -1e-8
    assert objective[-1] > objective[0]


def test_without_features_or_transitions_it_is_dawid_skene():
    rng = np.random.default_rng(0)
    truth = rng.choice(3, 120, p=[0.5, 0.3, 0.2])
    given = np.where(rng.random((4, 120)) < 0.7, truth, rng.integers(3, size=(4, 120)))
    answers = [" ".join(f"tag{label}" for label in row) for row in given]
    corpus, evidence = layer(tagged("w " * 120, *answers))
    bare = {"templates": (), "transitions": False, "min_votes": 0, "penalty": 1e-9}
    settings = replace(PAPER, decode="path", calibrate=False, iterations=150, tolerance=0, **bare)
    ours = sembler.fit(corpus, evidence, settings, None).posterior.marginals

    said = np.eye(3)[given]
    belief = said.mean(axis=0)
    for _ in range(500):
        confusion = np.einsum("ic,aig->acg", belief, said) + settings.smoothing
        logs = np.log(confusion / confusion.sum(axis=2, keepdims=True))
        belief = softmax(np.log(belief.mean(axis=0)) + np.einsum("aig,acg->ic", said, logs), axis=1)
    np.testing.assert_allclose(ours, belief, atol=0.01)


def test_the_crf_alone_gives_one_text_one_labelling():
    records = [r for n in range(6) for r in tagged("by FGF1", "O B-G", "O B-G", item=f"s{n}")]
    records += tagged("by FGF1", "O O", "O O", item="missed")
    assert list(crowdtk.aggregate(records, config="sembler-paper"))[-1]["labels"] == ["O", "B-G"]


def test_two_careful_annotators_outweigh_four_who_miss_or_invent_spans():
    """With one type, and a text that tells nothing, only each annotator's own moves can decide."""
    rng = np.random.default_rng(0)
    truth = rng.random((150, 12)) < 0.15
    wrong = np.where(truth, 0.6, 0.1) * np.array([0.1, 0.1, 1, 1, 1, 1])[:, None, None]
    given = np.where(truth ^ (rng.random(wrong.shape) < wrong), "B-X", "O")
    crowd, gold = [], []
    for item, tags in enumerate(np.where(truth, "B-X", "O").tolist()):
        crowd += tagged("w " * 12, *map(" ".join, given[:, item]), item=f"s{item}")
        gold += [{"item": f"s{item}", "tokens": ["w"] * 12, "labels": tags}]
    pair = [each for each in crowd if each["annotator"] in ("a0", "a1")]
    assert f1(crowd, gold, method="mv") < 0.91
    as_simulated = {"correlation": 0, "touching": 0}  # these errors and spans are independent
    assert f1(crowd, gold, method="sembler", settings=as_simulated) > f1(pair, gold, method="mv")
    assert f1(crowd, gold, method="sembler") > 0.91


@pytest.mark.parametrize("config", [{"config": "sembler-paper"}, {"settings": {"decode": "crf"}}])
def test_an_expert_has_the_last_word_over_the_crf(samples, config):
    records = list(crowdtk.read(samples / "ann.conll"))
    result = crowdtk.aggregate(records, method="sembler", trust="annotator5", **config)
    found = {each["item"]: each["labels"] for each in result}
    own = [each for each in records if each.get("annotator") == "annotator5"]
    assert [found[each["item"]] for each in own] == [each["labels"] for each in own]


def test_the_threshold_trades_precision_for_recall(samples):
    def confidences(threshold):
        settings = {"threshold": threshold}
        result = crowdtk.aggregate(samples / "spans.jsonl", method="sembler", settings=settings)
        return [span["confidence"] for record in result for span in record["spans"]]

    strict, lenient = confidences(0.9), confidences(0.05)
    assert min(strict) >= 0.9
    assert len(strict) < len(lenient)


def test_shared_mistakes_raise_the_measured_rate(samples):
    def doubt(shared):
        settings = {"annotators": 8, "copies": 5, "shared_errors": shared}
        crowd = crowdtk.simulate_crowd(samples / "gold.conll", settings=settings)
        return crowdtk.aggregate(crowd, method="sembler").metrics()["parameters"][0]["doubt"]

    assert doubt(0) < 0.5 < doubt(0.5)


def test_a_corpus_beyond_fit_tokens_is_labelled_in_batches(samples):
    crowd, gold = samples / "ann.conll", samples / "gold.conll"
    result = crowdtk.aggregate(crowd, method="sembler", settings={"fit_tokens": 400})
    assert "fitted on a random" in result.notes[-1]
    assert crowdtk.evaluate(result, gold)["f1"] > 0.95
