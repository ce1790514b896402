"""Audit: whether its intervals and cuts hold over many random samples of real gold.

Each set is fitted once. Its items with gold are the population, from which the samples are drawn.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.harness import table
from crowdtk.api.audit import audit_labels
from crowdtk.audit.auditing import audit
from crowdtk.audit.checks import GoldChecks
from crowdtk.audit.cuts import vouch
from crowdtk.audit.tallies import Tallies
from crowdtk.config import load_config
from crowdtk.data.answers import Labelling
from crowdtk.data.dataset import Dataset
from crowdtk.metrics.pairing import gold_within
from crowdtk.metrics.scores import score
from crowdtk.pipeline import aggregate
from crowdtk.reading.read import read, read_answers, read_labelling
from crowdtk.reading.settings import InputSettings
from crowdtk.tasks.interface.scoring import Auditor

SIZES, DRAWS, CUT_DRAWS = (100, 200), 500, 100
TARGETS = (0.8, 0.9, 0.95)
TRUSTED_SETS, TRUSTED_DRAWS = ("cebab-stars", "llmbar", "rte"), 40
CANDIDATES = {"framing": 0.15, "cebab-aspects": 0.1, "cebab-stars": 0.1}  # and their epsilon
_ALL = np.zeros(1)  # the cut that accepts every item

Case = tuple[Dataset, Labelling]


def run(data: Path) -> None:
    cases = dict(_cases(data))
    populations = {name: _population(*case) for name, case in cases.items()}
    header = ("set", "n", "figure", "its coverage", "width", "worst other figure")
    header += ("shares: coverage", "worst label", "width to the sample's own")
    table("Coverage of the 95% intervals, in percent", header, _coverage(populations))
    header = ("n", "target", "misses", "worst set", "accepted", "best in hindsight", "their ratio")
    table("Vouched cuts, in percent", header, _cuts(populations))
    header = ("set", "coverage", "of shares", "of annotators", "estimate less truth", "cut misses")
    trusted = {name: case for name, case in cases.items() if Path(name).name in TRUSTED_SETS}
    table("A trusted expert's 100 answers, cross-fitted", header, _cross_fitted(trusted))
    header = ("set", "candidate", "winning rate", "advantage probability")
    table("The alternative annotator test", header, _candidates(data / "models-and-people"))


def _cases(data: Path) -> Iterator[tuple[str, Case]]:
    files = [(each / "votes.csv", each / "gold.csv") for each in sorted(data.glob("votes/*"))]
    for each in [*sorted(data.glob("panels/*")), *sorted(data.glob("ratings/*"))]:
        files.append((each / "crowd.jsonl", each / "gold.jsonl"))
    for crowd, gold in [*files, (data / "ner-mturk/crowd.conll", data / "ner-mturk/gold.conll")]:
        name = crowd.parent.relative_to(data).as_posix()
        dataset = read([crowd], _settings(name.startswith("ratings"))).dataset
        yield name, (dataset, gold_within(dataset, read_labelling(gold))[0])


def _settings(is_rated: bool) -> InputSettings:
    return InputSettings(task="ratings") if is_rated else InputSettings()


def _with_gold(dataset: Dataset, gold: Labelling) -> np.ndarray:
    return np.flatnonzero(np.isin(dataset.corpus.ids, [each.item for each in gold.answers]))


def _population(dataset: Dataset, gold: Labelling) -> tuple[Auditor, Tallies]:
    consensus = aggregate(dataset, load_config()).consensus.take(_with_gold(dataset, gold))
    by_id = {each.item: each for each in gold.answers}
    truth = [by_id[item] for item in consensus.dataset.corpus.ids]
    auditor = dataset.task.scoring.auditor(consensus.dataset, truth, gold.task)
    return auditor, Tallies.of(auditor, consensus, np.arange(len(truth)), truth)


def _draws(population: Tallies, size: int, draws: int) -> Iterator[GoldChecks]:
    rng = np.random.default_rng(size)
    population = population.take(np.argsort(population.confidence))
    total, nothing = population.predicted.sum(axis=0), population.take(np.arange(0))
    for _ in range(draws):
        drawn = rng.choice(len(population), size, replace=False)
        sample, rest = population.take(drawn), np.delete(population.confidence, drawn)
        yield GoldChecks(sample, nothing, sample, rest, total - sample.predicted.sum(axis=0))


def _true(population: Tallies, name: str, cut: float = 0) -> float:
    return float(np.divide(*population.ratios[name][population.confidence >= cut].sum(axis=0)))


def _holds(estimates: np.ndarray, truth: float | np.ndarray) -> np.ndarray:
    """The percentage of [draws, 3, ...] estimates whose bounds hold the truth."""
    return 100 * ((estimates[:, 1] - 1e-9 <= truth) & (truth <= estimates[:, 2] + 1e-9)).mean(0)


def _coverage(populations: dict[str, tuple[Auditor, Tallies]]) -> Iterator[tuple]:
    """The sample's own width is that of the normal interval, corrected for the finite set."""
    columns = defaultdict(list)
    for name, (auditor, population) in populations.items():
        for size in (each for each in SIZES if each < len(population)):
            draws, items = list(_draws(population, size, DRAWS)), len(population)
            ratios = {
                figure: np.array([each.ratio(figure, _ALL)[:, 0] for each in draws])
                for figure in population.ratios
            }
            main, *others = (_holds(each, _true(population, x)) for x, each in ratios.items())
            width = np.diff(ratios[auditor.metric.name][:, 1:]).mean() * auditor.range_of(
                auditor.metric.name
            )
            totals = np.array([each.totals() for each in draws]).clip(min=0)
            shares = _holds(totals, population.true.sum(axis=0))
            deviation = np.mean([each.sample.true.std(axis=0, ddof=1) for each in draws], axis=0)
            alone = 2 * 1.96 * items * deviation.sum() * np.sqrt(1 / size - 1 / items)
            relative = (totals[:, 2] - totals[:, 1]).mean(axis=0).sum() / alone
            columns["main"].append(main)
            columns["shares"].append(shares.mean())
            columns["worst"].append(shares.min())
            columns["relative"] += [relative] * name.startswith("votes")
            found = main, f"{width:.3f}", min(others, default="")
            yield (
                name,
                size,
                auditor.metric.name,
                *found,
                shares.mean(),
                shares.min(),
                f"{relative:.2f}",
            )
    main, shares, worst, relative = columns.values()
    yield "mean", "", "", mean(main), "", "", mean(shares), "", f"{mean(relative):.2f} (vote sets)"
    yield "least", "", "", min(main), "", "", min(shares), min(worst), ""


