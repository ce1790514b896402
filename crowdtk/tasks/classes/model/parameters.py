"""The parameters of the model of votes, and the probabilities that they give.

log odds(a gives k | true label z) = (usual + skill[a]) * [k = z]
                                     + bias[a, k] + similarity[k, z] + quirk[a, k, z]
log odds(true label z | n answered) = intercept[z] + Σ over them of pull[a, z] / √n
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from crowdtk.numeric.arrays import Floats, Ints, located


@dataclass(frozen=True, eq=False)
class Parameters:
    """Where the votes are too few for so many labels, there are only the skills."""

    usual: Floats  # [1] the skill of an annotator of whom nothing is known
    skill: Floats  # [annotators] beside the usual one
    bias: Floats | None = None  # [annotators, labels]
    similarity: Floats | None = None  # [labels, labels] symmetric, with a diagonal of zeros
    pull: Floats | None = None  # [annotators, labels]
    intercept: Floats | None = None  # [labels]
    quirk: Floats | None = None  # [busy, given label, true label]
    busy: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # ascending annotators

    def blocks(self) -> dict[str, Floats]:
        """The arrays that are fitted. A gradient and a curvature have the same names."""
        values = vars(self).items()
        return {name: value for name, value in values if value is not None and name != "busy"}

    def flat(self, blocks: dict[str, Floats] | None = None) -> Floats:
        """The parameters as one vector, or else other `blocks` in their places."""
        own = self.blocks()
        return np.concatenate([(blocks or own)[name].ravel() for name in own])

    def shaped(self, flat: Floats) -> "Parameters":
        """Undoes `flat`."""
        blocks, start = dict[str, Any](), 0
        for name, block in self.blocks().items():
            blocks[name] = flat[start : (start := start + block.size)].reshape(block.shape)
        return replace(self, **blocks)

    def extended(self, n_annotators: int) -> "Parameters":
        """With further annotators, of whom nothing is known."""
        new = n_annotators - len(self.skill)
        padded: dict[str, Any] = {
            name: np.pad(block, [(0, new), (0, 0)][: block.ndim])
            for name, block in self.blocks().items()
            if name in ("skill", "bias", "pull")
        }
        return replace(self, **padded)


@dataclass(frozen=True, eq=False)
class Confusions:
    """The annotators' confusion matrices. Only those of the busy ones are ever formed whole.

    Arrays have a column for each of `n_listed` labels. Any other labels are all alike. Several
    methods take `met` [annotators, true label], how often each annotator met each label.
    """

    parameters: Parameters
    n_labels: int
    n_listed: int

    @cached_property
    def skill(self) -> Floats:
        """[annotators]"""
        return self.parameters.usual + self.parameters.skill

    def log_table(self, annotator: Ints, given: Ints) -> Floats:
        """[responses, true label] log P(given | annotator, true label)."""
        parameters, table = self.parameters, -self.log_total[annotator]
        table[np.arange(len(table)), given] += self.skill[annotator]
        if parameters.bias is not None:
            table += parameters.bias[annotator, given][:, None]
        if parameters.similarity is not None:
            table += parameters.similarity[given]
        if parameters.quirk is not None:
            rows, place = located(annotator, parameters.busy)
            table[rows] += parameters.quirk[place, given[rows]]
        return table

    @cached_property
    def log_total(self) -> Floats:
        """[annotators, true label] The log of the sum of all the answers' odds."""
        return np.log(self._total)

    @cached_property
    def whole(self) -> Floats:
        """[busy, given label, true label]"""
        whole: Floats = self._busy_odds / self._total[self.parameters.busy, None]
        return whole

    @cached_property
    def accuracy(self) -> Floats:
        """[annotators, true label]"""
        accuracy: Floats = self._favour * np.exp(self.skill)[:, None] / self._total
        accuracy[self.parameters.busy] = np.einsum("azz->az", self.whole)
        return accuracy

    def given(self, met: Floats, power: int = 1) -> Floats:
        """[annotators, given label] Σ over true labels of `met` * P(given | true) ^ power."""
        given, busy = self._spread(met / self._total**power, power), self.parameters.busy
        given *= self._favour**power
        given[busy] = np.einsum("akz,az->ak", self.whole**power, met[busy])
        return given

    def mistakes(self, met: Floats) -> Floats:
        """[given label, true label] Σ over annotators of `met` * P(given | true), if wrong."""
        rate, busy = met / self._total, self.parameters.busy
        rate[busy] = 0
        mistakes: Floats = np.einsum("ak,az->kz", self._favour, rate) * self._nearness
        mistakes += np.einsum("akz,az->kz", self.whole, met[busy])
        np.fill_diagonal(mistakes, 0)
        return mistakes

    @cached_property
    def _favour(self) -> Floats:
        bias = self.parameters.bias
        return np.ones((len(self.skill), self.n_listed)) if bias is None else np.exp(bias)

    @cached_property
    def _nearness(self) -> Floats:
        similarity = self.parameters.similarity
        return np.ones((self.n_listed,) * 2) if similarity is None else np.exp(similarity)

    @cached_property
    def _busy_odds(self) -> Floats:
        busy, quirk = self.parameters.busy, self.parameters.quirk
        logs = self.skill[busy, None, None] * np.eye(self.n_listed)
        odds: Floats = np.exp(logs if quirk is None else logs + quirk)
        odds *= self._favour[busy, :, None] * self._nearness
        return odds

    @cached_property
    def _total(self) -> Floats:
        total = self._spread(self._favour, 1) + (self.n_labels - self.n_listed)
        total[self.parameters.busy] = np.einsum("akz->az", self._busy_odds)
        return total

    def _spread(self, rows: Floats, power: int) -> Floats:
        """Each annotator's row times their matrix of odds, without the bias and the quirks."""
        spread: Floats = np.einsum("az,kz->ak", rows, self._nearness**power)
        spread += rows * np.expm1(power * self.skill)[:, None]
        return spread
