"""What an answer of the classes task says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from crowdtk.data.answers import Record, Value, present_fields
from crowdtk.tasks.classes import CLASSES


@dataclass(frozen=True, slots=True)
class Label(Value):
    """One class for the whole item."""

    task = CLASSES

    name: str | None = None
    probabilities: Mapping[str, float] | None = None

    @property
    def is_given(self) -> bool:
        return self.name is not None

    def said(self) -> Record:
        return {"label": self.name}

    def record(self, confidence: float | None = None) -> Record:
        probabilities = None if self.probabilities is None else dict(self.probabilities)
        return self.said() | present_fields(confidence=confidence, probabilities=probabilities)

    def content(self) -> tuple[object, ...]:
        return (self.name or "",)

    def labels(self) -> Sequence[str | None]:
        return (self.name,)

    @property
    def is_plain(self) -> bool:
        return self.probabilities is None
