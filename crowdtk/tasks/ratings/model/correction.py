"""What an expert's ratings teach about the crowd's values.

    expert - value = shift + stretch * (value - mean) + sum of weight[rater] * (rating - value) / n

where n is the item's number of ratings. Each of the three kinds of coefficient has a normal prior
whose variance is itself inferred, and is most likely zero: where the crowd has no bias to find,
the correction stays near nothing.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array, diags_array, hstack
from scipy.sparse.linalg import lsqr

from crowdtk.numeric.arrays import Floats, Ints, softmax, sums
from crowdtk.tasks.ratings.model.expert_sample import looks_random
from crowdtk.tasks.ratings.model.raters import Raters
from crowdtk.tasks.ratings.model.ratings import Ratings
from crowdtk.tasks.ratings.model.scale import STANDARD_ERRORS, TrueValues

# The prior variances that are weighed, as multiples of the noise's, and their prior probabilities.
_VARIANCES = (0.0, 0.1, 1.0)
_PLAUSIBILITY = (0.9, 0.05, 0.05)
_ENOUGH_ITEMS = 200  # to weigh them
# The aim is the least absolute error, so a gap counts by its sign once it is this many mean gaps.
_SATURATION = 0.3
_ROBUST_ROUNDS = 8
_TYPICAL_ERRORS = 5.0  # errors of the size that the model expects, added to the expert's own
_TINY = 1e-6  # of the true values' standard deviation


@dataclass(frozen=True, eq=False)
class Correction:
    """The coefficients, in the order of `_features`, and what is left of the error."""

    coefficients: Floats  # [2 + raters]
    inflation: float  # the real squared error as a multiple of the model's variance

    def apply(self, values: Floats, ratings: Ratings, raters: Raters) -> Floats:
        features = _features(values, ratings, raters)[:, : len(self.coefficients)]
        corrected: Floats = values + features @ self.coefficients
        return corrected


def learn_correction(
    estimate: TrueValues, ratings: Ratings, raters: Raters, items: Ints, expert: Floats
) -> Correction | None:
    """From the `expert`'s values of those `items`, which come in a random order.

    Items that were chosen for their gaps or their values teach nothing.
    """
    values, variance, _ = estimate
    features, gaps = _features(values, ratings, raters)[items], expert - values[items]
    kind = np.minimum(np.arange(features.shape[1]), 2)
    least = _TINY * raters.variance**0.5
    if not looks_random(estimate, items, gaps):
        return None
    first, first_gaps = features[:_ENOUGH_ITEMS], gaps[:_ENOUGH_ITEMS]
    parts = (first[:, np.flatnonzero(kind == each)] for each in range(3))
    kernels = np.array([(part @ part.T).toarray() for part in parts])
    variances, needed = _prior_variances(kernels, first_gaps * _damping(first_gaps, least), least)
    deviation = np.sqrt(variances)[kind]
    coefficients = deviation * _robust_ridge(features @ diags_array(deviation), gaps, least)
    inverse = np.linalg.inv(np.eye(len(first_gaps)) + np.tensordot(variances, kernels, 1))
    left_out = inverse @ first_gaps / inverse.diagonal()
    surprise = left_out**2 / variance[items[:_ENOUGH_ITEMS]]
    # Errors have heavy tails, and the interval has to hold 95% of them.
    seen = max(surprise.mean(), np.quantile(surprise, 0.95) / STANDARD_ERRORS**2)
    inflation = np.average([seen, 1], weights=[len(surprise), _TYPICAL_ERRORS])
    return Correction(needed * coefficients, float(inflation))


def _features(values: Floats, ratings: Ratings, raters: Raters) -> csr_array:
    """[items, 2 + raters] Without units, and each kind of about the same size."""
    item = ratings.item
    departure = (ratings.value - values[item]) / raters.typical_noise
    departure /= np.sqrt(sums(item, ratings.n_items))[item]
    own = csr_array((departure, (item, ratings.rater)), (ratings.n_items, ratings.n_raters))
    standard = (values - raters.mean) / raters.variance**0.5
    return hstack([csr_array(np.column_stack([np.ones(len(values)), standard])), own], format="csr")


def _prior_variances(kernels: Floats, gaps: Floats, least: float) -> tuple[Floats, float]:
    """Each kind's posterior mean variance, and the probability that any is above zero.

    `kernels` holds X X' for each kind. The noise's variance is integrated out, which leaves the
    marginal likelihood |K|^(-1/2) (gaps' K^-1 gaps)^(-n/2), for K = I + sum of variance * X X'.
    """
    options = np.array(list(product(range(len(_VARIANCES)), repeat=len(kernels))))
    candidates, evidence = np.take(_VARIANCES, options), np.log(_PLAUSIBILITY)[options].sum(axis=1)
    for index, variances in enumerate(candidates):
        factor = cho_factor(np.eye(len(gaps)) + np.tensordot(variances, kernels, 1))
        misfit = gaps @ cho_solve(factor, gaps) + least**2
        evidence[index] -= np.log(factor[0].diagonal()).sum() + len(gaps) / 2 * np.log(misfit)
    posterior = softmax(evidence)
    return posterior @ candidates, float(1 - posterior[0])


def _robust_ridge(features: csr_array, gaps: Floats, least: float) -> Floats:
    """Ridge regression with penalty one, reweighted toward the least absolute error."""
    coefficients: Floats
    weight: Floats = np.ones(len(gaps))
    for _ in range(_ROBUST_ROUNDS):
        root = np.sqrt(weight)
        coefficients = lsqr(diags_array(root) @ features, root * gaps, damp=1.0)[0]
        weight = _damping(gaps - features @ coefficients, least) / _SATURATION
    return coefficients


def _damping(errors: Floats, least: float) -> Floats:
    """The pseudo-Huber weights, which are 1 for no error."""
    damping: Floats = 1 / np.hypot(1, errors / (_SATURATION * np.abs(errors).mean() + least))
    return damping
