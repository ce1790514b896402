"""Whether the truths on a short scale are grades themselves, and if so, which.

    P(grade | truth) = (1 - lapse) * P(bias + spread * truth + noise rounds to it) + lapse / grades

Two accounts of the ratings are fitted. In one the truths are grades, and raters may lapse into a
random answer, so a value should be near the ratings' median. In the other the truths lie anywhere
and raters only miss narrowly, so it should be near their mean. Their likelihoods weigh them.
"""

from dataclasses import dataclass, replace
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit, ndtr

from crowdtk.numeric.arrays import Floats, Ints, distinct, softmax
from crowdtk.tasks.ratings.model.raters import Raters
from crowdtk.tasks.ratings.model.ratings import Ratings

_PRIOR_WEIGHT = 0.3  # of the account in which the truths are grades
_BETWEEN = (np.arange(7) - 3) / 7  # where a truth can lie, in steps from its nearest grade
_NOISES = np.geomspace(0.15, 1.3, 10)  # as multiples of the raters' noise from all causes
_RARE_LAPSE, _FIRST_LAPSE = 0.01, 0.1
_ROUNDS = 10


@dataclass(frozen=True, eq=False)
class Grading:
    """The account in which the truths are grades."""

    grades: Floats  # evenly spaced
    shares: Floats  # [grades] of the truths
    lapse: float
    noise: float  # of a rating that is no lapse, as a multiple of its rater's whole noise
    weight: float = 1.0  # of this account

    def graded(self, ratings: Ratings, raters: Raters) -> tuple[Floats, Floats]:
        """[items] The median of the true grade, and its mean squared error."""
        responses = _Responses.of(ratings)
        attentive = self._attentive(responses, raters, self.grades)
        belief = self._belief(responses, attentive, self.shares)[0]
        median = self.grades[(np.cumsum(belief, axis=1) < 0.5).sum(axis=1)]
        return median, (belief * (self.grades - median[:, None]) ** 2).sum(axis=1)

    def fitted(
        self, responses: "_Responses", raters: Raters, between: bool
    ) -> tuple[float, "Grading"]:
        """The log likelihood and the account that EM reaches. It leaves the noise as it is."""
        offsets = _BETWEEN * (self.grades[1] - self.grades[0]) if between else np.zeros(1)
        attentive = self._attentive(responses, raters, (self.grades[:, None] + offsets).ravel())
        account = self
        for _ in range(_ROUNDS):
            prior = np.repeat(account.shares / len(offsets), len(offsets))
            belief, likelihood = account._belief(responses, attentive, prior)
            counts, chances = responses.incidence.T @ belief, account._chances(attentive)
            lapse = account.lapse / len(self.grades) * (counts / chances).sum() / counts.sum()
            shares = belief.sum(axis=0).reshape(len(self.grades), -1).sum(axis=1) + 1
            lapse = _RARE_LAPSE if between else float(np.clip(lapse, _RARE_LAPSE, 1 - _RARE_LAPSE))
            account = replace(self, shares=shares / shares.sum(), lapse=lapse)
        return likelihood, account

    def _attentive(self, responses: "_Responses", raters: Raters, truths: Floats) -> Floats:
        """[responses, truths] P(grade | truth, no lapse). The end grades take all beyond them."""
        who, given = responses.rater[:, None], responses.grade[:, None]
        seen = raters.mean + raters.bias[who] + raters.spread[who] * (truths - raters.mean)
        noise, half = self.noise * raters.doubted_noise[who], (self.grades[1] - self.grades[0]) / 2
        low = np.where(np.isclose(given, self.grades[0]), -np.inf, given - half)
        high = np.where(np.isclose(given, self.grades[-1]), np.inf, given + half)
        return ndtr((high - seen) / noise) - ndtr((low - seen) / noise)

    def _chances(self, attentive: Floats) -> Floats:
        return (1 - self.lapse) * attentive + self.lapse / len(self.grades)

    def _belief(
        self, responses: "_Responses", attentive: Floats, prior: Floats
    ) -> tuple[Floats, float]:
        """[items, truths] The posterior, and the log likelihood."""
        scores = responses.incidence @ np.log(self._chances(attentive)) + np.log(prior)
        belief = softmax(scores)
        return belief, float((scores.max(axis=1) - np.log(belief.max(axis=1))).sum())


class _Responses(NamedTuple):
    """Each pair of a rater and a grade that they gave."""

    rater: Ints
    grade: Floats
    incidence: csr_array  # [items, responses] the ratings' weights

    @classmethod
    def of(cls, ratings: Ratings) -> "_Responses":
        grades, grade = np.unique(ratings.value, return_inverse=True)
        pairs, pair = distinct(ratings.rater.astype(np.int64) * len(grades) + grade)
        incidence = csr_array((ratings.weight, (ratings.item, pair)), (ratings.n_items, len(pairs)))
        return cls(pairs // max(len(grades), 1), grades[pairs % max(len(grades), 1)], incidence)


def learn_grading(ratings: Ratings, raters: Raters, grades: Floats) -> Grading:
    """`grades` are those of a scale with at least two."""
    responses, even = _Responses.of(ratings), np.full(len(grades), 1 / len(grades))

    def best(between: bool) -> tuple[float, Grading]:
        lapse = _RARE_LAPSE if between else _FIRST_LAPSE
        starts = (Grading(grades, even, lapse, noise) for noise in _NOISES)
        return max((each.fitted(responses, raters, between) for each in starts), key=itemgetter(0))

    (on_grades, grading), (between, _) = best(False), best(True)
    return replace(grading, weight=float(expit(on_grades - between + logit(_PRIOR_WEIGHT))))
