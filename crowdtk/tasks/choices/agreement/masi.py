"""Krippendorff's alpha between whole sets of choices, by Passonneau's MASI distance."""

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.layers import LayeredDataset
from crowdtk.metrics.agreement.bootstrap import Bootstrap, coefficient
from crowdtk.metrics.figures import Measure, Reference
from crowdtk.metrics.marks import mixed
from crowdtk.numeric.arrays import Floats, Ints, distinct, keyed, ranges, sums

MASI_ALPHA = Measure(
    "masi_alpha",
    "MASI alpha",
    meaning="is Krippendorff's alpha between whole sets of choices, in which sets that overlap "
    "agree in part",
    reference=Reference(
        "Passonneau, 2006",
        "Passonneau, R. (2006). Measuring agreement on set-valued items (MASI) for semantic and "
        "pragmatic annotation. In *Proceedings of LREC 2006*, 831–836.",
    ),
)

# Chance compares every distinct set with every other. Beyond this many, it compares each with so
# many evenly spaced answers, which keeps the cost linear and moves alpha by about 0.001.
MOST_SETS = 2000
_PAIRS_AT_ONCE = 1 << 21


def masi_alpha(dataset: LayeredDataset, ticks: csr_array, bootstrap: Bootstrap) -> Floats:
    """[draws, 1] From the [answers, choices] that were ticked."""
    item, annotator = dataset.answered()
    voter = distinct(keyed(item, annotator))[1]
    share = 1 / np.bincount(voter)[voter]
    voters = sums(item, len(dataset.corpus), share).round()
    shared = np.flatnonzero(voters[item] > 1)
    if not len(shared):
        return np.full((len(bootstrap.draws), 1), np.nan)
    item, voter, share, ticks = item[shared], voter[shared], share[shared], ticks[shared]
    sets, given = _distinct_sets(ticks)
    within = _distances_within(item, given, share, sets)
    if (share < 1).any():
        within -= _distances_within(voter, given, share, sets)
    observed = bootstrap.total(item, share * within / (voters[item] - 1))

    # A resample's expected disagreement is taken to first order in how it changes the answers.
    to_all, count = _mean_distances(given, share, sets)[given], bootstrap.total(item, share)
    expected = 2 * bootstrap.total(item, share * to_all) / count - np.average(to_all, weights=share)
    return coefficient(observed / count, expected * count / (count - 1))


def _distinct_sets(ticks: csr_array) -> tuple[csr_array, Ints]:
    hashes = np.zeros(ticks.shape[0], np.uint64)
    np.add.at(hashes, ticks.tocoo().row, mixed(ticks.indices + 1))
    _, first, given = np.unique(hashes, return_index=True, return_inverse=True)
    return ticks[first], given


def _distance(common: Floats, size: Floats, other_size: Floats) -> Floats:
    """1 less Jaccard's index, of which a subset keeps two thirds and a mere overlap one third."""
    union = size + other_size - common
    credit = np.where(common == np.minimum(size, other_size), 2 / 3, 1 / 3)
    return np.where(common == union, 0, 1 - credit * common / np.maximum(union, 1))


def _distances_within(group: Ints, given: Ints, share: Floats, sets: csr_array) -> Floats:
    """[answers] The summed distance to all the answers of its group, each with its share."""
    cells, cell = distinct(keyed(group, given))
    (cell_group, cell_set), weight = np.divmod(cells, 1 << 32), sums(cell, 0, share)
    first, last = np.searchsorted(cell_group, [cell_group, cell_group + 1])
    size, total = sets.sum(axis=1), np.zeros(len(cells))
    for part in np.array_split(np.arange(len(cells)), (last - first).sum() // _PAIRS_AT_ONCE + 1):
        one, other = np.repeat(part, (last - first)[part]), ranges(first[part], last[part])
        mine, yours = cell_set[one], cell_set[other]
        distance = _distance((sets[mine] * sets[yours]).sum(axis=1), size[mine], size[yours])
        total += sums(one, len(cells), weight[other] * distance)
    return total[cell]


def _mean_distances(given: Ints, share: Floats, sets: csr_array) -> Floats:
    """[sets] The mean distance to an answer."""
    weight, size = sums(given, 0, share), sets.sum(axis=1)
    if len(weight) > MOST_SETS:
        spaced = (np.arange(MOST_SETS) + 0.5) * weight.sum() / MOST_SETS
        weight = sums(np.searchsorted(np.cumsum(weight), spaced), len(weight))
    used = np.flatnonzero(weight)
    others, means = sets[used].T.tocsr(), []
    for part in np.array_split(np.arange(len(size)), len(size) * len(used) // _PAIRS_AT_ONCE + 1):
        distance = _distance((sets[part] @ others).toarray(), size[part, None], size[used])
        means.append(distance @ weight[used] / weight.sum())
    return np.concatenate(means)
