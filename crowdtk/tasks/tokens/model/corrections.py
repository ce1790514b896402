"""An expert's corrections, carried over to the other places where the crowd made the same mistake.

A crowd that is unanimous and wrong outweighs any text prior, so training on the expert's sentences
is not enough. Wherever the expert and the crowd's vote differ, the stretch that their spans cover
is a *case*: those words, with the crowd's labels. If the expert gives a case one new reading most
of the times that they meet it, that reading is imposed on all its other occurrences.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.labels import LabelSet
from crowdtk.numeric.arrays import Bools, Ints, offsets

STRENGTH = 40.0  # log odds: beyond any crowd's, and short of what an expert says outright


@dataclass(frozen=True, eq=False)
class Corrections:
    """The cases end to end, shortest first, so that a longer one overrules those within it."""

    starts: Ints  # [cases + 1]
    words: tuple[str, ...]  # [tokens]
    voted: Ints  # [tokens] the crowd's labels
    corrected: Ints  # [tokens]
    strength: float = STRENGTH

    def places(self, corpus: Corpus, labels: LabelSet, vote: Ints) -> tuple[Ints, Ints]:
        """The sites that the cases meet, given the crowd's `vote`, and the label that each gets."""
        assert corpus.tokens is not None
        finder = _Finder(corpus, labels, vote)
        ids = {word: index for index, word in enumerate(corpus.tokens.words)}
        word = np.array([ids.get(each, -1) for each in self.words], np.int64)
        codes, imposed = word * len(labels) + self.voted, np.full(corpus.n_sites, -1)
        for start, end in pairwise(self.starts.tolist()):
            imposed[finder.occurrences(codes[start:end])] = self.corrected[start:end]
        sites = np.flatnonzero(imposed >= 0)
        return sites, imposed[sites]


def learn_corrections(
    corpus: Corpus, labels: LabelSet, vote: Ints, expert: Ints, checked: Bools
) -> Corrections | None:
    """From the crowd's `vote`, and the `expert`'s labels at the sites that are `checked`.

    The items may have been picked for being wrong, which hides the places where the expert would
    have agreed. So a case must also turn up about as often as if it were always wrong.
    """
    assert corpus.tokens is not None
    finder = _Finder(corpus, labels, vote)
    joined = labels.continues[vote] | (checked & labels.continues[expert])
    stretch, bounds = np.cumsum(~joined) - 1, np.append(np.flatnonzero(~joined), corpus.n_sites)
    disputed = [
        slice(*bounds[at : at + 2]) for at in np.unique(stretch[checked & (vote != expert)])
    ]
    cases = {tuple(finder.code[sites].tolist()): sites for sites in disputed}
    kept = []
    for sites in cases.values():
        places = finder.occurrences(finder.code[sites])
        seen = places[checked[places].all(axis=1)]
        chances = max(len(seen), checked.mean() * len(places))
        voted = tuple(vote[sites].tolist())
        for reading, count in Counter(map(tuple, expert[seen].tolist())).most_common(1):
            if 2 * count > chances and reading != voted:
                words = tuple(corpus.tokens.words[each] for each in corpus.tokens.word[sites])
                kept.append((len(words), words, voted, reading))
    if not kept:
        return None
    lengths, spelled, given, readings = zip(*sorted(kept), strict=True)
    every_word = tuple(word for case in spelled for word in case)
    starts = offsets(np.array(lengths))
    return Corrections(starts, every_word, np.concatenate(given), np.concatenate(readings))


class _Finder:
    """Finds the places that have given words, with given labels from the crowd."""

    def __init__(self, corpus: Corpus, labels: LabelSet, vote: Ints) -> None:
        assert corpus.tokens is not None
        self.code = corpus.tokens.word.astype(np.int64) * len(labels) + vote
        self.continues, self.item_of = np.append(labels.continues[vote], False), corpus.item_of
        self.order = np.argsort(self.code, kind="stable")
        self.sorted_code = self.code[self.order]

    def occurrences(self, codes: Ints) -> Ints:
        """[occurrences, tokens] The sites of each."""
        low, high = np.searchsorted(self.sorted_code, [codes, codes + 1])
        rarest = int(np.argmin(high - low))
        first = self.order[low[rarest] : high[rarest]] - rarest
        first = first[(first >= 0) & (first + len(codes) <= len(self.code))]
        places = first[:, None] + np.arange(len(codes))
        same = (self.code[places] == codes).all(axis=1) & ~self.continues[first + len(codes)]
        found: Ints = places[same & (self.item_of[first] == self.item_of[places[:, -1]])]
        return found
