"""One method's fit to some of the answers, scored against the gold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from crowdtk import pipeline, progress
from crowdtk.config import Config, load_config, shipped_configs
from crowdtk.data.answers import Labelling
from crowdtk.data.consensus import DECIMALS
from crowdtk.data.dataset import Dataset
from crowdtk.errors import UsageError, suggest
from crowdtk.experiments.settings import CompareSettings
from crowdtk.metrics.glossary import shown_figures
from crowdtk.metrics.pairing import pair
from crowdtk.metrics.resampling import difference, estimate
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks import METHODS, Task
from crowdtk.tasks.interface.scoring import Metric


class ScoredFit(NamedTuple):
    terms: Floats  # [gold items, terms]
    figures: Mapping[Metric, float]
    metric: Metric
    notes: tuple[str, ...]


def method_configs(task: Task, shared: Config, usual: Sequence[str]) -> dict[str, Config]:
    """The config of each method that is compared, or else of the `usual` ones.

    What a file says goes over the shared settings, section by section.
    """
    able = list(task.methods)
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


def scored_fit(dataset: Dataset, gold: Labelling, config: Config) -> ScoredFit:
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
    return ScoredFit(terms, shown_figures(tally.figures()), tally.metric, result.notes)


def figure_columns(
    terms: Floats, baseline: Floats | None, metric: Metric, config: Config
) -> dict[str, Any]:
    """The main figure and its difference from the baseline's, with their intervals."""
    resampling = metric.of, config.section(CompareSettings).resamples, config.run.seed
    own = estimate(terms, *resampling)
    figures = [own["value"], *own["interval"], None, None, None, None]
    if baseline is not None:
        gap = difference(terms, baseline, *resampling)
        figures[3:] = gap["value"], *gap["interval"], gap["p_value"]
    names = metric.name, "low", "high", "difference", "difference_low", "difference_high", "p_value"
    return {
        name: None if x is None else round(x, DECIMALS)
        for name, x in zip(names, figures, strict=True)
    }
