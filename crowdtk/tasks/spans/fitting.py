"""How the consensus on spans is inferred."""

from crowdtk.models.layered import FitByLayer
from crowdtk.tasks.interface.fitting import Fitting
from crowdtk.tasks.spans.data import SpanConsensus
from crowdtk.tasks.tokens.rulings import FitWithRulings

FITTING: Fitting = FitWithRulings(FitByLayer(SpanConsensus))
