"""How the sequence models are stored."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.labels import LabelSet
from crowdtk.models.schema import (
    BoolArray,
    Flag,
    FloatArray,
    IntArray,
    Integer,
    ListOf,
    Names,
    Number,
    Option,
    OrNone,
    Record,
    SparseArray,
)
from crowdtk.numeric.crf import Crf
from crowdtk.tasks.tokens.model.annotators import AnnotatorModel
from crowdtk.tasks.tokens.model.calibration import SpanCalibration
from crowdtk.tasks.tokens.model.confusions import TagConfusions
from crowdtk.tasks.tokens.model.corrections import Corrections
from crowdtk.tasks.tokens.model.coverage import Coverage
from crowdtk.tasks.tokens.model.decoding import Decoder, Fallback
from crowdtk.tasks.tokens.model.held_out import Folds, HeldOutPrior
from crowdtk.tasks.tokens.model.measurements import Credibility
from crowdtk.tasks.tokens.model.mention_counts import MentionCounts
from crowdtk.tasks.tokens.model.model import SequenceModel
from crowdtk.tasks.tokens.model.moves import Moves
from crowdtk.tasks.tokens.model.recalibration import Recalibration
from crowdtk.tasks.tokens.model.tagger import Tagger
from crowdtk.tasks.tokens.model.text_crf import TextCrf
from crowdtk.tasks.tokens.model.vote import Anchor

_SHARE, _WEIGHT = Number(0, 1), Number(0)
_PRIOR = ListOf(_WEIGHT, "2")


def _crf(features: str) -> Record:
    return Record(
        Crf,
        weights=SparseArray(f"{features}, labels"),
        vector_weights=FloatArray("dimensions, labels"),
        transitions=FloatArray("labels + 1, labels"),
    )


_TEXT_CRF = Record(
    TextCrf, templates=Names(), attributes=Names("attributes"), crf=_crf("attributes")
)
_CONFUSIONS = Record(
    TagConfusions,
    counts=SparseArray("responses, columns", least=0),
    shrinkage=_WEIGHT,
    smoothing=_WEIGHT,
    crowd_prior=_WEIGHT,
)
_HELD_OUT = Record(
    HeldOutPrior,
    folds=Record(Folds, bounds=IntArray("bounds"), piece=Integer(1, 2**31)),
    crfs=ListOf(_crf("features"), "bounds + 1"),
    mentions=OrNone(
        Record(
            MentionCounts,
            words=Names(),
            counts=SparseArray("word_buckets, types + 1", least=0),
            buckets=Integer(1, 256),
            most_kinds=Integer(1, 256),
            scale=Number(),
            prior=_WEIGHT,
        )
    ),
)
_ANNOTATORS = Record(
    AnnotatorModel,
    confusions=_CONFUSIONS,
    moves=OrNone(
        Record(
            Moves,
            counts=FloatArray("annotators, 5, 3, 4", least=0),
            shrinkage=_WEIGHT,
            crowd_prior=FloatArray("2, 3, 4", least=0),
            by_type=OrNone(FloatArray("annotators, types, 2", least=0)),
        )
    ),
    coverage=Record(
        Coverage,
        covered=BoolArray("described, types"),
        silence=FloatArray("described, types", least=0),
        usual_silence=_SHARE,
        graded=Flag(),
    ),
    family=IntArray("described", below="described"),
    correlation=_SHARE,
    one_coin=_SHARE,
    type_weight=_WEIGHT,
    least_silence=_SHARE,
    full_silence=Number(0.01, 1),
    accuracy_prior=_PRIOR,
)
_DECODER = Record(
    Decoder,
    decode=Option("spans", "path", "crf"),
    threshold=Number(0.01, 1),
    calibration=Record(
        SpanCalibration, flattening=Number(0, 0.99), vote_share=_SHARE, reliance=_SHARE
    ),
    recalibration=OrNone(
        Record(
            Recalibration,
            shared=FloatArray("3"),
            by_type=FloatArray("types"),
            marked=FloatArray("annotators"),
            silent=FloatArray("annotators"),
            floor=Number(0.01, 1),
            certainty=Number(0, 0.5),
        )
    ),
    fallback=OrNone(Record(Fallback, types=BoolArray("types"), sole_annotator=Flag())),
)
_SEQUENCES = Record(
    SequenceModel,
    text=_TEXT_CRF,
    held_out=OrNone(_HELD_OUT),
    annotators=_ANNOTATORS,
    touching=_WEIGHT,
    anchor=Record(
        Anchor, weight=_WEIGHT, unanimity=_WEIGHT, unanimous_voters=Integer(0), min_votes=Integer(0)
    ),
    decoder=_DECODER,
    corrections=OrNone(
        Record(
            Corrections,
            words=Names("case_tokens"),
            starts=IntArray("case_bounds", below="case_tokens + 1"),
            voted=IntArray("case_tokens", below="labels"),
            corrected=IntArray("case_tokens", below="labels"),
            strength=_WEIGHT,
        )
    ),
    credibility=Record(
        Credibility,
        expert=_WEIGHT,
        author_prior=_PRIOR,
        record_mentions=_WEIGHT,
        singled_out=Number(),
    ),
)
_TAGGER = Record(Tagger, text=_TEXT_CRF, confusions=_CONFUSIONS, vote_weight=Number())

KINDS = {"sembler": _SEQUENCES, "tagger": _TAGGER}

# Format 1 did not store its constants. The migrations spell them out, so that they never change.


def _sembler_from_format_1(old: dict[str, Any], labels: LabelSet) -> dict[str, Any]:
    own, decoder = old["annotators"], old["decoder"]
    shrinkage, smoothing, moves = own["shrinkage"], own["smoothing"], None
    if own["moves"] is not None:
        outside = [[10, 10, 1, 4], [0.2, 0.2, 4, 1], [0, 0, 0, 0]]
        within = [[2, 4, 0.5, 0.5], [0.1, 0.1, 2, 0.3], [2, 0.5, 1, 4]]
        moves = Moves(own["moves"], shrinkage + smoothing, np.array([outside, within]), None)
    annotators = AnnotatorModel(
        _confusions_from_format_1(own["confusions"], shrinkage, smoothing),
        moves,
        Coverage.full(0, len(labels.types)),
        np.zeros(0, np.int64),
        own["correlation"],
        own["one_coin"],
        type_weight=1.4,
        least_silence=0.0,
        full_silence=1.0,
        accuracy_prior=(3.0, 1.0),
    )
    threshold, rate = decoder["threshold"], decoder["doubt"]
    model = SequenceModel(
        _text_from_format_1(old["text"]),
        None,
        annotators,
        old["touching"],
        Anchor(old["anchor"], 1.5 if old["anchor"] else 0.0, unanimous_voters=3, min_votes=0),
        Decoder(
            "path" if threshold is None else "spans",
            1.0 if threshold is None else threshold,
            SpanCalibration(flattening=0.45 * rate, vote_share=0.2 * rate),
        ),
    )
    return {"kind": "sembler", "model": _SEQUENCES.dump(model)}


def _tagger_from_format_1(old: dict[str, Any], labels: LabelSet) -> dict[str, Any]:
    confusions = _confusions_from_format_1(old["confusions"], shrinkage=10.0, smoothing=0.0)
    model = Tagger(_text_from_format_1(old["text"]), confusions, old["vote_weight"])
    return {"kind": "tagger", "model": _TAGGER.dump(model)}


def _text_from_format_1(old: dict[str, Any]) -> TextCrf:
    sparse, dense = np.split(old["crf"]["weights"], [len(old["attributes"])])
    crf = Crf(csr_array(sparse), dense, old["crf"]["transitions"])
    return TextCrf(tuple(old["templates"]), tuple(old["attributes"]), crf)


def _confusions_from_format_1(
    old: dict[str, Any], shrinkage: float, smoothing: float
) -> TagConfusions:
    pair, true = np.nonzero(old["counts"])
    size, n_annotators = old["counts"].shape[1], int(old["annotator"].max(initial=-1)) + 1
    row = (old["annotator"].astype(np.int64) * size + old["given"])[pair]
    counts = csr_array((old["counts"][pair, true], (row, true)), (n_annotators * size, size))
    return TagConfusions(counts, shrinkage, smoothing, crowd_prior=2.0)


FROM_FORMAT_1 = {"sembler": _sembler_from_format_1, "tagger": _tagger_from_format_1}
