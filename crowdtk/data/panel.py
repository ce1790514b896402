"""The annotators of one question, and what the user has declared about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from crowdtk.numeric.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Panel:
    """The declarations may also name annotators who have no answers yet."""

    annotators: tuple[str, ...]
    experts: frozenset[str] = frozenset()
    groups: Mapping[str, str] = field(default_factory=dict)  # annotator: their declared family
    covers: Mapping[str, frozenset[str]] = field(default_factory=dict)  # annotator: only labels

    @cached_property
    def trusted(self) -> Bools:
        """[annotators] Whether each is an expert."""
        return np.array([name in self.experts for name in self.annotators], bool)

    @cached_property
    def family(self) -> Ints:
        """[annotators] The first member of each one's declared group, or else themselves."""
        first: dict[str, int] = {}
        members = (
            first.setdefault(self.groups[name], index) if name in self.groups else index
            for index, name in enumerate(self.annotators)
        )
        return np.fromiter(members, np.int32, len(self.annotators))
