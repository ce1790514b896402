"""A crowd's character spans, with a layer of tags for each depth, and the consensus on them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from crowdtk.data.answers import Answer, Span
from crowdtk.data.consensus import rounded
from crowdtk.data.layers import LayeredDataset
from crowdtk.numeric.arrays import Bools, Ints
from crowdtk.tasks.spans import SPANS
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.tasks.tokens.data import SequenceConsensus


class Marks(NamedTuple):
    """Character spans as given, overlaps and all, sorted by answer, start and end."""

    item: Ints
    annotator: Ints
    start: Ints
    end: Ints
    type: Ints
    answer: Ints  # its place in `answered`; an annotator may have answered an item several times

    @classmethod
    def none(cls) -> "Marks":
        return cls(*np.zeros((len(cls._fields), 0), np.int32))


@dataclass(frozen=True, eq=False)
class SpanDataset(LayeredDataset):
    task = SPANS

    marks: Marks = field(default_factory=Marks.none)

    def answers(self) -> Iterator[Answer]:
        marks, names = self.marks, self.label_names
        kinds = [names[kind] for kind in marks.type.tolist()]
        spans = list(map(Span, marks.start.tolist(), marks.end.tolist(), kinds))
        bounds = np.searchsorted(marks.answer, np.arange(len(self.answer_starts()))).tolist()
        for answer, (first, last) in zip(self.blank_answers(), pairwise(bounds), strict=True):
            answer.value = TextSpans(spans[first:last])
            yield answer

    def _with_answers(self, keep: Bools) -> Self:
        marks = Marks(*(column[keep[self.marks.answer]] for column in self.marks))
        marks = marks._replace(answer=(np.cumsum(keep) - 1)[marks.answer])
        return replace(super()._with_answers(keep), marks=marks)

    def _with_items(self, items: Ints) -> Self:
        marks = self.marks._replace(item=np.searchsorted(items, self.marks.item))
        return replace(super()._with_items(items), marks=marks)


class SpanConsensus(SequenceConsensus):
    def answers(self) -> Iterator[Answer]:
        corpus, names = self.dataset.corpus, self.dataset.label_names
        assert corpus.tokens is not None
        assert corpus.tokens.offsets is not None
        spans, confidence = self.spans()
        start = corpus.tokens.offsets[spans.start, 0].tolist()
        end = corpus.tokens.offsets[spans.end - 1, 1].tolist()
        kinds = [names[kind] for kind in spans.type.tolist()]
        found = list(map(Span, start, end, kinds, rounded(confidence)))
        bounds = pairwise(np.searchsorted(spans.start, corpus.starts).tolist())
        for answer, (first, last) in zip(self.blank_answers(), bounds, strict=True):
            answer.value = TextSpans(found[first:last])
            yield answer
