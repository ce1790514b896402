from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import digamma, gammaln, logsumexp, softmax

from crowdtk.config import load_config
from crowdtk.tasks.classes.pan import NoisePrior, Pan, PanSettings, fit

EXACT = PanSettings(class_prior=1.0, tolerance=0, iterations=300)
TEXTS = ["sun rain", "sun", "rain wind", "wind sun", "fog"]
VOTES = [(0, "ann", "a"), (0, "bo", "b"), (1, "ann", "a"), (2, "bo", "c"), (4, "cy", "b")]
MEASUREMENTS = [
    ("bo", "word", "sun", "a", 1.0),
    ("cy", "word", "sun", "a", 0.4),
    ("cy", "regex", "rain|wind", "c", 0.7),
    ("ann", "word", "snow", "b", 1.0),
    ("ann", "proportion", "", "b", 0.5),
]
# (annotator, items, label, value): the same answers, written out
ANSWERS = [
    *[(0, [0], 0, 1), (1, [0], 1, 1), (0, [1], 0, 1), (1, [2], 2, 1), (2, [4], 1, 1)],
    *[(1, [0, 1, 3], 0, 1), (2, [0, 1, 3], 0, 0.4), (2, [0, 2, 3], 2, 0.7)],
    (0, [0, 1, 2, 3, 4], 1, 0.5),
]
LABELLINGS = np.array(list(product(range(3), repeat=5)))
COUNTS = (LABELLINGS[:, :, None] == np.arange(3)).sum(axis=1)


def squared_errors(rescale):
    """[labellings, annotators] and each annotator's number of answers."""
    errors, answers = np.zeros((len(LABELLINGS), 3)), np.zeros(3)
    for annotator, items, label, value in ANSWERS:
        error = value - (LABELLINGS[:, items] == label).mean(axis=1)
        errors[:, annotator] += (error * (1 if rescale else len(items))) ** 2
        answers[annotator] += 1
    return errors, answers


def enumerated(belief, rescale):
    """Each labelling's weight under q and expected log joint, and the bound from its definition."""
    weight = belief.marginals[np.arange(5), LABELLINGS].prod(axis=1)
    errors, answers = squared_errors(rescale)
    shares = 1 + weight @ COUNTS
    log_variance = np.log(belief.scale) - digamma(belief.shape)
    precision = belief.shape / belief.scale
    joint = COUNTS @ (digamma(shares) - digamma(shares.sum())) + gammaln(3)
    joint -= (answers @ (np.log(2 * np.pi) + log_variance) + errors @ precision) / 2
    joint += (1.1 * np.log(1.1) - gammaln(1.1) - 2.1 * log_variance - 1.1 * precision).sum()
    entropy = stats.entropy(weight) + stats.dirichlet(shares).entropy()
    entropy += stats.invgamma(belief.shape, scale=belief.scale).entropy().sum()
    return weight, joint, weight @ joint + entropy


@pytest.mark.parametrize("rescale", [True, False])
def test_variances_and_bound_agree_with_enumeration(crowd, rescale):
    pan = Pan.of(*crowd(VOTES, MEASUREMENTS, texts=TEXTS), replace(EXACT, rescale=rescale))
    belief = pan.belief_of(np.random.default_rng(0).dirichlet(np.ones(3), 5))
    weight, _, bound = enumerated(belief, rescale)
    errors, answers = squared_errors(rescale)
    assert belief.shape == pytest.approx(1.1 + answers / 2)
    assert belief.scale == pytest.approx(1.1 + weight @ errors / 2)
    assert pan.bound(belief) == pytest.approx(bound)


@pytest.mark.parametrize("rescale", [True, False])
def test_the_fit_is_a_mean_field_fixed_point_below_the_evidence(crowd, rescale):
    problem, settings = crowd(VOTES, MEASUREMENTS, texts=TEXTS), replace(EXACT, rescale=rescale)
    result = fit(*problem, replace(settings, iterations=60), None)
    marginals = result.posterior.marginals
    weight, joint, _ = enumerated(Pan.of(*problem, settings).belief_of(marginals), rescale)
    for item in range(5):
        expected = np.bincount(LABELLINGS[:, item], weight * joint) / marginals[item]
        assert marginals[item] == pytest.approx(softmax(expected), abs=1e-4)
    errors, answers = squared_errors(rescale)
    shape = 1.1 + answers / 2
    noise = 1.1 * np.log(1.1) - gammaln(1.1) + gammaln(shape) - shape * np.log(1.1 + errors / 2)
    shares = gammaln(1 + COUNTS).sum(axis=1) - gammaln(8) + gammaln(3)
    evidence = logsumexp(noise.sum(axis=1) + shares) - answers.sum() * np.log(2 * np.pi) / 2
    assert result.trace.objective[-1] < evidence


