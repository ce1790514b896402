"""The items that both the crowd and an expert answered, and what may be learned from them."""

from dataclasses import dataclass, replace

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.models.confusion import expert_constraints
from crowdtk.models.experts import Sample, judge_sample
from crowdtk.models.folds import deal
from crowdtk.numeric.arrays import Bools, Floats, Ints, sums
from crowdtk.tasks.classes.model.calibration import Calibration, calibrate
from crowdtk.tasks.classes.model.crowd_fit import CrowdFit
from crowdtk.tasks.classes.model.em import observations
from crowdtk.tasks.classes.model.votes import ClassVotes

LEAST_ANSWERS = 5  # fewer only teach the confusion matrices
_ENOUGH_ANSWERS = 30
_MOST_CELLS = 500_000  # items times labels; a few hundred answers already give most of the gain
_FOLDS = 5
_STANDARD_ERRORS = 2.0  # a random sample that is taken for a chosen one loses little

# Among corrections some dissenter is often right, but hardly one and the same so regularly.
_CONVINCING_ANSWERS, _CONVINCING_ACCURACY = 10, 0.9
_PRIOR_RIGHT, _PRIOR_WRONG = 1.4, 0.6  # pseudo-votes of each annotator
_LEAST_WEIGHT = 0.1  # never negative, as the experts may have seen the crowd's errors alone

_CORRECTIONS = (
    "nearly all trusted answers overturn the consensus, so they count as corrections and change "
    "no other label; to teach the model, include the answers that confirm it"
)
_OVERRULED = (
    "the trusted answers contradict what most annotators agree on, so annotators are weighed by "
    "their record on the trusted items alone"
)


@dataclass(frozen=True, eq=False)
class ExpertSample:
    """The items with crowd votes on which the experts agree."""

    items: Ints  # ascending
    truth: Ints  # [items]
    kind: Sample = Sample.RANDOM

    @classmethod
    def of(cls, evidence: Evidence, n_items: int) -> "ExpertSample":
        items, constraints = expert_constraints(evidence)
        settled = np.count_nonzero(constraints == 0, axis=1) == 1
        if len(items):
            settled &= evidence.without_experts().voted(n_items)[items]
        return cls(items[settled], constraints[settled].argmax(axis=1))

    def judged(self, marginals: Floats, votes: ClassVotes) -> "ExpertSample":
        """With its `kind`, given the `marginals` of a fit that has not seen the sample.

        The experts may have been correcting that fit, or the plain vote.
        """
        voted = votes.n_votes > 0
        checked, confirmed = np.zeros((2, len(voted)), bool)
        checked[self.items] = True
        confirmed[self.items] = min(map(self._confirms, (marginals, votes.plain_shares())), key=sum)
        kind = judge_sample(
            marginals.max(axis=1)[voted],
            checked[voted],
            confirmed[voted],
            chance=1 / votes.shape[1],
            standard_errors=_STANDARD_ERRORS,
        )
        return replace(self, kind=kind)

    def prefers(self, marginals: Floats, others: Floats) -> bool:
        """Whether one fit is right significantly more often than another, by a sign test."""
        first, second = self._confirms(marginals), self._confirms(others)
        lead, split = int(first.sum() - second.sum()), np.count_nonzero(first != second)
        return bool(lead > 0 and lead**2 >= _STANDARD_ERRORS**2 * split)

    def _confirms(self, marginals: Floats) -> Bools:
        own = marginals[self.items]
        confirms: Bools = own[np.arange(len(own)), self.truth] > own.max(axis=1) - 1e-9
        return confirms

    @property
    def settles(self) -> bool:
        """Whether there are enough fair answers to say whom to believe."""
        return self.kind is not Sample.CORRECTIONS and len(self.items) >= _ENOUGH_ANSWERS

    def notes(self, calibration: Calibration | None) -> tuple[str, ...]:
        if self.kind is not Sample.CORRECTIONS:
            return ()
        return (_CORRECTIONS if calibration is None else _OVERRULED,)

    def calibration(self, corpus: Corpus, crowd: CrowdFit) -> Calibration | None:
        """What corrects the fit, if anything can."""
        votes, prior = crowd.em.votes, crowd.prior
        if len(self.items) < LEAST_ANSWERS:
            return None
        if self.kind is Sample.CORRECTIONS:
            return self._by_record(votes)
        rank = corpus.take(self.items).hash_rank
        kept = rank < max(_MOST_CELLS // votes.shape[1], LEAST_ANSWERS)
        items, log_factors = self.items[kept], None if prior is None else prior.log_factors
        return calibrate(
            _held_out(crowd, items, deal(rank[kept], kept[kept], _FOLDS)),
            votes.take(items),
            None if log_factors is None else log_factors[items],
            self.truth[kept],
            is_random=self.kind is Sample.RANDOM,
        )

    def _by_record(self, votes: ClassVotes) -> Calibration | None:
        """A vote weighted by the annotators' records, if one of them is nearly always right.

        Then the consensus is wrong as a rule, and not only where the expert chose to look. To be
        right on one label alone is no proof, as whoever always gives it would be too.
        """
        given, n_labels, size = (
            votes.take(self.items).votes,
            votes.shape[1],
            votes.responses.n_annotators,
        )
        hit = given.label == self.truth[given.site]
        right, wrong = sums(given.annotator, size, hit), sums(given.annotator, size, ~hit)
        variety = sums(
            np.unique(given.annotator[hit] * n_labels + given.label[hit]) // n_labels, size
        )
        convincing = right >= np.maximum(
            _CONVINCING_ANSWERS, _CONVINCING_ACCURACY * len(self.items)
        )
        if not (convincing & (variety > 1)).any():
            return None
        odds = (right + _PRIOR_RIGHT) / (wrong + _PRIOR_WRONG) * (n_labels - 1)
        return Calibration(0.0, 0.0, np.zeros(n_labels), np.maximum(np.log(odds), _LEAST_WEIGHT))


def _held_out(crowd: CrowdFit, items: Ints, fold: Ints) -> Floats:
    """[items, labels] The model's marginals, with annotators estimated without the item's fold."""
    model, em, prior, _ = crowd
    votes, marginals = em.votes, np.empty((len(items), em.votes.shape[1]))
    for rows in (np.flatnonzero(fold == each) for each in range(_FOLDS)):
        weight = em.weight_under(prior).copy()
        weight[items[rows]] = 0
        observed = observations(votes, weight, prior)
        mixtures = tuple(each.refitted(each.expect(votes, observed)[0]) for each in model.mixtures)
        log_factors = None if prior is None else prior.log_factors[items[rows]]
        marginals[rows] = replace(model, mixtures=mixtures).marginals(
            votes.take(items[rows]), log_factors
        )
    return marginals
