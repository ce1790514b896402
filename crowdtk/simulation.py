"""From gold to a crowd's answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np

from crowdtk.config import Config
from crowdtk.data.answers import Labelling
from crowdtk.data.dataset import Dataset
from crowdtk.errors import DataError, Source, UsageError, about, counted
from crowdtk.metrics.pairing import has_labels
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.read import read_answers
from crowdtk.simulate.assignment import assign
from crowdtk.simulate.crowd import SimulatedCrowd, as_plain, infiltrated, new_crowd
from crowdtk.simulate.settings import DEFAULT_ANNOTATORS, REAL_DIFFICULTY, SimulateSettings
from crowdtk.tasks.interface.simulator import Answering

MAX_VOTES = 500_000_000  # a vote is one annotator's label on one item, token or choice
MAX_ITEMS = 50_000_000


@dataclass(frozen=True, eq=False)
class SimulatedProject:
    """A simulated crowd's answers, and the truth behind them."""

    dataset: Dataset
    answering: Answering
    _crowd: SimulatedCrowd
    _sample: Labelling

    @cached_property
    def gold(self) -> Labelling:
        """The gold of the data set's items, with any copies."""
        ids, answers = self.dataset.corpus.ids, self._sample.answers
        if self.answering.n_items != len(answers):  # the gold is not about the items
            return self._sample
        pairs = zip(ids, cycle(answers))
        copies = [replace(each, item=item) for item, each in pairs]
        return Labelling(self._sample.task, copies, question=self._sample.question)

    @cached_property
    def annotators(self) -> list[dict[str, Any]]:
        """Each annotator's true parameters."""
        crowd, described = self._crowd, []
        answers = np.bincount(self.dataset.answered()[1], minlength=len(crowd))
        for at, name in enumerate(crowd.names):
            spammer, adversary = crowd.spammer[at], crowd.adversary[at]
            each: dict[str, Any] = {
                "annotator": name,
                "role": "spammer" if spammer else "adversary" if adversary else "honest",
                "expertise": None if spammer else as_plain(crowd.expertise[at]),
                "answers": int(answers[at]),
            }
            if crowd.originals:
                each["like"] = crowd.originals[at]
            described.append(each | self.answering.traits(crowd, at))
        return described


def simulate_questions(
    golds: Sequence[Labelling], config: Config, rng: np.random.Generator
) -> tuple[list[SimulatedProject], list[str]]:
    """One crowd answers each question about the same items. It also returns notes."""
    settings = config.section(SimulateSettings)
    if settings.like is not None and settings.difficulty is None:
        config = config.changed({"simulate": {"difficulty": REAL_DIFFICULTY}})
    samples, notes = _sampled(golds, settings.sample, rng)
    people = int(rng.integers(1 << 63)) if samples[1:] else None
    made = [_simulate(each, config, rng, people) for each in samples]
    asked = settings.word_labels or settings.proportions
    if asked and not any(each.dataset.measurements for each in made):
        raise UsageError(f"{samples[0].task} have no word labels or proportions", "leave both at 0")
    return made, notes


def simulate(
    gold: Labelling, settings: SimulateSettings, rng: np.random.Generator
) -> SimulatedProject:
    """Have a simulated crowd label the gold's items."""
    return simulate_questions([gold], Config(sections={"simulate": settings}), rng)[0][0]


def _simulate(
    gold: Labelling, config: Config, rng: np.random.Generator, people: int | None
) -> SimulatedProject:
    """Questions with the same seed `people` share their annotators, and who gets which item."""
    hiring, dealing = (
        rng if people is None else np.random.default_rng([people, n]) for n in (0, 1)
    )
    settings = config.section(SimulateSettings)
    answering = gold.task.simulator(gold, config, _as_one_annotator)
    if settings.like is None:
        crowd = new_crowd(settings.annotators, answering.n_labels, settings, hiring)
    else:
        crowd = _crowd_like(Source(settings.like), gold, answering, settings, hiring)
    per_item = _per_item(answering, len(crowd), settings)
    crowd = answering.with_traits(infiltrated(crowd, settings), rng)
    dealt = assign(answering.n_items * settings.copies, crowd.workload, per_item, dealing)
    origin = {"notice": {"crowd": "simulated"}}
    dataset = replace(answering.answers(crowd, *dealt, rng), origin=origin, question=gold.question)
    return SimulatedProject(dataset, answering, crowd, gold)


def _as_one_annotator(gold: Labelling) -> Dataset:
    answers = (replace(each, annotator="gold", question=None) for each in gold.answers)
    return read_answers(answers).dataset


def _crowd_like(
    file: Source,
    gold: Labelling,
    answering: Answering,
    settings: SimulateSettings,
    rng: np.random.Generator,
) -> SimulatedCrowd:
    """A saved model's annotators, or `settings.annotators` drawn from among them."""
    from crowdtk.store.file import load_model

    models = {each.question: each for each in load_model(file.file).questions}
    if len(models) > 1 and gold.question not in models:
        cause = f"this model has several questions ({', '.join(map(str, models))})"
        raise DataError(cause, "name one of them in the gold's `question` field", file)
    model = models.get(gold.question) or next(iter(models.values()))
    if not answering.can_imitate(model):
        cause = f"this model's crowd gave {model.task}, unlike the gold's {gold.task}"
        remedy = "use a model and gold of the same task, which --task can state"
        raise DataError(cause, remedy, file)

    def drawn(able: Ints) -> tuple[Ints, SimulatedCrowd]:
        size = settings.annotators or len(able)
        chosen = able if size == len(able) else np.resize(rng.permutation(able), size)
        workload = np.array([model.profiles[at].get("answers") or 1 for at in chosen], np.float64)
        crowd = new_crowd(size, answering.n_labels, settings, rng)
        originals = tuple(model.annotators[at] for at in chosen)
        return chosen, replace(crowd, workload=workload, originals=originals)

    try:
        return answering.imitating(model, drawn)
    except DataError as error:
        raise DataError(error.cause, error.remedy, file) from None
    except (KeyError, TypeError, ValueError):
        raise DataError("its annotators are damaged", "train it again", file) from None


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


def _per_item(answering: Answering, size: int, settings: SimulateSettings) -> float:
    per_item = settings.per_item or (min(size, DEFAULT_ANNOTATORS) if settings.like else size)
    if per_item > size:
        cause = f"{counted(size, 'annotator')} cannot give {per_item:g} answers per item"
        raise UsageError(cause, f"give --annotators {math.ceil(per_item)} or more")
    votes = math.ceil(per_item) * answering.n_votes * settings.copies
    if votes > MAX_VOTES or answering.n_items * settings.copies > MAX_ITEMS:
        cause = f"a simulation may hold {MAX_ITEMS:,} items and {MAX_VOTES:,} votes"
        raise UsageError(cause, "lower --per-item, --sample or simulate.copies")
    return per_item
