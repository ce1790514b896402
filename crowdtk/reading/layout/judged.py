"""Which columns of a long table are judgments: an item's rows agree in them, though not always."""

from crowdtk.reading.layout import names
from crowdtk.reading.layout.agreement import Agreement, within_groups
from crowdtk.reading.layout.items import distinct, key_of
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.profile import Profile
from crowdtk.reading.layout.state import is_status
from crowdtk.reading.layout.survey import Survey
from crowdtk.reading.layout.tallies import is_box
from crowdtk.reading.sources.grid import joint

_MOST_LABELS = 30
_LEAST_REPEATED = 20  # answers that someone else gave to the same item
# An item's rows are alike in these too, since people work on it in the same round, or find it hard.
_OF_THE_WORK = (
    names.CONFIDENCE | names.REMARK | names.DURATION | names.BATCH | names.IDENTIFIER
) | (names.CIRCUMSTANCE - {"lang", "language", "source", "status"})
_MARKS = names.STATISTIC | {"correct", "changed", "accuracy", "acc", "error", "right", "wrong"}


def agreement_in(survey: Survey, layout: Layout, column: Profile) -> Agreement:
    if not (key := key_of(layout)):
        return Agreement(0, 0)
    return within_groups(column, joint(*survey.cells([*key, layout.question]))[0])


def despite_their_names(survey: Survey, layout: Layout) -> list[Profile]:
    """Answers under names such as `match`, `is_true` or `language`, which suggest another role."""
    if layout.annotator is None or not key_of(layout):
        return []
    usual = survey.may_answer(layout)
    by = [*key_of(layout), layout.question], [layout.annotator]
    found = [
        each
        for each in survey.spare(layout)
        if each not in usual and _may_be_judged(survey, each)
        if all(survey.varying(key, each) for key in by)
    ]
    if found and all(survey.varying(by[0], each) == 0 for each in usual):
        return found  # the others describe the item
    return [each for each in found if agreement_in(survey, layout, each).is_clear]


def marks(survey: Survey, layout: Layout, column: Profile, answer: Profile) -> bool:
    """Whether it follows from the item and the answer, as a column that says `correct` does."""
    if not is_box(column) or not (column.has(_MARKS) or len(answer.labels) > 2):
        return False
    key = [*key_of(layout), layout.question, answer.name]
    given = distinct(survey, key)
    return (
        len(survey.grid) - given >= _LEAST_REPEATED
        and distinct(survey, [*key, column.name]) == given
        and distinct(survey, [answer.name, column.name]) > len(answer.cells.words)
    )


def _may_be_judged(survey: Survey, column: Profile) -> bool:
    is_dated = column.has(names.TIME) and any(map(str.isdecimal, "".join(column.sample)))
    return (
        1 < column.distinct <= _MOST_LABELS
        and survey.is_of_an_answer(column.name)
        and column.name not in survey.kept.values()
        and not (is_dated or column.has(_OF_THE_WORK) or is_status(column) or column.is_free_text)
    )
