"""Ratings: the error on four real sets, with and without an expert, and across questions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np

from benchmarks.harness import table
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
from crowdtk.tasks.ratings import methods as ratings
from crowdtk.tasks.ratings.answer import Rating

AS_RATINGS = InputSettings(task="ratings")
METHODS = {
    "mean": {"method": "mv", "ratings.average": "mean"},
    "median": {"method": "mv"},
    "auto": {},
}
EXPERT_ANSWERS, DRAWS = 50, 10
GRID = list(product((1.0, 2.0, 4.0), (0.15, 0.3, 0.6, 100.0)))  # reach and grade variance
QUESTION_OF: dict[str, Callable[[str], str]] = {
    "ratings/summeval": lambda item: item.rpartition("__")[2],
    "ratings/emotions": lambda item: item.partition("-")[0],
    "panels/cebab-aspects": lambda item: item.rpartition("__")[2],
}

GOLDS = {"median of 3": (np.median, 3), "mean of 3": (np.mean, 3), "mean of 10": (np.mean, 10)}

Case = tuple[Dataset, Labelling]


def run(data: Path) -> None:
    cases = {folder.name: _case(folder) for folder in sorted((data / "ratings").iterdir())}
    header = ("set", *METHODS, "gold in the interval")
    table("Ratings: mean absolute error", header, _errors(cases))
    header = ("set", "without", "with", "worst draw", "gold in the interval")
    table(f"With {EXPERT_ANSWERS} expert answers, on the other items", header, _expert(cases))
    header = ("set left out", "reach", "grade variance", "its error as a share of the mean's")
    table("Constants chosen on the other three sets", header, _left_out(cases))
    header = ("raters' noise", "shared error", *GOLDS)
    table("Simulated raters: auto's error as a share of the mean's", header, _between_grades())
    header = ("set", "the mean of the others", "from the text")
    table("A fifth of the items without ratings", header, _from_text(cases))
    header = ("set", "items per question", "figure", "separate", "shared")
    table("Sharing annotators across questions", header, _sharing(data))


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


def _left_out(cases: dict[str, Case]) -> Iterator[tuple]:
    """Each set counts whole and cut to three ratings per item."""
    relative = np.zeros((len(cases), 2, len(GRID)))
    for rows, (whole, gold) in zip(relative, cases.values(), strict=True):
        for row, dataset in zip(rows, (whole, _thinned(whole, 3)), strict=True):
            plain = score(_labels(dataset, **METHODS["mean"]), gold)["mae"]
            for at, (reach, variance) in enumerate(GRID):
                with patch.multiple(ratings, _REACH=reach, _GRADE_VARIANCE=variance):
                    row[at] = score(_labels(dataset), gold)["mae"] / plain
    for at, name in enumerate(cases):
        best = np.delete(relative, at, axis=0).mean(axis=(0, 1)).argmin()
        yield name, *map(str, GRID[best]), f"{relative[at, 0, best]:.3f}"


def _between_grades() -> Iterator[tuple]:
    """Five raters with a continuous truth, against experts who are as noisy but share no error."""
    rng, size = np.random.default_rng(0), 4000

    def grades(seen: np.ndarray, raters: int, noise: float) -> np.ndarray:
        return rng.normal(seen[:, None], noise, (size, raters)).round().clip(1, 5)

    for noise, shared in product((0.3, 0.6, 0.9), (0.0, 0.5)):
        truth = rng.normal(3.2, 1, size)
        given = np.ndenumerate(grades(rng.normal(truth, shared), 5, noise))
        answers = (
            Answer(str(item), str(who), value=Label(f"{grade:g}")) for (item, who), grade in given
        )
        dataset = read_answers(answers, settings=AS_RATINGS).dataset
        found = [_labels(dataset, **METHODS[name]).answers for name in ("auto", "mean")]
        values = np.array([[each.number for each in answers] for answers in found])
        golds = (average(grades(truth, n, noise), axis=1) for average, n in GOLDS.values())
        errors = (np.abs(values - gold).mean(axis=1) for gold in golds)
        yield str(noise), str(shared), *(f"{ours / plain:.2f}" for ours, plain in errors)


def _from_text(cases: dict[str, Case]) -> Iterator[tuple]:
    for name, (dataset, gold) in cases.items():
        corpus = dataset.corpus
        if corpus.texts is not None:
            hidden = corpus.hash_rank % 5 == 0
            found = _labels(dataset.keep_votes(~hidden[dataset.layers[0].votes.site])).answers
            read = [each for each, is_hidden in zip(found, hidden, strict=True) if is_hidden]
            usual = mean(each.number for each in found)
            errors = (
                score(Labelling(RATINGS, answers), gold, skip_missing=True)["mae"]
                for answers in (
                    [Answer(each.item, value=Rating(number=usual)) for each in read],
                    read,
                )
            )
            yield name, *(f"{each:.3f}" for each in errors)


def _sharing(data: Path) -> Iterator[tuple]:
    for path, question_of in QUESTION_OF.items():
        dataset, gold = _case(data / path)
        questions = np.array(list(map(question_of, dataset.corpus.ids)))
        every = [np.flatnonzero(questions == each) for each in np.unique(questions)]
        for size, draws in ((None, 1), (30, DRAWS)):
            figures = []
            for seed in range(draws):
                rng = np.random.default_rng(seed)
                parts = [np.sort(rng.permutation(items)[:size]) for items in every]
                found = (_separate(dataset, parts), _shared(dataset, parts))
                scores = [score(Labelling(gold.task, x), gold, skip_missing=True) for x in found]
                figures.append([each[each["metric"]] for each in scores])
            cells = (f"{each:.3f}" for each in np.mean(figures, axis=0))
            yield Path(path).name, size or "all", scores[0]["metric"], *cells


def _separate(dataset: Dataset, parts: list[np.ndarray]) -> list[Answer]:
    return [each for items in parts for each in _labels(dataset.take(items)).answers]


def _shared(dataset: Dataset, parts: list[np.ndarray]) -> list[Answer]:
    """One fit learns the annotators from all questions. Ratings keep each question's own centre."""
    whole = aggregate(dataset.take(np.sort(np.concatenate(parts))), load_config())
    if dataset.task is not RATINGS:
        return list(whole.consensus.answers())
    shared, learn = whole.fits[0].annotators, ratings.learn_raters

    def borrow(*arguments: object) -> tuple:
        raters, trace = learn(*arguments)
        return replace(raters, bias=shared.bias, spread=shared.spread, noise=shared.noise), trace

    with patch.object(ratings, "learn_raters", borrow):
        return _separate(dataset, parts)
