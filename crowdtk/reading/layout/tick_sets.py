"""One-hot columns that come in a set per person: `ann_pos, ann_neg, bo_pos, bo_neg`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdtk.reading.account import listed
from crowdtk.reading.layout import names
from crowdtk.reading.layout.agreement import Votes
from crowdtk.reading.layout.families import Family, families
from crowdtk.reading.layout.groups import are_people, are_topics, names_an_outcome
from crowdtk.reading.layout.layout import AnswerColumn, Layout
from crowdtk.reading.layout.profile import Profile
from crowdtk.reading.layout.survey import Survey
from crowdtk.reading.layout.tallies import is_box, is_one_class, tick_table, ticked
from crowdtk.reading.sources.grid import Coded

_LEAST_ROWS = 8  # in fewer, yes-or-no questions exclude each other by chance
_DERIVED = names.FINAL | names.GOLD


def find_tick_sets(survey: Survey, layout: Layout) -> Layout | None:
    """The sets are people, as the columns of a wide table are, unless they are named as topics."""
    if layout.annotator is not None or len(survey.grid) < _LEAST_ROWS:
        return None
    boxes = [each for each in survey.spare(layout) if is_box(each) and not each.has(_DERIVED)]
    sets = tick_sets(boxes, len(boxes) // 2 + 1)
    sets = [each for each in sets if not names_an_outcome(each.stem)]
    if len(sets) < 2:
        return None
    chosen = list(map(_chosen, sets))
    if are_topics(chosen):
        return None
    if not are_people(chosen) and Votes(chosen).among(chosen).is_absent:
        note = (
            f"the sets of columns {listed(each.stem for each in sets)} were read as annotators, "
            "but agree no more than by chance; if they are questions, read one set with "
            "--layout one-hot --wide-columns"
        )
        layout = replace(layout, notes=(*layout.notes, note))
    return as_tick_sets(layout, sets)


def tick_sets(boxes: Sequence[Profile], least: int) -> list[Family]:
    """Sets with the same labels, of which a row ticks one each. They take in `least` columns."""
    by_labels: dict[frozenset[str], list[Family]] = defaultdict(list)
    for family in families(boxes):
        by_labels[frozenset(family.members)].append(family)
    for labels, sets in by_labels.items():
        are_enough = len(sets) > 1 and len(sets) * len(labels) >= least
        if are_enough and all(is_one_class(*tick_table(each.columns)) for each in sets):
            return sets
    return []


def as_tick_sets(layout: Layout, sets: Sequence[Family]) -> Layout:
    answers = tuple(
        AnswerColumn(column.name, label, owner=family.stem)
        for family in sets
        for label, column in family.members.items()
    )
    return replace(layout, shape="one-hot", answers=answers)


def _chosen(family: Family) -> Profile:
    """The set as the one column that a wide table would have."""
    codes = sum(at * ticked(each).astype(np.int32) for at, each in enumerate(family.columns, 1))
    return Profile(family.stem, Coded(np.asarray(codes), ["", *family.members]))
