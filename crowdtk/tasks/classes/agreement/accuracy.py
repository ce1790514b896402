"""Accuracy on classes and plain tags."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from crowdtk.data.evidence import Evidence
from crowdtk.data.posterior import Posterior
from crowdtk.metrics.figures import Estimate, Measure
from crowdtk.metrics.reliability.checks import (
    MOST_LOG_ODDS,
    PRIOR_VOTES,
    Checked,
    group_totals,
    wilson,
)
from crowdtk.metrics.roles import Roles
from crowdtk.numeric.arrays import Floats, Ints, distinct, sums

ACCURACY = Measure("accuracy", "accuracy", "share")
_ROUNDS = 2  # of weighing the others anew; more would drift from the method's consensus
_NEWTON_STEPS = 8
_SHRINKAGE_VOTES = 4.0  # pull the precision of one label toward what the accuracy implies
_EXPERT_ODDS = 1e3
_LEAST_DOUBT = 1e-6  # of a posterior, whose log odds must be finite


@dataclass(frozen=True, eq=False)
class LabelChecks:
    """What the other annotators' votes say about each class or tag that was given."""

    item: Ints  # [checked votes]
    annotator: Ints
    label: Ints
    weight: Floats
    ratio: Floats  # P(the others' votes | this vote is right) / P(the others' votes | it is wrong)
    agrees: Floats  # the share of the others who gave the same label
    shares: Floats  # [labels] of the true labels

    @classmethod
    def of(
        cls, evidence: Evidence, posterior: Posterior, item_of: Ints, roles: Roles
    ) -> "LabelChecks":
        """Among independent annotators, the others' votes are weighed afresh, starting from the
        consensus. A fit that met experts, rules or shared mistakes knows more than that would show,
        so there each vote's likelihood ratio is divided out of the fit's own posterior.
        """
        n_labels, checked = len(evidence.labels), Checked.of(evidence.votes, roles.family)
        votes = checked.votes
        cell = distinct(votes.site.astype(np.int64) * n_labels + votes.label)[1]
        who, cell_votes = votes.annotator, group_totals(cell, checked.weight)
        knows_more = evidence.panel.trusted.any() or roles.covers is not None or roles.blocks
        if roles.accuracy is not None and knows_more:
            marginals = posterior.marginals if roles.untempered is None else roles.untempered
            believed = marginals[votes.site, votes.label].astype(np.float64)
            right = np.clip(believed, _LEAST_DOUBT, 1 - _LEAST_DOUBT)
            weight, shares = _weights(evidence, checked, right, cell_votes, roles.accuracy)
            odds = np.exp(logit(right) - weight)
        else:
            right = (posterior.best[votes.site] == votes.label).astype(np.float64)
            # Between two who differ the consensus must choose, but that says little about either.
            voters = group_totals(votes.site, checked.weight).round()
            right[(voters == 2) & (cell_votes <= 1)] = 0.5
            for _ in range(_ROUNDS):
                accuracy = _smoothed_mean(who, len(evidence.annotators), right, checked.weight)
                weight, shares = _weights(evidence, checked, right, cell_votes, accuracy)
                odds = _odds_without_own(checked, weight * checked.share, cell, shares)
                right = expit(np.log(odds) + weight)
        ratio = odds * np.exp(-logit(shares))[votes.label]
        alike = distinct(checked.kin.astype(np.int64) * n_labels + votes.label)[1]
        seconding = group_totals(cell, checked.share) - group_totals(alike, checked.share)
        agrees = seconding / checked.of_others(checked.share)
        return cls(item_of[votes.site], who, votes.label, checked.weight, ratio, agrees, shares)

    def estimate(self, group: Ints, size: int) -> Estimate:
        """The share of right votes that best explains what the others said on the same sites.

        It maximises sum(log(accuracy * ratio + 1 - accuracy)). Unlike a count of agreements, this
        allows for the others' own mistakes.
        """
        n_labels, count = len(self.shares), sums(group, size, self.weight)
        responses, response = distinct(group.astype(np.int64) * n_labels + self.label)
        (owner, label), uses = np.divmod(responses, n_labels), sums(response, 0, self.weight)
        # Where nearly every label is the same, the ratios say little, and plain agreement decides.
        prior = _smoothed_mean(group, size, self.agrees, self.weight)
        pooled, information = self._mixture_share(group, prior, 2 * PRIOR_VOTES)
        # A rare label is more often wrong, and tells more, so each label needs a share of its own.
        expected = _implied_precision(pooled[owner], uses / (count[owner] + 1), self.shares[label])
        precision, _ = self._mixture_share(response, expected, _SHRINKAGE_VOTES)
        value = sums(owner, size, uses * precision) / np.maximum(count, 1)
        return wilson(value, np.minimum(information * value * (1 - value), count), count > 0)

    def _mixture_share(self, group: Ints, prior: Floats, votes: float) -> tuple[Floats, Floats]:
        """Each group's likeliest share of right votes, by Newton's method, and the curvature there.

        The prior is worth so many `votes`.
        """
        size, excess, share = len(prior), self.ratio - 1, prior
        for _ in range(_NEWTON_STEPS):
            slopes = excess / (1 + share[group] * excess)
            weighted = self.weight * slopes
            for_right, for_wrong = votes * prior / share, votes * (1 - prior) / (1 - share)
            slope = sums(group, size, weighted) + for_right - for_wrong
            curvature = sums(group, size, weighted * slopes)
            curvature += for_right / share + for_wrong / (1 - share)
            share = np.clip(share + slope / curvature, share / 4, (3 + share) / 4)
        return share, curvature


