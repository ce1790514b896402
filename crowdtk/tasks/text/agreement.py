"""How far answers in free text agree, word by word."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crowdtk.data.consensus import Consensus
from crowdtk.metrics.agreement.bootstrap import coefficient
from crowdtk.metrics.agreement.measures import ALPHA
from crowdtk.metrics.agreement.pairs import Pairing
from crowdtk.metrics.figures import Estimate, Measure
from crowdtk.metrics.reliability.checks import clustered_share
from crowdtk.models.fit import Fit
from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.tasks.interface.agreement import Agreement, Assessment, Coefficients, Crowd
from crowdtk.tasks.text.data import TextDataset
from crowdtk.tasks.text.words import AnswerPairs, Vocabulary

WORD_AGREEMENT = Measure(
    "word_agreement",
    "word agreement",
    "share",
    "is one less the edit distance between two answers, as a share of the longer one's words",
)
_CHANCE_PAIRS = 20_000


@dataclass(frozen=True, eq=False)
class WordChecks:
    """[checked answers] Each one's mean agreement with the other annotators' answers."""

    item: Ints
    annotator: Ints
    agreement: Floats
    share: Floats

    def estimate(self, group: Ints, size: int) -> Estimate:
        return clustered_share(self.share * self.agreement, self.share, self.item, group, size)


class TextAssessment(Assessment):
    measure, vote = WORD_AGREEMENT, "most central answer"

    def __init__(self, consensus: Consensus, checks: WordChecks) -> None:
        self.consensus, self._checks = consensus, checks

    @property
    def checks(self) -> WordChecks:
        return self._checks


class TextCrowd(Crowd):
    def __init__(self, dataset: TextDataset) -> None:
        votes, self.words = dataset.evidence.votes, list(map(Vocabulary().words, dataset.said))
        share = np.ones(len(votes)) if votes.share is None else votes.share
        one, other, distance, length = AnswerPairs.of(self.words, votes.site)
        weight = share[other] * (votes.annotator[one] != votes.annotator[other])
        total, apart = (
            sums(one, len(votes), each) for each in (weight, weight * distance / length)
        )
        own = np.flatnonzero(total)
        agreement = 1 - apart[own] / total[own]
        self.answers = own
        self.checks = WordChecks(votes.site[own], votes.annotator[own], agreement, share[own])

    def coefficients(self, pairing: Pairing) -> Coefficients:
        """Alpha takes the edit distance for its metric, and chance from a sample of all pairs."""
        checks, bootstrap = self.checks, pairing.bootstrap
        parts = checks.share * checks.agreement, checks.share
        agreed, answers = (bootstrap.total(checks.item, each) for each in parts)
        agreement, chance = agreed / np.where(answers > 0, answers, np.nan), np.zeros(1)
        if (count := len(self.answers)) > 1:
            rng = np.random.default_rng(0)
            one = rng.integers(count, size=_CHANCE_PAIRS)
            other = (one + rng.integers(1, count, size=_CHANCE_PAIRS)) % count
            pairs = AnswerPairs.between(self.words, self.answers[one], self.answers[other])
            chance += (pairs.distance / pairs.length).mean()
        series = np.column_stack([coefficient(1 - agreement, chance), agreement])
        measures = ALPHA, WORD_AGREEMENT
        figures = bootstrap.figures(series, checks.item)
        return Coefficients(dict(zip(measures, figures, strict=True)), measures)

    def assess(self, consensus: Any, fits: Sequence[Fit[Any]]) -> TextAssessment:
        return TextAssessment(consensus, self.checks)


AGREEMENT: Agreement = TextCrowd
