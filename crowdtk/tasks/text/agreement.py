"""How far answers in free text agree, word by word."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crowdtk.data.consensus import Consensus
from crowdtk.metrics.agreement.bootstrap import coefficient
from crowdtk.metrics.agreement.measures import ALPHA
from crowdtk.metrics.agreement.pairs import Pairing
from crowdtk.metrics.figures import Measure
from crowdtk.metrics.reliability.checks import ShareChecks
from crowdtk.models.fit import Fit
from crowdtk.numeric.arrays import sums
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


class TextAssessment(Assessment):
    measure, vote = WORD_AGREEMENT, "most central answer"

    def __init__(self, consensus: Consensus, checks: ShareChecks) -> None:
        self.consensus, self._checks = consensus, checks

    @property
    def checks(self) -> ShareChecks:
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
        self.checks = ShareChecks(votes.site[own], votes.annotator[own], agreement, share[own])

    def coefficients(self, pairing: Pairing) -> Coefficients:
        """Alpha takes the edit distance for its metric, and chance from a sample of all pairs."""
        checks, bootstrap = self.checks, pairing.bootstrap
        parts = checks.weight * checks.score, checks.weight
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
