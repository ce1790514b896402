"""The section `auto` of a config."""

from dataclasses import dataclass

from crowdtk.settings import setting
from crowdtk.tasks.classes.model.settings import ClassSettings


@dataclass(frozen=True)
class AutoSettings:
    """The default method. On tags and spans it takes the settings of sembler."""

    classes: ClassSettings = setting(ClassSettings(), "For classes and choices.")
