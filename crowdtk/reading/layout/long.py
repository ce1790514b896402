"""Tables with one person's answer on each row: which column holds it."""

from dataclasses import replace

from crowdtk.reading.account import listed
from crowdtk.reading.layout import names
from crowdtk.reading.layout.items import distinct, key_of
from crowdtk.reading.layout.judged import agreement_in, despite_their_names, marks
from crowdtk.reading.layout.layout import AnswerColumn, Layout
from crowdtk.reading.layout.profile import Profile
from crowdtk.reading.layout.survey import Survey
from crowdtk.reading.layout.tallies import as_labels, find_ticks, is_box
from crowdtk.reading.sources.columns import plain

_MOST_COMPARED = 30  # columns, each with every other
_OF_THE_ITEM = "it never varies within an item"
_OF_THE_PERSON = "it never varies within an annotator"


def with_label(layout: Layout, column: str) -> Layout:
    return replace(layout, shape="long", answers=(AnswerColumn(column),))


def with_question_columns(layout: Layout, columns: list[str]) -> Layout:
    own = [names.own_name(each) for each in columns]
    asked = own if len(set(own)) == len(own) else columns
    answers = tuple(
        AnswerColumn(name, question=each) for name, each in zip(columns, asked, strict=True)
    )
    return replace(layout, shape="long", answers=answers)


def with_answers(survey: Survey, layout: Layout) -> Layout:
    """The layout with the column, or the ticked columns, that its rows answer in."""
    if layout.answers:
        return layout
    named = named_label(survey, layout)
    candidates, reasons = _candidates(survey, layout, named)
    layout = replace(layout, reasons={**layout.reasons, **reasons})
    if "*" in survey.settings.questions and candidates:
        return with_question_columns(layout, [each.name for each in candidates])
    if named is not None and (named in candidates or _stands(named, candidates)):
        return _beside(with_label(layout, named.name), [e for e in candidates if e is not named])
    may_tick = len(candidates) > 1 and survey.settings.layout == "auto"
    # Everyone may agree on a rare label's column, and it is still one of them.
    for columns in (survey.may_answer(layout), candidates) if may_tick else ():
        if (ticks := find_ticks(survey, layout, columns)) is not None:
            return ticks
    asked = _asked(survey, layout, candidates)
    if len(asked) > 1:
        return _as_questions(layout, asked, [each for each in candidates if each not in asked])
    called = [each for each in candidates if names.has(survey.within(each.name), names.ANSWER)]
    is_called = len(called) == 1 and not _share_labels(called[0], candidates)
    if len(candidates) == 1 or is_called or asked:
        chosen = (called * is_called or asked or candidates)[0]
        return _beside(with_label(layout, chosen.name), [e for e in candidates if e is not chosen])
    if not candidates:
        remedy = f"name one with --label-column: {listed(survey.columns, 40)}"
        raise survey.unclear("no column could be the label", remedy)
    cause = f"several columns could be the label: {listed(each.name for each in candidates)}"
    raise survey.refusal(cause, label_readings(layout, candidates))


def label_readings(layout: Layout, candidates: list[Profile]) -> list[tuple[str, Layout]]:
    columns = [each.name for each in candidates]
    readings = [("each column is a question", with_question_columns(_unasked(layout), columns))]
    if len(columns) > 2 and all(map(is_box, candidates)):
        readings.append(("each column is a choice to tick", as_labels(layout, columns, "one-hot")))
    return readings + [(f"{name!r} is the label", with_label(layout, name)) for name in columns]


def _unasked(layout: Layout) -> Layout:
    """Where the columns are the questions, one that seemed to name them is part of the id."""
    if layout.question is None:
        return layout
    return replace(layout, item=(*key_of(layout), layout.question), question=None)


def named_label(survey: Survey, layout: Layout) -> Profile | None:
    """The column with the surest of the usual names. One called `answer` may hold a text."""
    free = [
        name for name in survey.columns if name not in layout.used and survey.is_of_an_answer(name)
    ]
    free = [name for name in free if name not in survey.kept.values() or plain(name) == "label"]
    for column in survey.profiles(names.ranked(free, "label")):
        is_usual = plain(column.name) == "label"
        if is_usual or not (
            column.is_free_text or names.has(column.name, names.GOLD | names.FINAL)
        ):
            return column
    return None


