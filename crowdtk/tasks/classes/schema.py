"""How the class model is stored."""

from typing import Any

import numpy as np

from crowdtk.data.labels import LabelSet
from crowdtk.models.schema import (
    BoolArray,
    FloatArray,
    InconsistentError,
    IntArray,
    ListOf,
    Names,
    Number,
    OneOf,
    OrNone,
    Record,
    Scoped,
)
from crowdtk.tasks.classes.format2 import (
    Families,
    Format2Model,
    Mixture,
    OneCoin,
    Rules,
    ShrunkConfusions,
)
from crowdtk.tasks.classes.item_response.confusions import DawidSkene, DirichletConfusions
from crowdtk.tasks.classes.model.calibration import Calibration
from crowdtk.tasks.classes.model.classifier import DocumentClassifier
from crowdtk.tasks.classes.model.crowd import CrowdModel
from crowdtk.tasks.classes.model.dependence import Dependence
from crowdtk.tasks.classes.model.item_prior import KnownItems
from crowdtk.tasks.classes.model.model import ClassModel
from crowdtk.tasks.classes.model.objective import Variances
from crowdtk.tasks.classes.model.parameters import Parameters
from crowdtk.text.documents import DocumentFeatures

CLASSIFIER = Record(
    DocumentClassifier,
    features=Record(
        DocumentFeatures,
        terms=Names("terms"),
        rarity=FloatArray("terms + 1"),
        grams=Names("grams"),
        centre=OrNone(FloatArray("dimensions")),
    ),
    weights=FloatArray("terms + grams + dimensions, labels"),
    intercept=FloatArray("labels"),
)
_PAIRS = IntArray("pairs", below="annotators * labels")
_DIRICHLET = Record(
    DirichletConfusions,
    prior_right=Number(0),
    prior_wrong=Number(0),
    pair=_PAIRS,
    counts=FloatArray("pairs, labels", least=0),
    total=FloatArray("annotators, labels", least=0),
)
_ANNOTATORS = OneOf(
    shrunk=Record(
        ShrunkConfusions,
        pooled=FloatArray("labels, labels", least=0),
        skill=FloatArray("annotators", least=0),
        bias=FloatArray("annotators, labels", least=0),
        strength=FloatArray("annotators, labels", least=0),
        total=FloatArray("annotators, labels"),
        pair=_PAIRS,
        counts=FloatArray("pairs, labels"),
    ),
    dirichlet=_DIRICHLET,
    one_coin=Record(OneCoin, weight=FloatArray("annotators"), usual_weight=Number()),
)
_RULES = Record(
    Rules,
    weight=FloatArray("annotators", least=0),
    pair=_PAIRS,
    log_fired=FloatArray("pairs, labels"),
    log_silent=FloatArray("labels"),
)
_MIXTURE = Record(
    Mixture,
    log_shares=FloatArray("kinds, labels"),
    annotators=ListOf(_ANNOTATORS, "kinds"),
    error_correlation=Number(0, 1),
    prior_correlation=Number(0, 1),
    rules=OrNone(Scoped(_RULES)),
    weight=Number(0, 1),
)
_FAMILIES = Record(
    Families,
    family=IntArray("annotators", below="annotators"),
    correlation=FloatArray("annotators", least=0),
    is_guess=BoolArray("annotators"),
)
_CALIBRATION = Record(
    Calibration,
    model_scale=Number(),
    text_scale=Number(),
    bias=FloatArray("labels"),
    weight=FloatArray("annotators"),
    floor=Number(0, 1),
)
_KNOWN_ITEMS = Record(
    KnownItems,
    key=IntArray("known"),
    log_factors=FloatArray("known, labels"),
    by_experts=OrNone(FloatArray("known, labels")),
)


def _parameters(**arrays: Any) -> Parameters:
    terms = {arrays[name] is None for name in ("bias", "similarity", "pull", "intercept")}
    has_quirks = arrays["quirk"] is not None
    if len(terms) > 1 or has_quirks != bool(len(arrays["busy"])) or (has_quirks and True in terms):
        raise InconsistentError("the parameters of the votes lack some of their terms")
    return Parameters(**arrays)


_CROWD = Record(
    CrowdModel,
    parameters=Record(
        _parameters,
        usual=FloatArray("1"),
        skill=FloatArray("annotators"),
        bias=OrNone(FloatArray("annotators, labels")),
        similarity=OrNone(FloatArray("labels, labels")),
        pull=OrNone(FloatArray("annotators, labels")),
        intercept=OrNone(FloatArray("labels")),
        busy=IntArray("busy", below="annotators"),
        quirk=OrNone(FloatArray("busy, labels, labels")),
    ),
    log_shares=FloatArray("labels"),
    error_correlation=Number(0, 1),
    fixedness=Number(0),
    dependence=OrNone(
        Record(
            Dependence,
            family=IntArray("annotators", below="annotators"),
            within=FloatArray("annotators", least=0),
            members=IntArray("members", below="annotators"),
            between=FloatArray("members, members", least=0),
        )
    ),
    variances=Record(Variances, skill=Number(0), bias=Number(0), pull=Number(0), quirk=Number(0)),
)
_DAWID_SKENE = Record(DawidSkene, annotators=_DIRICHLET, log_shares=FloatArray("labels"))
KINDS = {
    "class_model": Record(
        ClassModel,
        crowd=OneOf(log_linear=_CROWD, dawid_skene=_DAWID_SKENE),
        calibration=OrNone(_CALIBRATION),
        text=OrNone(CLASSIFIER),
        known_items=OrNone(_KNOWN_ITEMS),
    ),
    "classes": Record(
        Format2Model,
        mixtures=ListOf(_MIXTURE),
        families=OrNone(_FAMILIES),
        vote_weight=Number(0, 1),
        lone_weight=Number(0, 1),
        calibration=OrNone(_CALIBRATION),
        text=OrNone(CLASSIFIER),
        known_items=OrNone(_KNOWN_ITEMS),
    ),
}


def _classes_from_format_1(old: dict[str, Any], labels: LabelSet) -> dict[str, Any]:
    """One mixture with one kind of item, and a text that is not discounted."""
    with np.errstate(all="ignore"):  # the schema refuses shares that have no log
        log_shares = np.log(old["shares"])[None]
    mixture = {
        "log_shares": log_shares,
        "annotators": [{"kind": "shrunk", "model": old["habits"]}],
        "error_correlation": old["error_correlation"],
        "prior_correlation": 0.0,
        "rules": None,
        "weight": 1.0,
    }
    model = {"mixtures": [mixture], "vote_weight": 0.0, "lone_weight": 1.0, "text": old["text"]}
    absent = dict.fromkeys(["families", "calibration", "known_items"])
    return {"kind": "classes", "model": model | absent}


FROM_FORMAT_1 = {"classes": _classes_from_format_1}
