"""How a task's consensus is inferred."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from crowdtk.data.consensus import Consensus
from crowdtk.models.fit import Fit

if TYPE_CHECKING:
    from crowdtk.config import Config


@dataclass(frozen=True, eq=False)
class Aggregation:
    """A consensus, the fits that gave it, and what the user should be told."""

    consensus: Consensus
    fits: tuple[Fit[Any], ...]
    notes: tuple[str, ...] = ()
    rulings: int = 0  # the measurements that were imposed on the consensus, whatever the method


# Fits the configured method, one of `Task.methods`, to the task's own kind of data set. By then the
# data set's panel is declared, and its corpus has any encoder's vectors. It never sees any gold.
Fitting = Callable[[Any, "Config"], Aggregation]
