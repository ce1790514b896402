"""One value per item from its ratings, given the raters."""

from typing import NamedTuple

import numpy as np

from crowdtk.metrics.resampling import share
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks.ratings.model.raters import Raters
from crowdtk.tasks.ratings.model.ratings import Ratings

_ROUNDS = 10
_TYPICAL_ITEM = 4.0  # degrees of freedom: an item's own disagreement counts as much from 5 ratings


class Pooled(NamedTuple):
    """[items] each, and 0 where there is no rating."""

    location: Floats
    weight: Floats  # of the location against a prior
    precision: Floats  # of the location, if the raters err independently


def weighted_location(ratings: Ratings, raters: Raters, reach: float) -> Pooled:
    """The truth that explains the ratings best under a pseudo-Huber loss.

    A rating's pull stops growing once it is `reach` typical noises away.
    """
    who = ratings.rater
    spread, unbiased = raters.spread[who], ratings.value - raters.mean - raters.bias[who]
    weight = ratings.weight / raters.doubted_noise[who] ** 2
    whole = ratings.by_item(weight * spread**2)
    scatter = ratings.by_item((weight * spread * raters.noise[who]) ** 2 / ratings.weight)
    damped = weight
    for _ in range(_ROUNDS):
        location = share(*(ratings.by_item(damped * spread * each) for each in (unbiased, spread)))
        residual = (unbiased - spread * location[ratings.item]) / raters.typical_noise
        damped = weight / np.sqrt(1 + (residual / reach) ** 2)
    return Pooled(raters.mean + location, whole, share(whole**2, scatter))


def disagreement(ratings: Ratings, raters: Raters, location: Floats) -> Floats:
    """[items] The variance of the item's ratings, as a multiple of what their raters explain."""
    who = ratings.rater
    expected = raters.bias[who] + raters.spread[who] * (location[ratings.item] - raters.mean)
    surprise = ((ratings.value - raters.mean - expected) / raters.noise[who]) ** 2
    freedom = (ratings.voters - 1).clip(min=0)
    total = _TYPICAL_ITEM + ratings.by_item(ratings.weight * surprise)
    multiple: Floats = total / (_TYPICAL_ITEM + freedom)
    return multiple
