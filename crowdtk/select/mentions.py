"""What an answer about one mention settles about the others.

A case is a word together with the tag that the consensus gives it. A crowd that gets a case wrong
tends to do so everywhere. So the first answer about it gains the errors that all its occurrences
share, and a second one in the same batch gains little.
"""

import numpy as np
from scipy.sparse import csr_array

from crowdtk.numeric.arrays import Floats, Ints, distinct, ranges, sums
from crowdtk.select.gains import Gains
from crowdtk.select.queries import Candidates

_LEAST_SHARED_ERROR = 0.02  # a case with less, such as the word `the`, is not worth asking about
_ERROR_FLOOR = 1e-4  # it keeps the logarithm of an error finite
_MOST_PARTS = 0.3  # a phrase is not offered if more of its mentions are parts of longer spans
_UNSETTLED_SHARE = 0.1  # of a case's error, after a perfect annotator has answered about it


class MentionGains:
    """Each query's gain through its cases, which falls as a batch grows. Classes have none."""

    def __init__(self, gains: Gains) -> None:
        queries, consensus = gains.queries, gains.consensus
        self._by_query = csr_array((len(queries), 0))
        if (tokens := consensus.dataset.corpus.tokens) is not None:
            best = consensus.posteriors[0].best
            case = distinct(tokens.word.astype(np.int64) * (best.max(initial=0) + 1) + best)[1]
            self._by_query = _stakes(gains, case)
        self._by_case = self._by_query.T.tocsr()
        self._open = np.ones(self._by_case.shape[0])
        self.reach: Floats = self._by_query.sum(axis=1)  # [queries]
        self._carry = gains.skill**2  # an answer must be right, and be believed over the others

    def of(self, pairs: Candidates) -> Floats:
        reach: Floats = np.maximum(self.reach[pairs.query], 0)
        return reach * self._carry[pairs.annotator]

    def show(self, query: int, annotator: int) -> None:
        """Put the query's cases to the annotator."""
        first, after = self._by_query.indptr[query : query + 2]
        for case in self._by_query.indices[first:after].tolist():
            settled = self._open[case] * (1 - _UNSETTLED_SHARE) * self._carry[annotator]
            rows = slice(*self._by_case.indptr[case : case + 2])
            self.reach[self._by_case.indices[rows]] -= settled * self._by_case.data[rows]
            self._open[case] -= settled


def _stakes(gains: Gains, case: Ints) -> csr_array:
    """[queries, cases]"""
    queries, errors, answers = gains.queries, gains.site_errors, gains.answers
    n_cases = int(case.max(initial=-1)) + 1
    shape, occurrences = (len(queries), n_cases), sums(case, n_cases)
    # The geometric mean is the error that all occurrences share. One hard sentence hardly moves it.
    shared = np.exp(sums(case, n_cases, np.log(errors + _ERROR_FLOOR)) / occurrences)
    systematic = np.where(shared > _LEAST_SHARED_ERROR, shared, 0)
    stakes = csr_array(shape)
    if "measurements" in queries.config.method_for(queries.dataset.task).uses:
        elsewhere = (occurrences - 1) * systematic
        sites = np.flatnonzero(elsewhere[case])
        shown = queries.dataset.corpus.item_of[sites], case[sites]
        stakes = csr_array((np.ones(len(sites)), shown), shape)
        stakes.data = elsewhere[stakes.indices]  # once, however often the item repeats it
    if queries.patterns:
        phrase, start, end = _answerable_mentions(gains)
        query = np.repeat(phrase + queries.first_pattern, end - start)
        covered = case[ranges(start, end)]
        priority = systematic[covered] / (1 + answers[query]) ** 2
        stakes = stakes + csr_array((priority, (query, covered)), shape)
    return stakes


def _answerable_mentions(gains: Gains) -> tuple[Ints, Ints, Ints]:
    """Each one's phrase, start and end, less those of phrases that are often part of a longer span.

    Nobody can label `Cup` well: a type misleads where it stands alone, and O cuts up `World Cup`.
    """
    _, phrase, start, end = gains.queries.mentions
    labels, best = gains.consensus.dataset.layers[0].labels, gains.consensus.posteriors[0].best
    continues, size = np.append(labels.continues[best], False), len(gains.queries.patterns)
    parts = sums(phrase, size, continues[start] | continues[end])
    keep = (parts <= _MOST_PARTS * sums(phrase, size))[phrase]
    return phrase[keep], start[keep], end[keep]
