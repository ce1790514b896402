"""The result of `aggregate` and of `predict`."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from crowdtk.api import frames
from crowdtk.api.inputs import FilePath
from crowdtk.api.records import Record, per_question, plain
from crowdtk.api.run import Run
from crowdtk.data import consensus
from crowdtk.errors import UsageError, counted
from crowdtk.numeric.arrays import Floats
from crowdtk.writing.output import Output
from crowdtk.writing.outputs import consensus_output
from crowdtk.writing.records import records
from crowdtk.writing.write import write_answers


class Consensus:
    """One record for each item and question, in input order.

    Iterate over it for the records, or index it by an item's id.
    """

    def __init__(
        self,
        parts: Sequence[consensus.Consensus],
        run: Run,
        details: Record | Callable[[], Record],
        scores: Record | None = None,
    ) -> None:
        self._parts, self._details = tuple(parts), details
        self._ids = {each.dataset.question: each.dataset.result_ids for each in parts}
        self._types, self._output = run.types, run.config.named("output")
        self.notes = run.notes
        self.scores = None if scores is None else plain(scores)

    def __len__(self) -> int:
        return sum(len(each.dataset.result_ids) for each in self._parts)

    def __iter__(self) -> Iterator[Record]:
        return records(self._outputs())

    def __getitem__(self, item: object) -> Record:
        """The record of the item with that id, which is compared as text."""
        position = self._positions.get(str(item))
        if position is None:
            raise KeyError(item)
        return next(iter(self._with([self._only.take(np.array([position]))])))

    def __contains__(self, item: object) -> bool:
        if isinstance(item, dict):
            return item in iter(self)
        if self._parts[1:]:
            return any(str(item) in each.dataset.result_ids for each in self._parts)
        return str(item) in self._positions

    def __repr__(self) -> str:
        parts = []
        for dataset in (each.dataset for each in self._parts):
            name = "" if dataset.question is None else f"{dataset.question!r} with "
            sizes = (
                counted(len(dataset.result_ids), "item"),
                counted(len(dataset.label_names), "label"),
            )
            parts.append(f"{name}{sizes[0]} ({dataset.task.name}, {sizes[1]})")
        shown = ", ".join(parts[:3]) + (", ..." if parts[3:] else "")
        return f"<Consensus: {shown}; {counted(len(self.notes), 'note')}>"

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the details as plain data, and not the fits that give them."""
        return vars(self) | {"_details": self.metrics()}

    @property
    def questions(self) -> tuple[str, ...]:
        """The names of the questions. It is empty where the input asked just one."""
        return tuple(name for each in self._parts if (name := each.dataset.question) is not None)

    @property
    def ids(self) -> list[Any]:
        """The items' ids, which are the rows of `probabilities`."""
        return frames.typed(self._only.dataset.result_ids, self._types.get("item"))

    @property
    def labels(self) -> list[Any]:
        """The classes, choices, grades, tags or span types: the columns of `probabilities`."""
        return frames.typed(self._only.dataset.label_names, self._types.get("label"))

    @property
    def probabilities(self) -> Floats:
        """[items, labels] The probability of each class or choice."""
        return self._only.probabilities()

    def question(self, name: str) -> "Consensus":
        """The consensus on one of several questions."""
        if name not in self.questions:
            raise KeyError(name)
        own = self._with([self._parts[self.questions.index(name)]])
        scores = (each for each in per_question(self.scores) if each["question"] == name)
        own.scores = next(scores, None)
        return own

    def split(self, min_confidence: float) -> tuple["Consensus", "Consensus"]:
        """The items whose confidence reaches `min_confidence`, and the others."""
        for task in (each.dataset.task for each in self._parts if not each.dataset.is_by_item):
            raise UsageError(f"a result on {task} has no items to accept", "read its intervals")
        sure = [each.confidence.round(consensus.DECIMALS) >= min_confidence for each in self._parts]
        pairs = list(zip(self._parts, sure, strict=True))
        accepted = [part.take(np.flatnonzero(keep)) for part, keep in pairs]
        doubtful = [part.take(np.flatnonzero(~keep)) for part, keep in pairs]
        return self._with(accepted), self._with(doubtful)

    def to_pandas(self) -> Any:
        """A data frame with one row for each record, and ids and labels in the input's types."""
        return frames.to_pandas(self, self._types)

    def metrics(self) -> Record:
        """What `--metrics` writes: settings, the input's account, convergence and annotators."""
        return plain(self._details() if callable(self._details) else self._details)

    def write(self, path: FilePath, to: str | None = None) -> list[str]:
        """Write as `-o` and `--to` do, and return notes on what the format could not hold."""
        return write_answers(self._outputs(), os.fspath(path), to, self._output)

    @property
    def _only(self) -> consensus.Consensus:
        if self._parts[1:]:
            remedy = f"choose one first, as in .question({self.questions[0]!r})"
            raise UsageError("this consensus covers several questions", remedy)
        return self._parts[0]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {item: position for position, item in enumerate(self._only.dataset.result_ids)}

    def _outputs(self) -> list[Output]:
        """After a split, only the ids of the whole can tell the order of the questions' items."""
        outputs = map(consensus_output, self._parts)
        return [replace(each, items=self._ids[each.question]) for each in outputs]

    def _with(self, parts: Sequence[consensus.Consensus]) -> "Consensus":
        other = object.__new__(Consensus)
        vars(other).update(vars(self), _parts=tuple(parts), scores=None)
        vars(other).pop("_positions", None)
        return other
