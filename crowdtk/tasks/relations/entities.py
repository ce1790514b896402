"""One item's consensus entities, and the one that each annotator's entity stands for."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from crowdtk.data.answers import Span
from crowdtk.tasks.relations.answer import Entity, Graph

_BLOCK = 32  # characters
HALF = 0.5 - 1e-9  # shares of repeated answers do not add up exactly


class Ballot(NamedTuple):
    """One answer to the item."""

    graph: Graph
    annotator: int
    share: float
    layers: frozenset[int]  # of links, on which it votes


class Overlaps:
    """Entities by where they lie, so that a long document costs no more than its spans."""

    def __init__(self, entities: Iterable[Entity] = ()) -> None:
        self._by_block: defaultdict[int, list[Entity]] = defaultdict(list)
        self.members: set[Entity] = set()
        for entity in entities:
            self.add(entity)

    def add(self, entity: Entity) -> None:
        self.members.add(entity)
        for block in _blocks(entity):
            self._by_block[block].append(entity)

    def touching(self, entity: Entity) -> set[Entity]:
        near = {each for block in _blocks(entity) for each in self._by_block.get(block, ())}
        return {each for each in near if each.shared(entity)}

    def readings(self, entity: Entity) -> set[Entity]:
        """Those of its own type that touch it, itself included."""
        return {each for each in self.touching(entity) if each.label == entity.label}


def _blocks(entity: Entity) -> set[int]:
    return {at for start, end in entity.parts for at in range(start // _BLOCK, end // _BLOCK + 1)}


def markers(ballots: Sequence[Ballot]) -> dict[Entity, set[int]]:
    """Each entity that was marked, with the ballots that have it."""
    found = defaultdict(set)
    for number, ballot in enumerate(ballots):
        for entity in ballot.graph.entities:
            found[entity].add(number)
    return found


def assembled(
    parts: Sequence[Span], ballots: Sequence[Ballot], is_ruled: Callable[[Entity], bool]
) -> dict[Entity, float]:
    """The consensus entities with their confidences, from the consensus on their parts.

    Tags cannot spell a discontinuous span, or two of one type that overlap. Such *tangled* spans
    are put to a vote as wholes, and take the place of their parts. So does a span that everyone
    marked, unless an expert ruled on its words.
    """
    chosen = {Entity((span[:2],), span.label): span.confidence or 0.0 for span in parts}
    marked, found, total = markers(ballots), Overlaps(chosen), sum(each.share for each in ballots)
    tangled, every = Counter[Entity](), Overlaps(marked)
    for entity, own in marked.items():
        beside = {at for other in every.readings(entity) - {entity} for at in marked[other]}
        tangled[entity] = len(own if entity.parts[1:] else own & beside)

    def share(entities: Iterable[Entity]) -> float:
        return sum(ballots[at].share for at in {at for e in entities for at in marked[e]}) / total

    def is_unanimous(entity: Entity) -> bool:
        return len(marked[entity]) == len(ballots) > 1 and not is_ruled(entity)

    def is_upheld(entity: Entity) -> bool:
        readings = every.readings(entity)
        is_found = all(found.readings(Entity((part,), entity.label)) for part in entity.parts)
        return is_found and share(filter(tangled.get, readings)) >= HALF * share(readings)

    wholes, kept = dict[Entity, float](), Overlaps()
    for entity in sorted(marked, key=lambda each: (-share([each]), each)):
        beside_kept = kept.readings(entity)
        if beside_kept:
            is_with_all = all(marked[entity] & marked[other] for other in beside_kept)
            stands = is_with_all and share([entity]) >= HALF
        elif tangled[entity]:
            stands = is_unanimous(entity) or is_upheld(entity)
        else:
            stands = is_unanimous(entity) and entity not in chosen
        if stands:
            sure = min(map(chosen.__getitem__, found.readings(entity)), default=total / (total + 1))
            wholes[entity] = sure * share([entity]) / share(every.readings(entity))
            kept.add(entity)
    if marked and all(map(is_unanimous, marked)):  # and so everyone saw nothing elsewhere
        chosen = {each: sure for each, sure in chosen.items() if each in marked or is_ruled(each)}
    return {each: sure for each, sure in chosen.items() if not kept.readings(each)} | wholes


def rejoined(entities: Mapping[Entity, float], ballots: Sequence[Ballot]) -> dict[Entity, float]:
    """An expert's bare spans, joined where they hold the parts of one that half the others gave."""
    wholes, parts, total = {}, set(), sum(each.share for each in ballots)
    bare = Overlaps(entities)

    def is_held(part: Entity) -> bool:
        return any(x.start <= part.start and part.end <= x.end for x in bare.readings(part))

    for entity, own in markers(ballots).items():
        pieces = [Entity((part,), entity.label) for part in entity.parts]
        share = sum(ballots[at].share for at in own) / total
        if pieces[1:] and share >= HALF and all(map(is_held, pieces)) and bare.members & {*pieces}:
            wholes[entity] = share
            parts.update(pieces)
    return {each: sure for each, sure in entities.items() if each not in parts} | wholes


def standing_for(entities: Collection[Entity], targets: Overlaps) -> dict[Entity, Entity]:
    """For each of one answer's entities, the target that it overlaps best, if there is one.

    A target of its own type comes first. Two nested entities never stand for the same target.
    """
    target_of = {each: each for each in entities if each in targets.members}
    taken = defaultdict(list, {each: [each] for each in target_of})
    others = (each for each in entities if each not in target_of)
    pairs = [(each, target) for each in others for target in targets.touching(each)]
    pairs.sort(key=lambda pair: (pair[0].label != pair[1].label, -_likeness(*pair), pair))
    for entity, target in pairs:
        if entity not in target_of and not any(map(entity.shared, taken[target])):
            target_of[entity] = target
            taken[target].append(entity)
    return target_of


def _likeness(one: Entity, other: Entity) -> float:
    return one.shared(other) / (one.shared(one) + other.shared(other))


def mappings(chosen: Iterable[Entity], ballots: Sequence[Ballot]) -> list[dict[Entity, Entity]]:
    """[ballots] What each entity stands for: one that is `chosen`, or else a spare one.

    The spare entities are the most supported readings of the spans that the consensus lacks.
    """
    targets, marked = Overlaps(chosen), markers(ballots)
    mapped = [standing_for(each.graph.entities, targets) for each in ballots]
    left = [
        set(each.graph.entities).difference(own) for each, own in zip(ballots, mapped, strict=True)
    ]
    spare = Overlaps()
    for entity in sorted(set().union(*left), key=lambda each: (-len(marked[each]), each)):
        if all(marked[entity] & marked[other] for other in spare.readings(entity)):
            spare.add(entity)
    return [own | standing_for(rest, spare) for own, rest in zip(mapped, left, strict=True)]