def _candidates(
    survey: Survey, layout: Layout, named: Profile | None
) -> tuple[list[Profile], dict[str, str]]:
    """The columns that could be answers, and why some others cannot."""
    possible = {*survey.may_answer(layout), named}
    if named is None or plain(named.name) != "label":
        possible.update(despite_their_names(survey, layout))
    found = [each for each in survey.columns.values() if each in possible]
    if not found:  # a column such as `status` or `language` is the answer if nothing else can be
        found = [each for each in survey.spare(layout) if _is_last_resort(each)]
        found = [each for each in found if each.has(names.FINAL)] or found
    if len(survey.grid) >= 10:  # such as our own notice that the crowd is simulated
        found = [each for each in found if each is named or not each.is_constant] or found
    if len(found) < 2:
        return found, {}
    reasons: dict[str, str] = {}
    by = {_OF_THE_ITEM: [*key_of(layout), layout.question], _OF_THE_PERSON: [layout.annotator]}
    for reason, columns in by.items():
        fixed = [each for each in found if survey.varying(columns, each) == 0]
        if len(fixed) < len(found):
            reasons |= {each.name: reason for each in fixed}
            found = [each for each in found if each.name not in reasons]
    found = [e for e in found if e is named or not (e.is_unique and e.distinct >= 10)] or found
    for column in list(found) if len(found) <= _MOST_COMPARED else ():
        if column is not named and (echo := _echo(survey, layout, column, found, named)):
            reasons[column.name] = echo
            found.remove(column)
    return found, reasons


def _echo(
    survey: Survey, layout: Layout, column: Profile, among: list[Profile], named: Profile | None
) -> str | None:
    """How it follows from another of the columns, if it does."""
    others = [each for each in among if each is not column]
    twin = next((each for each in others if _are_twins(survey, each, column)), None)
    if twin is not None and (column.is_numeric or twin is named):
        return f"it says the same as {twin.name!r}"
    marked = next((each for each in others if marks(survey, layout, column, each)), None)
    return f"it follows from the item and {marked.name!r}" if marked else None


def _asked(survey: Survey, layout: Layout, candidates: list[Profile]) -> list[Profile]:
    """Those on which an item's rows agree; none while the rows are too few to tell of some."""
    has_people = layout.annotator is not None or survey.grid.answers_at is not None
    if len(candidates) < 2 or not has_people or survey.question or survey.one_author:
        return []
    found = {each: agreement_in(survey, layout, each) for each in candidates}
    agreed = [each for each in candidates if found[each].is_clear]
    if not agreed:
        return []
    like = [e for e in candidates if e not in agreed and _is_like_a_question(e, agreed)]
    rest = [each for each in candidates if each not in agreed and each not in like]
    if len(agreed) + len(like) < 2 and not all(found[each].is_absent for each in rest):
        return []
    return [each for each in candidates if each not in rest]


def _is_like_a_question(column: Profile, questions: list[Profile]) -> bool:
    """For a column with little agreement, which a hard question has too."""
    is_on_scale = any(column.share_among(each.labels) > 0.9 for each in questions)
    return is_on_scale or column.has(names.CRITERION)


def _as_questions(layout: Layout, asked: list[Profile], others: list[Profile]) -> Layout:
    note = f"each of {listed(each.name for each in asked)} was read as a question"
    if others:
        note += f", and not {listed(each.name for each in others)}"
    found = with_question_columns(_unasked(layout), [each.name for each in asked])
    return replace(found, notes=(*found.notes, f"{note}; --label-column or --questions chooses"))


def _is_last_resort(column: Profile) -> bool:
    unlike = names.TIME | names.DURATION | names.REMARK | names.CONFIDENCE | names.GOLD
    return bool(names.words_of(column.name)) and not column.has(unlike)


def _are_twins(survey: Survey, one: Profile, other: Profile) -> bool:
    """Whether they are two spellings of one answer, as a class and its number are."""
    if one.distinct != other.distinct or len(survey.grid) < 5 * one.distinct + 10:
        return False
    is_alike = one.labels.keys() == other.labels.keys()
    return not is_alike and distinct(survey, [one.name, other.name]) == len(one.cells.words)


def _stands(named: Profile, candidates: list[Profile]) -> bool:
    """Whether a column on which everyone agrees is still the answer, since it is called `label`."""
    is_usual = plain(names.own_name(named.name)) in ("label", "annotation", "answer", "rating")
    rivals = (e for e in candidates if e.has(names.ANSWER) or e.share_among(named.labels) > 0.9)
    return is_usual and (len(named.cells.codes) < 10 or next(rivals, None) is None)


def _share_labels(column: Profile, candidates: list[Profile]) -> bool:
    others = (each for each in candidates if each is not column)
    return any(each.labels.keys() == column.labels.keys() for each in others)


def _beside(layout: Layout, others: list[Profile]) -> Layout:
    """With a note on the columns that could also have been the answer."""
    if not others:
        return layout
    chosen, rest = layout.answers[0].name, listed(each.name for each in others)
    remedy = "--label-column or --questions reads those"
    if layout.annotator is None and not layout.is_anonymous:
        remedy = "if those are annotators, name them with --wide-columns"
    note = f"the answers are from the column {chosen!r}, and not {rest}; {remedy}"
    reasons = {key: why for key, why in layout.reasons.items() if key != chosen}
    return replace(layout, notes=(*layout.notes, note), reasons=reasons)
