"""Active selection against random, by replaying recorded answers; and its speed."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import table
from crowdtk.config import load_config
from crowdtk.data.answers import Labelling
from crowdtk.data.consensus import Consensus
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.labels import LabelSet
from crowdtk.metrics.scores import score
from crowdtk.pipeline import aggregate
from crowdtk.reading.read import read, read_labelling
from crowdtk.reading.settings import InputSettings
from crowdtk.select.market import Market
from crowdtk.select.plan import plan
from crowdtk.select.replay import Step, replay
from crowdtk.select.selector import Selector
from crowdtk.select.sellers import GoldExpert, RecordedCrowd
from crowdtk.tasks.classes.data import ClassDataset

SEEDS = 5
WEATHER_SEEDS = 10


def run(data: Path) -> None:
    table(
        "Weather: votes needed to match 3,000 random ones (words and proportions are given)",
        ["gold tweets", "3,000 random", "active, 750", "active, 1,100", "votes to match"],
        weather(data / "weather"),
    )
    table(
        "Accuracy at a fifth of the votes; an item with no vote gets the commonest label",
        [
            "set",
            "random",
            "even",
            "active",
            "over random",
            "if gaps are wrong",
            "active's own estimate",
        ],
        vote_sets(data / "votes"),
    )
    table(
        "ner-mturk's sentences with gold: F1 with the gold as the expert on 5% of them",
        ["questions", "F1", "over random sentences"],
        expert(data / "ner-mturk"),
    )
    table("Choosing 100 of a million candidates", ["simulated", "CPU seconds"], speed())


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


def vote_sets(folder: Path) -> Iterator[list[object]]:
    rows = []
    for each in sorted(folder.iterdir()):
        dataset = read([each / "votes.csv"], InputSettings()).dataset
        gold, budget = read_labelling(each / "gold.csv"), len(dataset.answered()[0]) // 5
        ends = [
            [_last(dataset, strategy, budget, steps, seed) for seed in range(SEEDS)]
            for strategy, steps in (("random", 1), ("even", 1), ("gain", 10))
        ]
        random, even, active = (
            np.mean([_score(_filled(step.consensus), gold) for step in runs]) for runs in ends
        )
        gap = np.mean([_score(step.consensus, gold) for step in ends[-1]])
        gap -= np.mean([_score(step.consensus, gold) for step in ends[0]])
        estimate = 100 - 100 * np.mean([step.errors for step in ends[-1]]) / len(dataset.corpus)
        rows.append([random, even, active, active - random, gap, estimate])
        yield [each.name, *rows[-1]]
    yield ["mean", *np.mean(rows, axis=0)]


def expert(folder: Path) -> Iterator[list[object]]:
    dataset = read([folder / "crowd.conll"], InputSettings()).dataset
    gold = read_labelling(folder / "gold.conll")
    ids = {answer.item for answer in gold.answers}
    dataset = dataset.take(np.flatnonzero([item in ids for item in dataset.corpus.ids]))
    budget = round(0.05 * len(dataset.corpus))

    def f1(ask: str, strategy: str, steps: int = 1, seed: int = 0) -> float:
        config = _config(strategy, budget, steps, seed, ask)
        *_, last = replay(GoldExpert(dataset, gold, "expert", config))
        return _score(last.consensus, gold)

    random = float(np.mean([f1("items", "random", seed=seed) for seed in range(SEEDS)]))
    yield ["none", _score(aggregate(dataset, load_config()).consensus, gold), ""]
    yield ["random sentences", random, ""]
    for name, ask, steps in (
        ("chosen sentences, one batch", "items", 1),
        ("chosen sentences, four batches", "items", 4),
        ("chosen phrases, one batch", "words", 1),
    ):
        yield [name, chosen := f1(ask, "gain", steps), chosen - random]


def speed() -> Iterator[list[object]]:
    rng = np.random.default_rng(0)
    for n_items, n_annotators, n_words in ((100_000, 13, 0), (20_000, 53, 20)):
        texts = [
            " ".join(map("w{}".format, row)) for row in rng.zipf(1.2, (n_items, n_words)) % 9999
        ]
        corpus = Corpus([str(item) for item in range(n_items)], texts if n_words else None)
        site = np.repeat(np.arange(n_items), 3)
        annotator = (site + np.tile([0, 1, 2], n_items)) % n_annotators
        label = np.where(rng.random(len(site)) < 0.6, site % 5, rng.integers(5, size=len(site)))
        names = tuple(f"annotator{index:02}" for index in range(n_annotators))
        votes = Votes.sorted(corpus, site, annotator, label)
        dataset = ClassDataset(corpus, (Evidence(LabelSet(tuple("abcde")), names, votes),))
        config = load_config(flags={"select.batch": 100})
        result = aggregate(dataset, config)
        started = time.process_time()
        plan(Selector(Market(dataset, config)), result)
        shape = (
            f"{n_items:,} {'texts' if n_words else 'items'} x {n_annotators - 3} free annotators"
        )
        yield [shape, f"{time.process_time() - started:.2f}"]


def _config(strategy, budget, steps, seed, ask="items", trust=()):
    select = {"strategy": strategy, "budget": budget, "ask": ask, "replay": {"steps": steps}}
    return load_config(flags={"seed": seed, "trust": trust, "select": select})


def _replay(dataset: Dataset, *settings, **more) -> Iterator[Step]:
    return replay(RecordedCrowd(dataset, _config(*settings, **more)))


def _last(dataset: Dataset, *settings) -> Step:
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
    scores = score(consensus.labelling(), gold)
    return 100 * scores[scores["metric"]]
