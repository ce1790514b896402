"""Tables in which a row is an item and a column is an annotator's: the wide shape."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from crowdtk.data.account import listed
from crowdtk.errors import DataError
from crowdtk.reading.layout import headers, keys, names
from crowdtk.reading.layout.column import Column, coded_alike, named
from crowdtk.reading.layout.headers import ColumnGrid
from crowdtk.reading.layout.layout import CandidateLayout, Layout
from crowdtk.reading.layout.names import Kind
from crowdtk.reading.layout.sheet import Sheet
from crowdtk.reading.layout.unpivot import ticks_of

_MOST_PANELS = 12
_MOST_QUESTIONS = 100
_CALLED = (Kind.ANSWER, Kind.CRITERION)
_PREDICTED = frozenset(("pred", "prediction", "predicted"))
_PEOPLE = (Kind.ANNOTATOR, Kind.PERSON)
_UNCLEAR = (Kind.TRAIT, Kind.QUESTION, Kind.PART, Kind.TEXT, Kind.ID)


def candidates(sheet: Sheet) -> Iterator[CandidateLayout]:
    flags = sheet.flags
    if flags.shape not in (None, "wide", "one-hot") or flags.label or flags.asked:
        return
    if sheet.has_listed_answers and not flags.wide:
        return
    if sheet.names_files and not (flags.shape or flags.wide):
        return
    pool = [each for each in sheet.may_answer() if _may_vote(each) and not each.repeats_labels]
    # Columns such as `gold1` and `gold2` are annotators' after all, if no others could be.
    is_last_resort = len(pool) < 2 and not (sheet.purpose.has_company or sheet.purpose.one_author)
    if is_last_resort:
        rest = [each for each in sheet.may_answer(named(pool)) if not each.repeats_labels]
        pool += [each for each in rest if each.kind in (Kind.GOLD, Kind.FINAL)]
    if flags.wide:
        found = _stated(sheet, [sheet[name] for name in flags.wide])
    elif flags.stems or (flags.within and not flags.within[0].startswith(f"{_label(sheet)}.")):
        found = _by_stems(sheet, pool)
    else:
        found = _proposed(sheet, pool)
    for each in found:
        layout = _with_authors(sheet, each.layout)
        key = keys.row_key(sheet, [*layout.answers, *layout.annotator])
        doubt = each.doubt
        if not flags.name_answers and any(
            sheet[e].kind in (Kind.GOLD, Kind.FINAL) for e in layout.answers
        ):
            doubt, each = f"{listed(layout.answers)} may be annotators", each._replace(score=0)
        people = len(layout.answers) // max(len(layout.questions), 1)
        if not key.score and each.score < 4 and len(sheet) < keys.ITEMS_PER_PERSON * people:
            doubt = "no column names the items, so the rows may be items or annotators"
        score = each.score + key.score - 2 * (not key.score and len(layout.answers) > len(sheet))
        score -= 3 * (not flags.wide and _describe_an_item(sheet, layout.answers))
        yield CandidateLayout(keys.with_key(sheet, layout, key), score, doubt)


def _describe_an_item(sheet: Sheet, columns: Sequence[str]) -> bool:
    """Whether an id recurs, and its rows never differ in these columns."""
    ids = [e for e in sheet.free(columns) if e.kind is Kind.ID and 1 < e.distinct <= len(sheet) / 3]
    return any(all(sheet.determines([each.name], name) for name in columns) for each in ids)


def _label(sheet: Sheet) -> str:
    return sheet.settings.label_column or ""


def _may_vote(column: Column) -> bool:
    """A name such as `source` is a question where it stands beside an annotator's."""
    name, kind = column.name, column.kind
    if kind in _PEOPLE:
        return not names.is_identifier(names.own_name(name))
    return kind is Kind.UNKNOWN or kind in _CALLED or (kind in _UNCLEAR and names.is_someones(name))


def _stated(sheet: Sheet, columns: list[Column]) -> Iterator[CandidateLayout]:
    layout = Layout("wide", named(columns), sheet.flags.stems)
    if sheet.flags.shape == "one-hot" or (sheet.flags.shape is None and not layout.questions):
        sets = (each for each in headers.panels(layout.answers) if _are_tick_sets(sheet, each))
        if whole := next((e for e in sets if len(e.columns) == len(columns)), None):
            yield CandidateLayout(replace(layout, shape="one-hot", questions=whole.questions), 4)
            return
    parts = headers.parted(layout.answers, layout.questions)
    if layout.questions and (len(set(parts)) < len(parts) or None in dict(parts)):
        cause = f"{listed(layout.questions)} do not give each column one question and one annotator"
        raise DataError(cause, "check --questions and --wide-columns", sheet.grid.header)
    yield CandidateLayout(layout, 4)


