"""Ridge regression from an item's text to its value."""

from dataclasses import dataclass

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.models.folds import deal
from crowdtk.numeric.arrays import Bools, Floats
from crowdtk.numeric.design import Design
from crowdtk.numeric.lbfgs import minimise
from crowdtk.text.documents import DocumentFeatures, has_text, learn_features

_FOLDS = 5
_PENALTY = 2.0  # on features of length one
_STEPS, _TOLERANCE = 30, 1e-4
_MAX_FEATURES = 200_000


@dataclass(frozen=True, eq=False)
class TextRegression:
    """A linear function of `DocumentFeatures`."""

    features: DocumentFeatures
    weights: Floats  # [terms + grams + dimensions]
    intercept: float
    variance: float  # of the values around their predictions

    def predict(self, corpus: Corpus) -> Floats:
        design = self.features.design(corpus)
        scores = design.times(self.weights[: design.n_features, None])
        return self.intercept + scores[:, 0].astype(np.float64)


def learn_text(corpus: Corpus, values: Floats, rated: Bools, least: float) -> TextRegression | None:
    """The mean of one regression per fold, or None where no rated item has a text.

    The folds' held-out predictions set its scale and its variance, which is at least `least`.
    """
    taught = rated & has_text(corpus)
    if not taught.any():
        return None
    features, design = learn_features(corpus, _MAX_FEATURES)
    mean, unit = values[taught].mean(), max(values[taught].std(), least**0.5)
    target, design = (values[taught] - mean) / unit, design.take(np.flatnonzero(taught))
    unseen = deal(corpus.hash_rank, taught, _FOLDS)[taught, None] == np.arange(_FOLDS)
    weights = _ridge(design, target, ~unseen)
    held_out = design.times(weights)[unseen]
    # The held-out slope, under a N(1, 1) prior, silences a text that predicts nothing.
    slope = max((held_out @ target + 1) / (held_out @ held_out + 1), 0)
    variance = max(np.mean((target - slope * held_out) ** 2) * unit**2, least)
    scaled = (unit * slope * weights.mean(axis=1)).astype(np.float32)
    return TextRegression(features, scaled, float(mean), float(variance))


def _ridge(design: Design, target: Floats, seen: Bools) -> Floats:
    """[features, folds] Each column's ridge weights on the items that it has `seen`."""
    shape = (design.n_features, seen.shape[1])

    def objective(point: Floats) -> tuple[float, Floats]:
        weights = point.reshape(shape)
        errors = (design.times(weights) - target[:, None]) * seen
        loss = (errors**2).sum() + _PENALTY * (weights**2).sum()
        return float(loss) / 2, (design.totals(errors) + _PENALTY * weights).ravel()

    vectors = None if design.vectors is None else design.vectors**2
    squares = Design(design.groups.power(2), design.members.power(2), vectors)
    curvature = _PENALTY + squares.totals(seen * 1.0).ravel()
    return minimise(objective, np.zeros(shape).ravel(), curvature, _STEPS, _TOLERANCE).reshape(
        shape
    )
