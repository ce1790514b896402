"""Draws the items to check, and finds the random ones among those that were answered."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from crowdtk.data.dataset import Dataset
from crowdtk.numeric.arrays import Bools, Floats, Ints, keyed, mid_ranks

_ANSWERED = 0.9  # of a drawn sample, since an expert may skip some items
_LOG_ODDS = 7.0  # at which items chosen in another way pass for the draw once in a thousand times
_LEAST_BATCH = 20  # items, below which a test says too little to clear a batch
_CONFIDENCE_ERRORS = 3.0  # standard errors; one random sample in 400 is taken for a chosen one
_LABEL_ERRORS = 4.0  # by which a label may be too common, as each of many labels is tested


def drawing_order(ids: Sequence[str], seed: int) -> Ints:
    """All items in a random order. A sample is its beginning, so a larger one extends a smaller.

    Ids and the seed alone decide it. It needs no record, and is the same for every question.
    """
    encoded = (f"{seed} {item}".encode(errors="replace") for item in ids)
    digests = b"".join(blake2b(each, digest_size=8).digest() for each in encoded)
    return np.argsort(np.frombuffer(digests, "<u8"), kind="stable")


def drawn_sample(order: Ints, answered: Bools) -> Ints:
    """The beginning of `order` that the expert seems to have been given; empty if there is none.

    It ends where the likelihood ratio peaks, between nearly all items being answered and the
    answers falling on them by chance.
    """
    chance = answered.mean()
    if not 0 < chance < _ANSWERED:
        return order[:0]
    ratios = _ANSWERED / chance, (1 - _ANSWERED) / (1 - chance)
    log_odds = np.cumsum(np.where(answered[order], *np.log(ratios)))
    return order[: log_odds.argmax() + 1 if log_odds.max() >= _LOG_ODDS else 0]


def random_batches(confidence: Floats, labels: Floats, answered: Bools, batch: Ints) -> Bools:
    """[items] The answered items that look random in a fit without their answers.

    That fit has a `confidence` in each item, and `labels` [items, quantities] holds what it chose.
    `batch` [items] tells apart the experts and files, of which some may be review queues.
    """
    batches = [answered & (batch == each) for each in np.unique(batch[answered])[:_LEAST_BATCH]]
    chosen = [each for each in batches if not looks_random(confidence, labels, each)]
    rest: Bools = answered & ~np.any(chosen, axis=0)
    is_cleared = not chosen or rest.sum() >= _LEAST_BATCH
    return rest & (is_cleared and looks_random(confidence, labels, rest))


def looks_random(confidence: Floats, labels: Floats, checked: Bools) -> bool:
    """Whether the items are like the others in their confidence and their labels."""
    traits = np.column_stack([mid_ranks(confidence.round(9)), labels])
    excess = np.abs((traits[checked] - traits.mean(axis=0)).sum(axis=0))
    deviation = np.sqrt(traits.var(axis=0) * checked.sum() * (1 - checked.mean())).clip(min=1)
    limits = np.append(_CONFIDENCE_ERRORS, np.full(labels.shape[1], _LABEL_ERRORS))
    # One more item on each side allows for the skew of a rare label's count.
    return bool((excess - 1 <= limits * deviation).all())


def expert_batches(dataset: Dataset) -> Ints:
    """[items] One number for the expert who answered the item, and for their file or batch."""
    batch, history = np.zeros(len(dataset.corpus), np.int64), dataset.history
    item, annotator = dataset.answered() if history is None else history[:2]
    source = keyed(annotator, np.zeros_like(item) if history is None else history.batch)
    experts = np.isin(annotator, np.flatnonzero(dataset.panel.trusted))
    batch[item[experts]] = source[experts]
    return batch
