"""The consensus on free text: the text that is nearest to the answers, by edit distance in words.

`mv` takes the most central answer. `auto` weighs the answers, and then improves the most central
one word by word.
"""

from collections import Counter
from itertools import pairwise
from pkgutil import resolve_name

import numpy as np

from crowdtk import progress
from crowdtk.config import Config
from crowdtk.models.shared_errors import family_weights
from crowdtk.numeric.arrays import Floats, sums
from crowdtk.tasks.interface.fitting import Aggregation, Fitting
from crowdtk.tasks.text.data import TextConsensus, TextDataset
from crowdtk.tasks.text.median import Wording, median_text
from crowdtk.tasks.text.weights import answer_weights
from crowdtk.tasks.text.words import (
    AnswerPairs,
    Vocabulary,
    Words,
    distances,
    joined,
    written_words,
)


class _Candidates:
    """The answers that count: the experts' where there are any, and else everybody's."""

    def __init__(self, dataset: TextDataset) -> None:
        self.dataset, self.evidence = dataset, dataset.evidence.overruled(len(dataset.corpus))
        self.votes = votes = self.evidence.votes
        self.texts = [self.evidence.labels.types[each] for each in votes.label.tolist()]
        self.words = list(map(Vocabulary().words, self.texts))
        self.pairs = AnswerPairs.of(self.words, votes.site)
        share = 1 if votes.share is None else votes.share
        self.voice = family_weights(votes, self.evidence.family) * share

    def consensus(self, weight: Floats, *, combines: bool) -> TextConsensus:
        votes, texts, words, n_items = self.votes, self.texts, self.words, len(self.dataset.corpus)
        remoteness = self._remoteness(weight)
        # Among equals, the commonest spelling wins, and then the first in sorted order.
        said = list(zip(votes.site.tolist(), texts, strict=True))
        times = np.fromiter(map(Counter(said).__getitem__, said), np.int64, len(said))
        order = np.lexsort((votes.label, -times, remoteness, votes.site))
        chosen: list[str | None] = [None] * n_items
        final, tied = list[Words]([()] * n_items), np.zeros(n_items, bool)
        bounds = pairwise(np.searchsorted(votes.site, np.arange(n_items + 1)).tolist())
        with progress.stage("combining", n_items) as advance:
            for item, (start, end) in enumerate(bounds):
                advance(1)
                if not (own := order[start:end].tolist()):
                    continue
                best = own[0]
                chosen[item], final[item] = texts[best], words[best]
                rivals = [each for each in own if words[each] != words[best]]
                tied[item] = bool(rivals) and remoteness[rivals[0]] == remoteness[best]
                if combines and rivals[1:]:
                    answers = [Wording(words[each], written_words(texts[each])) for each in own]
                    median = median_text(answers[0], answers, weight[own].tolist())
                    if median.words != words[best]:
                        chosen[item], final[item] = joined(median.written), median.words
                        tied[item] = False
        return TextConsensus(self.dataset, chosen, self._support(final, weight), tied)

    def _remoteness(self, weight: Floats) -> Floats:
        """[answers] The mean distance to the item's answers, its own among them."""
        (one, other, distance, _), size = self.pairs, len(weight)
        total = sums(one, size, weight[other] * distance)
        return (total / (sums(one, size, weight[other]) + weight)).round(9)

    def _support(self, final: list[Words], weight: Floats) -> Floats:
        """[items] The share of the words that agree, with one imagined answer that half agrees."""
        item, n_items = self.votes.site, len(final)
        results = [final[each] for each in item.tolist()]
        longer = np.array([max(map(len, pair)) for pair in zip(results, self.words, strict=True)])
        agreed = sums(item, n_items, weight * (1 - distances(results, self.words) / longer))
        total, doubt = sums(item, n_items, weight), ~self.evidence.expert_sites(n_items)
        return np.where(total > 0, (agreed + doubt / 2) / (total + doubt), 0)


def most_central(dataset: TextDataset) -> TextConsensus:
    candidates = _Candidates(dataset)
    return candidates.consensus(candidates.voice, combines=False)


def combined(dataset: TextDataset) -> TextConsensus:
    candidates = _Candidates(dataset)
    votes, family = candidates.votes, candidates.evidence.family
    weight = answer_weights(votes, candidates.voice, candidates.pairs, family)
    return candidates.consensus(weight, combines=True)


def _fit(dataset: TextDataset, config: Config) -> Aggregation:
    return Aggregation(resolve_name(config.method_for(dataset.task).fit)(dataset), ())


FITTING: Fitting = _fit
