"""Classification: real sets, experts' answers, ablations, simulated projects, and scale."""

import json
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial.distance import jensenshannon

from benchmarks import class_defaults
from benchmarks.class_projects import TRAITS
from benchmarks.class_sets import GradedSet, real_sets, simulated_sets
from benchmarks.harness import crowdtk, table
from crowdtk.api.aggregate import aggregate as aggregate_files
from crowdtk.config import load_config
from crowdtk.data.answers import Answer, Labelling
from crowdtk.data.dataset import Dataset
from crowdtk.experiments.thinning import Thinning
from crowdtk.metrics.scores import score
from crowdtk.pipeline import aggregate
from crowdtk.reading.read import read, read_labelling
from crowdtk.reading.settings import InputSettings
from crowdtk.tasks import CLASSES
from crowdtk.tasks.classes.answer import Label

METHODS = ("mv", "ir", "pan", "auto")
SEEDS = range(5)
CHOSEN = ("review queue", "corrections", "mostly corrections", "one label")
PROJECTS = range(2000, 2200)  # lower seeds helped to choose the defaults


def run(data: Path) -> None:
    sets = list(real_sets(data))
    header = ("set", "vote", "ir", "pan", "auto", "its confidence")
    table("Real sets: accuracy", header, _by_kind(sets, _methods))
    projects = list(simulated_sets(PROJECTS))
    header = ("projects with", "number", "vote", "ir", "auto", "worst: ir", "auto")
    table(
        "Simulated projects: accuracy, and the worst less the vote's", header, _by_trait(projects)
    )
    header = ("set", "10 random", "100 random", "its confidence", *CHOSEN)
    large = [
        each for each in sets if each.kind in ("votes", "panels") and len(each.answerable()) >= 300
    ]
    table("With an expert: accuracy on the other items", header, _by_kind(large, _with_experts))
    class_defaults.run(sets + projects[:40])
    table("Soft labels: divergence", ("set", "vote", "soft"), _soft(data / "distributions"))
    header = ("votes", *METHODS)
    table("Weather: accuracy on all gold tweets", header, _weather(data / "weather"))
    header = ("set", "auto", "crowd-kit", "log loss: auto", "crowd-kit")
    table("Ten sets of votes beside crowd-kit", header, _beside_crowd_kit(data / "votes"))
    header = ("mean over the ten sets", *METHODS)
    table("Cuts of those sets: accuracy", header, _cuts(data / "votes"))
    header = ("method", "accuracy", "seconds", "CPU seconds", "MB")
    title = "A simulated 100,000 documents, 500,000 votes and 10,000 word labels"
    table(title, header, _large(data / "newsgroups" / "gold.jsonl"))


def _by_kind(sets: list[GradedSet], measure: Callable[[GradedSet], list[float]]) -> Iterator[tuple]:
    for kind, group in groupby(sets, lambda each: each.kind):
        rows = []
        for each in group:
            rows.append(measure(each))
            yield each.name, *rows[-1]
        if len(rows) > 1:
            yield f"**{kind}, mean**", *np.mean(rows, axis=0).tolist()


def _methods(real: GradedSet) -> list[float]:
    fits = [real.fit(method=name) for name in METHODS[1:]]
    return [real.vote(), *map(real.accuracy, fits), real.confidence(fits[-1])]


def _with_experts(real: GradedSet) -> list[float]:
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
    is_wrong = before.best[order] != real.gold[order]
    wrong, right = order[is_wrong], order[~is_wrong]
    chosen = queue, wrong[:50], np.append(wrong[:40], right[:25]), order[real.gold[order] == 0][:40]
    return [float(few[0]), float(many[0]), float(many[1]), *(scored(each)[2] for each in chosen)]


def _by_trait(projects: list[GradedSet]) -> Iterator[tuple]:
    measured = np.array(
        [
            [each.vote(), *(each.accuracy(each.fit(method=name)) for name in ("ir", "auto"))]
            for each in projects
        ]
    )
    for trait in (*TRAITS, ""):
        own = measured[[trait in each.name for each in projects]]
        worst = (own[:, 1:] - own[:, :1]).min(axis=0)
        yield trait or "**all**", len(own), *own.mean(axis=0).tolist(), *worst.tolist()


def _soft(folder: Path) -> Iterator[tuple]:
    """Jensen-Shannon divergence in bits from the shares of many other votes."""
    for each in sorted(folder.iterdir()):
        lines = (each / "gold.jsonl").read_text("utf-8").splitlines()
        gold = {record["item"]: record["probabilities"] for record in map(json.loads, lines)}
        row = []
        for field, method in (("probabilities", "mv"), ("shares", "auto")):
            records = list(aggregate_files(each / "crowd.jsonl", soft=True, method=method))
            found = [list(record[field].values()) for record in records]
            true = [[gold[own["item"]].get(name, 0) for name in own[field]] for own in records]
            row.append(f"{np.mean(jensenshannon(found, true, 2, axis=1) ** 2):.4f}")
        yield each.name, *row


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
