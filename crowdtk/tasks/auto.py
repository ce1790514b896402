"""The settings of `auto`, which is our own best model for each task."""

from dataclasses import dataclass

from crowdtk.settings import setting
from crowdtk.tasks.classes.model.settings import ClassSettings
from crowdtk.tasks.tokens.model.settings import SemblerSettings


@dataclass(frozen=True)
class AutoSettings:
    """The default method."""

    classes: ClassSettings = setting(ClassSettings(), "For classes and choices.")
    sequences: SemblerSettings = setting(
        SemblerSettings(pool_mentions=True, iterations=4),
        "For tags and spans: Sembler's model, given more time and each word's other mentions.",
    )
