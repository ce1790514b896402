"""From one batch's posterior chain to labels and confidences."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from crowdtk.data.labels import LabelSet, Spans
from crowdtk.data.posterior import Posterior
from crowdtk.models.decisions import decide, legalised
from crowdtk.models.experts import obey_experts
from crowdtk.numeric.arrays import Bools, Floats, Ints, normalised
from crowdtk.numeric.chain import forward_backward, viterbi
from crowdtk.numeric.intervals import best_intervals
from crowdtk.tasks.tokens.model.calibration import Confidence, SpanCalibration
from crowdtk.tasks.tokens.model.lattice import Lattice
from crowdtk.tasks.tokens.model.observations import ObservedBatch
from crowdtk.tasks.tokens.model.recalibration import (
    Recalibration,
    find_candidates,
    token_marginals,
)
from crowdtk.tasks.tokens.model.span_probabilities import likely_spans, span_keys

Decode = Literal["spans", "path", "crf"]

LEAST_THRESHOLD = 0.2  # that a fit chooses
_SHARE_OF_F1 = 0.4  # it would be a half if the fit did not overrate its own F1


@dataclass(frozen=True, eq=False)
class Fallback:
    """The vote stands wherever it or the fit gives one of these types.

    A fit has one only for a sole annotator, whose tags stand while the fit says how sure it is of
    them. Models of format 2 also have one where their fit strayed far from the vote.
    """

    types: Bools
    sole_annotator: bool

    def sites(self, labels: LabelSet, voters: Floats, vote: Ints, best: Ints) -> Bools:
        """[sites] Where `vote` replaces `best`."""
        flagged = np.append(self.types, self.types.all())[labels.type_of]
        eligible = voters == 1 if self.sole_annotator else voters > 0
        replaced: Bools = eligible & (flagged[vote] | flagged[best])
        return replaced


@dataclass(frozen=True, eq=False)
class Decoder:
    """Chooses the spans that most exceed `threshold` in total, or else the likeliest path."""

    decode: Decode
    threshold: float
    calibration: SpanCalibration = field(default_factory=SpanCalibration)
    recalibration: Recalibration | None = None
    fallback: Fallback | None = None

    def __call__(
        self, part: ObservedBatch, scores: Floats, transitions: Floats, text: Floats, settled: Bools
    ) -> Posterior:
        """`scores` are over states, and the `text` scores among them over labels.

        Experts, their corrections or word labels have decided the sites that are `settled`.
        """
        corpus, labels = part.corpus, part.evidence.labels
        lattice, known = Lattice(labels), np.ones(corpus.n_sites, bool)
        fit = Confidence(part, part.overruled, scores, transitions, self.calibration)
        belief = _Belief(fit)
        if self.recalibration is not None and len(part.crowd.votes):
            belief.recalibrate(self.recalibration, text[:, lattice.label], transitions, settled)
        if self.decode != "spans" or labels.covering:
            best = lattice.label[viterbi(scores, transitions, corpus.starts)]
        elif labels.has_spans:
            best = belief.best_spans(self.threshold)
        else:
            best = decide(corpus, labels, belief.marginals, known).best
        posterior = Posterior(belief.marginals, best, known)
        if self.fallback is not None and fit.counts is not None:
            vote = part.vote(part.overruled)
            replaced = self.fallback.sites(labels, fit.voters, vote, best) & ~settled
            posterior = replace(posterior, best=np.where(replaced, vote, best))
            posterior = legalised(corpus, labels, posterior)
            if not self.fallback.sole_annotator:
                belief.marginals[replaced] = normalised(fit.counts[replaced])
                fit.vote_share[replaced] = 1
        if labels.has_spans:
            confidence = belief.of(labels.spans(posterior.best, corpus.opens))
            posterior = replace(posterior, span_confidence=confidence)
        return obey_experts(corpus, part.evidence, posterior)


def best_threshold(confidences: Floats, expected_spans: float) -> float:
    """A span raises the expected F1 if its confidence is above half of the best that F1 can be."""
    hits = np.cumsum(np.sort(confidences)[::-1])
    f1 = 2 * hits / (np.arange(1, len(hits) + 1) + expected_spans)
    return max(_SHARE_OF_F1 * float(f1.max(initial=0)), LEAST_THRESHOLD)


class _Belief:
    """The fit's confidences, or for some candidates those that the experts' answers give."""

    def __init__(self, fit: Confidence) -> None:
        self.fit, self.marginals = fit, fit.marginals()
        self.corpus, self.labels = fit.part.corpus, fit.evidence.labels
        self.revised, self.probabilities = Spans(*np.zeros((3, 0), np.int64)), np.zeros(0)

    def recalibrate(
        self, recalibration: Recalibration, text: Floats, transitions: Floats, settled: Bools
    ) -> None:
        corpus = self.corpus
        alone = forward_backward(text, transitions, corpus.starts)
        candidates = find_candidates(self.fit, alone, recalibration.floor, recalibration.certainty)
        spans, before = candidates.spans, np.append(0, np.cumsum(settled))
        free = before[spans.end] == before[spans.start]
        revised = np.where(free, recalibration.probabilities(candidates), candidates.confidence)
        self.revised, self.probabilities = spans, revised
        sites = self.fit.part.crowd.voted(corpus.n_sites) & ~settled
        self.marginals[sites] = token_marginals(self.labels, spans, revised, corpus.n_sites)[sites]

    def of(self, spans: Spans) -> Floats:
        confidence = self.fit.of(spans)
        own, revised = (span_keys(each, self.corpus.n_sites) for each in (spans, self.revised))
        found = np.isin(own, revised)
        confidence[found] = self.probabilities[np.searchsorted(revised, own[found])]
        return confidence

    def best_spans(self, threshold: float) -> Ints:
        """[sites]"""
        # Calibration lifts hardly any span from below half of the threshold.
        likely = likely_spans(self.corpus, self.labels, self.fit.chain, threshold / 2)
        spans = Spans(*np.hstack([likely, self.revised]))
        chosen = best_intervals(spans.start, spans.end, self.of(spans) - threshold)
        return self.labels.encode(Spans(*(each[chosen] for each in spans)), self.corpus.n_sites)
