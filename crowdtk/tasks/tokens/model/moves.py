"""An annotator's tags as moves: at each token they leave it bare, begin a span or continue one.

P(move | the annotator's own last moves, the true role) counts a decision once, where it is made.
Missing a span of ten tokens is one surprise at its first token, and not ten.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.numeric.arrays import Floats, Ints, normalised
from crowdtk.tasks.tokens.model.hit_rates import hit_rates
from crowdtk.tasks.tokens.model.lattice import Role

BARE, BEGIN, CONTINUE = range(3)

# What the annotator has just done. In the first two histories they are outside any span.
IDLE, ENDED, BEGAN, BEGAN_AGAIN, CONTINUED = range(5)
WITHIN = np.array([0, 0, 1, 1, 1])

SHAPE = (5, 3, 4)  # histories, moves, roles

# Pseudo-counts for the whole crowd, which say that annotators are mostly right: [outside a span or
# within one, move, role: outside, after, begin, inside].
CROWD_PRIOR = np.array(
    [
        [[10, 10, 1, 4], [0.2, 0.2, 4, 1], [0, 0, 0, 0]],
        [[2, 4, 0.5, 0.5], [0.1, 0.1, 2, 0.3], [2, 0.5, 1, 4]],
    ]
)


def situations(corpus: Corpus, evidence: Evidence) -> tuple[Ints, Ints]:
    """[votes] Each vote's history and move."""
    labels = evidence.labels
    moves = np.select([labels.begins, labels.continues], [BEGIN, CONTINUE], BARE).astype(np.int8)
    move, opens = moves[evidence.votes.label], evidence.votes.opens(corpus)
    last = np.where(opens, BARE, np.roll(move, 1))
    was_within = ~opens & (np.roll(last, 1) != BARE)
    by_last_two = np.array([[IDLE, ENDED], [BEGAN, BEGAN_AGAIN], [CONTINUED, CONTINUED]], np.int8)
    history = by_last_two[last, was_within.astype(np.int8)]
    history[(move == CONTINUE) & (last == BARE)] = CONTINUED  # after tokens that they did not see
    return history, move


@dataclass(frozen=True, eq=False)
class Moves:
    """P(move | history, role) for each annotator, from expected counts.

    Three factors multiply: the crowd's rates inside and outside spans, the effect of the finer
    history, and the annotator's own rates. The last two are (observed + s) / (expected + s), where
    s is the shrinkage. The rate of beginning a true span also depends on its type: see `attention`.
    """

    counts: Floats  # [annotators, *SHAPE]
    shrinkage: float
    crowd_prior: Floats
    by_type: Floats | None  # [annotators, types, 2] true spans left bare and begun; not in format 2

    def probabilities(self, annotator: Ints, history: Ints | int, move: Ints | int) -> Floats:
        """[situations, roles] Annotators beyond those counted get the crowd's rates."""
        found: Floats = self._table[np.minimum(annotator, len(self.counts)), history, move]
        return found

    def attention(self, annotator: Ints) -> Floats:
        """[situations, types] The hit rate on each type, as a multiple of the annotator's usual."""
        found: Floats = self._attention[np.minimum(annotator, len(self.counts))]
        return found

    @cached_property
    def _attention(self) -> Floats:
        assert self.by_type is not None
        counts = np.pad(self.by_type, [(0, 1), (0, 0), (0, 0)])
        usual = self._table[:, IDLE, BEGIN, Role.BEGIN]
        hits = counts[..., BEGIN]
        rates = hit_rates(hits, counts.sum(axis=2), usual)
        # Where everyone seems to miss a type, it is likelier that the fit finds too much of it.
        own = (normalised(hits) * rates).sum(axis=1, keepdims=True)
        ease = ((hits * rates).sum(axis=0) + 1) / ((hits * own).sum(axis=0) + 1)
        attention: Floats = rates / ease / usual[:, None]
        return attention

    @cached_property
    def _table(self) -> Floats:
        counts, shrinkage = np.concatenate([self.counts, np.zeros((1, *SHAPE))]), self.shrinkage
        chances = counts.sum(axis=2, keepdims=True)
        crowd = _over_moves(_coarse(counts.sum(axis=0)) + self.crowd_prior)[WITHIN]
        expected = chances.sum(axis=0) * crowd
        crowd = _over_moves(crowd * (counts.sum(axis=0) + shrinkage) / (expected + shrinkage))
        own = (_coarse(counts) + shrinkage) / (_coarse(chances * crowd) + shrinkage)
        return _over_moves(crowd * own[:, WITHIN])


def _coarse(by_history: Floats) -> Floats:
    return np.add.reduceat(by_history, [IDLE, BEGAN], axis=-3)


def _over_moves(weights: Floats) -> Floats:
    shares: Floats = weights / weights.sum(axis=-2, keepdims=True)
    return shares
