"""The items of a run, once their versions in the files have been joined."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from crowdtk.numeric.arrays import Ints
from crowdtk.reading.join.versions import Versions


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

    def as_shown(self, versions: Versions, version: Ints) -> "Items":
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
