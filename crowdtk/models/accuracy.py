"""How often annotators are right, given what a fit believes of the labels."""

from collections.abc import Callable

import numpy as np

from crowdtk.data.evidence import Evidence
from crowdtk.numeric.arrays import Floats, Ints, normalised, sums

PRIOR_COMPETENCE = 0.75  # how often a crowd of which nothing is known does better than guess

_CROWD_PRIOR = 30.0  # votes, for PRIOR_COMPETENCE
_SKILL_PRIOR = 6.0  # votes, for an annotator's being as accurate as the crowd
_EXPERT_ACCURACY = 0.99


def crowd_accuracy(right: float, total: float, n_labels: int) -> float:
    """The share of all votes that are right, lucky guesses included."""
    usual = PRIOR_COMPETENCE + (1 - PRIOR_COMPETENCE) / max(n_labels, 2)
    return float((right + _CROWD_PRIOR * usual) / (total + _CROWD_PRIOR))


def shrunk_accuracy(right: Floats, total: Floats, usual: float | Floats) -> Floats:
    """[annotators] Each one's share of right votes, drawn toward the crowd's."""
    accuracy: Floats = (right + _SKILL_PRIOR * usual) / (total + _SKILL_PRIOR)
    return accuracy


def annotator_accuracy(evidence: Evidence, marginals: Floats) -> Floats:
    """[annotators] The expected share of right votes; for spans, on the tokens of true spans.

    A lone vote agrees with itself, so it is left out.
    """
    votes, size, (n_sites, n_labels) = evidence.votes, len(evidence.annotators), marginals.shape
    site, annotator = votes.site.astype(np.intp), votes.annotator.astype(np.intp)
    hit = np.ravel(marginals).take(site * n_labels + votes.label)
    weight = (sums(site, n_sites, votes.share) > 1.5).astype(np.float64)
    if not weight.all():
        hit *= weight[site]
    if (outside := evidence.labels.outside) is not None:
        hit *= votes.label != outside
        weight *= 1 - marginals[:, outside]
    right = sums(annotator, size, votes.weighted(hit))
    total = sums(annotator, size, votes.weighted(None if (weight == 1).all() else weight[site]))
    crowd = ~evidence.trusted
    accuracy = shrunk_accuracy(
        right, total, crowd_accuracy(right[crowd].sum(), total[crowd].sum(), n_labels)
    )
    return np.where(crowd, accuracy, _EXPERT_ACCURACY)


def confusion_matrices(
    accuracy: Floats, evidence: Evidence, log_table: Callable[[Ints], Floats] | None = None
) -> Callable[[Ints], Floats]:
    """`AnnotatorEstimates.confusion`. Without a `log_table` of pairs, and for experts, errors are
    spread evenly."""
    n_labels = len(evidence.labels)

    def confusion(chosen: Ints) -> Floats:
        own = accuracy[chosen, None, None]
        matrices = np.where(np.eye(n_labels), own, (1 - own) / max(n_labels - 1, 1))
        if log_table is not None:
            crowd = ~evidence.trusted[chosen]
            who, row = np.unique(np.asarray(chosen)[crowd], return_inverse=True)
            table = log_table(
                (who[:, None].astype(np.int64) * n_labels + np.arange(n_labels)).ravel()
            )
            matrices[crowd] = np.exp(table).reshape(-1, n_labels, n_labels).swapaxes(1, 2)[row]
        return normalised(matrices)

    return confusion