@pytest.mark.parametrize("trust", [(), ("ann",), ("cy",), ("ann", "bo", "cy")])
@pytest.mark.parametrize("class_prior", [None, 1.0])
def test_the_bound_never_falls(crowd, trust, class_prior):
    problem = crowd(VOTES, MEASUREMENTS, texts=TEXTS * 20, trust=trust)
    result = fit(*problem, replace(EXACT, class_prior=class_prior, iterations=25), None)
    assert np.diff(result.trace.objective).min() > -1e-6
    assert result.trace.objective[-1] > result.trace.objective[0]


@pytest.mark.parametrize(
    ("speakers", "positive", "variances"),
    [
        (1, 0.7593, [2.034]),
        (2, 0.5, [2.25, 2.25]),
        (3, 0.7965, [2.003, 2.497, 2.003]),
        (4, 0.1764, [2.520, 1.980, 2.520, 0.566]),
    ],
)
def test_the_example_of_section_4_1(crowd, speakers, positive, variances):
    votes = [(0, "alice", "positive"), (0, "bob", "negative")][:speakers]
    words = [("carol", "word", "good", "positive"), ("dave", "word", "wishing", "negative")]
    text, labels = "Wishing good weather were here again", ["negative", "positive"]
    problem = crowd(votes, words[: max(speakers - 2, 0)], texts=[text], labels=labels)
    # The paper gives no prior for Dave; this one yields the variance that it reports.
    settings = replace(EXACT, annotators={"dave": NoisePrior(2.6, 1.1)}, iterations=100)
    marginals = fit(*problem, settings, None).posterior.marginals
    belief = Pan.of(*problem, settings).belief_of(marginals)
    assert marginals[0, 1] == pytest.approx(positive, abs=1e-3)
    assert belief.scale / (belief.shape - 1) == pytest.approx(variances, abs=2e-3)


def test_a_trusted_proportion_is_met_in_a_few_steps(crowd):
    votes = [(item, "ann", "ab"[item % 2]) for item in range(500)]
    problem = crowd(votes, [("cy", "proportion", "", "a", 0.8)], trust=["cy"])
    result = fit(*problem, PanSettings(), None)
    assert result.posterior.marginals[:, 0].mean() == pytest.approx(0.8, abs=0.01)
    assert len(result.trace.objective) < 30


def test_a_trusted_vote_outweighs_the_crowd_and_silence_is_unknown(crowd):
    votes = [(0, "ann", "a"), (0, "bo", "a"), (0, "cy", "b")]
    posterior = fit(*crowd(votes, items=2, trust=["cy"]), PanSettings(), None).posterior
    assert posterior.best[0] == 1
    assert posterior.known.tolist() == [True, False]


def test_one_more_answer_equals_a_problem_that_had_it(crowd):
    with_answer = Pan.of(*crowd(VOTES, MEASUREMENTS, texts=TEXTS), EXACT).with_answer(
        2, np.array([3]), 0
    )
    whole = Pan.of(*crowd([*VOTES, (3, "cy", "a")], MEASUREMENTS, texts=TEXTS), EXACT)
    marginals = whole.start().marginals
    (after, bound), (expected, expected_bound) = (
        each.step(each.belief_of(marginals)) for each in (with_answer, whole)
    )
    assert after.marginals == pytest.approx(expected.marginals)
    assert bound == pytest.approx(expected_bound)


def test_priors_are_read_from_yaml(write):
    file = write("priors.yaml", "method: pan\npan:\n  annotators:\n    ann: {shape: 20}\n")
    assert load_config(file).section(PanSettings).annotators == {"ann": NoisePrior(20, 1.1)}
    assert load_config("pan-paper").section(PanSettings).class_prior == 1
