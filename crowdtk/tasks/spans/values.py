"""Reading labelled ranges of an item's text."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from crowdtk.data import records
from crowdtk.data.answers import Answer, Value
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.label_names import warn_of_lookalikes
from crowdtk.data.spellings import with_one_spelling
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks.interface.values import Parsing, Values
from crowdtk.tasks.spans import SPANS
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.tasks.spans.cleaning import clean_spans
from crowdtk.tasks.spans.data import SpanDataset
from crowdtk.tasks.spans.offsets import checked
from crowdtk.tasks.spans.votes import span_dataset


class SpanValues(Values):
    task = SPANS
    fields: ClassVar[tuple[str, ...]] = ("spans",)

    def parse(self, record: Mapping[str, Any], parsing: Parsing) -> Value | None:
        if (given := record.get("spans")) is None:
            return None
        spans = [records.span(each) for each in records.sequence(given, '"spans"')]
        surfaces, text = list(map(_surface, given)), record.get("text")
        if isinstance(text, str) and any(surfaces):
            spans = checked(text, spans, surfaces, parsing.account, parsing.source)
        return TextSpans(spans)

    def prepared(self, joined: JoinedAnswers, corpus: Corpus) -> JoinedAnswers:
        return with_one_spelling(joined)

    def dataset(self, joined: JoinedAnswers, corpus: Corpus) -> tuple[Dataset, Ints]:
        return span_dataset(joined, corpus)

    def labelling(self, joined: JoinedAnswers, corpus: Corpus) -> Sequence[Value]:
        warn_of_lookalikes(set(joined.labels), joined)
        texts = corpus.texts or [None] * len(corpus)
        return list(map(TextSpans, clean_spans(joined, texts, np.arange(len(joined)))))

    def label_counts(self, dataset: Dataset) -> dict[str, int]:
        assert isinstance(dataset, SpanDataset)
        counts = np.bincount(dataset.marks.type, minlength=len(dataset.label_names))
        return dict(zip(dataset.label_names, counts.tolist(), strict=True))

    def preview(self, answer: Answer) -> list[str]:
        assert isinstance(answer.value, TextSpans)
        text = answer.text or ""
        return [f"{text[each.start : each.end]}/{each.label}" for each in answer.value.spans or ()]

    def totals(self, dataset: Dataset) -> dict[str, int]:
        assert isinstance(dataset, SpanDataset)
        return {"spans": len(dataset.marks.item)}


def _surface(span: object) -> str | None:
    """The text that a span says it covers."""
    text = span.get("text") if isinstance(span, dict) else None
    return text if isinstance(text, str) else None


VALUES = SpanValues()
