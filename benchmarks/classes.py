"""Classification: real sets, experts' answers, ablations, simulated crowds, and scale."""

import json
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import class_defaults
from benchmarks.class_sets import RealSet, real_sets
from benchmarks.harness import crowdtk, table
from crowdtk.config import load_config
from crowdtk.data.answers import Answer, Labelling
from crowdtk.data.dataset import Dataset
from crowdtk.experiments.thinning import Thinning
from crowdtk.metrics.scores import score
from crowdtk.pipeline import aggregate
from crowdtk.reading.read import read, read_labelling
from crowdtk.reading.settings import InputSettings
from crowdtk.simulate.settings import SimulateSettings
from crowdtk.simulation import simulate
from crowdtk.tasks import CLASSES
from crowdtk.tasks.classes.answer import Label

METHODS = ("mv", "ir", "pan", "auto")
SEEDS = range(5)
# Each crowd's items, classes, and how it differs from 20 annotators of mixed skill, 5 per item.
CROWDS = {
    "independent errors": (2000, 3, {}),
    "half spammers": (2000, 4, {"spammers": 0.5}),
    "a quarter adversaries": (2000, 2, {"adversaries": 0.25}),
    "favourite labels": (2000, 5, {"bias": 0.7}),
    "shared errors, hard items": (2000, 3, {"shared_errors": 0.3, "difficulty": 0.5}),
    "20 classes, 3 votes per item": (2000, 20, {"per_item": 3}),
    "3 votes per annotator": (2000, 3, {"annotators": 2000, "per_item": 3}),
    "30 items, 3 annotators": (30, 3, {"annotators": 3, "per_item": None}),
    "one annotator": (500, 3, {"annotators": 1, "per_item": None}),
}


def run(data: Path) -> None:
    sets = list(real_sets(data))
    header = ("set", "vote", "ir", "pan", "auto", "its confidence")
    table("Real sets: accuracy", header, _by_kind(sets, _methods))
    header = ("set", "10 random", "100 random", "its confidence", "review queue", "corrections")
    large = [each for each in sets if each.kind != "weather" and len(each.answerable()) >= 300]
    table("With an expert: accuracy on the other items", header, _by_kind(large, _with_experts))
    class_defaults.run(sets)
    header = ("votes", *METHODS)
    table("Weather: accuracy on all gold tweets", header, _weather(data / "weather"))
    header = ("set", "auto", "crowd-kit", "log loss: auto", "crowd-kit")
    table("Ten sets of votes beside crowd-kit", header, _beside_crowd_kit(data / "votes"))
    header = ("mean over the ten sets", *METHODS)
    table("Cuts of those sets: accuracy", header, _cuts(data / "votes"))
    table("Simulated crowds: accuracy", ("crowd", *METHODS), _simulated())
    header = ("method", "accuracy", "seconds", "CPU seconds", "MB")
    title = "A simulated 100,000 documents, 500,000 votes and 10,000 word labels"
    table(title, header, _large(data / "newsgroups" / "gold.jsonl"))


def _by_kind(sets: list[RealSet], measure: Callable[[RealSet], list[float]]) -> Iterator[tuple]:
    for kind, group in groupby(sets, lambda each: each.kind):
        rows = []
        for each in group:
            rows.append(measure(each))
            yield each.name, *rows[-1]
        if len(rows) > 1:
            yield f"**{kind}, mean**", *np.mean(rows, axis=0).tolist()


def _methods(real: RealSet) -> list[float]:
    fits = [real.fit(method=name) for name in METHODS[1:]]
    return [real.vote(), *map(real.accuracy, fits), real.confidence(fits[-1])]


def _with_experts(real: RealSet) -> list[float]:
    """Random samples are means of three draws. The chosen ones give the change in accuracy."""

    def scored(items: np.ndarray) -> tuple[float, float, float]:
        rest = real.with_expert(items)
        after = rest.fit()
        return (
            rest.accuracy(after),
            rest.confidence(after),
            rest.accuracy(after) - rest.accuracy(before),
        )

    before = real.fit()
    orders = [np.random.default_rng(seed).permutation(real.answerable()) for seed in range(3)]
    few, many = (np.mean([scored(each[:size]) for each in orders], axis=0) for size in (10, 100))
    order = orders[0]
    queue = order[np.argsort(before.marginals.max(axis=1)[order], kind="stable")][:100]
    wrong = order[before.best[order] != real.gold[order]][:50]
    return [float(few[0]), float(many[0]), float(many[1]), scored(queue)[2], scored(wrong)[2]]


def _scores(dataset: Dataset, gold: Labelling, method: str) -> dict:
    consensus = aggregate(dataset, load_config(flags={"method": method})).consensus
    return score(consensus.labelling(), gold)


def _accuracies(cases: list[tuple[Dataset, Labelling]]) -> list[float]:
    return [100 * mean(_scores(*case, name)["accuracy"] for case in cases) for name in METHODS]


