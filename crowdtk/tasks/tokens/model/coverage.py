"""What an annotator's silence says against each type of span."""

from dataclasses import dataclass, replace

import numpy as np

from crowdtk.data.evidence import Evidence
from crowdtk.numeric.arrays import Bools, Floats

WEAK_SILENCE = 0.5  # an O that weighs less is nearer to "I don't know" than to "no"


@dataclass(frozen=True, eq=False)
class Coverage:
    covered: Bools  # [annotators, types] whether they were asked for the type
    silence: Floats  # [annotators, types] the weight of an O against a type that is covered
    usual_silence: float = 1.0  # that of a new annotator
    graded: bool = True  # whether a weak silence is less of a voter; not so in format 2

    @classmethod
    def full(cls, n_annotators: int, n_types: int, silence: float = 1.0) -> "Coverage":
        shape = (n_annotators, n_types)
        return cls(np.ones(shape, bool), np.full(shape, silence), silence)

    @property
    def against(self) -> Floats:
        """[annotators, types] The weight of an O against each type."""
        against: Floats = self.silence * self.covered
        return against

    @property
    def presence(self) -> Floats:
        """[annotators] How far each counts among a token's voters, who share their mistakes."""
        by_type = self.against if self.graded else self.covered
        presence: Floats = by_type.mean(axis=1) if by_type.size else np.ones(len(by_type))
        return presence

    def given(self, evidence: Evidence) -> "Coverage":
        """For all the annotators of `evidence`. What it declares overrules what was learned."""
        covered, known = evidence.covered.copy(), len(self.covered)
        covered[:known] &= self.covered | (declared(evidence) | evidence.trusted)[:known, None]
        silence = np.full(covered.shape, self.usual_silence)
        silence[:known] = self.silence
        silence[evidence.trusted] = 1
        return replace(self, covered=covered, silence=silence)


def declared(evidence: Evidence) -> Bools:
    """[annotators] Whether the setting `covers` names their types."""
    return np.array([name in evidence.covers for name in evidence.annotators], bool)
