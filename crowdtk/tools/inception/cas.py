"""UIMA CAS, as XMI or JSON: the document's text and a flat list of typed annotations."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from xml.parsers import expat

from crowdtk.errors import DataError, Source
from crowdtk.reading.account import Account
from crowdtk.reading.sources import json_values as records
from crowdtk.reading.sources.inputs import File
from crowdtk.tools.export.fields import label_names, objects_in
from crowdtk.tools.inception.documents import Document, Mark

_AGAIN = "export it again as UIMA CAS or WebAnno TSV v3"
_BUILT_IN = ("uima.", "de.tudarmstadt.ukp.", "org.dkpro.")  # mostly the tool's own bookkeeping
_LAYERS = re.compile(r"\.(pos|chunk)\.\w+$|\.(NamedEntity|Lemma)$")  # built in, and annotated
_LAYER_OF_PACKAGE = {"pos": "POS", "chunk": "Chunk"}  # which have a subtype for each tag
_LINKS = {"Governor": "relation", "first": "chain", "target": "slot"}  # by a telling feature
_NO_FEATURES = ("sofa", "begin", "end", "uiOrder")
_UNSET: Sequence[str | None] = [None]


class _Structure(NamedTuple):
    type: str
    id: str
    features: dict[str, Any]
    source: Source


def parsed(file: File, account: Account) -> Document:
    structures = list(_from_json(file) if file.suffix == ".json" else _from_xmi(file))
    texts = (each.features.get("sofaString") for each in structures if each.type == "uima.cas.Sofa")
    document = Document(records.expect(next(texts, ""), str, "the text", file.source()))
    layers = defaultdict(list)
    for each in structures:
        links = [noun for feature, noun in _LINKS.items() if feature in each.features]
        if links and not (links == ["slot"] and "end" in each.features):
            account.leave(links[0], each.source)
        elif layer := _layer(each):
            layers[layer].append(each)
    ids = {each.id for each in structures if "target" in each.features}
    for layer, own in layers.items():
        _add_layer(document, layer, own, ids)
    sentences = _ranges(structures, ".segmentation.type.Sentence")
    starts = [each.start for each in sentences]
    document.tokens = [[] for _ in range(len(sentences) + 1)]
    for token in _ranges(structures, ".segmentation.type.Token"):
        document.tokens[bisect_right(starts, token.start)].append(token)
    return document


def _layer(structure: _Structure) -> str | None:
    is_link = not {"next", "referenceType"}.isdisjoint(structure.features)
    if structure.type.startswith(_BUILT_IN):
        match = _LAYERS.search(structure.type)
        return match and _LAYER_OF_PACKAGE.get(match[1], match[2])
    return None if is_link or "sofa" not in structure.features else structure.type.split(".")[-1]


def _add_layer(document: Document, layer: str, own: Sequence[_Structure], links: set[str]) -> None:
    """An unset feature is left out, so a layer's features are those that any annotation has."""
    values = [_values(each, links) for each in own]
    names = {name: None for each in values for name in each}
    if not any("end" in each.features for each in own):
        for name in names:
            labels = [label for each in values for label in each.get(name, ())]
            document.classes[f"{layer}.{name}"] = labels
        return
    for name in names or [""]:
        document.marks[f"{layer}.{name}".rstrip(".")] = [
            _range(structure)._replace(label=label)
            for structure, each in zip(own, values, strict=True)
            for label in each.get(name) or _UNSET
        ]


def _values(structure: _Structure, links: set[str]) -> dict[str, list[str]]:
    """The labels in each feature. In XMI, a slot feature holds the ids of its links."""
    return {
        name: label_names(value, structure.source)
        for name, value in structure.features.items()
        if name not in _NO_FEATURES and not set(str(value).split()) <= links
    }


def _range(structure: _Structure) -> Mark:
    begin, end = (structure.features.get(key, 0) for key in ("begin", "end"))
    span = records.span([begin, end, "range"], structure.source)
    return Mark(span.start, span.end, None, structure.source)


def _ranges(structures: Sequence[_Structure], ending: str) -> list[Mark]:
    found = (_range(each) for each in structures if each.type.endswith(ending))
    return sorted(found, key=lambda each: each.start)


def _from_json(file: File) -> Iterator[_Structure]:
    """A key that begins with @ refers to another structure, and a list of labels is one."""
    for cas, source in records.objects(file):
        records.expect(cas.get("%FEATURE_STRUCTURES"), list, "'%FEATURE_STRUCTURES'", source)
        found = objects_in(cas, "%FEATURE_STRUCTURES", source)
        strings = (each for each in found if each.get("%TYPE") == "uima.cas.StringArray")
        arrays = {str(each.get("%ID")): each.get("%ELEMENTS") for each in strings}
        for each in found:
            features = {key: value for key, value in each.items() if key[:1] not in "%@#"}
            for key in (key for key in each if key.startswith("@")):
                if str(each[key]) in arrays or key[1:] in ("sofa", "next", *_LINKS):
                    features[key[1:]] = arrays.get(str(each[key]), "")
            number = str(each.get("%ID"))
            within = file.source(within=f"structure {number}")
            yield _Structure(str(each.get("%TYPE")), number, features, within)


def _from_xmi(file: File) -> list[_Structure]:
    """Each child of the root is a structure, whose own children are the values of a list."""
    parser = expat.ParserCreate(namespace_separator=" ")
    found: list[_Structure] = []
    path: list[str] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        path.append(name)
        if len(path) == 2:
            package = name.removeprefix("http:///").replace(".ecore ", "/").replace("/", ".")
            number = attributes.pop("http://www.omg.org/XMI id", "")
            source = file.source(parser.CurrentLineNumber)
            found.append(_Structure(package, number, dict(attributes), source))
        elif len(path) == 3:
            if not isinstance(found[-1].features.get(name), list):
                found[-1].features[name] = []
            found[-1].features[name].append("")

    def characters(text: str) -> None:
        if len(path) == 3:
            found[-1].features[path[-1]][-1] += text

    def refuse_doctype(*_: object) -> None:
        raise DataError("XMI has no DOCTYPE", _AGAIN, file.source(parser.CurrentLineNumber))

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: path.pop()
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = characters, refuse_doctype
    try:
        parser.Parse(file.read(), True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        source = file.source(parser.ErrorLineNumber)
        raise DataError(f"bad XML ({error})", _AGAIN, source) from None
    return found
