"""One item's labels as plain Python values: the form in which they are read and written."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.errors import Source
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks import Task

Record = dict[str, Any]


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


class Value(ABC):
    """What an answer says. Each task has one subclass, in the module `answer` of its package.

    Called with no arguments, a subclass gives the value of an item of which nothing is known.
    """

    __slots__ = ()
    task: ClassVar[Task]

    @property
    @abstractmethod
    def is_given(self) -> bool:
        """Whether it holds an answer. A consensus that knows nothing has only probabilities."""

    @abstractmethod
    def said(self) -> Record:
        """The native fields of an annotator's record."""

    def record(self, confidence: float | None = None) -> Record:
        """The native fields of a record of gold, or of a consensus with that confidence."""
        return self.said() | present_fields(confidence=confidence)

    @abstractmethod
    def content(self) -> tuple[object, ...]:
        """What was answered, without any confidence, in a form that sorts and hashes."""

    @abstractmethod
    def labels(self) -> Sequence[str | None]:
        """The labels in it, which the answer table holds in a column. None marks a gap."""

    @property
    def is_plain(self) -> bool:
        """Whether its labels say all. Otherwise the answer table also keeps the value itself."""
        return False

    def beyond_labels(self) -> object:
        """What else two answers must share to be the same, such as their offsets."""
        return None

    def subject(self) -> str | None:
        """What it is about beside its item, such as a pair of options.

        An annotator's answers on different subjects neither replace nor repeat each other.
        """
        return None


@dataclass(slots=True)
class Answer:
    """An annotator's, a model's or the gold's answer for one item; without a value, the item."""

    item: str
    annotator: str | None = None
    text: str | None = None
    tokens: Sequence[str] | None = None
    value: Value | None = None
    confidence: float | None = None  # of the whole answer; for sequences, of its weakest token
    tied: bool = False  # a tie-break decided some of it
    gold: bool = False  # gold inside an export, by its author; it is never an ordinary vote
    question: str | None = None  # None where the input asks only one
    kept: Mapping[str, Any] | None = None  # the user's own fields, from --keep-columns
    revision: Revision | None = field(default=None, compare=False)
    source: Source | None = field(default=None, compare=False)


def unlabelled(corpus: Corpus, item: int) -> Answer:
    """The item alone, with its text, and with its tokens unless they were cut from the text."""
    answer = Answer(corpus.ids[item], text=None if corpus.texts is None else corpus.texts[item])
    if corpus.tokens is not None and corpus.tokens.offsets is None:
        answer.tokens = corpus.tokens.of_item(item)
    return answer


@dataclass(frozen=True, eq=False)
class LazyAnswers(Sequence[Answer]):
    """Answers in columns. An `Answer` for each row is made only when one is asked for."""

    ids: Sequence[str]
    values: Sequence[Value | None]
    confidence: Floats
    make: Callable[[], list[Answer]]

    @cached_property
    def _answers(self) -> list[Answer]:
        return self.make()

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: Any) -> Any:
        return self._answers[index]

    def __iter__(self) -> Iterator[Answer]:
        return iter(self._answers)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._answers == list(other)

    __hash__ = None  # type: ignore[assignment]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self._answers,)


@dataclass(frozen=True)
class Labelling:
    """One answer per item: gold, or predictions to score. No fit accepts this type."""

    task: Task
    answers: Sequence[Answer]
    has_ids: bool = True  # False where the items were only numbered in order
    question: str | None = None

    @cached_property
    def ids(self) -> Sequence[str]:
        if isinstance(self.answers, LazyAnswers):
            return self.answers.ids
        return [each.item for each in self.answers]

    @cached_property
    def values(self) -> Sequence[Value | None]:
        if isinstance(self.answers, LazyAnswers):
            return self.answers.values
        return [each.value for each in self.answers]

    @cached_property
    def confidence(self) -> Floats:
        """NaN where an answer states none."""
        if isinstance(self.answers, LazyAnswers):
            return self.answers.confidence
        return np.array([each.confidence for each in self.answers], float)


def present_fields(**fields: Any) -> Record:
    """The fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}
