"""What an answer of the relations task says.

A *link* is a relation between two spans or an attribute of one. An *entity* is a span with all
its parts. Readers give `LinkedSpans`, and all else works on the `Graph` that it spells.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crowdtk.data.account import Account
from crowdtk.data.answers import Record, Span, Value, present_fields
from crowdtk.errors import Source
from crowdtk.tasks.relations import RELATIONS
from crowdtk.tasks.spans.answer import TextSpans

FLAG = "true"  # the value of an attribute that is either set or absent
ATTRIBUTE, RELATION = 1, 2  # the layers of links, by the number of their ends
LAYERS = {RELATION: "relation", ATTRIBUTE: "attribute"}


class Entity(NamedTuple):
    parts: tuple[tuple[int, int], ...]  # ranges of code points, in order
    label: str

    @property
    def start(self) -> int:
        return self.parts[0][0]

    @property
    def end(self) -> int:
        return self.parts[-1][1]

    def shared(self, other: "Entity") -> int:
        """How many characters both cover."""
        total = 0
        for start, end in self.parts:
            for other_start, other_end in other.parts:
                if start < other_end and other_start < end:
                    total += min(end, other_end) - max(start, other_start)
        return total

    def surface(self, text: str) -> str:
        return " … ".join(text[start:end] for start, end in self.parts)


class Link(NamedTuple):
    ends: tuple[Entity, ...]  # a relation's head and tail, or the span that has an attribute
    name: str
    value: str = ""  # an attribute's

    @property
    def subject(self) -> Hashable:
        """What it shares with its rivals: the pair of spans, or the span and the attribute."""
        return self[:2] if len(self.ends) == ATTRIBUTE else frozenset(self.ends)

    @property
    def title(self) -> str:
        return self.name if self.value in ("", FLAG) else f"{self.name}={self.value}"


class StatedLink(NamedTuple):
    """A link as an input states it, between the ids of its spans."""

    ends: tuple[Any, ...]
    name: str
    value: str = ""
    confidence: float | None = None
    source: Source | None = None


@dataclass(frozen=True)
class LinkTypes:
    """What holds for the links of a whole question."""

    symmetric: frozenset[str] = frozenset()  # the relations that have no direction
    attributes: frozenset[str] = frozenset()
    several: frozenset[str] = frozenset()  # the attributes of which a span may have several values

    def link(self, ends: Iterable[Entity], name: str, value: str = "") -> Link:
        """A symmetric relation points from the earlier span to the later."""
        return Link(tuple(sorted(ends) if name in self.symmetric else ends), name, value)


class SpansAlone(TextSpans):
    """Spans from an input that could have linked them, and so says that there is no link."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class LinkedSpans(TextSpans):
    """`spans` has each part of each span, so that whatever works on spans works on these."""

    task = RELATIONS

    ids: Sequence[Hashable] = ()  # of each of `spans`; the parts of one span share theirs
    links: Sequence[StatedLink] = ()
    types: LinkTypes = LinkTypes()
    layers: frozenset[int] = frozenset(LAYERS)  # those that it speaks of, if only to deny them

    def said(self) -> Record:
        if self.spans is None:
            return {"spans": None, "relations": None}
        return Graph.of(self).record()

    def content(self) -> tuple[object, ...]:
        graph = Graph.of(self)
        return tuple(sorted(graph.entities)), tuple(sorted(graph.links))

    def beyond_labels(self) -> object:
        graph = Graph.of(self)
        if graph.is_plain:
            return TextSpans.beyond_labels(self)
        return sorted(graph.entities), sorted(graph.links)

    def tell_of_loss(self, account: Account, source: Source) -> None:
        """Where only its spans are read."""
        for link in self.links:
            account.leave(LAYERS[len(link.ends)], link.source or source)
        split = sum(len(each.parts) > 1 for each in Graph.of(self).entities)
        account.repair("discontinuous spans split into their parts", source, split)


