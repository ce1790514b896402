"""A crowd's tags, and the consensus on them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.consensus import DECIMALS, rounded
from crowdtk.data.labels import Spans
from crowdtk.data.layers import LayeredConsensus, LayeredDataset
from crowdtk.data.posterior import Posterior
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.numeric.intervals import best_intervals
from crowdtk.tasks.tokens import TOKENS
from crowdtk.tasks.tokens.answer import Tags

_CERTAIN = 1 - 1e-6


class TokenDataset(LayeredDataset):
    task = TOKENS

    def answers(self) -> Iterator[Answer]:
        corpus, votes = self.corpus, self.evidence.votes
        assert corpus.tokens is not None
        tags = self.evidence.labels.spell(votes.label, votes.opens(corpus))
        rows = zip(
            self.answered()[0].tolist(), pairwise(self.answer_starts().tolist()), strict=True
        )
        for answer, (item, (first, last)) in zip(self.blank_answers(), rows, strict=True):
            answer.tokens = corpus.tokens.of_item(item)
            positions = (votes.site[first:last] - corpus.starts[item]).tolist()
            seen = dict(zip(positions, tags[first:last], strict=True))
            answer.value = Tags([seen.get(position) for position in range(len(answer.tokens))])
            yield answer


class SequenceConsensus(LayeredConsensus[Posterior]):
    """Labels on tokens, which may spell spans."""

    def spans(self) -> tuple[Spans, Floats]:
        """The chosen spans of all layers, in sites and in order, and their confidences."""
        found, confidences = [], []
        for layer, each in zip(self.dataset.layers, self.posteriors, strict=True):
            found.append(np.array(layer.labels.spans(each.best, self.dataset.corpus.opens)))
            confidences.append(
                np.zeros(0) if each.span_confidence is None else each.span_confidence
            )
        spans, confidence = np.hstack(found), np.concatenate(confidences)
        if len(found) > 1:
            kept = _one_of_each_type(Spans(*spans), confidence, self.dataset.corpus.n_sites)
            kept = kept[np.lexsort(spans[::-1, kept])]
            spans, confidence = spans[:, kept], confidence[kept]
        return Spans(*spans), confidence

    def take(self, items: Ints) -> Self:
        corpus, posteriors = self.dataset.corpus, list[Any]()
        sites = corpus.sites_of(items)
        for layer, each in zip(self.dataset.layers, self.posteriors, strict=True):
            start = layer.labels.spans(each.best, corpus.opens).start
            posteriors.append(each.take(sites, np.isin(corpus.item_of[start], items)))
        return replace(self, dataset=self.dataset.take(items), posteriors=tuple(posteriors))


class TokenConsensus(SequenceConsensus):
    def answers(self) -> Iterator[Answer]:
        corpus, labels, posterior = (
            self.dataset.corpus,
            self.dataset.evidence.labels,
            self.posterior,
        )
        assert corpus.tokens is not None
        tags: list[str | None] = [None] * corpus.n_sites
        if len(labels):
            tags[:] = labels.spell(posterior.best, corpus.opens)
        if not labels.has_spans:  # among spans, an unknown token is O at confidence 0
            for site in np.flatnonzero(~posterior.known).tolist():
                tags[site] = None
        spans, span_confidence = self.spans()
        words = np.array(corpus.tokens.words, object)[corpus.tokens.word]
        confidences, of_spans = self.site_confidence.round(DECIMALS), rounded(span_confidence)
        sites = pairwise(corpus.starts.tolist())
        own_spans = pairwise(np.searchsorted(spans.start, corpus.starts).tolist())
        rows = zip(self.blank_answers(), sites, own_spans, strict=True)
        for answer, (start, end), (first, last) in rows:
            answer.tokens = words[start:end].tolist()
            answer.value = Tags(
                tags[start:end],
                confidences[start:end].tolist(),
                of_spans[first:last] if labels.has_spans else None,
            )
            yield answer


def _one_of_each_type(spans: Spans, confidence: Floats, n_sites: int) -> Ints:
    """Two layers can each hold a variant of one span: keep the likelier where a type overlaps.

    A span that is certain, as an expert's is, is no variant of another.
    """
    apart, is_certain = spans.type * n_sites, confidence > _CERTAIN
    scores = np.where(is_certain, 0, 1 + confidence)
    kept = np.flatnonzero(best_intervals(spans.start + apart, spans.end + apart, scores))
    kept = np.append(np.flatnonzero(is_certain), kept)
    return kept[np.unique(np.array(spans)[:, kept], axis=1, return_index=True)[1]]
