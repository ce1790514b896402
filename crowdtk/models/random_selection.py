"""`rs`: one annotator at random for each item, the Sembler paper's lowest baseline."""

from dataclasses import dataclass

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.data.posterior import Posterior
from crowdtk.models.decisions import legalised
from crowdtk.models.fit import Fit
from crowdtk.numeric.arrays import distinct, normalised


@dataclass(frozen=True)
class RandomSelectionSettings:
    """One annotator at random. It has no settings but the seed."""


def fit(
    corpus: Corpus, evidence: Evidence, settings: RandomSelectionSettings, rng: np.random.Generator
) -> Fit:
    """Shuffle each item's annotators; a site takes the vote of the first who saw it.

    Confidences are the shares of all votes that agree with the chosen ones.
    """
    evidence = evidence.overruled(corpus.n_sites)
    votes = evidence.votes
    place = corpus.hash_rank[corpus.item_of[votes.site]]
    answers, answer = distinct(place * len(evidence.annotators) + votes.annotator)
    rank = rng.permutation(len(answers))[answer]
    first = np.full(corpus.n_sites, len(votes))
    np.minimum.at(first, votes.site, rank)
    chosen = votes.where(rank == first[votes.site])
    best = np.zeros(corpus.n_sites, np.int32)
    best[chosen.site] = chosen.label
    shares = normalised(evidence.counts(corpus.n_sites))
    posterior = Posterior(shares, best, evidence.voted(corpus.n_sites))
    return Fit(legalised(corpus, evidence.labels, posterior))
