"""What a fit learned about each rater."""

from dataclasses import dataclass

from crowdtk.models.fit import AnnotatorEstimates
from crowdtk.numeric.arrays import Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class RaterEstimates(AnnotatorEstimates):
    """[annotators] each: a rating is bias + spread * truth + noise, about the mean."""

    bias: Floats
    spread: Floats
    noise: Floats
    shared_variance: float = 0.0  # of the error that no number of such raters would remove
