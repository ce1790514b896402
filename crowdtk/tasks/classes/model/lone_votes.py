"""Whether votes that nobody has checked are noisy, as far as the text can tell.

A weak classifier disagrees with careful annotators where it is unsure. Noisy annotators disagree
with it even where it is sure, so the two predict the votes differently.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax, logsumexp

from crowdtk.models.accuracy import PRIOR_COMPETENCE
from crowdtk.numeric.arrays import Floats, normalised, sums
from crowdtk.tasks.classes.model.classifier import fit_scales
from crowdtk.tasks.classes.model.em import Em

_CAREFUL = 0.95  # not 1: now and then a text misleads even a sure classifier
_MARGIN = 5.0  # of log likelihood: odds of 150 to 1
_ENOUGH_OVERLAP = 100  # items; from here on, the second opinions judge the annotators


def look_noisy(em: Em, scores: Sequence[Floats], expected: Sequence[float]) -> bool:
    """Whether a noisy crowd explains the lone votes clearly better than a careful one.

    `scores` are held-out [items, labels], with their `expected` scales. Any second opinions have
    a veto, and the labels of a sole annotator are never in question.
    """
    votes = em.votes
    if em.overlap >= _ENOUGH_OVERLAP or len(np.unique(votes.responses.annotator)) < 2:
        return False
    voted, given = votes.n_votes > 0, votes.responses.given
    scores, n_labels = [each[voted] for each in scores], scores[0].shape[1]
    shares = normalised(sums(votes.votes.label, n_labels))

    def log_evidence(competence: float) -> Floats:
        """[voted items] The log probability of the votes."""
        knowing = competence * (given[:, None] == np.arange(n_labels))
        table = np.log(knowing + (1 - competence) * shares[given, None])
        likelihood = votes.constrained(votes.scores(table))[voted]
        scales, intercept = fit_scales(scores, expected, likelihood)
        prior = log_softmax(intercept + np.einsum("k,kil->il", scales, scores), axis=1)
        logs: Floats = logsumexp(prior + likelihood, axis=1)
        return logs

    gain, checked = log_evidence(PRIOR_COMPETENCE) - log_evidence(_CAREFUL), em.checked[voted]
    return bool(gain[~checked].sum() > _MARGIN and gain[checked].sum() > -_MARGIN)
