"""Character spans are compared as the spans of their tokens, which are cut at each span's ends."""

from functools import cached_property

import numpy as np

from crowdtk.metrics.marks import AnswerSpans
from crowdtk.numeric.arrays import keyed
from crowdtk.tasks.interface.agreement import Agreement, Editor
from crowdtk.tasks.spans.data import SpanDataset
from crowdtk.tasks.tokens.agreement.spans import SpanCrowd


class CharacterSpanCrowd(SpanCrowd):
    dataset: SpanDataset

    def editor(self) -> Editor:
        return super().editor()._replace(spelling=())

    @cached_property
    def given(self) -> AnswerSpans:
        """As they were given, since the layers may not hold every overlap."""
        corpus, marks = self.dataset.corpus, self.dataset.marks
        assert corpus.tokens is not None
        assert corpus.tokens.offsets is not None
        token_starts = keyed(corpus.item_of, corpus.tokens.offsets[:, 0])
        start, end = np.searchsorted(
            token_starts, keyed(marks.item, np.array([marks.start, marks.end]))
        )
        return AnswerSpans(marks.answer, start, end, marks.type).where(start < end)


AGREEMENT: Agreement = CharacterSpanCrowd
