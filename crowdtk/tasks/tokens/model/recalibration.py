"""What experts' answers teach about the fit, the text and each annotator.

A *candidate* is a span that somebody marked or that the fit or the text finds likely; for plain
tags, it is a token with a tag. A logistic regression on the experts' items gives

    logit P(candidate is right) = logit(the fit's confidence) + weights . features

The features are a bias, the two logits of the fit and of the text alone, the type, and for each
annotator whether they marked the candidate or left its first token bare. The weights have Gaussian
priors about zero, so few answers change little.

It models the truth given the votes and the text. Items that were chosen by their votes, as a review
queue's are, therefore do not bias it. Items that were chosen for being wrong would, so the priors
narrow as far as the sample lacks items that confirm the crowd.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack, identity, vstack
from scipy.special import expit, logit

from crowdtk.data.corpus import Corpus
from crowdtk.data.labels import LabelSet, Spans
from crowdtk.models.confusion import incidence
from crowdtk.numeric.arrays import Bools, Floats, Ints, normalised, ranges, sums
from crowdtk.numeric.chain import ChainPosterior
from crowdtk.numeric.design import Design
from crowdtk.numeric.logistic import train_logistic
from crowdtk.tasks.tokens.model.calibration import Confidence
from crowdtk.tasks.tokens.model.span_probabilities import (
    likely_spans,
    span_keys,
    span_probabilities,
)

FLOOR = 0.05  # the least probability, under the fit or the text, of a candidate that nobody marked
CERTAINTY = 0.002  # no logit is taken nearer than this to 0 or 1
# Of the priors: the bias, the fit's logit, the text's, a type, a mark and a silence.
_DEVIATIONS = (0.3, 0.1, 0.05, 0.2, 0.3, 0.3)
_STEPS = 100


class CandidateSpans(NamedTuple):
    """The candidates on tokens that the crowd saw. A plain tag is a span of one token."""

    spans: Spans
    confidence: Floats  # the fit's
    shared: Floats  # [candidates, 3] one, and the logits of the fit and of the text
    marked: csr_array  # [candidates, annotators]
    silent: csr_array  # [candidates, annotators]


@dataclass(frozen=True, eq=False)
class Recalibration:
    shared: Floats  # [3]
    by_type: Floats  # [types]
    marked: Floats  # [annotators]
    silent: Floats  # [annotators]
    floor: float = FLOOR
    certainty: float = CERTAINTY

    def probabilities(self, candidates: CandidateSpans) -> Floats:
        known = len(self.marked)
        odds = candidates.shared[:, 1] + np.einsum("ij,j", candidates.shared, self.shared)
        odds += self.by_type[candidates.spans.type]
        odds += candidates.marked[:, :known] @ self.marked
        odds += candidates.silent[:, :known] @ self.silent
        probabilities: Floats = expit(odds)
        return probabilities


def find_candidates(
    fit: Confidence, text: ChainPosterior, floor: float = FLOOR, certainty: float = CERTAINTY
) -> CandidateSpans:
    corpus, crowd = fit.part.corpus, fit.part.crowd
    votes, labels, n_sites = crowd.votes, crowd.labels, corpus.n_sites
    if labels.has_spans:
        given, who = crowd.marked(corpus)
        likely = [likely_spans(corpus, labels, each, floor) for each in (fit.flattened, text)]
    else:
        given, who = Spans(votes.site, votes.site + 1, votes.label), votes.annotator
        site, tag = np.nonzero(np.maximum(fit.flattened.marginals, text.marginals) > floor)
        likely = [Spans(site, site + 1, tag)]
    every = Spans(*np.hstack([given, *likely]).astype(np.int64))
    _, first, index = np.unique(span_keys(every, n_sites), return_index=True, return_inverse=True)
    kept = np.flatnonzero(crowd.voted(n_sites)[every.start[first]])
    spans = Spans(*(column[first[kept]] for column in every))
    if labels.has_spans:
        odds = [fit.of(spans), span_probabilities(corpus, labels, text, spans)]
    else:
        odds = [each[spans.start, spans.type] for each in (fit.marginals(), text.marginals)]
    logits = logit(np.clip(odds, certainty, 1 - certainty))
    bare, n_annotators = votes.where(votes.label == labels.outside), len(crowd.annotators)
    marked = incidence(index[: len(who)], who, (len(first), n_annotators))[kept]
    silent = incidence(bare.site, bare.annotator, (n_sites, n_annotators))[spans.start]
    silent = csr_array(silent.multiply(csr_array(fit.part.coverage.covered.T)[spans.type]))
    return CandidateSpans(
        spans, odds[0], np.column_stack([np.ones(len(kept)), *logits]), marked, silent
    )


def learn_recalibration(
    examples: list[tuple[CandidateSpans, Bools, Bools]], n_types: int, fairness: float
) -> Recalibration:
    """Each example has some candidates, whether an expert judged each, and whether it is right."""
    rows, offsets, targets = [], [], []
    for each, judged, right in examples:
        kind = incidence(np.arange(len(right)), each.spans.type, (len(right), n_types))
        rows.append(hstack([csr_array(each.shared), kind, each.marked, each.silent], "csr")[judged])
        offsets.append(each.shared[judged, 1])
        targets.append(right[judged])
    n_annotators = examples[0][0].marked.shape[1]
    sizes = [1, 1, 1, n_types, n_annotators, n_annotators]
    # Two classes' weights differ by twice the variance of each.
    scale = fairness * np.repeat(_DEVIATIONS, sizes) / np.sqrt(2)
    design = Design(csr_array(vstack(rows)), csr_array(identity(len(scale)).multiply(scale)))
    offset, is_right = np.concatenate(offsets), np.concatenate(targets)
    both = train_logistic(design, np.eye(2)[is_right * 1], offset[:, None] * [0, 1], 1.0, _STEPS)
    weights = scale * (both[:, 1] - both[:, 0])
    shared, by_type, marked, silent = np.split(weights, np.cumsum(sizes)[2:-1])
    return Recalibration(shared, by_type, marked, silent)


def judge(corpus: Corpus, labels: LabelSet, spans: Spans, truth: Ints) -> Bools:
    """Whether the labelling `truth` holds each candidate."""
    if not labels.has_spans:
        return np.equal(truth[spans.start], spans.type)
    held = labels.spans(truth, corpus.opens)
    return np.isin(span_keys(spans, corpus.n_sites), span_keys(held, corpus.n_sites))


def token_marginals(labels: LabelSet, spans: Spans, probabilities: Floats, n_sites: int) -> Floats:
    """[sites, labels] What the candidates' probabilities say of each token."""
    site, lengths = ranges(spans.start, spans.end), spans.end - spans.start
    label = np.repeat(spans.type, lengths)
    if labels.has_spans:
        is_first = site == np.repeat(spans.start, lengths)
        label = np.where(is_first, labels.begin_of[label], labels.inside_of[label])
    cells = sums(
        site * len(labels) + label, n_sites * len(labels), np.repeat(probabilities, lengths)
    )
    marginals = cells.reshape(n_sites, len(labels))
    if labels.has_spans and not labels.covering:
        marginals[:, 0] = np.maximum(1 - marginals.sum(axis=1), 0)
    return normalised(marginals)


def sample_fairness(corpus: Corpus, checked: Bools, disputed: Bools) -> float:
    """Up to 1, as the experts' items confirm the crowd as often as chance would have them.

    Were the mistakes spread at random over those items, some items would have none.
    """
    begins = disputed & (corpus.opens | ~np.roll(disputed, 1))
    tokens, mistakes = (sums(corpus.item_of[each], len(corpus)) for each in (checked, begins))
    tokens, mistakes = tokens[tokens > 0], mistakes[tokens > 0]
    expected = np.exp(-tokens * mistakes.sum() / tokens.sum()).sum()
    return min(float(np.count_nonzero(mistakes == 0) + 0.5) / float(expected + 0.5), 1) ** 2
