"""How a crowd's answers to a task are made from gold."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from crowdtk.data.answers import Labelling
from crowdtk.data.dataset import Dataset
from crowdtk.numeric.arrays import Ints
from crowdtk.simulate.crowd import SimulatedCrowd

if TYPE_CHECKING:
    from crowdtk.config import Config
    from crowdtk.tasks.interface.training import QuestionModel


class Answering(ABC):
    """Answers one question for a simulated crowd. Who gets which item is decided elsewhere."""

    n_items: int  # to be dealt to the annotators, before any copies are made
    n_votes: int  # in one answer to each of those items
    n_labels: int = 0  # among which a spammer has a favourite
    sections: tuple[str, ...] = ()  # the groups of settings that only this task reads

    def can_imitate(self, model: "QuestionModel") -> bool:
        return False

    def imitating(
        self, model: "QuestionModel", drawn: Callable[[Ints], tuple[Ints, SimulatedCrowd]]
    ) -> SimulatedCrowd:
        """A crowd like that of a saved model that it can imitate.

        `drawn` takes the annotators who can be imitated, and gives those chosen and a plain crowd.
        """
        raise NotImplementedError

    def with_traits(self, crowd: SimulatedCrowd, rng: np.random.Generator) -> SimulatedCrowd:
        """The crowd with any parameters of the task's own. Its spammers are known by then."""
        return crowd

    @abstractmethod
    def answers(
        self, crowd: SimulatedCrowd, item: Ints, annotator: Ints, rng: np.random.Generator
    ) -> Dataset:
        """An answer for each pair. Items from `n_items` on are copies, made by `copied`."""

    def traits(self, crowd: SimulatedCrowd, at: int) -> dict[str, Any]:
        """One annotator's true parameters of the task's own, as plain data."""
        return {}


# From the gold, the config, and a function that reads a labelling as one annotator's answers.
Simulator = Callable[[Labelling, "Config", Callable[[Labelling], Dataset]], Answering]
