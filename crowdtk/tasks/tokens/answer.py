"""What an answer of the tokens task says."""

from collections.abc import Sequence
from dataclasses import dataclass

from crowdtk.data.answers import Record, Value, present_fields
from crowdtk.tasks.tokens import TOKENS


@dataclass(frozen=True, slots=True)
class Tags(Value):
    """A tag for each token, or None for a token that was not seen."""

    task = TOKENS

    tags: Sequence[str | None] | None = None
    confidences: Sequence[float] | None = None
    span_confidences: Sequence[float] | None = None  # of each span that the tags spell

    @property
    def is_given(self) -> bool:
        return any(tag is not None for tag in self.tags or ())

    def said(self) -> Record:
        return {"labels": None if self.tags is None else list(self.tags)}

    def record(self, confidence: float | None = None) -> Record:
        return self.said() | present_fields(
            confidence=confidence,
            confidences=None if self.confidences is None else list(self.confidences),
            span_confidences=None if self.span_confidences is None else list(self.span_confidences),
        )

    def content(self) -> tuple[object, ...]:
        return tuple(tag or "" for tag in self.tags or ())

    def labels(self) -> Sequence[str | None]:
        return self.tags or ()

    @property
    def is_plain(self) -> bool:
        return self.confidences is None and self.span_confidences is None
