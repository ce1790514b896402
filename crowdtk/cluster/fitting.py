"""The jobs that make a model: a fit on the sample, and annotators' statistics from all shards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain
from pkgutil import resolve_name
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np

from crowdtk import pipeline
from crowdtk.cluster.questions import Questions
from crowdtk.cluster.shards import Shard
from crowdtk.config import Config
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence
from crowdtk.data.posterior import Posterior
from crowdtk.errors import DataError, UsageError, about
from crowdtk.models import majority
from crowdtk.models.decisions import label_frequency
from crowdtk.models.fit import Fit, Model
from crowdtk.models.layered import fit_layer
from crowdtk.models.layered_model import LayeredModel
from crowdtk.numeric.arrays import Floats
from crowdtk.prediction import Predictor
from crowdtk.reading.join.rereading import joined_again
from crowdtk.reading.settings import InputSettings
from crowdtk.store.model import SavedModel
from crowdtk.tasks import Task
from crowdtk.training import question_model

Statistics = dict[tuple[int, int], Mapping[str, Any]]  # by question and layer

LEARN_NOTHING = ("mv", "rs")


@runtime_checkable
class Summable(Protocol):
    """A model whose annotators can be estimated from shards."""

    def annotator_statistics(self, corpus: Corpus, evidence: Evidence) -> Mapping[str, Any]: ...

    def with_annotators(self, statistics: Mapping[str, Any]) -> Model: ...


@dataclass(frozen=True)
class _ByBatch:
    """A method that learns nothing, as a model. Each batch is simply aggregated."""

    task: Task
    config: Config

    def infer(self, corpus: Corpus, evidence: Evidence) -> Posterior:
        posterior: Posterior = fit_layer(self.task, corpus, evidence, self.config).posterior
        return posterior


@dataclass(frozen=True)
class _Majority(_ByBatch):
    """A vote, whose ties go by the labels' frequency in the whole corpus."""

    frequency: Floats

    def infer(self, corpus: Corpus, evidence: Evidence) -> Posterior:
        settings = self.config.section(majority.MajoritySettings)
        rng = np.random.default_rng(self.config.run.seed)
        return majority.fit(corpus, evidence, settings, rng, self.frequency).posterior

    def annotator_statistics(self, corpus: Corpus, evidence: Evidence) -> Mapping[str, Any]:
        voted = self.infer(corpus, evidence)
        return {"frequency": label_frequency(voted.marginals, voted.known)}

    def with_annotators(self, statistics: Mapping[str, Any]) -> Model:
        return replace(self, **statistics)


@dataclass(frozen=True)
class SampleFit:
    model: SavedModel
    notes: tuple[str, ...]
    items: int
    is_summable: bool


def sample_size(config: Config, size: int) -> int:
    """A vote needs a sample only to settle the task and the labels."""
    return min(size, 10_000) if config.run.method in LEARN_NOTHING else size


def fit_sample(
    config: Config, questions: Questions, *samples: tuple[str, Sequence[Dataset]]
) -> SampleFit:
    readings = joined_again(dict(samples), _sample_settings(config, questions))
    models, notes, items = [], list(readings[0].account.warnings), set[str]()
    for dataset in (each.dataset for each in readings):
        result = pipeline.aggregate(dataset, config)
        models.append(_model(result, config))
        notes += about(dataset.question, result.notes)
        items.update(dataset.corpus.ids)
    layers = [layer for each in models for layer in each.layers]
    is_summable = any(isinstance(layer, Summable) for layer in layers)
    return SampleFit(SavedModel(tuple(models), {}), tuple(notes), len(items), is_summable)


def model_of(fit: SampleFit) -> SavedModel:
    return fit.model


def without_model(fit: SampleFit) -> SampleFit:
    return replace(fit, model=SavedModel((), {}))


def statistics(shard: Shard, model: SavedModel, config: Config, questions: Questions) -> Statistics:
    """One E-step on a shard."""
    predictor, total = Predictor(model, config, chooses=False), Statistics()
    for readings in predictor.batches(shard.paths):
        found = Statistics()
        for question, (own, reading) in enumerate(zip(predictor.questions, readings, strict=True)):
            dataset = own.prepared(shard.in_context(reading.dataset, questions), reading.where)
            layered = cast(LayeredModel, own.model)
            layers = list(layered.paired(dataset))[: len(layered.layers)]
            for depth, (layer, evidence) in enumerate(layers):
                if isinstance(layer, Summable) and len(evidence.votes):
                    found[question, depth] = layer.annotator_statistics(dataset.corpus, evidence)
        total = added(total, found)
    return total


def added(*parts: Statistics) -> Statistics:
    def both(one: Mapping[str, Any], other: Mapping[str, Any]) -> Mapping[str, Any]:
        return {name: one[name] + other[name] for name in one}

    places = dict.fromkeys(chain(*parts))
    return {at: reduce(both, (each[at] for each in parts if at in each)) for at in places}


def log_likelihood(total: Statistics) -> float | None:
    """That of an average item, or None unless the statistics state it."""
    stating = [each for each in total.values() if "log_likelihood" in each]
    items = sum(each["n_items"] for each in stating)
    return sum(each["log_likelihood"] for each in stating) / items if items else None


def reestimated(model: SavedModel, total: Statistics) -> SavedModel:
    """One M-step for the annotators."""
    questions = cast(tuple[LayeredModel, ...], model.questions)
    layers = [list(each.layers) for each in questions]
    for (question, depth), summed in total.items():
        layers[question][depth] = cast(Summable, layers[question][depth]).with_annotators(summed)
    pairs = zip(questions, layers, strict=True)
    return replace(model, questions=tuple(replace(each, layers=tuple(own)) for each, own in pairs))


def _sample_settings(config: Config, questions: Questions) -> InputSettings:
    """What is left of the settings for answers that have been read once, and so renamed."""
    given = config.section(InputSettings)
    labels, scale = (
        tuple(dict.fromkeys(filter(None, (given.rename.get(name, name) for name in names))))
        for names in (given.labels, given.scale)
    )
    schemes = {scheme for each in questions.values() for scheme in each.schemes}
    scheme: Any = min(schemes).value if len(schemes) == 1 else given.scheme  # a sample may hide it
    return InputSettings(scheme=scheme, labels=labels, scale=scale)


def _model(result: pipeline.Aggregation, config: Config) -> LayeredModel:
    dataset, method = result.consensus.dataset, config.run.method
    if not dataset.label_names:
        raise DataError("nobody marked anything", "give files with annotators' answers")
    if method in LEARN_NOTHING:
        fits = tuple(
            replace(fit, model=partial(_vote, fit, dataset.task, config)) for fit in result.fits
        )
        result = replace(result, fits=fits)
    if any(fit.model is None for fit in result.fits):
        cause = f"{method} has no model that workers could share"
        raise UsageError(cause, "use --method auto or mv, or drop --cluster")
    return cast(LayeredModel, question_model(result, config))


def _vote(fit: Fit[Any], task: Task, config: Config) -> Model:
    if resolve_name(config.method_for(task).fit) is not majority.fit:
        return _ByBatch(task, config)
    return _Majority(task, config, label_frequency(fit.posterior.marginals, fit.posterior.known))
