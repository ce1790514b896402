"""A crowd's linked spans, and the consensus on them. The spans' parts are the layers of both."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.numeric.arrays import Bools, Floats, Ints, keyed
from crowdtk.tasks.relations import RELATIONS
from crowdtk.tasks.relations.answer import Graph, LinkTypes
from crowdtk.tasks.spans.data import SpanConsensus, SpanDataset


@dataclass(frozen=True, eq=False)
class RelationDataset(SpanDataset):
    task = RELATIONS

    graphs: tuple[Graph, ...] = ()  # [answers]

    @property
    def link_types(self) -> LinkTypes:
        return self.graphs[0].types if self.graphs else LinkTypes()

    def answers(self) -> Iterator[Answer]:
        for answer, graph in zip(self.blank_answers(), self.graphs, strict=True):
            answer.value = graph.value()
            yield answer

    def shares(self) -> Floats:
        """[answers] Each one's share of its annotator's vote on the item."""
        _, group, size = np.unique(keyed(*self.answered()), return_inverse=True, return_counts=True)
        return 1 / size[group]

    def _with_answers(self, keep: Bools) -> Self:
        return replace(super()._with_answers(keep), graphs=tuple(compress(self.graphs, keep)))


@dataclass(frozen=True, eq=False)
class RelationConsensus(SpanConsensus):
    dataset: RelationDataset
    graphs: tuple[Graph, ...]  # [items]
    link_confidence: Floats  # [items] that of the least certain decision on a link

    def answers(self) -> Iterator[Answer]:
        for answer, graph in zip(self.blank_answers(), self.graphs, strict=True):
            answer.value = graph.value()
            yield answer

    @cached_property
    def confidence(self) -> Floats:
        return np.minimum(super().confidence, self.link_confidence)

    def take(self, items: Ints) -> Self:
        graphs = tuple(self.graphs[item] for item in items.tolist())
        return replace(
            super().take(items), graphs=graphs, link_confidence=self.link_confidence[items]
        )
