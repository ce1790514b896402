"""UIMA CAS XMI for INCEpTION's import: a file for each document, and `TypeSystem.xml`."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from crowdtk.data.answers import Span
from crowdtk.errors import Caution
from crowdtk.tasks.relations.answer import ATTRIBUTE, FLAG, Graph, StatedLink
from crowdtk.tools.export.links import UNTYPED, with_parts_related
from crowdtk.tools.imports import file_name, spans_of
from crowdtk.tools.inception.layers import Layer, Layers
from crowdtk.writing.output import Output

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_BLANKED = "XML cannot hold some control characters in the texts, so they were written as spaces"
_ANNOTATION, _STRING, _STRINGS = "uima.tcas.Annotation", "uima.cas.String", "uima.cas.StringArray"
_SOFA = "1"


def write_folder(output: Output) -> Iterator[tuple[str, bytes]]:
    types = _Types(Layers.of(output.origin), output.notes)
    for answer in output.answers:
        if spans_of(answer) is not None or not output.annotators:
            owner = [] if answer.annotator is None else [answer.annotator]
            name = "/".join(map(file_name, [*owner, answer.item]))
            yield (
                f"{name}.xmi",
                _xml(_cas(answer.text or "", Graph.of(answer.value), types), output),
            )
    yield "TypeSystem.xml", _xml(types.description(), output)


def _xml(root: Element, output: Output) -> bytes:
    indent(root)
    content, blanked = _NOT_IN_XML.subn(" ", tostring(root, "unicode"))
    output.notes.extend([Caution(_BLANKED)] * bool(blanked))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{content}\n'.encode()


class _Types:
    """The project's own layers, and the features that the documents have used so far."""

    def __init__(self, layers: Layers, notes: list[str]) -> None:
        self.span, self._layers, self._notes = Layer(*layers.span), layers, notes
        self._relations: dict[Layer, None] = {}
        self._features: dict[str, str] = {}  # of each attribute
        self._ranges: dict[str, str] = {}  # of each of those features

    def relation(self, name: str) -> Layer:
        self._relations[layer := self._layers.relation(name)] = None
        return layer

    def feature(self, attribute: str, value: str, is_list: bool) -> str:
        """UIMA allows letters, digits and underscores in its name."""
        if attribute not in self._features:
            name = re.sub("^(?![A-Za-z])", "a", re.sub(r"\W", "_", attribute, flags=re.ASCII))
            while name in (
                "sofa",
                "begin",
                "end",
                "type",
                "self",
                self.span.feature,
                *self._ranges,
            ):
                name += "_"
            if name != attribute:
                self._notes.append(f"the attribute {attribute!r} is the feature {name!r}")
            self._features[attribute], self._ranges[name] = name, "uima.cas.Boolean"
        if is_list or value != FLAG:
            self._ranges[self._features[attribute]] = _STRINGS if is_list else _STRING
        return self._features[attribute]

    def description(self) -> Element:
        ends = dict.fromkeys(("Governor", "Dependent"), self.span.type)
        types = defaultdict[str, dict[str, str]](dict)
        for layer, more in [(self.span, self._ranges), *((x, ends) for x in self._relations)]:
            types[layer.type] |= ({layer.feature: _STRING} if layer.feature else {}) | more
        root = Element("typeSystemDescription", xmlns="http://uima.apache.org/resourceSpecifier")
        listed = SubElement(root, "types")
        for name, features in types.items():
            kind = _with_fields(listed, "typeDescription", name=name, supertypeName=_ANNOTATION)
            own = SubElement(kind, "features")
            for feature, held in features.items():
                _with_fields(own, "featureDescription", name=feature, rangeTypeName=held)
        return root


def _with_fields(parent: Element, tag: str, **fields: str) -> Element:
    element = SubElement(parent, tag)
    for name, text in fields.items():
        SubElement(element, name).text = text
    return element


def _cas(text: str, graph: Graph, types: _Types) -> Element:
    """A relation lies where its dependent does, and offsets count UTF-16 units."""
    spans, links = with_parts_related(graph)
    wide = [found.start() for found in _TWO_UNITS.finditer(text)]
    root = Element("xmi:XMI", {"xmlns:xmi": "http://www.omg.org/XMI", "xmi:version": "2.0"})
    root.set("xmlns:cas", "http:///uima/cas.ecore")
    SubElement(root, "cas:NULL", {"xmi:id": "0"})
    packages: dict[str, str] = {}

    def add(layer: Layer, span: Span, label: str | None, more: Mapping[str, str]) -> Element:
        package, _, name = layer.type.rpartition(".")
        prefix = packages.setdefault(package, f"type{len(packages)}")
        root.set(
            f"xmlns:{prefix}", f"http:///{package.replace('.', '/') or 'uima/noNamespace'}.ecore"
        )
        begin, end = (str(at + bisect_left(wide, at)) for at in (span.start, span.end))
        features = {"xmi:id": str(len(root) + 1), "sofa": _SOFA, "begin": begin, "end": end, **more}
        features |= {layer.feature: label} if layer.feature and label else {}
        return SubElement(root, f"{prefix}:{name}", features)

    marked = [add(types.span, span, span.label, {}) for span in spans]
    for link in links:
        if len(link.ends) == ATTRIBUTE:
            _set_attribute(marked[link.ends[0]], link, link.name in graph.types.several, types)
        else:
            head, tail = (marked[end].attrib["xmi:id"] for end in link.ends)
            label = None if link.name == UNTYPED else link.name
            ends = {"Governor": head, "Dependent": tail}
            add(types.relation(link.name), spans[link.ends[1]], label, ends)
    members = " ".join(each.attrib["xmi:id"] for each in root[1:])
    sofa = {"xmi:id": _SOFA, "sofaNum": "1", "sofaID": "_InitialView", "mimeType": "text"}
    SubElement(root, "cas:Sofa", sofa, sofaString=text)
    SubElement(root, "cas:View", sofa=_SOFA, members=members)
    return root


def _set_attribute(span: Element, link: StatedLink, is_list: bool, types: _Types) -> None:
    feature = types.feature(link.name, link.value, is_list)
    if is_list:
        SubElement(span, feature).text = link.value
    else:
        span.set(feature, link.value)
