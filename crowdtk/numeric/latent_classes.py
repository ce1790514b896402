"""The E-step of a latent class model: each site has a hidden state, and gives some responses.

    belief[site, state] ∝ prior[state] * factor[site, label of state] * Π table[response, state]

The states are one or more runs of the labels. The step returns sums over sites and no beliefs.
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
    log_factors: Floats | None = None  # [sites, labels]
    exponents: Floats | None = None  # on each entry of `incidence`, in the belief alone

    def expect(self, log_table: Floats, log_prior: Floats) -> Expectation:
        """From `log_table` [responses, states] and `log_prior` [states]."""

        def step(shard: tuple[slice, csr_array, csr_array]) -> Expectation:
            sites, given, raised = shard
            # States come first, so that each reduction runs along long rows.
            belief = np.add((raised @ log_table).T, log_prior[:, None], order="C")
            if self.log_factors is not None:
                factors = self.log_factors[sites].T
                belief.reshape(-1, *factors.shape)[:] += factors
            top, weight = belief.max(axis=0), self.weight[sites]
            belief -= top
            total = np.exp(belief, out=belief).sum(axis=0)
            belief *= weight / total
            log_likelihood = float((weight * (top + np.log(total))).sum())
            return Expectation(given.T @ belief.T, belief.sum(axis=1), log_likelihood)

        counts, mass, total = np.zeros(log_table.shape), np.zeros(len(log_prior)), 0.0
        for part in in_parallel(step, self._shards):
            counts += part.counts
            mass += part.mass
            total += part.log_likelihood
        return Expectation(counts, mass, total)

    @cached_property
    def _shards(self) -> list[tuple[slice, csr_array, csr_array]]:
        given = self.incidence
        size = max(_SHARD_RESPONSES, _WORK_PER_TABLE * given.shape[1])
        parts = []
        for first, last in shards(given.indptr, size):
            entries = slice(given.indptr[first], given.indptr[last])
            pattern = given.indices[entries], given.indptr[first : last + 1] - entries.start
            shape = (last - first, given.shape[1])
            own = raised = csr_array((given.data[entries], *pattern), shape)
            if self.exponents is not None:
                raised = csr_array((own.data * self.exponents[entries], *pattern), shape)
            parts.append((slice(first, last), own, raised))
        return parts
