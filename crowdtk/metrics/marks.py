"""Answers as labels on ranges of sites, each set beside the consensus.

A class, a tag, a choice and a span are all such *marks*. An answer that is a set of marks is also
a yes or a no to every mark that anyone made.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from crowdtk.data.evidence import Votes
from crowdtk.data.labels import Spans
from crowdtk.data.layers import LayeredDataset
from crowdtk.numeric.arrays import Bools, Ints, keyed, ranges

OUTCOMES = ("exact", "wrong_type", "wrong_boundary", "extra", "missed")
NOTHING = -1  # the type where there is no mark
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio


class AnswerSpans(NamedTuple):
    """Spans of sites, each with the index of its answer."""

    answer: Ints
    start: Ints
    end: Ints
    type: Ints

    @classmethod
    def of_votes(cls, dataset: LayeredDataset) -> "AnswerSpans":
        """Where an answer is one label for each site."""
        votes = dataset.evidence.votes
        return cls(answer_of_votes(dataset), votes.site, votes.site + 1, votes.label)

    def where(self, keep: Bools | Ints) -> "AnswerSpans":
        return AnswerSpans(*(column[keep] for column in self))

    def digests(self, n_answers: int) -> Ints:
        """[answers] A hash of each one's marks, whatever their order."""
        total = np.zeros(n_answers, np.uint64)
        np.add.at(total, self.answer, mixed(self.start, self.end, self.type))
        return total


class MarkComparison(NamedTuple):
    """One row for each mark that an annotator gave or missed, beside the consensus's."""

    outcome: Ints  # an index into OUTCOMES
    given: AnswerSpans
    expected: AnswerSpans

    @classmethod
    def of_labels(cls, given: AnswerSpans, best: Ints) -> "MarkComparison":
        """Where each site has one label, which in the consensus is `best`."""
        expected = given._replace(type=best[given.start])
        outcomes = np.array([OUTCOMES.index("exact"), OUTCOMES.index("wrong_type")], np.int8)
        return cls(outcomes[(given.type != expected.type).view(np.int8)], given, expected)


@dataclass(frozen=True, eq=False)
class MarkVotes:
    """Every distinct mark, and a yes (1) or no (0) from each answer that saw all of it."""

    candidates: Spans  # in order
    chosen: Ints  # the candidate of each of the consensus's marks
    votes: Votes  # whose sites are the candidates
    answer: Ints  # [votes]

    @classmethod
    def of(
        cls, dataset: LayeredDataset, given: AnswerSpans, chosen: Spans | None = None
    ) -> "MarkVotes":
        """Silence on a type that an annotator is declared not to cover is no vote."""
        marks = np.array(given[1:]) if chosen is None else np.hstack([given[1:], chosen])
        candidates, index = _distinct(Spans(*marks))
        own, of_consensus = np.split(index, [len(given.start)])
        candidate, vote = _seen(dataset, candidates)
        answer, seen = answer_of_votes(dataset)[vote], dataset.evidence.votes.where(vote)
        yes = np.isin(keyed(candidate, answer), keyed(own, given.answer))
        votes = replace(seen, site=candidate, label=yes.astype(np.int32))
        return cls(candidates, of_consensus, votes, answer).within(declared_covers(dataset))

    def within(self, covers: Bools | None) -> "MarkVotes":
        """Without the noes to types that their annotators do not cover."""
        if covers is None:
            return self
        votes = self.votes
        keep = (votes.label == 1) | covers[votes.annotator, self.candidates.type[votes.site]]
        return replace(self, votes=votes.where(keep), answer=self.answer[keep])

    @property
    def is_chosen(self) -> Bools:
        """[candidates] Whether the consensus has it."""
        return np.bincount(self.chosen, minlength=len(self.candidates.start)) > 0

    def compared(self) -> MarkComparison:
        """Judge each mark, and find the misses. An exact match explains no other mark."""
        yes, chosen = self.votes.label == 1, self.is_chosen[self.votes.site]
        exact = self._marks(yes & chosen)
        given, expected = self._marks(yes & ~chosen), self._marks(~yes & chosen)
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
        return MarkComparison(
            outcome,
            AnswerSpans(*np.hstack([exact, wrong, extra, _blank(missed)])),
            AnswerSpans(*np.hstack([exact, meant, _blank(extra), missed])),
        )

    def _marks(self, keep: Bools) -> AnswerSpans:
        candidate = self.votes.site[keep]
        return AnswerSpans(self.answer[keep], *(column[candidate] for column in self.candidates))


