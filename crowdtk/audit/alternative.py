"""The alternative annotator test (Calderon, Reichart and Dror 2025).

Each person is left out in turn. On their items, they and the candidate are both scored against
the remaining people, and each wins an item by scoring at least as well as the other. The candidate
beats the person if a one-sided t-test shows that the person's rate of wins less the candidate's is
below epsilon. It passes by beating half of the people.
"""

from collections.abc import Sequence
from itertools import groupby, permutations

import numpy as np
from scipy.special import stdtr

from crowdtk.audit.result import Verdict
from crowdtk.data.dataset import Dataset
from crowdtk.errors import DataError
from crowdtk.metrics.outcomes import outcomes
from crowdtk.metrics.pairing import PairedItems
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct, sums
from crowdtk.tasks import CLASSES, RATINGS

EPSILON = 0.1  # the authors' strictest, which they suggest for crowd workers
LEAST_ITEMS = 30
_FALSE_DISCOVERIES = 0.05
_PASS = 0.5
_TIE = 1e-9


def verdicts(dataset: Dataset, candidates: Sequence[str], epsilon: float) -> dict[str, Verdict]:
    """Everyone who is not a candidate is taken for a person."""
    names = dataset.annotators
    is_person = np.array([name not in {*candidates, *dataset.anonymous} for name in names])
    return {name: _verdict(dataset, names.index(name), is_person, epsilon) for name in candidates}


def _verdict(dataset: Dataset, candidate: int, is_person: Bools, epsilon: float) -> Verdict:
    (item, annotator), size = dataset.answered(), len(dataset.corpus)
    candidates_answer = np.full(size, -1)
    candidates_answer[item[annotator == candidate]] = np.flatnonzero(annotator == candidate)
    comparable = (sums(item, size, is_person[annotator]) > 1) & (candidates_answer >= 0)
    rows = np.flatnonzero(is_person[annotator] & comparable[item])
    items = sums(annotator[rows], len(is_person))
    tested = items >= LEAST_ITEMS
    if not tested.any():
        cause = f"{dataset.annotators[candidate]!r} cannot be tested"
        remedy = f"it must share {LEAST_ITEMS} items with a person and at least one other person"
        raise DataError(cause, remedy)
    lead = _lead(dataset, item[rows], rows, candidates_answer[item[rows]])

    def mean(values: Floats | Bools) -> Floats:
        means: Floats = sums(annotator[rows], len(items), values)[tested] / items[tested]
        return means

    gap = np.sign(lead) * (np.abs(lead) > _TIE)  # the person's win less the candidate's
    freedom, excess = items[tested] - 1, mean(gap) - epsilon
    error = np.sqrt((mean(gap**2) - mean(gap) ** 2).clip(min=0) / freedom)
    statistic = np.divide(excess, error, out=np.where(excess < 0, -np.inf, np.inf), where=error > 0)
    rate = _discoveries(stdtr(freedom, statistic)) / len(freedom)
    return Verdict(rate, float(mean(gap <= 0).mean()), rate >= _PASS, len(freedom), epsilon)


def _lead(dataset: Dataset, item: Ints, people: Ints, candidate: Ints) -> Floats:
    """By how much each of the `people`'s answers is nearer the others' than the `candidate`'s is.

    Both index the data set's answers. Nearness is agreement for classes, minus the squared
    difference for ratings, and otherwise the accuracy or F1 of one answer against the other.
    """
    labels, given = dataset.layers[0].labels, dataset.layers[0].votes.label
    if dataset.task is RATINGS:
        value = np.array(labels.values)[given] / max(np.ptp(labels.values), _TIE)
        own, rival, others = value[people], value[candidate], sums(item, 0)[item] - 1
        total = sums(item, 0, own)[item] - own
        lead: Floats = (rival - own) * (others * (rival + own) - 2 * total)
        return lead
    if dataset.task is CLASSES:
        own, rival = given[people], given[candidate]
        _, cell = distinct(np.tile(item.astype(np.int64), 2) * len(labels) + np.append(own, rival))
        agree = sums(cell[: len(item)], len(cell))[cell].reshape(2, -1)
        votes: Floats = (agree[0] - 1) - (agree[1] - (own == rival))
        return votes
    by_item = (list(rows) for _, rows in groupby(range(len(item)), item.__getitem__))
    left_out, other = np.array([pair for rows in by_item for pair in permutations(rows, 2)]).T
    answers = list(dataset.answers())
    references = [answers[each] for each in people[other]]
    scores = []
    for side in (people, candidate):
        pairs = PairedItems(references, [answers[each] for each in side[left_out]], "id", 0)
        right, counted = outcomes(pairs, dataset.task, dataset.task).ratio().T
        scores.append(np.divide(right, counted, out=np.ones(len(right)), where=counted > 0))
    return sums(left_out, len(item), scores[0] - scores[1])


def _discoveries(p_values: Floats) -> int:
    """How many tests Benjamini and Yekutieli's procedure rejects."""
    rank = np.arange(1, len(p_values) + 1)
    thresholds = _FALSE_DISCOVERIES * rank / len(rank) / (1 / rank).sum()
    return int(rank[np.sort(p_values) <= thresholds].max(initial=0))
