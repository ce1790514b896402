"""How the consensus on classes is inferred."""

from crowdtk.models.layered import FitByLayer
from crowdtk.tasks.classes.data import ClassConsensus
from crowdtk.tasks.interface.fitting import Fitting

FITTING: Fitting = FitByLayer(ClassConsensus)
