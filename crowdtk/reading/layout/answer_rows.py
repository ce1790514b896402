"""Tables in which a row is one person's answer: the long and the one-hot shape."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from crowdtk.data.account import listed
from crowdtk.reading.layout import headers, keys, names
from crowdtk.reading.layout.cells import TICKED, UNTICKED
from crowdtk.reading.layout.column import FEW_LABELS, FEW_ROWS, Column, coded_alike, named
from crowdtk.reading.layout.keys import SLIPS, AnswerKey
from crowdtk.reading.layout.layout import CandidateLayout, Layout
from crowdtk.reading.layout.names import Kind
from crowdtk.reading.layout.sheet import FILE, PLACE, Sheet
from crowdtk.reading.layout.unpivot import ticks_of
from crowdtk.reading.sources.nested import KEY

_MOST_TRIED = 4  # columns, as the annotator or as the only answer
_MANY_REPEATS = 0.25  # of the rows; then they are several people's
_MANY_BOXES = 8  # with more, a row's ticks are choices and not answers to as many questions
_CALLED = (Kind.ANSWER, Kind.CRITERION)
_CHECKS = frozenset(("correct", "acc", "accuracy"))  # may follow from the item and the answer
_SCORES = frozenset(("scores", "ratings", "labels", "grades", "answers"))
_UNCLEAR = (Kind.UNKNOWN, Kind.TRAIT, Kind.QUESTION, Kind.PART, Kind.PERSON)


class _Who(NamedTuple):
    columns: tuple[str, ...]  # none where nobody is named
    score: int  # if several of them answer each item


def candidates(sheet: Sheet) -> Iterator[CandidateLayout]:
    if sheet.flags.shape not in (None, "long", "one-hot"):
        return
    for who in _annotators(sheet):
        is_listed = not who.columns and sheet.has_listed_answers
        apart = who.columns or ((FILE, PLACE) if is_listed else (FILE,))
        for key in keys.answer_keys(sheet, apart, sheet.flags.answers):
            if (found := _crossed(sheet, who, key, apart)) is not None:
                yield from _with_answers(sheet, found, key, apart)


def _annotators(sheet: Sheet) -> list[_Who]:
    flags, nobody = sheet.flags, _Who((), 4)
    if flags.annotator is not None:
        return [_Who(flags.annotator, 4)]
    free = [each for each in sheet.free(flags.answers) if 2 * each.filled > len(sheet)]
    free = [e for e in free if e.name == "annotator" or not (e.is_prose or _lists_people(e))]
    if (key := f"{sheet.grid.answers_at}.{KEY}") in sheet.columns:
        return [_Who((key,), 4)]
    if sheet.has_listed_answers:  # a record's own field is its item's, unless its name says not
        free = [
            e
            for e in free
            if e.kind is Kind.ANNOTATOR or e.name.startswith(f"{sheet.grid.answers_at}.")
        ]
    usual = names.ranked(named(free), "annotator")
    free.sort(key=lambda each: usual.index(each.name) if each.name in usual else len(usual))
    found: list[_Who] = []
    for column in free:
        score = {Kind.ANNOTATOR: 4, Kind.PERSON: 3}.get(column.kind, 3 * column.holds_people)
        is_model = column.kind is Kind.PART and column.has(frozenset(("model", "llm")))
        # A name beside an id is the same annotator.
        is_twin = any(sheet.determines(each.columns, column.name) for each in found)
        if (score or is_model) and not is_twin:
            found.append(_Who((column.name,), score or 2 + sheet.has_listed_answers))
    if any(
        e.score == 4 and sheet.count(e.columns) > 1 and not _votes(sheet, *e.columns) for e in found
    ):
        return found[:_MOST_TRIED]
    if len(sheet.grids) == 1 and not (flags.pin_a_reading or sheet.purpose.one_author):
        last = named(sheet.may_answer(flags.answers))[-1:] * (not flags.answers)
        unnamed = [e for e in free if e.kind in (Kind.UNKNOWN, Kind.ID) and e.name not in last]
        unnamed = [each for each in unnamed if not each.has(names.ITEM | names.TEXT)]
        unnamed = [e for e in unnamed if 1 < e.distinct <= len(sheet) / 1.5 and not e.lists]
        unnamed = [e for e in unnamed if (e.span is None or e.is_whole) and not sheet.has_peer(e)]
        found += [
            _Who((each.name,), 2 if each.name == KEY else int(each.kind is Kind.UNKNOWN))
            for each in unnamed
        ]
    is_named = any(sheet[each.columns[0]].name == "annotator" for each in found)
    return found[:_MOST_TRIED] + [nobody] * (not is_named)


def _lists_people(column: Column) -> bool:
    return column.name.endswith("s") and (bool(column.lists) or column.span is not None)


def _votes(sheet: Sheet, name: str) -> bool:
    """In a wide table, a column called `coder` holds that person's labels."""
    is_stated = sheet.flags.annotator or name == "annotator" or names.is_identifier(name)
    return not is_stated and sheet.has_peer(sheet[name])


