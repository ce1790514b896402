"""The sets of class labels, and how one fit is scored on them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.class_projects import project
from crowdtk.config import load_config
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.labels import LabelSet
from crowdtk.data.posterior import Posterior
from crowdtk.pipeline import aggregate
from crowdtk.reading.read import read, read_labelling
from crowdtk.tasks.classes.data import ClassDataset

UNGRADED = -1


@dataclass(frozen=True)
class GradedSet:
    kind: str
    name: str
    dataset: Dataset
    gold: np.ndarray  # [items] label ids; one past the last for a label that nobody gave

    def fit(self, **flags: object) -> Posterior:
        return aggregate(self.dataset, load_config(flags=flags)).fits[0].posterior

    def accuracy(self, posterior: Posterior) -> float:
        right = (posterior.best == self.gold) & posterior.known
        return 100 * float(right[self.gold != UNGRADED].mean())

    def confidence(self, posterior: Posterior) -> float:
        return 100 * float(posterior.marginals.max(axis=1)[self.gold != UNGRADED].mean())

    def vote(self) -> float:
        """The better of the two tie rules; random ties count at their expected accuracy."""
        by_rule = self.fit(method="mv")
        top = by_rule.marginals == by_rule.marginals.max(axis=1, keepdims=True)
        chance = np.pad(top / top.sum(axis=1, keepdims=True), ((0, 0), (0, 1)))
        at_random = (chance[np.arange(len(top)), self.gold] * by_rule.known)[self.gold != UNGRADED]
        return max(self.accuracy(by_rule), 100 * float(at_random.mean()))

    def answerable(self) -> np.ndarray:
        return np.flatnonzero((self.gold != UNGRADED) & (self.gold < len(self.dataset.label_names)))

    def with_expert(self, items: np.ndarray) -> "GradedSet":
        """The gold of `items` becomes a trusted annotator's answers, and is no longer scored."""
        layer, gold = self.dataset.layers[0], self.gold.copy()
        old = layer.votes.site, layer.votes.annotator, layer.votes.label
        new = items, np.full(len(items), len(layer.annotators)), gold[items]
        votes = Votes.sorted(self.dataset.corpus, *map(np.concatenate, zip(old, new, strict=True)))
        names, experts = (*layer.annotators, "~expert"), layer.experts | {"~expert"}
        layer = replace(layer, annotators=names, votes=votes, experts=experts)
        gold[items] = UNGRADED
        return replace(self, dataset=replace(self.dataset, layers=(layer,)), gold=gold)


def real_sets(data: Path) -> Iterator[GradedSet]:
    files = {"votes": ("votes.csv", "gold.csv")}
    files |= dict.fromkeys(["panels", "quizzes", "more-classes"], ("crowd.jsonl", "gold.jsonl"))
    for kind, (crowd, gold) in files.items():
        for folder in sorted((data / kind).iterdir(), key=lambda path: path.name.lower()):
            yield _load(kind, folder.name, [folder / crowd], folder / gold)
    folder = data / "weather"
    inputs = [folder / f"{name}.jsonl" for name in ("items", "votes", "words", "proportions")]
    yield _load("weather", "Weather", inputs, folder / "gold.jsonl", ("authors",))


def simulated_sets(seeds: range) -> Iterator[GradedSet]:
    """Each is named by its traits."""
    for own in map(project, seeds):
        corpus = Corpus([str(item) for item in range(len(own.truth))])
        labels = LabelSet(tuple(f"{label:02}" for label in range(own.n_labels)))
        names = tuple(f"{who:03}" for who in range(own.annotator.max() + 1))
        evidence = Evidence(labels, names, Votes.sorted(corpus, own.item, own.annotator, own.label))
        yield GradedSet(
            "simulated", ",".join(own.traits), ClassDataset(corpus, (evidence,)), own.truth
        )


def _load(kind: str, name: str, inputs: list[Path], gold: Path, trust: tuple = ()) -> GradedSet:
    dataset = read(inputs, trust=trust).dataset
    ids = dataset.layers[0].labels.ids
    label = {
        each.item: ids.get(each.value and each.value.name, len(ids))
        for each in read_labelling(gold).answers
    }
    return GradedSet(
        kind, name, dataset, np.array([label.get(i, UNGRADED) for i in dataset.corpus.ids])
    )
