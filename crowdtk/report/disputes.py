"""The phrases on which annotators disagree most, which show where the guidelines are unclear."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.metrics.annotators import DECIMALS
from crowdtk.metrics.marks import MarkVotes, has_spans
from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.report.document_words import word_mentions
from crowdtk.report.examples import quotation, text_of
from crowdtk.tasks import RATINGS

_LEAST_WORD_SCORE = 2.0  # standard errors; in a document, any word may sit in a dispute by chance


class Dispute(NamedTuple):
    phrase: str  # whole, however long
    start: Ints  # [mentions] in sites
    end: Ints
    finding: dict[str, Any]


class _Units(NamedTuple):
    """The things voted on: items, tokens or ranges of tokens."""

    start: Ints
    end: Ints
    votes: csr_array  # [units, labels + 1] the last column counts "did not mark this"
    voters: Floats
    disagreement: Floats  # the share of pairs of voters who differ; for ratings, by how much


class _Mentions(NamedTuple):
    phrases: Sequence[str]
    phrase: Ints
    unit: Ints


def disputed_phrases(dataset: Dataset, mark_votes: MarkVotes | None, most: int) -> list[Dispute]:
    """Rank phrases by how surely the disagreement on them exceeds the average.

    A phrase is a marked span's text, a tagged token, or a word of a classified document.
    """
    corpus = dataset.corpus
    if mark_votes is not None and has_spans(dataset):
        units, mentions = _marked_phrases(dataset, mark_votes)
    else:
        units, mentions = _sites(dataset, mark_votes), _words(corpus)
    weight = np.maximum(units.voters - 1, 0)  # second opinions
    counted = weight[mentions.unit] > 0
    phrase, unit, size = mentions.phrase[counted], mentions.unit[counted], len(mentions.phrases)
    if not len(unit) or not units.disagreement.any():
        return []
    count = sums(phrase, size)
    opinions = sums(phrase, size, weight[unit])
    mean = sums(phrase, size, (weight * units.disagreement)[unit]) / np.maximum(opinions, 1)
    excess = units.disagreement - np.average(units.disagreement, weights=weight)
    spread = np.sqrt(np.mean((weight * excess**2)[weight > 0])).round(9) or 1
    score = sums(phrase, size, (weight * excess)[unit]) / np.sqrt(np.maximum(opinions, 1))
    score = (score / spread).round(6)
    least = 0 if dataset.task.is_sequence else _LEAST_WORD_SCORE
    listed = (count > 0) & (score >= least) & (dataset.task.is_sequence | (count > 2))
    top = sorted(np.flatnonzero(listed).tolist(), key=lambda at: (-score[at], mentions.phrases[at]))
    incidence = csr_array((np.ones(len(unit)), (phrase, unit)), (size, len(units.voters)))
    votes = (incidence[top[:most]] @ units.votes).toarray().astype(np.int64)
    names = [*dataset.label_names, None]
    disputes = []
    for index, row in zip(top, votes, strict=False):
        ranked = np.argsort(-row, kind="stable")[: np.count_nonzero(row)]
        finding = {
            "phrase": quotation(mentions.phrases[index]),
            "mentions": int(count[index]),
            "disagreement": round(float(mean[index]), DECIMALS),
            "votes": [{"label": names[label], "count": int(row[label])} for label in ranked],
        }
        own = unit[phrase == index]
        disputes.append(Dispute(mentions.phrases[index], units.start[own], units.end[own], finding))
    return disputes


def _marked_phrases(dataset: Dataset, mark_votes: MarkVotes) -> tuple[_Units, _Mentions]:
    spans, votes, n_types = mark_votes.candidates, mark_votes.votes, len(dataset.label_names)
    opens = (np.diff(spans.start, prepend=-1) != 0) | (np.diff(spans.end, prepend=-1) != 0)
    place, size = np.cumsum(opens) - 1, int(opens.sum())
    voters = np.zeros(size)  # Annotators who cover only some types vote on fewer candidates.
    np.maximum.at(voters, place, sums(votes.site, len(opens)))
    marks = sums(votes.site, len(opens), votes.label)
    unmarked = np.maximum(voters - sums(place, size, marks), 0)
    cells = np.append(place, np.arange(size)), np.append(spans.type, np.full(size, n_types))
    table = csr_array((np.append(marks, unmarked), cells), (size, n_types + 1))
    start, end = spans.start[opens], spans.end[opens]
    bounds = zip(start.tolist(), end.tolist(), strict=True)
    phrases, phrase = _folded([text_of(dataset.corpus, *each) for each in bounds])
    units = _Units(start, end, table, voters, _clash_rate(table))
    return units, _Mentions(phrases, phrase, np.arange(size))


def _sites(dataset: Dataset, mark_votes: MarkVotes | None) -> _Units:
    votes = dataset.layers[0].votes
    shape = (dataset.corpus.n_sites, len(dataset.label_names) + 1)
    voters, site = sums(votes.site, shape[0]), np.arange(shape[0])
    if mark_votes is None:
        table = csr_array((np.ones(len(votes)), (votes.site, votes.label)), shape)
        if dataset.task is RATINGS:
            return _Units(
                site, site + 1, table, voters, _spread(table, dataset.layers[0].labels.values)
            )
        return _Units(site, site + 1, table, voters, _clash_rate(table))
    item, _, choice = mark_votes.candidates
    yes = sums(mark_votes.votes.site, len(item), mark_votes.votes.label)
    clashes = _clash_rate(csr_array(np.column_stack([yes, voters[item] - yes])))
    worst = np.zeros(shape[0])  # an item is as disputed as its most disputed choice
    np.maximum.at(worst, item, clashes)
    return _Units(site, site + 1, csr_array((yes, (item, choice)), shape), voters, worst)


def _words(corpus: Corpus) -> _Mentions:
    if corpus.tokens is not None:
        phrases, phrase = _folded(corpus.tokens.words)
        return _Mentions(phrases, phrase[corpus.tokens.word], np.arange(corpus.n_sites))
    if corpus.texts is None:
        return _Mentions([], *np.zeros((2, 0), np.int64))
    words, word, item = word_mentions(corpus)
    phrases, phrase = _folded(words)
    return _Mentions(phrases, *np.divmod(np.unique(phrase[word] * len(corpus) + item), len(corpus)))


def _folded(texts: Sequence[str]) -> tuple[list[str], Ints]:
    """The texts that differ in more than letter case, and each one's index among them."""
    spelling: dict[str, str] = {}
    for text, _ in Counter(texts).most_common():
        spelling.setdefault(text.casefold(), text)
    index = {folded: at for at, folded in enumerate(spelling)}
    return list(spelling.values()), np.array([index[text.casefold()] for text in texts], np.int64)


def _clash_rate(votes: csr_array) -> Floats:
    total = votes.sum(axis=1)
    rate: Floats = (total**2 - (votes * votes).sum(axis=1)) / np.maximum(total * (total - 1), 1)
    return rate


def _spread(votes: csr_array, values: Sequence[float]) -> Floats:
    """The root mean squared difference between two ratings, as a share of the scale."""
    scale = np.append(np.subtract(values, values[0]) / (values[-1] - values[0] or 1), 0)
    count = votes.sum(axis=1)
    squares = 2 * (count * (votes @ scale**2) - (votes @ scale) ** 2).round(9)
    spread: Floats = np.sqrt(np.maximum(squares, 0) / np.maximum(count * (count - 1), 1))
    return spread
