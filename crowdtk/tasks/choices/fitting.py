"""How the consensus on choices is inferred."""

from crowdtk.models.layered import FitByLayer
from crowdtk.tasks.choices.data import ChoiceConsensus
from crowdtk.tasks.interface.fitting import Fitting

FITTING: Fitting = FitByLayer(ChoiceConsensus)
