"""UIMA CAS, as XMI or JSON: the document's text and a flat list of typed annotations."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from xml.parsers import expat

from crowdtk.data import records
from crowdtk.data.account import Account
from crowdtk.errors import DataError, Source
from crowdtk.reading.sources import json_values
from crowdtk.reading.sources.inputs import File
from crowdtk.tools.export.fields import label_names, objects_in
from crowdtk.tools.inception.documents import Arc, Document, Mark

_AGAIN = "export it again as UIMA CAS or WebAnno TSV v3"
_BUILT_IN = ("uima.", "de.tudarmstadt.ukp.", "org.dkpro.")  # mostly the tool's own bookkeeping
# The built-in types that people annotate. POS and Chunk have a subtype for each tag.
_LAYERS = re.compile(
    r"\.(?P<tagged>pos|chunk)\.\w+$|\.api\.(ner|semantics|anomaly|transform)\."
    r"|\.(MorphologicalFeatures|Lemma|Stem|SurfaceForm)$"
)
_LAYER_OF_PACKAGE = {"pos": "POS", "chunk": "Chunk"}
_ENDS = ("Governor", "Dependent")
_REFERENCES = ("sofa", *_ENDS, "first", "next", "target")
# XML 1.1 may refer to control characters. Expat reads only 1.0, so private ones stand in for them.
_XML_11 = re.compile(rb"(\xef\xbb\xbf)?<\?xml\s+version=.1\.1")
_CHARACTER = re.compile(rb"&#(x[0-9a-fA-F]{1,4}|[0-9]{1,4});")
_STAND_IN = 0x10FF00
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
    layers, types = defaultdict(list), {each.type for each in structures}
    for each in structures:
        if (link := _link(each)) == "relation":
            document.arcs.append(_arc(each, account))
        elif link:
            account.leave(link, each.source)
        elif layer := _layer(each, types):
            layers[layer].append(each)
    slots = {each.id for each in structures if _link(each) == "slot"}
    document.ids = {each.id for each in structures}
    for layer, own in layers.items():
        document.types[layer] = own[0].type
        _add_layer(document, layer, own, slots)
    sentences = _ranges(structures, ".segmentation.type.Sentence")
    starts = [each.start for each in sentences]
    document.tokens = [[] for _ in range(len(sentences) + 1)]
    for token in _ranges(structures, ".segmentation.type.Token"):
        document.tokens[bisect_right(starts, token.start)].append(token)
    return document


def _link(structure: _Structure) -> str | None:
    """What kind of link between spans it is, if any. A layer's own features may have any name."""
    features = structure.features
    if "Governor" in features and "Dependent" in features:
        return "relation"
    if structure.type.endswith("Chain") and "first" in features:
        return "chain"
    return "slot" if "target" in features and "sofa" not in features else None


def _arc(structure: _Structure, account: Account) -> Arc:
    values = _values(structure, set())
    head, tail = (str(structure.features[end]) for end in _ENDS)
    labels = {name: next(iter(own), None) for name, own in values.items() if name not in _ENDS}
    return Arc.of(structure.type, (head, tail), labels, structure.source, account)


def _layer(structure: _Structure, types: set[str]) -> str | None:
    name = structure.type.rpartition(".")[2]
    if structure.type.startswith(_BUILT_IN):
        match = _LAYERS.search(structure.type)
        return match and _LAYER_OF_PACKAGE.get(match["tagged"], name)
    is_in_chain = (
        structure.type.removesuffix("Link") + "Chain" in types
        or "referenceType" in structure.features
    )
    return name if "sofa" in structure.features and not is_in_chain else None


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
    return Mark(span.start, span.end, None, structure.source, structure.id)


def _ranges(structures: Sequence[_Structure], ending: str) -> list[Mark]:
    found = (_range(each) for each in structures if each.type.endswith(ending))
    return sorted(found, key=lambda each: each.start)


def _from_json(file: File) -> Iterator[_Structure]:
    """A key that begins with @ refers to another structure, and a list of labels is one."""
    for cas, source in json_values.objects(file):
        records.expect(cas.get("%FEATURE_STRUCTURES"), list, "'%FEATURE_STRUCTURES'", source)
        found = objects_in(cas, "%FEATURE_STRUCTURES", source)
        strings = (each for each in found if each.get("%TYPE") == "uima.cas.StringArray")
        arrays = {str(each.get("%ID")): each.get("%ELEMENTS") for each in strings}
        for each in found:
            features = {key: value for key, value in each.items() if key[:1] not in "%@#"}
            for key in (key for key in each if key.startswith("@")):
                if str(each[key]) in arrays or key[1:] in _REFERENCES:
                    target = str(each[key])
                    features[key[1:]] = arrays.get(target, target if key[1:] in _ENDS else "")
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
    content = file.read()
    is_newer = _XML_11.match(content)
    try:
        parser.Parse(_CHARACTER.sub(_stand_in, content) if is_newer else content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        source = file.source(parser.ErrorLineNumber)
        raise DataError(f"bad XML ({error})", _AGAIN, source) from None
    restored = {_STAND_IN + code: code for code in range(ord(" "))}
    for features in (each.features for each in found if is_newer):
        features |= {
            key: text.translate(restored) for key, text in features.items() if isinstance(text, str)
        }
    return found


def _stand_in(reference: re.Match[bytes]) -> bytes:
    code = int(reference[1][1:], 16) if reference[1].startswith(b"x") else int(reference[1])
    return b"&#%d;" % (_STAND_IN + code) if code < ord(" ") else reference[0]
