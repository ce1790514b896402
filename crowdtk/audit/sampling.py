"""Draws the items to check, and finds the random ones among those that were answered."""

import numpy as np

from crowdtk.audit.groups import Groups, places_within
from crowdtk.data.corpus import digests
from crowdtk.data.dataset import Dataset
from crowdtk.numeric.arrays import Bools, Floats, Ints, keyed, mid_ranks, sums

_ANSWERED = 0.9  # of a drawn sample, since an expert may skip some items
_LOG_ODDS = 7.0  # at which items chosen in another way pass for the draw once in a thousand times
_LEAST_BATCH = 20  # items, below which a test says too little to clear a batch
_CONFIDENCE_ERRORS = 3.0  # standard errors; one random sample in 400 is taken for a chosen one
_LABEL_ERRORS = 4.0  # by which a label may be too common, as each of many labels is tested


def drawing_order(groups: Groups, seed: int) -> Ints:
    """All items in a random order. A sample is its beginning, so a larger one extends a smaller.

    The groups take turns, and go through their shared prompts in the same order. Ids and the seed
    alone decide it, so it needs no record, and is the same for every question.
    """
    lot = digests(f"{seed} {block}" for block in groups.blocks)
    return np.lexsort((groups.group, places_within(groups.group, lot)))


def drawn_sample(groups: Groups, seed: int, answered: Bools) -> Ints:
    """The beginning of the drawing order that the expert seems to have been given, or nothing.

    It ends where the likelihood ratio peaks, between nearly all items being answered and the
    answers falling on them by chance. A block counts as one item, since chance may hit it whole.
    """
    order, chance = drawing_order(groups, seed), answered.mean()
    if not 0 < chance < _ANSWERED:
        return order[:0]
    ratios = _ANSWERED / chance, (1 - _ANSWERED) / (1 - chance)
    evidence = np.where(answered, *np.log(ratios)) / sums(groups.block, 0)[groups.block]
    log_odds = np.cumsum(evidence[order])
    return order[: log_odds.argmax() + 1 if log_odds.max() >= _LOG_ODDS else 0]


def random_batches(
    confidence: Floats, labels: Floats, answered: Bools, batch: Ints, groups: Groups
) -> Bools:
    """[items] The answered items that are like the others of their group, in a fit without them.

    That fit has a `confidence` in each item, and `labels` [items, quantities] holds what it chose.
    `batch` [items] tells apart the experts and files, of which some may be review queues.
    """
    traits = groups.centred(np.column_stack([mid_ranks(confidence.round(9)), labels]))
    limits = np.append(_CONFIDENCE_ERRORS, np.full(labels.shape[1], _LABEL_ERRORS))

    def looks_random(checked: Bools) -> bool:
        deviation = np.sqrt(groups.variance_of_total(traits, checked)).clip(min=1)
        # One more item on each side allows for the skew of a rare label's count.
        return bool((np.abs(traits[checked].sum(axis=0)) - 1 <= limits * deviation).all())

    batches = [answered & (batch == each) for each in np.unique(batch[answered])[:_LEAST_BATCH]]
    chosen = [each for each in batches if not looks_random(each)]
    rest: Bools = answered & ~np.any(chosen, axis=0)
    is_cleared = not chosen or rest.sum() >= _LEAST_BATCH
    return rest & (is_cleared and looks_random(rest))


def expert_batches(dataset: Dataset) -> Ints:
    """[items] One number for the expert who answered the item, and for their file or batch."""
    batch, history = np.zeros(len(dataset.corpus), np.int64), dataset.history
    item, annotator = dataset.answered() if history is None else history[:2]
    source = keyed(annotator, np.zeros_like(item) if history is None else history.batch)
    experts = np.isin(annotator, np.flatnonzero(dataset.panel.trusted))
    batch[item[experts]] = source[experts]
    return batch
