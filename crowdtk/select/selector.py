"""From a consensus to the next batch of queries."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdtk.config import Config
from crowdtk.data.dataset import Dataset
from crowdtk.models.queries import Candidates, Pool
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.select.batch import Evenly, Limits, Priority, choose
from crowdtk.select.duplicates import duplicate_groups
from crowdtk.select.hashing import scrambled
from crowdtk.select.market import Market
from crowdtk.select.mentions import MentionGains
from crowdtk.select.own_requests import check_own
from crowdtk.select.priorities import GainPriority
from crowdtk.select.settings import DEFAULT_BATCH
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

    def __init__(
        self,
        dataset: Dataset,
        config: Config,
        pool: Pool | None = None,
        rng: np.random.Generator | None = None,
    ) -> None:
        self.market = Market(dataset, config, pool)
        if isinstance(dataset.task.selection, OwnSelection):
            check_own(self.market)
        elif self.market.settings.strategy == "paper":
            self.market.selection.check_paper(config)
        self._allowed = pool and self.market.allowed(self.market.pairs(pool))
        self._rng = rng or np.random.default_rng(config.run.seed)
        self._salt = self._rng.integers(1 << 63, dtype=np.uint64)

    def limits(self) -> Limits:
        """Those of the settings."""
        settings = self.market.settings
        size = settings.batch or (DEFAULT_BATCH if settings.budget is None else np.inf)
        budget = np.inf if settings.budget is None else settings.budget
        return Limits(size, budget, self.market.capacity)

    def select(self, gains: Gains, limits: Limits) -> Batch:
        """The next batch by the strategy of the settings."""
        market, strategy = self.market, self.market.settings.strategy
        pairs = self._candidates(gains, limits)
        if not len(pairs.query):
            return Batch(pairs, np.zeros(0), np.zeros(0))
        if strategy == "paper":
            return self._as_in_the_paper(gains, pairs, limits)
        cost, jitter = market.cost(pairs), self._jitter(pairs)
        if strategy == "gain":
            priority = GainPriority(market, gains, pairs, self._groups, jitter)
            rows = choose(priority, pairs.annotator, cost, limits)
            gain = np.array(priority.taken)
            best_first = np.argsort(-gain / cost[rows], kind="stable")
            return Batch(pairs.where(rows[best_first]), gain[best_first], cost[rows[best_first]])
        order = (
            Priority(jitter) if strategy == "random" else Evenly(pairs.query, gains.answers, jitter)
        )
        rows = choose(order, pairs.annotator, cost, limits)
        pairs = pairs.where(rows)
        return Batch(pairs, gains.direct(pairs) + MentionGains(gains).of(pairs), cost[rows])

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

    @cached_property
    def _groups(self) -> Ints:
        market = self.market
        others = np.arange(market.n_items, len(market))
        return np.concatenate([duplicate_groups(market.words), others])

    def _jitter(self, pairs: Candidates) -> Floats:
        """A number from 0 to 1 for each pair, fixed by its names and the seed."""
        query, annotator = self.market.name_hashes
        codes = scrambled(query + self._salt)[pairs.query] + annotator[pairs.annotator]
        return (scrambled(codes) >> np.uint64(11)) / 2.0**53

    def _candidates(self, gains: Gains, limits: Limits) -> Candidates:
        """The pairs that are allowed, affordable and not yet answered."""
        market = self.market
        pairs = self._allowed or self._all_pairs(gains, limits)
        keep = ~np.isin(market.keys(pairs), market.keys(gains.answered))
        keep &= (limits.capacity[pairs.annotator] >= 1) & limits.affords(market.cost(pairs))
        return pairs.where(keep)

    def _all_pairs(self, gains: Gains, limits: Limits) -> Candidates:
        """Every query for every annotator or, past MAX_CANDIDATES, the most promising."""
        market = self.market
        asked, who = np.flatnonzero(market.askable), np.flatnonzero(limits.capacity >= 1)
        most = min(MAX_CANDIDATES, _MAX_CELLS // gains.cells_per_item)
        if len(asked) * len(who) > most:
            query_merit, annotator_merit = _merits(market, gains)
            query_jitter, annotator_jitter = (scrambled(e + self._salt) for e in market.name_hashes)
            asked = asked[np.lexsort((query_jitter[asked], -query_merit[asked]))]
            who = who[np.lexsort((annotator_jitter[who], -annotator_merit[who]))]
            cheapest = float(market.price[asked].min() * market.rate[who].min())
            wanted = _SPARE * int(min(limits.size, limits.budget / cheapest, len(asked)))
            needed = int(np.searchsorted(np.cumsum(limits.capacity[who]), wanted)) + 1
            who = who[: max(most // len(asked), needed, _LEAST_ANNOTATORS)]
            asked = asked[: max(most // len(who), wanted)]
        return Candidates(np.repeat(asked, len(who)), np.tile(who, len(asked)))


def _merits(market: Market, gains: Gains) -> tuple[Floats, Floats]:
    """What earns each query, and each annotator, a place on the strategy's shortlist."""
    if market.settings.strategy == "gain":
        stakes = gains.stakes + MentionGains(gains).reach
        return stakes / market.price, gains.skill / market.rate
    evenly = market.settings.strategy == "even"
    return -gains.answers * evenly, np.zeros(len(market.annotators))
