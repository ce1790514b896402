"""Each annotator's confusion matrix, shrunk toward a matrix with few parameters.

    mean[true, given] ∝ pooled[true, given] * bias[given] * (skill if given = true, else 1)
    confusion[true] = (counts[true] + strength * mean[true]) / (total[true] + strength)

`pooled` is the whole crowd's matrix. The strength grows with the total: the counts come from
inferred labels, so their error never vanishes, and a matrix that is free to follow them drifts
away from the labels' meaning.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdtk.models.accuracy import crowd_accuracy, shrunk_accuracy
from crowdtk.models.confusion import incidence
from crowdtk.numeric.arrays import Floats, Ints, located, normalised, sums
from crowdtk.tasks.classes.model.votes import ResponseCounts

# Weak priors, in votes.
_ERROR_PRIOR = 10.0  # per true label, for its errors being spread evenly
_BIAS_PRIOR = 10.0  # per label, for their giving it no more often than others would
_MEAN_PRIOR = 20.0  # per true label, for the mean matrix
_MEAN_PER_VOTE = 0.7  # more votes for the mean matrix, with each real one
_SCALING_ROUNDS = 3  # with one, a strong bias still passes for a lack of skill

_CHUNK_CELLS = 1 << 18


@dataclass(frozen=True, eq=False)
class ShrunkConfusions:
    """P(given | true label) for the annotators of a fit. Any others are the crowd's average."""

    pooled: Floats  # [true, given]
    skill: Floats  # [annotators] a factor on the odds of being right
    bias: Floats  # [annotators, given]
    strength: Floats  # [annotators, true] votes behind the mean matrix
    total: Floats  # [annotators, true] votes behind the counts
    pair: Ints  # [pairs] annotator * labels + given, ascending
    counts: Floats  # [pairs, true]

    @classmethod
    def of(cls, seen: ResponseCounts, *, biased: bool = True) -> "ShrunkConfusions":
        """Fit skill and bias by iterative scaling, to each one's hits and label frequencies."""
        counts, total = seen.counts, seen.totals(seen.counts)
        pooled, accuracy = _pooled(seen)
        answered = total.sum(axis=1)
        right = sums(seen.annotator, len(total), counts[np.arange(len(counts)), seen.given])
        odds = _odds(shrunk_accuracy(right, answered, accuracy))
        skill, bias = odds * (1 - accuracy) / accuracy, np.ones(total.shape)
        given = sums(seen.pair, total.size, counts.sum(axis=1)).reshape(total.shape) + _BIAS_PRIOR
        for _ in range(_SCALING_ROUNDS * biased):
            rate = total / _row_sums(pooled, skill, bias)
            bias *= given / (bias * _through(rate, pooled, skill) + _BIAS_PRIOR)
            rate = total / _row_sums(pooled, skill, bias)
            unbiased = accuracy * skill / (accuracy * skill + 1 - accuracy)
            hits = (rate * bias).sum(axis=1) * accuracy * skill
            skill *= odds / _odds(shrunk_accuracy(hits, answered, unbiased))
        strength = _MEAN_PRIOR + _MEAN_PER_VOTE * total
        return cls(pooled, skill, bias, strength, total, seen.pair, counts)

    def log_table(self, pair: Ints) -> Floats:
        """[pairs, true] log P(given | true), for ascending pairs."""
        n_labels = len(self.pooled)
        annotator, label = np.divmod(pair, n_labels)
        table = np.ascontiguousarray(self.pooled.T)[label]
        n_pairs, step = np.searchsorted(annotator, len(self.skill)), _CHUNK_CELLS // n_labels + 1
        for first in range(0, n_pairs, step):
            rows = slice(first, min(first + step, n_pairs))
            who, given, own = annotator[rows], label[rows], table[rows]
            own[np.arange(len(own)), given] *= self.skill[who]
            own *= self.bias[who, given][:, None]
            own *= self._mean_scale[who]
            seen, row = located(pair[rows], self.pair)
            own[seen] += self.counts[row]
            own /= self.strength[who] + self.total[who]
        logs: Floats = np.log(table, out=table)
        return logs

    @cached_property
    def _mean_scale(self) -> Floats:
        return self.strength / _row_sums(self.pooled, self.skill, self.bias)


def _pooled(seen: ResponseCounts) -> tuple[Floats, float]:
    """The crowd's matrix and accuracy.

    Every label gets the same accuracy, so that none can turn into a bin for hard items.
    """
    n_pairs, n_labels = seen.counts.shape
    errors = (incidence(seen.given, np.arange(n_pairs), (n_labels, n_pairs)) @ seen.counts).T
    accuracy = crowd_accuracy(np.trace(errors), errors.sum(), n_labels)
    errors += _ERROR_PRIOR / n_labels
    np.fill_diagonal(errors, 0)
    return normalised(errors) * (1 - accuracy) + np.eye(n_labels) * accuracy, accuracy


def _odds(probability: Floats) -> Floats:
    return probability / (1 - probability)


def _through(rows: Floats, matrix: Floats, skill: Floats) -> Floats:
    """Each annotator's row times `matrix`, whose diagonal is scaled by their skill."""
    product: Floats = rows @ matrix + rows * np.outer(skill - 1, np.diag(matrix))
    return product


def _row_sums(pooled: Floats, skill: Floats, bias: Floats) -> Floats:
    return _through(bias, pooled.T, skill)
