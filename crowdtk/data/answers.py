"""One item's labels as plain Python values: the form in which they are read and written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crowdtk.errors import Source
from crowdtk.tasks import Task


class Span(NamedTuple):
    """A range of code points in the untouched text, end exclusive."""

    start: int
    end: int
    label: str
    confidence: float | None = None


class Revision(NamedTuple):
    """What a tool recorded about one state of an answer, so that the latest state can win."""

    id: str | None = None  # the tool's id of the annotation, which an edit keeps
    time: float | None = None  # when it was last changed, in seconds since 1970 (UTC)
    rejected: bool = False  # by a reviewer, which also removes its earlier copies
    seconds: float | None = None  # how long the annotator took
    batch: str | None = None
    approved: bool = False  # a reviewer accepted it, which can undo an earlier rejection


@dataclass(slots=True)
class Answer:
    """One annotator's, a model's or the gold's labels for one item. Unused fields are None."""

    item: str
    annotator: str | None = None
    text: str | None = None
    tokens: Sequence[str] | None = None

    label: str | None = None  # CLASSES and RATINGS; None where nothing is known
    choices: Sequence[str] | None = None  # CHOICES
    labels: Sequence[str | None] | None = None  # TOKENS; None for a token that was not seen
    spans: Sequence[Span] | None = None  # SPANS; empty for "read it, found nothing"

    confidence: float | None = None  # of the whole answer; for sequences, of its weakest token
    probabilities: Mapping[str, float] | None = None  # CLASSES and CHOICES
    confidences: Sequence[float] | None = None  # TOKENS
    span_confidences: Sequence[float] | None = None  # TOKENS: of each span that `labels` spell
    tied: bool = False  # a tie-break decided some of it
    value: float | None = None  # RATINGS: the number behind `label`, or a consensus between grades
    interval: tuple[float, float] | None = None  # RATINGS: where the true value lies, at 95%

    question: str | None = None  # None where the input asks only one
    kept: Mapping[str, Any] | None = None  # the user's own fields, from --keep-columns
    revision: Revision | None = field(default=None, compare=False)
    source: Source | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Labelling:
    """One answer per item: gold, or predictions to score. No fit accepts this type."""

    task: Task
    answers: Sequence[Answer]
    has_ids: bool = True  # False where the items were only numbered in order
    question: str | None = None
