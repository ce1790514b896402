"""Checks that a loaded model's parts fit together, before any of them meets the user's data."""

from itertools import pairwise

import numpy as np

from crowdtk.data.corpus import Corpus, Tokens
from crowdtk.data.dataset import CHOICE_LABELS
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.errors import CrowdtkError
from crowdtk.models.fit import Model
from crowdtk.models.schema import InconsistentError, UnknownPartError
from crowdtk.store.model import QuestionModel, SavedModel
from crowdtk.tasks import CHOICES, CLASSES, RATINGS, SPANS, TOKENS
from crowdtk.text.tokens import TOKENISER_VERSION


def check(model: SavedModel) -> None:
    if model.tokeniser != TOKENISER_VERSION:
        raise UnknownPartError(f"version {model.tokeniser} of the tokeniser")
    names = [each.question for each in model.questions]
    _require(bool(names), "it has no question")
    _require(len(names) == 1 or len(set(names) - {None}) == len(names), "a question is repeated")
    for question in model.questions:
        _check_question(question)


def _check_question(model: QuestionModel) -> None:
    _require(bool(model.label_names), "it has no labels")
    for names in (model.label_names, model.annotators):
        _require(len(set(names)) == len(names), "a name is repeated")
    _require(_suits_task(model), "its labels and layers do not suit its task")
    for layer in model.layers:
        _try_out(layer, model)


def _suits_task(model: QuestionModel) -> bool:
    layers, has_spans, values = len(model.layers), model.labels.has_spans, model.labels.values
    if model.task is CHOICES:
        return model.labels == CHOICE_LABELS and layers == len(model.choices)
    is_scale = len(values) == len(model.labels) and all(a < b for a, b in pairwise(values))
    suits = {
        CLASSES: layers == 1 and not has_spans and not values,
        RATINGS: layers == 1 and not has_spans and is_scale,
        TOKENS: layers == 1 and not values,
        SPANS: layers >= 1 and has_spans and not values,
    }
    return suits[model.task] and not model.choices


def _try_out(layer: Model, model: QuestionModel) -> None:
    """Label two sites, one with a vote, to find what shapes cannot show."""
    vectors = np.zeros((2, model.encoder.dimensions), np.float32) if model.encoder else None
    corpus = (
        Corpus(["1"], None, Tokens.of([["a", "b"]]), vectors)
        if model.task.is_sequence
        else Corpus(["1", "2"], ["a", "b"], None, vectors)
    )
    votes = Votes(*np.zeros((3, 1), np.int32))
    evidence = Evidence(model.labels, (*model.annotators, ""), votes)
    try:
        with np.errstate(all="ignore"):
            posterior = layer.infer(corpus, evidence)
    except CrowdtkError as error:
        raise InconsistentError(error.cause) from None
    except (ArithmeticError, AssertionError, LookupError, TypeError, ValueError):
        raise InconsistentError("its parts do not work together") from None
    is_rating = model.task is RATINGS
    numbers = posterior.value if is_rating else posterior.marginals
    if numbers is None or numbers.shape != ((2,) if is_rating else (2, len(model.labels))):
        raise InconsistentError("its kind of model does not suit its task")
    _require(bool(np.isfinite(numbers[posterior.known]).all()), "its weights overflow")


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise InconsistentError(otherwise)
