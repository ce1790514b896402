"""Span answers among token answers, as when CoNLL sentences went to a tool and came back."""

from bisect import bisect_left, bisect_right

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.labels import OUTSIDE, LabelSet, Scheme, Spans, scheme_of
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import offsets
from crowdtk.reading.join.alignment import squeezed
from crowdtk.reading.join.columns import Column
from crowdtk.reading.join.ledger import UNSEEN
from crowdtk.reading.join.marks import clean_spans
from crowdtk.reading.join.rows import Rows


def spans_to_tags(rows: Rows, corpus: Corpus) -> None:
    """Rewrite the ledger so that every answer has a tag per token, in the others' scheme."""
    assert corpus.tokens is not None
    ledger, answers = rows.ledger, rows.ledger.answers
    scheme = scheme_of(ledger.labels)
    marked = np.array(list(answers.spans), np.int64)
    texts = [corpus.text(item) for item in range(len(corpus))]
    pieces = np.split(answers.value.array(), offsets(answers.size.array())[1:-1])
    for row, spans in clean_spans(rows, texts, marked).items():
        tokens, text = corpus.tokens.of_item(rows.item[row]), texts[rows.item[row]] or ""
        if squeezed(tokens) != squeezed([text]):
            remedy = "convert the inputs to one kind of answer"
            raise DataError("these spans' text is not the item's tokens", remedy, rows.source(row))
        # Offsets that count only visible characters are the same in the text and the tokens.
        visible = offsets(np.array([not each.isspace() for each in text], np.int64)).tolist()
        edges = offsets(np.array([len(squeezed([each])) for each in tokens], np.int64)).tolist()
        found: list[tuple[int, int, str]] = []
        for span in sorted(spans, key=lambda each: (each.start, -each.end)):
            start, end = visible[span.start], visible[span.end]
            first, last = bisect_right(edges, start) - 1, bisect_left(edges, end)
            if found and first < found[-1][1]:
                rows.account.repair("overlapping spans dropped to fit tags", rows.source(row))
                continue
            if (edges[first], edges[last]) != (start, end):
                rows.account.repair("spans widened to whole tokens", rows.source(row))
            found.append((first, last, span.label))
        tags = _spelled(found, len(tokens), scheme)
        pieces[row] = np.array([UNSEEN if tag is None else ledger.labels[tag] for tag in tags])
    answers.size.array()[:] = [len(piece) for piece in pieces]
    answers.value = Column()
    answers.value.extend(np.concatenate(pieces))
    answers.version = Column(own := answers.version.array().copy())  # `rows.item` may share it
    own[marked] = rows.items.token_version[rows.item[marked]]
    answers.spans.clear()


def _spelled(spans: list[tuple[int, int, str]], size: int, scheme: Scheme) -> list[str | None]:
    tags: list[str | None] = [None if scheme is Scheme.PLAIN else OUTSIDE] * size
    if scheme is Scheme.PLAIN:
        for first, last, label in spans:
            tags[first:last] = [label] * (last - first)
    elif spans:
        starts, ends, kinds = zip(*spans, strict=True)
        labels = LabelSet(tuple(dict.fromkeys(kinds)), scheme)
        found = Spans(*np.array([starts, ends, [labels.types.index(kind) for kind in kinds]]))
        tags[:] = labels.spell(labels.encode(found, size), np.arange(size) == 0)
    return tags