def _crossed(
    sheet: Sheet, who: _Who, key: AnswerKey, apart: tuple[str, ...]
) -> CandidateLayout | None:
    """The annotator and the item, scored by their names and by whether they cross."""
    layout = keys.with_key(sheet, Layout(annotator=who.columns, answers=sheet.flags.answers), key)
    is_shared = keys.is_shared(sheet, key.columns, apart)
    repeats = keys.repeats(sheet, [*key.columns, *apart])
    if who.columns:
        is_sure = who.score == 4 and (is_shared or not _votes(sheet, who.columns[0]))
        is_idle = sheet.count(who.columns) == len(sheet) > FEW_ROWS
        # Often only a few items are given to several people, to measure their agreement.
        is_crossed = who.score > 2 and repeats < keys.repeats(sheet, key.columns) / FEW_ROWS
        is_apart = not (is_shared or is_crossed)
        if not is_sure and (is_idle or is_apart or repeats > _MANY_REPEATS + (who.score > 1)):
            return None
        score = 1 + 3 * sheet.purpose.one_author if is_apart else who.score
        if who.score < 2 > key.score and sheet.count(key.item) > sheet.count(who.columns):
            # Items usually outnumber annotators, and always in the benchmarks' bare triples.
            score += 1 + (sheet.grid.is_headless and len(sheet.columns) == 3)
        return CandidateLayout(layout, score + key.score - 2 * (repeats > SLIPS))
    is_one_persons = sheet.purpose.one_author or sheet.names_files or sheet.adds_up
    is_recurring = keys.repeats(sheet, [*key.columns, FILE]) > _MANY_REPEATS
    if not is_one_persons and (is_recurring or PLACE in apart):
        score = (1 if key.score > 1 else -2) - 2 * (PLACE in apart and repeats > SLIPS)
        return CandidateLayout(replace(layout, is_anonymous=True), score + key.score)
    alone = 4 if is_one_persons else 0 if sheet.purpose.has_company or len(sheet.grids) > 1 else -2
    slips = 2 * (repeats > SLIPS and not sheet.adds_up)
    return CandidateLayout(layout, (who.score if is_shared else alone) + key.score - slips)


def _with_answers(
    sheet: Sheet, found: CandidateLayout, key: AnswerKey, who: tuple[str, ...]
) -> Iterator[CandidateLayout]:
    """The likeliest answers first, and then the others that the user may mean."""
    flags = sheet.flags
    if flags.answers:
        shape = "one-hot" if flags.wide else "long"
        fits = shape == "long" or flags.shape == "one-hot" or _are_ticks(sheet, found)
        stated = [sheet[name] for name in flags.answers]
        yield from [_answered(found, stated, shape, bool(flags.asked))] if fits else ()
        return
    columns = sheet.may_answer(found.layout.used)
    if sheet.purpose.one_author and not flags.name_answers:
        own = _own_labels(sheet, found.layout, columns)
        if own or any(each.kind is Kind.GOLD for each in sheet.free()):
            yield _answered(found, own)
            return
    open_, fixed = _sorted_out(sheet, found.layout, key, who, columns)
    called = [each for each in open_ if _is_called(each)]
    if not called and _may_be_texts(sheet, found.layout, open_):
        yield found._replace(score=found.score + 1)
        return
    if flags.shape == "one-hot" or (flags.shape is None and _are_boxes(found.layout, open_)):
        yield from _ticked(sheet, found, [each for each in open_ if each.is_box], columns)
        return
    is_crowd = keys.is_shared(sheet, key.columns, who) or found.layout.is_anonymous
    chosen, doubt = _chosen(sheet, found.layout, open_, fixed, is_crowd)
    if not chosen:
        return
    yield (best := _answered(found, chosen))._replace(doubt=doubt)
    rivals = [
        [e for e in chosen if not _is_only_ticked(e)],
        called,
        [*open_, *fixed],
        *coded_alike(open_)[:2],
    ]
    if doubt and is_crowd and found.layout.item:
        yield from (e._replace(score=best.score - 2) for e in _by_condition(found, open_, chosen))
    for loss, own in [
        (2 - bool(doubt), open_),
        *((2, e) for e in rivals),
        *((3, [e]) for e in [*called, *open_[::-1], *fixed]),
    ]:
        if own and own != chosen:
            yield _answered(found, own)._replace(score=best.score - loss)


