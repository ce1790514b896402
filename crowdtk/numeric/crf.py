"""A linear-chain CRF, trained on a distribution over labellings instead of on one.

The expected log likelihood needs only the targets' expected feature counts:

    loss = log Z(weights) - weights . E[counts] + penalty / 2 * |weights|^2

A feature has weights only for the labels that it meets, so cost follows the data.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from crowdtk.numeric.arrays import Bools, Floats, Ints, normalised, sums
from crowdtk.numeric.chain import FEW_LABELS, Smoother, restricted, sweeps
from crowdtk.numeric.design import Design
from crowdtk.numeric.lbfgs import minimise
from crowdtk.numeric.sweep import Sweep

# Even a feature that never goes with a label bends the loss, by about this much a site.
_LEAST_VARIANCE = 0.01
# A feature gets a weight for each label that it meets this often. It gets one for every label if
# it is `_FREQUENT`; with many labels, only if it meets half of them anyway.
_LEAST_COUNT = 0.2
_FREQUENT = 10
_SLOTS = 30  # the features of a token, roughly
# A token's features move together, and the curvature is a quarter of each one's variance.
# A longer first step would overshoot, and cost up to three more passes over the data.
_FIRST_STEP = 1 / (4 * _SLOTS)


@dataclass(frozen=True, eq=False)
class Crf:
    """Finite weights; `chain.restricted` forbids the illegal moves."""

    weights: csr_array  # [features, labels]
    vector_weights: Floats  # [dimensions, labels]
    transitions: Floats  # [labels + 1, labels]

    @property
    def squared_norm(self) -> float:
        parts = (self.weights.data, self.vector_weights, self.transitions)
        return float(sum(np.square(each).sum() for each in parts))

    def scores(self, design: Design) -> Floats:
        """[sites, labels] Log potentials, to go with `transitions`."""
        if design.groups.nnz < self.weights.shape[0]:  # too few sites to repay a dense table
            scores: Floats = (design.groups @ design.members @ self.weights).toarray()
        else:
            scores = _Cells(self.weights).times(design, self.weights.data)
        return _with_vectors(scores, design, self.vector_weights)


class Chains(NamedTuple):
    """Some of a design's sites."""

    sites: Ints
    starts: Ints  # [chains + 1] into `sites`
    weight: float = 1.0  # above one where they are a sample, and stand for the others too


class Examples:
    """Some chains of a design's sites, and a distribution over their labellings.

    The sites are put in the order of their sweeps once, for all the passes over them.
    """

    def __init__(
        self, design: Design, chains: Sequence[Chains], marginals: Floats, counts: Floats
    ) -> None:
        """`marginals` are at all the design's sites. The `counts` of moves are already weighted."""
        self.shards: list[tuple[slice, Sweep, float]] = []
        order, end = [np.zeros(0, np.int64)], 0
        for sites, starts, weight in chains:
            for own, sweep in sweeps(starts, marginals.shape[1]):
                order.append(sites[own][sweep.sites])
                self.shards.append((slice(end, end := end + len(sweep.sites)), sweep, weight))
        sites = np.concatenate(order)
        taken = design.take(sites)
        cells = taken.groups.data.astype(design.members.dtype)
        self.design = replace(taken, groups=_with_cells(taken.groups, cells))
        self.marginals = marginals.take(sites, axis=0).astype(design.members.dtype, copy=False)
        for own, _, weight in self.shards:
            self.marginals[own] *= weight
        self.transition_counts = counts


class _Cells:
    """Products of a design's sparse features with the cells of a table [features, labels].

    A dense table is quickest, and taking a few labels at a time keeps it small.
    """

    def __init__(self, pattern: csr_array) -> None:
        self.n_features, self.n_labels = pattern.shape
        self.n_cells = pattern.nnz
        feature = np.repeat(np.arange(self.n_features), np.diff(pattern.indptr))
        self.blocks: list[tuple[slice, Ints | slice, Ints]] = []
        for labels in _label_blocks(self.n_labels):
            inside = (pattern.indices >= labels.start) & (pattern.indices < labels.stop)
            cells = slice(None) if inside.all() else np.flatnonzero(inside)
            width = labels.stop - labels.start
            places = feature[cells] * width + pattern.indices[cells] - labels.start
            self.blocks.append((labels, cells, places))

    def times(self, design: Design, values: Floats) -> Floats:
        """[sites, labels] from the cells' values."""
        parts = []
        for labels, cells, places in self.blocks:
            table = np.zeros((self.n_features, labels.stop - labels.start), values.dtype)
            table.ravel()[places] = values[cells]
            parts.append(design.groups @ (design.members @ table))
        return np.hstack(parts) if parts[1:] else parts[0]

    def totals(self, design: Design, amounts: Floats) -> Floats:
        """[cells] The transpose of `times`."""
        totals = np.empty(self.n_cells)
        for labels, cells, places in self.blocks:
            totals[cells] = (design.members.T @ (design.groups.T @ amounts[:, labels])).take(places)
        return totals


def _label_blocks(n_labels: int) -> list[slice]:
    step = 2 * FEW_LABELS
    return [slice(at, min(at + step, n_labels)) for at in range(0, n_labels, step)]


def _with_vectors(scores: Floats, design: Design, weights: Floats) -> Floats:
    if len(weights):
        assert design.vectors is not None
        scores += design.vectors @ weights.astype(design.vectors.dtype)
    return scores


def count_transitions(labels: Ints, opens: Bools, n_labels: int) -> Floats:
    """[labels + 1, labels] How often each move occurs in one labelling."""
    before = np.where(opens, n_labels, np.roll(labels, 1)).astype(np.int64)
    return sums(before * n_labels + labels, (n_labels + 1) * n_labels).reshape(-1, n_labels)


