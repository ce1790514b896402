"""Soft labels: the shares in which annotators would answer each item.

An item's own shares are drawn from a Dirichlet around the usual answers to items of its label:

    shares = Σ over labels of P(label) * (concentration * usual[label] + the item's votes)
             / (concentration + the number of votes)

The concentration is the one under which each vote best predicts the item's later ones.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln, logsumexp

from crowdtk.data.evidence import Evidence
from crowdtk.models.confusion import incidence
from crowdtk.numeric.arrays import Bools, Floats, Ints, normalised, sums
from crowdtk.numeric.latent_classes import softmax_in_place

_CONCENTRATIONS = 2.0 ** np.arange(-2, 7.5, 0.5)
_SAMPLE_CELLS = 200_000  # items times labels, from which the concentration is learned


def soft_labels(evidence: Evidence, best: Ints, marginals: Floats | None = None) -> Floats:
    """[items, labels] From the crowd's votes and a consensus on them.

    The consensus's `marginals` know the annotators, and the Dirichlet knows how a label's votes
    scatter. P(label) is the geometric mean of the two.
    """
    votes, shape = evidence.without_experts().votes, (len(best), len(evidence.labels))
    weights = np.ones(len(votes)) if votes.share is None else votes.share
    counts = csr_array((weights, (votes.site, votes.label)), shape)
    n_votes = sums(votes.site, len(best), weights)
    voted: Bools = n_votes > 0
    met = (incidence(best, np.arange(len(best)), shape[::-1]) @ counts).toarray()
    # A label that nobody gave is taken to be answered with itself.
    usual = normalised(met + 1 / shape[1] + np.eye(shape[1]))
    log_prior = np.log(normalised(sums(best[voted], shape[1]) + 1))
    concentration = _concentration(counts[np.flatnonzero(voted)], usual, log_prior)

    scores = _log_likelihood(counts, concentration * usual)
    scores += log_prior
    if marginals is not None:
        stated = np.log(marginals.clip(min=1e-300))
        scores[~voted] = stated[~voted]
        scores = (scores + stated) / 2
    shares: Floats = softmax_in_place(scores) @ (concentration * usual)
    cells = counts.tocoo()
    shares[cells.row, cells.col] += cells.data
    shares /= (concentration + n_votes)[:, None]
    return shares


def _concentration(counts: csr_array, usual: Floats, log_prior: Floats) -> float:
    """The likeliest. The items are sampled in the order of their counts, not of their rows."""
    order = np.argsort(counts @ np.sin(1.0 + np.arange(len(usual))))
    sample = counts[order[:: counts.shape[0] * len(usual) // _SAMPLE_CELLS + 1]]
    n_votes = sample.sum(axis=1)
    if not (n_votes > 1.5).any():  # no vote is left to predict
        return float(len(usual))

    def log_evidence(concentration: float) -> float:
        by_item = logsumexp(_log_likelihood(sample, concentration * usual) + log_prior, axis=1)
        return float((by_item + gammaln(concentration) - gammaln(concentration + n_votes)).sum())

    return float(max(_CONCENTRATIONS, key=log_evidence))


def _log_likelihood(counts: csr_array, dirichlets: Floats) -> Floats:
    """[items, true label] Of the counts, without the terms that all true labels share."""
    values, value = np.unique(counts.data, return_inverse=True)
    kinds, kind = np.unique(value * len(dirichlets) + counts.indices, return_inverse=True)
    count, label = np.divmod(kinds, len(dirichlets))
    prior = dirichlets.T[label]
    table = gammaln(prior + values[count, None]) - gammaln(prior)
    rows = csr_array((np.ones(len(kind)), kind, counts.indptr), (counts.shape[0], len(kinds)))
    logs: Floats = rows @ table
    return logs
