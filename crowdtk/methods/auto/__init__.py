"""`auto`: our own best model for each kind of task."""

from dataclasses import dataclass

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.models.fit import Fit
from crowdtk.settings import setting
from crowdtk.tasks.classes.auto import ClassSettings
from crowdtk.tasks.classes.auto import fit as fit_classes
from crowdtk.tasks.tokens import sembler


@dataclass(frozen=True)
class AutoSettings:
    """The default method."""

    classes: ClassSettings = setting(ClassSettings(), "For classes and choices.")
    sequences: sembler.SemblerSettings = setting(
        sembler.SemblerSettings(pool_mentions=True, iterations=4),
        "For tags and spans: Sembler's model, given more time and each word's other mentions.",
    )


def fit(
    corpus: Corpus, evidence: Evidence, settings: AutoSettings, rng: np.random.Generator
) -> Fit:
    if corpus.tokens is None:
        return fit_classes(corpus, evidence, settings.classes, rng)
    return sembler.fit(corpus, evidence, settings.sequences, rng)
