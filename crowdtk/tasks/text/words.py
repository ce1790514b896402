"""Texts as words, and the edit distances between them.

Words are compared without their case and the punctuation around them, and scripts that are written
without spaces go by character. A sign or an inner point stays, so -5 and 3.14 are words.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np

from crowdtk.numeric.arrays import Floats, Ints, ranges
from crowdtk.text.tokens import UNSPACED, is_unspaced

_PUNCTUATION = ".,;:!?\"'()[]{}«»“”‘’„…¿¡。，、；：！？「」『』（）《》"
_ALONE = "".join(f"{chr(low)}-{chr(high)}" for low, high in UNSPACED)
_MARKS = re.escape(_PUNCTUATION)
# A word as it is written, with its punctuation and the space before it.
_WRITTEN = re.compile(
    rf"[\s{_MARKS}]*(?:[{_ALONE}]|[^\s{_ALONE}{_MARKS}][^\s{_ALONE}]*)[{_MARKS}]*"
)
_MOST_COMPARED = 12  # other answers to an item, so that the cost stays linear in the answers

Words = tuple[int, ...]


class Vocabulary:
    """Numbers the words that it meets."""

    def __init__(self) -> None:
        ids: defaultdict[str, int] = defaultdict(count().__next__)
        self._number = cache(lambda written: ids[_bare(written)])

    def words(self, text: str) -> Words:
        return tuple(map(self._number, written_words(text)))


def written_words(text: str) -> list[str]:
    """A text of nothing but punctuation is one word."""
    return _WRITTEN.findall(text) or text.split()


def joined(written: Sequence[str]) -> str:
    """Words from several texts as one. A word that began its own text has no space before it."""
    text = ""
    for word in written:
        touches = not text or word[0].isspace() or is_unspaced(word[0]) or is_unspaced(text[-1])
        text += word if touches else f" {word}"
    return text.strip()


def _bare(written: str) -> str:
    word = unicodedata.normalize("NFKC", written).casefold().replace("’", "'")
    return re.sub(rf"^[\s{_MARKS}]+|[\s{_MARKS}]+$", "", word) or word


def distances(ones: Iterable[Words], others: Iterable[Words]) -> Floats:
    """The words to insert, delete or replace, pair by pair."""
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cpdist

    found: Floats = cpdist(list(ones), list(others), scorer=Levenshtein.distance, dtype=np.float64)
    return found


class AnswerPairs(NamedTuple):
    """Ordered pairs of answers to the same item, with their distance in words."""

    one: Ints
    other: Ints
    distance: Floats
    length: Floats  # of the longer

    @classmethod
    def of(cls, words: Sequence[Words], item: Ints) -> "AnswerPairs":
        """Each answer with the next few, in a circle. `item` [answers] ascends."""
        first, size = np.searchsorted(item, item), np.bincount(item)[item]
        compared = np.minimum(size - 1, _MOST_COMPARED)
        one = np.repeat(np.arange(len(item)), compared)
        step = ranges(np.ones_like(compared), compared + 1)
        other: Ints = first[one] + np.mod(one - first[one] + step, size[one]).astype(np.int64)
        return cls.between(words, one, other)

    @classmethod
    def between(cls, words: Sequence[Words], one: Ints, other: Ints) -> "AnswerPairs":
        lengths = np.fromiter(map(len, words), np.float64, len(words))
        sides = (map(words.__getitem__, each.tolist()) for each in (one, other))
        return cls(one, other, distances(*sides), np.maximum(lengths[one], lengths[other]))
