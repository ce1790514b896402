"""Annotators and prices for the requests that a task chooses itself."""

import numpy as np

from crowdtk.data.consensus import DECIMALS
from crowdtk.errors import UsageError
from crowdtk.models.queries import ANYONE
from crowdtk.pipeline import Aggregation
from crowdtk.select.batch import Limits
from crowdtk.select.market import Market
from crowdtk.tasks.interface.selection import OwnSelection, Request

_MOST_REQUESTS = 1_000_000  # since such a question can be asked again, only a limit ends a batch


def check_own(market: Market) -> None:
    settings, task = market.settings, market.dataset.task
    given = {
        "--pool": market.pool,
        "--item": settings.items,
        "--strategy": settings.strategy != "gain",
    }
    for flag in filter(given.get, given):
        raise UsageError(f"{flag} does not apply to the task {task}", "leave it out")


def own_requests(
    selection: OwnSelection, market: Market, result: Aggregation, limits: Limits
) -> list[Request]:
    """They go to anyone, or in turn to the annotators if the settings name or limit them."""
    settings, price = market.settings, market.settings.costs.item or market.settings.costs.token
    names, cost, room = market.annotators, price * market.rate, limits.capacity
    if not settings.available and not settings.annotators and settings.capacity is None:
        names, cost, room = (ANYONE,), np.array([price]), np.array([np.inf])
    most = min(limits.size, limits.budget / cost.min() + 1, room.sum(), _MOST_REQUESTS)
    who, turns, size = np.flatnonzero(room >= 1), list[int](), int(most)
    while len(turns) < size:
        turns += who.tolist()
        room = room - 1
        who = who[room[who] >= 1]
    dealt = np.array(turns[:size], np.int64)
    dealt = dealt[limits.affords(np.cumsum(cost[dealt]))]
    question = {} if market.dataset.question is None else {"question": market.dataset.question}
    chosen = selection.requests(result, len(dealt), market.config) if len(dealt) else []
    return [
        request | question | {"annotator": names[at], "cost": round(float(cost[at]), DECIMALS)}
        for request, at in zip(chosen, dealt.tolist(), strict=False)
    ]
