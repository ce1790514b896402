"""How each word's other mentions are labelled, as features for the CRF.

A token must not see its own label, in a fit or when a saved model meets the same item. So tokens
fall into buckets by their item's id and their position, and each sees all buckets but its own.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from crowdtk.data.corpus import Corpus
from crowdtk.data.labels import LabelSet
from crowdtk.numeric.arrays import Floats, Ints, distinct
from crowdtk.numeric.design import Design
from crowdtk.tasks.tokens.model.text_crf import with_one_more

BUCKETS = 16  # a token sees 15 in 16 of the other mentions
SCALE = 3.0  # against the penalty: these are few features, and good ones
PRIOR = 0.5  # pseudo-mentions with no label
MOST_KINDS = 3  # of one word, so that the cost does not grow with the types
_LEAST_PROBABILITY = 0.01  # of a label that is counted, which keeps the counts sparse


@dataclass(frozen=True, eq=False)
class MentionCounts:
    """feature(kind) = scale * other mentions of that kind / (all other mentions + prior)"""

    words: tuple[str, ...]
    counts: csr_array  # [words * buckets, kinds] where the kinds are O and the types
    buckets: int = BUCKETS
    most_kinds: int = MOST_KINDS
    scale: float = SCALE
    prior: float = PRIOR

    @classmethod
    def of(cls, corpus: Corpus, labels: LabelSet, marginals: Floats) -> "MentionCounts":
        assert corpus.tokens is not None
        present, word = distinct(corpus.tokens.word)
        site, label = np.nonzero(marginals > _LEAST_PROBABILITY)
        row = word.astype(np.int64) * BUCKETS + _bucket(corpus, BUCKETS)
        cells = (row[site], labels.type_of[label] + 1)
        shape = (len(present) * BUCKETS, len(labels.types) + 1)
        counts = csr_array((marginals[site, label].astype(np.float64), cells), shape)
        return cls(tuple(corpus.tokens.words[each] for each in present.tolist()), counts)

    def added_to(self, design: Design, corpus: Corpus) -> Design:
        """`design` with the shares of each word's commonest types: as written, and in any case.

        The design must come from `with_bucket_groups`.
        """
        assert corpus.tokens is not None
        present, pairs, _ = _pairs(corpus, self.buckets)
        words = [corpus.tokens.words[each] for each in present.tolist()]
        word, bucket = np.divmod(pairs, self.buckets)
        features = []
        spellings = (words, map(str.lower, words))
        for spelled, (index, counts, totals) in zip(spellings, self._tables, strict=True):
            entry = np.array([index.get(each, len(index)) for each in spelled], np.int64)[word]
            features.append(self._leading(totals[entry] - counts[entry * self.buckets + bucket]))
        own, dtype = hstack(features, "csr"), design.members.dtype
        above = csr_array((design.members.shape[0] - len(pairs), own.shape[1]), dtype=dtype)
        members = hstack([design.members, vstack([above, own], "csr")], "csr", dtype)
        return Design(design.groups, members, design.vectors)

    @cached_property
    def _tables(self) -> list[tuple[dict[str, int], csr_array, csr_array]]:
        """For each spelling: the words' entries, with a last for new words, and their counts."""
        tables, cells = [], self.counts.tocoo()
        word, bucket = np.divmod(cells.row, self.buckets)
        for spelled in (self.words, map(str.lower, self.words)):
            index: dict[str, int] = {}
            entry = np.array([index.setdefault(each, len(index)) for each in spelled], int)[word]
            size, n_kinds = len(index) + 1, self.counts.shape[1]
            rows = (entry * self.buckets + bucket, cells.col)
            counts = csr_array((cells.data, rows), (size * self.buckets, n_kinds))
            totals = csr_array((cells.data, (entry, cells.col)), (size, n_kinds))
            tables.append((index, counts, totals))
        return tables

    def _leading(self, others: csr_array) -> csr_array:
        """[rows, kinds] The scaled shares of the kinds with the most mentions."""
        cells = others.tocoo()
        order = np.lexsort((cells.col, -cells.data, cells.row))
        row, column, count = cells.row[order], cells.col[order], cells.data[order]
        kept = (np.arange(len(row)) - others.indptr[row] < self.most_kinds) & (count > 0)
        share = self.scale * count / (others.sum(axis=1)[row] + self.prior)
        return csr_array((share[kept], (row[kept], column[kept])), others.shape, np.float32)


def with_bucket_groups(design: Design, corpus: Corpus, buckets: int = BUCKETS) -> Design:
    """`design` with an empty group for each word in each bucket, which `added_to` fills."""
    _, pairs, pair = _pairs(corpus, buckets)
    empty = csr_array((len(pairs), design.n_attributes), dtype=design.members.dtype)
    groups = with_one_more(design.groups, pair, len(pairs))
    return Design(groups, vstack([design.members, empty], "csr"), design.vectors)


def _pairs(corpus: Corpus, buckets: int) -> tuple[Ints, Ints, Ints]:
    """The words that occur, their pairs with buckets, and each token's pair."""
    assert corpus.tokens is not None
    present, word = distinct(corpus.tokens.word)
    return present, *distinct(word.astype(np.int64) * buckets + _bucket(corpus, buckets))


def _bucket(corpus: Corpus, buckets: int) -> Ints:
    first = (corpus.id_hash % buckets).astype(np.int64) - corpus.starts[:-1]
    bucket: Ints = (first[corpus.item_of] + np.arange(corpus.n_sites)) % buckets
    return bucket
