"""What the answers to a question hold, in a form that adds up over shards."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Measurement
from crowdtk.data.labels import Scheme
from crowdtk.tasks import Task


@dataclass
class Asked:
    tasks: set[Task] = field(default_factory=set)
    labels: set[str] = field(default_factory=set)
    schemes: set[Scheme] = field(default_factory=set)
    grades: dict[str, float] = field(default_factory=dict)
    annotators: set[str] = field(default_factory=set)
    anonymous: set[str] = field(default_factory=set)
    experts: set[str] = field(default_factory=set)
    measurements: set[Measurement] = field(default_factory=set)

    @classmethod
    def of(cls, dataset: Dataset) -> "Asked":
        layer = dataset.layers[0]
        return cls(
            {dataset.task} if len(layer.votes) else set(),
            set(dataset.label_names),
            {layer.labels.scheme} if dataset.label_names and len(layer.votes) else set(),
            dict(zip(layer.labels.types, getattr(layer.labels, "values", ()), strict=False)),
            set(dataset.annotators),
            set(dataset.anonymous),
            set(layer.experts),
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
