"""The arcs of the relations interface, whose ends are spans or bare tokens."""

from collections.abc import Hashable, Mapping
from typing import Any

from crowdtk.data import records
from crowdtk.errors import Source
from crowdtk.tasks.relations.answer import StatedLink
from crowdtk.tools.export.fields import objects_in, optional_name
from crowdtk.tools.export.links import UNTYPED
from crowdtk.tools.export.responses import Marked

TOKEN = "TOKEN"  # the label of an end that lies in no span


def with_relations(marked: Marked, task: Mapping[str, Any], source: Source) -> Marked:
    """A span's id is its offsets, by which an arc names it."""
    spans, surfaces = list(marked.spans), list(marked.surfaces or ())
    ids: list[Hashable] = [f"{each.start}-{each.end}" for each in spans]
    known, links = set(ids), []
    for arc in objects_in(task, "relations", source):
        ends = []
        for side in ("head", "child"):
            end = arc.get(f"{side}_span") or _at_token(task, arc.get(side), source)
            end = records.expect(end, dict, f"a relation's '{side}_span'", source)
            span = records.span([end.get("start"), end.get("end"), TOKEN], source)
            ends.append(f"{span.start}-{span.end}")
            if ends[-1] not in known and not end.get("label"):
                known.add(ends[-1])
                ids, spans, surfaces = [*ids, ends[-1]], [*spans, span], [*surfaces, None]
        label = optional_name(arc.get("label"), "a relation's label", source)
        links.append(StatedLink(tuple(ends), label or UNTYPED, source=source))
    return Marked(spans, surfaces, ids=ids, links=links)


def _at_token(task: Mapping[str, Any], number: object, source: Source) -> object:
    """An arc points to the last token of a span."""
    spans = (each for each in objects_in(task, "spans", source) if each.get("token_end") == number)
    tokens = (each for each in objects_in(task, "tokens", source) if each.get("id") == number)
    return None if number is None else next(spans, None) or next(tokens, None)
