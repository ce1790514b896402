"""The prior for items with votes: each is scored by a CRF that did not train on it.

A CRF that trained on an item would memorise its votes, and then confirm them. An item's fold
follows from its id alone, so a saved model gives it the prior that it had in the fit.
"""

from dataclasses import dataclass

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.numeric.crf import Crf
from crowdtk.numeric.design import Design
from crowdtk.tasks.tokens.model.mention_counts import MentionCounts

PIECE = 256  # tokens; a longer item is cut up, so that even one document fills every fold

_KEYS = 1 << 32
_STRIDE = 0x9E3779B9  # the golden ratio of the keys, which spreads an item's pieces evenly


@dataclass(frozen=True, eq=False)
class Folds:
    """Ranges of keys. A piece's key is a hash of its item's id and its place in the item."""

    bounds: Ints  # [folds - 1] the least key of each fold but the first
    piece: int = PIECE

    @classmethod
    def even(cls, corpus: Corpus, first_sites: Ints, n_folds: int) -> "Folds":
        """Folds that share out the pieces which begin at those sites."""
        keys = np.append(np.sort(_keys(corpus, first_sites, PIECE)), _KEYS)
        return cls(keys[np.arange(1, n_folds) * len(first_sites) // n_folds])

    def of(self, corpus: Corpus, sites: Ints) -> Ints:
        return np.searchsorted(self.bounds, _keys(corpus, sites, self.piece), "right")


@dataclass(frozen=True, eq=False)
class HeldOutPrior:
    folds: Folds
    crfs: tuple[Crf, ...]  # each trained on the other folds
    mentions: MentionCounts | None

    def design(self, design: Design, corpus: Corpus) -> Design:
        """The attributes' `design` with this prior's own features."""
        return design if self.mentions is None else self.mentions.added_to(design, corpus)

    def scores(self, corpus: Corpus, design: Design) -> Floats:
        """[sites, labels]"""
        scores = np.empty((corpus.n_sites, self.crfs[0].weights.shape[1]))
        fold = self.folds.of(corpus, np.arange(corpus.n_sites))
        for index, crf in enumerate(self.crfs):
            sites = np.flatnonzero(fold == index)
            scores[sites] = crf.scores(design.take(sites))
        return scores


def _keys(corpus: Corpus, sites: Ints, piece: int) -> Ints:
    item = corpus.item_of[sites]
    first = (corpus.id_hash[item] // _KEYS).astype(np.int64)
    keys: Ints = (first + (sites - corpus.starts[item]) // piece * _STRIDE) % _KEYS
    return keys
