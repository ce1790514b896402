"""What the experts' answers teach, allowing for how their items may have been chosen.

Each *account* says how the items were chosen and how far the model may be off, as Gaussian priors
on the coefficients of `Calibration`. The accounts are averaged by how well they explain both which
items the experts answered and what they answered. Where the items were chosen by their answers, as
corrections are, the coefficients describe the choice and not the crowd, so they teach nothing.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import betainc

from crowdtk.data.corpus import Corpus
from crowdtk.models.confusion import incidence
from crowdtk.models.experts import ExpertSampling
from crowdtk.numeric.arrays import Floats, Ints, mid_ranks, softmax, sums
from crowdtk.numeric.chain import independent
from crowdtk.numeric.lbfgs import minimise
from crowdtk.tasks.classes.model.calibration import FLOOR, Calibration
from crowdtk.tasks.classes.model.crowd import CrowdModel
from crowdtk.tasks.classes.model.votes import ClassVotes


class _Account(NamedTuple):
    """The priors' widths. All coefficients but `model_scale` have the mean 0."""

    sample: ExpertSampling
    log_odds: float  # of this account, before the answers
    model_scale: float
    text_scale: float = 0.0
    bias: float = 0.0
    weight: float = 0.0
    overturned: float = 0.0  # a preference for items on which the model or the vote is wrong
    singled_out: float = 0.0  # and for those on which one annotator is


_ACCOUNTS = (
    _Account(
        ExpertSampling.RANDOM, 1.5, 0.3
    ),  # the labels are right, and only the confidence may be off
    _Account(ExpertSampling.RANDOM, 0.0, 0.5, 0.3, 0.3, 0.2),
    _Account(ExpertSampling.RANDOM, 0.0, 0.5, 0.3, 0.6, 0.5),
    _Account(ExpertSampling.RANDOM, -1.0, 0.5, 0.3, 0.6, 1.25),
    # Items that were chosen by their votes say nothing of the labels' shares.
    _Account(ExpertSampling.SELECTED, 1.5, 0.2),
    _Account(ExpertSampling.SELECTED, -1.5, 0.2, 0.2, 0.0, 0.5),
    _Account(ExpertSampling.CORRECTIONS, 1.0, 0.3, overturned=1.5),
    _Account(ExpertSampling.CORRECTIONS, -1.0, 0.3, bias=5.0, overturned=1.0),
    _Account(ExpertSampling.CORRECTIONS, -4.0, 0.5, 0.3, 0.6, 0.2, singled_out=8.0),
)
_RANK_SPREAD = 0.1  # of the mean rank of corrections, beyond the luck of the draw
_SHARE_SPREAD = 0.1  # the variance of a label's share among chosen items, over its own variance
_LEAST_SCALE = 0.5  # of the model, in an account that keeps its labels
_LEAST_SHARPNESS = 0.1
_MOST_ANNOTATORS, _MOST_LABELS = 500, 100  # with a coefficient; the cost is their number cubed
_MOST_CELLS = 500_000  # items times labels; a few hundred answers already give most of the gain
_ENOUGH_ANSWERS = 30
_STEPS = 60

_CORRECTIONS = (
    "the trusted answers seem to have been chosen by their labels, as corrections are, so they "
    "say little about other items; to teach the model, add answers on items drawn at random"
)


class Lesson(NamedTuple):
    calibration: Calibration | None = None
    sample: ExpertSampling | None = None  # the likeliest way in which the items were chosen
    settles: bool = False  # whether there are enough fair answers to say whom to believe

    @property
    def notes(self) -> tuple[str, ...]:
        return (_CORRECTIONS,) * (self.sample is ExpertSampling.CORRECTIONS)


