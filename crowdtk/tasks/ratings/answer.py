"""What an answer of the ratings task says."""

from collections.abc import Sequence
from dataclasses import dataclass

from crowdtk.data.answers import Record, Value
from crowdtk.tasks.ratings import RATINGS


@dataclass(frozen=True, slots=True)
class Rating(Value):
    """A grade on a scale, and its number. A consensus's number may lie between two grades."""

    task = RATINGS

    grade: str | None = None
    number: float | None = None
    interval: tuple[float, float] | None = None  # where the true number lies, at 95%

    @property
    def is_given(self) -> bool:
        return self.grade is not None or self.number is not None

    def said(self) -> Record:
        return {"label": self.grade}

    def record(self, confidence: float | None = None) -> Record:
        record = self.said() | {"value": self.number}
        if confidence is None:
            return record
        interval = None if self.interval is None else list(self.interval)
        return record | {"interval": interval, "confidence": confidence}

    def content(self) -> tuple[object, ...]:
        return (self.grade or "",)

    def labels(self) -> Sequence[str | None]:
        return (repr(self.number) if self.grade is None else self.grade,)

    @property
    def is_plain(self) -> bool:
        return self.number is None

    def beyond_labels(self) -> object:
        return self.number
