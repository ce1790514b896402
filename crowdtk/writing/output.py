"""What a writer is handed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crowdtk.data.answers import Answer
from crowdtk.data.columns import Rows
from crowdtk.data.evidence import Measurement
from crowdtk.tasks import Task


class KeptColumn(NamedTuple):
    """One of the user's own fields."""

    name: str
    written_as: str  # differs where the output has a field of that name
    values: Mapping[str, Any]  # by item; of the first batch alone, where there are several


@dataclass(frozen=True)
class Output:
    """One question's answers, in order and grouped by item. They can be iterated only once.

    A consensus or gold has no `annotators`. In a data set, an answer without an annotator stands
    for an item that nobody has labelled.
    """

    task: Task
    answers: Iterable[Answer]
    labels: tuple[str, ...] = ()  # the classes, choices, plain tags or span types
    annotators: tuple[str, ...] = ()
    origin: Mapping[str, Any] = field(default_factory=dict)
    measurements: tuple[Measurement, ...] = ()
    has_texts: bool = False  # for writers that must know before they reach the first text
    format: str = ""  # the name that it is being written under
    notes: list[str] = field(default_factory=list)  # a writer adds what it could not keep
    question: str | None = None
    items: Sequence[str] = ()  # the ids, by which questions interleave; without, they take turns
    kept: tuple[KeptColumn, ...] = ()
    may_tie_late: bool = False  # whether the first tie may lie far into the output
    # The same by column, in streams that interleave by item. A writer reads one or the other.
    rows: Sequence[Iterable[Rows]] = ()

    @property
    def notice(self) -> Mapping[str, str]:
        """What the file should say about itself, such as that its crowd is simulated."""
        notice: Mapping[str, str] = self.origin.get("notice", {})
        return notice