def _smoothed_mean(group: Ints, size: int, right: Floats, weight: Floats) -> Floats:
    hits, count = sums(group, size, weight * right), sums(group, size, weight)
    return (hits + PRIOR_VOTES) / (count + 2 * PRIOR_VOTES)


def _weights(
    evidence: Evidence, checked: Checked, right: Floats, cell_votes: Floats, accuracy: Floats
) -> tuple[Floats, Floats]:
    """[votes] The log likelihood ratio of each for its label, and [labels] the true shares.

    `right` is the chance that a vote is right, and `cell_votes` counts the votes like it on its
    site. A response is an annotator and a label that they gave.
    """
    votes, own, _ = checked
    n_labels, who = len(evidence.labels), votes.annotator
    shares = sums(votes.label, n_labels, own * right / cell_votes) + PRIOR_VOTES
    shares /= shares.sum() + (n_labels == 1) * PRIOR_VOTES  # A lone label can still be wrong.
    response = distinct(who.astype(np.int64) * n_labels + votes.label)[1]
    uses, count = group_totals(response, own), group_totals(who, own)
    expected = _implied_precision(accuracy[who], uses / (count + 1), shares[votes.label])
    hits = group_totals(response, own * right) - own * right + _SHRINKAGE_VOTES * expected
    weight = logit(hits / (uses - own + _SHRINKAGE_VOTES)) - logit(shares)[votes.label]
    weight[evidence.panel.trusted[who]] = np.log(_EXPERT_ODDS * n_labels)
    return weight, shares


def _implied_precision(accuracy: Floats, use: Floats, share: Floats) -> Floats:
    """The accuracy, but lower for a label that is given more often than it is true."""
    return accuracy * np.minimum(share / use, 1)


def _odds_without_own(checked: Checked, weight: Floats, cell: Ints, shares: Floats) -> Floats:
    """[votes] The odds of each vote's label, from the label shares and the others' votes.

    Each vote multiplies its label's probability by exp(weight).
    """
    votes, _, kin = checked
    site, share, cell_votes = votes.site, shares[votes.label], np.bincount(cell)[cell]
    score = group_totals(cell, weight)
    top = np.zeros(site.max(initial=-1) + 1)
    np.maximum.at(top, site, score)
    mass = share * np.exp(np.maximum(score - top[site], -MOST_LOG_ODDS))
    unvoted = np.maximum(1 - sums(site, 0, share / cell_votes), 0)
    unvoted *= np.exp(-np.minimum(top, MOST_LOG_ODDS))
    rivals = (np.bincount(site, mass / cell_votes) + unvoted)[site] - mass
    if (checked.share < 1).any():  # Relatives' votes for this label and for its rivals go too.
        alike = distinct(kin.astype(np.int64) * len(shares) + votes.label)[1]
        weight = group_totals(alike, weight)
        added = mass * -np.expm1(-weight)
        rivals -= group_totals(kin, added / np.bincount(alike)[alike]) - added
    odds: Floats = mass * np.exp(-weight) / np.maximum(rivals, np.exp(-MOST_LOG_ODDS))
    return odds
