"""How the consensus on tags is inferred."""

from crowdtk.models.layered import FitByLayer
from crowdtk.tasks.interface.fitting import Fitting
from crowdtk.tasks.tokens.data import TokenConsensus
from crowdtk.tasks.tokens.rulings import FitWithRulings

FITTING: Fitting = FitWithRulings(FitByLayer(TokenConsensus))
