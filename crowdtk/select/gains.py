"""The errors that each answer should remove, in closed form."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from crowdtk.data.evidence import Evidence
from crowdtk.models.fit import Fit
from crowdtk.models.shared_errors import design_effect
from crowdtk.numeric.arrays import Bools, Floats, offsets, ranges, sums
from crowdtk.numeric.parallel import shards
from crowdtk.pipeline import Aggregation
from crowdtk.select.pool import Pool
from crowdtk.select.queries import Candidates, Queries
from crowdtk.select.uncertainty import LabelUncertainty, RatingUncertainty, Uncertainty
from crowdtk.tasks import RATINGS
from crowdtk.tasks.classes import item_response

_ERROR_CORRELATION = 0.3  # for a method that does not state its own
_NEGLIGIBLE = 0.05  # a token is skipped below this share of the largest error in its item
_SHARD_SITES = 1 << 20

# A word's label removes _WORD_WEIGHT * matches ** -_DILUTION of the error on each of its matches.
_WORD_WEIGHT, _DILUTION = 0.15, 0.4
_RARITY = 10  # a word that is in more than one text of this many can hardly belong to one label
_VOTE_AS_WORD_LABEL = 0.3  # a vote on an item teaches this share of a label on one of its words


class Gains:
    """One consensus, read for what is worth asking."""

    def __init__(self, queries: Queries, result: Aggregation) -> None:
        self.queries, self.consensus = queries, (consensus := result.consensus)
        self.corpus = consensus.dataset.corpus
        layers = zip(consensus.dataset.layers, result.fits, strict=True)
        self.layers = [self._uncertainty(*each) for each in layers]
        estimates = result.fits[0].annotators
        self._correlation = (estimates and estimates.error_correlation) or _ERROR_CORRELATION
        self.answered = queries.pairs(Pool.answered(consensus.dataset))
        self.answers = sums(self.answered.query, len(queries))  # [queries]
        self.site_errors: Floats = np.sum([each.errors for each in self.layers], axis=0)
        self.errors = float(self.site_errors.sum())

    def direct(self, pairs: Candidates) -> Floats:
        """[pairs] The gain on what the query itself covers, without its `MentionGains`."""
        gains: Floats = self.stakes[pairs.query] * self.skill[pairs.annotator]
        about_items = pairs.query < self.queries.n_items
        items = pairs.where(about_items)
        gains[about_items] = sum(self._on_items(each, items) for each in self.layers)
        fresh = 1 / design_effect(self.answers[pairs.query] + 1, self._correlation)
        gains *= np.where(self.queries.trusted[pairs.annotator], 1, fresh)
        return gains

    @cached_property
    def stakes(self) -> Floats:
        """[queries] The direct gain of an infallible answer."""
        stakes, n_items = np.zeros(len(self.queries)), self.queries.n_items
        stakes[:n_items] = sums(self.corpus.item_of, n_items, self.site_errors)
        if self.corpus.tokens is None:
            stakes[n_items:] = self._group_stakes() / (1 + self.answers[n_items:]) ** 2
        return stakes

    @cached_property
    def skill(self) -> Floats:
        """[annotators] The share of a typical site's error that an answer removes."""
        skill: Floats = np.mean([each.skill for each in self.layers], axis=0)
        return skill

    @cached_property
    def cells_per_item(self) -> int:
        """The work of scoring one candidate: doubtful sites times labels, over all layers."""
        n_labels = max(self.consensus.posteriors[0].marginals.shape[1], 1)
        cells = sum(self._doubtful(each).sum() for each in self.layers) * n_labels
        return max(int(cells) // max(len(self.corpus), 1), 1)

    def _uncertainty(self, evidence: Evidence, fit: Fit) -> Uncertainty:
        config, trusted = self.queries.config, self.queries.trusted
        if self.consensus.dataset.task is RATINGS:
            return RatingUncertainty.of(evidence, fit, trusted)
        if fit.annotators is None and len(evidence.votes):  # a vote has no model of annotators
            rng = np.random.default_rng(config.run.seed)
            weighed = item_response.fit(self.corpus, evidence, config.named("ir"), rng)
            fit = replace(fit, annotators=weighed.annotators)
        calibrated = config.method_for(self.consensus.dataset.task).is_calibrated
        return LabelUncertainty.of(self.corpus, evidence, fit, trusted, calibrated)

    def _on_items(self, layer: Uncertainty, pairs: Candidates) -> Floats:
        if self.corpus.tokens is None:
            return layer.gains(*pairs)
        # Most tokens are so sure that only an expert could change them.
        doubtful = self._doubtful(layer)
        rest = sums(self.corpus.item_of, len(self.corpus), layer.errors * ~doubtful)
        gains: Floats = rest[pairs.query] * self.queries.trusted[pairs.annotator]
        sites = np.flatnonzero(doubtful)
        starts = np.searchsorted(sites, self.corpus.starts)
        first, after = starts[pairs.query], starts[pairs.query + 1]
        lengths = after - first
        for low, high in shards(offsets(lengths), _SHARD_SITES):
            pair = np.repeat(np.arange(high - low), lengths[low:high])
            site = sites[ranges(first[low:high], after[low:high])]
            by_site = layer.gains(site, pairs.annotator[low:high][pair])
            gains[low:high] += sums(pair, high - low, by_site)
        return gains

    def _doubtful(self, layer: Uncertainty) -> Bools:
        worst = np.zeros(len(self.corpus))
        np.maximum.at(worst, self.corpus.item_of, layer.errors)
        doubtful: Bools = layer.errors >= _NEGLIGIBLE * worst[self.corpus.item_of]
        return doubtful

    def _group_stakes(self) -> Floats:
        """For classes, the stakes of each proportion and then of each word.

        A proportion is treated as a word that matches all items, and shares their errors with the
        other labels' proportions.
        """
        queries, voted = self.queries, self.consensus.dataset.layers[0].voted(len(self.corpus))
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
        return stakes
