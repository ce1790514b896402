"""Format 1, which release 0.1.0 wrote, and its migration to format 2.

The schema here is frozen, and builds nothing but dicts. It only checks a file, so that each
kind's migration in its task's `schema.py` can trust the plain data that it is given.
"""

from typing import Any

from crowdtk.models.layered_model import LABELS
from crowdtk.models.schema import (
    FloatArray,
    IntArray,
    ListOf,
    MapOf,
    Names,
    Number,
    OneOf,
    OrNone,
    Place,
    Record,
    Text,
)
from crowdtk.store.format3 import ENCODER
from crowdtk.tasks.classes import schema as classes
from crowdtk.tasks.tokens import schema as taggers

# For each kind: from its plain data and labels to `{"kind", "model"}` in format 2.
_MIGRATIONS = {**classes.FROM_FORMAT_1, **taggers.FROM_FORMAT_1}

_TEXT_CRF = Record(
    dict,
    templates=Names(),
    attributes=Names("attributes"),
    crf=Record(
        dict,
        weights=FloatArray("attributes + dimensions, labels"),
        transitions=FloatArray("labels + 1, labels"),
    ),
)
_CONFUSIONS = Record(
    dict,
    annotator=IntArray("pairs", below="annotators"),
    given=IntArray("pairs", below="labels"),
    counts=FloatArray("pairs, columns"),
)
_SEMBLER = Record(
    dict,
    text=_TEXT_CRF,
    annotators=Record(
        dict,
        confusions=_CONFUSIONS,
        moves=OrNone(FloatArray("annotators, 5, 3, 4")),
        shrinkage=Number(),
        smoothing=Number(),
        correlation=Number(),
        one_coin=Number(),
    ),
    touching=Number(),
    anchor=Number(),
    decoder=Record(dict, threshold=OrNone(Number()), doubt=Number()),
)
_TAGGER = Record(dict, text=_TEXT_CRF, confusions=_CONFUSIONS, vote_weight=Number())
_CLASSIFIER = Record(
    dict,
    features=Record(
        dict,
        terms=Names("terms"),
        rarity=FloatArray("terms + 1"),
        grams=Names("grams"),
        centre=OrNone(FloatArray("dimensions")),
    ),
    weights=FloatArray("terms + grams + dimensions, labels"),
    intercept=FloatArray("labels"),
)
_CLASSES = Record(
    dict,
    shares=FloatArray("labels"),
    habits=Record(
        dict,
        pooled=FloatArray("labels, labels"),
        skill=FloatArray("annotators"),
        bias=FloatArray("annotators, labels"),
        strength=FloatArray("annotators, labels"),
        total=FloatArray("annotators, labels"),
        pair=IntArray("pairs", below="annotators * labels"),
        counts=FloatArray("pairs, labels"),
    ),
    error_correlation=Number(),
    text=OrNone(_CLASSIFIER),
)
_MODEL = Record(
    dict,
    task=Text(),
    labels=LABELS,
    choices=Names(),
    annotators=Names("annotators"),
    experts=Names(),
    encoder=ENCODER,
    settings=MapOf(),
    profiles=ListOf(MapOf()),
    layers=ListOf(OneOf(sembler=_SEMBLER, tagger=_TAGGER, classes=_CLASSES)),
)


def migrated(plain: Any) -> dict[str, Any]:
    """The plain data of a format 2 model that predicts as this one did."""
    place = Place("model", {})
    question = dict(place.expect(plain, dict))
    label_set = _MODEL.load(question, place)["labels"]
    try:
        layers = [_MIGRATIONS[each["kind"]](each["model"], label_set) for each in plain["layers"]]
    except (ArithmeticError, LookupError, ValueError):
        place.refuse("has parts that do not work together")
    settings = question.pop("settings")
    return {
        "written_by": "0.1.0",
        "tokeniser": 1,
        "settings": settings,
        "groups": {},
        "covers": {},
        # Without `words`, measurements in new input are left out, as format 1 left them.
        "questions": [question | {"question": None, "words": None, "layers": layers}],
    }
