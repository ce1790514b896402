"""New votes and measurements in a saved model's own labels, layers and annotators."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence, Measurement, Votes
from crowdtk.data.labels import OUTSIDE, LabelSet
from crowdtk.errors import DataError, Source, suggest
from crowdtk.numeric.arrays import Bools, Ints
from crowdtk.store.model import QuestionModel
from crowdtk.tasks import CHOICES, RATINGS

Where = Callable[[int, int], Source | None]  # where an item's answer by an annotator was read


def silence(model: QuestionModel) -> tuple[Evidence, ...]:
    return (Evidence(model.labels, model.annotators, Votes.none()),) * len(model.layers)


def translated(model: QuestionModel, dataset: Dataset, where: Where | None) -> tuple[Evidence, ...]:
    """Each layer's evidence. New annotators come after the model's, which keep their order."""
    votes, labels = dataset.layers[0].votes, model.labels
    measured = () if model.words is None else dataset.measurements
    names = (*model.annotators, *dataset.annotators, *(each.annotator for each in measured))
    annotators = tuple(dict.fromkeys(names))
    layers = [Votes.none()] * len(model.layers)
    if len(votes):
        if model.task is RATINGS:
            labels, given = _grades(model.labels, dataset.layers[0])
        else:
            given = _labels(model, dataset, where)
        annotator = _positions(dataset.annotators, annotators)[votes.annotator]
        layers = [Votes.sorted(dataset.corpus, votes.site, annotator, each) for each in given]
    _check_measurements(model, measured)
    return tuple(
        Evidence(labels, annotators, each, _share(model, measured, layer))
        for layer, each in enumerate(layers)
    )


def _grades(known: LabelSet, new: Evidence) -> tuple[LabelSet, list[Ints]]:
    """A slider gives grades that training never saw, so the model's scale gains the new ones."""
    by_name = dict(zip(known.types, known.values, strict=True))
    pairs = zip(new.labels.types, new.labels.values, strict=True)
    given = {name: by_name.get(name, value) for name, value in pairs}
    names = {value: name for name, value in (*given.items(), *by_name.items())}
    values = tuple(sorted(names))
    grade = np.searchsorted(values, list(given.values()))[new.votes.label]
    return LabelSet(tuple(map(names.__getitem__, values)), values=values), [grade]


def _labels(model: QuestionModel, dataset: Dataset, where: Where | None) -> list[Ints]:
    """Each layer's votes as the model's label ids."""
    layers, known = dataset.layers, model.choices or model.labels.names
    unmarked = np.zeros_like(layers[0].votes.label)
    if dataset.task is CHOICES:
        if model.task is not CHOICES:
            cause = "the input has several choices per answer, and the model gives one label"
            raise DataError(cause, "train on such answers, or pass --ignore-votes")
        chosen = {
            name: each.votes.label for name, each in zip(dataset.choices, layers, strict=False)
        }
        for name in sorted(chosen.keys() - model.choices):
            _refuse_any(dataset, chosen[name] > 0, name, known, where)
        return [chosen.get(name, unmarked) for name in model.choices]
    names = layers[0].labels.names
    ids = _positions(names, known)
    for layer in layers:
        for label in np.flatnonzero(ids < 0).tolist():
            _refuse_any(dataset, layer.votes.label == label, names[label], known, where)
    labels = [ids[layer.votes.label] for layer in layers]
    if model.task is CHOICES:  # every answer here happens to have one choice
        return [(labels[0] == choice).astype(np.int32) for choice in range(len(model.choices))]
    return labels + [unmarked] * (len(model.layers) - len(labels))


def _share(
    model: QuestionModel, measured: tuple[Measurement, ...], layer: int
) -> tuple[Measurement, ...]:
    """A layer's measurements: those of its choice, or else all of them for the outermost."""
    if model.task is CHOICES:
        own = (each for each in measured if each.label == model.choices[layer])
        return tuple(replace(each, label="yes") for each in own)
    return () if layer else measured


def _check_measurements(model: QuestionModel, measured: tuple[Measurement, ...]) -> None:
    known = (*model.label_names, *[OUTSIDE] * model.labels.has_spans)
    for each in measured:
        if each.label not in known:
            subject = repr(each.pattern) if each.pattern else "a proportion"
            raise _unknown(each.label, each.annotator, subject, known, each.source)


def _refuse_any(
    dataset: Dataset, gave: Bools, label: str, known: tuple[str, ...], where: Where | None
) -> None:
    if gave.any():
        votes, first = dataset.layers[0].votes, gave.argmax()
        item, who = int(dataset.corpus.item_of[votes.site[first]]), int(votes.annotator[first])
        subject, source = f"item {dataset.corpus.ids[item]!r}", where(item, who) if where else None
        raise _unknown(label, dataset.annotators[who], subject, known, source)


def _unknown(
    label: str, annotator: str, subject: str, known: tuple[str, ...], source: Source | None
) -> DataError:
    cause = f"the model has no label {label!r}, which {annotator!r} gave to {subject}"
    remedy = "train with it, pass --ignore-votes, or map it with --set input.rename"
    return DataError(cause, f"{remedy} ({suggest(label, known)})", source)


def _positions(names: tuple[str, ...], among: tuple[str, ...]) -> Ints:
    index = {name: position for position, name in enumerate(among)}
    return np.array([index.get(name, -1) for name in names], np.int32)
