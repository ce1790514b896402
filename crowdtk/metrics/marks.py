"""Answers that are sets: spans, and choices, each of which is a span over its whole item."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crowdtk.data.consensus import Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Votes
from crowdtk.data.labels import Spans
from crowdtk.numeric.arrays import Bools, Floats, Ints, keyed, ranges
from crowdtk.tasks import CHOICES

OUTCOMES = ("exact", "wrong_type", "wrong_boundary", "extra", "missed")
NOTHING = -1  # the type where there is no span


class AnnotatorSpans(NamedTuple):
    """Spans of sites, each with an annotator."""

    annotator: Ints
    start: Ints
    end: Ints
    type: Ints

    def where(self, keep: Bools | Ints) -> "AnnotatorSpans":
        return AnnotatorSpans(*(column[keep] for column in self))


class Comparison(NamedTuple):
    """One row for each label or mark that an annotator gave or missed, beside the consensus's."""

    outcome: Ints  # an index into OUTCOMES
    given: AnnotatorSpans
    expected: AnnotatorSpans


@dataclass(frozen=True, eq=False)
class MarkVotes:
    """Every distinct mark, and a yes (1) or no (0) from each annotator who saw all of it."""

    candidates: Spans  # in order
    votes: Votes  # whose sites are the candidates
    chosen: Bools  # [candidates] whether the consensus has it
    confidence: Floats  # [candidates] of those that are chosen

    @classmethod
    def of(cls, consensus: Consensus, covers: Bools | None = None) -> "MarkVotes":
        """With `covers` [annotators, types], silence on a type outside them is no vote."""
        dataset = consensus.dataset
        marked, (agreed, sureness) = _marked(dataset), consensus_marks(consensus)
        candidates, index = _distinct(Spans(*np.hstack([marked[1:], agreed])))
        own, of_consensus = np.split(index, [len(marked.start)])
        candidate, annotator = _seen(dataset, candidates)
        size = len(dataset.annotators)
        yes = np.isin(candidate * size + annotator, own * size + marked.annotator)
        chosen, confidence = np.zeros(len(candidates.start), bool), np.zeros(len(candidates.start))
        chosen[of_consensus], confidence[of_consensus] = True, sureness
        votes = Votes(candidate, annotator, yes.astype(np.int32))
        if covers is not None:
            votes = votes.where(yes | covers[annotator, candidates.type[candidate]])
        return cls(candidates, votes, chosen, confidence)

    def marked(self, keep: Bools) -> AnnotatorSpans:
        """The candidates of some of the votes."""
        votes = self.votes.where(keep)
        return AnnotatorSpans(votes.annotator, *(column[votes.site] for column in self.candidates))

    def compared(self) -> Comparison:
        """Judge each mark, and find the misses. An exact match explains no other mark."""
        yes, chosen = self.votes.label == 1, self.chosen[self.votes.site]
        exact = self.marked(yes & chosen)
        given, expected = self.marked(yes & ~chosen), self.marked(~yes & chosen)
        missed = expected.where(_overlapped(expected, given) < 0)
        rival = _overlapped(given, expected)
        wrong, extra = given.where(rival >= 0), given.where(rival < 0)
        meant = expected.where(rival[rival >= 0])
        moved = (wrong.start != meant.start) | (wrong.end != meant.end)
        outcome = np.concatenate(
            [
                np.full(len(exact.start), OUTCOMES.index("exact")),
                np.where(moved, OUTCOMES.index("wrong_boundary"), OUTCOMES.index("wrong_type")),
                np.full(len(extra.start), OUTCOMES.index("extra")),
                np.full(len(missed.start), OUTCOMES.index("missed")),
            ]
        )
        return Comparison(
            outcome,
            AnnotatorSpans(*np.hstack([exact, wrong, extra, _blank(missed)])),
            AnnotatorSpans(*np.hstack([exact, meant, _blank(extra), missed])),
        )


def compared_labels(consensus: Consensus) -> Comparison:
    """Each vote beside the consensus, where an answer is one label per site."""
    votes = consensus.dataset.layers[0].votes
    given = AnnotatorSpans(votes.annotator, votes.site, votes.site + 1, votes.label)
    expected = given._replace(type=consensus.posteriors[0].best[votes.site])
    outcomes = np.array([OUTCOMES.index("exact"), OUTCOMES.index("wrong_type")], np.int8)
    return Comparison(outcomes[(given.type != expected.type).view(np.int8)], given, expected)


