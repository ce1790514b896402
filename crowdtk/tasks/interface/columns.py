"""The fields of a task's records, which every format that holds any task is written from."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from crowdtk.data.answers import Answer, Record
from crowdtk.data.columns import FieldType, Rows
from crowdtk.numeric.arrays import Floats, Ints

if TYPE_CHECKING:
    from crowdtk.tasks.interface import Task

_CHUNK_ANSWERS = 1000


@dataclass(frozen=True)
class Columns:
    """A task need only state its fields' types, since its answers' values give their records.

    It overrides `of_consensus` or `of_dataset` where it has the columns as arrays, or where its
    records are not about items. To rows that name their items, the writers add the id, question,
    annotator, text, `tied` and the user's kept columns.
    """

    said: Mapping[str, FieldType]  # the fields of an annotator's record, in order
    scored: Mapping[str, FieldType]  # those of a consensus's record
    answer_field: str = "label"  # the one that stands for its question, beside other questions
    content: Mapping[str, FieldType] = field(default_factory=dict)  # attributes of `Answer`
    # The names that some fields have in a table, where other tasks' have another type.
    table_names: Mapping[str, str] = field(default_factory=dict)
    table_columns: tuple[str, ...] = ()  # those that `flat` adds
    needs_text: bool = False  # whether each record repeats the text, since it points into it
    converts_to: "tuple[Task, ...]" = ()  # for formats that do not hold the task itself

    @property
    def reserved(self) -> set[str]:
        """The names that a user's kept column must not take."""
        added = *self.table_names.values(), *self.table_columns
        return {*self.said, *self.scored, *self.content, *added}

    def of_consensus(self, consensus: Any) -> Iterator[Rows]:
        """The records of the task's own `Consensus`, in at least one run."""
        items = np.arange(len(consensus.dataset.corpus))
        for answers, item in _chunks(consensus.answers(), items):
            yield self.of_results(answers, item, is_scored=True)

    def has_shares(self, dataset: Any) -> bool:
        """Whether the labels of the task's own `Dataset` are few enough to have soft labels."""
        return False

    def shares(self, consensus: Any) -> Floats:
        """[items, labels] The expected share of annotators who would give each label."""
        raise NotImplementedError(f"{type(self).__name__} has no soft labels")

    def of_dataset(self, dataset: Any) -> Iterator[Rows]:
        """A record for each answer of the task's own `Dataset`, in at least one run."""
        for answers, item in _chunks(dataset.answers(), dataset.answered()[0]):
            yield self.of_votes(answers, item)

    def of_votes(self, answers: Sequence[Answer], item: Ints) -> Rows:
        """Annotators' answers. One without a value stands for an item that nobody labelled."""
        records = [
            self._content(each) | (each.value.said() if each.value else {}) for each in answers
        ]
        return Rows.of_records(records, {**self.content, **self.said}, item)

    def of_results(self, answers: Sequence[Answer], item: Ints, is_scored: bool) -> Rows:
        """The answers of a consensus, or else of gold."""
        blank = dict.fromkeys(self.said)
        records = [
            self._content(each) | (each.value.record(each.confidence) if each.value else blank)
            for each in answers
        ]
        types = self.scored
        if not is_scored:
            met = set(self.said).union(*records)
            types = {name: self.said.get(name, kind) for name, kind in types.items() if name in met}
        return Rows.of_records(records, {**self.content, **types}, item)

    def labels_in(self, answers: Sequence[Answer]) -> tuple[str, ...]:
        """The labels of answers that belong to no data set, for formats that must list them."""
        said = (each.value.said().get("label") for each in answers if each.value)
        return tuple(
            sorted({n for own in said if own for n in ([own] if type(own) is str else own)})
        )

    def flat(self, rows: Rows) -> Rows:
        """The rows as CSV has them. A list or object that stays is written as JSON in its cell."""
        return rows

    def beside_others(self, fields: Collection[str]) -> dict[str, str]:
        """Where each question has its own columns: the field for each ending of their names."""
        return {"": self.answer_field} | (
            {"_confidence": "confidence"} if "confidence" in fields else {}
        )

    def converted(
        self, answers: Iterable[Answer], labels: tuple[str, ...], to: "Task", notes: list[str]
    ) -> tuple[Iterator[Answer], tuple[str, ...]]:
        """The answers and their labels in one of `converts_to`. `notes` gets what is lost."""
        raise NotImplementedError(f"{type(self).__name__} converts to no task")

    def _content(self, answer: Answer) -> Record:
        return {name: getattr(answer, name) for name in self.content}


def _chunks(answers: Iterator[Answer], item: Ints) -> Iterator[tuple[list[Answer], Ints]]:
    for start in range(0, max(len(item), 1), _CHUNK_ANSWERS):
        yield list(islice(answers, _CHUNK_ANSWERS)), item[start : start + _CHUNK_ANSWERS]