def _by_condition(
    found: CandidateLayout, open_: list[Column], chosen: list[Column]
) -> Iterator[CandidateLayout]:
    """A column of words may be no answer, but a condition under which the item was shown."""
    for column in (each for each in open_ if each.span is None and not _is_called(each)):
        if rest := [each for each in chosen if each is not column]:
            yield _answered(found.but(0, item=(*found.layout.item, column.name)), rest)


def _ticked(
    sheet: Sheet, found: CandidateLayout, boxes: list[Column], columns: list[Column]
) -> Iterator[CandidateLayout]:
    """The boxes, with those among them or of their series on which people never differ."""
    if not boxes:
        return
    among = range(sheet.place[boxes[0].name], sheet.place[boxes[-1].name] + 1)
    stem, size = Counter(names.stem_of(each.name) for each in boxes).most_common(1)[0]
    series = [e for e in columns if e.is_box and size > 1 and names.stem_of(e.name) == stem]
    boxes = [e for e in columns if e.is_box and (sheet.place[e.name] in among or e in series)]
    if len(series) < len(boxes) < 2 * len(series):
        doubt = f"{listed(named(e for e in boxes if e not in series))} may be no label"
        yield _answered(found, series, "one-hot")._replace(doubt=doubt)
    yield _answered(found, boxes, "one-hot")


def _sorted_out(
    sheet: Sheet, layout: Layout, key: AnswerKey, who: tuple[str, ...], columns: list[Column]
) -> tuple[list[Column], list[Column]]:
    """The columns that could hold answers, and those that might though they never vary."""
    is_seen = sheet.count(key.columns) < len(sheet)
    is_many = sheet.count(who) < len(sheet) and bool(layout.annotator)

    def varies(column: Column) -> bool:
        of_item = is_seen and sheet.determines(key.columns, column.name)
        of_text = (
            is_seen and layout.text is not None and sheet.determines([layout.text], column.name)
        )
        of_person = is_many and _describes_people(sheet, who, column)
        return not (column.is_constant or of_item or of_text or of_person)

    likely = [each for each in columns if each.kind in _CALLED or each.kind in _UNCLEAR]
    likely = [each for each in likely if not _is_a_copy(sheet, each, likely)]
    said = [*key.columns, *named(e for e in likely if e.kind is Kind.ANSWER)[:1]]
    is_told = len(said) > len(key.columns) and sheet.count(said) < len(sheet)
    likely = [
        e for e in likely if not (is_told and e.has(_CHECKS) and sheet.determines(said, e.name))
    ]
    open_ = [each for each in likely if varies(each)]
    if (*key.item[:1], *who) == ("item", "annotator") and not any(map(_is_called, open_)):
        open_ = [each for each in likely if each in open_ or each.name == "label"]
    if not open_:  # people may simply agree, or answer under a name that misleads
        others = [e for e in columns if e.kind in (Kind.FIGURE, Kind.RECORD, Kind.FINAL)]
        called = [each for each in likely if each.kind in _CALLED]
        is_named = bool(layout.annotator)
        others = [each for each in others if is_named and not each.is_prose and varies(each)]
        unnamed = [each for each in likely if is_named or not each.is_constant]
        usual = [
            e for e in sheet.columns.values() if e.name == "label" and e.name not in layout.used
        ]
        return [
            e for e in called if e.kind is Kind.ANSWER
        ] or usual or others or called or unnamed, []
    start = min(sheet.place[each.name] for each in open_)
    start = min([start, *(sheet.place[name] for name in layout.annotator)])

    def may_be_agreed(column: Column) -> bool:
        """Whether it is named as an answer, or is coded like one and stands among them."""
        is_alike, is_late = any(map(column.is_coded_like, open_)), sheet.place[column.name] > start
        names_items = column.distinct == sheet.count(key.item) > FEW_ROWS
        is_label = column.kind is Kind.ANSWER and column.distinct <= FEW_LABELS and not names_items
        if is_label or (column.kind in _CALLED and is_alike):
            return True
        is_personal = is_many and column.distinct > 1 and _describes_people(sheet, who, column)
        is_unknown = column.kind is not Kind.TRAIT and is_alike and not is_personal
        return is_late and (is_unknown or column.has(names.CRITERION))

    fixed = [each for each in likely if each not in open_ and may_be_agreed(each)]
    return open_, fixed


