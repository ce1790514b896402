"""Where word, phrase and regex labels apply: to items for classes, to mentions for sequences."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from string import punctuation
from typing import Literal

import numpy as np

from crowdtk.data.corpus import Corpus, Tokens
from crowdtk.data.evidence import Matches, Measurement
from crowdtk.errors import UsageError, suggest
from crowdtk.numeric.arrays import Bools, Ints, keyed, offsets, sums
from crowdtk.settings import setting
from crowdtk.text import stop_words
from crowdtk.text.mentions import Found, find_mentions
from crowdtk.text.patterns import occurrences
from crowdtk.text.words import document_words, pieces, rewritten, without_punctuation

MAX_PHRASE_CHARACTERS = 1000  # longer ones are searched for as they are written


@dataclass(frozen=True)
class WordSettings:
    """How word and phrase labels are matched. A step left null is on for classes only."""

    language: str = setting(
        "english",
        "The language of the stemmer, which is Porter's for english and Snowball's otherwise.",
    )
    lower_case: bool | None = setting(
        None,
        "Ignore case. If null, tags and spans heed case, except in an item that is all capitals "
        "and for a pattern that occurs nowhere as written.",
    )
    drop_punctuation: bool | None = setting(None, "Ignore punctuation marks.")
    stem: bool | None = setting(None, "Compare stems, so that `raining` matches `rains`.")
    drop_stop_words: bool | None = setting(
        None, "A word label on a stop word matches nothing. Phrases keep theirs."
    )
    stop_words: tuple[str, ...] = setting((), "A stop list to replace the built-in English one.")
    regex_seconds: float = setting(
        2.0,
        "The seconds that a regex may take, with as many again for each million characters.",
        above=0,
    )

    def __post_init__(self) -> None:
        if self.language != "english":
            import snowballstemmer

            if self.language.lower() not in (known := snowballstemmer.algorithms()):
                remedy = f"{suggest(self.language, known, most=50)} (or set words.stem to false)"
                raise UsageError(f"no stemmer for the language {self.language!r}", remedy)


# A pattern in its normal form. "terms" are pieces joined by spaces; "nothing" is a stop word.
Key = tuple[Literal["terms", "regex", "literal", "nothing"], str]


class Matcher:
    """Matches measurements against one corpus, which it prepares once."""

    def __init__(self, corpus: Corpus, settings: WordSettings) -> None:
        self.corpus, self.settings = corpus, settings
        self._classes = corpus.tokens is None
        self._found: dict[Key, Found] = {}
        self._term = cache(self._normal_piece)

    def match(self, measurements: Sequence[Measurement]) -> Matches:
        """Groups are numbered in the order of their patterns, so row order changes nothing."""
        keys = [None if each.kind == "proportion" else self._key(each) for each in measurements]
        distinct = sorted({key for key in keys if key is not None})
        for key, each in zip(keys, measurements, strict=True):
            if key is not None and key[0] in ("regex", "literal") and key not in self._found:
                self._found[key] = self._search(key, each)
        self._find_terms([key[1] for key in distinct if key[0] == "terms"])
        nowhere = np.zeros(0, np.int32)
        found = [self._found.get(key, (nowhere, nowhere)) for key in distinct]
        ids = {key: group for group, key in enumerate(distinct)}
        return Matches(
            np.array([-1 if key is None else ids[key] for key in keys], np.int32),
            np.repeat(np.arange(len(found), dtype=np.int32), [len(start) for start, _ in found]),
            np.concatenate([nowhere, *(start for start, _ in found)], dtype=np.int32),
            np.concatenate([nowhere, *(end for _, end in found)], dtype=np.int32),
        )

    def normal(self, text: str) -> str:
        """The form in which two words or phrases are equal when they match the same things."""
        return " ".join(filter(None, map(self._term, pieces(text))))

    def is_stop_word(self, word: str) -> bool:
        word = word.strip().lower().replace("’", "'")
        bare = word.strip(punctuation) if self._on(self.settings.drop_punctuation) else word
        return word in self._stop_words or bare in self._stop_words

    def _on(self, step: bool | None) -> bool:
        return self._classes if step is None else step

    @cached_property
    def _stop_words(self) -> frozenset[str]:
        if not self._on(self.settings.drop_stop_words):
            return frozenset()
        if self.settings.stop_words or self.settings.language.lower() != "english":
            return frozenset(word.lower() for word in self.settings.stop_words)
        return stop_words.ENGLISH

    @cached_property
    def _stem(self) -> Callable[[str], str]:
        import snowballstemmer

        language = self.settings.language.lower()
        return cache(snowballstemmer.stemmer(language.replace("english", "porter")).stemWord)

    def _normal_piece(self, piece: str) -> str:
        if self._on(self.settings.drop_punctuation):
            piece = without_punctuation(piece)
        if self._on(self.settings.lower_case):
            piece = piece.lower()
        # Stemmers turn `us` into `u`, and take quadratic time over long strings.
        return self._stem(piece) if self._on(self.settings.stem) and 2 < len(piece) < 50 else piece

    def _key(self, measurement: Measurement) -> Key:
        pattern = measurement.pattern
        if measurement.kind == "regex":
            return "regex", pattern
        if not pattern.strip() or (measurement.kind == "word" and self.is_stop_word(pattern)):
            return "nothing", pattern.lower()
        terms = self.normal(pattern)
        if 0 < len(terms) <= MAX_PHRASE_CHARACTERS:
            return "terms", terms
        return "literal", pattern.strip()  # such as :-)

    def _find_terms(self, patterns: Sequence[str]) -> None:
        new = [each for each in patterns if ("terms", each) not in self._found]
        if not new:
            return
        smart_case = not self._classes and self.settings.lower_case is None
        wanted = [each.lower() for each in new] if smart_case else new
        stream, site_of = self._stream
        words = [word.lower() for word in stream.words] if smart_case else stream.words
        mentions = find_mentions(Tokens(words, stream.word, stream.starts), set(wanted))
        for pattern, sought in zip(new, wanted, strict=True):
            first, after = mentions[sought]
            if self._classes:
                items = np.unique(site_of[first])
                self._found["terms", pattern] = items, items + 1
                continue
            if smart_case and (written := self._as_written(pattern, first, after)).any():
                keep = written | self._in_capitals[self.corpus.item_of[site_of[first]]]
                first, after = first[keep], after[keep]
            self._found["terms", pattern] = site_of[first], site_of[after - 1] + 1

    @cached_property
    def _stream(self) -> tuple[Tokens, Ints]:
        """The corpus as normal terms, and the site that each came from."""
        tokens = self.corpus.tokens
        if tokens is None:
            stream = rewritten(document_words(self.corpus), lambda word: self._term(word).split())
            return stream, np.repeat(self.corpus.item_of, np.diff(stream.starts))
        words = [self.normal(word) for word in tokens.words]
        kept = np.array([bool(word) for word in words], bool)[tokens.word]
        stream = Tokens(words, tokens.word[kept], offsets(kept.astype(np.int8))[tokens.starts])
        return stream, np.flatnonzero(kept)

    def _as_written(self, pattern: str, first: Ints, after: Ints) -> Bools:
        stream, wanted = self._stream[0], pattern.replace(" ", "")
        spelled = (
            "".join([stream.words[word] for word in stream.word[start:end].tolist()])
            for start, end in zip(first.tolist(), after.tolist(), strict=True)
        )
        return np.array([each.replace(" ", "") == wanted for each in spelled], bool)

    @cached_property
    def _in_capitals(self) -> Bools:
        """[items] Whether the item, like a headline, has no small letter."""
        tokens = self.corpus.tokens
        assert tokens is not None
        small = np.array([word != word.upper() for word in tokens.words], bool)[tokens.word]
        return sums(self.corpus.item_of[small], len(self.corpus)) < 1

    def _search(self, key: Key, measurement: Measurement) -> Found:
        """A regex's items, or the tokens that each of its matches touches."""
        import regex

        texts, bounds = self._texts
        found = occurrences(
            key[1] if key[0] == "regex" else regex.escape(key[1]),
            texts,
            every=not self._classes,
            seconds=self.settings.regex_seconds,
            source=measurement.source,
        )
        item, start, end = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 3).T
        if bounds is None:
            return item, item + 1
        first = np.searchsorted(bounds[0], keyed(item, start), "right")
        after = np.searchsorted(bounds[1], keyed(item, end))
        first, after = np.unique(
            np.stack([first, after])[:, (first < after) & (start < end)], axis=1
        )
        return first, after

    @cached_property
    def _texts(self) -> tuple[Sequence[str | None], tuple[Ints, Ints] | None]:
        """What a regex reads, and where each token ends and begins, `keyed` by its item."""
        corpus, tokens = self.corpus, self.corpus.tokens
        if tokens is None:
            return corpus.texts or (), None
        if tokens.offsets is not None and corpus.texts is not None:
            texts, (start, end) = corpus.texts, tokens.offsets.T
        else:
            texts = [" ".join(tokens.of_item(item)) for item in range(len(corpus))]
            lengths = np.array([len(word) for word in tokens.words], np.int64)[tokens.word]
            overall = offsets(lengths + 1)
            start = overall[:-1] - overall[corpus.starts[corpus.item_of]]
            end = start + lengths
        return texts, (keyed(corpus.item_of, end), keyed(corpus.item_of, start))
