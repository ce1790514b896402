"""Each part of the default model against a plain version of its definition."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax
from scipy.stats import betabinom

from crowdtk.data.labels import tag_spans
from crowdtk.tasks.tokens.model import moves
from crowdtk.tasks.tokens.model.calibration import SpanCalibration
from crowdtk.tasks.tokens.model.confusions import TagConfusions
from crowdtk.tasks.tokens.model.decoding import Decoder
from crowdtk.tasks.tokens.model.em import Em
from crowdtk.tasks.tokens.model.hit_rates import hit_rates
from crowdtk.tasks.tokens.model.lattice import Role
from crowdtk.tasks.tokens.model.mention_counts import MentionCounts, with_bucket_groups
from crowdtk.tasks.tokens.model.settings import SemblerSettings
from tests.records import read_records, tagged


def em_on(records, **settings):
    dataset = read_records(records).dataset
    evidence = dataset.layers[0]
    return Em(dataset.corpus, evidence, evidence.family, SemblerSettings(**settings))


def test_an_items_own_labels_do_not_reach_its_prior(answers):
    em = em_on(answers("a") + answers("b"))
    state = em.start()
    scores, transitions, _ = state.model.chain(em.observed, state.text)
    flipped, own = scores.copy(), em.corpus.item_of == 0
    flipped[own] = 50.0 * (em.lattice.label == 1)
    targets = (em.trainer.targets(each, transitions) for each in (scores, flipped))
    priors = (em.trainer.trained(each, None) for each in targets)
    before, after = (prior.scores(em.corpus, design) for prior, design in priors)
    assert (before[own] == after[own]).all()
    assert np.abs(before - after)[~own].max() > 0.1


def test_a_word_sees_the_labels_of_its_other_mentions_and_not_its_own():
    em = em_on(tagged("Rome rome Rome Oslo", "B-LOC O B-ORG B-LOC"))
    certain = np.eye(len(em.labels))[em.observed.vote]
    counts = replace(MentionCounts.of(em.corpus, em.labels, certain), scale=1.0, prior=0.0001)
    design = counts.added_to(with_bucket_groups(em.trainer.design, em.corpus), em.corpus)
    shares = (design.groups @ design.members).toarray()  # O, LOC and ORG as written, in any case
    expected = [[0, 0, 1, 0.5, 0, 0.5], [0, 0, 0, 0, 0.5, 0.5], [0, 1, 0, 0.5, 0.5, 0], [0] * 6]
    np.testing.assert_allclose(shares[:, -6:], expected, atol=1e-3)


def test_votes_are_discounted_by_their_design_effect():
    em = em_on(tagged("a b", *["B-X O"] * 5) + tagged("c d", *["O B-X"] * 2, item="t"))
    annotators, (part,) = em.start().model.annotators, em.observed.parts
    independent = part.likelihood.scores(replace(annotators, correlation=0))
    effect = np.array([[2], [2], [1.25], [1.25]])
    np.testing.assert_allclose(part.likelihood.scores(annotators), independent / effect)


def test_each_annotator_has_their_own_rate_of_beginning_a_span():
    counts = np.zeros((2, *moves.SHAPE))
    counts[:, moves.IDLE, [moves.BARE, moves.BEGIN], Role.BEGIN] = [[10, 90], [70, 30]]
    rates = moves.Moves(counts, 4.0, moves.CROWD_PRIOR, None).probabilities(
        np.arange(3), moves.IDLE, moves.BEGIN
    )
    crowd = 120 / 200
    odds = [
        (hit + 4) / (100 * crowd + 4) * (100 * (1 - crowd) + 4) / (104 - hit) for hit in (90, 30)
    ]
    expected = [crowd * each / (crowd * each + 1 - crowd) for each in (*odds, 1)]
    np.testing.assert_allclose(rates[:, Role.BEGIN], expected, atol=0.001)


def test_a_missed_span_costs_about_one_decision_however_long():
    def costs(annotators):
        span = "O B-X" + " I-X" * 9 + " O"
        records = [
            record
            for item in range(30)
            for record in tagged("w " * 12, span, span, span if item % 5 else "O " * 12, item=item)
        ]
        em = em_on(records, annotators=annotators, correlation=0)
        model, missed = em.start().model, em_on(tagged("w " * 12, span, span, "O " * 12))
        evidence = missed.observed.evidence
        silent = replace(evidence, votes=evidence.votes.where(evidence.votes.annotator == 2))
        scores = model.observe(missed.corpus, silent).parts[0].likelihood.scores(model.annotators)
        return scores[1, 0] - scores[1, 1], (scores[2:11, 0] - scores[2:11, 2]).sum()

    (first, rest), (first_by_token, rest_by_token) = costs("moves"), costs("confusion")
    assert rest < first / 2
    assert rest_by_token > 5 * first_by_token


def test_a_vote_is_read_as_a_move_after_the_annotators_last_two():
    em = em_on(tagged("a b c d e f", "B-X I-X B-X O O I-X"))
    history, move = moves.situations(em.corpus, em.observed.evidence)
    assert list(zip(history, move, strict=True)) == [
        (moves.IDLE, moves.BEGIN),
        (moves.BEGAN, moves.CONTINUE),
        (moves.CONTINUED, moves.BEGIN),
        (moves.BEGAN_AGAIN, moves.BARE),
        (moves.ENDED, moves.BARE),
        (moves.IDLE, moves.BEGIN),
    ]


def test_confusions_are_the_counts_drawn_toward_the_crowds():
    counts = np.array([[8.0, 1], [2, 5], [3, 4], [0, 0]])  # two annotators, by given label
    crowd = np.array([[11 + 2, 5 + 0.5], [2 + 0.5, 5 + 2]]) / [15.5, 12.5]
    expected = [(counts[0] + 10 * crowd[0]) / [20, 16], 10 * crowd[1] / [13, 14], crowd[1]]
    found = TagConfusions(csr_array(counts), 10).probabilities(np.arange(3), np.array([0, 1, 1]))
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize(("power", "share", "reliance"), [(1, 0, 1), (0.55, 0.2, 0.7)])
def test_span_confidences_agree_with_enumeration(power, share, reliance):
    answers = ["B-X I-X O B-Y", "B-X O B-Y B-Y"]
    em, rng = em_on(tagged("a b c d", *answers)), np.random.default_rng(3)
    scores, transitions = rng.normal(size=(4, 6)), em.lattice.transitions(rng.normal(size=(6, 5)))
    paths = list(product(range(6), repeat=4))
    logs = [
        scores[range(4), p].sum() + sum(transitions[m] for m in pairwise((6, *p))) for p in paths
    ]
    decoder = Decoder("spans", 0.02, SpanCalibration(1 - power, share, reliance))
    (part,) = em.observed.parts
    posterior = decoder(part, scores, transitions, scores, np.zeros(4, bool))

    names = [em.labels.names[label] for label in em.lattice.label]
    chosen = tag_spans([names[label] for label in posterior.best])
    by_path = [tag_spans([names[state] for state in path]) for path in paths]
    model = [softmax(power * np.array(logs)) @ [span in own for own in by_path] for span in chosen]
    agree = [np.mean([span in tag_spans(own.split()) for own in answers]) for span in chosen]
    assert chosen
    expected = (1 - share) * np.array(model) + share * np.array(agree)
    expected = np.minimum(expected, 0.4 + reliance * (expected - 0.4))
    np.testing.assert_allclose(posterior.span_confidence, expected)


@pytest.mark.parametrize("found", [[[38, 1], [0, 36], [35, 2]], [[20, 19], [21, 20], [18, 22]]])
def test_hit_rates_are_drawn_together_as_far_as_the_beta_binomial_says(found):
    found, strengths = np.array(found), 2.0 ** np.arange(-2, 9)
    belief = softmax([betabinom.logpmf(found, 40, each / 2, each / 2).sum() for each in strengths])
    strength = np.exp(belief @ np.log(strengths))
    rates = hit_rates(found, np.full(found.shape, 40), np.full(3, 0.5))
    np.testing.assert_allclose(rates, (found + strength / 2) / (40 + strength))
    assert (strength < 2) == (found.min() == 0)


def test_silence_says_little_against_a_type_that_the_annotator_ignores(answers):
    crowd = answers("a") + answers("b") + answers("people", lambda word, tag: tag == "B-PER")
    em = em_on(crowd, silence="against", correlation=0)
    model, evidence, ids = em.step(em.start())[0].model, em.observed.evidence, em.labels.ids
    own = replace(evidence, votes=evidence.votes.where(evidence.votes.annotator == 2))
    scores = model.observe(em.corpus, own).parts[0].likelihood.scores(model.annotators)
    against = scores[0, 0] - scores[0]  # the first token is bare
    assert against[ids["B-LOC"]] < 0.1 < 3 < against[ids["B-PER"]]
