"""The correction that experts' answers teach: a multinomial logistic regression on their items.

score[label] = model_scale * log P(label | model) + text_scale * log prior factor[label]
               + bias[label] + Σ over the votes for the label of weight[annotator]
"""

from dataclasses import dataclass, replace

import numpy as np

from crowdtk.numeric.arrays import Floats
from crowdtk.numeric.chain import independent
from crowdtk.tasks.classes.model.votes import ClassVotes

FLOOR = 1e-4  # added to the model's probabilities, which can be far too small to be true


@dataclass(frozen=True, eq=False)
class Calibration:
    """The regression's coefficients."""

    model_scale: float
    text_scale: float
    bias: Floats  # [labels]
    weight: Floats  # [annotators]
    floor: float = FLOOR

    def corrected(self, marginals: Floats, votes: ClassVotes, log_factors: Floats | None) -> Floats:
        """`marginals` [items, labels], changed in place where the crowd voted."""
        weight = np.pad(self.weight, (0, votes.n_annotators - len(self.weight)))
        scores = (votes if votes.weights is None else replace(votes, weights=None)).tally(weight)
        scores += self.model_scale * np.log(marginals + self.floor) + self.bias
        if log_factors is not None:
            scores += self.text_scale * log_factors
        np.copyto(marginals, independent(scores)[0], where=votes.answered[:, None])
        return marginals
