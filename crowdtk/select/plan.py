"""One batch as a project manager sees it: the requests, the outlook, and what to know."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from crowdtk.data.account import listed
from crowdtk.data.consensus import DECIMALS
from crowdtk.errors import counted
from crowdtk.models.queries import ANYONE
from crowdtk.pipeline import Aggregation
from crowdtk.select.batch import Limits
from crowdtk.select.kinds import unused_answers
from crowdtk.select.market import Market
from crowdtk.select.own_requests import own_requests
from crowdtk.select.requests import requests
from crowdtk.select.selector import Batch, Selector
from crowdtk.tasks.interface.selection import OwnSelection, Request


@dataclass(frozen=True)
class Plan:
    requests: list[Request]
    cost: float
    unit: str  # what an error is: a wrong label, choice, tag or span, or a point on a scale
    errors: float  # expected in the consensus as it is
    state: str  # a clause that says so
    removed: float  # of those, by the answers to the requests
    notes: tuple[str, ...]

    def summary(self) -> str:
        if not self.requests:
            return self.state
        batch = f"{counted(len(self.requests), 'request')} costing {self.cost:,.10g}"
        return f"{self.state}; {batch} should put {_rough(self.removed)} right"

    def outlook(self) -> dict[str, Any]:
        asked = Counter(each["annotator"] for each in self.requests)
        return {
            "requests": len(self.requests),
            "cost": self.cost,
            "unit": self.unit,
            "expected_errors": self.errors,
            "expected_gain": self.removed,
            "requests_by_annotator": dict(sorted(asked.items())),
            "notes": self.notes,
        }


def plan(selector: Selector, result: Aggregation, limits: Limits | None = None) -> Plan:
    """The next batch, within `limits` or else those that the settings give."""
    market, selection = selector.market, selector.market.dataset.task.selection
    limits = limits or selector.limits()
    if isinstance(selection, OwnSelection):
        errors, notes = selection.errors(result), list[str]()
        asked = own_requests(selection, market, result, limits)
    else:
        gains = market.selection.gains(market, result)
        batch = selector.select(gains, limits)
        errors, notes = gains.errors, list(_notes(market, batch, limits))
        asked = requests(batch, market, gains)
    removed = min(max(sum(each["gain"] for each in asked), 0.0), errors)
    return Plan(
        asked,
        round(sum(each["cost"] for each in asked), DECIMALS),
        selection.unit(market.dataset),
        round(errors, DECIMALS),
        selection.state(_rough(errors), market.dataset),
        round(removed, DECIMALS),
        tuple(notes),
    )


def plan_together(selectors: Sequence[Selector], results: Sequence[Aggregation]) -> list[Plan]:
    """A plan for each question. What one cannot use of its share goes to the others."""
    pairs = list(zip(selectors, results, strict=True))
    plans = _in_equal_shares(pairs)
    size, budget, _ = selectors[0].limits()
    is_used_up = sum(len(each.requests) for each in plans) >= size
    is_used_up |= sum(each.cost for each in plans) >= budget
    order = sorted(range(len(plans)), key=lambda at: plans[at].cost)
    if is_used_up or order == sorted(order):
        return plans
    again = dict(zip(order, _in_equal_shares([pairs[at] for at in order]), strict=True))
    return [again[at] for at in range(len(plans))]


def _in_equal_shares(questions: Sequence[tuple[Selector, Aggregation]]) -> list[Plan]:
    """Each question gets an equal share of what the earlier ones have left."""
    plans: list[Plan] = []
    for position, (selector, result) in enumerate(questions):
        size, budget, capacity = selector.limits()
        asked = Counter(request["annotator"] for each in plans for request in each.requests)
        room = capacity - [asked[name] for name in selector.market.annotators]
        left = size - asked.total(), budget - sum(each.cost for each in plans)
        size, budget = (each / (len(questions) - position) for each in left)
        plans.append(plan(selector, result, Limits(np.ceil(size), budget, room)))
    return plans


def in_turn(plans: Sequence[Plan]) -> list[Request]:
    """The best request of each question, then the next best. Their gains cannot be compared."""
    rounds = zip_longest(*(each.requests for each in plans))
    return [request for each in rounds for request in each if request is not None]


def _rough(number: float) -> str:
    return f"{number:,.{0 if number >= 20 else 1 if number >= 0.1 else 2}f}"


def _notes(market: Market, batch: Batch, limits: Limits) -> Iterator[str]:
    settings, known = market.settings, market.dataset.annotators
    yield from market.pool.notes if market.pool else ()
    if not known and market.annotators == (ANYONE,):
        yield f"no annotator is known, so requests go to {ANYONE!r}; name some with --annotator"
    elif ANYONE in market.annotators[len(known) :] and market.dataset.anonymous:
        yield f"votes are anonymous, so requests go to {ANYONE!r}; name people with --annotator"
    if not market.dataset.label_names:
        yield "no label is known, so tasks offer none; name them with --set 'input.labels=[a, b]'"
    if "" in market.dataset.label_names:
        yield (
            "the spans have no type, and annotation tools need one; name it here and when the "
            """answers come back, with --set 'input.rename={"": NAME}'"""
        )
    explained = {*market.config.run.trust, ANYONE}
    new = [name for name in market.annotators[len(known) :] if name not in explained]
    if known and new:
        yield f"no answers yet from {listed(new, 5)}: taken to be as good as the crowd"
    yield from unused_answers(market.config, market.kinds)
    to_experts = market.trusted[batch.pairs.annotator]
    has_choice = (~market.trusted & (market.capacity > 0)).any()
    if to_experts.any() and has_choice and not settings.annotators and settings.capacity is None:
        yield "an expert costs no more than the crowd; set select.annotators.NAME.rate"
    if not len(batch.cost) and limits.size:
        yield (
            "nothing to ask: each allowed question is answered, or over the budget or capacity; "
            "--annotator and --trust can name someone new"
        )
    elif settings.budget is None and settings.batch and len(batch.cost) < limits.size:
        yield f"only {counted(len(batch.cost), 'question')} can be asked"
