"""Buy a finished data set's answers again, step by step. Each is hidden until it is bought."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from crowdtk.config import Config
from crowdtk.data.consensus import DECIMALS, Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.errors import UsageError
from crowdtk.numeric.arrays import Floats, sums
from crowdtk.pipeline import aggregate
from crowdtk.select.batch import Limits, places
from crowdtk.select.market import Market
from crowdtk.select.selector import Selector
from crowdtk.select.sellers import Seller
from crowdtk.select.settings import SelectSettings
from crowdtk.tasks.interface.selection import OwnSelection

_GROWTH = 1.5  # early answers teach the most about what to ask next, so early batches are small


class ReplayStep(NamedTuple):
    """All that has been bought so far, and the consensus on it."""

    cost: float
    answers: int
    consensus: Consensus
    errors: float  # expected in that consensus


def replay(seller: Seller, config: Config | None = None) -> Iterator[ReplayStep]:
    """Each step chooses as `active-select` would, with the seller's unsold answers as its pool.

    `config` may differ from the seller's in its seed and strategy.
    """
    config, market, unsold = config or seller.config, seller.market, seller.offers
    capacity = market.capacity.copy()
    schedule = _Schedule(market.settings, float(market.cost(market.unkeyed(unsold)).sum()))
    spent, bought, selector = 0.0, 0, Selector(market, config)
    for step in count():
        known, offers = seller.dataset(unsold), market.unkeyed(unsold)
        here = selector.market
        if known.corpus is not here.dataset.corpus:  # its labels and tokens may be others too
            selector.market = here = Market(known, config, market.pool_of(offers))
        selector.offers = here.renumbered(offers, market)
        result = aggregate(known, config)
        gains = market.selection.gains(here, result)
        yield ReplayStep(spent, bought, result.consensus, gains.errors)
        limits = schedule.limits(step, spent, capacity[market.numbers(here.annotators)])
        if limits is None:
            return
        batch = selector.select(gains, limits)
        if market.settings.batch is not None and not len(batch.cost):
            return
        chosen = market.renumbered(batch.pairs, here)
        unsold = np.delete(unsold, np.searchsorted(unsold, market.keys(chosen)))
        capacity -= sums(chosen.annotator, len(capacity))
        spent, bought = spent + float(batch.cost.sum()), bought + len(batch.cost)


def replay_own(dataset: Dataset, selection: OwnSelection, config: Config) -> Iterator[ReplayStep]:
    """For a task that chooses its own requests. Each answer costs as much as an item."""
    market = Market(dataset, config)
    settings, (item, annotator) = market.settings, dataset.answered()
    if settings.strategy == "paper" or settings.replay.expert is not None:
        cause = f"the task {dataset.task} has no replay with an expert or the paper's strategy"
        raise UsageError(cause, "leave that flag out")
    # Its requests go to anyone, so anonymous answers are on offer too.
    is_slot = np.array([name in dataset.anonymous for name in dataset.annotators], bool)
    price = settings.costs.item or settings.costs.token
    unsold = (market.available[: len(is_slot)] | (is_slot & (not settings.available)))[annotator]
    schedule, bought = _Schedule(settings, price * unsold.sum()), 0
    order = np.random.default_rng(config.run.seed).permutation(len(item))
    if settings.strategy == "even":
        order = order[np.argsort(places(item[order]), kind="stable")]
    for step in count():
        result = aggregate(dataset.keep_answers(~unsold), config)
        yield ReplayStep(price * bought, bought, result.consensus, selection.errors(result))
        if (limits := schedule.limits(step, price * bought, market.capacity)) is None:
            return
        size = int(min(limits.size, round(limits.budget / price, DECIMALS), unsold.sum()))
        if settings.batch is not None and not size:
            return
        chosen = order[unsold[order]][:size]
        if size and settings.strategy == "gain":
            offered = dataset.keep_answers(unsold)
            chosen = np.flatnonzero(unsold)[selection.choose(result, offered, size)]
        unsold[chosen], bought = False, bought + len(chosen)


class _Schedule(NamedTuple):
    """What each step may buy."""

    settings: SelectSettings
    on_offer: float  # the cost of everything

    def limits(self, step: int, spent: float, room: Floats) -> Limits | None:
        """None after the last step."""
        batch, budget, steps = self.settings.batch, self.settings.budget, self.settings.replay.steps
        budget = self.on_offer if budget is None else min(budget, self.on_offer)
        if batch is not None:
            return Limits(batch, budget - spent, room)
        share = ((step + 1) / steps) ** _GROWTH
        return Limits(np.inf, budget * share - spent, room) if step < steps else None
