"""Who gave each answer, where a file names nobody or two files use one name for two people."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from crowdtk.data import table_columns as columns
from crowdtk.data.account import listed
from crowdtk.data.answer_table import ANONYMOUS, GOLD_NAME, InputPart
from crowdtk.data.fingerprints import mixed
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.table_columns import Numbering
from crowdtk.errors import Source
from crowdtk.numeric.arrays import Ints, keyed
from crowdtk.reading.join.paths import (
    Files,
    Naming,
    is_generic,
    own_names,
    recurring,
    times_in,
    whose,
)

MIN_NAMESAKES_OVERLAP = 0.1  # of the smaller file's items
# Two exports of one person's work seldom differ in so many answers, and in such a share of them.
MIN_DIFFERING, MAX_EDITED_SHARE = 4, 0.15


def identify(joined: JoinedAnswers, mode: str, trust: Sequence[str]) -> JoinedAnswers:
    """`joined` with the names that the files state or, where those won't do, the files' own.

    Beside other answers, those of a file or folder that is called gold are marked as gold,
    unless its name is trusted or `mode` asks for files' names.
    """
    stated = joined.annotators
    if mode in ("auto", "content") and "" not in stated and len(joined.table.catalogue.parts) < 2:
        return joined
    spans = rows_by_part(joined)
    present = {
        part: [stated[at] for at in columns.present(joined.annotator[each], len(stated))]
        for part, each in spans.items()
    }
    renamed = _to_rename(joined, mode, spans, present)
    nameless = {part: spans[part] for part in spans if part in renamed or "" in present[part]}
    if nameless:
        own_name = own_names(Files(joined, nameless), mode, len(nameless) < len(spans))
        own_name |= {part: own_name[first] for part, first in renamed.items()}
        names, resolved = Numbering(), np.empty(len(joined), np.int32)
        number = {name: position for position, name in enumerate(stated)}
        for part, each in spans.items():
            table = np.zeros(len(stated), np.int32)
            for name in present[part]:
                table[number[name]] = names[own_name[part] if part in renamed or not name else name]
            resolved[each] = table[joined.annotator[each]]
        joined = replace(joined, annotator=resolved, annotators=list(names))
        blank = {"", *joined.account.unnamed}
        joined.account.unnamed.update(
            own_name[part] for part in nameless if blank & {*present[part]}
        )
    else:
        own_name = {}
    if mode in ("auto", "folder") and not joined.settings.one_author:
        _refuse_merged_people(Files(joined, spans), own_name, present)
    if mode == "auto":
        unnamed = {part: own_name[part] for part in nameless if present[part] == [""]}
        return _with_gold(joined, spans, unnamed, trust)
    return joined


def rows_by_part(joined: JoinedAnswers) -> dict[InputPart, slice]:
    """The parts that hold answers, each with its rows."""
    parts = joined.table.catalogue.parts
    bounds = np.searchsorted(joined.table.part, np.arange(len(parts) + 1, dtype=np.int32)).tolist()
    pairs = zip(parts, pairwise(bounds), strict=True)
    return {part: slice(start, end) for part, (start, end) in pairs if end > start}


def annotation_keys(joined: JoinedAnswers) -> Ints:
    """[answers] A number that two exports share only for the same annotation; else 0.

    A bare number is an id only on one server, so it counts together with its time.
    """
    number, time = joined.table.annotation, joined.table.time
    ids = joined.table.catalogue.annotations
    is_unique = np.array([*(not each.isdigit() for each in ids), False])[number]
    moment = np.where(is_unique, 0.0, time).view(np.int64)
    keys = mixed(mixed(keyed(joined.item, number)) + moment)
    return np.where(is_unique | ~np.isnan(time), keys, 0)


def _to_rename(
    joined: JoinedAnswers,
    mode: str,
    spans: Mapping[InputPart, slice],
    present: Mapping[InputPart, list[str]],
) -> dict[InputPart, InputPart]:
    """Each part that is to be named after a path, and the part whose path that is."""
    if mode in ("auto", "content"):
        return _namesakes(joined, spans, present) if mode == "auto" else {}
    # A folder's reader names its annotators. Several folders that yield one name are the people.
    alone = {x: names[0] for x, names in present.items() if x.subfolders and len(names) == 1}
    folders = (part for group in recurring(alone) for part in group)
    return {part: part for part in (*(each for each in spans if each.folders), *folders)}


def _refuse_merged_people(
    files: Files, own_name: Naming, present: Mapping[InputPart, list[str]]
) -> None:
    """Stop where files got one annotator's name, differ on the same items, and have no order."""
    joined, is_alone = files.joined, len(files.joined.annotators) == 1
    doubtful = {}
    for part, (name, *others) in present.items():
        is_vague = bool(part.folders and is_generic(name)) or name in part.subfolders
        is_dated = not np.isnan(joined.table.time[files.rows[part]]).all()
        if not others and not is_dated and (part in own_name or (is_alone and is_vague)):
            doubtful[part] = repr((own_name.get(part, name), times_in(part)))
    for group in recurring(doubtful):
        first_with: dict[int, InputPart] = {}  # by item
        pairs: list[tuple[InputPart, InputPart]] = []
        for part in group:
            earlier = {first_with.setdefault(item, part) for item in files.items[part].tolist()}
            pairs += [(each, part) for each in sorted(earlier - {part}, key=lambda x: x.number)]
        compared = {pair: files.compared(*pair) for pair in pairs}
        shared, differing = np.sum([(0, 0), *compared.values()], axis=0)
        if differing >= (1 if is_alone else max(MIN_DIFFERING, MAX_EDITED_SHARE * shared)):
            one, other = max(compared, key=lambda pair: compared[pair][1])
            name = own_name.get(one, present[one][0])
            cause = (
                f"this and {one.name} would both count as the annotator {name!r}, "
                "but they answer the same items differently"
            )
            readings = {
                _telling_apart(one, other): "they are different annotators'",
                "content": "they are one annotator's, and the later input replaces answers",
            }
            raise whose(cause, readings, Source(other.name))


