"""What is known of each item before its votes, and how a saved model recalls it."""

from dataclasses import dataclass, replace

import numpy as np

from crowdtk.data.corpus import Corpus, digests
from crowdtk.numeric.arrays import Bools, Floats, Ints, located


@dataclass(frozen=True, eq=False)
class ItemPrior:
    """What texts, word labels and proportions say of the labels."""

    shares: Floats  # [labels]
    log_factors: Floats  # [items, labels] on the shares
    informed: Bools  # [items] where they say something of the item itself
    by_experts: Floats | None = None  # [items, labels] more log factors, from experts' word labels
    is_stated: bool = (
        False  # whether someone has stated a proportion, which the shares then keep to
    )

    def total(self) -> Floats:
        return self.log_factors if self.by_experts is None else self.log_factors + self.by_experts


@dataclass(frozen=True, eq=False)
class KnownItems:
    """The priors that the training items had in the fit.

    The saved classifier has learned from their votes, so it would count those twice. With the
    priors of the fit, which never saw an item's own votes, `predict` labels them as the fit did.
    """

    key: Ints  # [known] ascending
    log_factors: Floats  # [known, labels]
    by_experts: Floats | None  # [known, labels]

    @classmethod
    def of(cls, prior: ItemPrior, corpus: Corpus, voted: Bools) -> "KnownItems":
        labelled = np.flatnonzero(voted | prior.informed)
        key, first = np.unique(_keys(corpus, voted)[labelled], return_index=True)
        item = labelled[first]
        by_experts = None if prior.by_experts is None else prior.by_experts[item]
        return cls(key, prior.log_factors[item], by_experts)

    def restored(self, prior: ItemPrior, corpus: Corpus, voted: Bools) -> ItemPrior:
        """`prior`, whose arrays are overwritten for the known items of `corpus`."""
        item, row = located(_keys(corpus, voted), self.key)
        prior.log_factors[item], prior.informed[item] = self.log_factors[row], True
        if self.by_experts is None:
            return prior
        by_experts = np.zeros(prior.log_factors.shape)
        by_experts[item] = self.by_experts[row]
        return replace(prior, by_experts=by_experts)


def _keys(corpus: Corpus, voted: Bools) -> Ints:
    """[items] A hash of the id and the text. An item that has lost its votes is a new item."""
    texts = corpus.texts or [None] * len(corpus)
    rows = zip(corpus.ids, texts, voted.tolist(), strict=True)
    return digests(f"{flag:d}{item}\0{text or ''}" for item, text, flag in rows).view(np.int64)
