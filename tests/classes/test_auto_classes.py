from dataclasses import replace

import numpy as np
import pytest

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Votes
from crowdtk.tasks.classes.auto import imitation
from tests.classes.crowds import TOPICS, accuracy, documents, fitted, labels_of, noisy


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["aaa"], "a"),
        (["aab"], "a"),
        (["aab", "abb", "bab"], "abb"),
        (["aaa"] * 6 + ["bbb", "bba"], "aaaaaabb"),
        (["aaa"] * 6 + ["b.."], "aaaaaab"),
        (["aaa"] * 300 + ["bbb", "ccb"], "a" * 300 + "bc"),
        (["a"] * 200 + ["b"], "a" * 200 + "b"),
        (["a."] * 200 + [".b"] * 20, "a" * 200 + "b" * 20),
        (["a..", ".b.", "..c"], "abc"),
    ],
)
@pytest.mark.parametrize("text", [None, "the same words"])
def test_toy_votes_give_what_anyone_would_expect(crowd, answers, expected, text):
    votes = [
        (item, name, label)
        for item, row in enumerate(answers)
        for name, label in zip(["ann", "bo", "cy"], row, strict=False)
        if label != "."
    ]
    problem = crowd(votes, texts=text and [text] * len(answers))
    assert "".join(labels_of(problem)) == expected


def test_an_item_without_vote_or_text_is_unknown(crowd):
    problem = crowd([(0, "ann", "a"), (1, "ann", "b")], texts=["sun", "rain", None, " ", "sun"])
    assert labels_of(problem) == ["a", "b", None, None, "a"]
    assert labels_of(problem, text=False) == ["a", "b", None, None, None]
    assert labels_of(crowd(texts=["sun"], labels=["a", "b"])) == [None]


def test_an_even_split_is_a_tie(crowd):
    posterior = fitted(crowd([(0, "ann", "a"), (0, "bo", "b")])).posterior
    assert posterior.tied[0]
    assert posterior.marginals[0] == pytest.approx([0.5, 0.5])


def test_spammers_and_adversaries_are_seen_through(crowd):
    truth = ["ab"[item % 2] for item in range(400)]
    skills = {"1": 0.9, "2": 0.85, "3": 0.8, "4": 0.5, "5": 0.5, "6": 0.5, "7": 0.1}
    problem = crowd(noisy(truth, skills))
    vote = np.array(["a", "b"])[problem[1].counts(400).argmax(axis=1)]
    assert accuracy(vote, truth) < 0.8
    assert accuracy(labels_of(problem), truth) > 0.94


def test_second_opinions_on_one_label_alone_do_not_overturn_lone_votes(crowd):
    truth = ["aaab"[item % 4] for item in range(1000)]
    first = noisy(truth, {"ann": 0.8})
    second = [vote for vote in noisy(truth, {"bo": 0.8}, seed=1) if first[vote[0]][2] == "b"]
    assert accuracy(labels_of(crowd(first + second[:100])), truth) > 0.77


def test_being_sent_for_more_votes_is_no_evidence(crowd):
    """The first vote decided it, and has been counted. A plain vote is right on 82%."""
    rng = np.random.default_rng(1)
    is_rare, skill, votes = rng.random(2000) < 0.2, rng.uniform(0.5, 0.9, 40), []
    for item, true in enumerate(is_rare):
        who = rng.permutation(40)[:3]
        said = ((rng.random(3) < skill[who]) == true).tolist()
        votes += [(item, f"w{who[n]}", "ab"[said[n]]) for n in range(3 if said[0] else 1)]
    assert accuracy(labels_of(crowd(votes)), ["ab"[each] for each in is_rare.tolist()]) > 0.85


def test_independent_errors_give_calibrated_probabilities(crowd):
    truth = ["abc"[item % 3] for item in range(1500)]
    problem = crowd(noisy(truth, {"1": 0.8, "2": 0.7, "3": 0.6, "4": 0.5}))
    posterior = fitted(problem, error_correlation=0).posterior
    right = np.mean(posterior.best == np.arange(1500) % 3)
    assert posterior.marginals.max(axis=1).mean() == pytest.approx(right, abs=0.03)


def test_an_experts_label_stands_and_settles_whom_to_believe(crowd):
    truth = ["ab"[item % 2] for item in range(100)]
    votes = noisy(truth, {"ann": 0.0, "bo": 1.0}) + noisy(truth[:4], {"expert": 1.0})
    assert labels_of(crowd(votes, trust=["expert"])) == truth
    against_all = [(0, name, "a") for name in "12345"] + [(0, "expert", "b")]
    assert fitted(crowd(against_all, trust=["expert"])).posterior.marginals[0, 1] > 0.999999


