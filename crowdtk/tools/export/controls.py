"""The controls of an export, each of which asks one question, and which of them to read."""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from crowdtk.data.account import listed
from crowdtk.data.name_patterns import matching
from crowdtk.errors import Source, suggest
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout.asking import AmbiguousLayoutError, Pins
from crowdtk.reading.sources.columns import UnclearColumnsError, plain
from crowdtk.tasks import Task
from crowdtk.tools.export.responses import Given

_REMARKS = re.compile(r".*(comments?|feedback|remarks?|notes?|explanation|freeresponse)\d*")
_ENOUGH_TO_JUDGE = 5  # filled answers


class ControlOrder(IntEnum):
    """Unless a flag names controls, the first in this order is read."""

    MAIN = 0
    SIDE = 1  # such as a rating of the annotator's confidence, beside the labels
    UNLIKELY = 2  # free text, a hidden field, or one that nobody filled in
    OTHER = 3  # a field that is no answer, unless the user says so


class Control(NamedTuple):
    name: str
    value: Callable[[Any, Source], Given]  # from what a submission holds for it, or from None
    priority: ControlOrder = ControlOrder.MAIN
    task: Task | None = None  # where the export tells
    texts: Sequence[str] = ()  # the fields that it is known to be about


def priority_of(name: str, values: Iterable[object]) -> ControlOrder:
    """Free text is told by its name, or by sentences that hardly repeat."""
    filled = [each.strip() for each in values if isinstance(each, str) and each.strip("{} ")]
    distinct, spaced = set(filled), sum(" " in each for each in filled)
    is_prose = len(distinct) > 0.8 * len(filled) and 2 * spaced > len(filled) >= _ENOUGH_TO_JUDGE
    is_remark = _REMARKS.fullmatch(plain(name)) and 2 * len(distinct) > len(filled)
    return ControlOrder.UNLIKELY if is_prose or is_remark else ControlOrder.MAIN


def spelled(given: str, names: Sequence[str], prefixes: Sequence[str] = ()) -> str | None:
    """The name that a user means, who may type one of `prefixes` before it."""
    if given in names:
        return given
    spellings = {plain(start + name): name for start in (*prefixes, "") for name in names}
    # `sentiment.label` is the column of the question `sentiment`.
    keys = (plain(spelling) for spelling in (given, given.rpartition(".")[0]) if spelling)
    return next((spellings[key] for key in keys if key in spellings), None)


def unknown(flag: str, given: str, names: Iterable[str], source: Source) -> UnclearColumnsError:
    cause = f"{flag} {given!r} names no field that can be used"
    return UnclearColumnsError(cause, suggest(given, names), source)


def questions_among(
    controls: Sequence[Control], collector: Collector, source: Source, prefixes: Sequence[str]
) -> list[Control]:
    """The controls that `--questions` names, or that are questions of a model or other input."""
    by_name = {each.name: each for each in controls}
    usable = [each.name for each in controls if each.priority <= ControlOrder.SIDE]
    is_chosen = collector.settings.questions or collector.settings.label_column
    known = collector.wanted or (() if is_chosen else collector.questions)
    found = [name for name in known if name in by_name]
    missing = []
    for pattern in collector.settings.questions:
        if "*" in pattern:
            found += matching(pattern, usable)
        elif name := spelled(pattern, list(by_name), prefixes):
            found.append(name)
        else:
            missing.append(pattern)
    for pattern in missing if found else ():
        collector.account.warn(str(unknown("--questions", pattern, by_name, source)))
    return [by_name[name] for name in dict.fromkeys(found)]


def likeliest(controls: Sequence[Control], task: str, source: Source) -> list[Control]:
    """The only control of the first priority, among those that fit `--task`; or none at all."""
    candidates = [each for each in controls if each.priority < ControlOrder.OTHER]
    candidates = [each for each in candidates if str(each.task) == task] or candidates
    best = min((each.priority for each in candidates), default=None)
    candidates = [each for each in candidates if each.priority == best]
    if len(candidates) > 1:
        names = [each.name for each in candidates]
        readings: list[tuple[str, Pins]] = [("each is a question", {"questions": ["*"]})]
        readings += [(f"only {name!r}", {"label_column": name}) for name in names[:3]]
        cause = f"several fields could be the answer: {listed(names, 40)}"
        raise AmbiguousLayoutError.among(cause, readings, source)
    return candidates


def why_unread(controls: Sequence[Control], chosen: Sequence[Control]) -> dict[str, str]:
    """For the summary, each control that was not chosen."""
    return {
        each.name: "free text, hidden or empty"
        if each.priority is ControlOrder.UNLIKELY
        else "see --questions"
        for each in controls
        if each.priority < ControlOrder.OTHER and each not in chosen
    }