class CrfLoss:
    """The loss as a function of one vector: sparse weights, vector weights, then transitions.

    The weights that `start` holds are free, and so are the `learned` transitions. Products with
    the design have its precision.
    """

    def __init__(
        self, examples: Examples, start: Crf, legal: Bools, learned: Bools, penalty: float
    ) -> None:
        self.examples, self.start = examples, start
        self.legal, self.learned, self.penalty = legal, learned, penalty
        self._cells = _Cells(start.weights)
        self.observed = self._totals(examples.marginals, examples.transition_counts)

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        cells, vector_weights, learned = self._split(point)
        design = self.examples.design
        scores = self._cells.times(design, cells.astype(design.members.dtype, copy=False))
        scores = _with_vectors(scores, design, vector_weights)
        smoother = Smoother(restricted(self._transitions(learned), self.legal), self.learned)
        for sites, sweep, weight in self.examples.shards:
            own = np.array(scores[sites].T, np.float64, order="C")
            scores[sites] = smoother.smooth(sweep, own, weight)[0].T
        gradient = self._totals(scores, smoother.counts)
        value = smoother.log_partition + self.penalty / 2 * float(np.einsum("i,i", point, point))
        value -= float(np.einsum("i,i", point, self.observed))
        gradient += self.penalty * point
        gradient -= self.observed
        return value, gradient

    def point(self, crf: Crf) -> Floats:
        parts = (crf.weights.data, crf.vector_weights.ravel(), crf.transitions[self.learned])
        return np.concatenate(parts)

    def crf(self, point: Floats) -> Crf:
        cells, vector_weights, learned = self._split(point)
        weights = _with_cells(self.start.weights, cells)
        return Crf(weights, vector_weights, self._transitions(learned))

    def curvature(self) -> Floats:
        """A guess at the Hessian's diagonal: the variance of each feature's count."""
        cells, vector_counts, _ = self._split(self.observed)
        counts = _with_cells(self.start.weights, cells)
        moves = self.examples.transition_counts
        if (vectors := self.examples.design.vectors) is not None:
            squares = np.einsum("ij,ij->j", vectors, vectors)
            vector_counts = np.outer(squares, normalised(moves.sum(axis=0)))
        totals = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
        variances = [
            _variance(counts.data, totals),
            _variance(vector_counts, vector_counts.sum(axis=1, keepdims=True)).ravel(),
            _variance(moves, moves.sum(axis=1, keepdims=True))[self.learned],
        ]
        curvature: Floats = self.penalty + np.concatenate(variances) / 4
        return curvature

    def _split(self, point: Floats) -> tuple[Floats, Floats, Floats]:
        sparse, dense = self.start.weights, self.start.vector_weights
        cells, vectors, moves = np.split(point, [sparse.nnz, sparse.nnz + dense.size])
        return cells, vectors.reshape(dense.shape), moves

    def _transitions(self, learned: Floats) -> Floats:
        transitions = self.start.transitions.copy()
        transitions[self.learned] = learned
        return transitions

    def _totals(self, marginals: Floats, moves: Floats) -> Floats:
        """Each weight's expected count."""
        design = self.examples.design
        dense = np.zeros(0)
        if design.vectors is not None:
            dense = (
                marginals.astype(design.vectors.dtype, copy=False).T @ design.vectors
            ).T.ravel()
        return np.concatenate([self._cells.totals(design, marginals), dense, moves[self.learned]])


def train_crf(loss: CrfLoss, steps: int, advance: Callable[[int], object] = int) -> Crf:
    """Improve on the loss's `start` for at most `steps` steps. Each pass tells `advance`."""
    curvature = loss.curvature().astype(np.float32)  # which halves the optimiser's memory

    def counted(point: Floats) -> tuple[float, Floats]:
        advance(1)
        return loss(point)

    point = minimise(counted, loss.point(loss.start), curvature, steps, first_step=_FIRST_STEP)
    return loss.crf(point)


def blank_crf(examples: Examples) -> Crf:
    """A CRF whose weights are zero, and exist for the features and labels that meet."""
    design, n_labels = examples.design, examples.marginals.shape[1]
    met, frequency = [], np.zeros(design.n_attributes)
    for labels in _label_blocks(n_labels):
        counts = design.members.T @ (design.groups.T @ examples.marginals[:, labels])
        met.append(csr_array(counts >= _LEAST_COUNT))
        frequency += counts.sum(axis=1)
    pattern = hstack(met, format="csr")
    is_wide = (2 * np.diff(pattern.indptr) >= n_labels) | (n_labels <= FEW_LABELS)
    frequent = csr_array(((frequency >= _FREQUENT) & is_wide)[:, None])
    pattern += frequent @ csr_array(np.ones((1, n_labels), bool))
    pattern.sort_indices()
    return Crf(
        _with_cells(pattern, np.zeros(pattern.nnz)),
        np.zeros((design.n_features - design.n_attributes, n_labels)),
        np.zeros((n_labels + 1, n_labels)),
    )


def widened(weights: csr_array, pattern: csr_array) -> csr_array:
    """`weights` with a zero in each cell that only `pattern` has."""
    # As imaginary parts, the cells' presence survives the sum, which would drop zeros.
    both = _with_cells(weights, weights.data + 1j) + _with_cells(pattern, np.full(pattern.nnz, 1j))
    return _with_cells(both, both.data.real.copy())


def _with_cells(pattern: csr_array, cells: Floats) -> csr_array:
    indices = (np.asarray(each, np.int32) for each in (pattern.indices, pattern.indptr))
    return csr_array((cells, *indices), pattern.shape)


def _variance(counts: Floats, totals: Floats) -> Floats:
    variance: Floats = counts * (1 - counts / np.maximum(totals, 1)) + _LEAST_VARIANCE * totals
    return variance
