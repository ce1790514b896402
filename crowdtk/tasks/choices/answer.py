"""What an answer of the choices task says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from crowdtk.data.answers import Record, Value, present_fields
from crowdtk.tasks.choices import CHOICES


@dataclass(frozen=True, slots=True)
class Choices(Value):
    """Any number of labels for the whole item. An empty list says that none applies."""

    task = CHOICES

    names: Sequence[str] | None = None
    probabilities: Mapping[str, float] | None = None

    @property
    def is_given(self) -> bool:
        return self.names is not None

    def said(self) -> Record:
        return {"label": None if self.names is None else list(self.names)}

    def record(self, confidence: float | None = None) -> Record:
        probabilities = None if self.probabilities is None else dict(self.probabilities)
        return self.said() | present_fields(confidence=confidence, probabilities=probabilities)

    def content(self) -> tuple[object, ...]:
        return tuple(self.names or ())

    def labels(self) -> Sequence[str | None]:
        return self.names or ()

    @property
    def is_plain(self) -> bool:
        return self.probabilities is None
