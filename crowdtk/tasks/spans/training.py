"""A saved tagger for each depth of nesting."""

from dataclasses import replace
from typing import Any

from crowdtk.config import Config
from crowdtk.tasks import SPANS
from crowdtk.tasks.interface.fitting import Aggregation
from crowdtk.tasks.interface.training import Training
from crowdtk.tasks.tokens.training import SavedTagger


class SavedSpanTagger(SavedTagger):
    task = SPANS

    @classmethod
    def learned(cls, result: Aggregation, config: Config) -> dict[str, Any]:
        fits = list(result.fits)
        while fits[1:] and not fits[-1].posterior.best.any():
            fits.pop()  # a depth that the consensus never reaches
        return super().learned(replace(result, fits=tuple(fits)), config)

    def suits_task(self) -> bool:
        return bool(self.layers) and self.labels.has_spans


TRAINING: Training = SavedSpanTagger
