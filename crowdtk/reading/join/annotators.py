"""Who gave each answer, where a file names nobody or two files use one name for two people."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from crowdtk.numeric.arrays import Ints, keyed
from crowdtk.reading.account import listed
from crowdtk.reading.join import columns
from crowdtk.reading.join.file_names import Work, is_generic, own_names
from crowdtk.reading.join.fingerprints import mixed
from crowdtk.reading.join.ledger import ANONYMOUS, GOLD_NAME, Part
from crowdtk.reading.join.rows import Rows

MIN_NAMESAKES_OVERLAP = 0.1  # of the smaller file's items


def identify(rows: Rows, trust: Sequence[str]) -> Rows:
    """`rows` with the names that the files state or, where those won't do, the files' own.

    Beside other answers, those of a file or folder that is called gold are marked as gold,
    unless its name is trusted or the settings ask for files' names.
    """
    ledger, stated, mode = rows.ledger, rows.annotators, rows.settings.annotator_from
    if mode in ("auto", "content") and "" not in stated and len(ledger.parts) < 2:
        return rows
    bounds = pairwise([*(part.first_answer for part in ledger.parts), len(rows.item)])
    spans = {part: slice(*each) for part, each in zip(ledger.parts, bounds, strict=True)}
    spans = {part: each for part, each in spans.items() if each.stop > each.start}
    present = {
        part: [stated[at] for at in columns.present(rows.annotator[each], len(stated))]
        for part, each in spans.items()
    }
    # Each file that is to be named after a path, and the file whose path that is.
    renamed = {
        each: each for each in spans if mode in ("file", "folder") and each.folder is not None
    }
    if mode == "auto":
        renamed = _namesakes(rows, spans, present)
    nameless = {part: spans[part] for part in spans if part in renamed or "" in present[part]}
    if not nameless:
        return rows
    own_name = own_names(Work(rows, nameless), len(nameless) < len(spans))
    names, resolved = columns.Names(), np.empty_like(rows.annotator)
    number = {name: position for position, name in enumerate(stated)}
    for part, each in spans.items():
        table = np.zeros(len(stated), np.int32)
        for name in present[part]:
            is_own = part in renamed or not name
            table[number[name]] = names[own_name[renamed.get(part, part)] if is_own else name]
        resolved[each] = table[rows.annotator[each]]
    if mode == "auto":
        unnamed = {part: own_name[part] for part in nameless if present[part] == [""]}
        _mark_gold(rows, spans, unnamed, trust)
    return replace(rows, annotator=resolved, annotators=list(names))


def annotation_keys(rows: Rows) -> Ints:
    """[answers] A number that two exports share only for the same annotation; else 0.

    A bare number is an id only on one server, so it counts together with its time.
    """
    revisions, size = rows.ledger.answers.revisions, len(rows.item)
    number, time = revisions.id.array(size), revisions.time.array(size)
    is_unique = np.array([*(not each.isdigit() for each in rows.ledger.revision_ids), False])[
        number
    ]
    moment = np.where(is_unique, 0.0, time).view(np.int64)
    return np.where(is_unique | ~np.isnan(time), mixed(mixed(keyed(rows.item, number)) + moment), 0)


def _mark_gold(
    rows: Rows, spans: Mapping[Part, slice], unnamed: Mapping[Part, str], trust: Sequence[str]
) -> None:
    gold = {part: name for part, name in unnamed.items() if GOLD_NAME.fullmatch(name)}
    if len(gold) < len(spans) and (gold := {p: n for p, n in gold.items() if n not in trust}):
        for part in gold:
            rows.ledger.answers.gold += range(spans[part].start, spans[part].stop)
        rows.account.warn(
            f"{listed(dict.fromkeys(gold.values()))} was taken for gold by its name; "
            "--annotator-from file makes it an annotator"
        )


def _namesakes(
    rows: Rows, spans: Mapping[Part, slice], present: Mapping[Part, list[str]]
) -> dict[Part, Part]:
    """Exports by different people that each hold one annotator, such as `1`, on the same items.

    Each is mapped to the first export of the same person.
    """
    alone = defaultdict(list)
    for part, names in present.items():
        if len(names) == 1 and names[0] not in ("", ANONYMOUS) and not part.is_native:
            alone[names[0]].append(part)
    namesakes: dict[Part, Part] = {}
    if not (shared := {name: parts for name, parts in alone.items() if len(parts) > 1}):
        return namesakes
    keys = annotation_keys(rows)
    for name, parts in shared.items():
        first_export = _first_exports({part: keys[spans[part]] for part in parts})
        items = defaultdict(list)
        for part, first in first_export.items():
            items[first].append(rows.item[spans[part]])
        own = [np.unique(np.concatenate(each)) for each in items.values()]
        repeats = sum(map(len, own)) - len(np.unique(np.concatenate(own)))
        if is_generic(name):
            are_apart = repeats >= MIN_NAMESAKES_OVERLAP * min(map(len, own))
        else:  # a shared login, if the tool shows that all of the work was done again
            is_dated = all(keys[spans[part]].any() for part in parts)
            are_apart = is_dated and repeats > 0 and Work(rows, spans).is_redone(parts)
        if are_apart:
            namesakes.update(first_export)
            rows.account.warn(
                f"{listed(part.name for part in items)} each hold one annotator called "
                f"{name!r} on the same items, so they were named after their files; "
                "if they are one person, use --annotator-from content"
            )
    return namesakes


def _first_exports(keys: Mapping[Part, Ints]) -> dict[Part, Part]:
    """For each file, the first that shares an annotation with it, or with one that does."""
    holder: dict[int, Part] = {}
    first: dict[Part, Part] = {}

    def root(part: Part) -> Part:
        while first.setdefault(part, part) is not part:
            part = first[part]
        return part

    for part in sorted(keys, key=lambda each: each.order):
        holders = {holder.setdefault(key, part) for key in keys[part][keys[part] != 0].tolist()}
        related = {root(each) for each in (part, *holders)}
        first.update(dict.fromkeys(related, min(related, key=lambda each: each.order)))
    return {part: root(part) for part in keys}
