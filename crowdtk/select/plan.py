"""One batch as a project manager sees it: the requests, the outlook, and what to know."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from crowdtk.data.account import listed
from crowdtk.data.consensus import DECIMALS
from crowdtk.data.dataset import Dataset
from crowdtk.errors import counted
from crowdtk.pipeline import Aggregation
from crowdtk.select.batch import Limits
from crowdtk.select.gains import Gains
from crowdtk.select.kinds import unused_answers
from crowdtk.select.queries import ANYONE, Queries
from crowdtk.select.requests import Request, requests
from crowdtk.select.selector import Batch, Selector
from crowdtk.tasks import CHOICES, RATINGS


@dataclass(frozen=True)
class Plan:
    requests: list[Request]
    cost: float
    unit: str  # what an error is: a wrong label, choice, tag or span, or a point on a scale
    errors: float  # expected in the consensus as it is
    removed: float  # of those, by the answers to the requests
    notes: tuple[str, ...]

    def summary(self) -> str:
        now = f"about {_rough(self.errors)} {self.unit}s are wrong or missing"
        if self.unit == "point":
            now = f"the ratings are about {_rough(self.errors)} points from the truth in all"
        if not self.requests:
            return now
        batch = f"{counted(len(self.requests), 'request')} costing {self.cost:,.10g}"
        return f"{now}; {batch} should put {_rough(self.removed)} right"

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
    queries, consensus = selector.queries, result.consensus
    gains, limits = Gains(queries, result), limits or selector.limits()
    batch = selector.select(gains, limits)
    removed = min(max(float(batch.gain.sum()), 0.0), gains.errors)
    return Plan(
        requests(batch, queries, consensus),
        round(float(batch.cost.sum()), DECIMALS),
        _unit(consensus.dataset),
        round(gains.errors, DECIMALS),
        round(removed, DECIMALS),
        tuple(_notes(queries, batch, limits)),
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
        room = capacity - [asked[name] for name in selector.queries.annotators]
        left = size - asked.total(), budget - sum(each.cost for each in plans)
        size, budget = (each / (len(questions) - position) for each in left)
        plans.append(plan(selector, result, Limits(np.ceil(size), budget, room)))
    return plans


def in_turn(plans: Sequence[Plan]) -> list[Request]:
    """The best request of each question, then the next best. Their gains cannot be compared."""
    rounds = zip_longest(*(each.requests for each in plans))
    return [request for each in rounds for request in each if request is not None]


def _unit(dataset: Dataset) -> str:
    if dataset.task is RATINGS:
        return "point"
    if dataset.task.is_sequence:
        return "span" if dataset.layers[0].labels.has_spans else "tag"
    return "choice" if dataset.task is CHOICES else "label"


def _rough(number: float) -> str:
    return f"{number:,.0f}" if number >= 20 else f"{number:.1f}"


def _notes(queries: Queries, batch: Batch, limits: Limits) -> Iterator[str]:
    settings, known = queries.settings, queries.dataset.annotators
    yield from queries.pool.notes if queries.pool else ()
    if not known and queries.annotators == (ANYONE,):
        yield f"no annotator is known, so requests go to {ANYONE!r}; name some with --annotator"
    elif ANYONE in queries.annotators[len(known) :] and queries.dataset.anonymous:
        yield f"votes are anonymous, so requests go to {ANYONE!r}; name people with --annotator"
    if not queries.dataset.label_names:
        yield "no label is known, so tasks offer none; name them with --set 'input.labels=[a, b]'"
    if "" in queries.dataset.label_names:
        yield (
            "the spans have no type, and annotation tools need one; name it here and when the "
            """answers come back, with --set 'input.rename={"": NAME}'"""
        )
    explained = {*queries.config.run.trust, ANYONE}
    new = [name for name in queries.annotators[len(known) :] if name not in explained]
    if known and new:
        yield f"no answers yet from {listed(new, 5)}: taken to be as good as the crowd"
    yield from unused_answers(queries.config, queries.kinds)
    to_experts = queries.trusted[batch.pairs.annotator]
    has_choice = (~queries.trusted & (queries.capacity > 0)).any()
    if to_experts.any() and has_choice and not settings.annotators and settings.capacity is None:
        yield "an expert costs no more than the crowd; set select.annotators.NAME.rate"
    if not len(batch.cost) and limits.size:
        yield (
            "nothing to ask: each allowed question is answered, or over the budget or capacity; "
            "--annotator and --trust can name someone new"
        )
    elif settings.budget is None and settings.batch and len(batch.cost) < limits.size:
        yield f"only {counted(len(batch.cost), 'question')} can be asked"
