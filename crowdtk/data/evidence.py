"""What the annotators said about one layer of labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.labels import LabelSet, Spans
from crowdtk.data.panel import Panel
from crowdtk.errors import Source
from crowdtk.numeric.arrays import Bools, Floats, Ints, offsets, ranges, sums

MeasurementKind = Literal["word", "phrase", "regex", "proportion"]


@dataclass(frozen=True, eq=False)
class Votes:
    """Parallel int32 arrays, sorted by item, then annotator, then site.

    No row means "did not see". An annotator has one vote on a site. If they answered an item
    several times, those answers follow each other, and `share` divides that vote among them.
    """

    site: Ints
    annotator: Ints
    label: Ints
    share: Floats | None = None  # None where nobody repeated an answer

    @classmethod
    def none(cls) -> "Votes":
        return cls(*np.zeros((3, 0), np.int32))

    @classmethod
    def sorted(cls, corpus: Corpus, site: Ints, annotator: Ints, label: Ints) -> "Votes":
        order = np.lexsort((site, annotator, corpus.item_of[site]))
        site, annotator, label = (each[order].astype(np.int32) for each in (site, annotator, label))
        return cls(site, annotator, label)

    def __len__(self) -> int:
        return len(self.site)

    def where(self, keep: Bools | Ints | slice) -> Self:
        return type(self)(
            **{name: each[keep] for name, each in vars(self).items() if each is not None}
        )

    def weighted(self, weights: Floats | Bools | None = None) -> Floats | Bools | None:
        """[votes] The weights times the shares, or None where all of those are 1."""
        if self.share is None or weights is None:
            return weights if self.share is None else self.share
        return weights * self.share

    def opens(self, corpus: Corpus) -> Bools:
        """[votes] Whether the vote begins a run: one annotator's votes on consecutive sites."""
        opens: Bools = corpus.opens[self.site]
        opens[:1] = True
        opens[1:] |= (np.diff(self.site) != 1) | (self.annotator[1:] != self.annotator[:-1])
        return opens


@dataclass(frozen=True)
class Measurement:
    """A claim that the share `value` of what `pattern` matches has `label`.

    A proportion has no pattern and speaks of everything. For spans, `label` is a type or O.
    """

    annotator: str
    kind: MeasurementKind
    pattern: str
    label: str
    value: float = 1.0
    source: Source | None = field(default=None, compare=False)

    def is_ruling(self, experts: frozenset[str]) -> bool:
        """Whether it is an expert's word that a phrase always has the label."""
        return self.kind == "phrase" and self.value == 1 and self.annotator in experts


class Matches(NamedTuple):
    """Where measurements apply. Those with the same normalised pattern share one group.

    Each match is a range of sites: one item for classes, a mention's tokens for sequences.
    """

    group_of: Ints  # [measurements] -1 for a proportion
    group: Ints  # [matches] ascending
    start: Ints  # [matches]
    end: Ints  # [matches]


@dataclass(frozen=True, eq=False)
class Evidence:
    """Votes and measurements, with the names behind their ids."""

    labels: LabelSet
    annotators: tuple[str, ...]
    votes: Votes
    measurements: tuple[Measurement, ...] = ()
    experts: frozenset[str] = frozenset()
    matches: Matches | None = None  # filled in before a fit, where there are measurements
    groups: Mapping[str, str] = field(default_factory=dict)  # annotator: their declared family
    covers: Mapping[str, frozenset[str]] = field(default_factory=dict)  # annotator: only types
    anonymous: frozenset[str] = frozenset()  # annotators that are only slots for nameless votes

    @cached_property
    def panel(self) -> Panel:
        return Panel(self.annotators, self.experts, self.groups, self.covers)

    @property
    def trusted(self) -> Bools:
        return self.panel.trusted

    @property
    def family(self) -> Ints:
        return self.panel.family

    @cached_property
    def covered(self) -> Bools:
        """[annotators, types] Whether each was asked about the class, tag or span type."""
        covered = np.ones((len(self.annotators), len(self.labels.types)), bool)
        for index, name in enumerate(self.annotators):
            if name in self.covers:
                covered[index] = [kind in self.covers[name] for kind in self.labels.types]
        return covered

    def counts(self, n_sites: int, weights: Floats | Bools | None = None) -> Floats:
        """[sites, labels] The number (or weight) of votes for each label."""
        cell = self.votes.site.astype(np.int64) * len(self.labels) + self.votes.label
        counts = sums(cell, n_sites * len(self.labels), self.votes.weighted(weights))
        return counts.reshape(n_sites, len(self.labels))

    def expert_sites(self, n_sites: int) -> Bools:
        """[sites] Whether an expert voted there."""
        settled = np.zeros(n_sites, bool)
        settled[self.votes.site[self.trusted[self.votes.annotator]]] = True
        return settled

    def overruled(self, n_sites: int) -> "Evidence":
        """This evidence without the crowd's votes on the sites where an expert voted."""
        if not self.trusted.any():
            return self
        keep = self.trusted[self.votes.annotator] | ~self.expert_sites(n_sites)[self.votes.site]
        return replace(self, votes=self.votes.where(keep))

    def pooled(self) -> "Evidence":
        """This evidence with all nameless votes in the first slot, which may then vote twice."""
        if not self.anonymous:
            return self
        is_slot = np.array([name in self.anonymous for name in self.annotators]) & ~self.trusted
        annotator = np.where(is_slot, is_slot.argmax(), np.arange(len(is_slot))).astype(np.int32)
        return replace(self, votes=replace(self.votes, annotator=annotator[self.votes.annotator]))

    def without_experts(self) -> "Evidence":
        if not self.trusted.any():
            return self
        return replace(self, votes=self.votes.where(~self.trusted[self.votes.annotator]))

    def take(self, corpus: Corpus, items: Ints) -> "Evidence":
        """The evidence on `corpus.take(items)`, for items in ascending order."""
        bounds = np.searchsorted(corpus.item_of[self.votes.site], [items, items + 1])
        lengths = np.diff(corpus.starts)[items]
        shift = np.zeros(len(corpus), np.int32)
        shift[items] = offsets(lengths)[:-1] - corpus.starts[items]
        votes, matches = self.votes.where(ranges(*bounds)), self.matches
        votes = replace(votes, site=votes.site + shift[corpus.item_of[votes.site]])
        if matches is not None:
            item = corpus.item_of[matches.start]
            kept = np.isin(item, items)
            start, end = ((edge + shift[item])[kept] for edge in (matches.start, matches.end))
            matches = Matches(matches.group_of, matches.group[kept], start, end)
        return replace(self, votes=votes, matches=matches)

    def voted(self, n_sites: int) -> Bools:
        """[sites] Whether anyone voted there."""
        voted = np.zeros(n_sites, bool)
        voted[self.votes.site] = True
        return voted

    def marked(self, corpus: Corpus) -> tuple[Spans, Ints]:
        """The spans that annotators marked, in sites, and who marked each."""
        start, end, kind = self.labels.spans(self.votes.label, self.votes.opens(corpus))
        site = self.votes.site.astype(np.int64)
        return Spans(site[start], site[end - 1] + 1, kind), self.votes.annotator[start]
