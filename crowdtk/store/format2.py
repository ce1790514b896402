"""The schema of format 2. Users' files hold these names, so a change needs a new format."""

from typing import Any

from crowdtk.data.labels import LabelSet, Scheme
from crowdtk.errors import CrowdtkError
from crowdtk.models.schema import (
    Flag,
    Integer,
    ListOf,
    MapOf,
    Names,
    Number,
    Option,
    OrNone,
    Place,
    Record,
    Text,
)
from crowdtk.store.kinds import LAYER
from crowdtk.store.model import EncoderUsed, QuestionModel, SavedModel
from crowdtk.tasks import TASKS
from crowdtk.text.matching import WordSettings

MAX_DIMENSIONS = 1 << 16


class _Labels(Record):
    """Gives the sizes `labels` and `types` to the fields after it."""

    def load(self, plain: Any, place: Place) -> Any:
        labels = super().load(plain, place)
        place.sizes.update(labels=len(labels), types=len(labels.types))
        return labels


class _Encoder(OrNone):
    """Gives the size `dimensions` to the fields after it."""

    def load(self, plain: Any, place: Place) -> Any:
        encoder = super().load(plain, place)
        place.sizes["dimensions"] = 0 if encoder is None else encoder.dimensions
        return encoder


class _Settings(Record):
    """Settings check themselves, but a fault in them is the file's, not the user's."""

    def load(self, plain: Any, place: Place) -> Any:
        try:
            return super().load(plain, place)
        except CrowdtkError as error:
            place.refuse(f"is refused: {error.cause}")


LABELS = _Labels(
    LabelSet, types=Names(), scheme=Option(*Scheme), covering=Flag(), values=ListOf(Number())
)
ENCODER = _Encoder(
    Record(EncoderUsed, name=Text(), fingerprint=Text(), dimensions=Integer(0, MAX_DIMENSIONS))
)
_WORDS = _Settings(
    WordSettings,
    language=Text(),
    lower_case=OrNone(Flag()),
    drop_punctuation=OrNone(Flag()),
    stem=OrNone(Flag()),
    drop_stop_words=OrNone(Flag()),
    stop_words=Names(),
    regex_seconds=Number(least=0),
)
_QUESTION = Record(
    QuestionModel,
    question=OrNone(Text()),
    task=Option(*TASKS.values()),
    labels=LABELS,
    choices=Names(),
    annotators=Names("annotators"),
    experts=Names(),
    encoder=ENCODER,
    words=OrNone(_WORDS),
    profiles=ListOf(MapOf(), "annotators"),
    layers=ListOf(LAYER),
)
MODEL = Record(
    SavedModel,
    written_by=Text(),
    tokeniser=Integer(),
    settings=MapOf(),
    groups=MapOf(Names()),
    covers=MapOf(Names()),
    questions=ListOf(_QUESTION),
)
