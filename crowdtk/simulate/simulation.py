"""From gold to a crowd's answers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from crowdtk import progress
from crowdtk.data.answers import Labelling
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.errors import DataError, UsageError, about, counted
from crowdtk.metrics.pairing import has_labels
from crowdtk.numeric.arrays import Floats, Ints, keyed, offsets, ranges
from crowdtk.reading.read import read_answers
from crowdtk.simulate.assignment import assign
from crowdtk.simulate.crowd import SimulatedCrowd, infiltrated, new_crowd, parameters
from crowdtk.simulate.label_errors import Sheet, noisy_choices, noisy_labels
from crowdtk.simulate.measurements import measurements, with_measurements
from crowdtk.simulate.ratings import noisy_ratings, rated_truth, with_raters
from crowdtk.simulate.settings import DEFAULT_ANNOTATORS, REAL_DIFFICULTY, SimulateSettings
from crowdtk.simulate.span_errors import SpanMistakes
from crowdtk.tasks import CHOICES, RATINGS, SPANS
from crowdtk.tasks.spans.data import Marks
from crowdtk.text.matching import WordSettings

MAX_VOTES = 500_000_000  # a vote is one annotator's label on one item, token or choice
MAX_ITEMS = 50_000_000
_BATCH_VOTES = 1 << 20


@dataclass(frozen=True, eq=False)
class Simulation:
    """A simulated crowd's answers, and the truth behind them."""

    dataset: Dataset
    _crowd: SimulatedCrowd
    _sample: Labelling
    _settings: SimulateSettings

    @cached_property
    def gold(self) -> Labelling:
        """The gold of exactly the data set's items."""
        answers = zip(
            self.dataset.corpus.ids, [*self._sample.answers] * self._settings.copies, strict=True
        )
        return replace(self._sample, answers=[replace(each, item=item) for item, each in answers])

    @cached_property
    def annotators(self) -> list[dict[str, Any]]:
        """Each annotator's true parameters."""
        return parameters(self._crowd, self.dataset, self._settings.bias > 0)


def simulate_questions(
    golds: Sequence[Labelling],
    settings: SimulateSettings,
    rng: np.random.Generator,
    matching: WordSettings,
) -> tuple[list[Simulation], list[str]]:
    """One crowd answers each question about the same items. It also returns notes."""
    samples, notes = _sampled(golds, settings.sample, rng)
    people = int(rng.integers(1 << 63)) if samples[1:] else None
    return [_simulate(each, settings, rng, matching, people) for each in samples], notes


def simulate(gold: Labelling, settings: SimulateSettings, rng: np.random.Generator) -> Simulation:
    """Have a simulated crowd label the gold's items."""
    return simulate_questions([gold], settings, rng, WordSettings())[0][0]


def _simulate(
    sample: Labelling,
    settings: SimulateSettings,
    rng: np.random.Generator,
    matching: WordSettings,
    people: int | None,
) -> Simulation:
    """Questions with the same seed `people` share their annotators, and who gets which item."""
    hiring, dealing = (
        rng if people is None else np.random.default_rng([people, n]) for n in (0, 1)
    )
    values = None
    if sample.task is RATINGS:
        if people is None and (settings.word_labels or settings.proportions):
            raise UsageError("ratings have no word labels or proportions", "leave both at 0")
        truth, values = rated_truth(sample)
    else:
        answers = (replace(each, annotator="gold", question=None) for each in sample.answers)
        truth = read_answers(answers).dataset
    truth = replace(truth, question=sample.question)
    if settings.like is None:
        crowd = new_crowd(settings.annotators, len(truth.label_names), settings, hiring)
    else:
        from crowdtk.simulate.imitation import crowd_like

        crowd = crowd_like(settings.like, truth, settings, hiring)
        if settings.difficulty is None:
            settings = replace(settings, difficulty=REAL_DIFFICULTY)
    crowd = infiltrated(crowd, truth, settings)
    per_item = _per_item(truth, len(crowd), settings)
    if values is not None:
        crowd = with_raters(crowd, values, truth.layers[0].labels, settings, rng)
    dealt = assign(len(truth.corpus) * settings.copies, crowd.workload, per_item, dealing)
    dataset = _answered(truth, values, crowd, dealt, settings, rng)
    if values is None and (settings.word_labels or settings.proportions):
        told = measurements(truth, crowd, settings, matching, rng)
        dataset = with_measurements(dataset, told)
    return Simulation(dataset, crowd, sample, settings)


def _sampled(
    golds: Sequence[Labelling], size: int | None, rng: np.random.Generator
) -> tuple[list[Labelling], list[str]]:
    """Each question's labelled answers, on `size` of the items."""
    labelled, notes = [list(filter(has_labels, gold.answers)) for gold in golds], list[str]()
    ids = list(dict.fromkeys(answer.item for answers in labelled for answer in answers))
    if not ids:
        raise DataError("the gold has no labels to simulate from", "give it labelled items")
    if size is not None and size > len(ids):
        notes.append(f"the gold has only {counted(len(ids), 'item')}, so all are used")
    elif size is not None:
        ids = [ids[index] for index in rng.choice(len(ids), size, False)]
    samples, chosen = [], set(ids)
    for gold, answers in zip(golds, labelled, strict=True):
        if unlabelled := len(gold.answers) - len(answers):
            note = f"{counted(unlabelled, 'item')} without a gold label left out"
            notes += about(gold.question, [note])
        if own := [answer for answer in answers if answer.item in chosen]:
            samples.append(Labelling(gold.task, own, question=gold.question))
    return samples, notes


