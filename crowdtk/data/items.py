"""Items as each input states them, and the items of a run once those have been joined."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdtk.data.table_columns import Places
from crowdtk.numeric.arrays import Ints, offsets


@dataclass(frozen=True, eq=False)
class ItemVersions:
    """A version is an item as one input states it. Joining decides which are the same item."""

    ids: list[str]  # "" for none
    texts: list[str | None]
    token_count: Ints  # -1 where no tokens are given
    word: Ints  # [tokens] into `words`
    words: Sequence[str]
    part: Ints  # the input that states it
    places: Places
    are_distinct: bool = False  # whether the ids are known to be given and to differ

    @cached_property
    def first_token(self) -> Ints:
        return offsets(np.maximum(self.token_count, 0))

    def tokens_of(self, version: int) -> list[str] | None:
        if (count := self.token_count[version]) < 0:
            return None
        first = self.first_token[version]
        return [self.words[each] for each in self.word[first : first + count].tolist()]


@dataclass(frozen=True, eq=False)
class Items:
    """The joined items, in order of first appearance."""

    ids: list[str]
    texts: list[str | None]
    of_version: Ints  # [versions]
    token_version: Ints  # [items] the version whose tokens are the item's, if any has tokens

    def of(self, version: Ints) -> Ints:
        """The item of each of those versions."""
        return version if len(self.ids) == len(self.of_version) else self.of_version[version]

    def as_shown(self, versions: ItemVersions, version: Ints) -> "Items":
        """With the texts and tokens of those versions, where none of them has its item's."""
        if len(versions.ids) == len(self.ids):
            return self
        shown = defaultdict(list)
        for each in np.unique(version).tolist():
            if versions.texts[each] is not None:
                shown[int(self.of_version[each])].append(each)
        texts, token_version = list(self.texts), self.token_version.copy()
        for item, group in shown.items():
            if all(versions.texts[each] != texts[item] for each in group):
                texts[item], token_version[item] = versions.texts[group[0]], group[0]
        return Items(self.ids, texts, self.of_version, token_version)

    def take(self, items: Ints) -> "Items":
        """Those items alone. The versions of the others belong to item -1."""
        chosen, number = items.tolist(), np.full(len(self.ids), -1, np.int32)
        number[items] = np.arange(len(items))
        ids, texts = [self.ids[each] for each in chosen], [self.texts[each] for each in chosen]
        return Items(ids, texts, number[self.of_version], self.token_version[items])
