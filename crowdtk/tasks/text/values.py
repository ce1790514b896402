"""Reading free text, which is parsed as a class with a long name."""

from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np

from crowdtk.data.answers import Value
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.label_names import measurements
from crowdtk.data.labels import LabelSet
from crowdtk.data.table_columns import NameColumn
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks import CLASSES, TEXT, Task
from crowdtk.tasks.classes.values import ClassValues, item_votes
from crowdtk.tasks.interface.values import Parsing
from crowdtk.tasks.text.answer import FreeText
from crowdtk.tasks.text.data import TextDataset


class TextValues(ClassValues):
    task = TEXT
    fields = ("label",)
    is_declared = True
    limits_labels = False
    is_free_text = True

    def parse(self, record: Mapping[str, Any], parsing: Parsing) -> None:
        return None

    def takes(self, given: Set[Task]) -> bool:
        return given <= {CLASSES, TEXT}

    def prepared(self, joined: JoinedAnswers, corpus: Corpus) -> JoinedAnswers:
        return joined  # each answer keeps its own spelling

    def dataset(self, joined: JoinedAnswers, corpus: Corpus) -> tuple[Dataset, Ints]:
        for each in measurements(joined)[:1]:
            cause = "a label for a word or a share has no meaning beside free text"
            raise DataError(cause, "remove it, or use --task classes", each.source)
        texts = sorted(set(joined.labels) - {""})
        position = {text: at for at, text in enumerate(texts)}
        label = np.array([position.get(text, -1) for text in joined.labels], np.int32)
        votes, rows = item_votes(joined, label[joined.table.label])
        layer = Evidence(LabelSet(tuple(texts)), tuple(joined.annotators), votes)
        return TextDataset(corpus, (layer,)), rows

    def labelling(self, joined: JoinedAnswers, corpus: Corpus) -> Sequence[Value]:
        texts = joined.labels
        return [FreeText(texts[each] or None) for each in joined.table.label.tolist()]

    def label_column(self, dataset: Dataset) -> NameColumn:
        assert isinstance(dataset, TextDataset)
        return NameColumn(dataset.evidence.votes.label, dataset.evidence.labels.types)

    def label_counts(self, dataset: Dataset) -> dict[str, int]:
        return {}


VALUES = TextValues()
