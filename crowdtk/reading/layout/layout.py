"""What each column of a table is for, as plain data that flags can state."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

Shape = Literal["long", "wide", "transposed", "counts", "list", "one-hot", "tokens"]

_ANSWERS_ARE = {"wide": "annotators", "transposed": "items", "counts": "counts", "list": "votes"}


@dataclass(frozen=True)
class Layout:
    """The shape says what the header of an answer's column stands for.

    That is an annotator in a wide table, an item in a transposed one, a label among counts and
    ticks, and a question in a long table or among lists. Where `questions` are parts of the
    headers, as `rude` is in `rude_ann`, it is the rest of the header that stands for it.
    """

    shape: Shape = "long"
    answers: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
    item: tuple[str, ...] = ()  # without any, the items are their texts or the rows' numbers
    text: str | None = None
    annotator: tuple[str, ...] = ()  # parts of one name; beside wide columns or lists, one for each
    question: str | None = None  # the column that names each row's question
    is_anonymous: bool = False  # where no annotator is named, the votes are not one person's
    missing: tuple[str, ...] = ()  # the cells that are no vote, beside empty ones
    span_end: str | None = None  # of spans that count tokens
    has_offsets: bool = False  # the answers are spans that count characters
    # These follow from the names of the remaining columns, and need no flags.
    count: str | None = None  # how many anonymous people gave a row's answer
    gold: str | None = None
    status: str | None = None
    time: str | None = None
    duration: str | None = None
    batch: str | None = None

    @property
    def roles(self) -> dict[str, list[str]]:
        """The columns in each role, under the name that the user is told."""
        answers = _ANSWERS_ARE.get(self.shape, "label")
        if self.shape in ("wide", "tokens"):
            answers = "annotators" if len(self.answers) > 1 and not self.annotator else "label"
        others = ("count", "gold", "status", "time", "duration", "batch")
        roles = {
            "item": self.item,
            "text": [self.text],
            "annotator": self.annotator,
            "question": [self.question],
            answers: self.answers,
            **{role: [getattr(self, role)] for role in others},
        }
        named = {role: [e for e in columns if e is not None] for role, columns in roles.items()}
        return {role: columns for role, columns in named.items() if columns}

    @cached_property
    def used(self) -> frozenset[str]:
        return frozenset(name for names in self.roles.values() for name in names)


class CandidateLayout(NamedTuple):
    """A layout that fits, with how well the names bear it out."""

    layout: Layout
    score: int
    doubt: str = ""  # why the user must confirm it, even if it has no rival

    def but(self, loss: int, **changes: object) -> "CandidateLayout":
        """A rival that differs in some fields."""
        return CandidateLayout(replace(self.layout, **changes), self.score - loss)  # type: ignore[arg-type]
