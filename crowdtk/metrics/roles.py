"""What the user declared, or a fit learned, about each annotator's part in the task."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from crowdtk.data.dataset import Dataset
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.tasks import CHOICES

if TYPE_CHECKING:
    from crowdtk.models.fit import AnnotatorEstimates

LayerEstimates = Sequence["AnnotatorEstimates | None"]  # each layer's `Fit.annotators`


class Roles(NamedTuple):
    """The facts that decide on what, and by whom, an annotator is judged."""

    covers: Bools | None  # [annotators, labels] where silence is a "no"; None if it always is
    blocks: tuple[tuple[int, ...], ...]  # undeclared sets of annotators who err together
    family: Ints  # [annotators] equal for the members of a declared group or a block
    accuracy: Floats | None  # [annotators] by the fit's own annotator model
    bias: Floats | None  # [annotators] likewise, for ratings

    @classmethod
    def of(
        cls, dataset: Dataset, estimates: LayerEstimates = (), covers: Bools | None = None
    ) -> "Roles":
        """`covers` stands in where no fit has learned the annotators' coverage."""
        fitted = [each for each in estimates if each is not None]
        blocks = tuple(dict.fromkeys(block for each in fitted for block in each.blocks))
        accuracy = None
        if fitted:  # Inner layers of nested spans are too sparse to describe an annotator.
            layers = fitted if dataset.task is CHOICES else fitted[:1]
            accuracy = np.mean([each.accuracy for each in layers], axis=0)
        bias = fitted[0].bias if fitted else None
        return cls(
            _covers(dataset, fitted, covers), blocks, _families(dataset, blocks), accuracy, bias
        )


def _covers(
    dataset: Dataset, fitted: Sequence["AnnotatorEstimates"], otherwise: Bools | None
) -> Bools | None:
    declared, names = dataset.layers[0].covers, dataset.label_names
    learned = [each.coverage for each in fitted if each.coverage is not None]
    if dataset.task is CHOICES:  # whose layers have the labels "no" and "yes"
        learned = []
    if not learned and otherwise is not None:
        learned = [otherwise]
    if not declared and all(each.all() for each in learned):
        return None
    covers: Bools = np.ones((len(dataset.annotators), len(names)), bool)
    if learned:
        covers = np.any(learned, axis=0)
        covers[~covers.any(axis=1)] = True  # Marking nothing at all is no part of the task.
    for index, annotator in enumerate(dataset.annotators):
        if annotator in declared:
            covers[index] = [name in declared[annotator] for name in names]
    return covers


def _families(dataset: Dataset, blocks: Sequence[Sequence[int]]) -> Ints:
    """Groups and blocks that overlap are one family. If all are one, nobody is left to judge it."""
    first = dataset.layers[0]
    alone = np.arange(len(first.annotators))
    if not (first.groups or blocks):
        return alone
    member = np.concatenate([alone, *blocks])
    leader = np.concatenate([first.family, *(np.full(len(each), each[0]) for each in blocks)])
    links = coo_array((np.ones(len(member)), (member, leader)), (len(alone), len(alone)))
    count, family = connected_components(links, directed=False)
    return np.asarray(family) if count > 1 else alone