def _per_item(truth: Dataset, size: int, settings: SimulateSettings) -> float:
    per_item = settings.per_item or (min(size, DEFAULT_ANNOTATORS) if settings.like else size)
    if per_item > size:
        cause = f"{counted(size, 'annotator')} cannot give {per_item:g} answers per item"
        raise UsageError(cause, f"give --annotators {math.ceil(per_item)} or more")
    sites = max(truth.corpus.n_sites, len(truth.corpus)) * settings.copies
    votes = math.ceil(per_item) * sites * len(truth.layers)
    if votes > MAX_VOTES or len(truth.corpus) * settings.copies > MAX_ITEMS:
        cause = f"a simulation may hold {MAX_ITEMS:,} items and {MAX_VOTES:,} votes"
        raise UsageError(cause, "lower --per-item, --sample or simulate.copies")
    return per_item


def _answered(
    truth: Dataset,
    values: Floats | None,
    crowd: SimulatedCrowd,
    dealt: tuple[Ints, Ints],
    settings: SimulateSettings,
    rng: np.random.Generator,
) -> Dataset:
    """`dealt` has each answer's item and annotator, and `values` the true numbers of ratings."""
    corpus = truth.corpus
    if settings.copies > 1:
        ids = [f"{item}.{copy + 1}" for copy in range(settings.copies) for item in corpus.ids]
        corpus = replace(corpus.take(np.tile(np.arange(len(corpus)), settings.copies)), ids=ids)
    true = np.array([layer.votes.label for layer in truth.layers])
    labels, density = truth.layers[0].labels, float(true.mean()) if true.size else 0.0
    size, sheets = _sheets(truth, *dealt, rng)
    site, annotator, *given = np.empty((2 + len(true), size), np.int32)
    done = 0
    with progress.stage("simulating", size) as advance:
        for rows, sheet in sheets:
            if values is not None:
                noisy = [
                    noisy_ratings(values[rows], values.mean(), labels, sheet, crowd, settings, rng)
                ]
            elif truth.task is CHOICES:
                noisy = noisy_choices(true[:, rows], density, sheet, crowd, settings, rng)
            elif labels.has_spans:
                noisy = [
                    SpanMistakes(layer[rows], labels, sheet, crowd, settings, rng).given(depth == 0)
                    for depth, layer in enumerate(true)
                ]
            else:
                noisy = [noisy_labels(true[0, rows], len(labels), sheet, crowd, settings, rng)]
            columns = zip(
                (site, annotator, *given), (sheet.site, sheet.annotator, *noisy), strict=True
            )
            for column, cells in columns:
                column[done : done + len(rows)] = cells
            done += len(rows)
            advance(len(rows))
    names = crowd.names
    layers = tuple(Evidence(labels, names, Votes(site, annotator, each)) for each in given)
    origin = {"notice": {"crowd": "simulated"}}
    fields: Any = {"choices": truth.choices} if truth.task.name == "choices" else {}  # TRANSITIONAL
    kind: Any = type(truth)
    dataset: Any = kind(corpus, layers, **fields, origin=origin, question=truth.question)
    return replace(dataset, marks=_marks(dataset)) if truth.task is SPANS else dataset


def _sheets(
    truth: Dataset, item: Ints, annotator: Ints, rng: np.random.Generator
) -> tuple[int, Iterator[tuple[Ints, Sheet]]]:
    """The number of votes, and batches of whole items: the gold's votes, once for each answer."""
    corpus, votes = truth.corpus, truth.layers[0].votes
    first = np.searchsorted(votes.site, corpus.starts)
    opens, hardness = votes.opens(corpus), rng.normal(size=int(item.max(initial=0)) + 1)
    before = offsets(np.diff(first)[item % len(corpus)])
    fillers = np.searchsorted(before, np.arange(0, before[-1], _BATCH_VOTES), side="right") - 1
    bounds = np.unique([*np.searchsorted(item, item[fillers]), len(item)])

    def batches() -> Iterator[tuple[Ints, Sheet]]:
        for start, end in pairwise(bounds.tolist()):
            copy, original = np.divmod(item[start:end], len(corpus))
            rows = ranges(first[original], first[original + 1])
            lengths = np.diff(before[start : end + 1])
            site = votes.site[rows] + np.repeat(copy * corpus.n_sites, lengths)
            who = np.repeat(annotator[start:end], lengths)
            yield rows, Sheet(site, who, opens[rows], np.repeat(hardness[item[start:end]], lengths))

    return int(before[-1]), batches()


def _marks(dataset: Dataset) -> Marks:
    corpus = dataset.corpus
    assert corpus.tokens is not None
    assert corpus.tokens.offsets is not None
    begin, finish = corpus.tokens.offsets.T
    found = []
    for layer in dataset.layers:
        (start, end, kind), who = layer.marked(corpus)
        found.append([corpus.item_of[start], who, begin[start], finish[end - 1], kind])
    columns = np.unique(np.hstack(found), axis=1)
    answer = np.searchsorted(keyed(*dataset.answered()), keyed(columns[0], columns[1]))
    return Marks._make([*columns, answer])