def _describes_people(sheet: Sheet, who: tuple[str, ...], column: Column) -> bool:
    """A few people may state their age twice over, but a rare code also varies for few."""
    is_rare = max(column.labels.values(), default=0) > (1 - 5 * SLIPS) * column.filled
    return sheet.varying(who, column.name) <= (0 if is_rare else 5 * SLIPS)


def _is_a_copy(sheet: Sheet, column: Column, others: Sequence[Column]) -> bool:
    """Whether it only restates a column that is named as the answer, as `label_id` does `label`."""
    return any(
        each.distinct * FEW_ROWS <= len(sheet) and sheet.determines([each.name], column.name)
        for each in others
        if each.kind is Kind.ANSWER and column.distinct > 1
        if column.kind not in _CALLED
        or names.words_of(each.name) == names.words_of(column.name)[:-1]
    )


def _chosen(
    sheet: Sheet, layout: Layout, open_: list[Column], fixed: list[Column], is_crowd: bool
) -> tuple[list[Column], str]:
    """The columns to read, and a doubt if the names do not settle them."""
    if sheet.flags.reads_all:
        return open_, ""
    called = [each for each in open_ if _is_called(each)]
    usual = [sheet[name] for name in names.ranked(named(called), "label")]
    usual = [each for each in usual if each.kind is Kind.ANSWER]
    is_native = named(called) == ("label",) and any(
        sheet[name].kind is Kind.ANNOTATOR for name in layout.annotator
    )
    if usual and (not is_crowd or is_native):
        # Beside one person's labels, only a column with the same labels may be another's.
        rivals = [each for each in open_ if each is not usual[0] and not is_crowd]
        rivals = [e for e in rivals if e.is_coded_like(usual[0]) or names.is_someones(e.name)]
        is_alone = not (sheet.purpose.has_company or layout.annotator)
        return usual[:1], _unread(rivals if is_alone else [])
    # A run of columns with the same labels holds the answers to a run of questions.
    later = [each for each in fixed if sheet.place[each.name] > sheet.place[open_[0].name]]
    run = [each for each in [*open_, *later] if each.kind in (Kind.UNKNOWN, Kind.CRITERION)]
    seeds = [each for each in called if each not in usual] or (open_ if not called else [])
    alike = [e for own in coded_alike(run) if set(own) & set(seeds) for e in own]
    if not called:
        alike = next((each for each in coded_alike(alike) if len(each) > 1), [])
    chosen = [e for e in [*open_, *fixed] if e in called or e in alike] or open_
    affixes = _affixes(named(chosen)) if len(chosen) > 1 else set()
    chosen += [e for e in open_ if e not in chosen and affixes & _affixes([e.name])]
    chosen.sort(key=lambda each: sheet.place[each.name])
    if len(sheet.grids) > 1 and not layout.annotator and len(alike) == len(open_) > 1 > len(called):
        return chosen, f"{listed(named(alike))} may be questions or annotators"
    if len(chosen) > 1 and not called and not alike[1:]:
        return chosen, f"several columns could hold the answers: {listed(named(chosen))}"
    if len(chosen) > 1 and (ticks := [each for each in chosen if _is_only_ticked(each)]):
        return chosen, f"{listed(named(ticks), 6)} may be ticks, where an empty cell is an answer"
    unread = [each for each in [*open_, *fixed] if each not in chosen]
    return chosen, _unread(unread)


def _affixes(columns: Sequence[str]) -> set[tuple[int, str]]:
    """The first and the last word of the headers, where all have the same."""
    words = [names.words_of(names.own_name(each)) or ("",) for each in columns]
    return set.intersection(*({(0, each[0]), (-1, each[-1])} for each in words))


def _is_only_ticked(column: Column) -> bool:
    """Whether most of its cells are one mark, and none says no."""
    ticks = sum(count for label, count in column.labels.items() if label in TICKED)
    is_sparse = column.filled < 0.9 * len(column.cells.codes)
    return is_sparse and ticks > 0.9 * column.filled and UNTICKED.isdisjoint(column.labels)


