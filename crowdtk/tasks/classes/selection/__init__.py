"""Classes are asked about items, about words, and about the labels' proportions."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from crowdtk.data.consensus import DECIMALS
from crowdtk.data.corpus import Tokens
from crowdtk.data.dataset import Dataset
from crowdtk.data.layers import LayeredDataset
from crowdtk.errors import UsageError
from crowdtk.models.queries import Candidates, Queries
from crowdtk.numeric.arrays import Bools, Floats, Ints, sums
from crowdtk.tasks.classes.selection.gains import LabelGains
from crowdtk.tasks.classes.selection.uncertainty import LabelUncertainty
from crowdtk.tasks.interface.fitting import Aggregation
from crowdtk.tasks.interface.selection import Gains, ItemSelection, Request, Selection
from crowdtk.text.matching import Matcher
from crowdtk.text.words import document_words

if TYPE_CHECKING:
    from crowdtk.config import Config

# A word's label removes _WORD_WEIGHT * matches ** -_DILUTION of the error on each of its matches.
_WORD_WEIGHT, _DILUTION = 0.15, 0.4
_RARITY = 10  # a word that is in more than one text of this many can hardly belong to one label
_VOTE_AS_WORD_LABEL = 0.3  # a vote on an item teaches this share of a label on one of its words
_MAX_WORD_CHARACTERS = 50


class ClassGains(LabelGains):
    def __init__(self, queries: Queries, result: Aggregation) -> None:
        super().__init__(queries, result)
        self.cells_per_item = sum(each.marginals.shape[1] for each in self.layers)

    def context(self, query: int) -> Request:
        if query >= self.queries.first_pattern:
            return super().context(query)
        share = self._label_shares(slice(None))[query - self.queries.n_items]
        return {"guess": round(float(share), DECIMALS)}

    def sampled(
        self, pairs: Candidates, samples: int, iterations: int, rng: np.random.Generator
    ) -> Floats:
        from crowdtk.tasks.classes.selection.paper import sampled_gains

        return sampled_gains(self.queries, self.consensus, pairs, samples, iterations, rng)

    def _on_items(self, layer: LabelUncertainty, pairs: Candidates) -> Floats:
        return layer.gains(*pairs)

    def _commonest_label(self, sites: Ints) -> str:
        return self.consensus.dataset.label_names[self._label_shares(sites).argmax()]

    def _label_shares(self, items: Ints | slice) -> Floats:
        shares: Floats = self.consensus.posterior.marginals[items].mean(axis=0)
        return shares

    def _other_stakes(self) -> Floats:
        """A proportion is treated as a word that matches all items, and shares their errors with
        the other labels' proportions."""
        queries, voted = self.queries, self.answers[: self.queries.n_items] > 0
        n_labels, n_words = len(queries.dataset.label_names), len(queries.patterns)
        everything = np.array([self.errors / max(n_labels, 1), len(voted), voted.sum()])
        groups = np.repeat(everything[:, None], n_labels, axis=1)
        if n_words:
            _, word, item, _ = queries.mentions
            weights = self.site_errors[item], None, voted[item]
            groups = np.hstack([groups, [sums(word, n_words, each) for each in weights]])
        errors, matches, labelled = groups
        novelty = 1 / (1 + _VOTE_AS_WORD_LABEL * labelled)
        stakes: Floats = _WORD_WEIGHT * errors * novelty / np.maximum(matches, 1) ** _DILUTION
        stakes[n_labels:] *= (1 - matches[n_labels:] / len(voted)) ** _RARITY
        return stakes / (1 + self.answers[queries.n_items :]) ** 2


class ClassSelection(ItemSelection):
    kinds = ("items", "words", "proportions")

    def unit(self, dataset: Dataset) -> str:
        return "label"

    def gains(self, queries: Queries, result: Aggregation) -> Gains:
        return ClassGains(queries, result)

    def check_paper(self, config: "Config") -> None:
        if config.run.method != "pan":
            raise UsageError("the paper's strategy refits PAN", "add --method pan")

    def patterns(self, dataset: Dataset, matcher: Matcher) -> Counter[str]:
        counts: Counter[str] = Counter()
        for word, count in word_counts(document_words(dataset.corpus)).items():
            if any(map(str.isalpha, word)) and not matcher.is_stop_word(word):
                counts[word.lower()] += count
        return counts

    def labels_of_matches(self, gold: LayeredDataset, start: Ints, end: Ints) -> Bools:
        given = site_labels(gold)[0, start]
        has_label: Bools = given[:, None] == np.arange(len(gold.label_names) + 1)
        return has_label


SELECTION: Selection = ClassSelection()


def word_counts(tokens: Tokens) -> Counter[str]:
    counts = zip(tokens.words, np.bincount(tokens.word).tolist(), strict=False)
    return Counter({word: n for word, n in counts if n and len(word) <= _MAX_WORD_CHARACTERS})


def site_labels(gold: LayeredDataset) -> Ints:
    """[layers, sites] The labels of a data set that has one annotator; -1 where they gave none."""
    labels = np.full((len(gold.layers), gold.corpus.n_sites), -1)
    for row, layer in zip(labels, gold.layers, strict=True):
        row[layer.votes.site] = layer.votes.label
    return labels