@dataclass(frozen=True)
class Graph:
    """One answer's entities and links, each with its confidence if it has one."""

    entities: Mapping[Entity, float | None] = field(default_factory=dict)
    links: Mapping[Link, float | None] = field(default_factory=dict)
    types: LinkTypes = LinkTypes()
    layers: frozenset[int] = frozenset()

    @classmethod
    def of(cls, value: Value | None) -> "Graph":
        """Of any character spans. A link to a span that is not there is left out."""
        if not isinstance(value, TextSpans):
            return cls()
        if not isinstance(value, LinkedSpans):
            spans = value.spans or ()
            entities = {Entity((span[:2],), span.label): span.confidence for span in spans}
            return cls(entities, layers=frozenset(LAYERS if isinstance(value, SpansAlone) else ()))
        parts = defaultdict(list)
        for name, span in zip(value.ids, value.spans or (), strict=True):
            parts[name, span.label].append(span)
        entities, named = {}, dict[Hashable, Entity]()
        for (name, label), own in parts.items():
            entity = Entity(tuple(sorted({span[:2] for span in own})), label)
            entities[entity] = own[0].confidence
            named.setdefault(name, entity)
        links = {
            value.types.link(map(named.__getitem__, each.ends), *each[1:3]): each.confidence
            for each in value.links
            if all(map(named.__contains__, each.ends))
        }
        return cls(entities, links, value.types, value.layers)

    @property
    def is_plain(self) -> bool:
        """Whether plain spans would say all."""
        return not self.links and all(len(each.parts) == 1 for each in self.entities)

    def layer(self, layer: int) -> dict[Link, float | None]:
        """The links with so many ends, in order."""
        return {link: self.links[link] for link in sorted(self.links) if len(link.ends) == layer}

    def numbered(self) -> dict[Entity, int]:
        """The entities in the order of the text, each with its position."""
        ordered = sorted(self.entities, key=lambda each: (each.start, each.end, each.label, each))
        return {entity: number for number, entity in enumerate(ordered)}

    def attributes(self) -> dict[Entity, dict[str, list[str]]]:
        """The values of each attribute, for the entities that have any."""
        found: dict[Entity, dict[str, list[str]]] = {}
        for (entity,), name, value in self.layer(ATTRIBUTE):
            found.setdefault(entity, {}).setdefault(name, []).append(value)
        return found

    def parts(self) -> list[Span]:
        """Each distinct part as a span of its own, in order."""
        found = {(*p, e.label): sure for e, sure in self.entities.items() for p in e.parts}
        return [Span(*key, found[key]) for key in sorted(found)]

    def value(self) -> LinkedSpans:
        number = self.numbered()
        spans = [Span(*part, e.label, self.entities[e]) for e in number for part in e.parts]
        links = [
            StatedLink(tuple(map(number.__getitem__, link.ends)), *link[1:], self.links[link])
            for link in sorted(self.links)
        ]
        ids = [number[entity] for entity in number for _ in entity.parts]
        return LinkedSpans(spans, None, ids, links, self.types, self.layers)

    def record(self) -> Record:
        """The native fields."""
        number, attributes = self.numbered(), self.attributes()
        spans = [self._span_record(each, attributes.get(each, {})) for each in number]
        relations = [
            {"head": number[head], "tail": number[tail], "label": name}
            | present_fields(symmetric=name in self.types.symmetric or None, confidence=confidence)
            for ((head, tail), name, _), confidence in self.layer(RELATION).items()
        ]
        return {"spans": spans} | ({"relations": relations} if RELATION in self.layers else {})

    def _span_record(self, entity: Entity, attributes: Mapping[str, list[str]]) -> Record:
        values, confidences = {}, {}
        for name, own in attributes.items():
            values[name] = own if name in self.types.several or own[1:] else own[0]
            stated = [self.links[Link((entity,), name, value)] for value in own]
            if known := [each for each in stated if each is not None]:
                confidences[name] = min(known)
        return {"start": entity.start, "end": entity.end, "label": entity.label} | present_fields(
            parts=list(map(list, entity.parts)) if entity.parts[1:] else None,
            confidence=self.entities[entity],
            attributes=values or None,
            attribute_confidences=confidences or None,
        )


def linked(
    spans: TextSpans,
    ids: Sequence[Hashable],
    links: Sequence[StatedLink],
    types: LinkTypes = LinkTypes(),
) -> TextSpans:
    """What a tool's reader hands over. It is of the task spans unless it says more than spans."""
    labels = [span.label for span in spans.spans or ()]
    if links or len(set(zip(ids, labels, strict=True))) < len(ids):
        return LinkedSpans(spans.spans, spans.located, ids, links, types)
    return SpansAlone(spans.spans, spans.located)
