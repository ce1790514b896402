"""Relations, attributes and parts in a native record."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from crowdtk.data import records
from crowdtk.data.answers import Span
from crowdtk.errors import DataError
from crowdtk.tasks.relations.answer import (
    ATTRIBUTE,
    LAYERS,
    LinkedSpans,
    LinkTypes,
    StatedLink,
)

SPANS_ONLY = "--task spans reads the spans alone"
_POSITION = re.compile("-?[0-9]{1,12}")


def counts(record: Mapping[str, Any]) -> dict[str, int]:
    """How much the record holds beyond plain spans, whatever shape that has."""
    spans = [each for each in record["spans"] if isinstance(each, dict)]
    return {
        "relation": _size(record.get("relations")),
        "attribute": sum(_size(each.get("attributes")) for each in spans),
        "parts list": sum(_size(each.get("parts")) > 1 for each in spans),
    }


def _size(cell: object) -> int:
    return len(cell) if isinstance(cell, list | tuple | dict) else 0


def linked_spans(record: Mapping[str, Any], whole: Sequence[Span]) -> LinkedSpans:
    """`whole` are the record's spans from their starts to their ends, in code points."""
    spans, ids, links, several = [], [], [], set()
    for number, (given, span) in enumerate(zip(record["spans"], whole, strict=True)):
        fields = given if isinstance(given, dict) else {}
        parts = _parts(fields, span)
        spans += parts
        ids += [number] * len(parts)
        for link, is_listed in _attributes(fields, number):
            links.append(link)
            several |= {link.name} if is_listed else set()
    stated, symmetric = record.get("relations"), set()
    for given in records.sequence(stated or [], '"relations"'):
        links.append(_relation(given))
        symmetric |= {links[-1].name} if given.get("symmetric") is True else set()
    layers = frozenset([ATTRIBUTE] if stated is None else LAYERS)
    types = LinkTypes(frozenset(symmetric), several=frozenset(several))
    return LinkedSpans(spans, None, ids, links, types, layers)


def _parts(fields: Mapping[str, Any], span: Span) -> list[Span]:
    if not (given := records.sequence(fields.get("parts") or [], '"parts"')):
        return [span]
    if any(not isinstance(each, list | tuple) or len(each) != 2 for each in given):
        raise DataError("a span's part is no pair of offsets", 'write "parts": [[0, 4], [9, 12]]')
    parts = [records.span([*each, span.label]) for each in given]
    if (min(each.start for each in parts), max(each.end for each in parts)) != span[:2]:
        cause = f"the parts of the span {span.start}-{span.end} have other outer edges than it has"
        raise DataError(cause, "let it start with its first part and end with its last")
    return [each._replace(confidence=span.confidence) for each in parts]


def _attributes(fields: Mapping[str, Any], number: int) -> Iterator[tuple[StatedLink, bool]]:
    """Each value of each attribute, and whether it stands in a list."""
    given = records.expect(fields.get("attributes") or {}, dict, '"attributes"')
    sure = records.expect(fields.get("attribute_confidences") or {}, dict, "its confidences")
    for key, cell in given.items():
        name, is_listed = records.name(key, "an attribute's name"), isinstance(cell, list | tuple)
        for each in cell if is_listed else [cell]:
            if each not in (None, ""):
                value = records.name(each, f"the attribute {name!r}")
                yield StatedLink((number,), name, value, _confidence(sure.get(key))), is_listed


def _relation(given: object) -> StatedLink:
    fields = given if isinstance(given, dict) else {}
    ends = [str(fields.get(end)).strip().removesuffix(".0") for end in ("head", "tail")]
    if not all(map(_POSITION.fullmatch, ends)):
        cause = 'a relation needs a "head" and a "tail", which are positions in "spans"'
        raise DataError(cause, f'write {{"head": 0, "tail": 1, "label": "binds"}}; {SPANS_ONLY}')
    label = records.name(fields.get("label"), "a relation's label")
    return StatedLink(tuple(map(int, ends)), label, "", _confidence(fields.get("confidence")))


def _confidence(cell: object) -> float | None:
    return None if cell is None else records.probability(cell)
