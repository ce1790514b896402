"""The words of classified texts, including those of scripts that are written without spaces."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.numeric.arrays import Ints, distinct
from crowdtk.text.matching import Matcher, WordSettings
from crowdtk.text.words import document_words, pieces

_LONGEST_RUN = 8  # characters
_LEAST_USES = 3  # of a run of characters, before it may be a word
_SAME_USES = 0.9  # A run is only part of a word if one longer run has this share of its uses.


def word_mentions(corpus: Corpus) -> tuple[list[str], Ints, Ints]:
    """The words that are no stop words, and for each use its word and its item."""
    tokens, matcher = document_words(corpus), Matcher(corpus, WordSettings())
    item = np.repeat(np.arange(len(corpus)), np.diff(tokens.starts))
    unspaced = [is_unspaced(each[0]) for each in tokens.words]
    counts = np.array(
        [
            not alone and _is_word(each) and not matcher.is_stop_word(each)
            for each, alone in zip(tokens.words, unspaced, strict=True)
        ],
        bool,
    )[tokens.word]
    words, word, items = list(tokens.words), [tokens.word[counts]], [item[counts]]
    if any(unspaced):
        for runs, run, run_item in _repeated_runs([each or "" for each in corpus.texts or ()]):
            word.append(run + len(words))
            items.append(run_item)
            words += runs
    return words, np.concatenate(word), np.concatenate(items)


@cache
def is_unspaced(character: str) -> bool:
    """Whether it is a letter or mark of a script such as Chinese or Thai."""
    return _is_word(character) and len(pieces(2 * character)) > 1


def _is_word(text: str) -> bool:
    """Combining marks count as letters, as Devanagari's vowels must."""
    return text.isalpha() or all(unicodedata.category(each)[0] in "LM" for each in text)


def _repeated_runs(texts: Sequence[str]) -> Iterator[tuple[list[str], Ints, Ints]]:
    """For each length: the runs of unspaced characters that recur, and each use's run and item.

    Without a dictionary, a run that recurs in varied surroundings is the best guess at a word.
    """
    joined = " ".join(texts) + " "
    item = np.repeat(np.arange(len(texts)), [len(text) + 1 for text in texts])
    points, letter = distinct(np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<i4"))
    inside = np.array([is_unspaced(chr(each)) for each in points], bool)[letter]
    is_mark = np.array([unicodedata.category(chr(each))[0] == "M" for each in points], bool)[letter]
    start = np.flatnonzero(inside)
    run = letter[start].astype(np.int64)
    for length in range(1, _LONGEST_RUN + 1):
        uses = np.bincount(run)[run]
        start, run, uses = (each[uses >= _LEAST_USES] for each in (start, run, uses))
        before, after = start - 1, start + length
        whole = ~is_mark[start] & ~is_mark[after]
        if length == 1:
            whole &= ~inside[before] & ~inside[after]
        for side in (before, after) if length < _LONGEST_RUN else (before,):
            longer = distinct(run * len(points) + letter[side])[1]
            whole &= ~inside[side] | (np.bincount(longer)[longer] < _SAME_USES * uses)
        _, first, index = np.unique(run[whole], return_index=True, return_inverse=True)
        yield [joined[at : at + length] for at in start[whole][first]], index, item[start[whole]]
        grows = inside[after]
        run = distinct((run * len(points) + letter[after])[grows])[1].astype(np.int64)
        start = start[grows]
