"""Tables in which a row is a person and a column is an item, as survey forms write them."""

from collections import Counter
from collections.abc import Iterator

from crowdtk.data.account import listed
from crowdtk.reading.layout import headers, keys, names
from crowdtk.reading.layout.column import Column, coded_alike, named
from crowdtk.reading.layout.layout import CandidateLayout, Layout
from crowdtk.reading.layout.names import Kind
from crowdtk.reading.layout.sheet import FILE, Sheet
from crowdtk.reading.sources.columns import plain
from crowdtk.reading.sources.nested import KEY

# The first columns of Google Forms, Microsoft Forms and SurveyMonkey.
_OF_FORMS = {"timestamp", "startdate", "responseid", "completiontime", "respondentid"}
_MANY_ITEMS = 4  # for each question, where a header holds both


def candidates(sheet: Sheet) -> Iterator[CandidateLayout]:
    flags = sheet.flags
    if flags.shape not in (None, "transposed") or flags.label or flags.asked or flags.within:
        return
    if flags.shape is None and (flags.wide or sheet.purpose.one_author):
        return
    rater, score = _rater(sheet)
    if flags.wide:
        yield CandidateLayout(Layout("transposed", flags.wide, flags.stems, annotator=rater), 4)
        return
    pool = [each for each in sheet.may_answer(rater) if _may_be_an_item(each)]
    groups = [each for each in coded_alike(pool) if len(each) > 1]
    numbers = [each for each in pool if each.span is not None]
    if len(numbers) > 1 and numbers not in groups:  # people may rate some items far above others
        groups = sorted([numbers, *groups], key=len, reverse=True)
    if flags.stems:
        parts = zip(pool, headers.parted(named(pool), flags.stems), strict=True)
        answers = named(each for each, (question, _) in parts if question)
        yield CandidateLayout(
            Layout("transposed", answers, flags.stems, annotator=rater), score + 1
        )
        return
    # A table that names an item on each row has its items there.
    others = [e for e in sheet.free(rater) if e not in pool and plain(e.name) not in _OF_FORMS]
    others = [e for e in others if e.kind in (Kind.ID, Kind.TEXT) and plain(e.name) != "key"]
    score -= 2 * any(
        2 * each.filled > len(sheet) for each in others if score < 2 or each.name != "ID"
    )
    for at, group in enumerate(groups[:3]):
        unread = [e for own in groups for e in own if e not in group and 4 * len(own) >= len(group)]
        doubt = f"{listed(named(unread), 6)} could hold answers too" if unread else ""
        layout = Layout("transposed", named(group), annotator=rater)
        found = CandidateLayout(layout, score + _score_as_items(sheet, group) - 2 * (at > 0), doubt)
        yield found
        if at == 0:
            yield from _with_questions(sheet, found, pool)


def _rater(sheet: Sheet) -> tuple[tuple[str, ...], int]:
    """The column that names each row's person, and how well the names say that rows are people."""
    if sheet.flags.annotator is not None:
        return sheet.flags.annotator, 3
    is_form = any(plain(name) in _OF_FORMS for name in sheet.columns)
    people = [
        e
        for e in sheet.free(sheet.flags.wide)
        if e.kind in (Kind.ANNOTATOR, Kind.PERSON) or e.holds_people
    ]
    people = [each for each in people if not each.is_prose and not each.lists]
    single = [each for each in people if each.distinct >= 0.75 * each.filled]
    if single:
        best = max(single, key=lambda each: (each.filled, each.kind is Kind.ANNOTATOR))
        return (best.name,), 3 if is_form or best.kind is not Kind.PERSON else 2
    first = next(iter(sheet.columns.values()))
    is_a_name = first.kind in (Kind.UNKNOWN, Kind.INDEX, Kind.ID) and not names.is_an_item(
        first.name
    )
    is_a_name &= first.name not in sheet.flags.wide and (
        first.span is None or not first.holds_labels
    )
    if is_a_name and not is_form and not keys.repeats(sheet, [first.name, FILE]):
        return (first.name,), int(first.kind is not Kind.ID or first.name == KEY)
    return (), (1 if people else 3) if is_form else -2 * bool(people)


def _may_be_an_item(column: Column) -> bool:
    is_open = column.kind in (Kind.UNKNOWN, Kind.ANSWER, Kind.CRITERION)
    return is_open or (
        names.is_an_item(column.name) and column.kind in (Kind.ID, Kind.TEXT, Kind.QUESTION)
    )


def _score_as_items(sheet: Sheet, group: list[Column]) -> int:
    called = [sheet.grid.doubled.get(each.name, each.name) for each in group]
    if 2 * sum(map(names.is_someones, called)) >= len(group):
        return -3
    if 2 * sum(map(names.is_an_item, called)) > len(group):
        return 2
    # Items usually outnumber annotators.
    return 1 if len(group) > len(sheet) else -(len(sheet) >= keys.ITEMS_PER_PERSON * len(group))


def _with_questions(
    sheet: Sheet, found: CandidateLayout, pool: list[Column]
) -> Iterator[CandidateLayout]:
    """Where the headers recur or hold a question each, the rest of a header is the item."""
    times = Counter(sheet.grid.doubled.get(each.name) for each in pool)
    if len(repeated := [name for name, count in times.items() if name and count > 1]) > 1:
        answers = named(each for each in pool if sheet.grid.doubled.get(each.name) in repeated)
        questions = tuple(each.replace(",", "") for each in repeated)
        yield found.but(-2, answers=answers, questions=questions)
        return
    for panel in headers.panels(named(pool)):
        is_whole = len(panel.columns) >= 0.9 * len(found.layout.answers)
        if is_whole and len(panel.members) >= _MANY_ITEMS > 1 < len(panel.families) <= len(
            panel.members
        ):
            answers = tuple(sorted(panel.columns, key=sheet.place.__getitem__))
            parts = headers.parted(answers, panel.questions)
            if len(set(parts)) == len(parts) and None not in dict(parts):
                yield found.but(0, answers=answers, questions=panel.questions)
                return
