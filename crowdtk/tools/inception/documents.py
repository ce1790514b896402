"""One annotator's layers over one document, whichever format they came in."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from crowdtk.errors import DataError, Source

MAX_GAP = 10_000_000  # characters that a file may leave out of a document, in all


class Mark(NamedTuple):
    """A range of UTF-16 units, as all offsets here are."""

    start: int
    end: int
    label: str | None  # None where the feature was left unset
    source: Source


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
    for start, end, piece, source in pieces:
        encoded, missing = (piece or "").encode("utf-16-le"), start - len(text) // 2
        known = text[2 * start : 2 * start + len(encoded)]
        padding += max(missing, 0)
        if padding > MAX_GAP or end > start + len(encoded) // 2 or not encoded.startswith(known):
            raise DataError(
                "these offsets do not fit their text, or the one before", remedy, source
            )
        text += (gap * missing).encode("utf-16-le") + encoded[len(known) :]
    return text.decode("utf-16-le", "replace")
