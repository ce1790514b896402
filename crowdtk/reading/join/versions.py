"""Items as each file states them, and which of them an answer is about."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.errors import Source
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.join.columns import Column, Names, Places


@dataclass(eq=False)
class Versions:
    """Items as each file states them. Joining decides which versions are one item."""

    ids: list[str] = field(default_factory=list)  # "" for none
    texts: list[str | None] = field(default_factory=list)
    first_token: Column = field(default_factory=Column)  # into `word`
    token_count: Column = field(default_factory=Column)  # -1 where no tokens are given
    word: Column = field(default_factory=Column)
    words: Names = field(default_factory=Names)
    places: Places = field(default_factory=Places)
    distinct: int = 0  # so many of the first ids are known to be given and to differ

    def append(self, answer: Answer, words: Sequence[int] | None, source: Source) -> int:
        self.ids.append(answer.item)
        self.texts.append(answer.text)
        self.first_token.append(len(self.word))
        self.token_count.append(-1 if words is None else len(words))
        self.word.append_all(words or ())
        self.places.append(source)
        return len(self.ids) - 1

    def extend(
        self,
        ids: Sequence[str],
        file: str,
        lines: Ints,
        texts: Sequence[str | None] | None = None,
        tokens: tuple[Ints, Ints] | None = None,
        are_distinct: bool = False,
    ) -> int:
        """As `Collector.add_items`."""
        first = len(self.ids)
        if are_distinct and not first:
            self.distinct = len(ids)
        counts, words = tokens or (np.full(len(ids), -1, np.int32), np.zeros(0, np.int32))
        starts = np.cumsum(counts) - counts if tokens else np.zeros(len(ids), np.int32)
        self.ids += ids
        self.texts += [None] * len(ids) if texts is None else texts
        self.first_token.extend(len(self.word) + starts)
        self.token_count.extend(counts)
        self.word.extend(words)
        self.places.extend(file, lines)
        return first

    def words_of(self, version: int) -> Ints | None:
        first, count = self.first_token.array()[version], self.token_count.array()[version]
        return None if count < 0 else self.word.array()[first : first + count]


class PartVersions:
    """Finds the versions that one part of the input names, and adds those that are new."""

    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._first_version: dict[str, int] = {}
        self._other_versions: dict[tuple[object, ...], int] = {}

    def of(self, answer: Answer, source: Source) -> int:
        """The version of the item that has this answer's text and tokens."""
        versions, text = self._versions, answer.text
        first = self._first_version.get(answer.item) if answer.item else None
        if first is not None and answer.tokens is None and text in (None, versions.texts[first]):
            return first
        words = (
            None if answer.tokens is None else tuple(map(versions.words.__getitem__, answer.tokens))
        )
        key = (answer.item, text, words)
        if key in self._other_versions:
            return self._other_versions[key]
        version = versions.append(answer, words, source)
        if first is None and answer.item:
            self._first_version[answer.item] = version
        if text is not None or words is not None:
            self._other_versions[key] = version
        return version

    def of_ids(self, items: list[str], file: str, lines: Ints) -> Ints:
        """`of` for many answers that state no text."""
        known, first = self._first_version, len(self._versions.ids)
        shift = first - len(known)  # a new id gets the next version
        version = np.array([known.setdefault(item, len(known) + shift) for item in items], np.int32)
        new = np.flatnonzero(np.diff(np.maximum.accumulate(np.append(first - 1, version))))
        self._versions.extend([items[row] for row in new.tolist()], file, lines[new])
        return version
