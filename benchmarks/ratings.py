"""Ratings: the error on real sets and simulated crowds, with and without an expert."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.harness import table
from benchmarks.rating_crowds import CROWDS
from crowdtk.config import load_config
from crowdtk.data.answers import Answer, Labelling
from crowdtk.data.dataset import Dataset
from crowdtk.experiments.thinning import Thinning
from crowdtk.metrics.scores import score
from crowdtk.pipeline import aggregate
from crowdtk.reading.read import read, read_answers, read_labelling
from crowdtk.reading.settings import InputSettings
from crowdtk.tasks import RATINGS
from crowdtk.tasks.classes.answer import Label
from crowdtk.tasks.ratings.answer import Rating

AS_RATINGS = InputSettings(task="ratings")
METHODS = {
    "mean": {"method": "mv", "ratings.average": "mean"},
    "median": {"method": "mv"},
    "auto": {},
}
EXPERT_ANSWERS, DRAWS = 50, 10

Case = tuple[Dataset, Labelling]


def run(data: Path) -> None:
    cases = {folder.name: _case(folder) for folder in sorted((data / "ratings").iterdir())}
    header = ("set", *METHODS, "gold in the interval")
    table("Ratings: mean absolute error", header, _errors(cases))
    header = ("set", "without", "with", "worst draw", "gold in the interval")
    table(f"With {EXPERT_ANSWERS} expert answers, on the other items", header, _expert(cases))
    table("Simulated crowds: mean absolute error", ("crowd", *METHODS), _simulated())
    header = ("set", "the mean of the others", "from the text")
    table("A fifth of the items without ratings", header, _from_text(cases))


def _case(folder: Path) -> Case:
    settings = AS_RATINGS if folder.parent.name == "ratings" else InputSettings()
    dataset = read([folder / "crowd.jsonl"], settings).dataset
    return dataset, read_labelling(folder / "gold.jsonl", settings)


def _labels(dataset: Dataset, **settings: object) -> Labelling:
    return aggregate(dataset, load_config(flags=settings)).consensus.labelling()


def _thinned(dataset: Dataset, per_item: int) -> Dataset:
    thinning = Thinning(dataset, dataset.layers[0].trusted, "even", np.random.default_rng(0))
    return dataset.keep_answers(thinning.first(thinning.within(per_item)))


def _errors(cases: dict[str, Case]) -> Iterator[tuple]:
    for (name, (dataset, gold)), per_item in product(cases.items(), (None, 3)):
        if per_item:
            name, dataset = f"{name}, {per_item} ratings per item", _thinned(dataset, per_item)
        scores = [score(_labels(dataset, **each), gold) for each in METHODS.values()]
        yield name, *(f"{each['mae']:.3f}" for each in scores), _covered(scores[-1:])


def _expert(cases: dict[str, Case]) -> Iterator[tuple]:
    """On a set with under 100 items of gold, the expert answers half."""
    for name, (dataset, gold) in cases.items():
        alone, crowd, before, after = _labels(dataset), list(dataset.answers()), [], []
        for seed in range(DRAWS):
            order = np.random.default_rng(seed).permutation(len(gold.answers))
            seen, unseen = np.split(order, [min(EXPERT_ANSWERS, len(order) // 2)])
            told = [replace(gold.answers[at], annotator="expert") for at in seen]
            taught = _labels(
                read_answers([*crowd, *told], settings=AS_RATINGS).dataset, trust=["expert"]
            )
            rest = Labelling(RATINGS, [gold.answers[at] for at in unseen])
            before.append(score(alone, rest)["mae"])
            after.append(score(taught, rest))
        errors = [each["mae"] for each in after]
        worst = f"{max(np.divide(errors, before)) - 1:+.0%}"
        yield name, f"{mean(before):.3f}", f"{mean(errors):.3f}", worst, _covered(after)


def _covered(scores: list[dict]) -> str:
    return f"{mean(each['interval_coverage'] for each in scores):.0%}"


def _simulated() -> Iterator[tuple]:
    for name, crowd in CROWDS.items():
        errors = []
        for seed in range(DRAWS):
            truth, grades = crowd(np.random.default_rng(seed), 600)
            answers = (
                Answer(str(item), str(who), value=Label(f"{grade:g}"))
                for (item, who), grade in np.ndenumerate(grades)
            )
            dataset = read_answers(answers, settings=AS_RATINGS).dataset
            found = (aggregate(dataset, load_config(flags=each)) for each in METHODS.values())
            errors.append([np.abs(each.fits[0].posterior.value - truth).mean() for each in found])
        yield name, *(f"{each:.3f}" for each in np.mean(errors, axis=0))


def _from_text(cases: dict[str, Case]) -> Iterator[tuple]:
    for name, (dataset, gold) in cases.items():
        corpus = dataset.corpus
        if corpus.texts is not None:
            hidden = corpus.hash_rank % 5 == 0
            found = _labels(dataset.keep_answers(~hidden[dataset.answered()[0]])).answers
            read = [each for each, is_hidden in zip(found, hidden, strict=True) if is_hidden]
            usual = mean(each.value.number for each in found)
            errors = (
                score(Labelling(RATINGS, answers), gold, skip_missing=True)["mae"]
                for answers in (
                    [Answer(each.item, value=Rating(number=usual)) for each in read],
                    read,
                )
            )
            yield name, *(f"{each:.3f}" for each in errors)