def _by_stems(sheet: Sheet, pool: list[Column]) -> Iterator[CandidateLayout]:
    """The columns whose headers hold one of --questions, or the --label-column."""
    stems = sheet.flags.stems or (_label(sheet),)
    parts = zip(pool, headers.parted(named(pool), stems), strict=True)
    chosen = {each.name: part for each, part in parts if part[0] is not None}
    if {question for question, _ in chosen.values()} == set(stems) and len(chosen) > len(stems):
        # A header that is only the question holds its final label.
        answers = tuple(n for n, (own, _) in chosen.items() if n.lower() != (own or "").lower())
        yield CandidateLayout(Layout("wide", answers, stems), 4)


def _proposed(sheet: Sheet, pool: list[Column]) -> Iterator[CandidateLayout]:
    others = [e.name for e in pool if e.kind in _CALLED or not names.has(e.name, names.PERSON)]
    authors = _author_columns(sheet, others) if others else []
    pool = [each for each in pool if each not in authors]
    traits = [
        e for e in sheet.may_answer() if e.kind is Kind.TRAIT and len(names.words_of(e.name)) > 1
    ]
    parted = named(dict.fromkeys([*pool, *traits]))
    panels = [each for each in headers.panels(parted) if _is_sound(sheet, each)]
    scored = sorted(
        ((_panel_score(sheet, each), len(each.columns), each) for each in panels),
        key=lambda each: (-each[0], -each[1], len(each[2].families) == 1),
    )[:_MOST_PANELS]
    seen: set[frozenset[frozenset[str]]] = set()
    for score, _, panel in scored:
        columns = sorted(panel.columns, key=sheet.place.__getitem__)
        parting = frozenset(map(frozenset, panel.families.values()))
        is_part = any(parting < each or {frozenset().union(*each)} == parting for each in seen)
        if parting in seen:
            continue
        seen.add(parting)
        is_numbered = all(names.is_numbered(each) for each in panel.members if each)
        if (found := _as_panel(sheet, panel, tuple(columns), score - 2 * is_part)) is not None:
            yield from _checked(sheet, found, pool, is_numbered)
    someones = [each for each in pool if names.is_someones(each.name)]
    if len(coded_alike(someones)) > 1:
        yield CandidateLayout(
            Layout("wide", named(someones)), 0, "the annotators' columns share no labels"
        )
    for group in (own for loose in coded_alike(pool) for own in (*coded_alike(loose, 3), loose)):
        people = [e for e in group if e.kind not in _CALLED or names.is_someones(e.name)]
        named_people = [each for each in group if names.is_someones(each.name)]
        for own in (people, group, named_people):
            parting = frozenset([frozenset(named(own))])
            if (
                len(own) > (sheet.flags.shape != "wide" and not _is_a_rule(own))
                and parting not in seen
            ):
                seen.add(parting)
                found = CandidateLayout(
                    Layout("wide", named(own)), _group_score(own, group, scored)
                )
                if len(coded_alike(own, 3)) > 1 and found.score < 4:
                    found = CandidateLayout(
                        found.layout, found.score - 1, "the columns' scales differ"
                    )
                yield from _checked(sheet, found, pool)


def _as_panel(
    sheet: Sheet, panel: ColumnGrid, columns: tuple[str, ...], score: int
) -> CandidateLayout | None:
    """The templates are labels if each member ticks one of them, and else questions."""
    questions = panel.questions if len(panel.families) > 1 else ()
    found = CandidateLayout(Layout("wide", columns, questions), score)
    if _are_tick_sets(sheet, panel):
        are_dummies = score <= 2 and all(names.has(each, names.LABEL) for each in questions)
        return found.but(1 if are_dummies else -2, shape="one-hot")
    if personal := [each for each in questions if names.has(each, names.PERSONAL)]:
        return found._replace(doubt=f"{listed(personal)} may describe the annotators")
    return None if questions and all(map(str.isdecimal, questions)) else found


def _is_a_rule(columns: Sequence[Column]) -> bool:
    return len(columns) == 1 and names.words_of(columns[0].name)[:1] == ("lf",)


def _is_sound(sheet: Sheet, panel: ColumnGrid) -> bool:
    """Whether each question's columns share their labels, and its name tells them from the rest."""
    families = [[sheet[name] for name in each] for each in panel.families.values()]
    if any(2 * len(each) <= len(panel.members) for each in families):
        return False
    # Someone who gave only one label may share none with the others.
    is_series = all(names.is_numbered(each) or names.is_someones(each) for each in panel.members)
    varied = ([e for e in each if len(e.labels) > 1 or not is_series] for each in families)
    apart = sum(len(coded_alike(each)) > 1 for each in varied)
    if apart > is_series * (len(families) - 1) // 2:
        return False
    if len(families) == 1 or len(families) > _MOST_QUESTIONS:
        return len(families) == 1
    if any((names.ITEM | names.TEXT).issuperset(names.words_of(e)) for e in panel.questions):
        return False
    parts = headers.parted(panel.columns, panel.questions)
    wanted = [own for own, each in zip(panel.questions, families, strict=True) for _ in each]
    is_parted = [question for question, _ in parts] == wanted and len(set(parts)) == len(parts)
    return is_parted and not any(names.has(each, names.SITTING) for each in panel.questions)