def _cuts(populations: dict[str, tuple[Auditor, Tallies]]) -> Iterator[tuple]:
    for size in SIZES:
        for target in TARGETS:
            found = [
                _cut_outcomes(
                    population, "f1" if auditor.metric.name == "f1" else "accuracy", size, target
                )
                for auditor, population in populations.values()
                if len(population) > size
            ]
            misses, accepted, best = 100 * np.array(found).T
            ratio = f"{accepted.sum() / best.sum():.2f}"
            yield (
                size,
                f"{target:.0%}",
                misses.mean(),
                misses.max(),
                accepted.mean(),
                best.mean(),
                ratio,
            )


def _cut_outcomes(population: Tallies, name: str, size: int, target: float) -> tuple:
    """The share of draws that miss the target, the share accepted, and the most that could be."""
    cuts = [vouch(each, name, target) for each in _draws(population, size, CUT_DRAWS)]
    vouched = [each for each in cuts if each is not None]
    misses = sum(_true(population, name, each.min_confidence) < target for each in vouched)
    order = np.argsort(-population.confidence)
    right, counted = np.cumsum(population.ratios[name][order], axis=0).T
    is_cut = np.diff(population.confidence[order], append=-1) < 0
    best = np.flatnonzero(is_cut & (right >= target * counted)).max(initial=-1) + 1
    accepted = sum(each.items for each in vouched) / CUT_DRAWS
    return misses / CUT_DRAWS, accepted / len(population), best / len(population)


def _cross_fitted(cases: dict[str, Case], target: float = 0.9) -> Iterator[tuple]:
    """The whole command's path. The truth is the figure of the consensus that the expert taught."""
    config = load_config(flags={"trust": ["expert"]})
    for name, (dataset, gold) in cases.items():
        crowd, rows = list(dataset.take(_with_gold(dataset, gold)).answers()), []
        own = defaultdict(list)
        for answer in crowd:
            own[answer.annotator].append(answer)
        skill = {
            who: score(Labelling(dataset.task, answers), gold, skip_missing=True)
            for who, answers in own.items()
        }
        for seed in range(TRUSTED_DRAWS):
            drawn = np.random.default_rng(seed).choice(len(gold.answers), 100, replace=False)
            told = [replace(gold.answers[at], annotator="expert") for at in drawn]
            taught = read_answers(
                [*crowd, *told], settings=_settings(name.startswith("ratings"))
            ).dataset
            consensus = aggregate(taught, config).consensus
            found, labels = audit(consensus, config, None, target), consensus.labelling()
            true, figure = score(labels, gold)[found.metric], found.figures[found.metric]
            counts = [each.value.name for each in gold.answers]
            shares = [
                _within(figure, counts.count(each.label) / len(counts))
                for each, figure in found.quantities.items()
                if each.label is not None
            ]
            people = [_within(x, skill[who][found.metric]) for who, x in found.annotators.items()]
            missed = False
            if cut := found.accepted:
                truth = {each.item: each.value.name for each in gold.answers}
                sure = [each for each in labels.answers if each.confidence >= cut.min_confidence]
                missed = mean(each.value.name == truth[each.item] for each in sure) < target
            rows.append(
                [_within(figure, true), mean(shares), mean(people), missed, figure.value - true]
            )
        *covered, missed, bias = np.mean(rows, axis=0)
        yield name, *(100 * each for each in covered), f"{bias:+.3f}", 100 * missed


def _within(figure: tuple, truth: float) -> bool:
    return figure.interval[0] - 1e-9 <= truth <= figure.interval[1] + 1e-9


def _candidates(folder: Path) -> Iterator[tuple]:
    for name, epsilon in CANDIDATES.items():
        settings = {"input.task": "ratings"} if name == "cebab-stars" else {}
        found = audit_labels(
            folder / f"{name}.csv", candidates="llm-*", epsilon=epsilon, settings=settings
        )
        for who, each in found["candidates"].items():
            yield name, who, f"{each['winning_rate']:.2f}", f"{each['advantage_probability']:.2f}"
