"""What the fit says of each annotator, for the report and for selection."""

from functools import cache

import numpy as np

from crowdtk.data.evidence import Evidence
from crowdtk.models.accuracy import annotator_accuracy, confusion_matrices
from crowdtk.models.fit import AnnotatorEstimates
from crowdtk.numeric.arrays import Bools, Floats, Ints, located, normalised, sums
from crowdtk.tasks.classes.model.crowd import CrowdModel
from crowdtk.tasks.classes.model.settings import ClassSettings
from crowdtk.tasks.classes.model.votes import ClassVotes

_MODEL_WORTH = 20.0  # votes on each true label, beside the annotator's own
_MOST_ANSWERED = 0.95  # of the items; whoever answers more does not abstain
_LEAST_FIRINGS, _LEAST_KAPPA = 6, 0.2


def estimates(
    evidence: Evidence,
    votes: ClassVotes,
    crowd: CrowdModel,
    marginals: Floats,
    is_rule: Bools,
    settings: ClassSettings,
) -> AnnotatorEstimates:
    """They follow the final labels, which the vote and the experts may have moved."""
    accuracy = annotator_accuracy(evidence, marginals)

    @cache
    def counted() -> tuple[Floats, Floats]:
        counts = votes.responses.counts(marginals * (votes.voters > 1.5)[:, None])
        return counts, votes.responses.totals(counts)

    def log_table(pair: Ints) -> Floats:
        (annotator, given), (counts, totals) = np.divmod(pair, votes.n_labels), counted()
        table = np.exp(crowd.confusions(votes.n_annotators).log_table(annotator, given))
        seen, row = located(pair, votes.pair)
        table[seen] += counts[row] / _MODEL_WORTH
        logs: Floats = np.log(table / (1 + totals[annotator] / _MODEL_WORTH))
        return logs

    coverage = None
    if is_rule.any() or evidence.covers:
        coverage = evidence.covered & ~is_rule[:, None]
        coverage.ravel()[votes.pair] = True
    blocks = () if crowd.dependence is None else crowd.dependence.blocks()
    return AnnotatorEstimates(
        accuracy,
        confusion_matrices(
            accuracy, evidence, None if crowd.parameters.bias is None else log_table
        ),
        coverage,
        settings.error_correlation,
        tuple(block.members for block in blocks),
        lambda: normalised(marginals.astype(np.float64) ** crowd.design_effect(votes)[:, None]),
    )


def rules(votes: ClassVotes, marginals: Floats) -> Bools:
    """[annotators] Who keeps to a few labels, abstains elsewhere, and does better than guess.

    This only describes them. The model treats them as it treats everyone.
    """
    own, size = votes.votes, votes.n_annotators
    answered = sums(own.annotator, size, own.share)
    narrow: Bools = 2 * sums(votes.responses.annotator, size) <= votes.n_labels
    narrow &= (answered >= _LEAST_FIRINGS) & (answered < _MOST_ANSWERED * votes.answered.sum())
    if narrow.any():
        own = own.where(narrow[own.annotator])
        chance = normalised(marginals.sum(axis=0))[own.label]
        gain = marginals[own.site, own.label] - chance - _LEAST_KAPPA * (1 - chance)
        narrow &= sums(own.annotator, size, gain) > 0
    return narrow
