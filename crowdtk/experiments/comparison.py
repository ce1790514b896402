"""Several methods on the same answers, scored against the same gold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from crowdtk import pipeline, progress
from crowdtk.config import Config, load_config, shipped_configs
from crowdtk.data.answers import Labelling
from crowdtk.data.dataset import Dataset
from crowdtk.errors import UsageError, counted, suggest
from crowdtk.experiments.settings import CURVE_REPEATS, CompareSettings
from crowdtk.experiments.thinning import Thinning
from crowdtk.metrics.glossary import shown_figures
from crowdtk.metrics.pairing import gold_within, pair
from crowdtk.metrics.resampling import difference, estimate
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks import METHODS, Task
from crowdtk.tasks.interface.scoring import Metric

CURVE_POINTS = 8


@dataclass(frozen=True)
class Comparison:
    """One row of plain data for each point and method. The first method is the baseline."""

    metric: str
    items: int  # that have gold
    axis: str | None  # the rows' key that a curve runs over; None where there is one point
    rows: tuple[dict[str, Any], ...]
    notes: tuple[str, ...]


class _Run(NamedTuple):
    terms: Floats  # [gold items, terms]
    figures: Mapping[Metric, float]
    metric: Metric
    notes: tuple[str, ...]


def compare(dataset: Dataset, gold: Labelling, config: Config) -> Comparison:
    """Every method sees the same answers at a point, so their differences are paired."""
    settings, seed = config.section(CompareSettings), config.run.seed
    configs = _candidates(dataset.task, config)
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
            runs: dict[str, list[_Run]] = {name: [] for name in configs}
            for repeat in range(times):
                keep = thinning(repeat).first(answers)
                for name, each in configs.items():
                    reseeded = replace(each, run=replace(each.run, seed=seed + repeat))
                    runs[name].append(_run(prepared[name].keep_answers(keep), gold, reseeded))
                    advance(1)
            rows += _rows(runs, place, settings.resamples, seed)
    last = [each[-1] for each in runs.values()]
    notes += [note for run in last for note in run.notes]
    axis = None if len(points) == 1 else "per_item" if settings.per_item else "answers"
    return Comparison(
        last[0].metric.name, len(last[0].terms), axis, tuple(rows), tuple(dict.fromkeys(notes))
    )


def _candidates(task: Task, shared: Config) -> dict[str, Config]:
    """Each name's config. What a file says goes over the shared settings, section by section."""
    able = list(task.methods)
    # The vote is the baseline and the default method comes last. `rs` is only a floor.
    usual = sorted({*able} - {"rs"}, key=lambda name: (name != "mv", name == "auto", name))
    settings, configs = shared.section(CompareSettings), {}
    for name in settings.methods or usual:
        if name.lower() in METHODS:
            own = load_config(flags={"method": name.lower()})
        elif Path(name).is_file() or Path(name).stem in shipped_configs():
            own = load_config(name)
        else:
            remedy = suggest(name, [*METHODS, *shipped_configs()])
            raise UsageError(f"{name!r} is no method, shipped config or file", remedy)
        if own.run.method not in able:
            raise UsageError(f"{name} cannot label {task}", f"use {', '.join(able)}")
        run = replace(
            own.run,
            trust=(*shared.run.trust, *own.run.trust),
            encoder=own.run.encoder or shared.run.encoder,
        )
        configs[name] = Config(run, {**shared.sections, **own.sections, "compare": settings})
    return configs


def _points(whole: Thinning, settings: CompareSettings) -> dict[int, dict[str, int]]:
    """Each distinct number of answers, in order, and how the rows name that point."""
    if settings.per_item:
        limits = {whole.within(limit): limit for limit in sorted(settings.per_item, reverse=True)}
        return {n: {"per_item": limits[n], "answers": n} for n in sorted(limits)}
    steps = CURVE_POINTS if settings.curve else 1
    sizes = settings.answers or [-(-len(whole) * step // steps) for step in range(1, steps + 1)]
    return {n: {"answers": n} for n in sorted(min(size, len(whole)) for size in sizes)}


def _run(dataset: Dataset, gold: Labelling, config: Config) -> _Run:
    with progress.shown_by(None):
        result = pipeline.aggregate(dataset, config)
    pairs = pair(replace(result.consensus.labelling(), has_ids=True), gold)
    scored = list(range(len(pairs.gold)))
    if config.section(CompareSettings).answered_only:
        voted = np.unique(dataset.answered()[0])
        answered = {dataset.corpus.ids[item] for item in voted.tolist()}
        scored = [at for at in scored if pairs.gold[at].item in answered]
    tally = pairs.take(scored).tally()
    own = tally.terms()
    terms = np.zeros((len(pairs), own.shape[1]))
    terms[scored] = own
    return _Run(terms, shown_figures(tally.figures()), tally.metric, result.notes)


def _rows(
    runs: Mapping[str, Sequence[_Run]], place: Mapping[str, int], resamples: int, seed: int
) -> Iterator[dict[str, Any]]:
    """The repeats are pooled item by item, so an interval reflects the choice of gold items."""
    terms = {name: np.sum([run.terms for run in each], axis=0) for name, each in runs.items()}
    baseline = next(iter(runs))
    for name, each in runs.items():
        metric = each[0].metric
        own = estimate(terms[name], metric.of, resamples, seed)
        row = {"method": name, **place, "runs": len(each), metric.name: own["value"]}
        row["low"], row["high"] = own["interval"]
        row |= dict.fromkeys(("difference", "difference_low", "difference_high", "p_value"))
        if name != baseline:
            gap = difference(terms[name], terms[baseline], metric.of, resamples, seed)
            row |= {"difference": gap["value"], "p_value": gap["p_value"]}
            row["difference_low"], row["difference_high"] = gap["interval"]
        for other in dict.fromkeys(figure for run in each for figure in run.figures):
            values = [run.figures[other] for run in each if other in run.figures]
            row.setdefault(other.name, fmean(values))
        yield {
            key: round(value, 6) if isinstance(value, float) else value
            for key, value in row.items()
        }
