"""Answers that are votes on sites: what classes, choices, ratings, tags and spans have in common.

A method fits one *layer*, in which each site has one true label. Most data has one layer. Choices
have one for each choice, and spans have one for each depth of nesting.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, Self

import numpy as np

from crowdtk.data.consensus import Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence, Measurement
from crowdtk.data.panel import Panel
from crowdtk.data.posterior import P
from crowdtk.numeric.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class LayeredDataset(Dataset):
    """The layers share their annotators, and their votes differ only in the label."""

    layers: tuple[Evidence, ...]

    @property
    def evidence(self) -> Evidence:
        """The only layer, or the first."""
        return self.layers[0]

    @property
    def panel(self) -> Panel:
        return self.evidence.panel

    def with_panel(self, panel: Panel) -> Self:
        layers = (
            replace(
                each,
                experts=panel.experts,
                groups=panel.groups,
                covers=panel.covers,
                anonymous=self.anonymous,
            )
            for each in self.layers
        )
        return replace(self, layers=tuple(layers))

    @property
    def label_names(self) -> tuple[str, ...]:
        return self.evidence.labels.types

    def fitted_layers(self) -> Iterator[Evidence]:
        """Each layer as a method is to see it."""
        return iter(self.layers)

    def unmatched_measurements(self) -> list[Measurement]:
        missing = []
        for layer in self.layers:
            if layer.matches is not None:
                group_of = layer.matches.group_of
                absent = (group_of >= 0) & ~np.isin(group_of, layer.matches.group)
                missing += [layer.measurements[index] for index in np.flatnonzero(absent)]
        return missing

    def answer_starts(self) -> Ints:
        """[answers + 1] The first vote of each answer."""
        votes = self.evidence.votes
        if self.corpus.tokens is None:
            return np.arange(len(votes) + 1)
        item, opens = self.corpus.item_of.take(votes.site), np.ones(len(votes), bool)
        opens[1:] = (item[1:] != item[:-1]) | (votes.annotator[1:] != votes.annotator[:-1])
        opens[1:] |= votes.site[1:] <= votes.site[:-1]  # a repeated answer starts over
        return np.append(np.flatnonzero(opens), len(votes))

    def answered(self) -> tuple[Ints, Ints]:
        votes = self.evidence.votes
        if self.corpus.tokens is None:
            return votes.site, votes.annotator
        first = self.answer_starts()[:-1]
        return self.corpus.item_of[votes.site[first]], votes.annotator[first]

    def _with_answers(self, keep: Bools) -> Self:
        votes = np.repeat(keep, np.diff(self.answer_starts()))
        layers = tuple(replace(each, votes=each.votes.where(votes)) for each in self.layers)
        return replace(self, layers=layers)

    def _with_items(self, items: Ints) -> Self:
        sites = self.corpus.sites_of(items)
        new_site = np.full(self.corpus.n_sites, -1, np.int32)
        new_site[sites] = np.arange(len(sites))
        layers = (
            replace(each, votes=replace(each.votes, site=new_site[each.votes.site]), matches=None)
            for each in self.layers
        )
        return replace(self, layers=tuple(layers))


@dataclass(frozen=True, eq=False)
class LayeredConsensus(Consensus, Generic[P]):
    """One posterior for each of the data set's layers."""

    dataset: LayeredDataset
    posteriors: tuple[P, ...]

    @property
    def posterior(self) -> P:
        """That of the only layer, or of the first."""
        return self.posteriors[0]

    @cached_property
    def site_confidence(self) -> Floats:
        """[sites] The probability of the chosen labels, over all layers; 0 where unknown."""
        confidence = np.ones(self.dataset.corpus.n_sites)
        for each in self.posteriors:
            confidence *= each.confidence * each.known
        return confidence

    @cached_property
    def known(self) -> Bools:
        return self._anywhere(self.posterior.known)

    @cached_property
    def confidence(self) -> Floats:
        """That of each item's least certain site."""
        corpus = self.dataset.corpus
        if corpus.tokens is None:
            return self.site_confidence
        confidence = np.ones(len(corpus))
        np.minimum.at(confidence, corpus.item_of, self.site_confidence)
        return confidence

    @cached_property
    def tied(self) -> Bools:
        return self._anywhere(*(each.tied for each in self.posteriors if each.tied is not None))

    @property
    def may_tie(self) -> bool:
        """Only votes tie, and not under every decoder."""
        has_votes = len(self.dataset.evidence.votes) > 0
        return has_votes and any(each.tied is not None for each in self.posteriors)

    def take(self, items: Ints) -> Self:
        sites = self.dataset.corpus.sites_of(items)
        posteriors = tuple(each.take(sites) for each in self.posteriors)
        shares = None if self.shares is None else self.shares[items]
        return replace(self, dataset=self.dataset.take(items), posteriors=posteriors, shares=shares)

    def _anywhere(self, *masks: Bools) -> Bools:
        """[items] Whether any of the masks holds at any of the item's sites."""
        found = np.zeros(len(self.dataset.corpus), bool)
        for sites in masks:
            found[self.dataset.corpus.item_of[sites]] = True
        return found
