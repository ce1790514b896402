"""A document classifier that never scores an item with a model that was trained on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, eye_array

from crowdtk import progress
from crowdtk.data.corpus import Corpus
from crowdtk.data.posterior import Posterior
from crowdtk.models.folds import deal
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.numeric.chain import independent
from crowdtk.numeric.design import Design
from crowdtk.numeric.lbfgs import minimise
from crowdtk.numeric.logistic import first_step, train_logistic
from crowdtk.text.documents import DocumentFeatures, has_text, learn_features

TEXT_SCALE = 2.0  # what the penalised scores are multiplied by, until the votes say otherwise
GUESS_WEIGHT = 0.5  # of an item without a vote in training, beside a voted item's 1

_PENALTY = 1.5  # anything from 0.5 to 4 does as well, since `fit_scales` sets the confidence
_STEPS = 15
_FOLDS, _FOLDS_IF_LARGE = 5, 3
_MAX_FEATURES, _MAX_WEIGHTS, _MIN_FEATURES = 200_000, 2_000_000, 3_000
_LARGE = 20_000_000  # multiplications per pass, above which fewer models are trained
_MANY_LABELS = 200  # among more, a model is trained in one step, in single precision
_SCALE_PRIOR, _INTERCEPT_PRIOR = 1.0, 4.0  # precisions
_CALIBRATION_STEPS, _JUDGING_CELLS = 40, 500_000


@dataclass(frozen=True, eq=False)
class DocumentClassifier:
    """Logistic regression on `DocumentFeatures`."""

    features: DocumentFeatures
    weights: Floats  # [terms + grams + dimensions, labels]
    intercept: Floats  # [labels]

    def scores(self, corpus: Corpus) -> Floats:
        """[items, labels] Log probabilities, up to a constant for each item."""
        design = self.features.design(corpus)
        if len(self.intercept) > _MANY_LABELS:
            design = _multiplied_out(design)
        scores: Floats = design.times(self.weights[: design.n_features]) + self.intercept
        return scores


class CrossFit:
    """One corpus's features and folds. An item's fold follows from its id, not from its row."""

    def __init__(self, corpus: Corpus, n_labels: int, salt: int) -> None:
        most = min(_MAX_FEATURES, max(_MAX_WEIGHTS // n_labels, _MIN_FEATURES))
        self.features, self.design = learn_features(corpus, most)
        cost = (self.design.groups.nnz + self.design.members.nnz) * n_labels
        self.is_large, self._in_one_step = cost > _LARGE, n_labels > _MANY_LABELS
        if self._in_one_step:
            self.design = _multiplied_out(self.design)
        self._hash_rank, self._rng = corpus.hash_rank, np.random.default_rng(salt)

    def train(self, targets: Floats) -> tuple[Floats, Floats]:
        """Held-out scores [items, labels], and the folds' mean weights [features, labels].

        A row of `targets` sums to its item's weight. The scores leave out the labels' shares.
        Each call deals new folds.
        """
        design, rank = self.design, self._rng.permutation(len(targets))[self._hash_rank]
        weight = targets.sum(axis=1)
        taught: Ints = np.flatnonzero(weight > 0)
        taught = taught[np.argsort(rank[taught])]
        n_folds = min(_FOLDS_IF_LARGE if self.is_large else _FOLDS, len(taught))
        fold_of = deal(rank, weight > 0, max(n_folds, 1))[taught]
        held_out = np.zeros(targets.shape, targets.dtype)
        mean = np.zeros((design.n_features, targets.shape[1]), targets.dtype)
        with progress.stage("text", n_folds) as advance:
            for fold in range(n_folds):
                unseen, seen = taught[fold_of == fold], taught[fold_of != fold]
                weights = self._weights(design.take(seen), targets[seen])
                held_out[unseen] = design.take(unseen).times(weights)
                mean += weights / n_folds
                advance(1)
        untaught = np.flatnonzero(weight == 0)
        held_out[untaught] = design.take(untaught).times(mean)
        return held_out, mean

    def targets(self, marginals: Floats, weight: Floats) -> Floats:
        """What `train` takes, in the precision that it works in."""
        precision = np.float32 if self._in_one_step else np.float64
        targets: Floats = np.multiply(marginals, weight[:, None], dtype=precision)
        return targets

    def _weights(self, design: Design, targets: Floats) -> Floats:
        offset = np.log(1 + targets.sum(axis=0))
        if self._in_one_step:
            return first_step(design, targets, offset, _PENALTY)
        return train_logistic(design, targets, offset, _PENALTY, _STEPS)


def _multiplied_out(design: Design) -> Design:
    """The same matrix without its groups, whose table [groups, labels] would be too large."""
    product = csr_array(design.groups @ design.members, dtype=np.float32)
    return Design(
        product, eye_array(product.shape[1], dtype=np.float32, format="csr"), design.vectors
    )


def learn_classifier(
    corpus: Corpus, posterior: Posterior, voted: Bools, likelihood: Floats, shares: Floats
) -> DocumentClassifier:
    """A classifier for new texts. It learns from `posterior`, and the votes set its confidence."""
    taught, cross_fit = posterior.known & has_text(corpus), CrossFit(corpus, len(shares), salt=0)
    weight = np.where(voted, 1, GUESS_WEIGHT) * taught
    held_out, weights = cross_fit.train(cross_fit.targets(posterior.marginals, weight))
    judges = judging_items(corpus, taught & voted, len(shares))
    (scale,), intercept = fit_scales([held_out[judges]], [TEXT_SCALE], likelihood[judges])
    if not len(judges):
        intercept = np.log(shares)
    return DocumentClassifier(cross_fit.features, (scale * weights).astype(np.float32), intercept)


def judging_items(corpus: Corpus, voted: Bools, n_labels: int) -> Ints:
    """Enough of the `voted` items to fit a few scales."""
    items: Ints = np.flatnonzero(voted)
    if len(items) * n_labels <= _JUDGING_CELLS:
        return items
    return items[np.argsort(corpus.hash_rank[items])[: _JUDGING_CELLS // n_labels]]


def fit_scales(
    scores: Sequence[Floats], expected: Sequence[float], likelihood: Floats
) -> tuple[Floats, Floats]:
    """The scale of each of `scores` [items, labels], and the intercept, that best predict votes.

    `likelihood` is the votes' log probability under each label, so their noise does not blunt the
    scales. Those start from `expected` and are never negative: scores that say nothing drop out.
    """
    (n_items, n_labels), n_scales = likelihood.shape, len(scores)
    stacked = np.reshape(scores, (n_scales, n_items, n_labels))
    start = np.concatenate([expected, np.zeros(n_labels)])
    precision = np.where(np.arange(len(start)) < n_scales, _SCALE_PRIOR, _INTERCEPT_PRIOR)
    likelihood = likelihood - likelihood.max(axis=1, keepdims=True)

    def loss(point: Floats) -> tuple[float, Floats]:
        combined = np.einsum("k,kil->il", point[:n_scales], stacked) + point[n_scales:]
        (before, log_total), (after, log_met) = map(independent, (combined, combined + likelihood))
        excess, pull = before - after, precision * (point - start)
        gradient = np.concatenate([np.einsum("kil,il->k", stacked, excess), excess.sum(axis=0)])
        return float(log_total - log_met + pull @ (point - start) / 2), gradient + pull

    spread = np.concatenate([np.einsum("kil,kil->k", stacked, stacked), np.full(n_labels, n_items)])
    point = minimise(loss, start, precision + spread / n_labels, _CALIBRATION_STEPS, 1e-7)
    return np.maximum(point[:n_scales], 0), point[n_scales:]
