"""A saved classifier."""

from collections.abc import Mapping
from typing import ClassVar

from crowdtk.config import Config
from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.data.layers import LayeredConsensus, LayeredDataset
from crowdtk.models.fit import Fit, Model
from crowdtk.models.layered_model import LABELS, LayeredModel
from crowdtk.models.schema import Field, ListOf, OneOf
from crowdtk.tasks import CLASSES, Task
from crowdtk.tasks.classes.auto import imitation
from crowdtk.tasks.classes.data import ClassConsensus, ClassDataset
from crowdtk.tasks.classes.schema import KINDS
from crowdtk.tasks.interface.training import Training


class SavedClassifier(LayeredModel):
    """It has taken what word labels say into its weights, and reads no more of them."""

    task = CLASSES
    consensus: ClassVar[type[LayeredConsensus]] = ClassConsensus
    schema: ClassVar[Mapping[str, Field]] = {"labels": LABELS, "layers": ListOf(OneOf(**KINDS))}

    @classmethod
    def imitating(cls, corpus: Corpus, evidence: Evidence, fit: Fit, config: Config) -> Model:
        return imitation(corpus, evidence, fit.posterior)

    def dataset(self, task: Task, corpus: Corpus, layers: tuple[Evidence, ...]) -> LayeredDataset:
        return ClassDataset(corpus, layers)


TRAINING: Training = SavedClassifier
