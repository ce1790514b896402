"""Reading any number of labels for each item, into one layer of yes or no for each label."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from crowdtk.data import records
from crowdtk.data.answers import Answer, Value
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.label_names import measurements, warn_of_lookalikes
from crowdtk.data.spellings import with_one_spelling
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks import CHOICES, CLASSES, RATINGS, Task
from crowdtk.tasks.choices.answer import Choices
from crowdtk.tasks.choices.data import CHOICE_LABELS, ChoiceDataset
from crowdtk.tasks.classes.labels import numbered_labels, renamed_probabilities
from crowdtk.tasks.interface.values import Parsing, Values

MAX_CHOICE_VOTES = 500_000_000  # answers times labels


class ChoiceValues(Values):
    task = CHOICES
    fields = ("label", "probabilities")
    adds_up = True

    def parse(self, record: Mapping[str, Any], parsing: Parsing) -> Value | None:
        if not isinstance(label := record.get("label"), (list, tuple)):
            return None
        names = [records.name(each, "a choice") for each in label]
        if record.get("annotator") is not None or record.get("probabilities") is None:
            return Choices(names)
        return Choices(names, records.probabilities(record["probabilities"]))

    def takes(self, given: Set[Task]) -> bool:
        return given <= {CHOICES, CLASSES, RATINGS} and given != {RATINGS}

    def prepared(self, joined: JoinedAnswers, corpus: Corpus) -> JoinedAnswers:
        return with_one_spelling(joined, by_number=True)

    def dataset(self, joined: JoinedAnswers, corpus: Corpus) -> tuple[Dataset, Ints]:
        names, label = numbered_labels(joined)
        if len(joined) * len(names) > MAX_CHOICE_VOTES:
            cause = f"answers times choices may be {MAX_CHOICE_VOTES:,} at most"
            raise DataError(cause, "split the items into several runs", joined.source(0))
        if joined.settings.is_task_stated:
            given, repeats = joined.grouped()
            rows, share, answer = given[~repeats], None, np.cumsum(~repeats) - 1
        else:
            rows, share = joined.counted()
            given, answer = rows, np.arange(len(rows))
        table = joined.table
        chosen = np.zeros((len(names) + 1, len(rows)), np.int32)  # the last is for dropped labels
        chosen[label[table.positions(given)], np.repeat(answer, table.size[given])] = 1
        site, annotator, claims = joined.item[rows], joined.annotator[rows], measurements(joined)
        layers = tuple(
            Evidence(
                CHOICE_LABELS,
                tuple(joined.annotators),
                Votes(site, annotator, said, share),
                tuple(replace(each, label="yes") for each in claims if each.label == name),
            )
            for name, said in zip(names or ("",), chosen, strict=False)
        )
        return ChoiceDataset(corpus, layers, names, measurements=claims), rows

    def labelling(self, joined: JoinedAnswers, corpus: Corpus) -> Sequence[Value]:
        table, names = joined.table, joined.labels
        warn_of_lookalikes(set(names), joined)
        said = [names[each] for each in table.label.tolist()]
        return [
            Choices(
                sorted(set(said[start:end]) - {""}),
                renamed_probabilities(getattr(whole, "probabilities", None), joined),
            )
            for (start, end), whole in zip(
                pairwise(table.starts.tolist()), table.whole, strict=True
            )
        ]

    def label_counts(self, dataset: Dataset) -> dict[str, int]:
        assert isinstance(dataset, ChoiceDataset)
        counts = (int(each.votes.label.sum()) for each in dataset.layers)
        return dict(zip(dataset.choices, counts, strict=False))

    def preview(self, answer: Answer) -> list[str]:
        assert isinstance(answer.value, Choices)
        return list(answer.value.names or ())


VALUES = ChoiceValues()
