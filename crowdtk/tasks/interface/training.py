"""How a task's model is learned, saved and applied to new items."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from crowdtk.data.consensus import Consensus
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.errors import Source
from crowdtk.models.schema import Field
from crowdtk.tasks.interface import Task
from crowdtk.tasks.interface.fitting import Aggregation

if TYPE_CHECKING:
    from crowdtk.config import Config

Where = Callable[[int, int], Source | None]  # where an item's answer by an annotator was read


@dataclass(frozen=True)
class EncoderUsed:
    """The encoder whose vectors a model was trained on. Its weights are not in the file."""

    name: str
    fingerprint: str
    dimensions: int


class Concern(NamedTuple):
    """Something in a batch that the user should hear of, once all batches are counted."""

    noun: str
    message: str  # with {} where the count and the noun stand
    times: int


@dataclass(frozen=True, eq=False, kw_only=True)
class QuestionModel(ABC):
    """What was learned of one question. Each task has a subclass, which is plain data."""

    task: ClassVar[Task]
    schema: ClassVar[Mapping[str, Field]]  # how the subclass's own fields are stored

    question: str | None  # None where the input asked only one
    annotators: tuple[str, ...]
    experts: tuple[str, ...]
    encoder: EncoderUsed | None
    profiles: tuple[Mapping[str, Any], ...]  # one for each annotator, as in --metrics

    @classmethod
    @abstractmethod
    def learned(cls, result: Aggregation, config: "Config") -> Mapping[str, Any]:
        """The subclass's own fields, from a fit."""

    @property
    @abstractmethod
    def label_names(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def width(self) -> int:
        """How many numbers a prediction holds for each site, which sets the size of a batch."""

    @abstractmethod
    def check(self) -> None:
        """Raise `InconsistentError` unless the parts that were loaded fit together."""

    @abstractmethod
    def output_task(self, given: Task, earlier: Task | None) -> Task | None:
        """What it answers in, or None if answers of the `given` task mean nothing to it.

        `earlier` is what it answered the first batch in.
        """

    @abstractmethod
    def blank(self, task: Task, corpus: Corpus) -> Dataset:
        """The items with no answers, in the model's own labels and annotators."""

    @abstractmethod
    def translated(self, blank: Dataset, given: Dataset, where: Where | None) -> Dataset:
        """`blank` with the `given` answers. New annotators come after the model's."""

    @abstractmethod
    def predict(self, dataset: Dataset) -> Consensus:
        """Label a data set from `blank` or `translated`, without a refit."""

    def concerns(self, given: Dataset, own: Dataset) -> Iterator[Concern]:
        return iter(())

    def input_settings(self) -> Mapping[str, Any]:
        """What it knows about how to read new answers, by the keys of the `input` section."""
        return {}


Training = type[QuestionModel]
