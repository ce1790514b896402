"""The items that the readers state, gathered part by part."""

from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np

from crowdtk.data.items import ItemVersions
from crowdtk.data.table_columns import NameColumn, Numbering, Places, constant, stacked
from crowdtk.numeric.arrays import Ints


class VersionList:
    """Grows into `ItemVersions`."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self._texts: list[str | None] = []
        self._words, self._distinct = Numbering(), 0
        none = np.zeros(0, np.int32)
        self._runs = [(none, none, none, Places.in_file("", none))]  # counts, words, parts, places
        self.begin(0)

    def begin(self, part: int) -> None:
        self._part = part
        self._first: dict[str, int] = {}  # by id
        self._stating: dict[tuple[object, ...], int] = {}  # by id, text and tokens

    def extend(
        self,
        ids: Sequence[str],
        places: Places,
        texts: Sequence[str | None] | None,
        tokens: tuple[Ints, NameColumn] | None,
        are_distinct: bool = False,
    ) -> int:
        """As `Collector.add_items`."""
        first = len(self.ids)
        if are_distinct and not first:
            self._distinct = len(ids)
        self.ids += ids
        self._texts += [None] * len(ids) if texts is None else texts
        count, word = constant(-1, len(ids)), constant(0, 0)
        if tokens is not None:
            count, word = tokens[0], tokens[1].numbers_in(self._words)
        self._runs.append((count, word, constant(self._part, len(ids)), places))
        return first

    def find(
        self,
        ids: Sequence[str],
        places: Places,
        texts: Sequence[str | None] | None,
        tokens: Sequence[Sequence[str] | None] | None,
    ) -> Ints:
        """As `Collector.find_items`. A row that states only an id means its first version."""
        texts = texts if texts and texts.count(None) < len(texts) else None
        tokens = tokens if tokens and tokens.count(None) < len(tokens) else None
        start, first = len(self.ids), self._first
        if texts is None and tokens is None and all(ids):
            shift = start - len(first)  # a new id gets the next version
            found = [first.setdefault(item, len(first) + shift) for item in ids]
        else:
            found = self._with_content(ids, texts, tokens)
        version = np.array(found, np.int32)
        new = np.flatnonzero(np.diff(np.maximum.accumulate(np.append(start - 1, version))))
        rows, words = new.tolist(), None
        if tokens is not None:
            own = [tokens[row] for row in rows]
            count = np.array([-1 if each is None else len(each) for each in own], np.int32)
            words = count, NameColumn.of(list(chain.from_iterable(filter(None, own))))
        own_texts = None if texts is None else [texts[row] for row in rows]
        self.extend([ids[row] for row in rows], places.take(new), own_texts, words)
        if self._distinct == start == len(first) - len(rows) and len(self.ids) == len(first):
            self._distinct = len(self.ids)
        return version

    def table(self) -> ItemVersions:
        count, word, part, places = zip(*self._runs, strict=True)
        return ItemVersions(
            self.ids,
            self._texts,
            stacked(count),
            stacked(word),
            list(self._words),
            stacked(part),
            Places.stacked(places),
            self._distinct == len(self.ids),
        )

    def _with_content(
        self,
        ids: Sequence[str],
        texts: Sequence[str | None] | None,
        tokens: Sequence[Sequence[str] | None] | None,
    ) -> list[int]:
        found, fresh = [], len(self.ids)
        for item, text, own in zip(
            ids, texts or repeat(None), tokens or repeat(None), strict=False
        ):
            if text is None and own is None:
                version = self._first.get(item, fresh)
            else:
                # The numbers of the words take less memory than each row's own strings.
                words = None if own is None else tuple(map(self._words.__getitem__, own))
                version = self._stating.setdefault((item, text, words), fresh)
            if version == fresh:
                fresh += 1
                if item:
                    self._first.setdefault(item, version)
            found.append(version)
        return found
