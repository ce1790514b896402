"""What could be asked next, and of whom.

A query asks for the label of an item, a word or a phrase, or for a label's proportion. Queries
are numbered: first the items, then the proportions, then the words or phrases. A candidate is a
query put to one annotator, and its key is a single number that stands for both.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Matches, Measurement
from crowdtk.numeric.arrays import Bools, Ints, ranges
from crowdtk.text.matching import Matcher, WordSettings

if TYPE_CHECKING:
    from crowdtk.config import Config

ANYONE = "anyone"  # stands for the annotators when none is known yet, or votes are anonymous


class Candidates(NamedTuple):
    query: Ints
    annotator: Ints

    def where(self, keep: Bools | Ints | slice) -> "Candidates":
        return Candidates(self.query[keep], self.annotator[keep])


@dataclass(frozen=True, eq=False)
class Pool:
    """Items with their annotators, and the other questions as measurements with no answer."""

    annotators: tuple[str, ...]
    item: Ints  # [pairs]
    annotator: Ints  # [pairs]
    measurements: tuple[Measurement, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def answered(cls, dataset: Dataset) -> "Pool":
        """A vote on any token of an item counts as its answer."""
        return cls(dataset.annotators, *dataset.answered(), dataset.measurements)


class Queries:
    """One data set's queries and the annotators who might answer them."""

    def __init__(self, dataset: Dataset, config: "Config", new: Iterable[str]) -> None:
        """The `new` annotators may have no answers yet."""
        self.dataset, self.config = dataset, config
        self.matcher = Matcher(dataset.corpus, config.section(WordSettings))
        self.n_items = len(dataset.corpus)
        self.first_pattern = self.n_items + len(dataset.label_names)
        new = sorted({*new, *config.run.trust}.difference(dataset.annotators))
        self.annotators = (*dataset.annotators, *new) or (ANYONE,)
        self._annotator_ids = {name: index for index, name in enumerate(self.annotators)}
        self.trusted = self._among(dataset.panel.experts.union(config.run.trust))
        self.patterns: list[Measurement] = []
        self._pattern_ids: dict[str, int] = {}

    def __len__(self) -> int:
        return self.first_pattern + len(self.patterns)

    def number(self, measurement: Measurement) -> int:
        """The query that a measurement answers, or -1."""
        if measurement.kind == "proportion" and measurement.label in self.dataset.label_names:
            return self.n_items + self.dataset.label_names.index(measurement.label)
        if measurement.kind in ("word", "phrase") and self.patterns:
            return self._pattern_ids.get(self._normal(measurement), -1)
        return -1

    def measurement_pairs(self, measurements: Sequence[Measurement]) -> Candidates:
        return Candidates(
            np.array([self.number(each) for each in measurements], np.int64),
            self.numbers(each.annotator for each in measurements),
        )

    def pairs(self, pool: Pool) -> Candidates:
        """The pool's distinct pairs, in the order of their keys."""
        renamed, others = self.numbers(pool.annotators), self.measurement_pairs(pool.measurements)
        keys = [self.keys(Candidates(pool.item, renamed[pool.annotator])), self.keys(others)]
        ordered = np.sort(np.concatenate(keys))
        distinct = ordered[(np.diff(ordered, prepend=-1) != 0) & (ordered >= 0)]
        return self.unkeyed(distinct)

    def pool_of(self, pairs: Candidates) -> Pool:
        """The candidates by name, in which form they also fit another version of the data set."""
        items, others = (
            pairs.where(each) for each in (pairs.query < self.n_items, pairs.query >= self.n_items)
        )
        shares = [Measurement("", "proportion", "", label) for label in self.dataset.label_names]
        asked = [*shares, *self.patterns]
        measurements = tuple(
            replace(asked[query - self.n_items], annotator=self.annotators[annotator])
            for query, annotator in zip(
                others.query.tolist(), others.annotator.tolist(), strict=True
            )
        )
        return Pool(self.annotators, items.query, items.annotator, measurements)

    def renumbered(self, pairs: Candidates, source: "Queries") -> Candidates:
        """The pairs of another version of the data set."""
        return pairs if source is self else self.pairs(source.pool_of(pairs))

    def numbers(self, annotators: Iterable[str]) -> Ints:
        return np.array([self._annotator_ids[name] for name in annotators], np.int64)

    def unkeyed(self, keys: Ints) -> Candidates:
        return Candidates(*np.divmod(keys, len(self.annotators)))

    def keys(self, pairs: Candidates) -> Ints:
        """Negative where the query is -1."""
        return pairs.query.astype(np.int64) * len(self.annotators) + pairs.annotator

    @cached_property
    def mentions(self) -> Matches:
        """Where the patterns occur. Each is its own group, in order."""
        found = self.matcher.match(self.patterns)
        first = np.searchsorted(found.group, found.group_of)
        after = np.searchsorted(found.group, found.group_of, "right")
        rows, groups = ranges(first, after), np.arange(len(self.patterns))
        return Matches(groups, np.repeat(groups, after - first), found.start[rows], found.end[rows])

    def mentions_of(self, query: int) -> slice:
        """The rows of `mentions` for a word or phrase query."""
        group = query - self.first_pattern
        return slice(*np.searchsorted(self.mentions.group, [group, group + 1]).tolist())

    def _among(self, names: Iterable[str]) -> Bools:
        wanted = set(names)
        return np.array([name in wanted for name in self.annotators], bool)

    def _normal(self, measurement: Measurement) -> str:
        return self.matcher.normal(measurement.pattern) or measurement.pattern

    def _add_patterns(self, offered: Iterable[Measurement]) -> None:
        """The first spelling stands for all that match alike."""
        for each in offered:
            if self._pattern_ids.setdefault(self._normal(each), len(self)) == len(self):
                self.patterns.append(each)
