"""One feature of a span layer as labels, with the layer's other features and its relations."""

from collections.abc import Collection, Iterator, Sequence

from crowdtk.data.answers import Span
from crowdtk.reading.join.collector import Collector
from crowdtk.tasks.relations.answer import StatedLink
from crowdtk.tools.export.links import with_parts_joined
from crowdtk.tools.export.responses import Marked
from crowdtk.tools.inception.documents import Arc, Document, Mark
from crowdtk.tools.inception.layers import Layers


def _marks(document: Document, feature: str, has_labels: bool) -> Sequence[Mark]:
    layer, marks = feature.partition(".")[0], document.marks.get(feature, [])
    if layer in document.marks and feature != layer:  # a CAS in which no feature of it is set
        marks = document.marks[layer]
    return [each for each in marks if each.label or not has_labels]


def marked(
    document: Document,
    feature: str,
    has_labels: bool,
    others: Collection[str],
    collector: Collector,
) -> tuple[Marked, list[Arc]]:
    """With the arcs that it took. `others` are the features that are read as attributes."""
    layer, marks = feature.partition(".")[0], _marks(document, feature, has_labels)
    if has_labels:
        unlabelled = [each.source for each in _marks(document, feature, False) if not each.label]
        collector.account.repair_all("spans without a label dropped", unlabelled)
    ids = [each.id or number for number, each in enumerate(marks)]
    arcs = document.arcs_among(set(ids))
    known = Layers.of(collector.origin)
    if layer in document.types:
        known.span = document.types[layer], feature.partition(".")[2]
    known.relations |= {each.link.name: (each.layer.type, each.layer.feature) for each in arcs}
    known.save(collector.origin)
    links = [*(each.link for each in arcs), *_attributes(document, others, set(ids))]
    spans = [Span(each.start, each.end, each.label or layer) for each in marks]
    joined, links = with_parts_joined(ids, links)
    return Marked(spans, utf16=True, ids=joined, links=links), arcs


def _attributes(
    document: Document, features: Collection[str], ids: Collection[object]
) -> Iterator[StatedLink]:
    """A box that is not ticked has the value false, which is no attribute."""
    for feature in features:
        for each in document.marks.get(feature, ()):
            if each.label and each.label != "false" and each.id in ids:
                name = feature.partition(".")[2]
                yield StatedLink((each.id,), name, each.label, source=each.source)