def touching(start: Ints, end: Ints, spans: Spans) -> tuple[Ints, Ints]:
    """Each range and span that overlap, as indices. The spans are in order of their starts."""
    first = np.searchsorted(np.maximum.accumulate(spans.end), start, "right")
    last = np.maximum(np.searchsorted(spans.start, end), first)
    own, span = np.repeat(np.arange(len(start)), last - first), ranges(first, last)
    overlaps = spans.end[span] > start[own]
    return own[overlaps], span[overlaps]


def mixed(*columns: Ints) -> Ints:
    """A uint64 hash of each row. Sums of them are as good, and ignore the rows' order."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in (*columns, np.ones(1, np.uint64)):
        hashes = (hashes ^ (hashes >> np.uint64(29)) ^ column.astype(np.uint64)) * _MIXER
    return hashes


def answer_of_votes(dataset: LayeredDataset) -> Ints:
    """[votes] The index of each one's answer."""
    lengths = np.diff(dataset.answer_starts())
    return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)


def declared_covers(dataset: LayeredDataset) -> Bools | None:
    """[annotators, labels] What each was asked about; None where all were asked about all."""
    covers, names = dataset.panel.covers, dataset.label_names
    if not covers:
        return None
    rows = [[name in covers.get(who, names) for name in names] for who in dataset.annotators]
    return np.array(rows, bool).reshape(len(dataset.annotators), len(names))


def _distinct(spans: Spans) -> tuple[Spans, Ints]:
    """The distinct spans in order, and each span's index among them."""
    order = np.lexsort(spans[::-1])
    table = np.array(spans, np.int64)[:, order]
    new = np.diff(table, prepend=-1).any(axis=0)
    index = np.empty(len(order), np.int64)
    index[order] = np.cumsum(new) - 1
    return Spans(*table[:, new]), index


def _seen(dataset: LayeredDataset, spans: Spans) -> tuple[Ints, Ints]:
    """Each span, with the first vote of each run of votes that holds it. Spans are in order."""
    votes = dataset.evidence.votes
    opens = votes.opens(dataset.corpus)
    run_start, run_end = votes.site[opens], votes.site[np.roll(opens, -1)] + 1
    first, last = np.searchsorted(spans.start, [run_start, run_end])
    span, run = ranges(first, last), np.repeat(np.arange(len(first)), last - first)
    inside = spans.end[span] <= run_end[run]
    return span[inside], np.flatnonzero(opens)[run[inside]]


def _overlapped(marks: AnswerSpans, others: AnswerSpans) -> Ints:
    """[marks] One of the same answer's `others` that overlaps it, or -1."""
    starts = keyed(others.answer, others.start)
    order = np.argsort(starts, kind="stable")
    ends = np.append(-1, keyed(others.answer, others.end)[order])
    # furthest[i]: of the first i others, the one that reaches furthest, counted from 1
    leads = ends == np.maximum.accumulate(ends)
    furthest = np.maximum.accumulate(np.where(leads, np.arange(len(ends)), 0))
    found = furthest[np.searchsorted(starts[order], keyed(marks.answer, marks.end))]
    overlaps = ends[found] > keyed(marks.answer, marks.start)
    return np.where(overlaps, np.append(-1, order)[found], -1)


def _blank(marks: AnswerSpans) -> AnswerSpans:
    return marks._replace(type=np.full(len(marks.type), NOTHING))