@pytest.mark.parametrize("majority_accuracy", [0.4, 0.5])
def test_an_expert_exposes_a_majority_that_is_wrong_together(crowd, majority_accuracy):
    truth = ["ab"[item % 2] for item in range(300)]
    copied = noisy(truth, {"ann": majority_accuracy})
    votes = [*copied, *((item, "bo", label) for item, _, label in copied)]
    votes += noisy(truth, {"cy": 1.0}) + noisy(truth[:40], {"expert": 1.0})
    problem = crowd(votes, trust=["expert"])
    assert labels_of(problem) == truth


def test_corrections_alone_do_not_discredit_the_crowd(crowd):
    truth = ["ab"[item % 2] for item in range(400)]
    votes = noisy(truth, {"ann": 0.8, "bo": 0.8, "cy": 0.8})
    before = labels_of(crowd(votes))
    fixes = [(item, "expert", true) for item, true in enumerate(truth) if before[item] != true]
    after = labels_of(crowd(votes + fixes, trust=["expert"]))
    assert accuracy(after, truth) > accuracy(before, truth) + 0.05


def test_the_text_labels_unvoted_items_and_corrects_votes(crowd):
    texts, truth = documents(200)
    problem = crowd(noisy(truth[:150], {"ann": 0.75, "bo": 0.75}), texts=texts)
    assert accuracy(labels_of(problem, text=False)[:150], truth[:150]) < 0.85
    assert accuracy(labels_of(problem), truth) > 0.95


def test_text_that_says_nothing_gains_no_weight(crowd):
    texts = [f"word{item} other{item}" for item in range(200)]
    truth = list(np.random.default_rng(1).choice(["a", "b"], 200))
    problem = crowd(noisy(truth, {"ann": 0.7, "bo": 0.7, "cy": 0.7}), texts=texts)
    with_text, without = (fitted(problem, text=on).posterior.marginals for on in (True, False))
    assert np.abs(with_text - without).mean() < 0.04


def test_without_overlap_the_text_doubts_a_vote_but_leaves_it(crowd):
    texts, truth = documents(120)
    given = ["food", *truth[1:]]
    problem = crowd([(item, "ann", label) for item, label in enumerate(given)], texts=texts)
    assert labels_of(problem) == given
    assert fitted(problem).posterior.marginals.max(axis=1).argmin() == 0


def shared_out(votes, names):
    return [(item, names[item % len(names)], label) for item, _, label in votes]


def test_the_text_overrules_lone_votes_once_second_opinions_show_noise(crowd):
    texts, truth = documents(900, labels=TOPICS | {"art": ["paint", "canvas", "museum"]})
    votes = shared_out(noisy(truth, {"ann": 0.7}), "ab")
    given, alone = [vote[2] for vote in votes], crowd(votes, texts=texts)
    assert labels_of(alone) == given
    assert accuracy(labels_of(alone, text_overrules=True), truth) > 0.85
    checked = crowd(votes + noisy(truth[:80], {"c": 0.7}, seed=1), texts=texts)
    assert accuracy(labels_of(checked), truth) > 0.8
    assert labels_of(checked, text_overrules=False)[80:] == given[80:]


def test_a_weak_classifier_leaves_careful_lone_votes_alone(crowd):
    texts, truth = documents(600)
    texts[::3] = [" ".join(text.split()[3:]) for text in texts[::3]]
    problem = crowd(shared_out(noisy(truth, {"ann": 1.0}), "abcde"), texts=texts)
    assert labels_of(problem) == truth
    assert not fitted(problem).notes


def test_vectors_serve_where_words_do_not(crowd):
    truth = ["ab"[item % 2] for item in range(60)]
    corpus, evidence = crowd(noisy(truth[:40], {"ann": 1.0}), texts=["same"] * 60)
    vectors = np.eye(2, dtype=np.float32)[np.arange(60) % 2]
    assert labels_of((replace(corpus, vectors=vectors), evidence)) == truth


def test_word_labels_alone_spread_to_texts_that_they_do_not_match(crowd):
    texts, truth = documents(120)
    words = [("ann", "word", word, label) for label in TOPICS for word in TOPICS[label][:2]]
    problem = crowd([], words, texts=texts)
    assert labels_of(problem, text=False).count(None) > 20
    assert accuracy(labels_of(problem), truth) > 0.95


def test_an_unreliable_word_annotator_is_outweighed(crowd):
    texts = ["goal", "soup", "match", "bread"] * 10 + ["striker"]
    votes = noisy(["sport", "food"] * 20, {"1": 1.0, "2": 1.0})
    right = {"goal": "sport", "soup": "food", "match": "sport", "bread": "food", "striker": "sport"}
    words = [("ann", "word", word, label) for word, label in right.items()]
    other = {"sport": "food", "food": "sport"}
    words += [(name, "word", word, other[right[word]]) for word in right for name in ("bo", "cy")]
    assert labels_of(crowd(votes, words, texts=texts), text=False)[-1] == "sport"


