"""How often each annotator marks a true span of each type, under a prior that the crowd teaches."""

import numpy as np
from scipy.special import betaln

from crowdtk.numeric.arrays import Floats, softmax

_STRENGTHS = 2.0 ** np.arange(-2, 9)  # of the prior, in spans


def hit_rates(found: Floats, chances: Floats, usual: Floats) -> Floats:
    """[annotators, types] Each one's rate on each type, drawn toward their `usual` one.

    The rates have a beta prior, whose possible strengths are weighed by the evidence for them. It
    is strong in a crowd that reads for every type, and weak where people keep to their own types.
    """
    who, _ = tried = np.nonzero(chances)
    hits, misses = found[tried], (chances - found)[tried].clip(min=0)
    priors = ((each * usual[who], each * (1 - usual[who])) for each in _STRENGTHS)
    evidence = [(betaln(hits + yes, misses + no) - betaln(yes, no)).sum() for yes, no in priors]
    strength = np.exp(softmax(np.array(evidence)) @ np.log(_STRENGTHS))
    rates: Floats = (found + strength * usual[:, None]) / (chances + strength)
    return rates