def _telling_apart(one: InputPart, other: InputPart) -> str:
    """The value of --annotator-from that gives the two different names."""
    if one.stem != other.stem:
        return "file"
    levels = enumerate(zip(one.folders, other.folders, strict=False), 1)
    level = next((at for at, (own, its) in levels if own != its), 1)
    return f"folder:{level}" if is_generic(one.stem) or level > 1 else "path"


def _with_gold(
    joined: JoinedAnswers, spans: Mapping[InputPart, slice], unnamed: Naming, trust: Sequence[str]
) -> JoinedAnswers:
    gold = {part: name for part, name in unnamed.items() if GOLD_NAME.fullmatch(name)}
    if len(gold) == len(spans) or not (gold := {p: n for p, n in gold.items() if n not in trust}):
        return joined
    joined.account.warn(
        f"{next(iter(gold)).name}: {listed(dict.fromkeys(gold.values()))} was taken for gold by "
        "its name; --annotator-from file makes it an annotator"
    )
    is_gold = joined.table.is_gold | np.isin(joined.table.part, [part.number for part in gold])
    return replace(joined, table=replace(joined.table, is_gold=is_gold))


def _namesakes(
    joined: JoinedAnswers, spans: Mapping[InputPart, slice], present: Mapping[InputPart, list[str]]
) -> dict[InputPart, InputPart]:
    """Exports by different people that each hold one annotator, such as `1`, on the same items.

    Each is mapped to the first export of the same person.
    """
    alone = defaultdict(list)
    for part, names in present.items():
        if len(names) == 1 and names[0] not in ("", ANONYMOUS) and not part.is_native:
            alone[names[0]].append(part)
    namesakes: dict[InputPart, InputPart] = {}
    if not (shared := {name: parts for name, parts in alone.items() if len(parts) > 1}):
        return namesakes
    keys = annotation_keys(joined)
    for name, parts in shared.items():
        first_export = _first_exports({part: keys[spans[part]] for part in parts})
        items = defaultdict(list)
        for part, first in first_export.items():
            items[first].append(joined.item[spans[part]])
        own = [np.unique(np.concatenate(each)) for each in items.values()]
        repeats = sum(map(len, own)) - len(np.unique(np.concatenate(own)))
        if is_generic(name):
            are_apart = repeats >= MIN_NAMESAKES_OVERLAP * min(map(len, own))
        else:  # a shared login, if the tool shows that all of the work was done again
            is_dated = all(keys[spans[part]].any() for part in parts)
            are_apart = is_dated and repeats > 0 and Files(joined, spans).is_redone(parts)
        if are_apart:
            namesakes.update(first_export)
            joined.account.warn(
                f"{listed(part.name for part in items)} each hold one annotator called "
                f"{name!r} on the same items, so they were named after their files; "
                "if they are one person, use --annotator-from content"
            )
    return namesakes


def _first_exports(keys: Mapping[InputPart, Ints]) -> dict[InputPart, InputPart]:
    """For each file, the first that shares an annotation with it, or with one that does."""
    holder: dict[int, InputPart] = {}
    first: dict[InputPart, InputPart] = {}

    def root(part: InputPart) -> InputPart:
        while first.setdefault(part, part) is not part:
            part = first[part]
        return part

    for part in sorted(keys, key=lambda each: each.order):
        holders = {holder.setdefault(key, part) for key in keys[part][keys[part] != 0].tolist()}
        related = {root(each) for each in (part, *holders)}
        first.update(dict.fromkeys(related, min(related, key=lambda each: each.order)))
    return {part: root(part) for part in keys}
