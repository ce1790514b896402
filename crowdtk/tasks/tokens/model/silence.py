"""The weight of each annotator's O in the vote from which EM starts.

EM learns how often each annotator misses each type, but it stays near its start: begun from a vote
that drops a minority's spans, it concludes that the minority is wrong. So the hit rates are first
estimated against the other annotators' marks. With r an annotator's rate on a type, and m the rate
of the crowd's credible members on their own types,

    weight of an O = ramp(m) * ramp(r / m)

A majority vote is sound only if annotators find most spans, so the first factor rises to 1 about
that point. It is 1 for people and taggers, and 0 for rules that each know a few words.
"""

from typing import Literal

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.models.shared_errors import family_weights
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct, ranges, sums
from crowdtk.tasks.tokens.model.coverage import Coverage, declared
from crowdtk.tasks.tokens.model.hit_rates import hit_rates

Silence = Literal["learned", "against", "abstain"]

_CROWD_RATES = (0.33, 0.55)  # at which an O begins to count, and counts fully
_OWN_RATES = (0.05, 0.5)  # the same for an annotator's rate, as a share of the crowd's
_ORDINARY_RATE = 0.8  # that a crowd is taken to have until its marks show otherwise
_PRIOR_SPANS = 2.0  # the weight of that, and of every other prior here


def learn_silence(corpus: Corpus, evidence: Evidence, family: Ints, silence: Silence) -> Coverage:
    labels = evidence.labels
    if silence != "learned" or labels.outside is None or not labels.types:
        weight = float(silence != "abstain" or labels.outside is None)
        return Coverage.full(len(evidence.annotators), len(labels.types), weight).given(evidence)
    meetings = _Meetings(corpus, evidence.without_experts(), family)
    marks = meetings.by_type(meetings.hit)
    credibility = meetings.credibility()
    # A place is likelier to hold a span the more credible annotators marked it.
    worth = meetings.others(credibility[meetings.annotator] * meetings.hit) ** 2
    worth *= _ratio(np.sign(worth).sum(), worth.sum())
    found = meetings.by_type(worth * meetings.hit)
    chances = found + meetings.by_type(worth * meetings.missed)

    part = _ratio(marks, marks.sum(axis=0))
    say = credibility[:, None] * _ratio(part, part.max(axis=1, keepdims=True))
    crowd = float(_drawn((say * found).sum(), (say * chances).sum(), _ORDINARY_RATE))
    rates = hit_rates(found, chances, _drawn(found.sum(axis=1), chances.sum(axis=1), crowd))
    level = float(np.interp(crowd, _CROWD_RATES, [0, 1]))
    own = np.interp(rates / crowd, _OWN_RATES, [0, 1])
    own[declared(evidence)] = 1
    return Coverage(evidence.covered, level * own, level)


class _Meetings:
    """A place is a token where someone begins a span, with its type. Each vote there meets it."""

    def __init__(self, corpus: Corpus, crowd: Evidence, family: Ints) -> None:
        self._corpus, self._crowd = corpus, crowd
        votes, labels, n_types = crowd.votes, crowd.labels, len(crowd.labels.types)
        may_begin = (np.arange(len(labels)) != labels.outside) & ~labels.continues
        self._begins = may_begin[votes.label]
        first = votes.where(self._begins)
        places = distinct(first.site.astype(np.int64) * n_types + labels.type_of[first.label])[0]
        site, kind = np.divmod(places, n_types)
        near = votes.where((sums(site, corpus.n_sites) > 0)[votes.site])
        low, high = np.searchsorted(site, [near.site, near.site + 1])
        vote, self._place = np.repeat(np.arange(len(near)), high - low), ranges(low, high)
        met = near.where(vote)
        share = np.ones(len(met)) if met.share is None else met.share
        self.annotator = met.annotator.astype(np.int64)
        self.hit: Bools = labels.type_of[met.label] == kind[self._place]
        self.missed: Bools = met.label == labels.outside  # a mark of another type is neither
        self._cell = self.annotator * n_types + kind[self._place]
        self._party = distinct(self._place * len(family) + family[met.annotator])[1]
        self._weight = share * family_weights(near, family)[vote]
        # One span that annotators begin at several tokens is shared out over those places.
        begun, marked = (
            sums(self._place, 0, self._weight * self.hit * each)
            for each in (may_begin[met.label], 1)
        )
        self._size = share * (begun / marked)[self._place]

    def others(self, values: Floats | Bools) -> Floats:
        """[meetings] The total of the other families' values at the same place."""
        own = self._weight * values
        total: Floats = sums(self._place, 0, own)[self._place]
        return (total - sums(self._party, 0, own)[self._party]).round(9)

    def by_type(self, values: Floats | Bools) -> Floats:
        """[annotators, types] Totals over the types that each was asked for."""
        covered = self._crowd.covered
        totals = sums(self._cell, covered.size, self._size * values).reshape(covered.shape)
        return totals * covered

    def credibility(self) -> Floats:
        """[annotators] Up to 1, for those whose marks are borne out as often as is usual here.

        Others bear out a careful person's marks. A rule bears out its own, by marking the same word
        each time. Nothing bears out a random mark.
        """
        marks = self.by_type(self.hit).sum(axis=1)
        confirmed = self.by_type(self.hit & (self.others(self.hit) > 0)).sum(axis=1)
        borne_out = np.maximum(_drawn(confirmed, marks, 0.5), self._consistency()) ** 2
        usual = _ratio((marks * borne_out**2).sum(), (marks * borne_out).sum())
        return np.minimum(_ratio(borne_out, usual), 1)

    def _consistency(self) -> Floats:
        """[annotators] How often a word at which they began a span begins another of theirs."""
        assert self._corpus.tokens is not None
        votes, size = self._crowd.votes, len(self._crowd.annotators)
        word = self._corpus.tokens.word[votes.site]
        is_marked = sums(word[self._begins], len(self._corpus.tokens.words)) > 0
        rows = np.flatnonzero(is_marked[word])
        own = votes.where(rows)
        pairs, pair = distinct(word[rows].astype(np.int64) * size + own.annotator)
        met, begun = (sums(pair, 0, own.weighted(each)) for each in (None, self._begins[rows]))
        again = _ratio((begun - 1).clip(min=0), (met - 1).round(6))
        tried = begun * (met.round(6) > 1)
        return _drawn(sums(pairs % size, size, tried * again), sums(pairs % size, size, tried), 0)


def _drawn(count: Floats, total: Floats, prior: float) -> Floats:
    """A rate, drawn toward `prior`."""
    return (count + _PRIOR_SPANS * prior) / (total + _PRIOR_SPANS)


def _ratio(part: Floats, whole: Floats) -> Floats:
    """Zero where there is no whole."""
    return np.where(whole > 0, part, 0) / np.where(whole > 0, whole, 1)
