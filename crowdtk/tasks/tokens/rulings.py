"""An expert's rulings: that a phrase always has one label, or is never a span.

A ruling is imposed on the consensus after the fit, and the report's page lists its mentions by the
same `reach`. Where every item has votes, nothing else changes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, TypeVar

import numpy as np

from crowdtk.config import Config
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence, Matches, Measurement
from crowdtk.data.labels import OUTSIDE, LabelSet, Spans
from crowdtk.data.layers import LayeredDataset
from crowdtk.data.posterior import Posterior
from crowdtk.metrics.marks import touching
from crowdtk.models.layered import FitByLayer, unmatched_notes, with_matches
from crowdtk.numeric.arrays import Bools, Ints, offsets, ranges, sums
from crowdtk.tasks.interface.fitting import Aggregation
from crowdtk.tasks.tokens.data import SequenceConsensus
from crowdtk.text.matching import Matcher, WordSettings

C = TypeVar("C", bound=SequenceConsensus)


@dataclass(frozen=True, eq=False)
class Reach:
    """The mentions that rulings settle, and the labels of the consensus that each replaces."""

    phrase: Ints  # [mentions]
    start: Ints
    end: Ints
    mention: Ints  # [replacements] ascending
    replaced: Ints  # an index into the consensus's labels


def reach(
    dataset: LayeredDataset, chosen: Spans, phrases: Sequence[str], words: WordSettings
) -> Reach:
    """A mention that is only part of a longer span is left alone, as is one that an expert saw.

    Any other gives up the spans within it. Where spans nest, it gives up only those on exactly its
    words, and it does so inside a longer span too. `chosen` is in ascending order.
    """
    corpus, labels = dataset.corpus, [Measurement("", "phrase", each, "") for each in phrases]
    group_of, group, start, end = Matcher(corpus, words).match(labels)
    first, last = np.searchsorted(group, [group_of, group_of + 1])
    phrase, match = np.repeat(np.arange(len(phrases)), last - first), ranges(first, last)
    start, end = start[match], end[match]

    mention, span = touching(start, end, chosen)
    is_exact = (chosen.start[span] == start[mention]) & (chosen.end[span] == end[mention])
    is_longer = (chosen.start[span] < start[mention]) | (chosen.end[span] > end[mention])
    seen = offsets(dataset.evidence.expert_sites(corpus.n_sites).astype(np.int8))
    is_free = (sums(mention, len(start), is_longer) == 0) | (
        sums(mention, len(start), is_exact) > 0
    )
    settled = is_free & (seen[end] == seen[start])
    goes = settled[mention] & (is_exact | (len(dataset.layers) == 1))
    renumbered = np.cumsum(settled) - 1
    return Reach(
        phrase[settled], start[settled], end[settled], renumbered[mention[goes]], span[goes]
    )


@dataclass(frozen=True)
class FitWithRulings:
    """Any method heeds rulings, since they are imposed on what it finds."""

    fit: FitByLayer

    def __call__(self, dataset: LayeredDataset, config: Config) -> Aggregation:
        if not (rulings := rulings_of(dataset)):
            return self.fit(dataset, config)
        words = config.section(WordSettings)
        whole = with_matches(dataset, words)
        result = self.fit(held_back(whole), config)
        consensus: Any = replace(result.consensus, dataset=whole)
        notes = (*unmatched_notes(whole), *(note for fit in result.fits for note in fit.notes))
        count = sum(each.is_ruling(dataset.panel.experts) for each in dataset.measurements)
        return Aggregation(imposed(consensus, rulings, words), result.fits, notes, count)


def rulings_of(dataset: Dataset) -> dict[str, str]:
    """Each ruled phrase with its label."""
    experts = dataset.panel.experts
    return {each.pattern: each.label for each in dataset.measurements if each.is_ruling(experts)}


def held_back(dataset: LayeredDataset) -> LayeredDataset:
    """Rulings inform a model only where nobody voted, so that it learns from a list of names.

    The data set has its matches. Where every mention has votes, the model meets no ruling at all.
    """
    experts, voted = dataset.panel.experts, dataset.evidence.voted(dataset.corpus.n_sites)

    def layer(evidence: Evidence) -> Evidence:
        if evidence.matches is None:
            return evidence
        group_of, group, start, end = evidence.matches
        is_other = np.array([not each.is_ruling(experts) for each in evidence.measurements])
        stays = np.isin(group, group_of[is_other]) | ~voted[start]
        keep = is_other | np.isin(group_of, group[~voted[start]])
        matches = Matches(group_of[keep], group[stays], start[stays], end[stays])
        kept = tuple(compress(evidence.measurements, keep))
        return replace(evidence, measurements=kept, matches=matches if kept else None)

    return replace(dataset, layers=tuple(map(layer, dataset.layers)))


def imposed(consensus: C, rulings: Mapping[str, str], words: WordSettings) -> C:
    """Where two rulings meet and spans do not nest, the longer phrase holds."""
    dataset, chosen = consensus.dataset, consensus.spans()[0]
    labels, found = (
        dataset.evidence.labels,
        reach(dataset, chosen, list(rulings), words),
    )
    layers = [_Layer(each, labels, dataset.corpus.opens) for each in consensus.posteriors]
    ruled, is_ruled = list(rulings.values()), np.zeros(dataset.corpus.n_sites, bool)
    settled = []
    for at in np.lexsort((found.start, found.start - found.end)).tolist():  # the longest first
        sites = slice(found.start[at], found.end[at])
        if layers[1:] or not is_ruled[sites].any():
            is_ruled[sites] = True
            settled.append(at)
    replaced = found.replaced[np.isin(found.mention, settled)]
    kept = Spans(*np.delete(np.array(chosen), replaced, axis=1))
    for layer in layers:
        layer.keep_only(kept, is_ruled)
    for at in settled:
        sites, label = slice(found.start[at], found.end[at]), ruled[found.phrase[at]]
        next((each for each in layers if each.is_free(sites)), layers[-1]).settle(sites, label)
    return type(consensus)(dataset, tuple(each.posterior() for each in layers))


class _Layer:
    """One layer's labels while rulings change them."""

    def __init__(self, before: Posterior, labels: LabelSet, opens: Bools) -> None:
        self.before, self.labels, self.opens = before, labels, opens
        self.spans = labels.spans(before.best, opens)
        self.best, self.is_settled = before.best.copy(), np.zeros(len(opens), bool)

    def keep_only(self, kept: Spans, is_ruled: Bools) -> None:
        """Clear the other spans that touch a ruled token."""
        stay, ruled = (
            set(zip(*np.array(kept).tolist(), strict=True)),
            offsets(is_ruled.astype(np.int8)),
        )
        touched = np.array(self.spans)[:, ruled[self.spans.end] > ruled[self.spans.start]]
        for start, end, kind in touched.T.tolist():
            if (start, end, kind) not in stay:
                self.settle(slice(start, end), OUTSIDE)

    def is_free(self, sites: slice) -> bool:
        return not self.best[sites].any()

    def settle(self, sites: slice, label: str) -> None:
        labels, self.is_settled[sites] = self.labels, True
        if labels.has_spans and label != OUTSIDE:
            kind = labels.types.index(label)
            self.best[sites], self.best[sites.start] = labels.inside_of[kind], labels.begin_of[kind]
        else:
            self.best[sites] = labels.ids[label]

    def posterior(self) -> Posterior:
        before, settled = self.before, self.is_settled
        marginals, confidence = before.marginals.copy(), np.ones(len(settled))
        marginals[settled] = self.best[settled, None] == np.arange(marginals.shape[1])
        if before.span_confidence is not None:
            confidence[self.spans.start] = before.span_confidence
        confidence[settled] = 1
        of_spans = confidence[self.labels.spans(self.best, self.opens).start]
        tied = None if before.tied is None else before.tied & ~settled
        return Posterior(marginals, self.best, before.known | settled, tied, of_spans)