def _is_called(column: Column) -> bool:
    """Whether it is named as an answer, or is a field of an object that is."""
    parent = column.name.removesuffix(names.own_name(column.name))
    is_a_field = names.has(parent, _SCORES) and column.kind is Kind.UNKNOWN
    return column.kind in _CALLED or is_a_field


def _unread(columns: Sequence[Column]) -> str:
    return f"{listed(named(columns), 6)} could hold answers too" if columns else ""


def _answered(
    found: CandidateLayout,
    columns: Sequence[Column],
    shape: str = "long",
    are_questions: bool = False,
) -> CandidateLayout:
    answers = named(columns)
    if shape == "one-hot":
        layout = replace(found.layout, shape="one-hot", answers=answers)
        return CandidateLayout(layout, found.score + 1 - 9 * (len(answers) < 2))
    questions = headers.own_names(answers) if are_questions or len(answers) > 1 else ()
    layout = replace(found.layout, answers=answers, questions=questions)
    # A word that all the headers have, as `human_taste` and `human_smell` do, tells nobody apart.
    is_shared = any(word in names.PERSON for _, word in _affixes(answers))
    is_shared &= not any(map(names.is_numbered, answers))
    are_people = sum(map(names.is_someones, map(names.own_name, answers))) > 1
    if are_people and not (is_shared and layout.annotator):
        return CandidateLayout(layout, found.score - 3)
    stems = set(map(names.stem_of, answers))
    are_votes = len(answers) > 1 == len(stems) and all(e.kind is Kind.ANSWER for e in columns)
    is_sure = any(names.kind_of(name) is Kind.ANNOTATOR for name in layout.annotator)
    if are_votes and not is_sure:  # `score1` and `score2` are more likely two people's
        return CandidateLayout(layout, found.score - 2)
    if any(each.repeats_labels for each in columns):
        return CandidateLayout(layout, found.score - 3)
    is_called = any(map(_is_called, columns))
    return CandidateLayout(layout, found.score + (1 if is_called else -(len(answers) > 1)))


def _own_labels(sheet: Sheet, layout: Layout, columns: list[Column]) -> list[Column]:
    """The labels in gold or predictions. A consensus has a confidence beside each question."""
    if scored := [each for each in sheet.free() if f"{each.name}_confidence" in sheet.columns]:
        return scored
    if any(each.kind is Kind.GOLD for each in sheet.free()) and "label" not in sheet.columns:
        return []
    usual = names.ranked(named(sheet.free(layout.used)), "label")
    final = [each for each in columns if each.kind is Kind.FINAL]
    return [sheet[name] for name in usual if name == "label" or sheet[name] in columns][
        :1
    ] or final[:1]


def _may_be_texts(sheet: Sheet, layout: Layout, open_: list[Column]) -> bool:
    """Whether the table only states items, and perhaps their gold."""
    if layout.annotator or layout.is_anonymous or sheet.flags.name_answers or sheet.flags.shape:
        return False
    has_gold = any(each.kind is Kind.GOLD for each in sheet.free())
    is_stated = layout.text is not None or has_gold or sheet.grid.is_typed or sheet.flags.kept
    is_beside_answers = sheet.purpose.has_company and len(sheet.grids) == 1
    return bool(is_stated) and (not open_ or (is_beside_answers and not sheet.purpose.one_author))


def _are_ticks(sheet: Sheet, found: CandidateLayout) -> bool:
    """Beside each row's annotator, flagged columns of ticks are labels and cannot be people."""
    boxes = [sheet[name] for name in found.layout.answers]
    return bool(found.layout.annotator) and len(boxes) > 1 and all(each.is_box for each in boxes)


def _are_boxes(layout: Layout, columns: Sequence[Column]) -> bool:
    """Whether each row ticks exactly one of them, or they are too many to be questions."""
    if len(columns) < 2 or not all(each.is_box for each in columns):
        return False
    ticks, is_skipped = ticks_of([each.cells for each in columns])
    if len(ticks) >= 3 and np.all(ticks.sum(axis=1)[~is_skipped] == 1):
        return True
    are_marks = not any({"yes", "no"} & each.labels.keys() for each in columns)
    return bool(layout.annotator) and are_marks and len(columns) > _MANY_BOXES
