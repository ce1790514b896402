"""The E-step of a latent class model: each site has a hidden state, and gives some responses.

    belief[site, state] ∝ prior[state] * factor[site, state] * Π table[response, state]

The step returns sums over sites and no beliefs.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crowdtk.numeric.arrays import Floats
from crowdtk.numeric.parallel import in_parallel, shards

_SHARD_RESPONSES = 1 << 16  # so that a shard's beliefs stay in the processor's cache
_WORK_PER_TABLE = 16  # a shard fills a table of its own, so it must have far more responses


class Expectation(NamedTuple):
    """Weighted sums over sites."""

    counts: Floats  # [responses, states] how often each response met each state
    mass: Floats  # [states]
    log_likelihood: float


@dataclass(frozen=True, eq=False)
class Observations:
    """What stays the same from one step to the next."""

    incidence: csr_array  # [sites, responses] how often each response was given
    weight: Floats  # [sites]
    log_factors: Floats | None = None  # [sites, states]

    def expect(self, log_table: Floats, log_prior: Floats) -> Expectation:
        """From `log_table` [responses, states] and `log_prior` [states]."""

        def step(shard: tuple[slice, csr_array]) -> Expectation:
            sites, given = shard
            belief = np.add((given @ log_table).T, log_prior[:, None], order="C")
            if self.log_factors is not None:
                belief += self.log_factors[sites].T
            weight = self.weight[sites]
            log_likelihood = float((weight * normalise_columns(belief)).sum())
            belief *= weight
            return Expectation(given.T @ belief.T, belief.sum(axis=1), log_likelihood)

        counts, mass, total = np.zeros(log_table.shape), np.zeros(len(log_prior)), 0.0
        for part in in_parallel(step, self._shards):
            counts += part.counts
            mass += part.mass
            total += part.log_likelihood
        return Expectation(counts, mass, total)

    @cached_property
    def _shards(self) -> list[tuple[slice, csr_array]]:
        return [(sites, rows_of(self.incidence, sites)) for sites in site_shards(self.incidence)]


def site_shards(incidence: csr_array) -> list[slice]:
    """Runs of sites that are worth a step of their own."""
    size = max(_SHARD_RESPONSES, _WORK_PER_TABLE * incidence.shape[1])
    return [slice(*each) for each in shards(incidence.indptr, size)]


def rows_of(matrix: csr_array, rows: slice) -> csr_array:
    """`matrix[rows]`, without a copy."""
    starts = matrix.indptr[rows.start : rows.stop + 1]
    entries = slice(starts[0], starts[-1])
    arrays = (matrix.data[entries], matrix.indices[entries], starts - starts[0])
    return csr_array(arrays, (len(starts) - 1, matrix.shape[1]))


def normalise_columns(scores: Floats) -> Floats:
    """Turn log scores [states, sites] into probabilities in place; return the log of each sum.

    With the states first, each reduction runs along long rows, which is several times as fast.
    """
    top = scores.max(axis=0)
    scores -= top
    total = np.exp(scores, out=scores).sum(axis=0)
    scores /= total
    log_sums: Floats = top + np.log(total)
    return log_sums


def softmax_in_place(scores: Floats) -> Floats:
    """Turn log scores [sites, states] into probabilities, with no second array of that size."""
    step = _SHARD_RESPONSES // scores.shape[1] + 1
    for first in range(0, len(scores), step):
        columns = np.array(scores[first : first + step].T, order="C")
        normalise_columns(columns)
        scores[first : first + step] = columns.T
    return scores
