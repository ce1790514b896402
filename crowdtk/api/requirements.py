"""`--require`: conditions on the figures in a command's JSON, so that a script can gate on them."""

import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from crowdtk.api.records import Record
from crowdtk.errors import UsageError, suggest

Require = str | Sequence[str]

_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_FORM = re.compile(r"\s*(.*\S)\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(%?)\s*")


class Requirement(NamedTuple):
    text: str
    path: str
    comparison: str
    bound: float

    def is_met_by(self, numbers: Sequence[float | None]) -> bool:
        compare = _COMPARISONS[self.comparison]
        return all(each is not None and compare(each, self.bound) for each in numbers)


def parse(require: Require) -> list[Requirement]:
    """Call it before the work, so that a mistyped condition costs no time."""
    requirements = []
    for text in map(str, [require] if isinstance(require, str) else require):
        if not (match := _FORM.fullmatch(text)):
            remedy = "write it like 'f1>=0.9', in quotes, with >=, >, <= or <"
            raise UsageError(f"--require {text!r} is not a condition", remedy)
        path, comparison, number, percent = match.groups()
        bound = float(number) / (100 if percent else 1)
        requirements.append(Requirement(text.strip(), path, comparison, bound))
    return requirements


def checked(requirements: Sequence[Requirement], content: Record) -> Record:
    """The field `requirements`, which says whether the content meets each. Without any, no field.

    A path that does not begin with `questions` must hold for every question that has it.
    """
    verdicts = []
    for each in requirements:
        places = [content, *content.get("questions", ())]
        found = [(place, trail) for place in places for trail in _trails(place, each.path)]
        if not found:
            raise _names_nothing(each, places)
        for place, trail in found:
            question = {} if place is content else {"question": place["question"]}
            verdicts.append({"requirement": each.text, **question, **_verdict(each, trail)})
    return {"requirements": verdicts} if verdicts else {}


def _members(node: Any) -> dict[str, Any]:
    """A list's entries go by their position, and its objects also by the name that opens them."""
    if not isinstance(node, list):
        return dict(node) if isinstance(node, Mapping) else {}
    firsts = [next(iter(x.values()), None) if isinstance(x, Mapping) else None for x in node]
    named = {name: each for name, each in zip(firsts, node, strict=True) if isinstance(name, str)}
    return {str(at): each for at, each in enumerate(node)} | named


def _steps(node: Any, path: str) -> Iterator[tuple[str, Any]]:
    """The members with which the path can begin. A name may itself hold dots."""
    return ((key, x) for key, x in _members(node).items() if f"{path}.".startswith(f"{key}."))


def _trails(node: Any, path: str) -> Iterator[list[tuple[Any, str]]]:
    """Each way along the path: the containers that it passes, and the key taken in each."""
    for key, member in _steps(node, path):
        if key == path:
            yield [(node, key)]
        else:
            yield from ([(node, key), *rest] for rest in _trails(member, path[len(key) + 1 :]))


def _verdict(requirement: Requirement, trail: Sequence[tuple[Any, str]]) -> Record:
    figure = _figure(requirement, trail)
    value, interval = figure["value"], figure.get("interval")
    if "interval" in figure and interval is None:  # too little is known to state one
        return {"met": False, "value": value, "interval": None, "why": "it is not known"}
    verdict = {"met": requirement.is_met_by([value, *(interval or ())]), "value": value}
    verdict["interval"] = interval
    if any(_members(node).get("random") is False for node, _ in trail):
        return verdict | {"met": False, "why": "the sample does not look random"}
    return verdict | ({"why": "it is not known"} if value is None else {})


def _figure(requirement: Requirement, trail: Sequence[tuple[Any, str]]) -> Mapping[str, Any]:
    """The `value` at the end of the trail, and its `interval` wherever the JSON states that."""
    parent, key = _members(trail[-1][0]), trail[-1][1]
    found = parent[key]
    if isinstance(found, Mapping) and "value" in found:
        return found
    if not isinstance(found, int | float | None):
        cause = f"--require {requirement.text!r}: {requirement.path} is not a number"
        inside = ", ".join(list(_members(found))[:12])
        raise UsageError(cause, f"add one of: {inside}" if inside else "name a figure")
    if f"{key}_interval" in parent:
        return {"value": found, "interval": parent[f"{key}_interval"]}
    for depth, (node, _) in enumerate(trail):
        rest = ".".join(step for _, step in trail[depth:])
        for way in _trails(node, f"intervals.{rest}"):
            return {"value": found, "interval": way[-1][0][way[-1][1]]}
    return {"value": found}


def _names_nothing(requirement: Requirement, places: Sequence[Record]) -> UsageError:
    """Says where the path leaves the JSON, and what stands there."""

    def furthest(node: Any, path: str) -> tuple[str, Any]:
        deeper = [furthest(member, path[len(key) + 1 :]) for key, member in _steps(node, path)]
        return min([(path, node), *deeper], key=lambda each: len(each[0]))

    ends = [furthest(place, requirement.path) for place in reversed(places)]
    rest, node = min(ends, key=lambda each: len(each[0]))
    where = requirement.path.removesuffix(rest).rstrip(".") or "the JSON"
    cause = f"--require {requirement.text!r} names nothing: {where} has no {rest!r}"
    return UsageError(cause, suggest(rest.partition(".")[0], _members(node)))
