"""Active selection against random, by replaying recorded answers."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import table
from crowdtk.config import load_config
from crowdtk.data.answers import Answer, Labelling
from crowdtk.data.consensus import Consensus
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.metrics.scores import score
from crowdtk.pipeline import aggregate
from crowdtk.reading.read import read, read_answers, read_labelling
from crowdtk.reading.settings import InputSettings
from crowdtk.select.replay import ReplayStep, replay
from crowdtk.select.sellers import GoldExpert, RecordedCrowd
from crowdtk.tasks import CLASSES
from crowdtk.tasks.classes.answer import Label

SEEDS = 3
WEATHER_SEEDS = 5
COLUMNS = ["random", "even", "gain", "over random", "with gaps filled"]


def run(data: Path) -> None:
    table("Accuracy on simulated crowds", ["crowd", *COLUMNS], simulated())
    table("Accuracy at a fifth of the votes", ["set", *COLUMNS], vote_sets(data / "votes"))
    table("Accuracy at half of the votes", ["set", *COLUMNS], unseen_sets(data))
    table(
        "Weather: votes needed to match 3,000 random ones (words and proportions are given)",
        ["gold tweets", "3,000 random", "active, 750", "active, 1,100", "votes to match"],
        weather(data / "weather"),
    )
    table(
        "ner-mturk's sentences with gold: F1 with the gold as the expert on 5% of them",
        ["questions", "F1", "over random sentences"],
        expert(data / "ner-mturk"),
    )


def simulated() -> Iterator[list[object]]:
    """Each crowd is drawn six times, and three votes are bought for each of its 300 items."""
    for name in ("weak block", "good block", "guessers", "rare label", "teams", "all alike"):
        runs = [_ends(*_crowd(name, np.random.default_rng(seed)), 900, seed) for seed in range(6)]
        yield [name, *np.mean(runs, axis=0)]


def vote_sets(folder: Path) -> Iterator[list[object]]:
    return _compared(sorted(folder.iterdir()), "votes.csv", "gold.csv", 0.2)


def unseen_sets(data: Path) -> Iterator[list[object]]:
    """They played no part in choosing the strategy's constants."""
    folders = [*sorted((data / "panels").iterdir()), *sorted((data / "more-classes").iterdir())]
    return _compared(folders, "crowd.jsonl", "gold.jsonl", 0.5)


def weather(folder: Path) -> Iterator[list[object]]:
    files = [folder / f"{name}.jsonl" for name in ("items", "votes", "words", "proportions")]
    dataset, gold = read(files, InputSettings()).dataset, read_labelling(folder / "gold.jsonl")
    voted = {answer.item for answer in dataset.answers()}
    golds = {
        "all": gold,
        "with recorded votes": replace(gold, answers=[a for a in gold.answers if a.item in voted]),
    }

    def curve(strategy: str, budget: int, steps: int) -> np.ndarray:
        """[steps, 1 + golds] The mean cost and accuracies."""
        runs = [
            [
                [step.cost, *(_score(step.consensus, each) for each in golds.values())]
                for step in _replay(dataset, strategy, budget, steps, seed, trust=("authors",))
            ]
            for seed in range(WEATHER_SEEDS)
        ]
        return np.mean(runs, axis=0)

    (cost, *active), targets = curve("gain", 1300, 10).T, curve("random", 3000, 1)[-1, 1:]
    votes = np.arange(0, cost[-1], 10)
    for name, accuracy, target in zip(golds, active, targets, strict=True):
        enough = votes[np.interp(votes, cost, accuracy) >= target]
        needed = f"{enough[0]:,.0f}" if len(enough) else f"over {cost[-1]:,.0f}"
        yield [name, target, *np.interp([750, 1100], cost, accuracy), needed]


def expert(folder: Path) -> Iterator[list[object]]:
    dataset = read([folder / "crowd.conll"], InputSettings()).dataset
    gold = read_labelling(folder / "gold.conll")
    ids = {answer.item for answer in gold.answers}
    dataset = dataset.take(np.flatnonzero([item in ids for item in dataset.corpus.ids]))
    budget = round(0.05 * len(dataset.corpus))

    def f1(ask: str, strategy: str, seed: int = 0) -> float:
        seller = GoldExpert(dataset, gold, "expert", _config(strategy, budget, 1, seed, ask))
        *_, last = replay(seller)
        return _score(last.consensus, gold)

    random = float(np.mean([f1("items", "random", seed) for seed in range(2)]))
    yield ["none", _score(aggregate(dataset, load_config()).consensus, gold), ""]
    yield ["random sentences", random, ""]
    for name, ask in (("chosen sentences", "items"), ("chosen phrases", "words")):
        yield [name, chosen := f1(ask, "gain"), chosen - random]


