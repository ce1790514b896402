"""Annotators with one accuracy each, for label sets too large for confusion matrices.

    P(given | true) = accuracy if given = true, else (1 - accuracy) / (labels - 1)

The likelihood is then a weighted vote, so its cost follows the votes and not the labels.
"""

from dataclasses import dataclass

import numpy as np

from crowdtk.models.accuracy import crowd_accuracy, shrunk_accuracy
from crowdtk.numeric.arrays import Floats, sums
from crowdtk.numeric.latent_classes import Observations
from crowdtk.tasks.classes.model.votes import ClassVotes, ResponseCounts


@dataclass(frozen=True, eq=False)
class OneCoin:
    """What a vote adds to the log odds of its label."""

    weight: Floats  # [annotators]
    usual_weight: float  # of a new annotator

    @classmethod
    def of(cls, seen: ResponseCounts) -> "OneCoin":
        """From `hits`."""
        right, total = seen.totals(seen.counts).T
        usual = crowd_accuracy(right.sum(), total.sum(), seen.n_labels)
        accuracy = np.append(shrunk_accuracy(right, total, usual), usual)
        weight = np.log(accuracy / (1 - accuracy) * max(seen.n_labels - 1, 1))
        return cls(weight[:-1], float(weight[-1]))

    def log_likelihood(self, votes: ClassVotes) -> Floats:
        """[items, labels] Up to a constant for each item."""
        return votes.tally(self._vote_weights(votes))

    def expect(
        self, votes: ClassVotes, observed: Observations, shares: Floats
    ) -> tuple[ResponseCounts, Floats, float]:
        """The E-step's `hits`, mass [labels] and log likelihood.

        The labels that an item was not given keep their prior odds, so they are summed as one.
        """
        (item, label, cell), n_items, logs = votes.cells, votes.shape[0], observed.log_factors
        exponents = votes.responses.incidence.data * (1 if votes.weights is None else votes.weights)
        score, top = sums(cell, len(item), exponents * self._vote_weights(votes)), np.zeros(n_items)
        np.maximum.at(top, item, score)
        prior, total = shares[label], np.ones(n_items)
        if logs is not None:
            factors = np.exp(logs - logs.max(axis=1, keepdims=True))
            prior, total = prior * factors[item, label], np.einsum("il,l->i", factors, shares)
        others = (total - sums(item, n_items, prior)).clip(min=0) * np.exp(-top)
        belief = prior * np.exp(score - top[item])
        total = np.maximum(others + sums(item, n_items, belief), np.finfo(np.float64).tiny)
        belief /= total[item]
        mass = sums(label, len(shares), belief * observed.weight[item])
        mass += shares * (observed.weight * others / total).sum()
        log_total = float((observed.weight * (top + np.log(total))).sum())
        return hits(votes, belief[cell], observed.weight), mass, log_total

    def _vote_weights(self, votes: ClassVotes) -> Floats:
        weight = np.append(self.weight, self.usual_weight)
        return weight[np.minimum(votes.votes.annotator, len(self.weight))]


def hits(votes: ClassVotes, right: Floats, item_weight: Floats) -> ResponseCounts:
    """How often each response was right and how often it was given, from `right` [votes]."""
    given = votes.responses.incidence
    response, weight = given.indices, given.data * item_weight[votes.votes.site]
    columns = [sums(response, len(votes.pair), each) for each in (right * weight, weight)]
    return ResponseCounts.of(votes, np.stack(columns, axis=1))
