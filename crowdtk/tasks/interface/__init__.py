"""What a task provides. Code outside a task's own package knows it only by this interface.

Each part is a module of the task's package. It loads on first use, so that a command pays only for
the parts that it calls. This package has a module of the same name that defines the part.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from crowdtk.errors import UsageError
from crowdtk.tasks.interface.methods import Method

if TYPE_CHECKING:
    from crowdtk.tasks.interface.agreement import Agreement
    from crowdtk.tasks.interface.columns import Columns
    from crowdtk.tasks.interface.fitting import Fitting
    from crowdtk.tasks.interface.scoring import Scoring
    from crowdtk.tasks.interface.selection import Selection
    from crowdtk.tasks.interface.simulator import Simulator
    from crowdtk.tasks.interface.training import Training
    from crowdtk.tasks.interface.values import Values

_LACKING = {
    "columns": "written",
    "scoring": "scored",
    "agreement": "reported on",
    "simulator": "simulated",
    "selection": "selected for annotation",
    "training": "trained on",
}


@dataclass(frozen=True, eq=False)
class Task:
    """What the annotators were asked for."""

    name: str
    answer: str  # what one answer is, as a message would say it
    methods: Mapping[str, Method]  # by name; every task has `auto` and `mv`
    sections: Mapping[str, str] = field(default_factory=dict)  # of the config, as "module:Class"
    section_aliases: Mapping[str, str] = field(default_factory=dict)  # other names of sections
    advice: str = ""  # for a user who asks for another task's method
    is_sequence: bool = False  # whether an item has a label for each of its tokens
    # The task as which its answers are read, with a warning, where their relations are not wanted.
    simpler: "Task | None" = None

    @cached_property
    def values(self) -> "Values":
        """How answers are read, joined into a data set and written."""
        values: Values = self._part("values")
        return values

    @cached_property
    def columns(self) -> "Columns":
        """The fields of its records, in every format that holds any task."""
        columns: Columns = self._part("columns")
        return columns

    @cached_property
    def fitting(self) -> "Fitting":
        """How a consensus is inferred."""
        fitting: Fitting = self._part("fitting")
        return fitting

    @cached_property
    def training(self) -> "Training":
        """How a model is learned, saved and applied to new items."""
        training: Training = self._part("training")
        return training

    @cached_property
    def scoring(self) -> "Scoring":
        """How answers are compared with the gold."""
        scoring: Scoring = self._part("scoring")
        return scoring

    @cached_property
    def agreement(self) -> "Agreement":
        """How annotators are compared with each other."""
        agreement: Agreement = self._part("agreement")
        return agreement

    @cached_property
    def simulator(self) -> "Simulator":
        """How a crowd's answers are made from gold."""
        simulator: Simulator = self._part("simulator")
        return simulator

    @cached_property
    def selection(self) -> "Selection":
        """What another answer would be worth."""
        selection: Selection = self._part("selection")
        return selection

    def has(self, part: str) -> bool:
        return find_spec(f"crowdtk.tasks.{self.name}.{part}") is not None

    def require(self, part: str) -> None:
        """The one refusal for a command that needs a part that the task lacks."""
        if not self.has(part):
            raise UsageError(f"answers of the task {self.name} cannot be {_LACKING[part]}")

    def _part(self, part: str) -> Any:
        self.require(part)
        return getattr(import_module(f"crowdtk.tasks.{self.name}.{part}"), part.upper())

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        """A task is compared by identity, so a cluster's workers must get their own."""
        from crowdtk.tasks import named

        return named, (self.name,)
