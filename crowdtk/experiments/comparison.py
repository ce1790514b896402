"""Several methods on the same answers, scored against the same gold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from crowdtk import pipeline, progress
from crowdtk.config import Config
from crowdtk.data.answers import Labelling
from crowdtk.data.consensus import DECIMALS
from crowdtk.data.dataset import Dataset
from crowdtk.errors import counted
from crowdtk.experiments.runs import ScoredFit, figure_columns, method_configs, scored_fit
from crowdtk.experiments.settings import CURVE_REPEATS, CompareSettings
from crowdtk.experiments.thinning import Thinning
from crowdtk.metrics.pairing import gold_within

CURVE_POINTS = 8


@dataclass(frozen=True)
class MethodComparison:
    """One row of plain data for each point and method. The first method is the baseline."""

    metric: str
    items: int  # that have gold
    axis: str | None  # the rows' key that a curve runs over; None where there is one point
    rows: tuple[dict[str, Any], ...]
    notes: tuple[str, ...]


def compare(dataset: Dataset, gold: Labelling, config: Config) -> MethodComparison:
    """Every method sees the same answers at a point, so their differences are paired."""
    settings, seed = config.section(CompareSettings), config.run.seed
    # The vote is the baseline and the default method comes last. `rs` is only a floor.
    usual = sorted({*dataset.task.methods} - {"rs"}, key=lambda x: (x != "mv", x == "auto", x))
    configs = method_configs(dataset.task, config, usual)
    gold, notes = gold_within(dataset, gold)
    prepared = {
        name: pipeline.prepare(dataset, each, each.method_for(dataset.task).uses)
        for name, each in configs.items()
    }
    trusted = np.any([each.panel.trusted for each in prepared.values()], axis=0)

    def thinning(repeat: int) -> Thinning:
        order = "even" if settings.per_item else settings.order
        return Thinning(dataset, trusted, order, np.random.default_rng([seed, repeat]))

    whole = thinning(0)
    points = _points(whole, settings)
    if max(settings.answers, default=0) > len(whole):
        notes.append(f"the input has only {counted(len(whole), 'answer')}")
    repeats = [settings.repeats or (CURVE_REPEATS if n < len(whole) else 1) for n in points]
    rows: list[dict[str, Any]] = []
    with progress.stage("comparing", sum(repeats) * len(configs)) as advance:
        for (answers, place), times in zip(points.items(), repeats, strict=True):
            runs: dict[str, list[ScoredFit]] = {name: [] for name in configs}
            for repeat in range(times):
                keep = thinning(repeat).first(answers)
                for name, each in configs.items():
                    reseeded = replace(each, run=replace(each.run, seed=seed + repeat))
                    runs[name].append(scored_fit(prepared[name].keep_answers(keep), gold, reseeded))
                    advance(1)
            rows += _rows(runs, place, config)
    last = [each[-1] for each in runs.values()]
    notes += [note for run in last for note in run.notes]
    axis = None if len(points) == 1 else "per_item" if settings.per_item else "answers"
    return MethodComparison(
        last[0].metric.name, len(last[0].terms), axis, tuple(rows), tuple(dict.fromkeys(notes))
    )


def _points(whole: Thinning, settings: CompareSettings) -> dict[int, dict[str, int]]:
    """Each distinct number of answers, in order, and how the rows name that point."""
    if settings.per_item:
        limits = {whole.within(limit): limit for limit in sorted(settings.per_item, reverse=True)}
        return {n: {"per_item": limits[n], "answers": n} for n in sorted(limits)}
    steps = CURVE_POINTS if settings.curve else 1
    sizes = settings.answers or [-(-len(whole) * step // steps) for step in range(1, steps + 1)]
    return {n: {"answers": n} for n in sorted(min(size, len(whole)) for size in sizes)}


def _rows(
    runs: Mapping[str, Sequence[ScoredFit]], place: Mapping[str, int], config: Config
) -> Iterator[dict[str, Any]]:
    """The repeats are pooled item by item, so an interval reflects the choice of gold items."""
    terms = {name: np.sum([run.terms for run in each], axis=0) for name, each in runs.items()}
    baseline = next(iter(runs))
    for name, each in runs.items():
        rival = None if name == baseline else terms[baseline]
        row = {"method": name, **place, "runs": len(each)}
        row |= figure_columns(terms[name], rival, each[0].metric, config)
        for other in dict.fromkeys(figure for run in each for figure in run.figures):
            values = [run.figures[other] for run in each if other in run.figures]
            row.setdefault(other.name, round(fmean(values), DECIMALS))
        yield row
