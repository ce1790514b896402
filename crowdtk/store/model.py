"""Everything that a model file holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any

from crowdtk import __version__
from crowdtk.data.labels import LabelSet
from crowdtk.models.fit import Model
from crowdtk.tasks import CHOICES, Task
from crowdtk.text.matching import WordSettings
from crowdtk.text.tokens import TOKENISER_VERSION


@dataclass(frozen=True)
class EncoderUsed:
    """The encoder whose vectors a model was trained on. Its weights are not in the file."""

    name: str
    fingerprint: str
    dimensions: int


@dataclass(frozen=True, eq=False)
class QuestionModel:
    """One model for each layer of a question's training data, and the names behind their ids."""

    question: str | None  # None where the input asked only one
    task: Task
    labels: LabelSet
    choices: tuple[str, ...]
    annotators: tuple[str, ...]
    experts: tuple[str, ...]
    encoder: EncoderUsed | None
    words: WordSettings | None  # how measurements match; None where the model cannot use them
    profiles: tuple[Mapping[str, Any], ...]  # one per annotator, as in --metrics
    layers: tuple[Model, ...]

    @property
    def label_names(self) -> tuple[str, ...]:
        """The classes, choices, grades, plain tags or span types."""
        return self.choices if self.task is CHOICES else self.labels.types

    def __getstate__(self) -> dict[str, Any]:
        """A cluster pickles models. What they cache is large, and some of it cannot be pickled."""
        return vars(self) | {"layers": _without_caches(self.layers)}


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A model per question, and what they share."""

    questions: tuple[QuestionModel, ...]
    settings: Mapping[str, Any]  # the training run's config, for the record
    # Both hold patterns of names, so that they also apply to annotators who come later.
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # group: patterns
    covers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # pattern: types
    tokeniser: int = TOKENISER_VERSION
    written_by: str = __version__


def _without_caches(part: Any) -> Any:
    if type(part) is tuple and part and not isinstance(part[0], str):
        return tuple(map(_without_caches, part))
    if is_dataclass(part) and not isinstance(part, type):
        names = (each.name for each in fields(part) if each.init)
        return replace(part, **{name: _without_caches(getattr(part, name)) for name in names})
    return part
