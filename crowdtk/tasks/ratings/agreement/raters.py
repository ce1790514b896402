"""Each rater beside the mean of the others on the same items: correlation, bias and noise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtri, stdtrit

from crowdtk.data.evidence import Evidence
from crowdtk.metrics.disputes import Units
from crowdtk.metrics.figures import Estimate, Figure, Measure
from crowdtk.metrics.reliability.checks import Z_95, Checked
from crowdtk.metrics.suspects import LEAST_CHECKED, Profile
from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.tasks.classes.agreement.assessment import ClassAssessment
from crowdtk.tasks.interface.agreement import Mention
from crowdtk.tasks.ratings.data import rating_numbers
from crowdtk.text.matching import WordSettings

CORRELATION = Measure("correlation", "correlation")
BIAS = Measure("bias", "bias", "difference", "is how far they rate above the mean of the others")
NOISE = Measure("noise", "noise", "number", "is the standard deviation of that difference")
GAP = Measure("disagreement", "gap between two ratings, of the scale", "share")

NOTABLE_BIAS = 0.25  # standard deviations of all the ratings, from the median rater's
NOTABLE_NOISE = 1.25  # times the median rater's
_LEAST_RATINGS = 4  # Fisher's interval for a correlation needs more than three
_PERFECT = 1 - 1e-9  # whose Fisher transform is still finite


@dataclass(frozen=True, eq=False)
class RatingChecks:
    """Each rating, and the mean of the others'. Where an expert rated, that is the experts'."""

    item: Ints  # [checked ratings]
    annotator: Ints
    weight: Floats
    own: Floats
    others: Floats

    @classmethod
    def of(cls, evidence: Evidence, family: Ints, bias: Floats | None = None) -> "RatingChecks":
        """Each rater's `bias` is taken out of the ratings by which they judge others."""
        checked = Checked.of(evidence.votes, family)
        votes, share = checked.votes, checked.share
        own = rating_numbers(evidence.labels, votes)
        fair = own if bias is None else own - bias[votes.annotator]
        others = checked.of_others(share * fair) / checked.of_others(share)
        expert = evidence.panel.trusted[votes.annotator] * checked.weight
        experts = checked.of_others(expert).round(9)
        np.divide(checked.of_others(expert * own), experts, out=others, where=experts > 0)
        return cls(votes.site, votes.annotator, checked.weight, own, others)

    def estimate(self, group: Ints, size: int) -> Estimate:
        """Pearson's correlation with Fisher's interval. It is 0 for a rater who never varies."""
        count = sums(group, size, self.weight).round()
        own, others = (self._centred(each, group, count) for each in (self.own, self.others))
        own_squares, other_squares, products = (
            sums(group, size, self.weight * each) for each in (own**2, others**2, own * others)
        )
        scale = np.sqrt(own_squares * other_squares)
        value = np.divide(products, scale, np.zeros(size), where=scale > 0)
        value[(count < _LEAST_RATINGS) | (other_squares == 0)] = np.nan
        centre = np.arctanh(np.clip(value, -_PERFECT, _PERFECT))
        reach = Z_95 / np.sqrt(np.maximum(count - 3, 1))
        return Estimate(value, np.tanh(centre - reach), np.tanh(centre + reach))

    def bias_and_noise(self, size: int) -> tuple[Estimate, Estimate]:
        """[annotators] The mean and the standard deviation of a rating less the others' mean."""
        who, difference = self.annotator, self.own - self.others
        count = sums(who, size, self.weight).round()
        squares = sums(who, size, self.weight * self._centred(difference, who, count) ** 2)
        count[count < _LEAST_RATINGS] = np.nan
        bias = sums(who, size, self.weight * difference) / count
        noise = np.sqrt(squares / (count - 1))
        reach = stdtrit(count - 1, 0.975) * noise / np.sqrt(count)
        low, high = (np.sqrt(squares / chdtri(count - 1, tail)) for tail in (0.025, 0.975))
        return Estimate(bias, bias - reach, bias + reach), Estimate(noise, low, high)

    def _centred(self, values: Floats, group: Ints, count: Floats) -> Floats:
        """Rounded, so that equal values have no variance at all."""
        mean = sums(group, len(count), self.weight * values) / np.maximum(count, 1)
        return (values - mean[group]).round(12)


class RatingAssessment(ClassAssessment):
    measure = CORRELATION
    vote = "median"

    @cached_property
    def checks(self) -> RatingChecks:
        bias = self.fitted[0].bias if self.fitted else None
        return RatingChecks.of(self.dataset.evidence, self.roles.family, bias)

    def traits(self) -> Mapping[Measure, Estimate]:
        as_given = RatingChecks.of(self.dataset.evidence, self.roles.family)
        bias, noise = as_given.bias_and_noise(len(self.dataset.annotators))
        return {BIAS: bias, NOISE: noise}

    def tendencies(self, people: Sequence[Profile]) -> Sequence[Sequence[str]]:
        """One low rater lifts the others' biases, so each is set against the median rater."""
        notable = NOTABLE_BIAS * np.std(np.array(self.editor.scale)[self.editor.given.type])
        rated = [each for each in people if each["bias"]["value"] is not None]
        usual_bias, usual_noise = (
            np.median([each[trait]["value"] for each in rated] or [0])
            for trait in ("bias", "noise")
        )

        def words(rater: Profile) -> list[str]:
            if rater["bias"]["value"] is None or rater["checked"] < LEAST_CHECKED:
                return []
            offset, low, high = np.append(*rater["bias"].values()) - usual_bias
            holds = {
                "rates low": offset < -notable and high < 0,
                "rates high": offset > notable and low > 0,
                "erratic": rater["noise"]["interval"][0] > NOTABLE_NOISE * usual_noise,
            }
            return [word for word, is_true in holds.items() if is_true]

        return list(map(words, people))

    def reach(self, phrases: Sequence[str], words: WordSettings) -> Sequence[Sequence[Mention]]:
        return ()

    def belief(self, item: int) -> Sequence[tuple[int, float]] | Figure:
        posterior = self.consensus.posterior
        if not posterior.known[item]:
            return ()
        return {"value": posterior.value[item], "interval": posterior.interval[item].tolist()}

    def _disputed(self, units: Units) -> Units:
        """By the root mean squared difference between two ratings, as a share of the scale."""
        values, count = self.editor.scale, units.voters
        scale = np.append(np.subtract(values, values[0]) / (values[-1] - values[0] or 1), 0)
        squares = 2 * (count * (units.votes @ scale**2) - (units.votes @ scale) ** 2).round(9)
        gap = np.sqrt(np.maximum(squares, 0) / np.maximum(count * (count - 1), 1))
        return units._replace(disagreement=gap * (count > 1), measure=GAP)
