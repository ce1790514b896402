"""From a crowd's answers to a model that labels new text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from crowdtk import pipeline
from crowdtk.config import Config
from crowdtk.data.dataset import Dataset
from crowdtk.errors import DataError, about
from crowdtk.metrics.annotators import profiles
from crowdtk.store.model import SavedModel
from crowdtk.tasks.interface.fitting import Aggregation
from crowdtk.tasks.interface.training import EncoderUsed, QuestionModel

_TEXTLESS = "no item has a text, so the model can weigh new votes but cannot read"


@dataclass(frozen=True, eq=False)
class Trained:
    """A model, each question's fit, and what the user should be told."""

    model: SavedModel
    aggregations: tuple[Aggregation, ...]
    notes: tuple[str, ...]


def train(datasets: Sequence[Dataset], config: Config) -> Trained:
    """Fit the configured method to each question, and keep what it learned."""
    for each in datasets:
        _check_learnable(each, config)
    results, questions, notes = [], [], []
    for each in datasets:
        result = pipeline.aggregate(pipeline.prepare(each, config, ("encoder",)), config)
        described = profiles(result)
        results.append(result)
        questions.append(replace(question_model(result, config), profiles=tuple(described)))
        notes += about(each.question, [*result.notes, *[_TEXTLESS] * (not _has_text(each))])
    run = config.run
    model = SavedModel(tuple(questions), config.resolved("train"), run.groups, run.covers)
    return Trained(model, tuple(results), tuple(notes))


def question_model(result: Aggregation, config: Config) -> QuestionModel:
    """All that labelling needs. The annotators' profiles, which only a file does, are left out."""
    dataset = result.consensus.dataset
    if not result.consensus.known.any():
        cause = f"{config.run.method} labelled no item, so there is nothing to learn from"
        remedy = "add votes, or word labels that match with --method auto"
        raise DataError(about(dataset.question, [cause])[0], remedy)
    return dataset.task.training(
        question=dataset.question,
        annotators=dataset.annotators,
        experts=tuple(sorted(dataset.panel.experts)),
        encoder=_encoder_used(dataset, config),
        profiles=(),
        **dataset.task.training.learned(result, config),
    )


def _check_learnable(dataset: Dataset, config: Config) -> None:
    dataset.task.require("training")
    if not (len(dataset.answered()[0]) or dataset.measurements) or not dataset.corpus.n_sites:
        cause, remedy = "there is nothing to learn from", "give files with annotators' answers"
    elif not dataset.label_names:
        cause, remedy = "nobody marked anything", "give answers that hold some labels"
    elif config.run.encoder is not None and not _has_text(dataset):
        cause, remedy = "--encoder has no text to read", "add a file with the items' texts"
    else:
        return
    raise DataError(about(dataset.question, [cause])[0], remedy)


def _has_text(dataset: Dataset) -> bool:
    return dataset.task.is_sequence or any(dataset.corpus.texts or ())


def _encoder_used(dataset: Dataset, config: Config) -> EncoderUsed | None:
    if config.run.encoder is None or (vectors := dataset.corpus.vectors) is None:
        return None
    from crowdtk.text.encoder import Encoder

    encoder = Encoder(config.run.encoder, by_token=dataset.task.is_sequence)
    return EncoderUsed(encoder.name, encoder.fingerprint, vectors.shape[1])
