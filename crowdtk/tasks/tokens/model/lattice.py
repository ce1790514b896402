"""The hidden states of the chain: the labels, with O split in two where there are spans.

The O straight after a span is a state of its own. An annotator who stops there has ended a span
rightly, which is quite another thing than stopping a spurious one.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from crowdtk.data.labels import LabelSet
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.numeric.chain import restricted


class Role(IntEnum):
    """A state with its type left out."""

    OUTSIDE = 0
    AFTER = 1
    BEGIN = 2
    INSIDE = 3


@dataclass(frozen=True, eq=False)
class Lattice:
    """States have their labels' ids, and the O after a span comes last."""

    labels: LabelSet
    touching: float = 0.0

    def __len__(self) -> int:
        return len(self.label)

    @cached_property
    def label(self) -> Ints:
        """[states]"""
        ids = np.arange(len(self.labels))
        return np.append(ids, 0) if self.labels.has_spans else ids

    @cached_property
    def role(self) -> Ints:
        """[states] For spans only."""
        in_span = [self.labels.begins, self.labels.continues]
        return np.append(np.select(in_span, [Role.BEGIN, Role.INSIDE], Role.OUTSIDE), Role.AFTER)

    def transitions(self, between_labels: Floats | float) -> Floats:
        """[states + 1, states] from a CRF's [labels + 1, labels], with illegal moves forbidden."""
        labels = self.labels
        transitions: Floats = restricted(between_labels, labels.legal)[self.cells]
        if labels.has_spans:
            in_span = np.append(self.label > 0, False)
            transitions[in_span, 0] = transitions[~in_span, -1] = -np.inf
            if not labels.covering:  # where spans cover the text, every one touches the next
                transitions[[labels.begin_of, labels.inside_of], labels.begin_of] -= self.touching
        return transitions

    @property
    def cells(self) -> tuple[Ints, ...]:
        """The index that spreads a table of moves between labels over those between states."""
        return np.ix_(np.append(self.label, len(self.labels)), self.label)

    def by_label(self, by_state: Floats) -> Floats:
        """[..., labels] Add the two kinds of O together."""
        if not self.labels.has_spans:
            return by_state
        merged: Floats = by_state[..., :-1].copy()
        merged[..., 0] += by_state[..., -1]
        return merged

    def label_transitions(self, counts: Floats) -> Floats:
        """[labels + 1, labels] from the counts of moves between states."""
        merged = self.by_label(counts)
        return np.vstack([self.by_label(merged[:-1].T).T, merged[-1]])
