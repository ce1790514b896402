"""Checks a fit against the votes that it came from."""

import numpy as np

from crowdtk.data.labels import LabelSet
from crowdtk.errors import counted
from crowdtk.numeric.arrays import Ints, sums
from crowdtk.tasks.classes.model.item_prior import ItemPrior
from crowdtk.tasks.classes.model.votes import ClassVotes

_LEAST_ITEMS = 10  # fewer are no pattern
_CLEAR_SHARE = 2 / 3  # of an item's votes
_LEAST_KEPT = 0.1  # of as many items as a label clearly won
_MOST_OVERTURNED = 1 / 3  # of the items whose votes all agree


def collapse(
    votes: ClassVotes,
    best: Ints,
    labels: LabelSet,
    prior: ItemPrior | None = None,
    *,
    may_lose_labels: bool = False,
) -> str | None:
    """What is wrong with the labels `best` [items], if they have lost touch with the votes.

    Sound fits overturn many close votes, so only clear ones count.
    """
    shares, voted = votes.shares(), votes.n_votes > 0
    voted[votes.expert_items] = False
    winner = shares.argmax(axis=1)
    top = shares[np.arange(len(best)), winner] * voted
    won = sums(winner[top >= _CLEAR_SHARE - 1e-9], len(labels))
    kept = sums(best[voted], len(labels))
    if not may_lose_labels and (lost := (won >= _LEAST_ITEMS) & (kept < _LEAST_KEPT * won)).any():
        label = int((won * lost).argmax())
        return (
            f"the model gave {labels.names[label]!r} to {counted(int(kept[label]), 'item')}, "
            f"though it clearly won the vote on {int(won[label]):,}"
        )
    unopposed = top > 1 - 1e-9
    if prior is not None and prior.checks_votes:  # the text opposes a lone vote
        unopposed &= votes.n_votes > 1
    overturned = int(np.count_nonzero(unopposed & (best != winner)))
    if overturned >= max(_LEAST_ITEMS, _MOST_OVERTURNED * np.count_nonzero(unopposed)):
        return f"the model overturned the unopposed votes on {counted(overturned, 'item')}"
    return None