def lesson(
    corpus: Corpus, crowd: CrowdModel, votes: ClassVotes, log_factors: Floats | None
) -> Lesson:
    """From the items that the crowd answered and on which the experts agree."""
    agreed = (np.count_nonzero(votes.constraints == 0, axis=1) == 1) & votes.answered[
        votes.expert_items
    ]
    items, truth = votes.expert_items[agreed], votes.constraints[agreed].argmax(axis=1)
    if not len(items):
        return Lesson()
    kept = corpus.take(items).hash_rank <= _MOST_CELLS // votes.n_labels
    items, truth, marginals = items[kept], truth[kept], crowd.marginals(votes, log_factors)
    choice = _log_evidence_of_choice(marginals, votes, items, truth)

    own = votes.take(items)
    workload = sums(own.votes.annotator, own.n_annotators)
    weighed = np.argsort(-workload, kind="stable")[: min(_MOST_ANNOTATORS, (workload > 0).sum())]
    n_biases = own.n_labels * (own.n_labels <= _MOST_LABELS)
    text = np.zeros(own.shape) if log_factors is None else log_factors[items]
    design = _design(marginals[items], text, own, truth, weighed, n_biases)
    coefficients, belief = _averaged(design, truth, choice, (n_biases, len(weighed)))
    bias, weight = np.zeros(own.n_labels), np.zeros(own.n_annotators)
    bias[:n_biases], weight[weighed] = np.split(coefficients[2:-3], [n_biases])
    calibration = Calibration(float(coefficients[0]), float(coefficients[1]), bias, weight)
    sample = max(ExpertSampling, key=belief.__getitem__)
    settles = sample is not ExpertSampling.CORRECTIONS and len(items) >= _ENOUGH_ANSWERS
    return Lesson(calibration, sample, settles)


def _averaged(
    design: csr_array, truth: Ints, choice: dict[ExpertSampling, float], sizes: tuple[int, int]
) -> tuple[Floats, dict[ExpertSampling, float]]:
    """The accounts' mean coefficients, and the probability of each kind of sample.

    An account that keeps the labels must also weigh against their being changed, however unsure it
    finds them. So the labels are settled first, and then their confidence.
    """
    unchanged = 1.0 * (np.arange(design.shape[1]) == 0)
    taught, log_odds = [], []
    for account in _ACCOUNTS:
        width = np.repeat(account[2:], [1, 1, *sizes, 2, 1])
        coefficients, log_evidence = _regress(design, truth, unchanged, width)
        if not width[1:].any():
            coefficients[0] = max(coefficients[0], _LEAST_SCALE)
        taught.append(unchanged if account.sample is ExpertSampling.CORRECTIONS else coefficients)
        log_odds.append(account.log_odds + choice[account.sample] + log_evidence)
    shares = softmax(np.array(log_odds))
    belief = {
        kind: shares[[each.sample is kind for each in _ACCOUNTS]].sum() for kind in ExpertSampling
    }
    mean = np.einsum("k,kc->c", shares, np.array(taught))
    scores = csr_array((design @ mean)[:, None])
    (sharpness,), _ = _regress(scores, truth, np.ones(1), np.array([_ACCOUNTS[0].model_scale]))
    sharpness = 1 + belief[ExpertSampling.RANDOM] * (np.clip(sharpness, _LEAST_SHARPNESS, 1) - 1)
    return sharpness * mean, belief


def _log_evidence_of_choice(
    marginals: Floats, votes: ClassVotes, items: Ints, truth: Ints
) -> dict[ExpertSampling, float]:
    """How well each kind of sample explains the model's confidence and labels on those items.

    The mean rank of the confidence is a half in a random sample, and anything in a review queue.
    Among corrections it is that of the model's errors. Only among those can the model do worse
    than chance.
    """
    best, confidence = marginals.argmax(axis=1), marginals.max(axis=1)[votes.answered]
    rank, size = mid_ranks(confidence.round(9)) / len(confidence), len(items)
    found = rank[(np.cumsum(votes.answered) - 1)[items]].mean()
    luck = (1 - size / len(rank)) / size + 1e-9
    of_errors, of_hits = (np.average(rank, weights=w + 1e-9) for w in (1 - confidence, confidence))
    expected = of_hits + (of_errors - of_hits) * np.mean(best[items] != truth)

    shares = (sums(best[votes.answered], votes.n_labels) + 1) / (len(rank) + votes.n_labels)
    gaps = (sums(best[items], votes.n_labels) / size - shares) / np.sqrt(shares)
    by_label = _log_normal(gaps, luck + _SHARE_SPREAD) - _log_normal(gaps, luck)
    by_label += np.log1p(_SHARE_SPREAD / luck) / 2  # the gaps have one degree of freedom fewer
    by_label = np.logaddexp(0, by_label) - np.log(2)
    variance = luck * rank.var() + 1e-4
    hits = np.count_nonzero(best[items] == truth)
    beats_chance = np.log(betainc(size - hits + 1, hits + 1, 1 - 1 / votes.n_labels) + 1e-300)
    return {
        ExpertSampling.RANDOM: beats_chance + _log_normal(found - 0.5, variance),
        ExpertSampling.SELECTED: beats_chance + by_label,
        ExpertSampling.CORRECTIONS: by_label
        + _log_normal(found - expected, variance + _RANK_SPREAD**2),
    }


