"""Who answers in a replay: the recorded crowd, or the gold in the part of an expert.

A seller builds each step's data set from the answers bought so far. Nothing else of theirs may
shape it, not even where a span's edge cuts a token or which labels exist.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, compress, zip_longest
from typing import Protocol

import numpy as np

from crowdtk.config import Config
from crowdtk.data.answers import Answer, Labelling, unlabelled
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Measurement
from crowdtk.data.labels import OUTSIDE
from crowdtk.errors import UsageError
from crowdtk.metrics.pairing import pair
from crowdtk.numeric.arrays import Bools, Ints, keyed, offsets, sums
from crowdtk.reading.read import read_answers
from crowdtk.reading.settings import InputSettings
from crowdtk.select.pool import Pool
from crowdtk.select.queries import Candidates, Queries
from crowdtk.tasks import CHOICES, RATINGS, SPANS


class Seller(Protocol):
    config: Config
    queries: Queries
    offers: Ints  # the keys of the answers that can be bought

    def dataset(self, unsold: Ints) -> Dataset:
        """All that is known while the answers with those keys are still hidden."""
        ...


class RecordedCrowd:
    """Sells the answers that the settings allow to be asked. The rest are known at once."""

    def __init__(self, dataset: Dataset, config: Config) -> None:
        recorded = Pool.answered(dataset)
        self.config, self.queries = config, Queries(dataset, config, recorded)
        self.offers = self.queries.keys(self.queries.allowed(self.queries.pairs(recorded)))
        if not len(self.offers):
            remedy = "check --ask and --annotator, or let the gold answer with --expert NAME"
            raise UsageError("the input has no such answers to buy", remedy)

    def dataset(self, unsold: Ints) -> Dataset:
        queries, whole = self.queries, self.queries.dataset

        def sold(
            given: Sequence[Measurement], choice: str | None = None
        ) -> tuple[Measurement, ...]:
            # A choice's own layer calls it "yes".
            named = given if choice is None else [replace(each, label=choice) for each in given]
            keys = queries.keys(queries.measurement_pairs(named))
            return tuple(compress(given, ~np.isin(keys, unsold)))

        votes = whole.layers[0].votes
        voted = Candidates(whole.corpus.item_of[votes.site], votes.annotator)
        kept = whole.keep_votes(~np.isin(queries.keys(voted), unsold))
        layers = tuple(
            replace(layer, measurements=sold(layer.measurements, choice), matches=None)
            for layer, choice in zip_longest(kept.layers, whole.choices)
        )
        kept = replace(kept, layers=layers, measurements=sold(whole.measurements))
        return _extended(kept, (), ()) if whole.task is SPANS else kept


class GoldExpert:
    """Sells the gold's answers on its items, and on every word or phrase that occurs in them.

    A word or phrase with no commonest label has no answer, but asking about it still costs.
    """

    def __init__(self, dataset: Dataset, gold: Labelling, name: str, config: Config) -> None:
        if name in dataset.annotators:
            raise UsageError(f"{name!r} has answers in the input", "give the expert a new name")
        trust = [*config.run.trust, name]
        self.config = config.changed({"trust": trust, "select": {"available": [name]}})
        self.queries = queries = Queries(dataset, self.config)
        self._answers = _gold_answers(dataset, gold, name)
        has_gold = np.zeros(len(queries), bool)
        has_gold[list(self._answers)] = True
        self._measurements: dict[int, Measurement] = {}
        if queries.patterns:
            _, pattern, start, _ = queries.mentions
            has_gold[queries.first_pattern + pattern[has_gold[dataset.corpus.item_of[start]]]] = (
                True
            )
            self._measurements = self._pattern_answers(name)
        asked = np.flatnonzero(has_gold & queries.askable)
        self.offers = queries.keys(
            Candidates(asked, np.full_like(asked, queries.annotators.index(name)))
        )
        if not len(self.offers):
            remedy = "the gold answers about its items, and words that it covers; check --ask"
            raise UsageError("the input has no such answers to buy", remedy)

    def dataset(self, unsold: Ints) -> Dataset:
        sold = self.queries.unkeyed(np.setdiff1d(self.offers, unsold)).query.tolist()
        answers = [self._answers[each] for each in sold if each in self._answers]
        measurements = [self._measurements[each] for each in sold if each in self._measurements]
        return _extended(self.queries.dataset, answers, measurements)

    def _pattern_answers(self, name: str) -> dict[int, Measurement]:
        """Each word or phrase with the commonest gold label of its matches, if most have one."""
        queries = self.queries
        joined = _extended(queries.dataset, self._answers.values(), ())
        gold = joined.keep_votes(joined.layers[0].votes.annotator == joined.annotators.index(name))
        # The gold may cut the tokens further, so the patterns are matched again.
        matched = Queries(
            joined, self.config, queries.pool_of(queries.unkeyed(self._pattern_keys()))
        )
        _, group, start, end = matched.mentions
        seen, names = gold.layers[0].voted(gold.corpus.n_sites)[start], (*gold.label_names, OUTSIDE)
        tallies = np.zeros((len(matched.patterns), len(names)))
        np.add.at(tallies, group[seen], _labels_of_matches(gold, start, end)[seen])
        answerable = 2 * tallies.sum(axis=1) > sums(group[seen], len(tallies))
        answers = (
            replace(matched.patterns[index], annotator=name, label=names[tallies[index].argmax()])
            for index in np.flatnonzero(answerable).tolist()
        )
        return {queries.number(each): each for each in answers}

    def _pattern_keys(self) -> Ints:
        patterns = np.arange(self.queries.first_pattern, len(self.queries))
        return self.queries.keys(Candidates(patterns, np.zeros_like(patterns)))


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
    dataset: Dataset, answers: Iterable[Answer], measurements: Iterable[Measurement]
) -> Dataset:
    """The data set with more answers. It is assembled anew, since spans decide the tokens."""
    corpus, task = dataset.corpus, dataset.task
    items = (unlabelled(corpus, item) for item in range(len(corpus)))
    every = (replace(each, question=None) for each in chain(items, dataset.answers(), answers))
    is_worded = task is RATINGS and not all(map(_is_number, dataset.label_names))
    settings = InputSettings(
        task=task.name,
        labels=() if task is RATINGS else dataset.label_names,
        scale=dataset.label_names if is_worded else (),
        join="id",
    )
    experts = sorted(dataset.layers[0].experts)
    extended = read_answers(every, chain(dataset.measurements, measurements), settings, experts)
    return replace(extended.dataset, has_ids=dataset.has_ids, question=dataset.question)


def _is_number(grade: str) -> bool:
    try:
        float(grade)
    except ValueError:
        return False
    return True


def _labels_of_matches(gold: Dataset, start: Ints, end: Ints) -> Bools:
    """[matches, labels + 1] The last column is O. A part of a gold span has no label."""
    has_label = np.zeros((len(start), len(gold.label_names) + 1), bool)
    for depth, layer in enumerate(gold.layers):
        label = np.zeros(gold.corpus.n_sites, np.int64)
        label[layer.votes.site] = layer.votes.label
        if gold.task is CHOICES:
            has_label[:, depth] = label[start]
        elif not layer.labels.has_spans:
            has_label[np.arange(len(start)), label[start]] = True
        else:
            spans, _ = layer.marked(gold.corpus)
            exact = np.isin(keyed(start, end), keyed(spans.start, spans.end))
            has_label[exact, layer.labels.type_of[label[start[exact]]]] = True
            if depth == 0:
                marked = offsets(np.sign(label))
                has_label[:, -1] = marked[start] == marked[end]
    return has_label
