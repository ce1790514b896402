"""What a model believes about one layer's true labels."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np
from typing_extensions import TypeVar

from crowdtk.numeric.arrays import Bools, Floats, Ints


class Decisions(Protocol):
    """[sites] each: what every layer's posterior says, whatever form its beliefs take."""

    @property
    def best(self) -> Ints: ...

    @property
    def known(self) -> Bools: ...

    @property
    def tied(self) -> Bools | None: ...

    @property
    def confidence(self) -> Floats: ...

    def take(self, sites: Ints) -> Self: ...


@dataclass(frozen=True, eq=False)
class Posterior:
    """Marginals, and the labelling to report. For spans that labelling is always legal."""

    marginals: Floats  # [sites, labels]
    best: Ints  # [sites]
    known: Bools  # [sites] False where neither a vote nor the text says anything
    tied: Bools | None = None  # [sites] where a tie-break chose `best`
    span_confidence: Floats | None = None  # for each of `labels.spans(best, corpus.opens)`

    @classmethod
    def unknown(cls, n_sites: int, n_labels: int) -> Self:
        marginals = np.zeros((n_sites, n_labels))
        return cls(marginals, np.zeros(n_sites, np.int32), np.zeros(n_sites, bool))

    @property
    def confidence(self) -> Floats:
        """[sites] The probability of `best`."""
        if not self.marginals.size:
            return np.ones(len(self.best))
        return self.marginals[np.arange(len(self.best)), self.best]

    def take(self, sites: Ints, spans: Bools | None = None) -> Self:
        """The posterior of those sites alone. `spans` says which of the chosen spans lie there."""
        return replace(
            self,
            marginals=self.marginals[sites],
            best=self.best[sites],
            known=self.known[sites],
            tied=None if self.tied is None else self.tied[sites],
            span_confidence=None if self.span_confidence is None else self.span_confidence[spans],
        )


P = TypeVar("P", bound=Decisions, default=Posterior, covariant=True)
