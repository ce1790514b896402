"""A crowd like the one that a saved model learned from.

A profile's `reliability` is judged by the other annotators, so it sets the rate of errors. Its
counts against the consensus flatter their owner, so they only set the kinds.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.simulate.crowd import SimulatedCrowd

CROWD_PRIOR = 5  # the answers or mistakes of a typical annotator that are added to each one's own

Profile = Mapping[str, Any]
Drawn = Callable[[Ints], tuple[Ints, SimulatedCrowd]]


class Imitation(NamedTuple):
    profiles: Sequence[Profile]  # of the model's annotators who gave answers
    reliability: Floats  # [profiles]
    chosen: Ints  # [crowd] into `profiles`
    crowd: SimulatedCrowd


def imitation(every: Sequence[Profile], drawn: Drawn) -> Imitation:
    active = np.flatnonzero([bool(each.get("answers")) for each in every])
    profiles = [every[at] for at in active.tolist()]
    if all(each.get("reliability") is None for each in profiles):
        cause = "no two of its annotators answered the same item, so their skill is unknown"
        raise DataError(cause, "give --expertise instead")
    # Shrunk toward the crowd's, since a handful of answers overstates differences in skill.
    stated = np.array([each["reliability"] for each in profiles], np.float64)
    weight = np.where(np.isnan(stated), 0, [each["answers"] for each in profiles])
    total = weight * np.nan_to_num(stated)
    reliability = (total + CROWD_PRIOR * total.sum() / weight.sum()) / (weight + CROWD_PRIOR)
    chosen, crowd = drawn(active)
    chosen = np.searchsorted(active, chosen)
    return Imitation(profiles, reliability, chosen, replace(crowd, expertise=reliability[chosen]))