def has_spans(dataset: Dataset) -> bool:
    return dataset.layers[0].labels.has_spans


def has_marks(dataset: Dataset) -> bool:
    """Whether an answer is a set of marks, and not one label per site."""
    return dataset.task is CHOICES or has_spans(dataset)


def consensus_marks(consensus: Consensus) -> tuple[Spans, Floats]:
    """The chosen spans, choices or labels as ranges of sites, and their confidences."""
    if has_spans(consensus.dataset):
        return consensus.spans()
    if consensus.dataset.task is not CHOICES:
        (posterior,) = consensus.posteriors
        site = np.flatnonzero(posterior.known)
        return Spans(site, site + 1, posterior.best[site]), consensus.site_confidence[site]
    layers = consensus.posteriors
    choice, item = np.nonzero([each.known & (each.best == 1) for each in layers])
    chances = np.array([each.marginals[:, 1] for each in layers])
    return Spans(item, item + 1, choice), chances[choice, item]


def _marked(dataset: Dataset) -> AnnotatorSpans:
    corpus, first = dataset.corpus, dataset.layers[0]
    if dataset.task is CHOICES:
        choice, vote = np.nonzero([layer.votes.label == 1 for layer in dataset.layers])
        item = first.votes.site[vote]
        return AnnotatorSpans(first.votes.annotator[vote], item, item + 1, choice)
    if dataset.marks is None:
        spans, annotator = first.marked(corpus)
        return AnnotatorSpans(annotator, *spans)
    # As given, since the layers may not hold every overlap. Tokens are cut at each span's ends.
    assert corpus.tokens is not None
    assert corpus.tokens.offsets is not None
    marks, token_starts = dataset.marks, keyed(corpus.item_of, corpus.tokens.offsets[:, 0])
    start, end = np.searchsorted(
        token_starts, keyed(marks.item, np.array([marks.start, marks.end]))
    )
    return AnnotatorSpans(marks.annotator, start, end, marks.type).where(start < end)


def _distinct(spans: Spans) -> tuple[Spans, Ints]:
    """The distinct spans in order, and each span's index among them."""
    order = np.lexsort(spans[::-1])
    table = np.array(spans, np.int64)[:, order]
    new = np.diff(table, prepend=-1).any(axis=0)
    index = np.empty(len(order), np.int64)
    index[order] = np.cumsum(new) - 1
    return Spans(*table[:, new]), index


def _seen(dataset: Dataset, spans: Spans) -> tuple[Ints, Ints]:
    """Each (span, annotator) where the annotator saw the whole span; spans must be in order."""
    votes = dataset.layers[0].votes
    opens = votes.opens(dataset.corpus)
    run_start, run_end = votes.site[opens], votes.site[np.roll(opens, -1)] + 1
    first, last = np.searchsorted(spans.start, [run_start, run_end])
    span, run = ranges(first, last), np.repeat(np.arange(len(first)), last - first)
    inside = spans.end[span] <= run_end[run]
    return span[inside], votes.annotator[opens][run[inside]]


def _overlapped(marks: AnnotatorSpans, others: AnnotatorSpans) -> Ints:
    """[marks] One of the same annotator's `others` that overlaps it, or -1."""
    starts = keyed(others.annotator, others.start)
    order = np.argsort(starts, kind="stable")
    ends = np.append(-1, keyed(others.annotator, others.end)[order])
    # furthest[i]: of the first i others, the one that reaches furthest, counted from 1
    leads = ends == np.maximum.accumulate(ends)
    furthest = np.maximum.accumulate(np.where(leads, np.arange(len(ends)), 0))
    found = furthest[np.searchsorted(starts[order], keyed(marks.annotator, marks.end))]
    overlaps = ends[found] > keyed(marks.annotator, marks.start)
    return np.where(overlaps, np.append(-1, order)[found], -1)


def _blank(marks: AnnotatorSpans) -> AnnotatorSpans:
    return marks._replace(type=np.full(len(marks.type), NOTHING))
