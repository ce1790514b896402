"""Logistic regression on pairs, with sparse effects whose Gaussian priors have learned widths.

All algebra is by conjugate gradients, so that time and memory follow the number of pairs, and not
the square of the number of options.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from crowdtk.numeric.arrays import Floats, Ints, offsets
from crowdtk.numeric.convergence import Trace, iterate

_MOST_STEPS, _MOST_DIRECTIONS, _MOST_HALVINGS = 100, 500, 20
_ROUGH = 0.03  # the share of its residual that a linear solve may leave
_MOST_ROUNDS, _SETTLED = 15, 0.02  # of learning the widths, and the change at which that ends
_MOST_DRAWS, _GUESSED = 8, 4
_LEARNING_PAIRS = 3_000_000  # summed over rounds and draws; more pairs need fewer of both

Coefficients = Mapping[str, Floats]


@dataclass(frozen=True, eq=False)
class Effect:
    name: str
    size: int  # of its levels
    terms: Sequence[tuple[Ints, Floats]]  # each gives every pair a level, or -1, and its factor
    width: float  # of its prior; where it is learned, the first guess
    is_learned: bool = False

    def log_odds(self, coefficients: Coefficients) -> Floats:
        own = np.append(coefficients[self.name], 0)
        found: Floats = np.sum([own[level] * factor for level, factor in self.terms], axis=0)
        return found


class Regression:
    """It holds its present estimates, which each fit starts from."""

    def __init__(
        self, effects: Sequence[Effect], won: Floats, weight: Floats, start: Coefficients
    ) -> None:
        self.effects, self.won, self.weight = effects, won, weight
        self.widths = np.array([each.width for each in effects])
        self._sizes = np.array([max(each.size, 1) for each in effects])
        self._starts = offsets(self._sizes)[:-1]
        blocks = zip(effects, self._sizes, strict=True)
        self._point = np.concatenate([start.get(x.name, np.zeros(size)) for x, size in blocks])
        self._design, self._squares = self._designs()
        self._odds = self._design @ self._point
        self._likelihood = self._log_likelihood(self._odds)

    @property
    def coefficients(self) -> Coefficients:
        blocks = np.split(self._point, self._starts[1:])
        return {each.name: own for each, own in zip(self.effects, blocks, strict=True)}

    def fit(self, tolerance: float) -> Trace:
        """Find the mode of the posterior. `tolerance` is relative to its logarithm."""

        def step(_: None) -> tuple[None, float]:
            return None, self._step()

        return iterate(step, None, iterations=_MOST_STEPS, tolerance=tolerance, name="ranking")[1]

    def learn_widths(self, rng: np.random.Generator) -> None:
        """MacKay's updates, in which simulation counts the levels that the data determine.

        The first guess counts as a few more levels, which steadies a width that rests on few.
        """
        is_learned = np.array([each.is_learned for each in self.effects])
        guess, work = self.widths, _LEARNING_PAIRS // max(len(self.won), 1)
        draws = int(np.clip(work // _MOST_ROUNDS, 1, _MOST_DRAWS))
        for _ in range(min(work // (draws + 2), _MOST_ROUNDS) * is_learned.any()):
            self._step()
            curvature, before = self._curvature(expit(self._odds)), self.widths
            spread = np.repeat(before * is_learned, self._sizes)[:, None]
            truth = spread * rng.standard_normal((len(spread), draws))
            noise = np.sqrt(curvature) * rng.standard_normal((len(curvature), draws))
            score = self._design.T @ (curvature * (self._design @ truth) + noise)
            found = self._solve(curvature, score)
            determined = np.add.reduceat((found**2).mean(1), self._starts) / before**2
            squares = np.add.reduceat(self._point**2, self._starts)
            learned = np.sqrt((squares + _GUESSED * guess**2) / (determined + _GUESSED))
            self.widths = np.where(is_learned, learned, guess)
            if abs(np.log(self.widths / before)).max() < _SETTLED:
                break

    def _designs(self) -> tuple[csr_array, csr_array]:
        """[pairs, levels] The factors, and their squares."""
        blocks = zip(self.effects, self._starts.tolist(), strict=True)
        terms = [(start, *term) for each, start in blocks for term in each.terms]
        shape = len(self.won), len(terms)
        level, factor = np.empty(shape, np.int32), np.empty(shape)
        for at, (start, own, by) in enumerate(terms):
            level[:, at], factor[:, at] = start + own.clip(min=0), by * (own >= 0)
        cells = level.ravel(), np.arange(0, level.size + 1, len(terms), dtype=np.int32)
        size = len(self.won), len(self._point)
        return csr_array((factor.ravel(), *cells), size), csr_array(
            (factor.ravel() ** 2, *cells), size
        )

    @property
    def _precision(self) -> Floats:
        return np.repeat(self.widths**-2.0, self._sizes)

    def _curvature(self, chance: Floats) -> Floats:
        return (self.weight * chance * (1 - chance))[:, None]

    def _log_likelihood(self, odds: Floats) -> float:
        return float(
            self.weight @ (self.won * odds - odds.clip(min=0) - np.log1p(np.exp(-abs(odds))))
        )

    def _step(self) -> float:
        """One Newton step, halved until it helps. It returns the log posterior."""
        point, precision, chance = self._point, self._precision, expit(self._odds)
        score = self._design.T @ (self.weight * (self.won - chance)) - precision * point
        move = self._solve(self._curvature(chance), score[:, None])[:, 0]
        before, shift = self._likelihood - precision @ point**2 / 2, self._design @ move
        for halvings in range(_MOST_HALVINGS):
            tried, odds = point + move / 2**halvings, self._odds + shift / 2**halvings
            likelihood = self._log_likelihood(odds)
            if (after := likelihood - precision @ tried**2 / 2) >= before:
                self._point, self._odds, self._likelihood = tried, odds, likelihood
                return float(after)
        return float(before)

    def _solve(self, curvature: Floats, target: Floats) -> Floats:
        """[levels, columns] The inverse of the Hessian times each column of `target`."""
        precision, design, transposed = self._precision[:, None], self._design, self._design.T
        diagonal = self._squares.T @ curvature + precision
        found, residual, direction = np.zeros_like(target), target.copy(), target / diagonal
        first = size = (residual * direction).sum(0)
        for _ in range(_MOST_DIRECTIONS):
            if (size <= _ROUGH**2 * first).all():
                break
            image = transposed @ (curvature * (design @ direction)) + precision * direction
            length = size / (direction * image).sum(0).clip(min=1e-300)
            found += length * direction
            residual -= length * image
            scaled = residual / diagonal
            before, size = size, (residual * scaled).sum(0)
            direction = scaled + size / before.clip(min=1e-300) * direction
        return found
