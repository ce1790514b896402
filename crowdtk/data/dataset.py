"""A corpus with everything that the crowd said about it, whatever the task."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Measurement
from crowdtk.data.panel import Panel
from crowdtk.data.table_columns import NameColumn
from crowdtk.numeric.arrays import Bools, Floats, Ints, keyed
from crowdtk.tasks import Task


class History(NamedTuple):
    """When and how each answer was given, in no set order. Rejected ones are here too."""

    item: Ints
    annotator: Ints  # into `annotators`
    time: Floats  # seconds since 1970 (UTC); NaN where unknown
    seconds: Floats  # how long the answer took; NaN where unknown
    batch: Ints  # into `batches`
    rejected: Bools
    annotators: tuple[str, ...]  # the data set's, then those whose answers were all rejected
    batches: tuple[str, ...]  # the tool's batches, or else the input files, in order

    def where(self, keep: Bools | Ints) -> "History":
        columns = self.item, self.annotator, self.time, self.seconds, self.batch, self.rejected
        kept: list[Any] = [column[keep] for column in columns]
        return History._make([*kept, self.annotators, self.batches])


@dataclass(frozen=True, eq=False)
class Dataset(ABC):
    """One question's items and answers. Each task has a subclass that holds its answers.

    Annotators are sorted by name, and answers by item and then by annotator.
    """

    task: ClassVar[Task]

    corpus: Corpus
    _: KW_ONLY
    measurements: tuple[Measurement, ...] = ()  # word labels and proportions, as given
    has_ids: bool = True  # False where the items were only numbered in order
    origin: Mapping[str, Any] = field(default_factory=dict)  # what writers carry back to a tool
    question: str | None = None  # each of several questions is a data set of its own
    history: History | None = None
    kept: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # column: item id: value
    # [answers] The input's columns that a command asked for. A blank cell has the code -1.
    fields: Mapping[str, NameColumn] = field(default_factory=dict)
    anonymous: frozenset[str] = frozenset()  # annotators that are only slots for nameless votes

    @property
    @abstractmethod
    def panel(self) -> Panel: ...

    @abstractmethod
    def with_panel(self, panel: Panel) -> Self:
        """The same answers, with other declarations about the same annotators."""

    @property
    @abstractmethod
    def label_names(self) -> tuple[str, ...]:
        """The labels that an answer may use, such as classes or span types."""

    @abstractmethod
    def answered(self) -> tuple[Ints, Ints]:
        """[answers] The item and the annotator of each answer."""

    @abstractmethod
    def answers(self) -> Iterator[Answer]:
        """Every answer, in the order of `answered`."""

    @abstractmethod
    def _with_answers(self, keep: Bools) -> Self:
        """The task's own part of `keep_answers`."""

    @abstractmethod
    def _with_items(self, items: Ints) -> Self:
        """The task's own part of `take`. The other items have lost their answers by then."""

    @property
    def annotators(self) -> tuple[str, ...]:
        return self.panel.annotators

    @property
    def result_ids(self) -> Sequence[str]:
        """What a consensus and its gold are about: the items, unless the task has other entries."""
        return self.corpus.ids

    @property
    def is_by_item(self) -> bool:
        return self.result_ids is self.corpus.ids

    def keep_answers(self, keep: Bools) -> Self:
        """The same items and annotators, with only some of the answers."""
        kept, history = self._with_answers(keep), self.history
        if self.fields:
            kept = replace(kept, fields={name: x.take(keep) for name, x in self.fields.items()})
        if history is None:
            return kept
        stands = np.isin(keyed(history.item, history.annotator), keyed(*kept.answered()))
        return replace(kept, history=history.where(history.rejected | stands))

    def take(self, items: Ints) -> Self:
        """The data set of those items alone, which must be in ascending order."""
        is_taken = np.zeros(len(self.corpus), bool)
        is_taken[items] = True
        kept = self.keep_answers(is_taken[self.answered()[0]])
        history = kept.history and kept.history.where(is_taken[kept.history.item])
        history = history and history._replace(item=np.searchsorted(items, history.item))
        return replace(kept._with_items(items), corpus=self.corpus.take(items), history=history)

    def unmatched_measurements(self) -> list[Measurement]:
        """After a fit that used them, the measurements whose pattern matches nothing."""
        return []

    def kept_fields(self, item: str) -> dict[str, Any] | None:
        """The user's own fields of the item with that id, or None where no column is kept."""
        return {name: values.get(item) for name, values in self.kept.items()} or None

    def blank_answers(self) -> Iterator[Answer]:
        """Each answer with its item and annotator, for a task to fill with what was said."""
        corpus, annotators = self.corpus, self.annotators
        # Memory views yield plain integers, and copy only what Dask has left unaligned.
        columns = (np.require(each, requirements=["ALIGNED"]).data for each in self.answered())
        for item, annotator in zip(*columns, strict=True):
            text = None if corpus.texts is None else corpus.texts[item]
            answer = Answer(corpus.ids[item], annotators[annotator], text, question=self.question)
            if self.kept:
                answer.kept = self.kept_fields(answer.item)
            yield answer
