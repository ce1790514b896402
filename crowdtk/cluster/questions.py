"""What the answers to a question hold, in a form that adds up over shards."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Measurement
from crowdtk.data.labels import Scheme
from crowdtk.data.layers import LayeredDataset
from crowdtk.errors import UsageError
from crowdtk.models.layered_model import LayeredModel
from crowdtk.tasks import Task


def served(dataset: Dataset) -> LayeredDataset:
    """The data set, if its task has a model that labels each item by the votes on it."""
    task = dataset.task
    if not (task.has("training") and issubclass(task.training, LayeredModel)):
        raise UsageError(f"--cluster cannot share out answers of the task {task}", "drop it")
    assert isinstance(dataset, LayeredDataset)
    return dataset


@dataclass
class Asked:
    tasks: set[Task] = field(default_factory=set)
    schemes: set[Scheme] = field(default_factory=set)  # of tags
    annotators: set[str] = field(default_factory=set)
    anonymous: set[str] = field(default_factory=set)
    measurements: set[Measurement] = field(default_factory=set)

    @classmethod
    def of(cls, dataset: LayeredDataset) -> "Asked":
        has_votes = len(dataset.evidence.votes) > 0
        has_tags = has_votes and dataset.task.values.on_tokens and dataset.label_names
        return cls(
            {dataset.task} if has_votes else set(),
            {dataset.evidence.labels.scheme} if has_tags else set(),
            set(dataset.annotators),
            set(dataset.anonymous),
            set(dataset.measurements),
        )

    def add(self, other: "Asked") -> None:
        for name, own in vars(self).items():
            own.update(getattr(other, name))

    @property
    def ordered_measurements(self) -> tuple[Measurement, ...]:
        return tuple(
            sorted(
                self.measurements, key=lambda m: (m.annotator, m.kind, m.pattern, m.label, m.value)
            )
        )


Questions = Mapping[str | None, Asked]
