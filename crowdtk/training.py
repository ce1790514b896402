"""From a crowd's answers to a model that labels new text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from crowdtk import pipeline
from crowdtk.config import Config
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence
from crowdtk.errors import DataError, about
from crowdtk.methods import METHODS
from crowdtk.metrics.annotators import profiles
from crowdtk.models.fit import Fit, Model
from crowdtk.store.model import EncoderUsed, QuestionModel, SavedModel
from crowdtk.tasks import SPANS
from crowdtk.tasks.tokens.model import tagger
from crowdtk.text.matching import WordSettings

_TEXTLESS = "no item has a text, so the model can weigh new votes but cannot read"


@dataclass(frozen=True, eq=False)
class Training:
    """A model, each question's fit, and what the user should be told."""

    model: SavedModel
    aggregations: tuple[pipeline.Aggregation, ...]
    notes: tuple[str, ...]


def train(datasets: Sequence[Dataset], config: Config) -> Training:
    """Fit the configured method to each question, and keep what it learned."""
    for each in datasets:
        _check_learnable(each, config)
    results, notes = [], []
    for each in datasets:
        results.append(pipeline.aggregate(pipeline.prepare(each, config, ("encoder",)), config))
        notes += about(each.question, [*results[-1].notes, *[_TEXTLESS] * (not _has_text(each))])
    questions = tuple(
        replace(question_model(each, config), profiles=_profiles(each)) for each in results
    )
    model = SavedModel(questions, config.resolved("train"), config.run.groups, config.run.covers)
    return Training(model, tuple(results), tuple(notes))


def _check_learnable(dataset: Dataset, config: Config) -> None:
    if not (len(dataset.layers[0].votes) or dataset.measurements) or not dataset.corpus.n_sites:
        cause, remedy = "there is nothing to learn from", "give files with annotators' answers"
    elif not dataset.label_names:
        cause, remedy = "nobody marked anything", "give answers that hold some labels"
    elif config.run.encoder is not None and not _has_text(dataset):
        cause, remedy = "--encoder has no text to read", "add a file with the items' texts"
    else:
        return
    raise DataError(about(dataset.question, [cause])[0], remedy)


def _profiles(result: pipeline.Aggregation) -> tuple[dict[str, Any], ...]:
    return tuple(profiles(result.consensus, [fit.annotators for fit in result.fits]))


def _has_text(dataset: Dataset) -> bool:
    return dataset.task.is_sequence or any(dataset.corpus.texts or ())


def question_model(result: pipeline.Aggregation, config: Config) -> QuestionModel:
    """All that labelling needs. The annotators' profiles, which only a file does, are left out."""
    dataset = result.consensus.dataset
    if not any(fit.posterior.known.any() for fit in result.fits):
        cause = f"{config.run.method} labelled no item, so there is nothing to learn from"
        remedy = "add votes, or word labels that match with --method auto"
        raise DataError(about(dataset.question, [cause])[0], remedy)
    layers = list(zip(dataset.layers, result.fits, strict=True))
    while dataset.task is SPANS and layers[1:] and not layers[-1][1].posterior.best.any():
        layers.pop()  # a depth of nesting that the consensus never reaches
    # A class model takes what measurements say into its classifier, and reads no more of them.
    uses_words = dataset.task.is_sequence and "measurements" in METHODS[config.run.method].uses
    return QuestionModel(
        dataset.question,
        dataset.task,
        dataset.layers[0].labels,
        dataset.choices,
        dataset.annotators,
        tuple(sorted(dataset.layers[0].experts)),
        _encoder_used(dataset.corpus, config),
        config.section(WordSettings) if uses_words else None,
        (),
        tuple(_layer_model(dataset.corpus, layer, fit, config) for layer, fit in layers),
    )


def _layer_model(corpus: Corpus, evidence: Evidence, fit: Fit, config: Config) -> Model:
    if fit.model is not None:
        return fit.model()
    if corpus.tokens is not None:
        return tagger.learn(corpus, evidence, fit.posterior, config.named("train"))
    from crowdtk.tasks.classes.model.model import learn

    return learn(corpus, evidence, fit.posterior)


def _encoder_used(corpus: Corpus, config: Config) -> EncoderUsed | None:
    if config.run.encoder is None or corpus.vectors is None:
        return None
    from crowdtk.text.encoder import Encoder

    encoder = Encoder(config.run.encoder, by_token=corpus.tokens is not None)
    return EncoderUsed(encoder.name, encoder.fingerprint, corpus.vectors.shape[1])
