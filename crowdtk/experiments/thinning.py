"""A data set as it would be if fewer answers had been bought."""

from typing import Literal

import numpy as np

from crowdtk.data.dataset import Dataset
from crowdtk.numeric.arrays import Bools, Ints


class Thinning:
    """One random order of the crowd's answers. Experts' answers and measurements always stay."""

    def __init__(
        self,
        dataset: Dataset,
        trusted: Bools,
        order: Literal["random", "even"],
        rng: np.random.Generator,
    ) -> None:
        item, annotator = dataset.answered()
        self._n_answers, optional = len(item), np.flatnonzero(~trusted[annotator])
        item = item[optional]
        self._per_item = np.bincount(item)
        drawn = rng.permutation(len(item))
        if order == "even":
            turn = np.empty(len(item), np.int64)
            turn[np.lexsort((drawn, item))] = np.arange(len(item)) - np.searchsorted(item, item)
            drawn = np.lexsort((rng.random(len(item)), turn))
        self._order: Ints = optional[drawn]

    def __len__(self) -> int:
        return len(self._order)

    def within(self, per_item: int) -> int:
        """How many answers there are when no item has more than `per_item`."""
        return int(np.minimum(self._per_item, min(per_item, len(self))).sum())

    def first(self, answers: int) -> Bools:
        """[answers] Whether the answer stays when that many are bought."""
        kept = np.ones(self._n_answers, bool)
        kept[self._order[answers:]] = False
        return kept
