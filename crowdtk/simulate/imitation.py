"""A crowd like the one that a saved model learned from.

A profile's `reliability` is judged by the other annotators, so it sets the rate of errors. Its
counts against the consensus flatter their owner, so they only set the kinds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from crowdtk.data.dataset import Dataset
from crowdtk.errors import DataError, Source
from crowdtk.models.layered_model import LayeredModel
from crowdtk.numeric.arrays import Floats, Ints, normalised
from crowdtk.simulate.crowd import SimulatedCrowd, new_crowd
from crowdtk.simulate.settings import SimulateSettings
from crowdtk.store.file import load_model
from crowdtk.tasks import CHOICES, CLASSES, RATINGS
from crowdtk.tasks.ratings.model.model import RatingModel
from crowdtk.tasks.ratings.model.raters import Raters

CROWD_PRIOR = 5  # the answers or mistakes of a typical annotator that are added to each one's own
MAX_CONFUSION_CELLS = 20_000_000  # beyond this, wrong labels are uniform

Profile = Mapping[str, Any]


def crowd_like(
    path: str, truth: Dataset, settings: SimulateSettings, rng: np.random.Generator
) -> SimulatedCrowd:
    """The model's annotators, or `settings.annotators` drawn from among them."""
    model = _question(path, truth)
    if isinstance(rated := model.layers[0], RatingModel):
        return _raters_like(model, rated.raters, truth, settings, rng)
    profiles = _profiles(model, path)
    chosen = _chosen(len(profiles), settings, rng)
    size = len(chosen)
    try:
        workload = np.array([each["answers"] for each in profiles], np.float64)
        reliability = _reliability(profiles, workload)
        crowd = replace(
            new_crowd(size, len(truth.label_names), settings, rng),
            expertise=reliability[chosen],
            workload=workload[chosen],
            originals=tuple(str(profiles[at]["annotator"]) for at in chosen),
        )
        if truth.layers[0].labels.has_spans:
            return _with_span_errors(crowd, _span_errors(profiles)[chosen])
        cells = max(size, len(profiles)) * len(truth.label_names) ** 2
        if truth.task is CHOICES or cells > MAX_CONFUSION_CELLS:
            return crowd
        return replace(crowd, confusion=_confusion(profiles, reliability, truth)[chosen])
    except (KeyError, TypeError, ValueError):
        raise DataError("its annotators are damaged", "train it again", Source(path)) from None


def _chosen(available: int, settings: SimulateSettings, rng: np.random.Generator) -> Ints:
    size = settings.annotators or available
    return np.arange(size) if size == available else np.resize(rng.permutation(available), size)


def _raters_like(
    model: LayeredModel,
    raters: Raters,
    truth: Dataset,
    settings: SimulateSettings,
    rng: np.random.Generator,
) -> SimulatedCrowd:
    answers = np.array([each.get("answers") or 1 for each in model.profiles], np.float64)
    crowd = [at for at, name in enumerate(model.annotators) if name not in model.experts]
    chosen = np.array(crowd or range(len(answers)))
    chosen = chosen[_chosen(len(chosen), settings, rng)]
    return replace(
        new_crowd(len(chosen), len(truth.label_names), settings, rng),
        workload=answers[chosen],
        raters=np.column_stack([raters.bias, raters.spread, raters.noise])[chosen],
        originals=tuple(model.annotators[at] for at in chosen),
    )


def _question(path: str, truth: Dataset) -> LayeredModel:
    """The saved model of the gold's question."""
    models = {each.question: each for each in load_model(path).questions}
    if len(models) > 1 and truth.question not in models:
        cause = f"this model has several questions ({', '.join(map(str, models))})"
        raise DataError(cause, "name one of them in the gold's `question` field", Source(path))
    model = models.get(truth.question) or next(iter(models.values()))
    assert isinstance(model, LayeredModel)
    theirs, ours = (
        "spans" if labels.has_spans else "plain tags" if task.is_sequence else task.name
        for task, labels in ((model.task, model.labels), (truth.task, truth.layers[0].labels))
    )
    if theirs != ours:
        cause = f"this model's crowd gave {theirs}, but the gold has {ours}"
        remedy = "use a model and gold of the same task"
        if (model.task, truth.task) == (RATINGS, CLASSES):
            remedy = "read the gold's numbers with --task ratings, or its words with --scale"
        raise DataError(cause, remedy, Source(path))
    return model


def _profiles(model: LayeredModel, path: str) -> list[Profile]:
    profiles = [each for each in model.profiles if each.get("answers")]
    if all(each.get("reliability") is None for each in profiles):
        cause = (
            "no two of this model's annotators answered the same item, so their skill is unknown"
        )
        raise DataError(cause, "give --expertise instead", Source(path))
    return profiles


def _reliability(profiles: Sequence[Profile], workload: Floats) -> Floats:
    """Shrunk toward the crowd's, since a handful of answers overstates differences in skill."""
    stated = np.array([each["reliability"] for each in profiles], np.float64)
    weight = np.where(np.isnan(stated), 0, workload)
    total = weight * np.nan_to_num(stated)
    shrunk: Floats = (total + CROWD_PRIOR * total.sum() / weight.sum()) / (weight + CROWD_PRIOR)
    return shrunk


def _span_errors(profiles: Sequence[Profile]) -> Floats:
    """[annotators, 4] Missed, wrong-boundary, wrong-type and extra spans for each mistake."""
    kinds = ("missed", "wrong_boundary", "wrong_type", "extra")
    counts = np.array([[each["spans"][kind] for kind in kinds] for each in profiles], np.float64)
    counts += CROWD_PRIOR * normalised(counts.sum(axis=0) + 1)
    rates: Floats = counts / counts[:, :3].sum(axis=1, keepdims=True)
    return rates


def _with_span_errors(crowd: SimulatedCrowd, rates: Floats) -> SimulatedCrowd:
    """Solve F1 = 2p / (2 + (1 - p)(extra - missed)) for the expertise p."""
    missed, boundary, wrong_type, extra = rates.T
    f1, surplus = crowd.expertise, extra - missed
    return replace(
        crowd,
        expertise=f1 * (2 + surplus) / (2 + f1 * surplus),
        errors=np.column_stack([missed, boundary, np.zeros(len(crowd)), wrong_type]),
        spurious=extra,
    )


def _confusion(profiles: Sequence[Profile], reliability: Floats, truth: Dataset) -> Floats:
    """[annotators, true, given] over the gold's labels."""
    ids = truth.layers[0].labels.ids
    counts = np.zeros((len(profiles), len(ids), len(ids)))
    for own, profile in zip(counts, profiles, strict=True):
        for cell in profile["confusion"]:
            if cell["consensus"] in ids and cell["given"] in ids:
                own[ids[cell["consensus"]], ids[cell["given"]]] = cell["count"]
    pooled, diagonal = counts.sum(axis=0) + 1 / len(ids), np.eye(len(ids))
    wrong = normalised(counts + CROWD_PRIOR * normalised(pooled)) * (1 - diagonal)
    rate = wrong.sum(axis=2)
    overall = (rate @ normalised(pooled.sum(axis=1)))[:, None]
    scaled = np.divide(rate * (1 - reliability[:, None]), overall, out=rate, where=overall > 0)
    rate = np.minimum(scaled, 1)[:, :, None]
    confusion: Floats = rate * normalised(wrong) + (1 - rate) * diagonal
    return confusion
