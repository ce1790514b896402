"""The schema of format 3. Users' files hold these names, so a change needs a new format."""

from typing import Any

from crowdtk.models.schema import (
    Integer,
    ListOf,
    MapOf,
    Names,
    Option,
    OrNone,
    Place,
    Record,
    Text,
)
from crowdtk.store.model import SavedModel
from crowdtk.tasks import TASKS, Task
from crowdtk.tasks.interface.training import EncoderUsed, QuestionModel

MAX_DIMENSIONS = 1 << 16


class _Encoder(OrNone):
    """Gives the size `dimensions` to the fields after it."""

    def load(self, plain: Any, place: Place) -> Any:
        encoder = super().load(plain, place)
        place.sizes["dimensions"] = 0 if encoder is None else encoder.dimensions
        return encoder


ENCODER = _Encoder(
    Record(EncoderUsed, name=Text(), fingerprint=Text(), dimensions=Integer(0, MAX_DIMENSIONS))
)


def question_schema(task: Task) -> Record:
    return Record(
        task.training,
        question=OrNone(Text()),
        annotators=Names("annotators"),
        experts=Names(),
        encoder=ENCODER,
        profiles=ListOf(MapOf(), "annotators"),
        **task.training.schema,
    )


class _Question:
    """The name of a task, beside the fields that the task's model has."""

    def dump(self, value: QuestionModel) -> Any:
        return {"task": value.task.name} | question_schema(value.task).dump(value)

    def load(self, plain: Any, place: Place) -> Any:
        fields = dict(place.expect(plain, dict))
        trained = Option(*(task for task in TASKS.values() if task.has("training")))
        task = trained.load(fields.pop("task", None), place.at("task"))
        return question_schema(task).load(fields, place)


MODEL = Record(
    SavedModel,
    written_by=Text(),
    tokeniser=Integer(),
    settings=MapOf(),
    groups=MapOf(Names()),
    covers=MapOf(Names()),
    questions=ListOf(_Question()),
)
