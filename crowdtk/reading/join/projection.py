"""Answers on other tokens than the item's, carried over by character."""

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.labels import LabelSet
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.join.alignment import overlaps
from crowdtk.reading.join.ledger import UNSEEN
from crowdtk.reading.join.rows import Rows


def check_lengths(rows: Rows, corpus: Corpus, some: Ints) -> None:
    """Every answer needs a tag for each token: its own, or else the item's."""
    answers = rows.ledger.answers
    own = rows.ledger.versions.token_count.array()[answers.version.array()[some]]
    tokens = np.where(own < 0, np.diff(corpus.starts)[rows.item[some]], own)
    size = answers.size.array()[some]
    for index in np.flatnonzero(size != tokens)[:1].tolist():
        item, remedy = corpus.ids[rows.item[some[index]]], "give one for each, null where unseen"
        if not tokens[index]:
            remedy = 'state its "tokens"; for several choices per item, make "label" a list'
        cause = f"{size[index]} labels for the {tokens[index]} tokens of item {item!r}"
        raise DataError(cause, remedy, rows.source(some[index]))


def project(rows: Rows, corpus: Corpus, some: Ints, labels: LabelSet) -> dict[int, Ints]:
    """Label ids on the item's tokens, for each of `some` rows whose own tokens differ.

    A token takes the label of the first piece that overlaps it, a piece in a span before one
    outside. A token that no piece overlaps is unseen.
    """
    assert corpus.tokens is not None
    versions, version = rows.ledger.versions, rows.ledger.answers.version.array()[some]
    other = version != rows.items.token_version[rows.item[some]]
    other &= versions.token_count.array()[version] >= 0
    words, projected = list(versions.words) if other.any() else [], {}
    for row, own in zip(some[other].tolist(), version[other].tolist(), strict=True):
        numbers = versions.words_of(own)
        assert numbers is not None
        tokens = [words[number] for number in numbers.tolist()]
        if tokens != (reference := corpus.tokens.of_item(rows.item[row])):
            projected[row] = _carried(rows.values(row), tokens, reference, labels)
    kind = "answers on other tokens than the item's aligned by character"
    rows.repair(kind, np.array(list(projected), np.int64))
    return projected


def _carried(label: Ints, tokens: list[str], reference: list[str], labels: LabelSet) -> Ints:
    target, piece = overlaps(reference, tokens)
    carried = np.full(len(reference), UNSEEN, np.int32)
    if not labels.has_spans:
        first = np.diff(target, prepend=-1) > 0
        carried[target[first]] = label[piece[first]]
        return carried
    carried[target[label[piece] != UNSEEN]] = 0
    inside = label[piece] > 0
    target, piece = target[inside], piece[inside]
    first = np.diff(target, prepend=-1) > 0
    span = np.cumsum((label > 0) & ~labels.continues[label])[piece]
    continues = (np.diff(span, prepend=-1) == 0)[first]
    kind = labels.type_of[label[piece[first]]]
    carried[target[first]] = np.where(continues, labels.inside_of[kind], labels.begin_of[kind])
    return carried
