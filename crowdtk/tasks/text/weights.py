"""How much each answer in free text counts."""

import numpy as np

from crowdtk.data.evidence import Votes
from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.tasks.text.words import AnswerPairs

_TYPICAL_ANSWERS = 3.0  # added to each annotator's own
_LEAST_ERROR = 0.1  # added to each answer's, so that none has all the weight
_HABIT_POWER = 3  # an annotator's record says more than one answer does
_ROUNDS = 3


def answer_weights(votes: Votes, voice: Floats, pairs: AnswerPairs, family: Ints) -> Floats:
    """[answers] `voice` over the answer's relative error, and over a power of its annotator's mean.

    An answer's error is its mean distance to the answers of other families, under these weights. It
    is taken relative to the item's mean, so that hard items do not count against an annotator.
    """
    item, who, weight = votes.site, votes.annotator, voice
    is_check = family[who[pairs.one]] != family[who[pairs.other]]
    one, other, distance, length = (each[is_check] for each in pairs)
    counts = voice * np.isin(np.arange(len(votes)), one)
    for _ in range(_ROUNDS):
        error = _mean(one, len(votes), distance / length, weight[other]) + _LEAST_ERROR
        relative = error / _mean(item, item.max(initial=0) + 1, error, voice)[item]
        total, answers = (
            sums(who, 0, each) + _TYPICAL_ANSWERS for each in (counts * relative, counts)
        )
        weight = voice / relative / (total / answers)[who] ** _HABIT_POWER
    return weight


def _mean(group: Ints, size: int, values: Floats, weights: Floats) -> Floats:
    total = sums(group, size, weights)
    return np.divide(
        sums(group, size, weights * values), total, out=np.zeros(size), where=total > 0
    )
