"""The jobs that make a model: a fit on the sample, and annotators' statistics from all shards."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from typing import Any, Protocol, cast, runtime_checkable

from crowdtk import pipeline
from crowdtk.cluster.questions import Asked, Questions
from crowdtk.cluster.sample import with_annotators
from crowdtk.cluster.shards import Shard
from crowdtk.config import Config
from crowdtk.data.answers import Answer
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence
from crowdtk.data.posterior import Posterior
from crowdtk.errors import DataError, UsageError, about
from crowdtk.models.fit import Model
from crowdtk.models.layered import fit_layer
from crowdtk.models.layered_model import LayeredModel
from crowdtk.prediction import Predictor
from crowdtk.reading.read import read_answers
from crowdtk.reading.settings import InputSettings
from crowdtk.store.model import SavedModel
from crowdtk.tasks import RATINGS, TOKENS, Task
from crowdtk.training import question_model

Statistics = dict[tuple[int, int], Mapping[str, Any]]  # by question and layer

_LEARN_NOTHING = ("mv", "rs")


@runtime_checkable
class Summable(Protocol):
    """A model whose annotators can be estimated from shards."""

    def annotator_statistics(self, corpus: Corpus, evidence: Evidence) -> Mapping[str, Any]: ...

    def with_annotators(self, statistics: Mapping[str, Any]) -> Model: ...


@dataclass(frozen=True)
class _Vote:
    """A method that learns nothing, as a model. Each batch is simply aggregated."""

    task: Task
    config: Config

    def infer(self, corpus: Corpus, evidence: Evidence) -> Posterior:
        posterior: Posterior = fit_layer(self.task, corpus, evidence, self.config).posterior
        return posterior


@dataclass(frozen=True)
class SampleFit:
    model: SavedModel
    notes: tuple[str, ...]
    items: int
    is_summable: bool


def sample_size(config: Config, size: int) -> int:
    """A vote needs a sample only to settle the task and the labels."""
    return min(size, 10_000) if config.run.method in _LEARN_NOTHING else size


def fit_sample(
    config: Config, questions: Questions, *samples: Mapping[str | None, list[Answer]]
) -> SampleFit:
    models, notes, items = [], [], set[str]()
    for name, asked in questions.items():
        answers = chain.from_iterable(each.get(name, ()) for each in samples)
        dataset = replace(_dataset(answers, asked, config.section(InputSettings)), question=name)
        result = pipeline.aggregate(dataset, config)
        models.append(_model(result, config))
        notes += about(name, result.notes)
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


def reestimated(model: SavedModel, total: Statistics) -> SavedModel:
    """One M-step for the annotators."""
    questions = cast(tuple[LayeredModel, ...], model.questions)
    layers = [list(each.layers) for each in questions]
    for (question, depth), summed in total.items():
        layers[question][depth] = cast(Summable, layers[question][depth]).with_annotators(summed)
    pairs = zip(questions, layers, strict=True)
    return replace(model, questions=tuple(replace(each, layers=tuple(own)) for each, own in pairs))


def _dataset(answers: Iterable[Answer], asked: Asked, given: InputSettings) -> Dataset:
    """The sample, with every label and annotator of the corpus."""
    scheme: Any = given.scheme
    if TOKENS in asked.tasks and len(asked.schemes) == 1:  # the sample may not show it
        scheme = min(asked.schemes).value
    settings = InputSettings(scheme=scheme, labels=tuple(sorted(asked.labels)))
    if RATINGS in asked.tasks:
        scale = tuple(sorted(asked.grades, key=asked.grades.__getitem__))
        settings = InputSettings(task="ratings", scale=scale)
    measurements = asked.ordered_measurements
    dataset = read_answers(answers, measurements, settings, sorted(asked.experts)).dataset
    dataset = with_annotators(dataset, sorted(asked.annotators))
    return replace(dataset, anonymous=frozenset(asked.anonymous))


def _model(result: pipeline.Aggregation, config: Config) -> LayeredModel:
    dataset, method = result.consensus.dataset, config.run.method
    if not dataset.label_names:
        raise DataError("nobody marked anything", "give files with annotators' answers")
    if method in _LEARN_NOTHING:
        vote = _Vote(dataset.task, config)
        fits = tuple(replace(fit, model=lambda: vote) for fit in result.fits)
        result = replace(result, fits=fits)
    if any(fit.model is None for fit in result.fits):
        cause = f"{method} has no model that workers could share"
        raise UsageError(cause, "use --method auto or mv, or drop --cluster")
    return cast(LayeredModel, question_model(result, config))
