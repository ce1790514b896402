"""How the consensus on tags is inferred."""

from crowdtk.models.layered import FitByLayer
from crowdtk.tasks.interface.fitting import Fitting
from crowdtk.tasks.tokens.data import TokenConsensus

FITTING: Fitting = FitByLayer(TokenConsensus)
