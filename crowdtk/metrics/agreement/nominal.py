"""Agreement on unordered labels: raw agreement, alpha, the kappas, AC1 and F1.

Observed and expected disagreement are found for every label against the rest, and their sums give
the usual figure over all labels. That form also covers a site with several labels.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.evidence import Votes
from crowdtk.metrics.agreement.bootstrap import Bootstrap, by_label_and_overall, coefficient
from crowdtk.metrics.agreement.measures import ALPHA, FLEISS_KAPPA, RAW_AGREEMENT
from crowdtk.metrics.figures import Measure
from crowdtk.numeric.arrays import Floats, Ints, keyed, ranges, sums


class PairCounts(NamedTuple):
    """[draws, labels used] How often one annotator, the other and both gave each label."""

    labels: Ints
    first: Floats
    second: Floats
    both: Floats
    sites: Floats  # [draws, 1]

    @property
    def observed(self) -> Floats:
        return self.first + self.second - 2 * self.both

    @property
    def expected(self) -> Floats:
        return self.first + self.second - 2 * self.first * self.second / self.sites


@dataclass(frozen=True, eq=False)
class Codings:
    """One row for each annotator on each site, with the labels that they gave it."""

    site: Ints  # [rows] in the order of their items
    annotator: Ints
    gave: csr_array  # [rows, labels] 1, or the share of the annotator's repeats that gave it
    item: Ints  # [sites]
    size: Floats  # [sites] how many sites each stands for

    @classmethod
    def of(cls, votes: Votes, gave: csr_array, item: Ints, size: Floats | None = None) -> "Codings":
        """`gave` is [votes, labels]."""
        site, annotator = votes.site, votes.annotator
        if votes.share is not None:
            _, first, row, repeats = np.unique(keyed(site, annotator), True, True, True)
            means = csr_array(
                (1 / repeats[row], (row, np.arange(len(row)))), (len(first), len(row))
            )
            site, annotator, gave = site[first], annotator[first], means @ gave
        return cls(site, annotator, gave, item, np.ones(len(item)) if size is None else size)

    @cached_property
    def voters(self) -> Floats:
        """[sites]"""
        return sums(self.site, len(self.item))

    @cached_property
    def shared_items(self) -> Ints:
        """The item of each site that has two voters or more."""
        return self.item[self.voters > 1]

    def among_all(self, bootstrap: Bootstrap) -> dict[Measure, Floats]:
        """[draws, labels + 1] each: the coefficients over every site with two voters or more."""
        site, _, count, clashes = self._tally
        shared, voters = self.voters > 1, self.voters[site]
        votes = bootstrap.total(self.item[shared], (self.size * self.voters)[shared])
        given, observed = (
            self._totals(bootstrap, each * (voters > 1)) for each in (count, clashes)
        )
        sites = bootstrap.total(self.item[shared], self.size[shared])
        share = self._totals(bootstrap, count / voters * (voters > 1)) / sites
        return {
            RAW_AGREEMENT: by_label_and_overall(observed, given),
            ALPHA: by_label_and_overall(observed, given * (votes - given) / (votes - 1)),
            FLEISS_KAPPA: by_label_and_overall(self._clash_rate(bootstrap), share * (1 - share)),
        }

    def ac1(self, bootstrap: Bootstrap, is_set: bool) -> Floats:
        """[draws, labels + 1] As Gwet defines it, lone votes count in the labels' shares.

        With `is_set`, each label is a yes or a no of its own, and the whole pools them.
        """
        site, _, count, _ = self._tally
        voted, clash_rate = self.voters > 0, self._clash_rate(bootstrap)
        sites = bootstrap.total(self.item[voted], self.size[voted])
        share = self._totals(bootstrap, count / self.voters[site]) / sites
        spread = share * (1 - share)
        series = by_label_and_overall(2 * clash_rate, 1 - 2 * spread)
        if not is_set:
            chance = spread.sum(axis=1) / (share.shape[1] - 1)
            series[:, -1] = coefficient(clash_rate.sum(axis=1), 1 - chance)
        return series

    def by_item(self, n_items: int) -> Floats:
        """[items] Raw agreement, which for spans is pairwise F1; NaN where nothing is compared."""
        site, _, count, clashes = self._tally
        size = self.size[site] * (self.voters[site] > 1)
        return coefficient(
            *(sums(self.item[site], n_items, size * each) for each in (clashes, count))
        )

    def uses(self) -> Floats:
        """[labels] How often each was given on the sites that have two voters or more."""
        uses: Floats = (self.size * (self.voters > 1))[self.site] @ self.gave
        return uses

    def cohen_kappa(self, mine: Ints, yours: Ints, bootstrap: Bootstrap) -> tuple[Ints, Floats]:
        """The labels that two annotators' rows on the same sites use, and their coefficients."""
        counts = self.pair_counts(mine, yours, bootstrap)
        return counts.labels, by_label_and_overall(counts.observed, counts.expected)

    def f1(self, mine: Ints, yours: Ints, bootstrap: Bootstrap) -> tuple[Ints, Floats]:
        """Like `cohen_kappa`, but chance is credited with no match at all."""
        counts = self.pair_counts(mine, yours, bootstrap)
        return counts.labels, by_label_and_overall(counts.observed, counts.first + counts.second)

    def pair_counts(self, mine: Ints, yours: Ints, bootstrap: Bootstrap) -> PairCounts:
        site = self.site[mine]
        item, size = self.item[site], self.size[site]
        my_row, my_label, my_share = self._entries(mine)
        your_row, your_label, your_share = self._entries(yours)
        is_used = np.bincount(np.append(my_label, your_label)) > 0
        used, column = np.flatnonzero(is_used), np.cumsum(is_used) - 1
        _, of_mine, of_yours = np.intersect1d(
            keyed(my_row, my_label), keyed(your_row, your_label), True, return_indices=True
        )

        def totals(row: Ints, label: Ints, share: Floats) -> Floats:
            return bootstrap.totals(item[row], column[label], len(used), size[row] * share)

        return PairCounts(
            used,
            totals(my_row, my_label, my_share),
            totals(your_row, your_label, your_share),
            totals(my_row[of_mine], my_label[of_mine], my_share[of_mine] * your_share[of_yours]),
            bootstrap.total(item, size),
        )

    @cached_property
    def _tally(self) -> tuple[Ints, Ints, Floats, Floats]:
        """For each label given on a site: the site, the label, its votes and its clashes.

        Clashes are the pairs of which only one gave the label, over the site's voters less one.
        """
        rows = np.arange(len(self.site))
        by_site = ones(self.site, rows, (len(self.item), len(rows)))
        counts, squares = by_site @ self.gave, by_site @ self.gave.power(2)
        site = np.repeat(np.arange(len(self.item)), np.diff(counts.indptr))
        count, voters = counts.data.astype(np.float64), self.voters[site]
        among_repeats = count - squares.data
        clashes = (count * (voters - count) - among_repeats) / np.maximum(voters - 1, 1)
        return site, counts.indices, count, clashes * (voters > 1)

    def _totals(self, bootstrap: Bootstrap, values: Floats) -> Floats:
        """[draws, labels] The totals of a value for each entry of the tally."""
        site, label, _, _ = self._tally
        return bootstrap.totals(
            self.item[site], label, self.gave.shape[1], self.size[site] * values
        )

    def _clash_rate(self, bootstrap: Bootstrap) -> Floats:
        """[draws, labels] On the mean site, the chance that one gave the label and another not."""
        site, _, _, clashes = self._tally
        sites = bootstrap.total(self.shared_items, self.size[self.voters > 1])
        return self._totals(bootstrap, clashes / self.voters[site]) / sites

    def _entries(self, rows: Ints) -> tuple[Ints, Ints, Floats]:
        """The index into `rows`, the label and the share of each entry. Slicing is far slower."""
        start, end = self.gave.indptr[rows], self.gave.indptr[rows + 1]
        at = ranges(start, end)
        return (
            np.repeat(np.arange(len(rows)), end - start),
            self.gave.indices[at],
            self.gave.data[at],
        )


def ones(row: Ints, column: Ints, shape: tuple[int, int]) -> csr_array:
    matrix = csr_array((np.ones(len(row), np.float32), (row, column)), shape)
    matrix.data[:] = 1  # where a cell was named twice
    return matrix