def _panel_score(sheet: Sheet, panel: ColumnGrid) -> int:
    """How well the names say that the members are annotators, and the templates questions."""
    templates = [" ".join((*before, *after)) for before, after in panel.families]
    members, is_one = panel.members, len(templates) == 1
    if not is_one and _are_people(panel.questions) and not _are_people(members):
        return -1
    if (
        not is_one
        and all(each.isdecimal() for each in panel.questions)
        and not all(map(names.is_numbered, members))
    ):
        return 0
    series = [each for each in members if names.is_numbered(each) or names.is_someones(each)]
    if sum(map(names.is_numbered, series)) > 1 and len(series) < len(list(filter(None, members))):
        return 1  # beside `ann1` and `ann2`, another name may be that of their outcome
    if _are_people(members):
        are_prompts = all(names.has(each, names.MODEL) for each in members) and not is_one
        return 3 if are_prompts and not any(names.kind_of(e) in _CALLED for e in templates) else 4
    if _are_topics(members) or (is_one and all(map(names.is_an_item, panel.columns))):
        return -1
    return _unnamed_score(sheet, panel, templates)


def _unnamed_score(sheet: Sheet, panel: ColumnGrid, templates: list[str]) -> int:
    """For members whose own names say nothing, such as numbers."""
    members, is_one = panel.members, len(templates) == 1
    is_numbered = all(names.is_numbered(each) for each in members if each)
    if not is_numbered and any(names.kind_of(each) in _CALLED for each in members):
        return 0
    if all(names.has(each, names.ANNOTATOR | names.MAYBE_ANNOTATOR) for each in templates):
        return 4 if is_numbered else 3 if is_one else 1
    if not (is_one or is_numbered) and all(map(names.is_numbered, panel.questions)):
        return 3 * all(map(names.is_an_item, panel.questions))
    if is_numbered and _are_options(sheet, members):
        return 0
    is_called = any(names.kind_of(each) in _CALLED for each in templates)
    if is_called:
        return 3 if is_numbered or not is_one else 2
    are_letters = not is_one and all(len(each) == 1 for each in panel.questions)  # A1, A2, B1, B2
    return 1 if are_letters else 1 + is_numbered + (not is_one)


def _are_people(parts: Sequence[str]) -> bool:
    """Whether some of the names are known as annotators', and none as anything else."""
    others = [each for each in parts if not names.is_someones(each)]
    return len(others) < len(parts) and all(names.kind_of(e) is Kind.UNKNOWN for e in others)


def _are_topics(parts: Sequence[str]) -> bool:
    """Whether the names are those of questions, labels or items, and so of no people."""
    topical = sum(
        names.kind_of(each) is Kind.CRITERION
        or names.has(each, names.LABEL)
        or names.is_an_item(each)
        for each in parts
        if not names.is_someones(each)
    )
    return 3 * topical >= len(parts)


def _are_options(sheet: Sheet, members: Sequence[str]) -> bool:
    """Whether texts bear the same numbers, as `response_a` does beside `score_a`."""
    shown = [
        e
        for e in sheet.free()
        if e.kind is Kind.OPTION or (e.is_prose and e.kind is not Kind.RECORD)
    ]
    return {" ".join(names.words_of(each.name)[-1:]) for each in shown}.issuperset(members)


def _group_score(
    own: list[Column], group: list[Column], panels: Sequence[tuple[int, int, ColumnGrid]]
) -> int:
    """For columns that only share their labels."""
    columns = set(named(own))
    inside = [(score, each) for score, _, each in panels if columns.issuperset(each.columns)]
    someones = sum(names.is_someones(each.name) for each in own)
    if _are_topics([names.own_name(name) for name in columns]) or any(
        score < 0 and len(each.families) == 1 and len(each.columns) == len(own)
        for score, each in inside
    ):
        return -1
    if any(len(each.families) > 1 and score > 1 for score, each in inside):
        return 2 if someones == len(own) and max(score for score, _ in inside) < 4 else 0
    if someones == len(own):  # but a model's predictions may be what the people checked
        are_predicted = {names.has(name, _PREDICTED) for name in columns}
        return 4 if len(are_predicted) == 1 or len(own) == 2 else 2
    if any(score > 2 and len(each.columns) < len(own) for score, each in inside):
        return 1
    is_final_among = any(each.kind in _CALLED for each in own) and len(own) > someones + 1 > 1
    if is_final_among or any(score > 1 and names.is_numbered(e.members[0]) for score, e in inside):
        return 1
    if (
        len(own) == len(group)
        and len(group) > 2
        and any(e.kind in _CALLED and not names.is_someones(e.name) for e in own)
    ):
        return -1
    return 3 if someones else 1


