"""Span answers among token answers, as when CoNLL sentences went to a tool and came back."""

from bisect import bisect_left, bisect_right
from dataclasses import replace

import numpy as np

from crowdtk.data.answer_table import UNSEEN
from crowdtk.data.corpus import Corpus
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.labels import OUTSIDE, LabelSet, Scheme, Spans, scheme_of
from crowdtk.data.table_columns import NameColumn, Numbering
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import offsets
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.tasks.spans.cleaning import clean_spans
from crowdtk.text.alignment import squeezed


def with_spans_as_tags(joined: JoinedAnswers, corpus: Corpus) -> JoinedAnswers:
    """`joined` with a tag per token in every answer, in the scheme of those that have tags."""
    assert corpus.tokens is not None
    table, labels = joined.table, Numbering()
    is_marked = np.array([isinstance(each, TextSpans) for each in table.whole], bool)
    tag = np.where(np.repeat(is_marked, table.size), UNSEEN, table.label)
    pieces = np.split(NameColumn(tag, table.labels).numbers_in(labels), table.starts[1:-1])
    scheme, marked = scheme_of(labels), np.flatnonzero(is_marked)
    texts = [corpus.text(item) for item in range(len(corpus))]
    for row, spans in zip(marked.tolist(), clean_spans(joined, texts, marked), strict=True):
        tokens, text = corpus.tokens.of_item(joined.item[row]), texts[joined.item[row]] or ""
        if squeezed(tokens) != squeezed([text]):
            remedy = "convert the inputs to one kind of answer"
            raise DataError(
                "these spans' text is not the item's tokens", remedy, joined.source(row)
            )
        # Offsets that count only visible characters are the same in the text and the tokens.
        visible = offsets(np.array([not each.isspace() for each in text], np.int64)).tolist()
        edges = offsets(np.array([len(squeezed([each])) for each in tokens], np.int64)).tolist()
        found: list[tuple[int, int, str]] = []
        for span in sorted(spans, key=lambda each: (each.start, -each.end)):
            start, end = visible[span.start], visible[span.end]
            first, last = bisect_right(edges, start) - 1, bisect_left(edges, end)
            if found and first < found[-1][1]:
                joined.account.repair("overlapping spans dropped to fit tags", joined.source(row))
                continue
            if (edges[first], edges[last]) != (start, end):
                joined.account.repair("spans widened to whole tokens", joined.source(row))
            found.append((first, last, span.label))
        tags = _spelled(found, len(tokens), scheme)
        pieces[row] = NameColumn.of(tags).numbers_in(labels)
    tagged = replace(
        table,
        version=np.where(is_marked, joined.items.token_version[joined.item], table.version),
        size=np.array([len(piece) for piece in pieces], np.int32),
        whole=np.where(is_marked, np.array(None), table.whole),
        label=np.concatenate(pieces),
        labels=list(labels),
    )
    return replace(joined, table=tagged)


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
