"""What an annotator's next answer is expected to settle.

Selection reads the fit's accuracies as a one-coin model. With probability c, their competence, an
annotator knows the true label y, and otherwise draws one from the labels' shares:

    P(answer a | y) = c [a = y] + (1 - c) shares[a]
"""

import numpy as np

from crowdtk.data.evidence import Evidence, Votes
from crowdtk.models.accuracy import shrunk_accuracy
from crowdtk.models.fit import AnnotatorEstimates
from crowdtk.numeric.arrays import Bools, Floats, Ints, sums

_UNKNOWN_COMPETENCE = 0.6  # of a crowd that has given no answers
_COMPETENCE_RANGE = 0.02, 0.95  # nobody's answer is worthless, and only an expert's is certain
_EXPERT_COMPETENCE = 0.999
_CHUNK = 1 << 16  # cells at once, so that the temporaries stay in the cache


def competence(
    evidence: Evidence, estimates: AnnotatorEstimates | None, shares: Floats, trusted: Bools
) -> Floats:
    """[annotators] Those who have no votes yet get the crowd's mean."""
    known = np.full(len(trusted), np.nan)
    if estimates is not None:
        voters = np.flatnonzero(np.bincount(evidence.votes.annotator))
        known[voters] = estimates.accuracy[voters]
        if not evidence.labels.has_spans:  # nobody marks a span by chance
            known = (known - _chance(evidence.votes, shares, len(known))) / (1 - shares @ shares)
    known = known.clip(*_COMPETENCE_RANGE)
    crowd = known[~trusted & ~np.isnan(known)]
    known[np.isnan(known)] = crowd.mean() if len(crowd) else _UNKNOWN_COMPETENCE
    return np.where(trusted, _EXPERT_COMPETENCE, known)


def _chance(votes: Votes, shares: Floats, n_annotators: int) -> Floats:
    """[annotators] The accuracy that their labels would have on random sites, as in Cohen's kappa.

    So one who always gives the commonest label has no competence. One who favours rare labels gets
    no credit for that, since the fit may take their answers as given. Like the fit's accuracy, it
    leaves out lone votes and is drawn toward the crowd's.
    """
    checked = votes.where(sums(votes.site, 0, votes.share)[votes.site] > 1.5)
    lucky = sums(checked.annotator, n_annotators, checked.weighted(shares[checked.label]))
    total = sums(checked.annotator, n_annotators, checked.share)
    usual = float(shares @ shares)
    return shrunk_accuracy(lucky, total, usual).clip(min=usual)


def resolved_share(
    marginals: Floats, shares: Floats, competence: Floats, site: Ints, annotator: Ints
) -> Floats:
    """The share of each site's Gini impurity that the annotator's answer should remove.

    Answer a moves the marginals q by c q[a] / P(a) (one_hot(a) - q), and the impurity falls by the
    expected square of that move. Unlike the expected rise of the highest probability, this is not
    zero where it would take two answers to change the label.
    """
    purity = np.einsum("ij,ij->i", marginals, marginals)[:, None]
    leverage = marginals**2 * (1 - 2 * marginals + purity) / (1 - purity)
    guesses = np.outer(1 - competence, shares)
    resolved, step = np.empty(len(site)), max(_CHUNK // marginals.shape[1], 1)
    for first in range(0, len(site), step):
        where, who = site[first : first + step], annotator[first : first + step]
        knows = competence[who]
        answer = marginals.take(where, axis=0) * knows[:, None] + guesses.take(who, axis=0)
        moves = np.einsum("ij->i", leverage.take(where, axis=0) / answer)
        resolved[first : first + step] = knows**2 * moves
    return resolved
