"""Linked spans, checked against their texts and against each other."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdtk.data.account import listed
from crowdtk.data.answers import Span
from crowdtk.data.joined import JoinedAnswers
from crowdtk.errors import DataError
from crowdtk.tasks.relations.answer import ATTRIBUTE, LAYERS, Graph, LinkedSpans, LinkTypes
from crowdtk.tasks.relations.records import SPANS_ONLY
from crowdtk.tasks.spans.cleaning import TWICE, placed_spans


def clean_graphs(joined: JoinedAnswers, texts: Sequence[str | None]) -> list[Graph]:
    """[rows] Each answer, renamed and in its item's text, with the types of the whole question."""
    symmetric, rows = _symmetric(joined), np.arange(len(joined))
    graphs = [
        _graph(joined, row, spans, symmetric)
        for row, spans in enumerate(placed_spans(joined, texts, rows))
    ]
    links = [link for graph in graphs for link in graph.links]
    names = {link.name for link in links if len(link.ends) == ATTRIBUTE}
    several = {joined.renamed(name) for each in _linked(joined) for name in each.types.several}
    for graph in graphs:
        values = Counter(link[:2] for link in graph.links)
        several |= {name for (_, name), count in values.items() if count > 1}
    unused = set(joined.settings.symmetric).difference(link.name for link in links)
    if unused and not joined.settings.one_author:
        joined.account.warn(f"input.symmetric names no relation here: {listed(sorted(unused))}")
    types = replace(symmetric, attributes=frozenset(names), several=frozenset(several))
    return [replace(graph, types=types) for graph in graphs]


def _linked(joined: JoinedAnswers) -> list[LinkedSpans]:
    return [each for each in joined.table.whole if isinstance(each, LinkedSpans)]


def _symmetric(joined: JoinedAnswers) -> LinkTypes:
    """A type is symmetric if the settings or any input say so."""
    stated = (name for each in _linked(joined) for name in each.types.symmetric)
    return LinkTypes(frozenset(map(joined.renamed, (*stated, *joined.settings.symmetric))))


def _graph(joined: JoinedAnswers, row: int, spans: list[Span | None], types: LinkTypes) -> Graph:
    value, source = joined.table.whole[row], joined.source(row)
    kept = [span for span in spans if span is not None]
    if not isinstance(value, LinkedSpans):
        graph = Graph.of(replace(value, spans=kept))
        joined.account.repair(TWICE, source, len(kept) - len(graph.entities))
        return graph
    known = set(value.ids)
    for link in (each for each in value.links if not known.issuperset(each.ends)):
        missing = next(end for end in link.ends if end not in known)
        cause = f"the {LAYERS[len(link.ends)]} {link.name!r} names the span {missing}"
        remedy = f"correct or remove it; {SPANS_ONLY}"
        raise DataError(f"{cause}, which this answer lacks", remedy, link.source or source)
    ids = [name for name, span in zip(value.ids, spans, strict=True) if span is not None]
    renamed = (each._replace(name=joined.renamed(each.name)) for each in value.links)
    links = [each for each in renamed if each.name]
    graph = Graph.of(replace(value, spans=kept, ids=ids, links=links, types=types))
    marked = len({(name, span.label) for name, span in zip(ids, kept, strict=True)})
    joined.account.repair(TWICE, source, marked - len(graph.entities))
    known = set(ids)
    lost = sum(not known.issuperset(each.ends) for each in links)
    joined.account.repair("relations and attributes dropped with their spans", source, lost)
    return graph
