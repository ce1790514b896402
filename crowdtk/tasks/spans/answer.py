"""What an answer of the spans task says."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from crowdtk.data.answers import Record, Span, Value, present_fields
from crowdtk.tasks.spans import SPANS


@dataclass(frozen=True, slots=True)
class TextSpans(Value):
    """Labelled ranges of the item's text. An empty list says "read it, found nothing"."""

    task = SPANS

    spans: Sequence[Span] | None = None
    # For a tool that counts offsets in its own way and saves no text: what turns the spans into
    # code points of the item's text, once another input has given that.
    located: Callable[[str, Sequence[Span]], list[Span]] | None = None

    @property
    def is_given(self) -> bool:
        return self.spans is not None

    def said(self) -> Record:
        return {"spans": None if self.spans is None else list(map(_span_record, self.spans))}

    def content(self) -> tuple[object, ...]:
        return tuple(span[:3] for span in self.spans or ())

    def labels(self) -> Sequence[str | None]:
        return [span.label for span in self.spans or ()]

    def beyond_labels(self) -> object:
        return sorted(span[:3] for span in self.spans or ())


def _span_record(span: Span) -> Record:
    record = {"start": span.start, "end": span.end, "label": span.label}
    return record | present_fields(confidence=span.confidence)