def _crowd(name: str, rng: np.random.Generator) -> tuple[Dataset, Labelling]:
    def noisy(labels: np.ndarray, accuracy: float, n_labels: int = 3) -> np.ndarray:
        return (labels + rng.integers(1, n_labels, 300) * (rng.random(300) > accuracy)) % n_labels

    truth = rng.integers(3, size=300)
    if name.endswith("block"):
        model, people = (0.62, 0.82) if name == "weak block" else (0.88, 0.65)
        shared = noisy(truth, model)
        given = [noisy(shared, 0.95) for _ in range(4)] + [noisy(truth, people) for _ in range(5)]
    elif name == "rare label":
        truth = (rng.random(300) < 0.12).astype(int)
        given = [noisy(truth, each, 2) for each in rng.uniform(0.65, 0.92, 7)]
        given += [noisy(0 * truth, 0.98, 2) for _ in range(2)]
    elif name == "teams":
        batch, skills = noisy(truth, 0.85), enumerate(rng.uniform(0.6, 0.9, 15))
        given = [np.where(batch == at % 3, noisy(truth, each), -1) for at, each in skills]
    elif name == "guessers":
        given = [noisy(truth, each) for each in (0.95, 0.9, 0.85, 0.7, 0.7, 0.35, 0.35, 0.35)]
    else:
        given = [noisy(truth, 0.68) for _ in range(8)]
    votes = [
        Answer(f"i{item}", f"a{at}", value=Label("xyz"[label]))
        for at, labels in enumerate(given)
        for item, label in enumerate(labels)
        if label >= 0
    ]
    gold = [Answer(f"i{item}", value=Label("xyz"[label])) for item, label in enumerate(truth)]
    return read_answers(votes).dataset, Labelling(CLASSES, gold)


def _compared(folders: list[Path], votes: str, truth: str, share: float) -> Iterator[list[object]]:
    rows = []
    for each in folders:
        dataset, gold = read([each / votes], InputSettings()).dataset, read_labelling(each / truth)
        budget = int(share * len(dataset.answered()[0]))
        rows.append(np.mean([_ends(dataset, gold, budget, seed) for seed in range(SEEDS)], axis=0))
        yield [each.name, *rows[-1]]
    yield ["mean", *np.mean(rows, axis=0)]


def _ends(dataset: Dataset, gold: Labelling, budget: int, seed: int) -> list[float]:
    """The COLUMNS of one replay by each strategy. The fits ignore any texts."""
    dataset = replace(dataset, corpus=Corpus(dataset.corpus.ids, None))
    ends = [
        _last(dataset, strategy, budget, steps, seed).consensus
        for strategy, steps in (("random", 1), ("even", 1), ("gain", 8))
    ]
    random, even, gain = (_score(each, gold) for each in ends)
    filled = _score(_filled(ends[2]), gold) - _score(_filled(ends[0]), gold)
    return [random, even, gain, gain - random, filled]


def _config(strategy, budget, steps, seed, ask="items", trust=()):
    select = {"strategy": strategy, "budget": budget, "ask": ask, "replay": {"steps": steps}}
    return load_config(flags={"seed": seed, "trust": trust, "select": select})


def _replay(dataset: Dataset, *settings, **more) -> Iterator[ReplayStep]:
    return replay(RecordedCrowd(dataset, _config(*settings, **more)))


def _last(dataset: Dataset, *settings) -> ReplayStep:
    *_, last = _replay(dataset, *settings)
    return last


def _filled(consensus: Consensus) -> Consensus:
    """With a guess for each item, so that random is not marked wrong wherever it left a gap."""
    (posterior,) = consensus.posteriors
    commonest = np.bincount(posterior.best[posterior.known]).argmax()
    best = np.where(posterior.known, posterior.best, commonest)
    filled = replace(posterior, best=best, known=np.ones(len(best), bool))
    return replace(consensus, posteriors=(filled,))


def _score(consensus: Consensus, gold: Labelling) -> float:
    scores = score(consensus.decisions(), gold)
    return 100 * scores[scores["metric"]]
