"""One item's consensus while its links are decided."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from crowdtk.data.answers import Answer
from crowdtk.data.consensus import DECIMALS
from crowdtk.numeric.arrays import Bools
from crowdtk.tasks.relations.answer import LAYERS, Entity, Graph, Link, LinkTypes
from crowdtk.tasks.relations.entities import HALF, Ballot, assembled, mappings, rejoined


class MarkedLink(NamedTuple):
    """A link that somebody marked."""

    link: Link
    chance: float
    is_likely: bool
    backers: Mapping[int, float]  # the annotators who marked it, each with their share of a vote


class ItemConsensus:
    """A link that is kept brings back a span that the consensus had lost, unless experts spoke."""

    def __init__(
        self, spans: Answer, ballots: Sequence[Ballot], trusted: Bools, ruled: Set[str]
    ) -> None:
        self._text, self._ruled, self._ballots = spans.text or "", ruled, ballots
        self._experts = [each for each in ballots if trusted[each.annotator]]
        parts = Graph.of(spans.value).parts()
        self.entities = assembled(parts, self._experts or ballots, self._is_ruled)
        if self._experts and not any(each.layers for each in self._experts):
            self.entities = rejoined(self.entities, [each for each in ballots if each.layers])
        self.mappings = mappings(self.entities, ballots)
        self.confidence = 1.0  # that of the least certain decision on a link
        self._links: dict[Link, float] = {}
        self._marked = Counter(each for own in self.mappings for each in set(own.values()))

    def chance(self, entity: Entity) -> float:
        """That of a span that the consensus lacks is its share of the votes, and at most even."""
        if entity in self.entities:
            return self.entities[entity]
        if self._experts or self._is_ruled(entity):
            return 0.0
        return min(self._marked[entity] / len(self._ballots), 0.5)

    def choose(self, options: Sequence[MarkedLink]) -> None:
        """Decide among rival links. A second one stays only if somebody gave both."""
        layer, kept = len(options[0].link.ends), list[MarkedLink]()
        voters = {each.annotator for each in self._ballots if layer in each.layers}
        if experts := {each.annotator for each in self._experts if layer in each.layers}:
            options = [_by_experts(each, experts) for each in options]
        is_wanted = voters <= {who for each in options for who in each.backers}
        for option in sorted(options, key=lambda each: (-each.chance, each.link)):
            is_agreed = sum(option.backers.values()) > len(voters) - 1e-9 or (
                is_wanted and not kept
            )
            stays = (
                (option.is_likely or (is_agreed and not experts))
                and all(option.backers.keys() & other.backers.keys() for other in kept)
                and all(each in self.entities or self.chance(each) for each in option.link.ends)
            )
            self.confidence = min(self.confidence, option.chance if stays else 1 - option.chance)
            if stays:
                kept.append(option)
                self._links[option.link] = option.chance
                self.entities |= {each: self.chance(each) for each in option.link.ends}

    def graph(self, types: LinkTypes) -> Graph:
        entities = {each: round(sure, DECIMALS) for each, sure in self.entities.items()}
        return Graph(entities, self._links, types, frozenset(LAYERS))

    def _is_ruled(self, entity: Entity) -> bool:
        return bool(self._ruled) and entity.surface(self._text).casefold() in self._ruled


def _by_experts(option: MarkedLink, experts: Set[int]) -> MarkedLink:
    share = sum(option.backers.get(each, 0) for each in experts) / len(experts)
    return option._replace(chance=round(share, DECIMALS), is_likely=share >= HALF)
