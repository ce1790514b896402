"""One annotator's layers over one document, whichever format they came in."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from crowdtk.data.account import Account
from crowdtk.errors import DataError, Source
from crowdtk.tasks.relations.answer import StatedLink
from crowdtk.tools.export.links import UNTYPED
from crowdtk.tools.inception.layers import Layer

MAX_GAP = 10_000_000  # characters that a file may leave out of a document, in all
LABEL_FEATURES = ("label", "value", "type", "category", "tag", "dependencytype")


class Mark(NamedTuple):
    """A range of UTF-16 units, as all offsets here are."""

    start: int
    end: int
    label: str | None  # None where the feature was left unset
    source: Source
    id: str | None = None  # of its annotation, which the marks of a layer's features share


class Arc(NamedTuple):
    """A relation, between the ids of two annotations."""

    link: StatedLink
    layer: Layer

    @classmethod
    def of(
        cls,
        layer: str,
        ends: tuple[str, str],
        values: Mapping[str, str | None],
        source: Source,
        account: Account,
    ) -> "Arc":
        """Its name is the value of the layer's usual feature, or else of the first that is set."""
        features = sorted(values, key=lambda x: (not values[x], x.lower() not in LABEL_FEATURES))
        feature = next(iter(features), "")
        more = sum(values[each] not in (None, "false") for each in features[1:] if each != "flavor")
        account.leave("relation attribute", source, more)
        link = StatedLink(ends, values.get(feature) or UNTYPED, source=source)
        return cls(link, Layer(layer, feature))


class Sentence(NamedTuple):
    tokens: list[str]
    tags: list[str | None]
    source: Source


@dataclass
class Document:
    """Features are named `Layer.feature`, or `Layer` where a layer has none."""

    text: str | None = None
    marks: dict[str, list[Mark]] = field(default_factory=dict)  # of the span layers
    classes: dict[str, list[str]] = field(default_factory=dict)  # of the document's own layers
    tagged: dict[str, list[Sentence]] = field(default_factory=dict)  # of CoNLL's columns
    tokens: list[list[Mark]] = field(default_factory=list)  # by sentence
    arcs: list[Arc] = field(default_factory=list)
    ids: set[str] = field(default_factory=set)  # of all that an arc could point to
    types: dict[str, str] = field(default_factory=dict)  # each span layer's full name

    def arcs_among(self, ids: Set[object]) -> list[Arc]:
        """With those that point to nothing, so that they are refused."""
        return [
            each for each in self.arcs if all(x in ids or x not in self.ids for x in each.link.ends)
        ]

    def features(self) -> dict[str, bool]:
        """Each feature, and whether it has a value anywhere."""
        return (
            {name: any(mark.label for mark in own) for name, own in self.marks.items()}
            | {name: bool(own) for name, own in self.classes.items()}
            | {name: any(any(each.tags) for each in own) for name, own in self.tagged.items()}
        )

    def sentences(self, feature: str) -> Iterator[Sentence]:
        """Each sentence's tokens, and the one label that each has, if any."""
        if self.tagged:
            other = next(iter(self.tagged.values()))
            untagged = (each._replace(tags=[None] * len(each.tags)) for each in other)
            yield from self.tagged.get(feature, untagged)
            return
        units = (self.text or "").encode("utf-16-le")
        marks = sorted(self.marks.get(feature, ()), key=lambda each: each.start)
        starts = [each.start for each in marks]

        def tag(token: Mark) -> str | None:
            at = bisect_left(starts, token.start + 1) - 1
            return marks[at].label if at >= 0 and marks[at].end >= token.end else None

        for own in filter(None, self.tokens):
            words = (units[2 * each.start : 2 * each.end] for each in own)
            tokens = [word.decode("utf-16-le", "replace") for word in words]
            yield Sentence(tokens, list(map(tag, own)), own[0].source)


def pieced_together(pieces: Iterable[Mark], gap: str, remedy: str) -> str:
    """A text from its pieces in order, each given as a mark's label, with `gap` between them."""
    text, padding = bytearray(), 0
    for start, end, piece, source, _ in pieces:
        encoded, missing = (piece or "").encode("utf-16-le"), start - len(text) // 2
        known = text[2 * start : 2 * start + len(encoded)]
        padding += max(missing, 0)
        if padding > MAX_GAP or end > start + len(encoded) // 2 or not encoded.startswith(known):
            raise DataError(
                "these offsets do not fit their text, or the one before", remedy, source
            )
        text += (gap * missing).encode("utf-16-le") + encoded[len(known) :]
    return text.decode("utf-16-le", "replace")
