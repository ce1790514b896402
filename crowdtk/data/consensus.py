"""A data set's posteriors, read item by item."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from crowdtk.data.answers import Answer, Labelling, Span
from crowdtk.data.dataset import Dataset
from crowdtk.data.labels import Spans
from crowdtk.data.posterior import Posterior
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.numeric.intervals import best_intervals
from crowdtk.tasks import CHOICES, CLASSES, RATINGS, SPANS, TOKENS
from crowdtk.tasks.choices.answer import Choices
from crowdtk.tasks.classes.answer import Label
from crowdtk.tasks.ratings.answer import Rating
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.tasks.tokens.answer import Tags

DECIMALS = 6  # of every probability and rating that is written


@dataclass(frozen=True, eq=False)
class Consensus:
    """One posterior for each of the data set's layers."""

    dataset: Dataset
    posteriors: tuple[Posterior, ...]

    @cached_property
    def site_confidence(self) -> Floats:
        """[sites] The probability of the chosen labels, over all layers; 0 where unknown."""
        confidence = np.ones(self.dataset.corpus.n_sites)
        for each in self.posteriors:
            if each.confidence is not None:
                confidence *= each.confidence
            elif each.marginals.size:
                confidence *= each.marginals[np.arange(len(each.best)), each.best]
            confidence *= each.known
        return confidence

    @cached_property
    def confidence(self) -> Floats:
        """[items] The confidence of each item's least certain site."""
        corpus = self.dataset.corpus
        if corpus.tokens is None:
            return self.site_confidence
        confidence = np.ones(len(corpus))
        np.minimum.at(confidence, corpus.item_of, self.site_confidence)
        return confidence

    @cached_property
    def tied(self) -> Bools:
        """[items] Whether a tie-break decided any of the item."""
        tied = np.zeros(len(self.dataset.corpus), bool)
        for each in self.posteriors:
            if each.tied is not None:
                tied[self.dataset.corpus.item_of[each.tied]] = True
        return tied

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

    def take(self, items: Ints) -> "Consensus":
        """The consensus on those items alone, which must be in ascending order."""
        corpus, posteriors = self.dataset.corpus, []
        sites = corpus.sites_of(items)
        for layer, each in zip(self.dataset.layers, self.posteriors, strict=True):
            spans = None
            if each.span_confidence is not None:
                start = layer.labels.spans(each.best, corpus.opens).start
                spans = np.isin(corpus.item_of[start], items)
            posteriors.append(each.take(sites, spans))
        return Consensus(self.dataset.take(items), tuple(posteriors))

    def labelling(self) -> Labelling:
        """All the answers at once, to be scored. Classes' probabilities are views, not dicts."""
        dataset, answers = self.dataset, list(self._answers(copy=False))
        return Labelling(dataset.task, answers, dataset.has_ids, dataset.question)

    def answers(self) -> Iterator[Answer]:
        """One answer an item, in input order."""
        return self._answers(copy=True)

    def _answers(self, copy: bool) -> Iterator[Answer]:
        corpus = self.dataset.corpus
        fill: Callable[[Iterator[Answer]], Iterator[Answer]] = {
            CLASSES: lambda answers: self._classes(answers, copy),
            CHOICES: self._choices,
            RATINGS: self._ratings,
            TOKENS: self._tokens,
            SPANS: self._spans,
        }[self.dataset.task]
        texts = corpus.texts or [None] * len(corpus)
        rows = zip(corpus.ids, texts, _rounded(self.confidence), self.tied.tolist(), strict=True)
        question, kept = self.dataset.question, self.dataset.kept_fields
        return fill(
            Answer(
                item,
                text=text,
                confidence=confidence,
                tied=tied,
                question=question,
                kept=kept(item),
            )
            for item, text, confidence, tied in rows
        )

    def _classes(self, answers: Iterator[Answer], copy: bool) -> Iterator[Answer]:
        labels, (posterior,) = self.dataset.layers[0].labels, self.posteriors
        rows = zip(posterior.marginals, posterior.best, posterior.known, strict=True)
        for answer, (marginals, best, known) in zip(answers, rows, strict=True):
            probabilities: Mapping[str, float]
            if copy:
                probabilities = dict(zip(labels.names, _rounded(marginals), strict=True))
            else:
                probabilities = _Probabilities(labels.ids, marginals)
            answer.value = Label(labels.names[best] if known else None, probabilities)
            yield answer

    def _choices(self, answers: Iterator[Answer]) -> Iterator[Answer]:
        layers = list(zip(self.dataset.choices, self.posteriors, strict=False))
        for item, answer in enumerate(answers):
            chosen = None
            if any(each.known[item] for each in self.posteriors):
                chosen = [name for name, each in layers if each.best[item]]
            probabilities = {
                name: round(float(each.marginals[item, 1]), DECIMALS) for name, each in layers
            }
            answer.value = Choices(chosen, probabilities)
            yield answer

    def _ratings(self, answers: Iterator[Answer]) -> Iterator[Answer]:
        grades, (posterior,) = self.dataset.label_names, self.posteriors
        if posterior.value is None or posterior.interval is None:  # nobody rated anything
            yield from answers
            return
        lows, highs = map(_rounded, posterior.interval.T)
        rows = zip(posterior.best.tolist(), _rounded(posterior.value), lows, highs, strict=True)
        for answer, known, (best, value, low, high) in zip(
            answers, posterior.known, rows, strict=True
        ):
            if known:
                answer.value = Rating(grades[best], value, (low, high))
            yield answer

    def _tokens(self, answers: Iterator[Answer]) -> Iterator[Answer]:
        corpus, labels = self.dataset.corpus, self.dataset.layers[0].labels
        assert corpus.tokens is not None
        posterior = self.posteriors[0]
        tags: list[str | None] = [None] * corpus.n_sites
        if len(labels):
            tags[:] = labels.spell(posterior.best, corpus.opens)
        if not labels.has_spans:  # among spans, an unknown token is O at confidence 0
            for site in np.flatnonzero(~posterior.known).tolist():
                tags[site] = None
        spans, span_confidence = self.spans()
        words = np.array(corpus.tokens.words, object)[corpus.tokens.word]
        confidences, of_spans = self.site_confidence.round(DECIMALS), _rounded(span_confidence)
        sites = pairwise(corpus.starts.tolist())
        own_spans = pairwise(np.searchsorted(spans.start, corpus.starts).tolist())
        for answer, (start, end), (first, last) in zip(answers, sites, own_spans, strict=True):
            answer.tokens = words[start:end].tolist()
            own = of_spans[first:last] if labels.has_spans else None
            answer.value = Tags(tags[start:end], confidences[start:end].tolist(), own)
            yield answer

    def _spans(self, answers: Iterator[Answer]) -> Iterator[Answer]:
        corpus, names = self.dataset.corpus, self.dataset.label_names
        assert corpus.tokens is not None
        assert corpus.tokens.offsets is not None
        spans, confidence = self.spans()
        start = corpus.tokens.offsets[spans.start, 0].tolist()
        end = corpus.tokens.offsets[spans.end - 1, 1].tolist()
        kinds = [names[kind] for kind in spans.type.tolist()]
        found = list(map(Span, start, end, kinds, _rounded(confidence)))
        bounds = pairwise(np.searchsorted(spans.start, corpus.starts).tolist())
        for answer, (first, last) in zip(answers, bounds, strict=True):
            answer.value = TextSpans(found[first:last])
            yield answer


@dataclass(frozen=True, eq=False, slots=True)
class _Probabilities(Mapping[str, float]):
    """A row of marginals by label. With many classes, a dict for each item would fill memory."""

    ids: Mapping[str, int]
    row: Floats

    def __getitem__(self, label: str) -> float:
        return round(float(self.row[self.ids[label]]), DECIMALS)

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __len__(self) -> int:
        return len(self.ids)


def _one_of_each_type(spans: Spans, confidence: Floats, n_sites: int) -> Ints:
    """Two layers can each hold a variant of one span: keep the likelier where a type overlaps."""
    apart = spans.type * n_sites
    return np.flatnonzero(best_intervals(spans.start + apart, spans.end + apart, 1 + confidence))


def _rounded(numbers: Floats) -> list[float]:
    rounded: list[float] = numbers.astype(np.float64).round(DECIMALS).tolist()
    return rounded
