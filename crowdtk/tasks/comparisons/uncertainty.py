"""Which options can be compared at all, and how sure their values are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from crowdtk.metrics.resampling import share
from crowdtk.numeric.arrays import Bools, Floats, Ints, sums
from crowdtk.tasks.comparisons.model import KNACK, VALUE, Model
from crowdtk.tasks.comparisons.pairs import Pairs

MOST_DENSE = 2000  # options whose whole covariance is computed


class Meetings:
    """Who has met whom, and who has taken at least a tie from whom."""

    def __init__(self, pairs: Pairs, size: int) -> None:
        scores, concedes = pairs.won > 0, pairs.won < 1
        self._winner = np.concatenate([pairs.left[scores], pairs.right[concedes]])
        self._loser = np.concatenate([pairs.right[scores], pairs.left[concedes]])
        edges = np.ones(len(self._winner), np.float32), (self._winner, self._loser)
        graph = csr_array(edges, shape=(size, size))
        self._circle: Ints = connected_components(graph, connection="strong")[1]
        self.part: Ints = self._circle
        if self._circle.any():
            self.part = connected_components(graph, connection="weak")[1]

    @cached_property
    def unbounded(self) -> tuple[Bools, Bools]:
        """[options] The few that never lose to the rest of their part, and those that never win."""
        circle = self._circle
        winner, loser = circle[self._winner], circle[self._loser]
        wins, loses = (np.isin(circle, each[winner != loser]) for each in (winner, loser))
        is_few = 2 * np.bincount(circle)[circle] <= np.bincount(self.part)[self.part]
        return is_few & wins & ~loses, is_few & loses & ~wins

    def centred(self, values: Floats) -> Floats:
        """With a mean of 0 in each part, along the first axis."""
        size, part = np.bincount(self.part), self.part
        means = csr_array((1 / size[part], (part, np.arange(len(part)))), (len(size), len(part)))
        centred: Floats = values - (means @ values)[part]
        return centred


@dataclass(frozen=True, eq=False)
class Uncertainty:
    variance: Floats  # [options]
    covariance: Floats | None  # [options, options] None where there are too many

    def of_gaps(self, one: Ints, other: Ints) -> Floats:
        """The variance of the difference between those options' values."""
        shared = 0 if self.covariance is None else self.covariance[one, other]
        variance: Floats = self.variance[one] + self.variance[other] - 2 * shared
        return variance.clip(min=0)


def uncertainty_of(model: Model, meetings: Meetings) -> Uncertainty:
    """That of independent answers, and for each option what its recurring cells add to it."""
    pairs, found, size = model.battles.pairs, model.residuals, len(meetings.part)
    weight = found.information * (found.slope * pairs.stretch) ** 2 / model.dispersion
    prior, added = model.widths[VALUE] ** -2, _added_variance(model)
    held = pairs.by_option(size, weight, weight) + prior
    if size > MOST_DENSE:  # a rival whose own value is unsure tells less
        told = (weight / (1 + weight / held[rival]) for rival in (pairs.right, pairs.left))
        return Uncertainty(
            model.scale**2 * (1 / (pairs.by_option(size, *told) + prior) + added), None
        )
    met = sums(pairs.left.astype(np.int64) * size + pairs.right, size**2, weight).reshape(
        size, size
    )
    level = meetings.part[:, None] == meetings.part  # pins each part's mean, which is taken out
    covariance = np.linalg.inv(np.diag(held) - met - met.T + level) + np.diag(added)
    covariance = model.scale**2 * meetings.centred(meetings.centred(covariance).T)
    # An option that has met nobody is the mean of its part, but is not known for that.
    unmet = np.flatnonzero(np.bincount(meetings.part)[meetings.part] == 1)
    covariance[unmet, unmet] = 1 / max(prior, 0.1)
    return Uncertainty(covariance.diagonal().clip(min=0), covariance)


def _added_variance(model: Model) -> Floats:
    """[options] The luck of which prompts were asked, and of who answered."""
    battles, (score, information) = model.battles, model.by_slot
    dataset, dispersion = battles.dataset, model.dispersion
    size, prior = len(dataset.options), model.widths[VALUE] ** -2
    whole = sums(dataset.option, size, information) / dispersion + prior
    of_prompts, of_people = np.zeros(size), np.zeros(size)
    for name, cells in battles.cells.items():
        added = of_prompts if name == KNACK else of_people
        if name not in model.widths:  # the fit gave each answer its full weight
            overlap = sums(cells.parent, size, cells.overlap(information)) / dispersion**2
            added += cells.spread(score, information).variance * overlap / whole**2
            continue
        fitted = information * np.append(model.coefficients[name], 0)[cells.of]
        variance = max(model.widths[name] ** 2, cells.spread(score + fitted, information).variance)
        held = cells.totals(information) / dispersion
        lost = sums(cells.parent, size, held - held / (1 + variance * held))
        added += 1 / (whole - lost) - 1 / whole
    # However biased the others are, they cannot make the experts' own answers tell less.
    is_experts = np.repeat(dataset.panel.trusted[dataset.annotator], dataset.size)
    experts = sums(dataset.option, size, information * is_experts) / dispersion + prior
    return of_prompts + np.minimum(of_people, share(whole - experts, whole * experts))
