"""From a consensus to the next batch of queries."""

from dataclasses import dataclass

import numpy as np

from crowdtk.config import Config
from crowdtk.models.queries import Candidates
from crowdtk.numeric.arrays import Floats
from crowdtk.select.batch import Evenly, Limits, Priority, choose
from crowdtk.select.hashing import scrambled
from crowdtk.select.market import Market
from crowdtk.select.mentions import mention_gains
from crowdtk.select.own_requests import check_own
from crowdtk.select.priorities import GainPriority
from crowdtk.select.settings import DEFAULT_BATCH, SelectSettings, Strategy
from crowdtk.tasks.interface.selection import Gains, OwnSelection

MAX_CANDIDATES = 2_000_000
_MAX_CELLS = 100_000_000  # candidates x their doubtful sites x labels
_LEAST_ANNOTATORS = 20  # on a shortlist
_PAPER_ROUND = 10  # requests
_SPARE = 2  # a shortlist has room for this many batches


@dataclass(frozen=True, eq=False)
class Batch:
    """Requests, best first."""

    pairs: Candidates
    gain: Floats
    cost: Floats


class Selector:
    """Chooses a batch for one data set. It refuses a bad request before anything is fitted."""

    def __init__(self, market: Market, config: Config | None = None) -> None:
        """`config` may differ from the market's in its seed and strategy."""
        self.market, config = market, config or market.config
        self.strategy = config.section(SelectSettings).strategy
        if isinstance(market.dataset.task.selection, OwnSelection):
            check_own(market)
        elif self.strategy == "paper":
            market.selection.check_paper(config)
        self.offers = market.pool and market.allowed(market.pairs(market.pool))
        self._rng = np.random.default_rng(config.run.seed)
        self._salt = self._rng.integers(1 << 63, dtype=np.uint64)

    def limits(self) -> Limits:
        """Those of the settings."""
        settings = self.market.settings
        size = settings.batch or (DEFAULT_BATCH if settings.budget is None else np.inf)
        budget = np.inf if settings.budget is None else settings.budget
        return Limits(size, budget, self.market.capacity)

    def select(self, gains: Gains, limits: Limits) -> Batch:
        """The next batch by the strategy of the settings."""
        market, strategy = self.market, self.strategy
        pairs = self._candidates(gains, limits)
        if not len(pairs.query):
            return Batch(pairs, np.zeros(0), np.zeros(0))
        if strategy == "paper":
            return self._as_in_the_paper(gains, pairs, limits)
        cost, jitter = market.cost(pairs), self._jitter(pairs)
        if strategy == "gain":
            priority = GainPriority(market, gains, pairs, limits, jitter)
            rows = choose(priority, pairs.annotator, cost, limits)
            gain: Floats = priority.taken[rows]
            best_first = np.argsort(-gain / cost[rows], kind="stable")
            return Batch(pairs.where(rows[best_first]), gain[best_first], cost[rows[best_first]])
        order = (
            Priority(jitter) if strategy == "random" else Evenly(pairs.query, gains.answers, jitter)
        )
        rows = choose(order, pairs.annotator, cost, limits)
        pairs, mentions = pairs.where(rows), mention_gains(gains)
        gain = gains.direct(pairs) + (0 if mentions is None else mentions.of(pairs))
        return Batch(pairs, gain, cost[rows])

    def _as_in_the_paper(self, gains: Gains, pairs: Candidates, limits: Limits) -> Batch:
        market, cost = self.market, self.market.cost(pairs)
        wanted = max(min(limits.size, limits.budget / float(cost.mean())), _PAPER_ROUND)
        size = min(wanted / _PAPER_ROUND * market.settings.paper.candidates, len(cost))
        drawn = self._rng.permutation(len(cost))[: int(size)]
        pairs = pairs.where(np.argsort(self._jitter(pairs))[drawn])
        paper, cost = market.settings.paper, market.cost(pairs)
        gain = gains.sampled(pairs, paper.samples, paper.iterations, self._rng)
        rank = np.argsort(np.argsort(gain - cost, kind="stable")).astype(np.float64)
        rows = choose(Priority(rank), pairs.annotator, cost, limits)
        return Batch(pairs.where(rows), gain[rows], cost[rows])

    def _jitter(self, pairs: Candidates) -> Floats:
        """A number from 0 to 1 for each pair, fixed by its names and the seed."""
        query, annotator = self.market.name_hashes
        codes = scrambled(query + self._salt)[pairs.query] + annotator[pairs.annotator]
        return (scrambled(codes) >> np.uint64(11)) / 2.0**53

    def _candidates(self, gains: Gains, limits: Limits) -> Candidates:
        """The pairs that are allowed, affordable and not yet answered."""
        market = self.market
        pairs = self.offers or self._all_pairs(gains, limits)
        keep = ~np.isin(market.keys(pairs), market.keys(gains.answered))
        keep &= (limits.capacity[pairs.annotator] >= 1) & limits.affords(market.cost(pairs))
        return pairs.where(keep)

    def _all_pairs(self, gains: Gains, limits: Limits) -> Candidates:
        """Every query for every annotator or, past MAX_CANDIDATES, the most promising."""
        market = self.market
        asked, who = np.flatnonzero(market.askable), np.flatnonzero(limits.capacity >= 1)
        most = min(MAX_CANDIDATES, _MAX_CELLS // gains.cells_per_item)
        if len(asked) * len(who) > most:
            query_merit, annotator_merit = _merits(self.strategy, market, gains)
            query_jitter, annotator_jitter = (scrambled(e + self._salt) for e in market.name_hashes)
            asked = asked[np.lexsort((query_jitter[asked], -query_merit[asked]))]
            who = who[np.lexsort((annotator_jitter[who], -annotator_merit[who]))]
            cheapest = float(market.price[asked].min() * market.rate[who].min())
            wanted = _SPARE * int(min(limits.size, limits.budget / cheapest, len(asked)))
            needed = int(np.searchsorted(np.cumsum(limits.capacity[who]), wanted)) + 1
            who = who[: max(most // len(asked), needed, _LEAST_ANNOTATORS)]
            asked = asked[: max(most // len(who), wanted)]
        return Candidates(np.repeat(asked, len(who)), np.tile(who, len(asked)))


def _merits(strategy: Strategy, market: Market, gains: Gains) -> tuple[Floats, Floats]:
    """What earns each query, and each annotator, a place on the strategy's shortlist."""
    if strategy == "gain":
        stakes = gains.stakes + (0 if gains.shared is None else gains.shared.sum(axis=1))
        return stakes / market.price, gains.skill / market.rate
    evenly = strategy == "even"
    return -gains.answers * evenly, np.zeros(len(market.annotators))
