"""Agreement on unordered labels: raw agreement, alpha, the kappas and span F1.

Observed and expected disagreement are found for every label against the rest, and their sums give
the usual figure over all labels. That form also covers a site with several labels, as with choices
and nested spans. Among spans, a token's label is its type or O.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Votes
from crowdtk.metrics.agreement.bootstrap import Bootstrap, by_label_and_overall, coefficient
from crowdtk.metrics.marks import MarkVotes, has_spans
from crowdtk.numeric.arrays import Floats, Ints, ranges, sums
from crowdtk.tasks import CHOICES


@dataclass(frozen=True, eq=False)
class Codings:
    """Which labels each vote gave to its site."""

    votes: Votes
    gave: csr_array  # [votes, labels] of ones
    item: Ints  # [sites]
    size: Floats  # [sites] how many sites each stands for

    @classmethod
    def of_sites(cls, dataset: Dataset) -> "Codings":
        size = _stretches(dataset)
        firsts = dataset.keep_votes(size[dataset.layers[0].votes.site] > 0)
        return cls(firsts.layers[0].votes, _labels_given(firsts), dataset.corpus.item_of, size)

    @classmethod
    def of_spans(cls, dataset: Dataset, mark_votes: MarkVotes) -> "Codings":
        """Each distinct span is a site, to which those who marked it gave its type."""
        votes, spans = mark_votes.votes, mark_votes.candidates
        yes = np.flatnonzero(votes.label)
        gave = _ones(yes, spans.type[votes.site[yes]], (len(votes), len(dataset.label_names)))
        return cls(votes, gave, dataset.corpus.item_of[spans.start], np.ones(len(spans.start)))

    @cached_property
    def voters(self) -> Floats:
        """[sites]"""
        return sums(self.votes.site, len(self.item))

    @cached_property
    def _tally(self) -> tuple[Ints, Ints, Floats, Floats]:
        """For each label given on a site with two votes or more: site, label, votes and clashes.

        Clashes are the pairs of which only one gave the label, over the site's voters less one.
        """
        site, shared = self.votes.site, np.flatnonzero(self.voters > 1)
        by_site = _ones(site, np.arange(len(site)), (len(self.item), len(site)))
        counts = (by_site @ self.gave)[shared]
        site, count = np.repeat(shared, np.diff(counts.indptr)), counts.data.astype(np.float64)
        voters = self.voters[site]
        return site, counts.indices, count, count * (voters - count) / (voters - 1)

    def among_all(self, bootstrap: Bootstrap) -> dict[str, Floats]:
        """[draws, labels + 1] each: the coefficients over every site with two votes or more."""
        site, label, count, clashes = self._tally
        shared, voters = self.voters > 1, self.voters[site]

        def total(values: Floats) -> Floats:
            weights = self.size[site] * values
            return bootstrap.totals(self.item[site], label, self.gave.shape[1], weights)

        sites = bootstrap.total(self.item[shared], self.size[shared])
        votes = bootstrap.total(self.item[shared], (self.size * self.voters)[shared])
        given, observed, share = total(count), total(clashes), total(count / voters) / sites
        return {
            "raw_agreement": by_label_and_overall(observed, given),
            "alpha": by_label_and_overall(observed, given * (votes - given) / (votes - 1)),
            "fleiss_kappa": by_label_and_overall(
                total(clashes / voters) / sites, share * (1 - share)
            ),
        }

    def by_item(self, n_items: int) -> Floats:
        """[items] Raw agreement, which for spans is pairwise F1; NaN where nothing is compared."""
        site, _, count, clashes = self._tally
        parts = (
            sums(self.item[site], n_items, self.size[site] * each) for each in (clashes, count)
        )
        return coefficient(*parts)

    def cohen_kappa(self, mine: Ints, yours: Ints, bootstrap: Bootstrap) -> tuple[Ints, Floats]:
        """The columns that two annotators' votes on the same sites use, and their coefficients."""
        columns, first, second, both = self._pair_counts(mine, yours, bootstrap)
        site = self.votes.site[mine]
        expected = (
            first + second - 2 * first * second / bootstrap.total(self.item[site], self.size[site])
        )
        return columns, by_label_and_overall(first + second - 2 * both, expected)

    def f1(self, mine: Ints, yours: Ints, bootstrap: Bootstrap) -> tuple[Ints, Floats]:
        """Like `cohen_kappa`, but chance is credited with no match at all."""
        columns, first, second, both = self._pair_counts(mine, yours, bootstrap)
        return columns, by_label_and_overall(first + second - 2 * both, first + second)

    def _pair_counts(
        self, mine: Ints, yours: Ints, bootstrap: Bootstrap
    ) -> tuple[Ints, Floats, Floats, Floats]:
        """The labels used (then -1 for the whole), and how often one, the other and both did."""
        site = self.votes.site[mine]
        item, size = self.item[site], self.size[site]
        (my_row, my_label), (your_row, your_label) = (
            _entries(self.gave, each) for each in (mine, yours)
        )
        is_used = np.bincount(np.append(my_label, your_label)) > 0
        used, column = np.flatnonzero(is_used), np.cumsum(is_used) - 1
        width = len(used)
        my_cells, your_cells = (
            my_row * width + column[my_label],
            your_row * width + column[your_label],
        )
        first, second, both = (
            bootstrap.totals(item[cells // width], cells % width, width, size[cells // width])
            for cells in (
                my_cells,
                your_cells,
                np.intersect1d(my_cells, your_cells, assume_unique=True),
            )
        )
        return np.append(used, -1), first, second, both


def _stretches(dataset: Dataset) -> Floats:
    """[sites] At the start of a stretch along which no vote changes, its length; elsewhere 0.

    One token stands for its stretch, which spares most of the work on documents with few spans.
    """
    corpus, votes = dataset.corpus, dataset.layers[0].votes
    changes = votes.opens(corpus)
    begins = np.append(corpus.opens, True)
    begins[votes.site[np.roll(changes, -1)] + 1] = True
    for layer in dataset.layers:
        changes[1:] |= np.diff(layer.votes.label) != 0
    begins[votes.site[changes]] = True
    first = np.flatnonzero(begins)
    return sums(first[:-1], corpus.n_sites, np.diff(first))


def _labels_given(dataset: Dataset) -> csr_array:
    """[votes, labels] Among spans, a last column stands for O."""
    first, n_labels = dataset.layers[0], len(dataset.label_names)
    if dataset.task is CHOICES:
        choice, vote = np.nonzero([layer.votes.label == 1 for layer in dataset.layers])
        return _ones(vote, choice, (len(first.votes), n_labels))
    if not has_spans(dataset):
        return _ones(np.arange(len(first.votes)), first.votes.label, (len(first.votes), n_labels))
    labels = np.array([layer.votes.label for layer in dataset.layers])
    inside, outside = np.nonzero(labels), np.flatnonzero(~labels.any(axis=0))
    kind = np.append(first.labels.type_of[labels[inside]], np.full(len(outside), n_labels))
    return _ones(np.append(inside[1], outside), kind, (len(first.votes), n_labels + 1))


def _ones(row: Ints, column: Ints, shape: tuple[int, int]) -> csr_array:
    ones = csr_array((np.ones(len(row), np.float32), (row, column)), shape)
    ones.data[:] = 1  # where a cell was named twice
    return ones


def _entries(matrix: csr_array, rows: Ints) -> tuple[Ints, Ints]:
    """The index into `rows` and the column of their entries; far quicker than slicing."""
    start, end = matrix.indptr[rows], matrix.indptr[rows + 1]
    return np.repeat(np.arange(len(rows)), end - start), matrix.indices[ranges(start, end)]
