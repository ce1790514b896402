"""What the user declared, or a fit learned, about each annotator's part in the task."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from crowdtk.data.layers import LayeredDataset
from crowdtk.data.panel import Panel
from crowdtk.metrics.marks import declared_covers
from crowdtk.numeric.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from crowdtk.models.fit import AnnotatorEstimates


class Roles(NamedTuple):
    """The facts that decide on what, and by whom, an annotator is judged."""

    covers: Bools | None  # [annotators, labels] where silence is a "no"; None if it always is
    blocks: tuple[tuple[int, ...], ...]  # undeclared sets of annotators who err together
    family: Ints  # [annotators] equal for the members of a declared group or a block
    accuracy: Floats | None  # [annotators] by the fit's own annotator model
    untempered: Floats | None = None  # [sites, labels] see `AnnotatorEstimates`

    @classmethod
    def of(
        cls,
        dataset: LayeredDataset,
        fitted: Sequence["AnnotatorEstimates"],
        learned: Sequence[Bools],
    ) -> "Roles":
        """`fitted` is from the fit of each layer, and `learned` holds what each found covered."""
        blocks = tuple(dict.fromkeys(block for each in fitted for block in each.blocks))
        accuracy = fitted[0].accuracy if fitted else None
        return cls(_covers(dataset, learned), blocks, _families(dataset.panel, blocks), accuracy)


def _covers(dataset: LayeredDataset, learned: Sequence[Bools]) -> Bools | None:
    declared = declared_covers(dataset)
    if all(each.all() for each in learned):
        return declared
    covers: Bools = np.any(learned, axis=0)
    covers[~covers.any(axis=1)] = True  # Marking nothing at all is no part of the task.
    if declared is not None:
        is_declared = [name in dataset.panel.covers for name in dataset.annotators]
        covers[is_declared] = declared[is_declared]
    return covers


def _families(panel: Panel, blocks: Sequence[Sequence[int]]) -> Ints:
    """Groups and blocks that overlap are one family. If all are one, nobody is left to judge it."""
    alone = np.arange(len(panel.annotators))
    if not (panel.groups or blocks):
        return alone
    member = np.concatenate([alone, *blocks])
    leader = np.concatenate([panel.family, *(np.full(len(each), each[0]) for each in blocks)])
    links = coo_array((np.ones(len(member)), (member, leader)), (len(alone), len(alone)))
    count, family = connected_components(links, directed=False)
    return np.asarray(family) if count > 1 else alone
