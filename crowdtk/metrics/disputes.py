"""The phrases on which annotators disagree most, which show where the guidelines are unclear."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.corpus import Corpus
from crowdtk.metrics.figures import Measure
from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.text.document_words import word_mentions

CLASHES = Measure("disagreement", "pairs who disagree", "share")
_LEAST_WORD_SCORE = 2.0  # standard errors; in a document, any word may sit in a dispute by chance
_LEAST_WORD_MENTIONS = 3


class Dispute(NamedTuple):
    phrase: str
    start: Ints  # [mentions] in sites
    end: Ints
    measure: Measure
    disagreement: float
    votes: Sequence[tuple[int, float]]  # each label's, the most first; the last label is "none"


class Units(NamedTuple):
    """The things voted on: items, tokens or ranges of tokens."""

    start: Ints
    end: Ints
    votes: csr_array  # [units, labels + 1] the last column counts "did not mark this"
    voters: Floats
    disagreement: Floats
    measure: Measure = CLASHES


class Phrases(NamedTuple):
    """The texts that differ in more than letter case, and for each mention its text and unit."""

    texts: Sequence[str]
    text: Ints
    unit: Ints
    are_incidental: bool = False  # each is one of many words of its unit

    @classmethod
    def of(cls, texts: Sequence[str], text: Ints, unit: Ints) -> "Phrases":
        spelling: dict[str, str] = {}
        for each, _ in Counter(texts).most_common():
            spelling.setdefault(each.casefold(), each)
        index = {folded: at for at, folded in enumerate(spelling)}
        folded = np.array([index[each.casefold()] for each in texts], np.int64)
        return cls(list(spelling.values()), folded[text], unit)

    @classmethod
    def of_sites(cls, corpus: Corpus) -> "Phrases":
        """Each token, or else the words of each item's text."""
        if corpus.tokens is not None:
            return cls.of(corpus.tokens.words, corpus.tokens.word, np.arange(corpus.n_sites))
        if corpus.texts is None:
            return cls([], *np.zeros((2, 0), np.int64))
        texts, word, item, _ = cls.of(*word_mentions(corpus))
        word, item = np.divmod(np.unique(word * len(corpus) + item), len(corpus))
        return cls(texts, word, item, are_incidental=True)


def ranked_disputes(units: Units, phrases: Phrases, most: int) -> list[Dispute]:
    """Rank phrases by how surely the disagreement on them exceeds the average."""
    weight = np.maximum(units.voters - 1, 0)  # second opinions
    counted = weight[phrases.unit] > 0
    phrase, unit, size = phrases.text[counted], phrases.unit[counted], len(phrases.texts)
    if not len(unit) or not units.disagreement.any():
        return []
    count, opinions = sums(phrase, size), np.maximum(sums(phrase, size, weight[unit]), 1)
    mean = sums(phrase, size, (weight * units.disagreement)[unit]) / opinions
    excess = units.disagreement - np.average(units.disagreement, weights=weight)
    spread = np.sqrt(np.mean((weight * excess**2)[weight > 0])).round(9) or 1
    score = (sums(phrase, size, (weight * excess)[unit]) / np.sqrt(opinions) / spread).round(6)
    listed = (count > 0) & (score >= 0)
    if phrases.are_incidental:
        listed = (count >= _LEAST_WORD_MENTIONS) & (score >= _LEAST_WORD_SCORE)
    top = sorted(np.flatnonzero(listed).tolist(), key=lambda at: (-score[at], phrases.texts[at]))
    incidence = csr_array((np.ones(len(unit)), (phrase, unit)), (size, len(units.voters)))
    disputes = []
    for index, row in zip(top, (incidence[top[:most]] @ units.votes).toarray(), strict=False):
        own, labels = unit[phrase == index], np.argsort(-row, kind="stable")
        votes = [(label, row[label].item()) for label in labels[: np.count_nonzero(row)].tolist()]
        place = phrases.texts[index], units.start[own], units.end[own]
        disputes.append(Dispute(*place, units.measure, float(mean[index]), votes))
    return disputes


def clash_rate(votes: csr_array) -> Floats:
    """[units] The share of pairs of voters who differ, from each label's votes."""
    total = votes.sum(axis=1)
    clashes = total**2 - (votes * votes).sum(axis=1)
    rate: Floats = np.minimum(clashes / np.maximum(total * (total - 1), 1), 1) * (total > 1)
    return rate
