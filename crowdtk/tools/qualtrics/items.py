"""Which of a survey's questions are the items, and which are about the respondent."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from crowdtk.data.name_patterns import matching
from crowdtk.errors import DataError, Source
from crowdtk.reading.layout.asking import AmbiguousLayoutError, Pins
from crowdtk.reading.settings import InputSettings
from crowdtk.tools.export.controls import spelled, unknown
from crowdtk.tools.qualtrics.header import SurveyQuestion

_REPEATED = re.compile(r"(?P<round>\d+)_(?P<looped>.+)|(?P<matrix>.+)_(?P<row>\d+)")
_INSTRUCTION = re.compile(r".+?[.?:\n](?=\s*\S)| - ")
_NUMBER = re.compile(r"-?[\d.,]+")
_MAX_OFFERED = 4

_Series = list[SurveyQuestion]  # one question, put about several items


def choose_items(
    asked: Sequence[SurveyQuestion],
    labels: Mapping[str, set[str]],
    settings: InputSettings,
    source: Source,
) -> dict[str | None, dict[str, SurveyQuestion]]:
    """For each question to read, the column of each item. `labels` has what each was answered."""
    if settings.questions:
        return _by_question(asked, settings.questions, source)
    if named := settings.wide_columns or tuple(filter(None, [settings.label_column])):
        items = [each for pattern in named for each in _named(asked, pattern, source)]
    else:
        closed = [each for each in asked if not each.is_typed and labels[each.name]]
        closed = [each for each in closed if each.name != settings.annotator_column]
        items = _only_series(closed, labels, source)
    return {None: {each.name: each for each in items}}


def _named(asked: Sequence[SurveyQuestion], pattern: str, source: Source) -> _Series:
    by_name = {each.name: each for each in asked}
    found = matching(pattern, by_name) if "*" in pattern else [spelled(pattern, list(by_name))]
    if not any(found):
        raise unknown("--wide-columns", pattern, by_name, source)
    return [by_name[name] for name in found if name]


def _by_question(
    asked: Sequence[SurveyQuestion], patterns: Sequence[str], source: Source
) -> dict[str | None, dict[str, SurveyQuestion]]:
    """`3_Q5` is the question Q5 in round 3 of a loop, and `Q5_3` is row 3 of the matrix Q5."""
    found: dict[str, dict[str, SurveyQuestion]] = defaultdict(dict)
    for each in asked:
        if (match := _REPEATED.fullmatch(each.name)) and not each.is_typed:
            text = each.text.partition(" - ")[0 if match["round"] else 2]
            item = match["round"] or match["row"]
            found[match["looped"] or match["matrix"]][item] = each._replace(text=text)
    if not (names := [name for pattern in patterns for name in matching(pattern, found)]):
        raise unknown("--questions", patterns[0], found, source)
    return {name: found[name] for name in names}


def _only_series(asked: _Series, labels: Mapping[str, set[str]], source: Source) -> _Series:
    """Names and wordings find the series. The answers can only show that there is a rival."""
    if not asked:
        remedy = "name the columns of the items with --wide-columns"
        raise DataError("no question of this survey has an answer but free text", remedy, source)
    series, lone = _series(asked)
    first, *others = series or [lone]
    alike, used = _sharing_labels(first, labels), _used(first, labels)
    rivals = [each for each in lone if series and labels[each.name] <= used]
    # Items on which everyone agrees may well have a label that no other item has.
    is_one_scale = len(alike[-1]) > 1 and sum(len(_used(each, labels)) > 1 for each in alike) < 2
    if not others and not rivals and (len(alike) == 1 or is_one_scale):
        return first
    readings: list[tuple[str, Pins]] = []
    if others and all(_repeated_name(each[0]) for each in series):
        readings.append(("each loop or matrix is a question", {"questions": ["*"]}))
    parts = [each for each in (*alike, first, *others) if len(each) > 1][
        : _MAX_OFFERED - 1 - len(readings)
    ]
    for items in {tuple(each.name for each in part): None for part in (*parts, asked)}:
        meaning = f"the items are the {len(items)} columns from {items[0]} to {items[-1]}"
        readings.append((meaning, {"wide_columns": _shortly(items, asked)}))
    raise AmbiguousLayoutError.among("several sets of columns could be the items", readings, source)


def _series(asked: _Series) -> tuple[list[_Series], _Series]:
    """The questions that go together, the most first, and those that stand alone."""
    keys: list[Callable[[SurveyQuestion], object]] = [
        _repeated_name,
        lambda each: (match := _INSTRUCTION.match(each.text)) and match[0],
        lambda each: re.sub(r"\d+", "0", each.name),
    ]
    series: list[_Series] = []
    for key in keys:
        groups = defaultdict(list)
        for each in asked:
            groups[key(each)].append(each)
        series += [group for shared, group in groups.items() if shared and len(group) > 1]
        taken = {each.name for group in series for each in group}
        asked = [each for each in asked if each.name not in taken]
    return sorted(series, key=len, reverse=True), asked


def _repeated_name(question: SurveyQuestion) -> str | None:
    match = _REPEATED.fullmatch(question.name)
    return match and (match["looped"] or match["matrix"])


def _used(series: _Series, labels: Mapping[str, set[str]]) -> set[str]:
    return set().union(*(labels[each.name] for each in series))


def _sharing_labels(series: _Series, labels: Mapping[str, set[str]]) -> list[_Series]:
    """Parts of the series with no label in common, the largest first. All numbers are alike."""
    parts: list[tuple[set[str], set[str]]] = []
    for question in series:
        own = {"0" if _NUMBER.fullmatch(label) else label for label in labels[question.name]}
        names = {question.name}
        for part in [part for part in parts if not own.isdisjoint(part[0])]:
            parts.remove(part)
            own, names = own | part[0], names | part[1]
        parts.append((own, names))
    found = ([each for each in series if each.name in names] for _, names in parts)
    return sorted(found, key=len, reverse=True)


def _shortly(items: Sequence[str], asked: _Series) -> list[str]:
    """The names, or a pattern that stands for just those."""
    pattern = re.sub(r"^\d+(?=_)|\d+$", "*", items[0], count=1)
    return (
        [pattern]
        if matching(pattern, [each.name for each in asked]) == list(items)
        else list(items)
    )
