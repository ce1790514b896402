"""Label names and ids, tagging schemes, and tags to spans and back.

Whatever scheme a file uses, span labels are held as BIO. Id 0 is O. That type k begins with id
2k + 1 and continues with id 2k + 2 is known only here: other code asks `LabelSet`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crowdtk.numeric.arrays import Bools, Ints, ranges

OUTSIDE = "O"


class Scheme(StrEnum):
    """How a file spells spans as tags. PLAIN labels (classes, parts of speech) form no spans."""

    PLAIN = "plain"
    BIO = "bio"
    IOB1 = "iob1"
    BIOES = "bioes"
    BILOU = "bilou"
    BMES = "bmes"


# The prefix of a span's first, middle, last and only token.
_PREFIXES = {
    Scheme.BIO: "BIIB",
    Scheme.IOB1: "IIII",
    Scheme.BIOES: "BIES",
    Scheme.BILOU: "BILU",
    Scheme.BMES: "BMES",
}


class Spans(NamedTuple):
    """Half-open ranges of positions in a flat array, each with an index into `LabelSet.types`."""

    start: Ints
    end: Ints
    type: Ints


@dataclass(frozen=True)
class LabelSet:
    """The labels of one layer.

    `types` are the classes, plain tags or span types; bare B and I tags have the type "".
    With `covering`, every token lies in a span, as in word segmentation, and O is illegal.
    """

    types: tuple[str, ...]
    scheme: Scheme = Scheme.PLAIN
    covering: bool = False

    @property
    def has_spans(self) -> bool:
        return self.scheme is not Scheme.PLAIN

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The name of each label id."""
        if not self.has_spans:
            return self.types
        return (OUTSIDE, *(_tag(prefix, kind) for kind in self.types for prefix in "BI"))

    @cached_property
    def ids(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def type_of(self) -> Ints:
        """[labels] Each label's index into `types`; -1 for O."""
        ids = np.arange(len(self))
        return (ids - 1) // 2 if self.has_spans else ids

    @cached_property
    def continues(self) -> Bools:
        """[labels] Whether the label continues a span."""
        ids = np.arange(len(self))
        continues: Bools = (ids > 0) & (ids % 2 == 0) & self.has_spans
        return continues

    @cached_property
    def begins(self) -> Bools:
        """[labels] Whether the label begins a span."""
        begins: Bools = (self.type_of >= 0) & ~self.continues & self.has_spans
        return begins

    @cached_property
    def begin_of(self) -> Ints:
        """[types] The label that begins a span of each type."""
        return np.flatnonzero(self.begins)

    @cached_property
    def inside_of(self) -> Ints:
        """[types] The label that continues a span of each type."""
        return np.flatnonzero(self.continues)

    @cached_property
    def outside(self) -> int | None:
        """The label of a token that is left unmarked. Plain tags have one if a tag is named O."""
        return None if self.covering else self.ids.get(OUTSIDE)

    @cached_property
    def legal(self) -> Bools:
        """[labels + 1, labels] Whether a label may follow another; the last row opens a chain."""
        previous_type = np.append(self.type_of, -1)
        legal: Bools = ~self.continues | (previous_type[:, None] == self.type_of)
        if self.covering:
            legal[:, 0] = False
        return legal

    def spans(self, labels: Ints, opens: Bools) -> Spans:
        """The spans in consecutive sequences of label ids; `opens` marks each one's first.

        A continuation with nothing to continue begins a span, as conlleval reads it.
        """
        inside = np.flatnonzero(labels > 0) if self.has_spans else np.zeros(0, np.int64)
        kinds = self.type_of[labels[inside]]
        begins = ~self.continues[labels[inside]] | opens[inside]
        begins[:1] = True
        begins[1:] |= (np.diff(inside) > 1) | (kinds[1:] != kinds[:-1])
        return Spans(inside[begins], inside[np.roll(begins, -1)] + 1, kinds[begins])

    def encode(self, spans: Spans, size: int) -> Ints:
        """[size] The label ids that mark `spans`, which must not overlap."""
        labels = np.zeros(size, np.int32)
        lengths = spans.end - spans.start
        labels[ranges(spans.start, spans.end)] = np.repeat(self.inside_of[spans.type], lengths)
        labels[spans.start] = self.begin_of[spans.type]
        return labels

    def spell(self, labels: Ints, opens: Bools) -> list[str]:
        """Label ids as the tags of this set's own scheme."""
        if not self.has_spans:
            return list(np.array(self.names, object)[labels])
        start, end, kind = spans = self.spans(labels, opens)
        prefixes = _PREFIXES[self.scheme] + "B"  # IOB1 uses B only to part two spans
        table = [OUTSIDE, *(_tag(prefix, name) for name in self.types for prefix in prefixes)]
        base = 1 + len(prefixes) * kind
        codes = np.zeros(len(labels), np.int64)
        codes[ranges(start, end)] = np.repeat(base + 1, end - start)
        codes[end - 1] = base + 2
        codes[start] = np.where(end - start == 1, base + 3, base)
        if self.scheme is Scheme.IOB1:
            touching = _touches_same_type(spans) & ~opens[start]
            codes[start[touching]] = base[touching] + 4
        return list(np.array(table, object)[codes])


def split_tag(tag: str) -> tuple[str, str] | None:
    """`B-ARG-LOC` as ("B", "ARG-LOC"), `S` as ("S", ""); None where it is no span tag."""
    prefix = tag[:1].upper()
    if len(tag) == 1 and prefix in "OBIMESLU":
        return prefix, ""
    if len(tag) > 2 and prefix in "BIMESLU" and tag[1] in "-_":
        return prefix, tag[2:]
    return None


def scheme_of(tags: Iterable[str]) -> Scheme:
    """The scheme that a set of distinct tags spells. IOB1 has BIO's tags, so it reads as BIO."""
    parts = [split_tag(tag) for tag in tags]
    if not parts or None in parts:
        return Scheme.PLAIN
    prefixes = {part[0] for part in parts if part} - {OUTSIDE}
    for scheme in (Scheme.BIO, Scheme.BIOES, Scheme.BILOU, Scheme.BMES):
        if prefixes <= set(_PREFIXES[scheme]):
            return scheme
    return Scheme.PLAIN


def tag_spans(tags: Sequence[str]) -> list[tuple[int, int, str]]:
    """The (start, end, type) spans in one sequence of tags of any span scheme."""
    spans: list[tuple[int, int, str]] = []
    open_type = None
    for position, tag in enumerate(tags):
        prefix, kind = split_tag(tag) or (OUTSIDE, "")
        if prefix in "IMEL" and kind == open_type:
            spans[-1] = (spans[-1][0], position + 1, kind)
        elif prefix != OUTSIDE:
            spans.append((position, position + 1, kind))
        open_type = kind if prefix in "BIM" else None
    return spans


def _tag(prefix: str, kind: str) -> str:
    return f"{prefix}-{kind}" if kind else prefix


def _touches_same_type(spans: Spans) -> Bools:
    touching = np.zeros(len(spans.start), bool)
    touching[1:] = (spans.start[1:] == spans.end[:-1]) & (spans.type[1:] == spans.type[:-1])
    return touching
