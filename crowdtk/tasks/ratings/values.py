"""Reading one grade on a scale for each item."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from crowdtk.data import records
from crowdtk.data.answers import Value
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence
from crowdtk.data.joined import JoinedAnswers, LabelSettings
from crowdtk.data.label_names import measurements
from crowdtk.data.table_columns import NameColumn
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks import RATINGS
from crowdtk.tasks.classes.values import ClassValues, item_votes, label_in
from crowdtk.tasks.interface.values import Parsing
from crowdtk.tasks.ratings.answer import Rating
from crowdtk.tasks.ratings.data import ExactVotes, RatingDataset
from crowdtk.tasks.ratings.grades import grades_for, label_numbers, refuse_slips


class RatingValues(ClassValues):
    """Annotators' ratings are parsed as classes. Only gold and a consensus state their number."""

    task = RATINGS
    fields = ("label", "value", "interval", "probabilities")
    is_declared = True
    limits_labels = False

    def parse(self, record: Mapping[str, Any], parsing: Parsing) -> Value | None:
        """A field called `value` is a rating only in gold or predictions, or with its interval."""
        if (number := record.get("value")) is None or record.get("annotator") is not None:
            return None
        if isinstance(label := record.get("label"), list | tuple):
            return None
        grade, interval = label_in(label, parsing), record.get("interval")
        if isinstance(interval, list | tuple) and len(interval) == 2:
            low, high = (records.number(each, '"interval"') for each in interval)
            return Rating(grade, records.number(number, '"value"'), (low, high))
        if not parsing.one_author or "probabilities" in record:
            return None
        if grade is None or isinstance(number, float):
            return Rating(None, records.number(number, '"value"'))
        is_asked = RATINGS in parsing.asked and isinstance(number, int)
        return Rating(grade, float(number)) if is_asked else None

    def is_implied(self, settings: LabelSettings) -> bool:
        return bool(settings.scale)

    def suits(self, joined: JoinedAnswers) -> bool:
        """Whether most of its labels are grades."""
        labels = set(joined.labels) - {""}
        return 2 * len(grades_for(joined).read(labels, joined.settings.one_author)) > len(labels)

    def prepared(self, joined: JoinedAnswers, corpus: Corpus) -> JoinedAnswers:
        return joined  # the scale reads every spelling of a grade

    def dataset(self, joined: JoinedAnswers, corpus: Corpus) -> tuple[Dataset, Ints]:
        # An expert's rating may be a mean, which is no new grade and need not be on the scale.
        by_expert = np.array([name in joined.experts for name in joined.annotators], bool)
        by_expert = by_expert[joined.annotator] & (not by_expert.all())
        graded = label_numbers(joined, np.flatnonzero(~by_expert), between=False)
        number = np.fmax(graded, label_numbers(joined, np.flatnonzero(by_expert), between=True))
        grades = grades_for(joined)
        is_grade = ~np.isnan(graded) | ((number % 1 == 0) & (not grades.values))
        labels = grades.label_set(number[is_grade].tolist())
        values = np.array(labels.values)
        grade = np.where(
            np.isnan(number), -1, np.searchsorted((values[1:] + values[:-1]) / 2, number)
        )
        votes, rows = item_votes(joined, grade.astype(np.int32)[joined.table.label])
        if ((exact := number[joined.table.label[rows]]) != values[votes.label]).any():
            votes = ExactVotes(**vars(votes), number=exact)
        for each in measurements(joined)[:1]:
            cause = "a label for a word or a share has no meaning on a rating scale"
            raise DataError(cause, "remove it, or use --task classes", each.source)
        return RatingDataset(corpus, (Evidence(labels, tuple(joined.annotators), votes),)), rows

    def label_column(self, dataset: Dataset) -> NameColumn:
        assert isinstance(dataset, RatingDataset)
        return dataset.as_given()

    def labelling(self, joined: JoinedAnswers, corpus: Corpus) -> Sequence[Value]:
        """A value that states its number needs no scale. Gold may lie between grades."""
        table = joined.table
        stated = [each if isinstance(each, Rating) else None for each in table.whole]
        bare = np.flatnonzero([each is None for each in stated])
        refuse_slips(joined, numbers := label_numbers(joined, bare, between=True))
        pairs = zip(joined.labels, numbers.tolist(), strict=True)
        plain = [Rating(name, number) if name else Rating() for name, number in pairs]
        return [
            own
            if whole is None or not own.grade
            else Rating(own.grade, whole.number, whole.interval)
            for own, whole in zip(map(plain.__getitem__, table.label.tolist()), stated, strict=True)
        ]


VALUES = RatingValues()
