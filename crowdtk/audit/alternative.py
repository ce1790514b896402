"""The alternative annotator test (Calderon, Reichart and Dror 2025).

Each person is left out in turn. On their items, they and the candidate are both scored against
the remaining people, and each wins an item by scoring at least as well as the other. The candidate
beats the person if a one-sided t-test shows that the person's rate of wins less the candidate's is
below epsilon. It passes by beating half of the people.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from crowdtk.audit.result import Verdict
from crowdtk.data.dataset import Dataset
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Bools, Floats, keyed, sums

EPSILON = 0.1  # the authors' strictest, which they suggest for crowd workers
LEAST_ITEMS = 30
_FALSE_DISCOVERIES = 0.05
_PASS = 0.5
_TIE = 1e-9


def verdicts(
    dataset: Dataset, candidates: Sequence[str], epsilon: float, seed: int
) -> dict[str, Verdict]:
    """Everyone who is not a candidate is taken for a person."""
    if not candidates:
        return {}
    dataset = _one_answer_each(dataset, seed)
    names = dataset.annotators
    is_person = np.array([name not in {*candidates, *dataset.anonymous} for name in names])
    return {name: _verdict(dataset, names.index(name), is_person, epsilon) for name in candidates}


def _one_answer_each(dataset: Dataset, seed: int) -> Dataset:
    """The test is of single answers, so one of an annotator's repeats is drawn at random."""
    pair = keyed(*dataset.answered())
    _, first, repeats = np.unique(pair, return_index=True, return_counts=True)
    keep = np.zeros(len(pair), bool)
    keep[first + np.random.default_rng(seed).integers(repeats)] = True
    return dataset.keep_answers(keep)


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
    lead = dataset.task.scoring.lead(dataset, item[rows], rows, candidates_answer[item[rows]])

    def mean(values: Floats | Bools) -> Floats:
        means: Floats = sums(annotator[rows], len(items), values)[tested] / items[tested]
        return means

    gap = np.sign(lead) * (np.abs(lead) > _TIE)  # the person's win less the candidate's
    freedom, excess = items[tested] - 1, mean(gap) - epsilon
    error = np.sqrt((mean(gap**2) - mean(gap) ** 2).clip(min=0) / freedom)
    statistic = np.divide(excess, error, out=np.where(excess < 0, -np.inf, np.inf), where=error > 0)
    rate = _discoveries(stdtr(freedom, statistic)) / len(freedom)
    return Verdict(rate, float(mean(gap <= 0).mean()), rate >= _PASS, len(freedom), epsilon)


def _discoveries(p_values: Floats) -> int:
    """How many tests Benjamini and Yekutieli's procedure rejects."""
    rank = np.arange(1, len(p_values) + 1)
    thresholds = _FALSE_DISCOVERIES * rank / len(rank) / (1 / rank).sum()
    return int(rank[np.sort(p_values) <= thresholds].max(initial=0))
