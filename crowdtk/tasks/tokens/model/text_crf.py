"""The CRF that reads the text: every sequence model's prior, and every saved tagger."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, identity, vstack

from crowdtk.data.corpus import Corpus
from crowdtk.data.labels import LabelSet
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct, offsets
from crowdtk.numeric.chain import FEW_LABELS
from crowdtk.numeric.crf import Crf, count_transitions
from crowdtk.numeric.design import Design
from crowdtk.text.attribute_index import AttributeIndex
from crowdtk.text.features import NO_FEATURE, own_word_columns


@dataclass(frozen=True, eq=False)
class TextCrf:
    """A CRF with the names of its sparse features."""

    templates: tuple[str, ...]
    attributes: tuple[str, ...]
    crf: Crf

    @cached_property
    def _index(self) -> AttributeIndex:
        return AttributeIndex(self.templates, self.attributes)

    def design(self, corpus: Corpus) -> Design:
        assert corpus.tokens is not None
        ids = self._index.ids(corpus.tokens)
        return token_design(corpus, self.templates, ids, len(self.attributes))

    def scores(self, corpus: Corpus) -> Floats:
        """[sites, labels] Log potentials, to go with `crf.transitions`."""
        return self.crf.scores(self.design(corpus))


def token_design(
    corpus: Corpus, templates: tuple[str, ...], ids: Ints, n_attributes: int
) -> Design:
    """The encoder's vectors and the attributes' `ids`. A word's own are kept once per word."""
    assert corpus.tokens is not None
    is_own = own_word_columns(templates)
    words, word = distinct(corpus.tokens.word)
    mention = np.zeros(len(words), np.int64)
    mention[word] = np.arange(len(word))
    of_words = _ones(ids[mention], is_own, n_attributes).astype(np.float32)
    members = vstack([csr_array(identity(n_attributes, of_words.dtype)), of_words], format="csr")
    # The groups are the attributes by themselves, and then the words.
    groups = with_one_more(_ones(ids, ~is_own, n_attributes), word, len(words))
    return Design(groups, members, corpus.vectors)


def with_one_more(groups: csr_array, column: Ints, n_columns: int) -> csr_array:
    """A matrix of ones with further columns, in which each row has a one at its `column`."""
    indices = np.insert(groups.indices, groups.indptr[1:], groups.shape[1] + column)
    return _matrix(indices, groups.indptr + np.arange(len(column) + 1), groups.shape[1] + n_columns)


def _ones(ids: Ints, slots: Bools, n_columns: int) -> csr_array:
    """A one in each row's columns `ids`, for some of its slots."""
    exists = (ids != NO_FEATURE) & slots
    return _matrix(ids[exists], offsets(exists.sum(axis=1)), n_columns)


def _matrix(indices: Ints, starts: Ints, n_columns: int) -> csr_array:
    starts = starts.astype(np.int32 if starts[-1] < 2**31 else np.int64)
    return csr_array(
        (np.ones(len(indices), np.int8), indices, starts), (len(starts) - 1, n_columns)
    )


def learned_transitions(labels: LabelSet, seen: Ints, opens: Bools) -> Bools:
    """[labels + 1, labels] The moves that get a weight of their own.

    With many labels, these are the moves of the labelling `seen`, and those into a chain, into or
    out of O, or within a type. The other pairs would be the square of the labels, with no data.
    """
    if len(labels) <= FEW_LABELS:
        return labels.legal
    kind = labels.type_of
    before = np.append(kind, -1)[:, None]
    usual = (before == kind) | (before < 0) | (kind < 0)
    learned: Bools = labels.legal & (usual | (count_transitions(seen, opens, len(labels)) > 0))
    return learned
