"""A saved model of ratings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence
from crowdtk.data.labels import LabelSet
from crowdtk.data.layers import LayeredDataset
from crowdtk.errors import Caution
from crowdtk.models.layered_model import LayeredModel, StoredLabels
from crowdtk.models.schema import Field, ListOf, Names, Number, OneOf
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks import RATINGS, Task
from crowdtk.tasks.interface.training import Concern, Training, Where
from crowdtk.tasks.ratings.data import (
    GradeSet,
    RatingConsensus,
    RatingDataset,
    grade_numbers,
    rating_numbers,
)
from crowdtk.tasks.ratings.grades import Grades
from crowdtk.tasks.ratings.schema import KINDS


@dataclass(frozen=True, eq=False, kw_only=True)
class SavedRater(LayeredModel):
    task = RATINGS
    consensus = RatingConsensus
    schema: ClassVar[Mapping[str, Field]] = {
        "labels": StoredLabels(GradeSet, types=Names(), values=ListOf(Number())),
        "layers": ListOf(OneOf(**KINDS)),
    }

    labels: GradeSet

    @property
    def width(self) -> int:
        return 0  # no grade has a probability

    def suits_task(self) -> bool:
        values = self.labels.values
        is_scale = len(values) == len(self.labels) and all(a < b for a, b in pairwise(values))
        return is_scale and super().suits_task()

    def dataset(self, task: Task, corpus: Corpus, layers: tuple[Evidence, ...]) -> LayeredDataset:
        return RatingDataset(corpus, layers)

    def own_labels(self, given: LayeredDataset, where: Where | None) -> tuple[LabelSet, list[Ints]]:
        """A slider gives grades that training never saw, so the scale gains the new ones."""
        known, new = dict(zip(self.labels.types, self.labels.values, strict=True)), given.evidence
        pairs = zip(new.labels.types, grade_numbers(new.labels).tolist(), strict=True)
        used = {name: known.get(name, value) for name, value in pairs}
        names = {value: name for name, value in (*used.items(), *known.items())}
        values = tuple(sorted(names))
        grade = np.searchsorted(values, list(used.values())).astype(np.int32)[new.votes.label]
        return GradeSet(tuple(map(names.__getitem__, values)), values=values), [grade]

    def concerns(self, given: Dataset, own: Dataset) -> Iterator[Concern]:
        assert isinstance(own, RatingDataset)
        values, grades = self.labels.values, self.label_names
        said = rating_numbers(own.evidence.labels, own.evidence.votes)
        message = Caution(
            f"{{}} outside the model's scale of {grades[0]} to {grades[-1]}; "
            "--missing leaves out a slip, or a code for no answer"
        )
        yield Concern("rating", message, int(((said < values[0]) | (said > values[-1])).sum()))

    def input_settings(self) -> Mapping[str, Any]:
        return {} if Grades(self.label_names).is_numeric else {"scale": self.label_names}


TRAINING: Training = SavedRater
