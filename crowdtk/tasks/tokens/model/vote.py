"""The vote, where EM starts, and the scores that tie a fit to it."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.labels import LabelSet
from crowdtk.models.shared_errors import family_weights
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.numeric.chain import RULED_OUT, restricted, viterbi
from crowdtk.tasks.tokens.model.coverage import Coverage

_BOUNDARY_WEIGHT = 0.1  # of a vote for B or I, beside the vote for its type
_NUDGE = 1e-6  # a tie between B and I continues the span
UNANIMITY = 1.5  # log odds for each annotator who confirms an undisputed label other than O
UNANIMOUS_VOTERS = 3  # the most who count
_HALVED_AT = 100  # tokens in spans
_TAGS_PER_SPAN = 5  # plain tags teach less each: most are easy


def vote_weights(votes: Votes, family: Ints) -> Floats:
    """[votes] A family has the weight of one annotator, and so have one's repeated answers."""
    return family_weights(votes, family) * (1 if votes.share is None else votes.share)


def weighted_counts(evidence: Evidence, n_sites: int, coverage: Coverage, family: Ints) -> Floats:
    """[sites, labels] Votes, of which an O counts by its weight against the leading type."""
    votes, labels = evidence.votes, evidence.labels
    weights = family_weights(votes, family)
    if labels.outside is not None and labels.types:
        silent = votes.label == labels.outside
        marks = votes.where(~silent)
        cells = (marks.site, labels.type_of[marks.label])
        by_type = csr_array((weights[~silent], cells), (n_sites, len(labels.types))).toarray()
        contested = np.flatnonzero(silent & by_type.any(axis=1)[votes.site])
        rival = by_type.argmax(axis=1)[votes.site[contested]]
        weights[contested] *= coverage.against[votes.annotator[contested], rival]
    return evidence.counts(n_sites, weights)


def winners(corpus: Corpus, labels: LabelSet, counts: Floats) -> Ints:
    """[sites] The vote on each token's type, and then on its boundary."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    if labels.has_spans and not labels.covering:
        by_type = shares[:, labels.begin_of] + shares[:, labels.inside_of]
        shares[:, 1:] *= _BOUNDARY_WEIGHT + _NUDGE * labels.continues[1:]
        shares[:, 1:] += by_type[:, labels.type_of[1:]]
    return viterbi(shares, restricted(0.0, labels.legal), corpus.starts)


def candidates(counts: Floats, min_votes: int) -> Bools:
    """[sites, labels] The labels with `min_votes` votes, or else those with the most."""
    kept: Bools = counts >= np.minimum(counts.max(axis=1, keepdims=True), min_votes)
    return kept


@dataclass(frozen=True)
class Anchor:
    """Scores that come straight from the vote, and that no annotator model learns.

    A label gains `weight` times its share of the votes, and `unanimity` for each annotator after
    the first who confirms it undisputed. Continuing a span is weak evidence per token, so the text
    could otherwise cut up a span of a rare type. `min_votes` is the paper's pruning.
    """

    weight: float
    unanimity: float
    unanimous_voters: int
    min_votes: int

    @classmethod
    def of(cls, weight: float, min_votes: int, labels: LabelSet, vote: Ints) -> "Anchor":
        """A few sentences teach a model little, so the weight is full there and fades with size."""
        decisions = np.count_nonzero(vote) if labels.has_spans else len(vote) / _TAGS_PER_SPAN
        faded = float(weight * _HALVED_AT / (_HALVED_AT + decisions))
        return cls(faded, UNANIMITY if weight else 0.0, UNANIMOUS_VOTERS, min_votes)

    def scores(self, counts: Floats, labels: LabelSet) -> Floats:
        """[sites, labels]"""
        voters = counts.sum(axis=1, keepdims=True)
        scores: Floats = counts * (self.weight / np.where(voters > 0, voters, 1))
        if self.unanimity:
            agreed = (counts == voters) & (labels.type_of >= 0)
            scores += self.unanimity * np.clip(voters - 1, 0, self.unanimous_voters) * agreed
        if self.min_votes:
            scores[~candidates(counts, self.min_votes)] = RULED_OUT
        return scores
