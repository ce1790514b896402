"""Relations in tools that have no discontinuous spans, and that let a relation lack a label."""

from collections.abc import Hashable, Sequence

from crowdtk.data.answers import Span
from crowdtk.reading.join.collector import Collector
from crowdtk.tasks import RELATIONS
from crowdtk.tasks.relations.answer import Graph, StatedLink

UNTYPED = "related"  # the name of a relation that has no label
PART = "has_part_of_span"  # the relation from a discontinuous span's first part to each other part


def reads_links(collector: Collector) -> bool:
    """Whether relations and attributes are wanted. If not, a faulty one must not stop the run."""
    wants_less = RELATIONS not in collector.asked and any(x.is_sequence for x in collector.asked)
    return collector.settings.relations and not wants_less


def with_parts_joined(
    ids: Sequence[Hashable], links: Sequence[StatedLink]
) -> tuple[list[Hashable], list[StatedLink]]:
    """The ids and the links, where each part takes the id of its span's first part."""
    known = set(ids)
    joins = [each for each in links if each.name == PART and known.issuperset(each.ends)]
    first = {each.ends[-1]: each.ends[0] for each in joins}
    others = (each for each in links if each.name != PART or not known.issuperset(each.ends))
    moved = [x._replace(ends=tuple(first.get(end, end) for end in x.ends)) for x in others]
    return [first.get(each, each) for each in ids], moved


def with_parts_related(graph: Graph) -> tuple[Sequence[Span], list[StatedLink]]:
    """Each part as a span, and the links between their positions."""
    value, first = graph.value(), dict[Hashable, int]()
    for position, name in enumerate(value.ids):
        first.setdefault(name, position)
    joins = [StatedLink((first[x], at), PART) for at, x in enumerate(value.ids) if first[x] != at]
    links = [each._replace(ends=tuple(first[end] for end in each.ends)) for each in value.links]
    return value.spans or (), [*links, *joins]
