"""What a task provides. Code outside a task's own package knows it only by this interface.

Each part is a module of the task's package. It loads on first use, so that a command pays only for
the parts that it calls. This package has a module of the same name that defines the part.
"""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from crowdtk.errors import UsageError

if TYPE_CHECKING:
    from crowdtk.tasks.interface.agreement import Agreement
    from crowdtk.tasks.interface.fitting import Fitting
    from crowdtk.tasks.interface.scoring import Scoring
    from crowdtk.tasks.interface.selection import Selection
    from crowdtk.tasks.interface.simulator import Simulator
    from crowdtk.tasks.interface.values import Values


@dataclass(frozen=True, eq=False)
class Task:
    """What the annotators were asked for."""

    name: str
    answer: str  # what one answer is, as a message would say it
    is_sequence: bool = False  # whether an item has a label for each of its tokens

    @property
    def values(self) -> "Values":
        """How answers are read, joined into a data set and written."""
        values: Values = self._part("values", "read")
        return values

    @property
    def fitting(self) -> "Fitting":
        """How a consensus is inferred, and how a model of it is saved and applied."""
        fitting: Fitting = self._part("fitting", "aggregated")
        return fitting

    @property
    def scoring(self) -> "Scoring":
        """How answers are compared with the gold."""
        scoring: Scoring = self._part("scoring", "scored")
        return scoring

    @property
    def agreement(self) -> "Agreement":
        """How annotators are compared with each other."""
        agreement: Agreement = self._part("agreement", "reported on")
        return agreement

    @property
    def simulator(self) -> "Simulator":
        """How a crowd's answers are made from gold."""
        simulator: Simulator = self._part("simulator", "simulated")
        return simulator

    @property
    def selection(self) -> "Selection":
        """What another answer would be worth."""
        selection: Selection = self._part("selection", "selected for annotation")
        return selection

    def has(self, part: str) -> bool:
        return find_spec(f"crowdtk.tasks.{self.name}.{part}") is not None

    def _part(self, part: str, done: str) -> Any:
        try:
            module = import_module(f"crowdtk.tasks.{self.name}.{part}")
        except ModuleNotFoundError:
            if self.has(part):
                raise
            raise UsageError(f"answers of the task {self.name} cannot be {done}") from None
        return getattr(module, part.upper())

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        """A task is compared by identity, so a cluster's workers must get their own."""
        from crowdtk.tasks import named

        return named, (self.name,)
