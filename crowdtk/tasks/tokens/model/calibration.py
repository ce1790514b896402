"""Confidences that allow for the mistakes that a crowd shares.

The model takes annotators to err independently. People don't: a phrase that one finds hard, all
do, and the posterior is then far too sure. So the fit measures how much the annotators' hits on
the consensus go together. In that measure, where there are votes,

    confidence = (1 - vote_share) * P(label | (1 - flattening) * log weights) + vote_share * share

where `share` is that of the weighted votes which agree. A crowd that often misses its consensus,
and misses it together, can also be wrong as a whole. So only a part, `reliance`, of what a span's
confidence has above `PIVOT` is kept. That changes no decision at a threshold below the pivot.
"""

from dataclasses import dataclass

import numpy as np

from crowdtk.data.evidence import Evidence
from crowdtk.data.labels import Spans
from crowdtk.numeric.arrays import Floats, Ints, distinct, normalised, sums
from crowdtk.numeric.chain import forward_backward
from crowdtk.tasks.tokens.model.coverage import WEAK_SILENCE
from crowdtk.tasks.tokens.model.lattice import Lattice
from crowdtk.tasks.tokens.model.observations import ObservedBatch
from crowdtk.tasks.tokens.model.span_probabilities import span_keys, span_probabilities
from crowdtk.tasks.tokens.model.vote import vote_weights

# At a shared error rate of 1. They were chosen for the calibration error on the real crowds.
FLATTENING, VOTE_SHARE, _DISTRUST = 0.4, 0.3, 0.4
PIVOT = 0.4

_USUAL_CORRELATION = 0.1  # real crowds show this or more, and it is a rate of 1
_USUAL_PRIOR = 20.0  # pseudo-answers that show the usual correlation
_LEAST_VOTERS = 4  # among fewer, the consensus is too much each one's own doing to judge them by


@dataclass(frozen=True)
class SpanCalibration:
    flattening: float = 0.0
    vote_share: float = 0.0
    reliance: float = 1.0


class Confidence:
    """The calibrated probabilities of one batch's labels and spans."""

    def __init__(
        self,
        part: ObservedBatch,
        evidence: Evidence,
        scores: Floats,
        transitions: Floats,
        calibration: SpanCalibration,
    ) -> None:
        corpus = part.corpus
        self.part, self.evidence, self._reliance = part, evidence, calibration.reliance
        self.chain = self.flattened = forward_backward(scores, transitions, corpus.starts)
        self.voters = sums(evidence.votes.site, corpus.n_sites, evidence.votes.share).round(4)
        if calibration.flattening and len(evidence.votes):
            weight = 1 - calibration.flattening
            self.flattened = forward_backward(weight * scores, weight * transitions, corpus.starts)
        # A lone vote always agrees with itself, so its share says nothing.
        self.vote_share = calibration.vote_share * (self.voters > 1)
        self.counts = part.counts(evidence) if len(evidence.votes) else None

    def marginals(self) -> Floats:
        """[sites, labels]"""
        by_label = Lattice(self.evidence.labels).by_label
        if self.counts is None:
            return by_label(self.chain.marginals)
        voted = self.voters[:, None] > 0
        model = by_label(np.where(voted, self.flattened.marginals, self.chain.marginals))
        model += self.vote_share[:, None] * (normalised(self.counts) - model)
        return model

    def of(self, spans: Spans) -> Floats:
        corpus, labels = self.part.corpus, self.evidence.labels
        model = span_probabilities(corpus, labels, self.chain, spans)
        if self.counts is None:
            return model
        flattened = span_probabilities(corpus, labels, self.flattened, spans)
        model = np.where(self.voters[spans.start] > 0, flattened, model)
        total = self.counts.sum(axis=1)[spans.start]
        share = np.divide(self._support(spans), total, out=np.zeros(len(total)), where=total > 0)
        confidence: Floats = model + self.vote_share[spans.start] * (share - model)
        is_crowds = (self.voters > 0) & ~self.part.checked
        excess = np.maximum(confidence - PIVOT, 0) * is_crowds[spans.start]
        return confidence - (1 - self._reliance) * excess

    def _support(self, spans: Spans) -> Floats:
        """The weight of the annotators who marked each span exactly."""
        corpus, votes = self.part.corpus, self.evidence.votes
        first = self.evidence.labels.spans(votes.label, votes.opens(corpus)).start
        weights = vote_weights(votes, self.part.family)[first]
        keys = [
            span_keys(each, corpus.n_sites) for each in (self.evidence.marked(corpus)[0], spans)
        ]
        _, index = np.unique(np.concatenate(keys), return_inverse=True)
        return sums(index[: len(first)], len(index), weights)[index[len(first) :]]


def consensus_hits(part: ObservedBatch, best: Ints) -> Floats:
    """[3, votes] The site and author of each vote on `best`'s decisions, and how far it agrees."""
    corpus, crowd = part.corpus, part.crowd
    votes, labels = crowd.votes, crowd.labels
    hit, judged = votes.label == best[votes.site], np.ones(len(votes), bool)
    if labels.has_spans:
        spans = (crowd.marked(corpus)[0], labels.spans(best, corpus.opens))
        first = labels.spans(votes.label, votes.opens(corpus)).start
        hit, judged = np.zeros(len(votes), bool), labels.begins[best[votes.site]]
        # Missing a span says nothing of someone who was not looking for it.
        kind = labels.type_of[best[votes.site[judged]]]
        judged[judged] = part.coverage.against[votes.annotator[judged], kind] >= WEAK_SILENCE
        given, agreed = (span_keys(each, corpus.n_sites) for each in spans)
        hit[first] = np.isin(given, agreed)
    own, size = votes.where(judged), len(crowd.annotators)
    keys, answers = distinct(own.site.astype(np.int64) * size + own.annotator)  # repeats are one
    site, who = np.divmod(keys, size)
    return np.array([site + part.sites.start, who, sums(answers, 0, own.weighted(hit[judged]))])


def learn_calibration(hits: Floats) -> tuple[SpanCalibration, float]:
    """And the shared error rate: from 0, where the `consensus_hits` are independent, to 1."""
    (site, who), hit = hits[:2].astype(np.int64), hits[2]
    surprise = hit - sums(who, 0, hit)[who] / sums(who, 0)[who]
    voters, total, squares = (sums(site, 0, each) for each in (None, surprise, surprise**2))
    enough = voters >= _LEAST_VOTERS
    shared = ((total**2 - squares)[enough] / (voters[enough] - 1)).sum()
    correlation = (shared + _USUAL_PRIOR * _USUAL_CORRELATION) / (
        squares[enough].sum() + _USUAL_PRIOR
    )
    sharing = float(np.clip(correlation / _USUAL_CORRELATION, 0, 2))
    rate, missed = min(sharing, 1), float(np.sum(1 - hit) + 1) / (len(hit) + 4)
    reliance = 1 - _DISTRUST * sharing * missed
    return SpanCalibration(FLATTENING * rate, VOTE_SHARE * rate, reliance), rate
