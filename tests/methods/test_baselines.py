from collections import Counter

import numpy as np
import pytest
from scipy.special import digamma, entr, gammaln, softmax

import crowdtk
from crowdtk.tasks.classes import item_response
from crowdtk.tasks.classes.item_response import ItemResponseSettings
from tests.records import read_records, tagged


def votes(**items):
    return [
        {"item": item, "annotator": f"a{who}", "label": label}
        for item, labels in items.items()
        for who, label in enumerate(labels)
    ]


def test_a_tie_is_flagged_and_goes_to_the_commoner_label():
    tied, clear = crowdtk.aggregate(votes(tied="xy", clear="yy"), method="mv")
    assert (tied["label"], tied["confidence"], tied["tied"]) == ("y", 0.5, True)
    assert "tied" not in clear


def test_random_ties_follow_the_seed():
    def winner(seed):
        result = crowdtk.aggregate(votes(t="xyxyz"), method="mv", seed=seed, settings=random_ties)
        return next(iter(result))["label"]

    random_ties = {"ties": "random"}
    assert {winner(seed) for seed in range(12)} == {"x", "y"}


@pytest.mark.parametrize(("unit", "spans"), [("token", [(2, 5), (8, 9)]), ("span", [(8, 9)])])
def test_spans_are_voted_by_token_or_whole(unit, spans):
    answers = [[(0, 5), (8, 9)], [(2, 7), (8, 9)], []]
    records = [
        {"item": "d", "annotator": n, "text": "a b c d e", "spans": [[*s, "X"] for s in own]}
        for n, own in enumerate(answers)
    ]
    (result,) = crowdtk.aggregate(records, method="mv", settings={"unit": unit})
    assert [(span["start"], span["end"]) for span in result["spans"]] == spans


def test_random_selection_takes_whole_answers_evenly():
    answers = [["B-X", "I-X"], ["O", "B-Y"], ["O", "O"]]
    records = [
        {"item": item, "annotator": who, "tokens": ["a", "b"], "labels": tags}
        for item in range(600)
        for who, tags in enumerate(answers)
    ]
    taken = Counter(tuple(each["labels"]) for each in crowdtk.aggregate(records, method="rs"))
    assert set(taken) == set(map(tuple, answers))
    assert min(taken.values()) > 160


@pytest.fixture
def crowd():
    rng = np.random.default_rng(0)
    truth, accuracy = rng.integers(3, size=150), [0.95, 0.8, 0.6, 0.34, 0.34]
    given = np.where(
        rng.random((150, 5)) < accuracy, truth[:, None], rng.integers(3, size=(150, 5))
    )
    records = votes(**{f"i{item}": row for item, row in enumerate(given.tolist())})
    dataset = read_records([*records, {"item": "unseen"}]).dataset
    return dataset.corpus, dataset.layers[0], given, truth


def dirichlet_terms(prior, counts):
    """E[log p] and the divergence from the prior, along the last axis."""

    def log_beta(alpha):
        return gammaln(alpha).sum(axis=-1) - gammaln(alpha.sum(axis=-1))

    posterior = prior + counts
    logs = digamma(posterior) - digamma(posterior.sum(axis=-1, keepdims=True))
    return logs, (log_beta(prior) - log_beta(posterior) + (counts * logs).sum(axis=-1)).sum()


def test_item_response_reaches_a_fixed_point_of_a_separately_written_bound(crowd):
    corpus, evidence, given, _ = crowd
    settings = ItemResponseSettings(tolerance=1e-14, iterations=2000)
    fit = item_response.fit(corpus, evidence, settings, None)
    belief, said = fit.posterior.marginals[:-1], np.eye(3)[given]
    prior = np.where(np.eye(3), settings.prior_right, settings.prior_wrong / 2)
    confusions, first = dirichlet_terms(prior, np.einsum("ic,iag->acg", belief, said))
    shares, second = dirichlet_terms(np.full(3, settings.class_prior), belief.sum(axis=0))
    scores = shares + np.einsum("iag,acg->ic", said, confusions)

    np.testing.assert_allclose(belief, softmax(scores, axis=1), atol=1e-5)
    bound = (belief * scores).sum() + entr(belief).sum() - first - second
    assert fit.trace.objective[-1] == pytest.approx(bound)
    assert np.diff(fit.trace.objective).min() > -1e-9
    assert not fit.posterior.known[-1]


@pytest.mark.parametrize("experts", [[], ["a0"]])
def test_item_response_on_the_given_labels_is_the_same_where_all_were_given(experts):
    rng = np.random.default_rng(0)
    votes = [
        {"item": item, "annotator": f"a{who}", "label": label}
        for item in range(40)
        for who, label in zip(rng.permutation(9), "xyz" + "xyz"[item % 3] * 2, strict=False)
    ]
    full, short = (
        crowdtk.aggregate(votes, method="ir", trust=experts, settings={"ir.many_labels": many})
        for many in (3, 2)
    )
    for one, other in zip(full, short, strict=True):
        assert one["probabilities"] == pytest.approx(other["probabilities"], abs=2e-6)


def test_item_response_among_many_labels_gives_only_those_that_were_given():
    votes = [{"item": item, "annotator": "ann", "label": f"c{item}"} for item in range(120)]
    assert {each["confidence"] for each in crowdtk.aggregate(votes, method="ir")} == {1}


def test_item_response_beats_the_vote_among_careless_annotators(crowd):
    corpus, evidence, given, truth = crowd
    best = item_response.fit(corpus, evidence, ItemResponseSettings(), None).posterior.best[:-1]
    vote = np.eye(3)[given].sum(axis=1).argmax(axis=1)
    assert (best == truth).mean() > (vote == truth).mean()


def one_type_each():
    return tagged("Ann saw Rome", "B-PER O O", "O O B-LOC", "O O B-LOC", "O O O")


@pytest.mark.parametrize("unit", ["token", "span"])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"settings": {"mv.ties": "rule"}}, "O O B-LOC"),
        ({"settings": {"mv.silence": "abstain"}}, "B-PER O B-LOC"),
        ({"covers": {"a0": "PER", "a1": "LOC", "a2": "LOC", "a3": "LOC"}}, "B-PER O B-LOC"),
        ({"covers": {"a0": "PER"}}, "O O B-LOC"),
        ({"groups": {"twins": ["a1", "a2"]}}, "O O O"),
        ({"settings": {"mv.silence": "abstain"}, "trust": "a3"}, "O O O"),
    ],
)
def test_whose_silence_counts_in_the_vote(unit, options, expected):
    settings = options.get("settings", {}) | {"mv.unit": unit}
    (result,) = crowdtk.aggregate(one_type_each(), method="mv", **options | {"settings": settings})
    assert result["labels"] == expected.split()


def test_an_answer_outside_an_annotators_classes_only_opposes_their_own():
    records = votes(t=["sport", "other", "other"])
    covers = {"a0": "sport", "a1": "food", "a2": "food"}
    result, _ = crowdtk.aggregate(records + votes(u=["food"] * 3), method="mv", covers=covers)
    assert result["label"] == "sport"


def test_item_response_does_not_rate_lone_votes():
    records = votes(**{f"i{item}": "xyz"[item % 3] * 2 + "xy"[item % 2] for item in range(60)})
    records += [{"item": item, "annotator": "alone", "label": "x"} for item in range(100)]
    dataset = read_records(records).dataset
    fit = item_response.fit(dataset.corpus, dataset.layers[0], ItemResponseSettings(), None)
    good, _, poor, alone = fit.annotators.accuracy
    assert poor < 0.5 < alone < 0.85 < good