def _checked(
    sheet: Sheet, found: CandidateLayout, pool: list[Column], is_numbered: bool = False
) -> Iterator[CandidateLayout]:
    """With a doubt if it leaves out a column that could be one more annotator's."""
    read = [sheet[name] for name in found.layout.answers]
    some, taken = read[:: max(1, len(read) // 20)], {*found.layout.used, *sheet.purpose.trust}
    rest = [each for each in pool if each.name not in taken]

    def is_outcome(column: Column) -> bool:
        """Beside a crowd, a column that is only called `label` holds what they settled on."""
        is_stem = all(set(names.words_of(column.name)) < set(names.words_of(e.name)) for e in some)
        return is_stem or (column.kind in _CALLED and (is_numbered or len(read) > 2))

    peers = [each for each in rest if _is_a_peer(each, read[0])]
    alike = [e for e in rest if any(map(e.is_coded_like, some)) and not is_outcome(e)]
    others = coded_alike(each for each in rest if each.span is None and each.kind is Kind.UNKNOWN)
    unread = [*peers, *alike, *(e for own in others if len(own) > len(read) for e in own)]
    if not is_numbered and not found.layout.questions:
        # Initials and first names may happen to be words that we know.
        labels = {label for each in read for label in each.labels}
        namesakes = [
            each
            for each in sheet.may_answer(taken, named(pool))
            if len(each.labels) > 1
            and labels.issuperset(each.labels)
            and each.kind is not Kind.INDEX
            if len(each.name) <= 2 or (each.kind in _UNCLEAR and each.name.isalpha())
        ]
        if namesakes:
            every = sorted(named([*read, *namesakes]), key=sheet.place.__getitem__)
            yield found.but(1, answers=tuple(every))
        unread += namesakes
    doubt = f"{listed(dict.fromkeys(named(unread)), 6)} could hold answers too"
    yield CandidateLayout(found.layout, found.score - 1 - bool(peers), doubt) if unread else found


def _is_a_peer(column: Column, other: Column) -> bool:
    """Whether it is named for someone, or is numbered as the other is."""
    is_alike = names.stem_of(column.name) == names.stem_of(other.name)
    return (is_alike and names.is_numbered(column.name)) or (
        names.is_someones(column.name) and column.kind not in (*_PEOPLE, *_UNCLEAR)
    )


def _are_tick_sets(sheet: Sheet, panel: ColumnGrid) -> bool:
    """Whether each member has a column for each label, and ticks exactly one of them."""
    if len(panel.families) < 2 or not all(sheet[name].is_box for name in panel.columns):
        return False
    if _are_topics(panel.members) or _are_people(panel.questions):
        return False
    sets: dict[str, list[str]] = {}
    for name, (_, owner) in zip(
        panel.columns, headers.parted(panel.columns, panel.questions), strict=True
    ):
        sets.setdefault(owner, []).append(name)
    tables = (ticks_of([sheet[name].cells for name in own]) for own in sets.values())
    return all(np.all(ticks.sum(axis=1)[~is_skipped] == 1) for ticks, is_skipped in tables)


def _author_columns(sheet: Sheet, answers: Sequence[str]) -> list[Column]:
    """Columns that are named for people, and never name the same one twice in a row."""
    people = [
        each
        for each in sheet.free(answers)
        if names.has(each.name, names.ANNOTATOR | names.MAYBE_ANNOTATOR)
        if each.kind in (*_PEOPLE, Kind.ID, Kind.UNKNOWN) and not (each.lists or each.is_box)
    ]
    are_apart = not any(first.coincides_with(second, 0.1) for first, second in pairwise(people))
    return people if len(people) > 1 and are_apart else []


def _with_authors(sheet: Sheet, layout: Layout) -> Layout:
    """With the columns that say who gave the answers of each of the wide columns."""
    people = len({rest for _, rest in headers.parted(layout.answers, layout.questions)})
    given = sheet.flags.annotator
    if given is None and layout.shape == "wide":
        given = named(_author_columns(sheet, layout.answers))
        given = given if len(given) == people else ()
    if given and len(given) != people and sheet.flags.shape == "wide":
        cause = f"{people} columns of answers, but {len(given)} in --annotator-column"
        remedy = "name one for each, or give the answers' columns as --questions"
        raise DataError(cause, remedy, sheet.grid.header)
    return replace(layout, annotator=given if given and len(given) == people else ())
