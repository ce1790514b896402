"""What an answer in free text says."""

from collections.abc import Sequence
from dataclasses import dataclass

from crowdtk.data.answers import Record, Value
from crowdtk.tasks.text import TEXT


@dataclass(frozen=True, slots=True)
class FreeText(Value):
    task = TEXT

    text: str | None = None

    @property
    def is_given(self) -> bool:
        return self.text is not None

    def said(self) -> Record:
        return {"label": self.text}

    def content(self) -> tuple[object, ...]:
        return (self.text or "",)

    def labels(self) -> Sequence[str | None]:
        return (self.text,)

    @property
    def is_plain(self) -> bool:
        return True
