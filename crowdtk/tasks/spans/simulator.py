"""Simulated mistakes on character spans, which are made on their tokens."""

from dataclasses import replace

import numpy as np

from crowdtk.numeric.arrays import Ints, keyed
from crowdtk.simulate.crowd import SimulatedCrowd
from crowdtk.tasks.interface.simulator import Simulator
from crowdtk.tasks.spans.data import Marks, SpanDataset
from crowdtk.tasks.tokens.simulator import SpanVoting


class MarkVoting(SpanVoting):
    def answers(
        self, crowd: SimulatedCrowd, item: Ints, annotator: Ints, rng: np.random.Generator
    ) -> SpanDataset:
        dataset = super().answers(crowd, item, annotator, rng)
        corpus, found = dataset.corpus, []
        assert isinstance(dataset, SpanDataset)
        assert corpus.tokens is not None
        assert corpus.tokens.offsets is not None
        begin, finish = corpus.tokens.offsets.T
        for layer in dataset.layers:
            (start, end, kind), who = layer.marked(corpus)
            found.append([corpus.item_of[start], who, begin[start], finish[end - 1], kind])
        columns = np.unique(np.hstack(found), axis=1)
        answer = np.searchsorted(keyed(*dataset.answered()), keyed(columns[0], columns[1]))
        return replace(dataset, marks=Marks._make([*columns, answer]))


SIMULATOR: Simulator = MarkVoting.of
