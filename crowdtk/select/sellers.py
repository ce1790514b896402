"""Who answers in a replay: the recorded crowd, or the gold in the part of an expert.

A seller builds each step's data set from the answers bought so far. Nothing else of theirs may
shape it, not even where a span's edge cuts a token or which labels exist.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, compress
from typing import Protocol

import numpy as np

from crowdtk.config import Config
from crowdtk.data.answers import Answer, Labelling, unlabelled
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Measurement
from crowdtk.data.labels import OUTSIDE
from crowdtk.errors import UsageError
from crowdtk.metrics.pairing import pair
from crowdtk.models.queries import Candidates, Pool
from crowdtk.numeric.arrays import Ints, sums
from crowdtk.reading.read import read_answers
from crowdtk.reading.settings import InputSettings
from crowdtk.select.market import Market


class Seller(Protocol):
    config: Config
    market: Market
    offers: Ints  # the keys of the answers that can be bought

    def dataset(self, unsold: Ints) -> Dataset:
        """All that is known while the answers with those keys are still hidden."""
        ...


class RecordedCrowd:
    """Sells the answers that the settings allow to be asked. The rest are known at once."""

    def __init__(self, dataset: Dataset, config: Config) -> None:
        recorded = Pool.answered(dataset)
        self.config, self.market = config, Market(dataset, config, recorded)
        self.offers = self.market.keys(self.market.allowed(self.market.pairs(recorded)))
        if not len(self.offers):
            remedy = "check --ask and --annotator, or let the gold answer with --expert NAME"
            raise UsageError("the input has no such answers to buy", remedy)

    def dataset(self, unsold: Ints) -> Dataset:
        market, whole = self.market, self.market.dataset

        answered = market.keys(Candidates(*whole.answered()))
        kept = whole.keep_answers(~np.isin(answered, unsold))
        is_sold = ~np.isin(market.keys(market.measurement_pairs(whole.measurements)), unsold)
        if is_sold.all() and not market.selection.shapes_corpus:
            return kept
        return _extended(market, kept, (), compress(whole.measurements, is_sold))


class GoldExpert:
    """Sells the gold's answers on its items, and on every word or phrase that occurs in them.

    A word or phrase with no commonest label has no answer, but asking about it still costs.
    """

    def __init__(self, dataset: Dataset, gold: Labelling, name: str, config: Config) -> None:
        if name in dataset.annotators:
            raise UsageError(f"{name!r} has answers in the input", "give the expert a new name")
        trust = [*config.run.trust, name]
        self.config = config.changed({"trust": trust, "select": {"available": [name]}})
        self.market = market = Market(dataset, self.config)
        self._answers = _gold_answers(dataset, gold, name)
        has_gold = np.zeros(len(market), bool)
        has_gold[list(self._answers)] = True
        self._measurements: dict[int, Measurement] = {}
        if market.patterns:
            _, pattern, start, _ = market.mentions
            has_gold[market.first_pattern + pattern[has_gold[dataset.corpus.item_of[start]]]] = True
            self._measurements = self._pattern_answers(name)
        asked = np.flatnonzero(has_gold & market.askable)
        self.offers = market.keys(
            Candidates(asked, np.full_like(asked, market.annotators.index(name)))
        )
        if not len(self.offers):
            remedy = "the gold answers about its items, and words that it covers; check --ask"
            raise UsageError("the input has no such answers to buy", remedy)

    def dataset(self, unsold: Ints) -> Dataset:
        sold = self.market.unkeyed(np.setdiff1d(self.offers, unsold)).query.tolist()
        answers = [self._answers[each] for each in sold if each in self._answers]
        measurements = [self._measurements[each] for each in sold if each in self._measurements]
        crowd = self.market.dataset
        return _extended(self.market, crowd, answers, [*crowd.measurements, *measurements])

    def _pattern_answers(self, name: str) -> dict[int, Measurement]:
        """Each word or phrase with the commonest gold label of its matches, if most have one."""
        market = self.market
        joined = _extended(market, market.dataset, self._answers.values(), ())
        gold = joined.keep_answers(joined.answered()[1] == joined.annotators.index(name))
        # The gold may cut the tokens further, so the patterns are matched again.
        matched = Market(joined, self.config, market.pool_of(market.unkeyed(self._pattern_keys())))
        _, group, start, end = matched.mentions
        seen = np.isin(gold.corpus.item_of[start], gold.answered()[0])
        names = (*gold.label_names, OUTSIDE)
        tallies = np.zeros((len(matched.patterns), len(names)))
        np.add.at(tallies, group[seen], market.selection.labels_of_matches(gold, start, end)[seen])
        answerable = 2 * tallies.sum(axis=1) > sums(group[seen], len(tallies))
        answers = (
            replace(matched.patterns[index], annotator=name, label=names[tallies[index].argmax()])
            for index in np.flatnonzero(answerable).tolist()
        )
        return {market.number(each): each for each in answers}

    def _pattern_keys(self) -> Ints:
        patterns = np.arange(self.market.first_pattern, len(self.market))
        return self.market.keys(Candidates(patterns, np.zeros_like(patterns)))


def _gold_answers(dataset: Dataset, gold: Labelling, name: str) -> dict[int, Answer]:
    """The gold as the annotator's answers, by the index of their item."""
    corpus = dataset.corpus
    items = [Answer(item, text=corpus.text(index)) for index, item in enumerate(corpus.ids)]
    pairs = pair(Labelling(dataset.task, items, dataset.has_ids), gold)
    index = {item: position for position, item in enumerate(corpus.ids)}
    return {
        index[ours.item]: replace(truth, item=ours.item, annotator=name, question=dataset.question)
        for truth, ours in zip(pairs.gold, pairs.predicted, strict=True)
        if ours is not None
    }


def _extended(
    market: Market, dataset: Dataset, answers: Iterable[Answer], measurements: Iterable[Measurement]
) -> Dataset:
    """The data set with more answers and with these measurements, assembled anew."""
    items = (unlabelled(dataset.corpus, item) for item in range(len(dataset.corpus)))
    every = (replace(each, question=None) for each in chain(items, dataset.answers(), answers))
    settings = InputSettings(
        task=dataset.task.name, join="id", **market.selection.declared(dataset)
    )
    extended = read_answers(every, measurements, settings, sorted(dataset.panel.experts))
    return replace(extended.dataset, has_ids=dataset.has_ids, question=dataset.question)
