"""Slots for votes whose annotators are unknown, so that methods and agreement can count them."""

import re
from dataclasses import replace

import numpy as np

from crowdtk.numeric.arrays import Ints
from crowdtk.reading.account import listed
from crowdtk.reading.join.fingerprints import fingerprints, hashed, mixed
from crowdtk.reading.join.ledger import ANONYMOUS
from crowdtk.reading.join.rows import Rows

_SLOT = re.compile(r"anonymous-(vote-)*\d+")


def with_slots(rows: Rows) -> tuple[Rows, frozenset[str]]:
    """`rows` with each item's anonymous votes dealt to numbered annotators, and their names.

    The deal looks random but follows from the item's id and its votes. In the order of the file,
    the first slot of a table of counts would always hold the first label, and seem biased.
    Slots that `convert` wrote to a file stay as they were dealt.
    """
    written = frozenset(filter(_SLOT.fullmatch, rows.annotators))
    if ANONYMOUS not in rows.annotators:
        return rows, written
    number = rows.annotators.index(ANONYMOUS)
    names = [*rows.annotators[:number], "anonymous", *rows.annotators[number + 1 :]]
    some = np.flatnonzero((rows.annotator == number) & ~rows.ledger.answers.is_gold())
    some = some[np.lexsort((fingerprints(rows, some), rows.item[some]))]
    item = rows.item[some]
    position = np.arange(len(some)) - np.searchsorted(item, item)
    _warn_of_shared_items(rows, some)
    some = some[np.lexsort((mixed(hashed(rows.items.ids)[item] + position), item))]
    annotator = rows.annotator.copy()
    annotator[some] = len(names) + position
    count, stem = int(position.max(initial=-1)) + 1, "anonymous-"
    while any(name.startswith(stem) for name in names):
        stem += "vote-"
    slots = [f"{stem}{slot:0{len(str(count))}}" for slot in range(1, count + 1)]
    return replace(rows, annotator=annotator, annotators=[*names, *slots]), written.union(slots)


def _warn_of_shared_items(rows: Rows, by_item: Ints) -> None:
    part, item = rows.ledger.part_of_answers()[by_item], rows.item[by_item]
    for at in np.flatnonzero((item[1:] == item[:-1]) & (part[1:] != part[:-1]))[:1].tolist():
        files = listed(rows.ledger.parts[each].name for each in sorted(part[at : at + 2]))
        rows.account.warn(
            f"{files} hold anonymous votes on the same items, which were added up; "
            "if one is a later export of the other, name only that one"
        )
