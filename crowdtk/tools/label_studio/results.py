"""The `value` objects of a control's results, as labels or spans."""

from collections.abc import Sequence
from typing import Any

from crowdtk import tasks
from crowdtk.data import records
from crowdtk.errors import Source
from crowdtk.tasks.relations.answer import StatedLink
from crowdtk.tools.export.comparisons import ranking
from crowdtk.tools.export.controls import Control, ControlOrder
from crowdtk.tools.export.fields import label_names, optional_list
from crowdtk.tools.export.links import with_parts_joined
from crowdtk.tools.export.responses import Given, Marked

# A control's kind is the key under which its results hold the answer.
SPANS, CHOICES, PAIRWISE, TAXONOMY = "labels", "choices", "selected", "taxonomy"
RANKER = "ranker"
NUMBERS = ("rating", "number")
PATH_SEPARATOR = " > "  # between the levels of a taxonomy

_TASKS = {SPANS: tasks.SPANS, RANKER: tasks.COMPARISONS} | dict.fromkeys(NUMBERS, tasks.RATINGS)
_OF_AN_ITEM = (CHOICES, PAIRWISE, TAXONOMY, *NUMBERS)
_OF_A_REGION = frozenset(("start", "end", "x", "points", "rle"))


class Regions(list[dict[str, Any]]):
    """A control's values, each with the `id` of its region, and the links between those."""

    def __init__(self) -> None:
        self.links: list[StatedLink] = []


def kind_of(value: dict[str, Any]) -> str | None:
    """None for free text and shapes, and for choices about one region."""
    if not _OF_A_REGION.isdisjoint(value):
        return SPANS if SPANS in value and _is_in_text(value) else None
    if isinstance(lists := value.get(RANKER), dict):  # several are buckets, and have no order
        return RANKER if len(lists) == 1 else None
    return next(filter(value.__contains__, _OF_AN_ITEM), None)


def kind_on_span(value: dict[str, Any]) -> str | None:
    """The kind of a choice that was made on one span, which is an attribute of that span."""
    is_on_span = _is_in_text(value) and SPANS not in value
    return next(filter(value.__contains__, _OF_AN_ITEM), None) if is_on_span else None


def _is_in_text(value: dict[str, Any]) -> bool:
    """A recording has seconds and a channel, and a web page has the path of an element."""
    start = value.get("start")
    is_elsewhere = "channel" in value or "startOffset" in value or "start" not in value
    return not (is_elsewhere or (isinstance(start, float) and not start.is_integer()))


def control(name: str, kind: str, texts: Sequence[str] = ()) -> Control:
    """A control whose answer is the list of its results' values."""
    priority = ControlOrder.MAIN if kind in (SPANS, CHOICES) else ControlOrder.SIDE

    def value(values: Sequence[dict[str, Any]] | None, source: Source) -> Given:
        if kind == SPANS:
            return _marked(Regions() if values is None else values, source)
        if kind == RANKER:
            lists = (value[RANKER] for value in values or () if kind_of(value) == RANKER)
            ids = [each for own in lists for key in own for each in optional_list(own, key, source)]
            return ranking([(each, at) for at, each in enumerate(ids)], source)
        return labels_in(kind, values or (), source)

    return Control(name, value, priority, _TASKS.get(kind), texts)


def labels_in(kind: str, values: Sequence[dict[str, Any]], source: Source) -> list[str]:
    if kind == TAXONOMY:
        paths = (path for value in values for path in optional_list(value, kind, source))
        return [PATH_SEPARATOR.join(label_names(path, source)) for path in paths if path]
    return [label for value in values for label in label_names(value.get(kind), source)]


def _marked(values: Sequence[dict[str, Any]], source: Source) -> Marked:
    spans, surfaces, ids = [], [], []
    for value in values:
        start, end, confidence, surface = map(value.get, ("start", "end", "confidence", "text"))
        for label in label_names(value.get(SPANS), source):
            span = {"start": start, "end": end, "label": label, "confidence": confidence}
            spans.append(records.span(span, source))
            surfaces.append(surface if isinstance(surface, str) else None)
            ids.append(value.get("id"))
    if not isinstance(values, Regions):  # the flat exports hold no links
        return Marked(spans, surfaces)
    joined, links = with_parts_joined(ids, values.links)
    return Marked(spans, surfaces, ids=joined, links=links)
