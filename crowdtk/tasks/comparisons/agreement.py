"""How far annotators agree on pairs, and how each stands to the others' leaderboard."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from crowdtk.metrics.agreement.bootstrap import coefficient
from crowdtk.metrics.agreement.measures import ALPHA
from crowdtk.metrics.agreement.pairs import Pairing
from crowdtk.metrics.figures import Estimate, Measure
from crowdtk.metrics.reliability.checks import ShareChecks, group_totals
from crowdtk.metrics.resampling import share
from crowdtk.metrics.sections import Section
from crowdtk.metrics.suspects import Profile, surely_poor
from crowdtk.models.fit import Fit
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct, keyed
from crowdtk.tasks.comparisons.battles import Battles
from crowdtk.tasks.comparisons.cells import EffectCells, people, prompts
from crowdtk.tasks.comparisons.data import ComparisonDataset
from crowdtk.tasks.comparisons.leaderboard import OptionValues
from crowdtk.tasks.comparisons.methods import bradley_terry
from crowdtk.tasks.comparisons.sections import leaderboard_sections
from crowdtk.tasks.interface.agreement import Agreement, Assessment, Coefficients, Crowd

SAME_WINNER = Measure(
    "raw_agreement",
    "raw agreement",
    "share",
    "is how often a second annotator decided the same pair on the same prompt in the same way",
)
CONCORDANCE = Measure(
    "concordance",
    "concordance",
    "share",
    "is how often they preferred the option that the other annotators' answers rank higher",
)
LEAN = Measure(
    "lean",
    "lean to the first",
    "points",
    "is how much more often they chose the first option than the two options' values explain",
)
TIES = Measure("ties", "ties", "share", "is how often they called a pair a tie")
_CLEAR_LEAN = 0.05


class ComparisonAssessment(Assessment):
    """It rests on plain Bradley-Terry, so that it is the same whatever the method."""

    consensus: OptionValues
    measure, vote = CONCORDANCE, "win rate"

    def __init__(self, consensus: OptionValues) -> None:
        self.consensus, dataset = consensus, consensus.dataset
        self._plain = bradley_terry(Battles(dataset, {}), 0)
        self._pairs = self._plain.battles.pairs

    @cached_property
    def _gap(self) -> Floats:
        """[pairs] By the values without that annotator; NaN where nobody else tells."""
        dataset = self.consensus.dataset
        cells = EffectCells.by_option(dataset, people(dataset))
        own = (np.append(cells.totals(each), 0)[cells.of] for each in self._plain.by_slot)
        return self._plain.gaps_without(*own)

    @cached_property
    def _is_checked(self) -> Bools:
        is_checked: Bools = np.isfinite(self._gap) & (self._pairs.won != 0.5)
        return is_checked

    @cached_property
    def checks(self) -> ShareChecks:
        hit = (1 + np.sign(self._gap) * np.sign(self._pairs.won - 0.5)) / 2
        return self._checks(hit, self._is_checked)

    def checked(self) -> Ints:
        dataset, answers = self.consensus.dataset, distinct(self._pairs.answer[self._is_checked])[0]
        return np.bincount(dataset.annotator[answers], minlength=len(dataset.annotators))

    def traits(self) -> Mapping[Measure, Estimate]:
        pairs, size, found = self._pairs, len(self.consensus.dataset.annotators), {}
        if pairs.is_shown.any():
            first = self._checks(pairs.won, pairs.is_shown)
            due = self._checks(expit(self._plain.residuals.odds), pairs.is_shown)
            observed, expected = (each.estimate(each.annotator, size) for each in (first, due))
            found[LEAN] = Estimate(*(each - expected.value for each in observed))
        if (is_tie := pairs.won == 0.5).any():
            ties = self._checks(1.0 * is_tie, np.ones(len(pairs), bool))
            found[TIES] = ties.estimate(ties.annotator, size)
        return found

    def tendencies(self, people: Sequence[Profile]) -> list[list[str]]:
        leans = ((each.get(LEAN.name) or {}).get("interval") or (0, 0) for each in people)
        return [
            ["favours the first"] * (low > _CLEAR_LEAN)
            + ["favours the second"] * (high < -_CLEAR_LEAN)
            for low, high in leans
        ]

    def spam_evidence(self, people: Sequence[Profile]) -> Sequence[Sequence[str]]:
        return surely_poor(people, self.measure, guessing=[0.5] * len(people))

    def changes(self, vote: OptionValues) -> Ints:
        return (self.consensus.rank != vote.rank).astype(np.int64)

    def sections(self) -> Sequence[Section]:
        return list(leaderboard_sections(self.consensus))

    def _checks(self, hit: Floats, keep: Bools) -> ShareChecks:
        dataset, answer = self.consensus.dataset, self._pairs.answer[keep]
        weight = self._pairs.weight[keep]
        return ShareChecks(dataset.item[answer], dataset.annotator[answer], hit[keep], weight)


class ComparisonCrowd(Crowd):
    def __init__(self, dataset: ComparisonDataset) -> None:
        self.dataset = dataset

    def coefficients(self, pairing: Pairing) -> Coefficients:
        """Answers that name no prompt meet on their pair alone.

        Which option of a pair comes first is arbitrary, so chance gives both the same share.
        """
        dataset, bootstrap = self.dataset, pairing.bootstrap
        pairs = Battles(dataset, {}).pairs
        answer, weight = pairs.answer, pairs.weight
        low, high = np.minimum(pairs.left, pairs.right), np.maximum(pairs.left, pairs.right)
        site = _joint(prompts(dataset)[answer] + 1, _joint(low, high))
        outcome = (2 * np.where(pairs.left == low, pairs.won, 1 - pairs.won)).astype(np.int64)
        whose = people(dataset)[answer]
        voter = _joint(site, np.where(whose < 0, len(dataset.annotators) + answer, whose))
        others, alike = (
            group_totals(wide, weight) - group_totals(own, weight)
            for wide, own in ((site, voter), (3 * site + outcome, 3 * voter + outcome))
        )
        weight = np.where(others > 1e-9, weight, 0)
        item_of_site = np.zeros(len(site), np.int64)
        item_of_site[site] = dataset.item[answer]
        item, parts = item_of_site[site], (1, share(alike, others), outcome == 1)
        total, agreed, tied = (bootstrap.total(item, weight * each) for each in parts)
        agreed, tied = (each / np.where(total > 0, total, np.nan) for each in (agreed, tied))
        alpha = coefficient(1 - agreed, 1 - tied**2 - (1 - tied) ** 2 / 2)
        figures = bootstrap.figures(np.column_stack([alpha, agreed]), item[weight > 0])
        measures = ALPHA, SAME_WINNER
        notes = [] if weight.any() else ["No two annotators compared one pair on one prompt."]
        return Coefficients(dict(zip(measures, figures, strict=True)), measures, notes)

    def assess(self, consensus: Any, fits: Sequence[Fit[Any]]) -> ComparisonAssessment:
        return ComparisonAssessment(consensus)


def _joint(one: Ints, other: Ints) -> Ints:
    return distinct(keyed(one, other))[1]


AGREEMENT: Agreement = ComparisonCrowd
