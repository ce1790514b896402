"""Answers on other tokens than the item's, carried over by character."""

import numpy as np

from crowdtk.data.answer_table import UNSEEN
from crowdtk.data.corpus import Corpus
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.labels import LabelSet
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints
from crowdtk.text.alignment import overlaps


def check_lengths(joined: JoinedAnswers, corpus: Corpus) -> None:
    """Every answer needs a tag for each token: its own, or else the item's."""
    table = joined.table
    own = table.versions.token_count[table.version]
    tokens = np.where(own < 0, np.diff(corpus.starts)[joined.item], own)
    for row in np.flatnonzero(table.size != tokens)[:1].tolist():
        item, remedy = corpus.ids[joined.item[row]], "give one for each, null where unseen"
        if not tokens[row]:
            remedy = 'state its "tokens"; for several choices per item, make "label" a list'
        cause = f"{table.size[row]} labels for the {tokens[row]} tokens of item {item!r}"
        raise DataError(cause, remedy, joined.source(row))


def project(joined: JoinedAnswers, corpus: Corpus, labels: LabelSet) -> dict[int, Ints]:
    """Label ids on the item's tokens, for each row whose own tokens differ.

    A token takes the label of the first piece that overlaps it, a piece in a span before one
    outside. A token that no piece overlaps is unseen.
    """
    assert corpus.tokens is not None
    versions, version = joined.table.versions, joined.table.version
    is_other = version != joined.items.token_version[joined.item]
    projected = {}
    for row in np.flatnonzero(is_other & (versions.token_count[version] >= 0)).tolist():
        tokens = versions.tokens_of(version[row]) or []
        if tokens != (reference := corpus.tokens.of_item(joined.item[row])):
            projected[row] = _carried(joined.table.labels_of(row), tokens, reference, labels)
    kind = "answers on other tokens than the item's aligned by character"
    joined.repair(kind, np.array(list(projected), np.int64))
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
