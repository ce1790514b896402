"""Which pairs to compare next: close ones, whose gap is unsure, where the options are crowded."""

from typing import Any

import numpy as np
from scipy.special import expit

from crowdtk.config import Config
from crowdtk.data.consensus import DECIMALS
from crowdtk.data.dataset import Dataset
from crowdtk.data.fingerprints import mixed
from crowdtk.numeric.arrays import Floats, Ints, offsets, ranges, sums
from crowdtk.tasks.comparisons.data import ComparisonDataset
from crowdtk.tasks.comparisons.leaderboard import OptionValues
from crowdtk.tasks.comparisons.model import WIDE
from crowdtk.tasks.interface.fitting import Aggregation
from crowdtk.tasks.interface.selection import OwnSelection, Request, Selection

_LANDMARKS = 100  # options by which the crowding around each value is judged
_MOST_CANDIDATES = 200_000
# Offers are drawn by lot, as the best alone would set the same few options against each other.
_GREED, _LEAST_GAIN = 3, 0.25  # the power of an offer's gain in its chance, and its least share
_PICKS_PER_ROUND = 0.125  # of the options; the gains are reckoned anew after each round


class _Outlook:
    """The expected error of the ranks, in places, and what more comparisons would take from it."""

    def __init__(self, result: Aggregation, seed: int = 0) -> None:
        self.rng = np.random.default_rng(seed)
        assert isinstance(result.consensus, OptionValues)
        self.values = values = result.consensus
        value, self.variance = values.value, values.uncertainty.variance.clip(min=1e-9)
        landmarks = values.order[:: len(value) // _LANDMARKS + 1]
        spread = self.variance[:, None] + self.variance[landmarks]
        density = np.exp(-((value[:, None] - value[landmarks]) ** 2) / (2 * spread))
        # [options] The places that each moves for an error of one standard deviation, on average.
        self.crowding = (len(value) - 1) * (density / np.sqrt(spread)).mean(1) / np.pi

    @property
    def errors(self) -> float:
        return float(self.crowding @ np.sqrt(self.variance))

    def best(
        self, one: Ints, other: Ints, starts: Ints, supply: Ints, size: int
    ) -> tuple[Ints, Floats]:
        """So many offers, and their gains.

        An offer holds the pairs from its start to the next, and can be taken `supply` times.
        """
        values, variance = self.values, self.variance.copy()
        offer = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        unsure = values.uncertainty.of_gaps(one, other) + WIDE**2 * (
            values.part[one] != values.part[other]
        )
        tangle = unsure / (variance[one] + variance[other])  # above 1 where few paths join the two
        gap = values.value[one] - values.value[other]
        chosen, gains, left = list[int](), list[float](), supply.copy()
        while len(chosen) < size and (is_open := left > 0).any():
            unsure = tangle * (variance[one] + variance[other])
            chance = expit(gap / np.sqrt(1 + np.pi * unsure / 8))
            settled = 1 - 1 / (1 + chance * (1 - chance) * unsure)
            kept = [
                1 - settled * variance[x] / (variance[one] + variance[other]) for x in (one, other)
            ]
            stake = self.crowding * np.sqrt(variance)
            gain = stake[one] * (1 - np.sqrt(kept[0])) + stake[other] * (1 - np.sqrt(kept[1]))
            gain = sums(offer, len(is_open), gain)
            most = min(size - len(chosen), int(_PICKS_PER_ROUND * len(variance)) + 1)
            ranked = np.flatnonzero(is_open & (gain >= _LEAST_GAIN * gain[is_open].max()))
            wait = self.rng.exponential(size=len(ranked)) / (gain[ranked] + 1e-30) ** _GREED
            soonest = np.argpartition(wait, min(4 * most, len(wait) - 1))[: 4 * most]
            busy: set[int] = set()
            for at in ranked[soonest[np.argsort(wait[soonest])]].tolist():
                own = slice(starts[at], starts[at + 1])
                if most and busy.isdisjoint(options := {*one[own].tolist(), *other[own].tolist()}):
                    busy |= options
                    variance[one[own]] *= kept[0][own]
                    variance[other[own]] *= kept[1][own]
                    chosen.append(at)
                    gains.append(gain[at])
                    left[at], most = left[at] - 1, most - 1
        return np.array(chosen, np.int64), np.array(gains)


class PairSelection(OwnSelection):
    def unit(self, dataset: Any) -> str:
        return "place"

    def state(self, errors: str, dataset: Dataset) -> str:
        return f"the options' ranks are off by about {errors} places in all"

    def errors(self, result: Aggregation) -> float:
        return _Outlook(result).errors

    def requests(self, result: Aggregation, size: int, config: Config) -> list[Request]:
        """Each option is offered rivals at every distance in rank. The sides are drawn by lot."""
        outlook = _Outlook(result, config.run.seed)
        names, count = outlook.values.dataset.options, len(outlook.variance)
        if count < 2:
            return []
        order = np.lexsort((outlook.rng.random(count), outlook.values.rank))
        steps = np.unique(
            np.geomspace(1, count - 1, max(_MOST_CANDIDATES // count, 5)).round()
        ).astype(np.int64)
        place = ranges(0 * steps, count - steps)
        one, other = order[place], order[place + np.repeat(steps, count - steps)]
        starts, supply = np.arange(len(one) + 1), np.full(len(one), size)
        chosen, gains = outlook.best(one, other, starts, supply, size)
        sides = outlook.rng.permuted(np.column_stack([one[chosen], other[chosen]]), axis=1).tolist()
        requests: list[Request] = [
            {"left": names[left], "right": names[right], "gain": gain}
            for (left, right), gain in zip(sides, gains.round(DECIMALS).tolist(), strict=True)
        ]
        return sorted(requests, key=lambda each: -each["gain"])

    def choose(self, result: Aggregation, offered: Dataset, size: int) -> Ints:
        """An answer stands for a chain through its options, sorted so as to hide a ranking."""
        assert isinstance(offered, ComparisonDataset)
        order = np.random.default_rng(0).permutation(len(offered.size))
        answer, start = np.repeat(np.arange(len(order)), offered.size), offsets(offered.size)
        option = offered.option[np.lexsort((offered.option, answer))]
        # Answers on the same options are one offer, or the work would grow with their square.
        same = np.add.reduceat(mixed(option + 1), start[:-1])[order]
        order = order[np.argsort(same, kind="stable")]
        _, first, supply = np.unique(np.sort(same), return_index=True, return_counts=True)
        offer = order[first]
        slots, starts = ranges(start[offer], start[offer + 1] - 1), offsets(offered.size[offer] - 1)
        outlook = _Outlook(result, len(option))
        chosen, _ = outlook.best(option[slots], option[slots + 1], starts, supply, size)
        times = np.bincount(chosen, minlength=len(first))
        chosen[np.argsort(chosen, kind="stable")] = ranges(first, first + times)
        return order[chosen]


SELECTION: Selection = PairSelection()
