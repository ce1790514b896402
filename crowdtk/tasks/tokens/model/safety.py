"""A check of the fit against the vote, and the types for which the vote must stand instead."""

from dataclasses import dataclass

import numpy as np

from crowdtk.data.labels import LabelSet
from crowdtk.numeric.arrays import Bools, Floats, Ints, sums
from crowdtk.tasks.tokens.model.observations import Part

# No sound fit of the benchmarks comes near these.
_LEAST_KEPT = 0.5  # of the tokens that the vote marks
_LEAST_OF_A_TYPE = 0.2  # the fit's tokens of a type, for each of the vote's
_MOST_OVERTURNED = 0.25  # of the tokens that several annotators marked alike, and none otherwise
_MOST_INVENTED = 1.0  # tokens in spans that nobody marked, for each token that somebody did
_LEAST_TOKENS = 20  # with fewer, a share is chance


@dataclass(frozen=True, eq=False)
class Fallback:
    """The vote stands wherever it or the fit gives one of these types."""

    types: Bools
    # A sole annotator's tags stand, but the fit still says how sure it is of them.
    sole_annotator: bool = False

    def sites(self, labels: LabelSet, voters: Floats, vote: Ints, best: Ints) -> Bools:
        """[sites] Where `vote` replaces `best`."""
        flagged = np.append(self.types, self.types.all())[labels.type_of]
        eligible = voters == 1 if self.sole_annotator else voters > 0
        replaced: Bools = eligible & (flagged[vote] | flagged[best])
        return replaced


def comparison(part: Part, vote: Ints, best: Ints, judged: Bools) -> Floats:
    """[7, types] Counts of the `judged` tokens, which add up over batches for `check`."""
    labels, counts = part.crowd.labels, part.counts(part.crowd)
    kind = np.where(np.arange(len(labels)) == labels.outside, -1, labels.type_of)
    voted, fitted, total = kind[vote], kind[best], counts.sum(axis=1)
    is_marked = counts[:, kind >= 0].sum(axis=1) > 0
    unopposed = (counts[np.arange(len(vote)), vote] == total) & (total >= 2)
    tallies: list[tuple[Ints, Bools | bool]] = [
        (voted, True),
        (voted, fitted >= 0),
        (fitted, True),
        (voted, unopposed),
        (voted, unopposed & (fitted != voted)),
        (fitted, ~is_marked),
        (np.zeros_like(voted), is_marked),
    ]
    size = len(labels.types)
    return np.array([sums(own[judged & (own >= 0) & among], size) for own, among in tallies])


def check(labels: LabelSet, counts: Floats) -> tuple[Fallback | None, tuple[str, ...]]:
    """What to fall back on, given the sum of `comparison`, and what the user should be told."""
    voted, kept, _, unopposed, overturned, invented, marked = counts.sum(axis=1)
    faults = {
        "dropped most of the spans that the vote keeps": (voted - kept, voted, 1 - _LEAST_KEPT),
        "overturned many votes that nobody opposed": (overturned, unopposed, _MOST_OVERTURNED),
        "was mostly spans that nobody marked": (invented, marked, _MOST_INVENTED),
    }
    remedy = "Some answers by an expert (--trust) would show what is right"
    for fault, (count, among, most) in faults.items():
        if max(count, among) >= _LEAST_TOKENS and count > most * among:
            note = f"the fit {fault}, so the weighted vote is given instead. {remedy}"
            return Fallback(np.ones(len(labels.types), bool)), (note,)
    lost = (counts[0] >= _LEAST_TOKENS) & (counts[2] < _LEAST_OF_A_TYPE * counts[0])
    if not lost.any():
        return None, ()
    names = ", ".join(repr(labels.types[each]) for each in np.flatnonzero(lost))
    note = f"the fit all but lost {names}, so the weighted vote is given there instead. {remedy}"
    return Fallback(lost), (note,)
