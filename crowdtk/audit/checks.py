"""From the checked items to figures of the whole data set."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from crowdtk.audit.intervals import TAIL, Moments, moment_terms, prediction_powered, whole_ratio
from crowdtk.audit.tallies import Tallies
from crowdtk.metrics.resampling import share
from crowdtk.numeric.arrays import Floats, Ints, distinct


class SampleDesign(NamedTuple):
    """[sample] each: how a sample that was drawn group by group stands for the other items."""

    weight: Floats  # with a mean of one
    block: Ints  # the items of a block were drawn together


@dataclass(frozen=True, eq=False)
class GoldChecks:
    """What is known of a consensus.

    `sample` and `apart` hold the checked items as labelled by a fit that did not see their
    answers. The sample speaks for all other items, those set apart included. `delivered` holds
    both kinds as the consensus has them, which is as the expert has them if the expert is trusted.
    So a total is the estimate for all other items, less `apart`, plus `delivered`.
    """

    sample: Tallies
    apart: Tallies
    delivered: Tallies
    unchecked_confidence: Floats  # [unchecked items] ascending
    unchecked_predicted: Floats  # [quantities] their total
    design: SampleDesign | None = None  # None for a simple random sample

    @property
    def n_items(self) -> int:
        return len(self.delivered) + len(self.unchecked_confidence)

    def without_expert(self) -> "GoldChecks":
        """The checks of the consensus in which the expert has settled no item."""
        return replace(self, delivered=Tallies.joined([self.sample, self.apart]))

    def accepted(self, cuts: Floats) -> Floats:
        """[cuts] How many items have at least that confidence."""
        delivered = np.sort(self.delivered.confidence)
        return _at_least(delivered, cuts) + _at_least(self.unchecked_confidence, cuts)

    def checked(self, cuts: Floats) -> Floats:
        """[cuts] How many items of the sample have at least that confidence."""
        return _at_least(np.sort(self.sample.confidence), cuts)

    def ratio(self, name: str, cuts: Floats, tail: float = TAIL, growth: float = 1) -> Floats:
        """[3, cuts] The estimate and bounds of a figure among the items that each cut accepts.

        With `growth`, they are those of a sample that many times as large, with the same findings.
        """
        sample = _moments(self.sample, name, cuts, self.design)
        apart, delivered = (_moments(each, name, cuts) for each in (self.apart, self.delivered))
        others = _at_least(self.unchecked_confidence, cuts) + apart.items
        added = np.minimum((growth - 1) * sample.items, others)
        more = Moments(*np.array(sample) * share(added, sample.items))
        known = delivered.a - apart.a + more.a, delivered.b - apart.b + more.b
        return whole_ratio(Moments(*np.add(sample, more)), others - added, *known, tail)

    def totals(self) -> Floats:
        """[3, quantities] The estimate and bounds of each true total."""
        sample, others = self.sample, self.n_items - len(self.sample)
        predicted = (self.unchecked_predicted + self.apart.predicted.sum(axis=0)) / max(others, 1)
        weight, block = self.design or (np.ones(len(sample)), np.arange(len(sample)))
        blocks, block = distinct(block)
        true, guessed = np.zeros((2, len(blocks), len(predicted)))
        np.add.at(true, block, sample.true * weight[:, None])
        np.add.at(guessed, block, sample.predicted * weight[:, None])
        size = len(sample) / len(blocks)
        mean = prediction_powered(true, guessed, predicted * size, others / size) / size
        totals: Floats = sample.true.sum(axis=0) + others * mean
        return totals


def _at_least(ascending: Floats, cuts: Floats) -> Floats:
    return (len(ascending) - np.searchsorted(ascending, cuts)).astype(np.float64)


def _moments(
    tallies: Tallies, name: str, cuts: Floats, design: SampleDesign | None = None
) -> Moments:
    order = np.argsort(tallies.confidence)
    down = order[::-1]
    weight, block = (None, None) if design is None else (design.weight[down], design.block[down])
    terms = moment_terms(tallies.ratios[name][down], weight, block)
    running = np.hstack([np.zeros((len(terms), 1)), np.cumsum(terms, axis=1)])
    return Moments(*running[:, _at_least(tallies.confidence[order], cuts).astype(np.int64)])
