"""The links that somebody marked, each as a question of yes or no to those who marked its ends."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.tasks.relations.answer import Entity, Link
from crowdtk.tasks.relations.data import RelationDataset
from crowdtk.tasks.relations.entities import Ballot

Mappings = Sequence[Mapping[Entity, Entity]]  # [ballots] what each of its entities stands for


class CandidateLink(NamedTuple):
    item: int
    link: Link


def ballots_by_item(dataset: RelationDataset) -> list[list[Ballot]]:
    """An answer of bare spans, such as the review page writes, says nothing about links.

    It does deny them if its annotator is no expert and marks such links elsewhere.
    """
    item, annotator = dataset.answered()
    rows = list(zip(dataset.graphs, annotator.tolist(), dataset.shares().tolist(), strict=True))
    habits = defaultdict[int, set[int]](set)
    for graph, who, _ in rows:
        if not dataset.panel.trusted[who]:
            habits[who] |= {len(link.ends) for link in graph.links}
    ballots = [Ballot(*row, row[0].layers | habits[row[1]]) for row in rows]
    bounds = np.searchsorted(item, np.arange(len(dataset.corpus) + 1)).tolist()
    return [ballots[first:last] for first, last in pairwise(bounds)]


@dataclass(frozen=True, eq=False)
class LinkVotes:
    """One layer's candidates, and a row for each vote on one, by candidate and annotator."""

    candidates: Sequence[CandidateLink]
    site: Ints
    annotator: Ints
    yes: Ints
    share: Floats

    @classmethod
    def of(
        cls, ballots: Sequence[Sequence[Ballot]], mappings: Sequence[Mappings], layer: int
    ) -> "LinkVotes":
        """Both sequences have an entry for each item."""
        candidates, rows = list[CandidateLink](), list[tuple[int, int, bool, float]]()
        for item, (own, mapped) in enumerate(zip(ballots, mappings, strict=True)):
            voters = [
                (ballot, set(stands_for.values()), set(_links(ballot, stands_for, layer)))
                for ballot, stands_for in zip(own, mapped, strict=True)
                if layer in ballot.layers
            ]
            for link in sorted({link for _, _, links in voters for link in links}):
                rows += [
                    (len(candidates), ballot.annotator, link in links, ballot.share)
                    for ballot, ends, links in voters
                    if ends.issuperset(link.ends)
                ]
                candidates.append(CandidateLink(item, link))
        columns = np.array(rows, float).reshape(-1, 4).T
        site, annotator, yes = columns[:3].astype(np.int32)
        return cls(candidates, site, annotator, yes, columns[3])

    def __len__(self) -> int:
        return len(self.candidates)

    def backers(self) -> list[dict[int, float]]:
        """[candidates] The annotators who marked it, each with their share of a vote."""
        found: list[dict[int, float]] = [defaultdict(float) for _ in self.candidates]
        rows = (each[self.yes > 0].tolist() for each in (self.site, self.annotator, self.share))
        for site, annotator, share in zip(*rows, strict=True):
            found[site][annotator] += share
        return found

    def rows_of(self, site: int) -> slice:
        return slice(*np.searchsorted(self.site, [site, site + 1]).tolist())

    @cached_property
    def voters(self) -> Floats:
        """[candidates] How many annotators marked its ends."""
        return sums(self.site, len(self), self.share)

    @cached_property
    def support(self) -> Floats:
        """[candidates] How many of those marked it."""
        return sums(self.site, len(self), self.share * self.yes)


def _links(ballot: Ballot, stands_for: Mapping[Entity, Entity], layer: int) -> Iterator[Link]:
    """A relation whose two ends stand for one span is no relation of that span to itself."""
    for ends, name, value in ballot.graph.layer(layer):
        moved = [stands_for[each] for each in ends if each in stands_for]
        if len(moved) == layer and len(set(moved)) == len(set(ends)):
            yield ballot.graph.types.link(moved, name, value)
