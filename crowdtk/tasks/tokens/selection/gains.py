"""What an answer gains on its own tokens, and on the other mentions of their words.

A case is a word together with the tag that the consensus gives it. A crowd that gets a case wrong
tends to do so everywhere, so an answer about it gains the errors that all its occurrences share.
"""

from collections import Counter
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.labels import OUTSIDE
from crowdtk.models.queries import Candidates, Queries
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct, offsets, ranges, sums
from crowdtk.numeric.parallel import shards
from crowdtk.tasks.classes.selection.gains import LabelGains
from crowdtk.tasks.classes.selection.uncertainty import LabelUncertainty
from crowdtk.tasks.interface.fitting import Aggregation

_NEGLIGIBLE = 0.05  # a token is skipped below this share of the largest error in its item
_SHARD_SITES = 1 << 20
_LEAST_SHARED_ERROR = 0.02  # a case with less, such as the word `the`, is not worth asking about
_ERROR_FLOOR = 1e-4  # it keeps the logarithm of an error finite
_MOST_PARTS = 0.3  # a phrase is not offered if more of its mentions are parts of longer spans


class SequenceGains(LabelGains):
    def __init__(self, queries: Queries, result: Aggregation) -> None:
        super().__init__(queries, result)
        cells = sum(self._doubtful(each).sum() * each.marginals.shape[1] for each in self.layers)
        self.cells_per_item = max(int(cells) // max(len(self.corpus), 1), 1)

    @cached_property
    def shared(self) -> csr_array | None:
        queries, best, tokens = self.queries, self.consensus.posterior.best, self.corpus.tokens
        if tokens is None:
            return None
        cases, case = distinct(tokens.word.astype(np.int64) * (best.max(initial=0) + 1) + best)
        shape, occurrences = (len(queries), len(cases)), sums(case, len(cases))
        # The geometric mean is what all occurrences share. One hard sentence hardly moves it.
        shared = np.exp(
            sums(case, len(cases), np.log(self.site_errors + _ERROR_FLOOR)) / occurrences
        )
        systematic = np.where(shared > _LEAST_SHARED_ERROR, shared, 0)
        stakes = csr_array(shape)
        if "measurements" in queries.config.method_for(queries.dataset.task).uses:
            elsewhere = (occurrences - 1) * systematic
            sites = np.flatnonzero(elsewhere[case])
            shown = self.corpus.item_of[sites], case[sites]
            stakes = csr_array((np.ones(len(sites)), shown), shape)
            stakes.data = elsewhere[stakes.indices]  # once, however often the item repeats it
        if queries.patterns:
            phrase, start, end = self._answerable_mentions()
            query = np.repeat(phrase + queries.first_pattern, end - start)
            covered = case[ranges(start, end)]
            priority = systematic[covered] / (1 + self.answers[query]) ** 2
            stakes = stakes + csr_array((priority, (query, covered)), shape)
        return stakes

    def _answerable_mentions(self) -> tuple[Ints, Ints, Ints]:
        """Each one's phrase, start and end, less the phrases that are often part of a longer span.

        Nobody can label `Cup` well: a type misleads where it stands alone; O cuts up `World Cup`.
        """
        _, phrase, start, end = self.queries.mentions
        labels, best = self.consensus.dataset.evidence.labels, self.consensus.posterior.best
        continues, size = np.append(labels.continues[best], False), len(self.queries.patterns)
        parts = sums(phrase, size, continues[start] | continues[end])
        keep = (parts <= _MOST_PARTS * sums(phrase, size))[phrase]
        return phrase[keep], start[keep], end[keep]

    def _on_items(self, layer: LabelUncertainty, pairs: Candidates) -> Floats:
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

    def _doubtful(self, layer: LabelUncertainty) -> Bools:
        worst = np.zeros(len(self.corpus))
        np.maximum.at(worst, self.corpus.item_of, layer.errors)
        doubtful: Bools = layer.errors >= _NEGLIGIBLE * worst[self.corpus.item_of]
        return doubtful

    def _commonest_label(self, sites: Ints) -> str:
        dataset, best = self.consensus.dataset, self.consensus.posterior.best[sites]
        kinds: Counter[int] = Counter(dataset.evidence.labels.type_of[best].tolist())
        return (*dataset.label_names, OUTSIDE)[max(sorted(kinds), key=kinds.__getitem__)]
