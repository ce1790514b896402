"""How likely one annotator's answer is only to repeat another's.

Two annotators who agree more than the crowd usually does are both very good, or share their
mistakes. The votes can hardly tell which, but either way the second adds little to the first.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crowdtk.data.evidence import Evidence
from crowdtk.models.blocks import busiest, pair_counts
from crowdtk.numeric.arrays import Floats, Ints

_PRIOR_DISAGREEMENTS = 2.0  # a pair starts from as many answers as would show this many
_IN_A_GROUP = 0.9  # the chance before any answer, where the user has declared a group
_MOST = 0.99


class Repetition(NamedTuple):
    members: Ints  # the busiest annotators
    chance: Floats  # [members, members]

    @classmethod
    def none(cls) -> "Repetition":
        return cls(np.zeros(0, np.int64), np.zeros((0, 0)))


def repetition(layers: Sequence[Evidence]) -> Repetition:
    """The share of the crowd's usual disagreement that each pair lacks."""
    first = layers[0]
    members = busiest(first, first.votes, least=1)
    if len(members) < 2:
        return Repetition.none()
    counts = (pair_counts(each.votes, members, len(first.annotators))[:2] for each in layers)
    overlap, agreement = sum(map(np.array, counts)) * ~np.eye(len(members), dtype=bool)
    usual = ((overlap - agreement).sum() + 1) / (overlap.sum() + 2)
    is_grouped = first.family[members, None] == first.family[members]
    seen = overlap - agreement + _PRIOR_DISAGREEMENTS * (1 - _IN_A_GROUP * is_grouped)
    return Repetition(members, (1 - seen / (usual * overlap + _PRIOR_DISAGREEMENTS)).clip(0, _MOST))
