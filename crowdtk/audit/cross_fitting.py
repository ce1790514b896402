"""Scores an expert's items by fits that did not see the expert's answers to them."""

from collections.abc import Iterator

import numpy as np

from crowdtk import pipeline, progress
from crowdtk.config import Config
from crowdtk.data.consensus import Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.models.folds import deal
from crowdtk.numeric.arrays import Bools, Ints

# A fit that misses one fold is a little worse than the whole. Sequences take longer to fit.
_FOLDS, _SEQUENCE_FOLDS = 5, 3
_PLENTY = 2000  # checked items, of which half teach a fit about as much as all


def without_experts(dataset: Dataset, config: Config, hidden: Bools) -> Consensus:
    """The consensus when no expert has answered the `hidden` items."""
    item, annotator = dataset.answered()
    dropped = dataset.panel.trusted[annotator] & hidden[item]
    with progress.shown_by(None):
        return pipeline.aggregate(dataset.keep_answers(~dropped), config).consensus


def held_out(dataset: Dataset, config: Config, checked: Bools) -> Iterator[tuple[Ints, Consensus]]:
    """Each fold of the `checked` items, and the consensus of a fit that did not see it."""
    size, usual = int(checked.sum()), _SEQUENCE_FOLDS if dataset.task.is_sequence else _FOLDS
    n_folds = 2 if size >= _PLENTY else min(usual, size)
    fold = deal(dataset.corpus.hash_rank, checked, n_folds)
    with progress.stage("cross-fitting", n_folds) as advance:
        for each in range(n_folds):
            hidden = checked & (fold == each)
            yield np.flatnonzero(hidden), without_experts(dataset, config, hidden)
            advance(1)