def test_an_experts_word_overrules_the_crowd_and_a_value_is_a_share(crowd):
    votes = [(item, name, "ab"[item]) for item in (0, 1) for name in "12345"]
    words = [("expert", "word", "sun", "b"), ("expert", "word", "fog", "a", 0.7)]
    problem = crowd(votes, words, texts=["sun", "rain", "fog"], trust=["expert"])
    posterior = fitted(problem).posterior
    assert posterior.best.tolist() == [1, 1, 0]
    assert posterior.marginals[2, 0] == pytest.approx(0.7, abs=0.05)


@pytest.mark.parametrize("trust", [(), ("cy",)])
@pytest.mark.parametrize("label", ["a", "b"])
def test_a_proportion_breaks_a_tie(crowd, label, trust):
    votes = [(0, "ann", "a"), (0, "bo", "b")]
    assert labels_of(crowd(votes, [("cy", "proportion", "", label, 0.9)], trust=trust)) == [label]


def test_the_order_of_items_changes_nothing(crowd):
    texts, truth = documents(60)
    votes = noisy(truth[:40], {"ann": 0.8, "bo": 0.7})
    corpus, evidence = crowd([(59 - item, *rest) for item, *rest in votes], texts=texts[::-1])
    backwards = fitted((replace(corpus, ids=corpus.ids[::-1]), evidence)).posterior.marginals
    forwards = fitted(crowd(votes, texts=texts)).posterior.marginals
    assert backwards[::-1] == pytest.approx(forwards, abs=1e-4)


def test_a_model_reads_new_text_and_weighs_saved_and_new_annotators(crowd):
    texts, truth = documents(120)
    skills = {"ann": 0.95, "bo": 0.5, "cy": 0.9}
    corpus, evidence = crowd(noisy(truth, skills), texts=texts)
    model = fitted((corpus, evidence)).model()
    new = Corpus("abcdef", ["Strikers scored goals", "garlicky soups", None, None, None, None])
    food, sport = 0, 1
    rows = [(2, 0, food), (2, 1, sport), (3, 0, sport), (3, 1, food), (4, 3, sport)]
    votes = Votes(*np.array(rows, np.int32).T)
    posterior = model.infer(new, replace(evidence, annotators=(*skills, "new"), votes=votes))
    assert posterior.best[:5].tolist() == [sport, food, food, sport, sport]
    assert posterior.known.tolist() == [True] * 5 + [False]
    unvoted = model.infer(new, replace(evidence, votes=Votes.none()))
    assert unvoted.marginals[:2] == pytest.approx(posterior.marginals[:2])


def test_a_model_is_learned_without_text(crowd):
    truth = ["ab"[item % 2] for item in range(60)]
    problem = crowd(noisy(truth, {"ann": 0.9, "bo": 0.9, "cy": 0.9}))
    posterior = fitted(problem).posterior
    model = imitation(*problem, posterior)
    assert model.text is None
    assert model.infer(*problem).best.tolist() == posterior.best.tolist()


def test_a_favourite_label_says_less_than_a_rare_one(crowd):
    """With a dozen votes, it is the bias that shows this, and not yet the counts."""
    truth = ["a", "b", "c", "d"] * 3
    votes = noisy(truth, dict.fromkeys("123", 1.0))
    votes += [(item, "keen", true if item < 4 else "a") for item, true in enumerate(truth)]
    (matrix,) = fitted(crowd(votes)).annotators.confusion(np.array([3]))
    (usual,) = fitted(crowd(votes)).annotators.confusion(np.array([0]))
    assert matrix[2, 0] / matrix[2, 1] > 1.5 * usual[2, 0] / usual[2, 1] + 1


def test_models_that_disagree_on_the_shares_do_not_erase_a_label(crowd):
    truth, accuracies = ["a", "b"] * 200, []
    recall = {"1": (1.0, 0.03), "2": (0.98, 0.1), "3": (0.75, 0.75), "4": (0.97, 0.15)}
    for rng in map(np.random.default_rng, range(3)):
        votes = [
            (item, name, true if rng.random() < rates[item % 2] else "ba"[item % 2])
            for item, true in enumerate(truth)
            for name, rates in recall.items()
        ]
        accuracies.append(accuracy(labels_of(crowd(votes)), truth))
    assert np.mean(accuracies) > 0.65


def test_nameless_votes_are_not_followed_by_their_slot(crowd):
    given = noisy(["a", "b", "c"] * 100, dict.fromkeys("12345", 0.65))
    in_order = sorted((item, label) for item, _, label in given)
    slots = [(item, str(row % 5 + 1), label) for row, (item, label) in enumerate(in_order)]
    first, second = (
        fitted((corpus, replace(evidence, anonymous=frozenset("12345")))).posterior.marginals
        for corpus, evidence in map(crowd, (given, slots))
    )
    assert first == pytest.approx(second)
