"""The CRF that reads the text: every sequence model's prior, and every saved tagger."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.labels import LabelSet
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct
from crowdtk.numeric.chain import FEW_LABELS
from crowdtk.numeric.crf import Crf, count_transitions
from crowdtk.numeric.token_design import Slots, TokenDesign
from crowdtk.text.attribute_index import AttributeIndex
from crowdtk.text.features import own_word_columns


@dataclass(frozen=True, eq=False)
class TextCrf:
    """A CRF with the names of its sparse features."""

    templates: tuple[str, ...]
    attributes: tuple[str, ...]
    crf: Crf

    @cached_property
    def _index(self) -> AttributeIndex:
        return AttributeIndex(self.templates, self.attributes)

    def design(self, corpus: Corpus) -> TokenDesign:
        assert corpus.tokens is not None
        ids = self._index.ids(corpus.tokens)
        return token_design(corpus, self.templates, ids, len(self.attributes))

    def scores(self, corpus: Corpus) -> Floats:
        """[sites, labels] Log potentials, to go with `crf.transitions`."""
        return self.crf.scores(self.design(corpus), np.arange(corpus.n_sites))


def token_design(
    corpus: Corpus, templates: tuple[str, ...], ids: Ints, n_attributes: int
) -> TokenDesign:
    """The encoder's vectors and the attributes' `ids`. A word's own are kept once per word."""
    assert corpus.tokens is not None
    is_own = own_word_columns(templates)
    words, word = distinct(corpus.tokens.word)
    mention = np.zeros(len(words), np.int64)
    mention[word] = np.arange(len(word))
    blocks = [Slots(ids[mention].compress(is_own, axis=1), row=word.astype(np.int32, copy=False))]
    if not is_own.all():
        blocks.append(Slots(ids.compress(~is_own, axis=1)))
    return TokenDesign(tuple(blocks), n_attributes, corpus.vectors)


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
