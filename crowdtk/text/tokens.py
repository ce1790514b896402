"""Tokens with offsets, in any script.

A token is a run of letters and digits, or any one other visible character. Scripts that are
written without spaces go by character. Combining marks stay with their base, and a number keeps
its inner points and commas.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from crowdtk.data.corpus import Tokens
from crowdtk.numeric.arrays import Bools, Ints, offsets

# Saved models record this. A change to where tokens break must keep the old rule for old models.
TOKENISER_VERSION = 1

_SPACE, _LETTER, _DIGIT, _ALONE, _MARK, _POINT = range(6)
_JOINER = 0x200D
_BATCH_CHARACTERS = 1 << 20
UNSPACED = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x2E80, 0x312F),  # radicals, kana, bopomofo
    (0x31F0, 0x9FFF),  # Han
    (0xF900, 0xFAFF),
    (0xFF66, 0xFF9F),  # half-width katakana
    (0x20000, 0x3FFFF),
)


def tokenise(texts: Sequence[str], cuts: tuple[Ints, Ints] | None = None) -> Tokens:
    """Split each text. `cuts` gives (text index, offset) pairs that no token may straddle."""
    bounds = offsets(np.fromiter((len(text) + 1 for text in texts), np.int64, len(texts)))
    forced = np.zeros(0, np.int64) if cuts is None else np.sort(bounds[cuts[0]] + cuts[1])
    steps = np.searchsorted(bounds, np.arange(0, bounds[-1], _BATCH_CHARACTERS))
    edges = [np.zeros((0, 2), np.int64)]

    def batches() -> Iterator[list[str]]:
        for first, last in pairwise(np.unique(np.append(steps, len(texts))).tolist()):
            joined = "\n".join(texts[first:last]) + "\n"
            points = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
            low, high = np.searchsorted(forced, bounds[[first, last]])
            start, end = _edges(points, forced[low:high] - bounds[first])
            edges.append(np.column_stack([start, end]) + bounds[first])
            spaced = np.insert(points, end, ord(" "))  # one split beats a slice for each token
            yield spaced.tobytes().decode("utf-32-le", "surrogatepass").split()

    tokens = Tokens.of(batches())
    edge = np.concatenate(edges)
    starts = np.searchsorted(edge[:, 0], bounds)
    edge -= np.repeat(bounds[:-1], np.diff(starts))[:, None]
    return Tokens(tokens.words, tokens.word, starts, edge.astype(np.int32))


def _edges(points: Ints, cuts: Ints) -> tuple[Ints, Ints]:
    """Where the tokens start and end in a text's code points, the last of which is a space."""
    present = np.flatnonzero(np.bincount(points))
    table = np.zeros(present[-1] + 1, np.int8)
    table[present] = [_kind(point) for point in present.tolist()]
    kind = table[points]
    inner = (kind[1:-1] == _POINT) & (kind[:-2] == _DIGIT) & (kind[2:] == _DIGIT)
    kind[1:-1][inner] = _DIGIT
    visible, mark = kind != _SPACE, kind == _MARK
    in_word: Bools = (kind == _LETTER) | (kind == _DIGIT)
    if mark.any():
        in_word = in_word[np.maximum.accumulate(np.where(mark, 0, np.arange(len(kind))))]
    joined_emoji = (points[:-1] == _JOINER) & ~in_word[:-1] & ~in_word[1:]
    continues = np.zeros(len(kind) + 1, bool)
    continues[1:-1] = (in_word[:-1] & in_word[1:]) | mark[1:] | joined_emoji
    continues[1:-1] &= visible[:-1] & visible[1:]
    continues[cuts] = False
    return np.flatnonzero(visible & ~continues[:-1]), np.flatnonzero(visible & ~continues[1:]) + 1


def is_unspaced(character: str) -> bool:
    return any(low <= ord(character) <= high for low, high in UNSPACED)


@cache
def _kind(point: int) -> int:
    character = chr(point)
    category = unicodedata.category(character)
    if character.isspace():
        return _SPACE
    if category[0] == "M" or point in (0xAD, 0x200C, _JOINER) or 0x1F3FB <= point <= 0x1F3FF:
        return _MARK
    if category == "Nd":
        return _DIGIT
    if category[0] in "LN" and not is_unspaced(character):
        return _LETTER
    return _POINT if character in ".," else _ALONE
