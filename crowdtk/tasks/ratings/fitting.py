"""How the consensus on ratings is inferred."""

from crowdtk.models.layered import FitByLayer
from crowdtk.tasks.interface.fitting import Fitting
from crowdtk.tasks.ratings.data import RatingConsensus, RatingPosterior

FITTING: Fitting = FitByLayer(
    RatingConsensus, lambda items, _grades: RatingPosterior.unknown(items)
)