def _thinned(dataset: Dataset, votes: int, seed: int, order: str = "random") -> Dataset:
    thinning = Thinning(dataset, dataset.layers[0].trusted, order, np.random.default_rng(seed))
    return dataset.keep_answers(thinning.first(votes))


def _weather(folder: Path) -> Iterator[tuple]:
    files = [folder / f"{name}.jsonl" for name in ("items", "votes", "words", "proportions")]
    dataset = read(files, InputSettings(), trust=("authors",)).dataset
    gold = read_labelling(folder / "gold.jsonl")
    yield "none", *_accuracies([(_thinned(dataset, 0, 0), gold)])
    for votes in (500, 2000):
        yield f"{votes:,}", *_accuracies([(_thinned(dataset, votes, seed), gold) for seed in SEEDS])
    yield "all", *_accuracies([(dataset, gold)])


def _sets(folder: Path) -> Iterator[tuple[Path, Dataset, Labelling]]:
    for each in sorted(folder.iterdir(), key=lambda path: path.name.lower()):
        dataset = read([each / "votes.csv"], InputSettings()).dataset
        yield each, dataset, read_labelling(each / "gold.csv")


def _beside_crowd_kit(folder: Path) -> Iterator[tuple]:
    measured = []
    for _, dataset, gold in _sets(folder):
        both = _scores(dataset, gold, "auto"), score(_crowd_kit(dataset), gold)
        measured.append([each[key] for key in ("accuracy", "log_loss") for each in both])
    ours, theirs, *losses = np.mean(measured, axis=0).tolist()
    yield "mean", 100 * ours, 100 * theirs, *(f"{each:.2f}" for each in losses)


def _crowd_kit(dataset: Dataset) -> Labelling:
    """Its Dawid-Skene at its defaults, on the votes as we read them."""
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    rows = [(each.item, each.annotator, each.value.name) for each in dataset.answers()]
    frame = pd.DataFrame(rows, columns=["task", "worker", "label"])
    probabilities = DawidSkene().fit_predict_proba(frame)
    answers = [
        Answer(item, value=Label(max(own, key=own.get), own), confidence=max(own.values()))
        for item, own in probabilities.to_dict("index").items()
    ]
    return Labelling(CLASSES, answers)


def _cuts(folder: Path) -> Iterator[tuple]:
    sets = [(dataset, gold) for _, dataset, gold in _sets(folder)]
    for votes in (2, 3):
        cases = [(_thinned(each, votes * len(each.corpus), 0, "even"), gold) for each, gold in sets]
        yield f"{votes} votes per item", *_accuracies(cases)
    yield "60 items", *_accuracies([_sample(*each, 60, seed) for each in sets for seed in SEEDS])


def _sample(dataset: Dataset, gold: Labelling, size: int, seed: int) -> tuple[Dataset, Labelling]:
    by_item = {each.item: each for each in gold.answers}
    graded = np.flatnonzero([item in by_item for item in dataset.corpus.ids])
    cut = dataset.take(np.sort(np.random.default_rng(seed).choice(graded, size, replace=False)))
    return cut, Labelling(CLASSES, [by_item[item] for item in cut.corpus.ids])


def _simulated() -> Iterator[tuple]:
    usual = {"annotators": 20, "per_item": 5, "expertise": (0.7,), "skill_spread": 0.6}
    for name, (items, classes, changes) in CROWDS.items():
        cases = []
        for seed in range(max(len(SEEDS), 2000 // items)):  # small sets need many draws
            rng = np.random.default_rng(seed)
            labels = rng.choice(classes, items, p=rng.dirichlet(np.full(classes, 3)))
            answers = [
                Answer(str(item), value=Label(f"class{each}")) for item, each in enumerate(labels)
            ]
            settings = SimulateSettings(**usual | changes)
            simulation = simulate(Labelling(CLASSES, answers), settings, rng)
            cases.append((simulation.dataset, simulation.gold))
        yield name, *_accuracies(cases)


def _large(posts: Path) -> Iterator[tuple]:
    """Each document is a random half of a newsgroup post's words."""
    source, rng = read_labelling(posts).answers, np.random.default_rng(0)
    with TemporaryDirectory() as name:
        gold, crowd, consensus = (Path(name, f"{each}.jsonl") for each in ("gold", "crowd", "out"))
        with gold.open("w") as stream:
            for item in range(100_000):
                post = source[item % len(source)]
                words = np.array((post.text or "").split(), object)
                text = " ".join(words[rng.random(len(words)) < 0.5])
                print(json.dumps({"item": item, "text": text, "label": post.label}), file=stream)
        crowdtk("simulate", gold, "--config", "newsgroups-crowd", "--per-item", "5", "-o", crowd)
        for method in ("mv", "pan", "auto"):
            _, cost = crowdtk("aggregate", crowd, "--method", method, "-o", consensus)
            scores = json.loads(crowdtk("evaluate", consensus, "--gold", gold, "--json")[0])
            yield method, 100 * scores["accuracy"], *cost