def _log_normal(values: Floats, variance: float) -> float:
    return float(-np.sum(values**2 / variance + np.log(2 * np.pi * variance)) / 2)


def _design(
    marginals: Floats, text: Floats, votes: ClassVotes, truth: Ints, weighed: Ints, n_biases: int
) -> csr_array:
    """[items * labels, coefficients] In the order of an account's widths."""
    (n_items, n_labels), given = votes.shape, votes.votes
    scales = np.stack([np.log(marginals + FLOOR).ravel(), text.ravel()], axis=1)
    row = np.arange(n_items * n_biases)
    biases = incidence(row, row % n_labels, (len(scales), n_biases))
    cells = given.site * n_labels + given.label, given.annotator
    shares = np.ones(len(given)) if given.share is None else given.share
    weights = csr_array((shares, cells), (len(scales), votes.n_annotators))
    leaders = marginals, weights.sum(axis=1).reshape(votes.shape)
    leads = [(each == each.max(axis=1, keepdims=True)).ravel() for each in leaders]
    lost = marginals[given.site, given.label] - (given.label == truth[given.site])
    worst = weights[:, [sums(given.annotator, votes.n_annotators, lost).argmax()]]
    columns = [scales, biases, weights[:, weighed], np.stack(leads, axis=1, dtype=float), worst]
    return hstack([csr_array(each) for each in columns], format="csr")


def _regress(design: csr_array, truth: Ints, mean: Floats, width: Floats) -> tuple[Floats, float]:
    """The likeliest coefficients under Normal(mean, width²), and the log marginal likelihood."""
    n_items, free = len(truth), np.flatnonzero(width)
    n_labels, offset = design.shape[0] // n_items, design @ mean
    scaled = csr_array(design[:, free] @ diags_array(width[free]))
    answered = np.arange(n_items) * n_labels + truth

    def loss(point: Floats) -> tuple[float, Floats]:
        scores = offset + scaled @ point
        excess, log_partition = independent(scores.reshape(n_items, n_labels))
        excess.ravel()[answered] -= 1
        value = log_partition - scores[answered].sum() + (point**2).sum() / 2
        return float(value), scaled.T @ excess.ravel() + point

    curvature = 1 + scaled.power(2).sum(axis=0) / (2 * n_labels)
    point = minimise(loss, np.zeros(len(free)), curvature, _STEPS, 1e-7)
    probabilities = independent((offset + scaled @ point).reshape(n_items, n_labels))[0].ravel()
    weighted, row = diags_array(probabilities) @ scaled, np.arange(len(offset))
    expected = incidence(row // n_labels, row, (n_items, len(row))) @ weighted
    hessian = np.eye(len(free)) + (scaled.T @ weighted - expected.T @ expected).toarray()
    # Rounded, since the last digits of a determinant depend on the number of threads.
    log_determinant = round(float(np.linalg.slogdet(hessian)[1]), 4)
    coefficients = mean.astype(np.float64)
    coefficients[free] += width[free] * point
    return coefficients, -loss(point)[0] - log_determinant / 2
