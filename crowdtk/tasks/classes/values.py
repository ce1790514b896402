"""Reading one class for each item."""

from collections.abc import Mapping, Sequence, Set
from typing import Any, ClassVar

import numpy as np

from crowdtk.data import records
from crowdtk.data.answers import Answer, Value
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.label_names import measurements, warn_of_lookalikes
from crowdtk.data.labels import LabelSet
from crowdtk.data.layers import LayeredDataset
from crowdtk.data.spellings import with_one_spelling
from crowdtk.data.table_columns import NameColumn, objects
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks import CLASSES, RATINGS, Task
from crowdtk.tasks.classes.answer import Label
from crowdtk.tasks.classes.data import ClassDataset
from crowdtk.tasks.classes.labels import numbered_labels, renamed_probabilities
from crowdtk.tasks.interface.values import Parsing, Values
from crowdtk.tasks.ratings.grades import behaves_like_scale


class ClassValues(Values):
    task = CLASSES
    fields: ClassVar[tuple[str, ...]] = ("label", "value", "probabilities")

    def parse(self, record: Mapping[str, Any], parsing: Parsing) -> Value | None:
        is_vote, label = record.get("annotator") is not None, record.get("label")
        if label is None and is_vote:
            label = record.get("value")  # a rating, under the name that a consensus has for it
        if (name := label_in(label, parsing)) is None:
            return None
        if is_vote or (probabilities := record.get("probabilities")) is None:
            return Label(name)
        return Label(name, records.probabilities(probabilities))

    def takes(self, given: Set[Task]) -> bool:
        return given <= {CLASSES, RATINGS}

    def prepared(self, joined: JoinedAnswers, corpus: Corpus) -> JoinedAnswers:
        return with_one_spelling(joined, by_number=True)

    def dataset(self, joined: JoinedAnswers, corpus: Corpus) -> tuple[Dataset, Ints]:
        names, label = numbered_labels(joined)
        votes, rows = item_votes(joined, label)
        given = measurements(joined)
        layer = Evidence(LabelSet(names), tuple(joined.annotators), votes, given)
        return ClassDataset(corpus, (layer,), measurements=given), rows

    def labelling(self, joined: JoinedAnswers, corpus: Corpus) -> Sequence[Value]:
        table, names = joined.table, joined.labels
        warn_of_lookalikes(set(names), joined)
        plain = objects([Label(name or None) for name in names])[table.label].tolist()
        pairs = zip(plain, table.whole.tolist(), strict=True)
        values = [whole if type(whole) is Label else own for own, whole in pairs]
        if not joined.settings.rename:
            return values
        pairs = zip(plain, values, strict=True)
        return [Label(own.name, renamed_probabilities(x.probabilities, joined)) for own, x in pairs]

    def label_column(self, dataset: Dataset) -> NameColumn:
        assert isinstance(dataset, LayeredDataset)
        return NameColumn(dataset.evidence.votes.label, dataset.label_names)

    def label_counts(self, dataset: Dataset) -> dict[str, int]:
        label, names = self.label_column(dataset)
        return dict(zip(names, np.bincount(label, minlength=len(names)).tolist(), strict=True))

    def preview(self, answer: Answer) -> str:
        assert answer.value is not None
        return answer.value.labels()[0] or ""

    def doubt(self, dataset: Dataset) -> str | None:
        if not isinstance(dataset, ClassDataset) or not behaves_like_scale(dataset.evidence):
            return None
        return (
            "are numbers that behave like a scale, but were read as unrelated classes; "
            "--task ratings uses their order, and --task classes ends this note"
        )


def label_in(cell: object, parsing: Parsing) -> str | None:
    """The label in a record's field; None where that is blank or means no answer."""
    if type(cell) is str:
        name = cell.strip()
    else:
        name = "" if cell is None else records.name(cell, '"label"')
    return name if name and name not in parsing.missing else None


def item_votes(joined: JoinedAnswers, label: Ints) -> tuple[Votes, Ints]:
    """The votes, and the row of each. A row whose `label` is -1 is dropped."""
    kept = None
    if label.min(initial=0) < 0:
        joined.skip("dropped", np.flatnonzero(label < 0))
        kept = np.flatnonzero(label >= 0)
    rows, share = joined.counted(kept)
    site, annotator = joined.item.take(rows), joined.annotator.take(rows)
    return Votes(site, annotator, label.take(rows), share), rows


VALUES = ClassValues()
