"""Two tokenisations of nearly the same text, matched character by character."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import numpy as np

from crowdtk.numeric.arrays import Ints

# A stretch with no anchor is compared in full only up to this many pairs of characters.
MAX_COMPARISONS = 1_000_000
ANCHOR = 12  # characters
MIN_EDIT_SIMILARITY = 0.9
MIN_SIMILARITY = 0.7

_DEBRIS = re.compile(r"(.+)/[A-Z][A-Z-]+")


def squeezed(tokens: Sequence[str]) -> str:
    return "".join("".join(tokens).split())


def overlaps(reference: Sequence[str], tokens: Sequence[str]) -> tuple[Ints, Ints]:
    """The pairs of a reference token and one of `tokens` that share a character, ascending."""
    ours, theirs = matched(squeezed(reference), squeezed(tokens))
    left, right = _owners(reference)[ours], _owners(tokens)[theirs]
    new = (np.diff(left, prepend=-1) > 0) | (np.diff(right, prepend=-1) > 0)
    return left[new], right[new]


def is_similar(one: str, other: str) -> bool:
    """Whether most of the shorter squeezed text is found, in order, in the longer."""
    shorter, longer = sorted((len(one), len(other)))
    return one == other or len(matched(one, other)[0]) >= max(MIN_SIMILARITY * shorter, longer / 3)


def is_edit(one: str, other: str) -> bool:
    """Whether two squeezed texts differ by no more than a corrected word or a lost accent."""
    least = MIN_EDIT_SIMILARITY * max(len(one), len(other))
    return min(len(one), len(other)) >= least and len(matched(one, other)[0]) >= least


def reference_of(versions: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """The most common of the tokenisations that have the least debris such as `York/LOC`.

    Among equals it is the one that lost the fewest words, and then that splits the fewest.
    """
    counts = Counter(versions)
    every = set().union(*counts)
    debris = {each for each in every if (found := _DEBRIS.fullmatch(each)) and found[1] in every}
    words: dict[str, int] = {}
    for tokens in sorted(counts, key=len):
        words.setdefault(squeezed(tokens), len(tokens))

    def rank(tokens: tuple[str, ...]) -> tuple[object, ...]:
        text = squeezed(tokens)
        return (
            len(debris.intersection(tokens)),
            -counts[tokens],
            -words[text],
            len(text),
            len(tokens),
            tokens,
        )

    return min(counts, key=rank)


def _owners(tokens: Sequence[str]) -> Ints:
    lengths = np.array([len("".join(token.split())) for token in tokens], np.int64)
    return np.repeat(np.arange(len(tokens)), lengths)


def matched(one: str, other: str) -> tuple[Ints, Ints]:
    """The positions of the characters that the two texts have in common."""
    if one == other:
        return np.arange(len(one)), np.arange(len(one))
    ours: list[int] = []
    theirs: list[int] = []
    done = other_done = 0
    for start, other_start, size in (*_anchors(one, other), (len(one), len(other), 0)):
        gap, other_gap = one[done:start], other[other_done:other_start]
        if 0 < len(gap) * len(other_gap) <= MAX_COMPARISONS or gap == other_gap != "":
            blocks = (
                [(0, 0, len(gap))]
                if gap == other_gap
                else SequenceMatcher(None, gap, other_gap, autojunk=False).get_matching_blocks()
            )
            for left, right, length in blocks:
                ours += range(done + left, done + left + length)
                theirs += range(other_done + right, other_done + right + length)
        ours += range(start, start + size)
        theirs += range(other_start, other_start + size)
        done, other_done = start + size, other_start + size
    return np.array(ours, np.int64), np.array(theirs, np.int64)


def _anchors(one: str, other: str) -> Iterator[tuple[int, int, int]]:
    """Common runs, found from the left by stepping to the nearest point at which both agree.

    The search widens only as far as a difference reaches, which keeps the whole linear.
    """
    left = right = 0
    while (found := _next_agreement(one, other, left, right)) is not None:
        left, right = found
        size = ANCHOR
        while (
            min(len(one) - left, len(other) - right) > size
            and one[left + size] == other[right + size]
        ):
            size += 1
        yield left, right, size
        left, right = left + size, right + size


def _next_agreement(one: str, other: str, left: int, right: int) -> tuple[int, int] | None:
    ours: dict[str, int] = {}
    theirs: dict[str, int] = {}
    for step in range(max(len(one) - left, len(other) - right) - ANCHOR + 1):
        piece, other_piece = (
            text[at + step : at + step + ANCHOR] for text, at in ((one, left), (other, right))
        )
        ours.setdefault(piece, left + step)
        theirs.setdefault(other_piece, right + step)
        for each in (piece, other_piece):
            if len(each) == ANCHOR and each in ours and each in theirs:
                return ours[each], theirs[each]
    return None
