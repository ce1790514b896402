"""Everything that a model file holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from crowdtk import __version__
from crowdtk.tasks.interface.training import QuestionModel
from crowdtk.text.tokens import TOKENISER_VERSION


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A model for each question, and what they share."""

    questions: tuple[QuestionModel, ...]
    settings: Mapping[str, Any]  # the training run's config, for the record
    # Both hold patterns of names, so that they also apply to annotators who come later.
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # group: patterns
    covers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # pattern: types
    tokeniser: int = TOKENISER_VERSION
    written_by: str = __version__
