"""A control's answers as comparisons, whose options are named by the task's own fields."""

from collections.abc import Mapping, Sequence
from typing import Any

from crowdtk.data import records
from crowdtk.data.account import listed
from crowdtk.errors import DataError, Source
from crowdtk.reading.sources.columns import plain
from crowdtk.tasks.comparisons.answer import Comparison
from crowdtk.tasks.comparisons.parsing import OUTCOMES, SIDES, checked_comparison
from crowdtk.text.sides import NO_SIDE, by_sides, side_of
from crowdtk.tools.export.fields import Fields
from crowdtk.tools.export.responses import Given

_NAMES = ("model", "system", "name")  # of a ranked object, which name it better than its id


class Ranking(Comparison):
    """As a tool gives it, before its ids are looked up in the task."""


def ranking(ranks: Sequence[tuple[object, object]], source: Source) -> Ranking:
    """From each id and its rank. One without a rank was left out."""
    tiers: dict[float, list[str]] = {}
    for option, rank in (each for each in ranks if each[1] is not None):
        place = records.number(rank, "a rank", source)
        tiers.setdefault(place, []).append(records.name(option, "an option", source))
    found = Comparison.of_ranking([tiers[place] for place in sorted(tiers)])
    return Ranking(found.options, found.outcome)


def compared(given: Given, task: Fields, missing: Sequence[str], source: Source) -> Given:
    """A ranking, or a single choice that is the winner of the task's pair."""
    try:
        if isinstance(given, Ranking):
            options = tuple(_name_of(each, task) for each in given.options)
            return checked_comparison(Comparison(options, given.outcome)) if options else []
        if not isinstance(given, list) or not given or given[0] in missing:
            return given
        pair, side = _pair(task), side_of(given[0])
        if given[1:] or (side == NO_SIDE and given[0] not in pair):
            cause = f"the winner {listed(given)} is neither {pair[0]!r} nor {pair[1]!r}"
            raise DataError(cause, "name the control with --label-column, or use --missing")
        side = pair.index(given[0]) if given[0] in pair else side
        return checked_comparison(Comparison(pair, OUTCOMES[side]))
    except DataError as error:
        raise DataError(error.cause, error.remedy, source) from None


def _pair(task: Fields) -> tuple[str, ...]:
    """The fields with the usual names, or else the only two that differ in their side."""
    spelled = {plain(name): name for name in task}
    usual = [[spelled[plain(x)] for x in own] for own in SIDES if {*map(plain, own)} <= {*spelled}]
    found = usual[-1:] or [each for each in by_sides(list(task)) if len(each) == 2]
    if len(found) != 1:
        cause = f"no two of the fields {listed(task)} are known to name the options"
        raise DataError(cause, "give each task the fields model_a and model_b")
    return tuple(records.name(task[name], f"the option in {name!r}") for name in found[0])


def _name_of(option: str, task: Fields) -> str:
    """`response_1` is named by `model_1`, and an object in a list by its own model or name."""
    mark = plain(option).removeprefix("response")
    fields: Mapping[str, Any] = {plain(name): each for name, each in task.items()}
    keys = [key for noun in _NAMES for key in (noun + mark, plain(option) + noun)]
    for member in (each for own in task.values() if isinstance(own, list) for each in own):
        if isinstance(member, dict) and str(member.get("id")) == option:
            fields, keys = member, list(_NAMES)
    return next((records.name(fields[key], "an option") for key in keys if fields.get(key)), option)
