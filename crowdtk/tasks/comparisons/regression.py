"""Logistic regression on pairs, with sparse effects whose Gaussian priors have learned widths.

    log odds = (1 + slopes) * qualities + biases

Each of the three is a sum of effects. The slopes are kept at a mean of 0 over the pairs, or else
they would grow while the qualities shrank toward their prior. All algebra is by conjugate
gradients, so that time and memory follow the number of pairs, and not the options squared.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, log_expit

from crowdtk.numeric.arrays import Floats, Ints, offsets
from crowdtk.numeric.convergence import Trace, iterate

_MOST_STEPS, _MOST_DIRECTIONS, _MOST_HALVINGS = 100, 500, 20
_ROUGH = 0.03  # the share of its residual that a linear solve may leave
_MOST_ROUNDS, _SETTLED = 15, 0.02  # of learning the widths, and the change at which that ends
_MOST_DRAWS = 8
_LEARNING_PAIRS = 3_000_000  # summed over rounds and draws; more pairs need fewer of both

Role = Literal["quality", "slope", "bias"]
Coefficients = Mapping[str, Floats]


@dataclass(frozen=True, eq=False)
class Effect:
    name: str
    role: Role
    design: csr_array  # [pairs, levels]
    width: float  # of its prior; where it is learned, the first guess
    is_learned: bool = False


def design(size: int, *terms: tuple[Ints, Floats]) -> csr_array:
    """[pairs, size] Each term gives every pair a level, or -1 for none, and its factor."""
    level = np.column_stack([own for own, _ in terms]).astype(np.int32).ravel()
    factor = np.column_stack([own for _, own in terms]).ravel() * (level >= 0)
    starts = np.arange(0, len(level) + 1, len(terms), dtype=np.int32)
    matrix = factor.astype(np.float64, copy=False), level.clip(min=0), starts
    return csr_array(matrix, shape=(len(starts) - 1, max(size, 1)))


def terms_of(effects: Sequence[Effect], found: Coefficients) -> tuple[Floats, Floats, Floats]:
    """[pairs] each: the slope, the quality and the log odds."""
    total = {role: np.zeros(effects[0].design.shape[0]) for role in ("slope", "quality", "bias")}
    for each in effects:
        total[each.role] += each.design @ found[each.name]
    slope = 1 + total["slope"]
    return slope, total["quality"], slope * total["quality"] + total["bias"]


class Regression:
    """It holds its present estimates, which each fit starts from."""

    def __init__(
        self, effects: Sequence[Effect], won: Floats, weight: Floats, start: Coefficients
    ) -> None:
        self.effects, self.won, self.weight = effects, won, weight
        self.widths = np.array([each.width for each in effects])
        self._sizes = np.array([each.design.shape[1] for each in effects])
        self._starts = offsets(self._sizes)[:-1]
        blocks = zip(effects, self._sizes, strict=True)
        self._point = np.concatenate([start.get(x.name, np.zeros(size)) for x, size in blocks])
        slopes = (x.design.T @ weight * (x.role == "slope") for x in effects)
        self._pinned = np.concatenate(list(slopes))[:, None]  # its product with the point stays 0
        self._terms = terms_of(effects, self.coefficients)
        self._likelihood = self._log_likelihood(self._terms[2])

    @property
    def coefficients(self) -> Coefficients:
        return self._named(self._point)

    def fit(self, tolerance: float) -> Trace:
        """Find the mode of the posterior. `tolerance` is relative to its logarithm."""

        def step(_: None) -> tuple[None, float]:
            return None, self._step()

        return iterate(step, None, iterations=_MOST_STEPS, tolerance=tolerance, name="ranking")[1]

    def learn_widths(self, rng: np.random.Generator) -> None:
        """MacKay's updates, in which simulation counts the levels that the data determine.

        The first guess counts as one more level, which keeps a width from collapsing.
        """
        is_learned = np.array([each.is_learned for each in self.effects])
        guess, work = self.widths, _LEARNING_PAIRS // max(len(self.won), 1)
        draws = int(np.clip(work // _MOST_ROUNDS, 1, _MOST_DRAWS))
        for _ in range(min(work // (draws + 2), _MOST_ROUNDS) * is_learned.any()):
            self._step()
            jacobian, curvature = self._linearised()
            spread = np.repeat(self.widths * is_learned, self._sizes)[:, None]
            truth = spread * rng.standard_normal((len(spread), draws))
            noise = np.sqrt(curvature) * rng.standard_normal((len(curvature), draws))
            score = jacobian.T @ (curvature * (jacobian @ truth) + noise)
            found = self._solve(jacobian, curvature, score)
            determined = np.add.reduceat((found**2).mean(1), self._starts) / self.widths**2
            squares = np.add.reduceat(self._point**2, self._starts)
            before = self.widths
            self.widths = np.where(
                is_learned, np.sqrt((squares + guess**2) / (determined + 1)), guess
            )
            if abs(np.log(self.widths / before)).max() < _SETTLED:
                break

    @property
    def _precision(self) -> Floats:
        return np.repeat(self.widths**-2.0, self._sizes)

    def _named(self, point: Floats) -> Coefficients:
        blocks = np.split(point, self._starts[1:])
        return {each.name: own for each, own in zip(self.effects, blocks, strict=True)}

    def _log_likelihood(self, odds: Floats) -> float:
        return float(self.weight @ (log_expit(odds) - (1 - self.won) * odds))

    def _step(self) -> float:
        """One Gauss-Newton step, halved until it helps. It returns the log posterior."""
        jacobian, curvature = self._linearised()
        point, precision = self._point, self._precision
        score = jacobian.T @ (self.weight * (self.won - expit(self._terms[2]))) - precision * point
        move = self._solve(jacobian, curvature, score[:, None])[:, 0]
        before = self._likelihood - precision @ point**2 / 2
        for halvings in range(_MOST_HALVINGS):
            tried = point + move / 2**halvings
            terms = terms_of(self.effects, self._named(tried))
            likelihood = self._log_likelihood(terms[2])
            if (after := likelihood - precision @ tried**2 / 2) >= before:
                self._point, self._terms, self._likelihood = tried, terms, likelihood
                return float(after)
        return float(before)

    def _linearised(self) -> tuple[csr_array, Floats]:
        """The derivatives of the log odds, and [pairs, 1] the curvature of the likelihood."""
        slope, quality, odds = self._terms
        factors = {"quality": slope[:, None], "slope": quality[:, None], "bias": 1.0}
        shapes = [(len(odds), -1 if len(odds) else 0) for x in self.effects]
        blocks = list(zip(self.effects, shapes, self._starts.tolist(), strict=True))
        data = np.hstack([x.design.data.reshape(shape) * factors[x.role] for x, shape, _ in blocks])
        level = np.hstack([x.design.indices.reshape(shape) + at for x, shape, at in blocks])
        starts = np.arange(len(odds) + 1, dtype=np.int32) * data.shape[1]
        jacobian = csr_array((data.ravel(), level.ravel(), starts), (len(odds), len(self._point)))
        chance = expit(odds)
        return jacobian, (self.weight * chance * (1 - chance))[:, None]

    def _solve(self, jacobian: csr_array, curvature: Floats, target: Floats) -> Floats:
        """[levels, columns] The inverse of the Hessian times each column of `target`."""
        precision = self._precision[:, None]
        squares = csr_array((jacobian.data**2, jacobian.indices, jacobian.indptr), jacobian.shape)
        diagonal = squares.T @ curvature + precision
        pull = self._pinned / diagonal / max((self._pinned**2 / diagonal).sum(), 1e-300)

        def allowed(residual: Floats) -> Floats:
            return residual - self._pinned * (pull.T @ residual)

        found, residual = np.zeros_like(target), allowed(target)
        direction = residual / diagonal
        first = size = (residual * direction).sum(0)
        for _ in range(_MOST_DIRECTIONS):
            if (size <= _ROUGH**2 * first).all():
                break
            image = jacobian.T @ (curvature * (jacobian @ direction)) + precision * direction
            length = size / (direction * image).sum(0).clip(min=1e-300)
            found += length * direction
            residual = allowed(residual - length * image)
            scaled = residual / diagonal
            before, size = size, (residual * scaled).sum(0)
            direction = scaled + size / before.clip(min=1e-300) * direction
        return found
