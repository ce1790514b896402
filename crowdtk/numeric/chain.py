"""Exact inference on linear chains.

All chains lie in one flat array: chain c holds the sites from starts[c] to starts[c + 1].
A path's log weight is the sum of `scores` [sites, labels] and `transitions` [labels + 1, labels]
along it. The last row of `transitions` enters a chain, and -inf forbids a move.

With many labels, most moves into a label have one weight. Inference lists the exceptions, so its
cost grows with their number and not with the square of the labels.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.numeric.parallel import checkpoint, shards
from crowdtk.numeric.sweep import Places, Sweep

# No label scores further below its site's best than this, so that the scaled recursions cannot
# underflow when evidence contradicts itself. It moves a probability by less than 1e-43.
SCORE_FLOOR = -100.0
RULED_OUT = -1e4  # a score for labels that a constraint excludes

FEW_LABELS = 24  # up to here, every move and every frequent feature has a weight for each label

_DENSE_LABELS = 150  # up to here, a dense matrix of moves is as quick as a list of exceptions
_MOST_LISTED = 1 / 10  # of the moves, beyond which the dense matrix is quicker
_CACHED_CELLS = 1 << 15
_SHARD_CELLS = 1 << 21  # enough for wide steps, and few enough for small temporary arrays
_SAMPLED_ROWS = 15  # a column's base is their median; a wrong guess only lengthens the list
_LEAST_SHARE = 1e-6  # of a column's base; a smaller potential would be lost in the subtraction


@dataclass(frozen=True, eq=False)
class ChainPosterior:
    """The distribution over paths, which is itself a Markov chain."""

    marginals: Floats  # [sites, labels]
    transition_counts: Floats  # [labels + 1, labels] expected
    log_partition: float  # summed over chains
    potentials: Floats  # exp(transitions)
    ahead: Floats  # [sites, labels] proportional to the weight of all paths on from each label

    def step_probability(self, site: Ints, before: Ints, label: Ints) -> Floats:
        """P(y[site] = label | y[site - 1] = before), for sites that open no chain."""
        total = np.einsum("ij,ij->i", self.potentials[before], self.ahead[site])
        probability: Floats = self.potentials[before, label] * self.ahead[site, label] / total
        return probability


class Smoother:
    """Forward-backward under one table of transitions, a shard of chains at a time.

    With many labels, a move between two labels that is not `counted` may get a count of zero.
    """

    def __init__(self, transitions: Floats, counted: Bools | None = None) -> None:
        self.potentials = np.exp(transitions, dtype=np.float64, order="C")
        self.counts = np.zeros(transitions.shape)  # of each move, in all the shards so far
        self.log_partition = 0.0
        between = self.potentials[:-1]
        # A move's potential is its column's base, if there is one, plus its excess.
        self._base: Floats | None = None
        self._excess: Any = between
        if len(between) > _DENSE_LABELS:
            self._list_exceptions(between, counted)
        self._reversed = self._excess.T

    def smooth(self, sweep: Sweep, scores: Floats, weight: float = 1.0) -> tuple[Floats, Floats]:
        """The marginals and `ChainPosterior.ahead`. All three are [labels, places].

        `scores` is overwritten. The marginals, counts and log partition are times `weight`.
        """
        checkpoint()
        self.log_partition += weight * _exponentiate(scores)
        weights, first = scores, slice(sweep.n_pieces)
        forward, totals = np.empty(weights.shape), np.empty(weights.shape[1])

        def scaled(messages: Floats, places: Places) -> Floats:
            totals[places] = total = np.add.reduce(messages)
            messages *= 1 / total
            return messages

        def onward(earlier: Places, later: Places) -> Floats:
            reach = self._reversed @ forward[:, earlier]
            if self._base is not None:
                reach += self._base[:, None]  # the earlier messages sum to one
            reach *= weights[:, later]
            return scaled(reach, later)

        def back(later: Places, earlier: Places) -> Floats:
            ahead = weights[:, later] * backward[:, later]
            reach: Floats = self._excess @ ahead
            return reach if self._base is None else reach + self._base @ ahead

        forward[:, first] = weights[:, first]
        forward[:, sweep.openings] *= self.potentials[-1][:, None]
        scaled(forward[:, first], first)
        sweep.forward(forward, onward)
        self.log_partition += weight * float(np.log(totals).sum())
        weights *= 1 / totals
        backward = np.full(weights.shape, weight, np.float64)
        sweep.backward(backward, back)
        weights *= backward
        self._count_moves(sweep, forward, weights)
        forward *= backward
        self.counts[-1] += forward[:, sweep.openings].sum(axis=1)
        return forward, weights

    def _count_moves(self, sweep: Sweep, forward: Floats, ahead: Floats) -> None:
        if self._base is None:
            pairs = sum(forward[:, earlier] @ ahead[:, later].T for earlier, later in sweep.links)
            self.counts[:-1] += pairs * self._excess
            return
        before, after = self._listed
        pairs = sum(
            np.einsum("ij,ij->i", forward[:, earlier][before], ahead[:, later][after])
            for earlier, later in sweep.links
        )
        self.counts[before, after] += pairs * self.potentials[before, after]

    def _list_exceptions(self, between: Floats, counted: Bools | None) -> None:
        from scipy.sparse import csr_array  # slow to load, and a plain vote does without it

        sample = np.sort(between[:: len(between) // _SAMPLED_ROWS], axis=0)
        base = sample[len(sample) // 2]
        listed = between != base
        if counted is not None:
            listed |= counted[:-1]
        base[(between.min(axis=0) < _LEAST_SHARE * base) | listed.all(axis=0)] = 0
        listed = np.where(base > 0, listed, between > 0)
        if listed.mean() < _MOST_LISTED:
            self._base, self._listed = base, np.nonzero(listed)
            self._excess = csr_array(((between - base)[listed], self._listed), between.shape)


def forward_backward(
    scores: Floats, transitions: Floats, starts: Ints, counted: Bools | None = None
) -> ChainPosterior:
    """`counted` [labels + 1, labels] marks the moves whose expected counts are needed."""
    marginals, ahead = np.empty(scores.shape), np.empty(scores.shape)
    smoother = Smoother(transitions, counted)
    for sites, sweep in sweeps(starts, scores.shape[1]):
        found = smoother.smooth(sweep, sweep.gathered(scores[sites]))
        marginals[sites], ahead[sites] = map(sweep.scattered, found)
    return ChainPosterior(
        marginals, smoother.counts, smoother.log_partition, smoother.potentials, ahead
    )


def viterbi(scores: Floats, transitions: Floats, starts: Ints) -> Ints:
    """[sites] The best path of each chain. Ties go to the lowest label."""
    paths, reach = np.zeros(len(scores), np.int64), _best_reach(transitions[:-1])
    for sites, sweep in sweeps(starts, scores.shape[1]):
        own = sweep.gathered(scores[sites])
        paths[sites] = _best_paths(sweep, own, transitions, reach)[sweep.places]
    return paths


def _best_paths(
    sweep: Sweep, scores: Floats, transitions: Floats, reach: Callable[[Floats], Floats]
) -> Ints:
    def onward(earlier: Places, later: Places) -> Floats:
        found: Floats = reach(best[:, earlier]) + scores[:, later]
        found -= found.max(axis=0)
        return found

    def back(later: Places, earlier: Places) -> Ints:
        chosen: Ints = (best[:, earlier] + transitions[:-1, path[later]]).argmax(axis=0)
        return chosen

    checkpoint()
    best = scores.copy()
    best[:, sweep.openings] += transitions[-1][:, None]
    sweep.forward(best, onward)
    path: Ints = best.argmax(axis=0)
    sweep.backward(path, back)
    return path


def _best_reach(between: Floats) -> Callable[[Floats], Floats]:
    """From scores [labels, chains] to the best score with which a move reaches each label."""
    if len(between) <= FEW_LABELS:
        return lambda last: (last[:, None] + between[:, :, None]).max(axis=0)
    # Among the labels that every label can reach, one that trails the best label by that one's
    # slack begins no best move. The legal moves into the other labels are few, and all are tried.
    is_open = np.isfinite(between).all(axis=0)
    slack = (between.max(axis=0)[is_open] - between[:, is_open]).max(axis=1, initial=0)
    after, before = np.nonzero((np.isfinite(between) & ~is_open).T)
    closed, first = np.unique(after, return_index=True)

    def reach(last: Floats) -> Floats:
        rest, chains = last.T.copy(), np.arange(last.shape[1])
        found, label = np.full(rest.shape, -np.inf), rest.argmax(axis=1)
        least = rest[chains, label] - slack[label]
        while len(chains):
            found[chains] = np.maximum(found[chains], rest[chains, label, None] + between[label])
            rest[chains, label] = -np.inf
            label = rest[chains].argmax(axis=1)
            is_near = rest[chains, label] > least[chains]
            chains, label = chains[is_near], label[is_near]
        if len(closed):
            moves = last[before] + between[before, after, None]
            found.T[closed] = np.maximum.reduceat(moves, first)
        return found.T

    return reach


def independent(scores: Floats) -> tuple[Floats, float]:
    """Chains of length one: each row's softmax, and the sum of the rows' log partitions."""
    marginals, log_partition = np.empty(scores.shape), 0.0
    step = _CACHED_CELLS // scores.shape[1] + 1
    for at in range(0, len(scores), step):
        weights = np.array(scores[at : at + step].T, np.float64, order="C")
        log_partition += _exponentiate(weights)
        total = np.add.reduce(weights)
        marginals[at : at + step] = (weights / total).T
        log_partition += float(np.log(total).sum())
    return marginals, log_partition


def _exponentiate(scores: Floats) -> float:
    """Turn [labels, sites] into weights whose largest is one; return the log of what that took."""
    top = scores.max(axis=0)
    scores -= top
    np.exp(np.maximum(scores, SCORE_FLOOR, out=scores), out=scores)
    return float(top.sum())


def restricted(transitions: Floats | float, legal: Bools) -> Floats:
    """`transitions` with the illegal moves forbidden."""
    return np.where(legal, transitions, -np.inf)


def sweeps(starts: Ints, n_labels: int) -> list[tuple[slice, Sweep]]:
    """Shards of whole chains: the sites of each, and its sweep."""
    own = (starts[first : last + 1] for first, last in shards(starts, _SHARD_CELLS // n_labels + 1))
    return [(slice(each[0], each[-1]), Sweep(each - each[0])) for each in own]
