"""Reading a tag for each token."""

from collections.abc import Mapping, Sequence, Set
from itertools import pairwise
from typing import Any

import numpy as np

from crowdtk.data import records
from crowdtk.data.answers import Answer, Value
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.label_names import warn_of_lookalikes
from crowdtk.data.labels import split_tag
from crowdtk.data.spellings import with_one_spelling
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks import RELATIONS, SPANS, TOKENS, Task
from crowdtk.tasks.interface.values import Parsing, Values
from crowdtk.tasks.tokens.answer import Tags
from crowdtk.tasks.tokens.data import TokenDataset
from crowdtk.tasks.tokens.projection import check_lengths
from crowdtk.tasks.tokens.retagging import with_spans_as_tags
from crowdtk.tasks.tokens.votes import renamed_tags, token_dataset

_UNSEEN = (None, "?", "")


class TokenValues(Values):
    task = TOKENS
    fields = ("labels", "confidences", "span_confidences")
    on_tokens = True
    is_ordered = True

    def parse(self, record: Mapping[str, Any], parsing: Parsing) -> Value | None:
        if (given := record.get("labels")) is None:
            return None
        unseen = (*_UNSEEN, *parsing.missing)
        tags = [
            None if tag in unseen else records.name(tag, "a label")
            for tag in records.sequence(given, '"labels"')
        ]
        if record.get("annotator") is not None:
            return Tags(tags)
        confidences = _confidences(record, "confidences")
        if confidences and len(confidences) != len(tags):
            raise DataError('"confidences" and "labels" differ in length', "give one each")
        return Tags(tags, confidences, _confidences(record, "span_confidences"))

    def takes(self, given: Set[Task]) -> bool:
        return TOKENS in given and given <= {TOKENS, SPANS, RELATIONS}

    def prepared(self, joined: JoinedAnswers, corpus: Corpus) -> JoinedAnswers:
        joined = with_one_spelling(joined, _type_or_tag)
        if joined.question.tasks.keys() - {TOKENS}:
            joined = with_spans_as_tags(joined, corpus)
        check_lengths(joined, corpus)
        return joined

    def dataset(self, joined: JoinedAnswers, corpus: Corpus) -> tuple[Dataset, Ints]:
        return token_dataset(joined, corpus)

    def labelling(self, joined: JoinedAnswers, corpus: Corpus) -> Sequence[Value]:
        table, tags = joined.table, renamed_tags(joined)
        warn_of_lookalikes(set(tags), joined)
        said = np.array([*(tag or None for tag in tags), None], object)[table.label].tolist()
        return [
            Tags(said[start:end], whole.confidences, whole.span_confidences)
            if whole
            else Tags(said[start:end])
            for (start, end), whole in zip(
                pairwise(table.starts.tolist()), table.whole, strict=True
            )
        ]

    def label_counts(self, dataset: Dataset) -> dict[str, int]:
        """Where the tags spell spans, of the spans."""
        assert isinstance(dataset, TokenDataset)
        labels = dataset.evidence.labels
        found = np.bincount(dataset.evidence.votes.label, minlength=len(labels))
        counts = found[labels.begin_of] if labels.has_spans else found
        return dict(zip(dataset.label_names, counts.tolist(), strict=False))

    def preview(self, answer: Answer) -> list[str]:
        assert answer.value is not None
        return [each or "?" for each in answer.value.labels()]


def _confidences(record: Mapping[str, Any], field: str) -> list[float] | None:
    if (given := record.get(field)) is None:
        return None
    return list(map(records.probability, records.sequence(given, f'"{field}"')))


def _type_or_tag(tag: str) -> str:
    return (split_tag(tag) or ("", ""))[1] or tag


VALUES = TokenValues()
