"""Tables that have all of an item's votes on one row: which of the shapes they are in."""

from dataclasses import replace

import numpy as np

from crowdtk.reading.account import listed
from crowdtk.reading.layout import items, names
from crowdtk.reading.layout.agreement import Votes
from crowdtk.reading.layout.groups import answer_like, are_people, are_topics
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.lists import find_list, holds_votes
from crowdtk.reading.layout.long import label_readings
from crowdtk.reading.layout.profile import Profile
from crowdtk.reading.layout.survey import Survey
from crowdtk.reading.layout.tallies import as_labels, find_counts, find_ticks, may_be_counts
from crowdtk.reading.layout.tick_sets import find_tick_sets
from crowdtk.reading.layout.transposed import as_transposed
from crowdtk.reading.layout.wide import find_wide
from crowdtk.reading.sources.grid import first_rows, joint

_LEAST_ITEMS = 8  # in a table that is suspected of having them as its columns
_MOST_RATERS = 20  # more rows are taken for items unless their agreement says otherwise


def find_votes_in_a_row(survey: Survey, layout: Layout) -> Layout | None:
    counts, sets = find_counts(survey, layout), find_tick_sets(survey, layout)
    ticks = None if counts or sets else find_ticks(survey, layout, answer_like(survey, layout))
    tallies = counts or ticks
    taken = [name for each in (tallies, sets) if each for name in (*each.used, *each.reasons)]
    wide = find_wide(survey, layout, taken)
    if wide is None:  # beside any other votes, the sets describe the items
        return find_list(survey, layout) or tallies or sets
    voters = survey.profiles(each.name for each in wide.answers)
    if all(holds_votes(survey, each) for each in voters):
        return find_list(survey, layout)
    if survey.grid.answers_at is not None and not any(e.has(names.PERSON) for e in voters):
        return find_list(survey, layout) or tallies  # they are the fields of one answer
    is_called = any(names.has(each.name, names.PERSON | names.ANSWER) for each in voters)
    if is_called and are_people(voters):
        is_sure = any(each.has(names.PERSON) for each in voters) or wide.questions
        return wide if is_sure else _unless_doubted(survey, layout, wide, voters)
    # Other columns share their words too, such as the languages of two sentences.
    is_named = tallies is not None and names.has(tallies.answers[0].name, names.ANSWER)
    found = find_list(survey, layout) or (tallies if is_named or not are_people(voters) else None)
    if found is not None or wide.questions or wide.answers[0].authors:
        return found or wide
    return _turned(survey, layout, wide, voters) or _unless_doubted(survey, layout, wide, voters)


def with_row_items(survey: Survey, layout: Layout) -> Layout:
    """With the columns that make the item. If items recur, the columns may be questions."""
    is_flagged, columns = bool(layout.item), survey.profiles(each.name for each in layout.answers)
    layout = layout if is_flagged else _with_id(survey, layout)
    found = items.completed(survey, layout, may_extend=not is_flagged)
    if items.repeats(survey, layout) <= items.FEW_REPEATS:
        return found
    is_pinned = survey.wide or survey.settings.layout == "wide"
    if is_pinned or layout.shape != "wide" or layout.questions or are_people(columns):
        if found is not layout or is_flagged or _are_copies(survey, layout):
            return found
        note = f"{listed(layout.item)} recurs with other answers, so each row was read as an item"
        return replace(layout, item=(), notes=(*layout.notes, f"{note}; --item-column names an id"))
    added = [each for each in found.used - layout.used if not items.is_part(survey.columns[each])]
    if (found is not layout and not added) or (found is layout and _are_copies(survey, layout)):
        return found
    author = added[0] if added else None
    readings = label_readings(replace(layout, annotator=author, is_anonymous=not added), columns)
    if added:
        readings.insert(1, (f"{listed(each.name for each in columns)} are annotators", found))
    cause = f"items recur, so {listed(each.name for each in columns)} may be questions"
    raise survey.refusal(cause, readings)


def _turned(survey: Survey, layout: Layout, wide: Layout, voters: list[Profile]) -> Layout | None:
    """The transposed layout, if the votes agree down each column and not along each row."""
    has_items = layout.item or layout.text or names.ranked(set(survey.columns) - {"id"}, "item")
    if has_items or len(voters) < max(_LEAST_ITEMS, len(survey.grid)):
        return None
    votes = Votes(voters)
    down, along = votes.down(), votes.among(voters)
    if along.is_clear and along.level >= down.level:
        return None
    turned = as_transposed(survey, layout)
    if down.is_clear and down.level > 0.25 and not along.is_clear:
        return turned
    if len(voters) < 3 * len(survey.grid) or len(survey.grid) > _MOST_RATERS:
        return None
    readings = [("each row is an annotator", turned), ("each column is an annotator", wide)]
    raise survey.refusal("the columns may be items, and not people", readings)


def _unless_doubted(survey: Survey, layout: Layout, wide: Layout, voters: list[Profile]) -> Layout:
    columns = [each.name for each in voters]
    as_people = f"{listed(columns, 4)} are annotators", wide
    if may_be_counts(voters, len(survey.grid)):
        readings = [("the cells count votes", as_labels(layout, columns, "counts")), as_people]
        raise survey.refusal(f"{listed(columns)} could be labels with their counts", readings)
    if not are_topics(voters):
        return wide
    readings = label_readings(layout, voters)
    if layout.text is None and not layout.item:
        readings.insert(1, ("each row is an annotator", as_transposed(survey, layout)))
    readings.insert(1, as_people)
    raise survey.refusal(f"{listed(columns)} may be questions or items, and not people", readings)


def _with_id(survey: Survey, layout: Layout) -> Layout:
    """With the best column that is named as an id, or else with a first column that can be one."""
    if ids := items.id_columns(survey, layout):
        is_group = ids[0].distinct < (1 - items.FEW_REPEATS) * len(survey.grid)
        unique = [each for each in ids if each.is_unique and is_group]
        return replace(layout, item=((unique or ids)[0].name,))
    first = next(iter(survey.columns.values()))
    if first.name in layout.used or first.filled < len(survey.grid):
        return layout
    found = replace(layout, item=(first.name,))
    if first.is_unique:
        return found
    if layout.text is not None or not first.has(names.ITEM):
        return layout
    # Two words, or two sentences, may be one item.
    is_heavy = items.repeats(survey, found) > 0.5
    return (
        found if is_heavy or not items.repeats(survey, items.completed(survey, found)) else layout
    )


def _are_copies(survey: Survey, layout: Layout) -> bool:
    """Whether the rows of an item mostly say the same, as those of two joined exports do."""
    first, item = first_rows(joint(*survey.cells(layout.item))[0])
    later = np.setdiff1d(np.arange(len(item)), first)
    columns = (survey.grid.columns[each.name].codes for each in layout.answers)
    same = np.all([codes[later] == codes[first[item[later]]] for codes in columns], axis=0)
    return bool(same.mean() >= 0.8)
