"""Measurements on classes as arrays: each states that a share of some items has a label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack

from crowdtk.data.evidence import Evidence
from crowdtk.numeric.arrays import Bools, Floats, Ints, offsets

EVERYTHING = 0  # the group that proportions speak of


@dataclass(frozen=True, eq=False)
class Measurements:
    """The measurements that match something, in an order that ignores the input's."""

    annotator: Ints  # [measurements]
    group: Ints  # [measurements]
    label: Ints  # [measurements]
    value: Floats  # [measurements]
    members: csr_array  # [groups, items]

    @classmethod
    def of(cls, evidence: Evidence, n_items: int) -> "Measurements":
        given, matches = evidence.measurements, evidence.matches
        group: Ints = np.full(len(given), EVERYTHING)
        any_proportion = any(each.kind == "proportion" for each in given)
        items: Ints = np.arange(n_items if any_proportion else 0)
        sizes = np.array([len(items)])
        if matches is None:
            assert all(each.kind == "proportion" for each in given), "patterns need matches"
        else:
            group = matches.group_of + 1
            sizes = np.append(sizes, np.bincount(matches.group, minlength=group.max(initial=0)))
            items = np.concatenate([items, matches.start], dtype=np.int32)
        ids = {name: index for index, name in enumerate(evidence.annotators)} if given else {}
        annotator = np.array([ids[each.annotator] for each in given], np.int64)
        label = np.array([evidence.labels.ids[each.label] for each in given], np.int64)
        value = np.array([each.value for each in given], np.float64)
        order = np.lexsort((value, label, annotator, group))
        kept = order[sizes[group[order]] > 0]
        rows = (np.ones(len(items)), items.astype(np.int32), offsets(sizes).astype(np.int32))
        members = csr_array(rows, (len(sizes), n_items))
        return cls(annotator[kept], group[kept], label[kept], value[kept], members)

    def __len__(self) -> int:
        return len(self.group)

    @cached_property
    def size(self) -> Ints:
        """[measurements] How many items each speaks of."""
        size: Ints = np.diff(self.members.indptr)[self.group]
        return size

    def matched(self, among: Bools | slice = slice(None)) -> Bools:
        """[items] Whether one of these word, phrase or regex labels speaks of the item."""
        claimed = np.zeros(self.members.shape[0])
        claimed[self.group[among]] = 1
        claimed[EVERYTHING] = 0
        matched: Bools = self.members.T @ claimed > 0
        return matched

    def totals(self, weights: Floats, n_labels: int) -> Floats:
        """[groups, labels] The sum of the measurements' weights."""
        totals = np.zeros((self.members.shape[0], n_labels))
        np.add.at(totals, (self.group, self.label), weights)
        return totals

    def extended(self, annotator: int, items: Ints, label: int, value: float) -> "Measurements":
        """These measurements and one more, about `items`."""
        n_groups, n_items = self.members.shape
        row = csr_array((np.ones(len(items)), items, [0, len(items)]), (1, n_items))
        return Measurements(
            np.append(self.annotator, annotator),
            np.append(self.group, n_groups),
            np.append(self.label, label),
            np.append(self.value, value),
            vstack([self.members, row], format="csr"),
        )
