"""Tags of any scheme as label ids, and the scheme that a file's tags are in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from crowdtk.data.answer_table import UNSEEN
from crowdtk.data.labels import OUTSIDE, LabelSet, Scheme, scheme_of, split_tag
from crowdtk.errors import DataError, Source
from crowdtk.numeric.arrays import Bools, Ints

_OWN_PREFIXES = {Scheme.BIOES: "ES", Scheme.BILOU: "LU", Scheme.BMES: "MES"}


def detect(counts: dict[str, int], given: str, place: Callable[[str], Source]) -> Scheme:
    """The scheme of the tags in `counts`. IOB1 shows only in their order, so it reads as BIO."""
    if given == "plain":
        return Scheme.PLAIN
    parts = {tag: split_tag(tag) for tag in counts}
    typed = sum(counts[tag] for tag, part in parts.items() if part and part[1])
    if odd := [tag for tag, part in parts.items() if part is None]:
        others = sum(counts[tag] for tag in odd)
        if given == "auto" and (not typed or 2 * others > sum(counts.values())):
            return Scheme.PLAIN
        remedy = "correct it, map it with input.rename, or set input.scheme=plain"
        raise DataError(f"{odd[0]!r} is not O or a span tag like B-PER", remedy, place(odd[0]))
    if given != "auto":
        return Scheme(given)
    scheme = scheme_of(counts)
    prefixes = {part[0] for part in parts.values() if part}
    if not typed and len(counts) == 1 and OUTSIDE not in counts:
        return Scheme.PLAIN
    if not typed and not counts.keys() <= {OUTSIDE} and not {"B", "I"} & set(counts):
        return Scheme.PLAIN  # letters such as S, M and E with nothing that begins a span
    if scheme is Scheme.BIOES and not prefixes & {"I", OUTSIDE}:
        return Scheme.BMES  # segmentation in which no word has a middle
    if scheme is Scheme.PLAIN and typed:  # the annotators used different schemes

        def support(each: Scheme) -> int:
            return sum(counts[tag] for tag in counts if tag[0].upper() in _OWN_PREFIXES[each])

        return max(_OWN_PREFIXES, key=support)
    return scheme


@dataclass(frozen=True, eq=False)
class Decoded:
    """Label ids, and where the tags departed from strict BIO or an end-marking scheme."""

    label: Ints
    stray: Bools  # a continuation that began a span
    unclosed: Bools  # a span's last token, which does not say so
    begins: int  # B tags that IOB1 would have spelled I
    separators: int  # B tags straight after a span of their type


class TagDecoder:
    """Reads tags as conlleval does: a continuation with nothing to continue begins a span."""

    def __init__(self, tags: Sequence[str], labels: LabelSet) -> None:
        parts = [split_tag(tag) or (OUTSIDE, "") for tag in tags]
        index = {name: position for position, name in enumerate(labels.types)}
        # Each table ends with an entry for UNSEEN.
        kinds = [-1 if prefix == OUTSIDE else index.get(kind, -1) for prefix, kind in parts]
        self.kind = np.array([*kinds, -2], np.int32)
        # [2, types + 2] The label that begins or continues each type; then UNSEEN's and O's.
        self.label = np.array([[*each, UNSEEN, 0] for each in (labels.begin_of, labels.inside_of)])
        self.continues = np.array([*(prefix in "IMEL" for prefix, _ in parts), False])
        self.stays_open = np.array([*(prefix in "BIM" for prefix, _ in parts), False])

    def decode(self, tag: Ints, opens: Bools) -> Decoded:
        """`tag` indexes the tags, or is UNSEEN; `opens` marks each answer's first token."""
        kind, continues, stays_open = self.kind[tag], self.continues[tag], self.stays_open[tag]
        inside, unseen = kind >= 0, tag == UNSEEN
        touches = inside & ~opens & (kind == np.roll(kind, 1))
        joined = touches & continues & np.roll(stays_open, 1)
        label = self.label[joined.view(np.int8), kind]
        # Beside a token that the annotator did not see, a span may well go on.
        stray = inside & continues & ~joined & (opens | ~np.roll(unseen, 1))
        unclosed = inside & stays_open & ~np.roll(joined | (unseen & ~opens), -1)
        begun = inside & ~continues
        return Decoded(
            label, stray, unclosed, int((begun & ~touches).sum()), int((begun & touches).sum())
        )


def is_iob1(strays: int, begins: int, separators: int, annotators: int) -> bool:
    """Whether spans begin with I by design: B only separates, or is absent from many spans."""
    return strays > 20 * begins and (separators > 0 or strays > 2 * annotators)
