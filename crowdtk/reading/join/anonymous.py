"""Slots for votes whose annotators are unknown, so that methods and agreement can count them."""

import re
from dataclasses import replace

import numpy as np

from crowdtk.data.account import listed
from crowdtk.data.answer_table import ANONYMOUS
from crowdtk.data.fingerprints import hashed, mixed
from crowdtk.data.joined import JoinedAnswers
from crowdtk.numeric.arrays import Ints

_SLOT = re.compile(r"anonymous-(vote-)*\d+")


def with_slots(joined: JoinedAnswers) -> tuple[JoinedAnswers, frozenset[str]]:
    """`joined` with each item's anonymous votes dealt to numbered annotators, and their names.

    The deal looks random but follows from the item's id and its votes. In the order of the file,
    the first slot of a table of counts would always hold the first label, and seem biased.
    Slots that `convert` wrote to a file stay as they were dealt.
    """
    written = frozenset(filter(_SLOT.fullmatch, joined.annotators))
    if ANONYMOUS not in joined.annotators:
        return joined, written
    number = joined.annotators.index(ANONYMOUS)
    names = [*joined.annotators[:number], "anonymous", *joined.annotators[number + 1 :]]
    some = np.flatnonzero((joined.annotator == number) & ~joined.table.is_gold)
    some = some[np.lexsort((joined.fingerprints(some), joined.item[some]))]
    item = joined.item[some]
    position = np.arange(len(some)) - np.searchsorted(item, item)
    _warn_of_shared_items(joined, some)
    some = some[np.lexsort((mixed(hashed(joined.items.ids)[item] + position), item))]
    annotator = joined.annotator.copy()
    annotator[some] = len(names) + position
    count, stem = int(position.max(initial=-1)) + 1, "anonymous-"
    while any(name.startswith(stem) for name in names):
        stem += "vote-"
    slots = [f"{stem}{slot:0{len(str(count))}}" for slot in range(1, count + 1)]
    return replace(joined, annotator=annotator, annotators=[*names, *slots]), written.union(slots)


def _warn_of_shared_items(joined: JoinedAnswers, by_item: Ints) -> None:
    part, item = joined.table.part[by_item], joined.item[by_item]
    for at in np.flatnonzero((item[1:] == item[:-1]) & (part[1:] != part[:-1]))[:1].tolist():
        files = listed(
            joined.table.catalogue.parts[each].name for each in sorted(part[at : at + 2])
        )
        joined.account.warn(
            f"{files} hold anonymous votes on the same items, which were added up; "
            "if one is a later export of the other, name only that one"
        )
