"""Which queries the settings allow, who may answer how many, and at what price."""

from functools import cached_property

import numpy as np

from crowdtk.config import Config
from crowdtk.data.corpus import Tokens
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Measurement, MeasurementKind
from crowdtk.errors import UsageError, suggest
from crowdtk.models.queries import ANYONE, Candidates, Pool, Queries
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.select.duplicates import duplicate_groups
from crowdtk.select.hashing import hashes
from crowdtk.select.kinds import kinds_to_ask
from crowdtk.select.settings import SelectSettings
from crowdtk.tasks.interface.selection import ItemSelection
from crowdtk.text.words import document_words

MAX_PATTERNS = 10_000
_MAX_SUGGESTIONS = 10_000  # comparing a name with more than this takes seconds


class Market(Queries):
    """Everything about a selection that the answers to come will not change."""

    def __init__(self, dataset: Dataset, config: Config, pool: Pool | None = None) -> None:
        self.pool, self.settings = pool, (settings := config.section(SelectSettings))
        self.kinds = kinds_to_ask(dataset, config, settings)
        # Nobody is behind a slot for anonymous votes, unless a pool or the settings say so.
        self._slots = () if pool or settings.available else dataset.anonymous
        named = [*settings.available, *settings.annotators, *(pool.annotators if pool else ())]
        super().__init__(dataset, config, [*named, ANYONE] if self._slots else named)
        if "words" in self.kinds:
            self._add_patterns(self._offered_patterns())

    @property
    def selection(self) -> ItemSelection:
        selection = self.dataset.task.selection
        assert isinstance(selection, ItemSelection)
        return selection

    def allowed(self, pairs: Candidates) -> Candidates:
        """Those that the settings let us ask."""
        return pairs.where(self.askable[pairs.query] & (self.capacity[pairs.annotator] >= 1))

    def cost(self, pairs: Candidates) -> Floats:
        return self.price[pairs.query] * self.rate[pairs.annotator]

    @cached_property
    def words(self) -> Tokens:
        """Each item's tokens, or the words of its text."""
        corpus = self.dataset.corpus
        if corpus.tokens is None and corpus.texts is None:
            return Tokens((), np.zeros(0, np.int32), np.zeros(self.n_items + 1, np.int64))
        return corpus.tokens or document_words(corpus)

    @cached_property
    def groups(self) -> Ints:
        """[queries] A number that near-duplicates share."""
        return np.append(duplicate_groups(self.words), np.arange(self.n_items, len(self)))

    @cached_property
    def askable(self) -> Bools:
        """[queries] Whether the settings allow the query."""
        askable = np.zeros(len(self), bool)
        if "items" in self.kinds:
            askable[self._wanted_items()] = True
            askable[: self.n_items] &= np.diff(self.dataset.corpus.starts) > 0
        askable[self.n_items : self.first_pattern] = "proportions" in self.kinds
        if self.patterns:
            matches = np.bincount(self.mentions.group, minlength=len(self.patterns))
            # A pattern with one match is a worse way to ask about its item.
            askable[self.first_pattern :] = True if self.pool else matches > 1
        return askable

    @cached_property
    def available(self) -> Bools:
        """[annotators] Whether the annotator may be asked."""
        if self.settings.available:
            return self._among(self.settings.available)
        # An export's own gold is trusted like an expert, but there is nobody to ask.
        gold = self.dataset.panel.experts.difference(self.config.run.trust)
        return ~self._among(gold.union(self._slots))

    @cached_property
    def capacity(self) -> Floats:
        """[annotators] The most requests that each may get."""
        general = self.settings.capacity
        capacity = np.full(len(self.annotators), np.inf if general is None else float(general))
        for name, terms in self.settings.annotators.items():
            if terms.capacity is not None:
                capacity[self._annotator_ids[name]] = terms.capacity
        return np.where(self.available, capacity, 0)

    @cached_property
    def rate(self) -> Floats:
        """[annotators]"""
        rate = np.ones(len(self.annotators))
        for name, terms in self.settings.annotators.items():
            rate[self._annotator_ids[name]] = terms.rate
        return rate

    @cached_property
    def price(self) -> Floats:
        """[queries] The cost at a rate of one. An item without text counts as one word."""
        costs = self.settings.costs
        price = np.full(len(self), costs.word)
        lengths = np.maximum(np.diff(self.words.starts), 1) if costs.token else 0
        price[: self.n_items] = costs.item + costs.token * lengths
        price[self.n_items : self.first_pattern] = costs.proportion
        return price

    @cached_property
    def name_hashes(self) -> Candidates:
        """A number for each query's and annotator's name: ties break by these, not by row."""
        patterns = (each.pattern for each in self.patterns)
        names = (*self.dataset.corpus.ids, *self.dataset.label_names, *patterns)
        return Candidates(hashes(names), hashes(self.annotators))

    def _offered_patterns(self) -> list[Measurement]:
        """The pool's, or else the commonest, as measurements with no annotator or label."""
        if self.pool is not None:
            offered = (each for each in self.pool.measurements if each.kind in ("word", "phrase"))
            return sorted(offered, key=lambda each: (each.pattern, each.kind))
        counts = self.selection.patterns(self.dataset, self.matcher)
        commonest = sorted(counts, key=lambda pattern: (-counts[pattern], pattern))[:MAX_PATTERNS]
        kind: MeasurementKind = "phrase" if self.dataset.task.is_sequence else "word"
        return [Measurement("", kind, pattern, "") for pattern in commonest]

    def _wanted_items(self) -> Ints:
        ids = self.dataset.corpus.ids
        if not self.settings.items:
            return np.arange(len(ids))
        numbers = {name: index for index, name in enumerate(ids)}
        for name in self.settings.items:
            if name not in numbers:
                remedy = suggest(name, ids[:_MAX_SUGGESTIONS], most=5)
                raise UsageError(f"the input has no item {name!r}", remedy)
        return np.array([numbers[name] for name in self.settings.items])
