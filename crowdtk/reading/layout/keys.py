"""Which columns identify the item, and the question, that a row is about."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from crowdtk.reading.layout import names
from crowdtk.reading.layout.column import FEW_LABELS, FEW_ROWS, Column, named
from crowdtk.reading.layout.flags import ROW
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.names import Kind
from crowdtk.reading.layout.sheet import FILE, Sheet
from crowdtk.reading.sources.nested import KEY, POSITION

SLIPS = 0.02  # the share of rows that may break a constraint, as an answer given twice does
SHARED = 1.1  # annotators per item, above which they are seen to share items
ITEMS_PER_PERSON = 5  # with so many rows for each column, the rows are hardly the annotators

_MOST_STARTS = 6
_MOST_LEADING = 3
_MOST_QUESTIONS = 50
_OFTEN = 0.1  # of the items
_DESCRIBING = (Kind.OPTION, Kind.PART, Kind.QUESTION, Kind.TEXT)


class AnswerKey(NamedTuple):
    item: tuple[str, ...]
    question: str | None
    score: int  # 2 if the names say that it is the item, 4 for `item`, and 0 for the row's number

    @property
    def columns(self) -> tuple[str, ...]:
        return self.item if self.question is None else (*self.item, self.question)


def repeats(sheet: Sheet, columns: Sequence[str]) -> float:
    """The share of rows that are like an earlier one in all the columns."""
    return 1 - sheet.count(columns) / len(sheet)


def is_shared(sheet: Sheet, columns: Sequence[str], who: Sequence[str]) -> bool:
    return sheet.count([*columns, *who]) > SHARED * sheet.count(columns)


def answer_keys(sheet: Sheet, who: tuple[str, ...], answers: Sequence[str] = ()) -> list[AnswerKey]:
    """The keys that leave `who` one row per item, and those that leave them several."""
    free = [e for e in sheet.free(who, answers) if e.kind is not Kind.ANNOTATOR]
    flagged = sheet.flags.item
    if flagged is not None:
        starts = [AnswerKey(flagged or (text_for(sheet, (), answers) or ROW,), None, 2)]
    else:
        starts = _starts(sheet, free, who)
    found: dict[tuple[int, str | None, int], AnswerKey] = {}
    for start in starts:
        start = start._replace(question=sheet.flags.question)
        for key in _completions(sheet, start, free, who):
            # Keys that part the rows alike are one reading, under the best of their names.
            same = (each for each in found.values() if _is_as_fine(sheet, each, key, who))
            if next(same, None) is None:
                found[sheet.count(key.item), key.question, len(found)] = key
    return list(found.values())


def row_key(sheet: Sheet, answers: Sequence[str]) -> AnswerKey:
    """The item of a table that has a row for each, or a row for each of its questions."""
    flags, text = sheet.flags, text_for(sheet, (), answers)
    if flags.item is not None:
        return AnswerKey(flags.item or (text or ROW,), flags.question, 2)
    free = [
        e
        for e in sheet.free(answers)
        if e.kind is not Kind.ANNOTATOR and not e.holds_people and 2 * e.filled > len(sheet)
    ]
    asked = flags.question or next(iter(named(filter(_names_questions, free))), None)
    within = (FILE,) if asked is None else (FILE, asked)
    free = [each for each in free if each.name != asked]
    ids = [each for each in _by_name(free) if each.kind is Kind.ID and not _is_text(each)]
    parts = [*ids, *(each for each in free if each.kind in (Kind.PART, Kind.OPTION))]
    start = min((sheet.place[name] for name in answers), default=0)
    leading = [
        e for e in free if sheet.place[e.name] < min(start, _MOST_LEADING) and not _is_text(e)
    ]
    leading = [each for each in leading if each.span is None or each.is_whole]
    has_prose = any(each.is_prose for each in free)
    tried = [
        *(([each], SLIPS, {KEY: 1, "item": 4}.get(each.name, 2)) for each in ids),
        (parts if ids else [], 0.0, 2 + 2 * ("item" in named(ids))),
        (leading[:1], 0.0, 1 + has_prose),
        ([sheet[text]] if text else [], 0.0, 2),
        ([] if has_prose else leading, 0.0, 1),
    ]
    for columns, slips, score in (each for each in tried if each[0]):
        blanks = min(len(sheet) - each.filled for each in columns)
        if repeats(sheet, [*named(columns), *within]) <= slips + blanks / len(sheet):
            item = _pruned(sheet, list(named(columns)), named(columns), within, slips=0)
            is_asked = sheet.count([*item, FILE]) < sheet.count([*item, *within])
            return AnswerKey(tuple(item), asked if is_asked else flags.question, score)
    shown = named(each for each in free if each.is_prose or each.name == text)
    return AnswerKey(
        (ROW,), flags.question, 2 * (repeats(sheet, [*shown, FILE]) < 1 / 3 and bool(shown))
    )


def with_key(sheet: Sheet, layout: Layout, key: AnswerKey) -> Layout:
    """With the item and its text. A text or a row's number that is the whole key needs no id."""
    taken = [*layout.answers, *layout.annotator, *filter(None, [key.question])]
    text = text_for(sheet, key.item, taken)
    is_implied = key.item == (text or ROW,) and not sheet.flags.item
    return replace(layout, item=() if is_implied else key.item, text=text, question=key.question)


def text_for(sheet: Sheet, item: Sequence[str], taken: Sequence[str]) -> str | None:
    """The column that is named as a text, or the only prose, if each item has one cell of it."""
    if sheet.flags.text is not None:
        return sheet.flags.text
    if "text" in sheet.columns and "text" not in {*taken, *sheet.flags.taken}:
        return "text"
    ids = [sheet[name] for name in sheet.flags.item or () if name != ROW]
    free = [each for each in [*sheet.free(taken), *ids] if _is_text(each)]
    if item:
        free = [e for e in free if sheet.varying([*item, FILE], e.name) < _OFTEN]
    if len(sheet.grids) > 1:  # a comment that differs between people's files is their remark
        rest = item or [ROW]
        free = [e for e in free if not e.has(names.REMARK) or sheet.determines(rest, e.name)]
    usual = [
        name for name in names.ranked(named(free), "text") if not sheet[name].has(names.REMARK)
    ]
    prose = [each for each in free if each.is_prose]
    called = [each for each in prose if each.kind is Kind.TEXT] or prose
    is_clear = len(called) == 1 and len(sheet.columns) > 1
    return next(iter(usual), called[0].name if is_clear else None)


def _is_text(column: Column) -> bool:
    """Remarks are prose too, but a column of comments may be what people labelled."""
    is_full = column.filled > 0.9 * len(column.cells.codes)
    if column.kind is Kind.RECORD:
        recurs = 2 * column.distinct <= column.filled
        return is_full and column.is_prose and (recurs or column.has(frozenset(("comment",))))
    is_called = column.kind is Kind.TEXT or bool(names.ranked([column.name], "text"))
    is_prose = column.is_prose and not column.holds_labels and not column.lists
    is_answer = column.name == "label" or column.kind in (Kind.GOLD, Kind.FINAL, Kind.ANNOTATOR)
    return (is_called and (column.span is None or column.name == "text")) or (
        is_prose and not is_answer
    )


def _names_questions(column: Column) -> bool:
    is_called = column.kind is Kind.QUESTION or column.name.lower() == "task"
    return (
        is_called
        and column.distinct <= min(_MOST_QUESTIONS, column.filled - 1)
        and not column.is_prose
    )


def _by_name(columns: Sequence[Column]) -> list[Column]:
    usual = names.ranked(named(columns), "item")
    return sorted(columns, key=lambda e: usual.index(e.name) if e.name in usual else len(usual))


def _starts(sheet: Sheet, free: list[Column], who: tuple[str, ...]) -> list[AnswerKey]:
    """The columns that could be the item or the main part of it, the likeliest first."""
    free = [each for each in free if 2 * each.filled > len(sheet) or each.name == "item"]
    if sheet.count(who) > 1:
        free = [e for e in free if e.name == "item" or not sheet.determines(who, e.name)] or free
    texts = [each for each in free if _is_text(each)]
    ids = [e for e in _by_name(free) if e.kind in (Kind.ID, Kind.QUESTION) and e not in texts]
    asking = [each for each in ids if each.kind is Kind.QUESTION and _names_questions(each)]
    options = [each for each in free if each.kind is Kind.OPTION][:1]
    options *= any(each.kind is Kind.ANSWER for each in sheet.free())
    called = [*named(e for e in ids if e not in asking), *named(texts), *named(options)]
    if sheet.flags.text is not None:
        called.insert(len(ids) - len(asking), sheet.flags.text)
    called = called[:_MOST_STARTS] + [POSITION] * (sheet.grid.answers_at is not None)
    unclear = (Kind.UNKNOWN, Kind.TRAIT, Kind.PERSON, Kind.INDEX, Kind.QUESTION, Kind.PART)
    others = [e for e in free if e.kind in unclear and e.name not in called and e.distinct > 1]
    last = named(sheet.may_answer(who))[-1:]
    others = [e for e in others if e.name not in last and (not called or e.distinct > FEW_ROWS)]
    # Numbered items may look like grades, but nobody gives each grade exactly once.
    is_crossed = len(sheet) > FEW_ROWS and sheet.count(who) > 1
    others = [
        e
        for e in others
        if not sheet.has_peer(e) or (is_crossed and not repeats(sheet, [e.name, *who]))
    ]
    others.sort(key=lambda each: -each.distinct if each.distinct < len(sheet) else 0)
    starts = [AnswerKey((name,), None, 2 + 2 * (name == "item")) for name in called]
    starts += [
        AnswerKey((each.name,), None, int(not called)) for each in others[: _MOST_STARTS // 2]
    ]
    if texts and not ids:  # a column that stands for the text is its id, whatever its name
        own = [
            e
            for e in others[:1]
            if e.distinct < len(sheet) and sheet.determines([e.name], texts[0].name)
        ]
        starts[:0] = [
            AnswerKey((each.name,), None, 2) for each in own if each.distinct > FEW_LABELS
        ]
    if who == (FILE,):
        # Where a row's text is the same in each file, a text that recurs is still another item.
        is_aligned = all(sheet.varying([ROW], name) < _OFTEN for name in called)
        has_copies = texts and len(sheet.grids) > 1 and repeats(sheet, [texts[0].name, FILE])
        place = sum(each not in asking for each in ids) if has_copies else len(starts)
        starts[place:place] = [AnswerKey((ROW,), None, 2 if has_copies else 0)] * is_aligned
    return starts


def _completions(
    sheet: Sheet, start: AnswerKey, free: list[Column], who: tuple[str, ...]
) -> list[AnswerKey]:
    """The start with what its names say belongs to it, and with what makes it a key."""
    is_crowd = is_shared(sheet, start.columns, who)
    free = [each for each in free if each.name not in start.columns]
    if sheet.flags.item is not None:
        free = [each for each in free if _names_questions(each)]

    def parts_items(column: Column) -> bool:
        """A column that gives each row an item of its own is about the answer."""
        finer = [*start.columns, column.name]
        is_finer = sheet.count(finer) > sheet.count(start.columns)
        return is_finer and (not is_crowd or is_shared(sheet, finer, who))

    parts = [each for each in free if _describes(sheet, start, each) and parts_items(each)]
    if not parts and any(e.kind is Kind.OPTION and e.name in start.item for e in sheet.free()):
        parts = [each for each in free if each.kind is Kind.OPTION]  # a pair needs both
    options = named(each for each in parts if each.kind is Kind.OPTION)
    spare = [each.name for each in parts if each.name not in options and sheet.flags.item is None]
    described = _pruned(sheet, [*start.item, *named(parts)], spare, ())
    plain, bare = _keyed(sheet, start, described), _keyed(sheet, start, [*start.item, *options])
    # Where nobody has an id twice, a column such as `system` may also be what they answered.
    if is_crowd and bare != plain and repeats(sheet, [*bare.columns, *who]) <= SLIPS:
        return [plain, bare]
    if repeats(sheet, [*plain.columns, *who]) <= SLIPS or sheet.flags.item is not None:
        return [plain]
    beside, grown = (*filter(None, [start.question]), *who), list(described)
    further = _further_parts(sheet, [each for each in free if each.name not in described], who)
    for column in filter(parts_items, further):
        # A design's column tells many rows apart. One that tells a few apart is an answer.
        gain = repeats(sheet, [*grown, *beside]) - repeats(sheet, [*grown, column.name, *beside])
        may_answer = column.kind is not Kind.ID and column.distinct <= FEW_LABELS
        if may_answer and (gain < _OFTEN or len(grown) > len(described) + 2):
            continue
        grown.append(column.name)
        if repeats(sheet, [*grown, *beside]) <= SLIPS:
            break
    else:
        return [plain]
    fixed = {"item", *(name for name in grown if name != ROW and sheet[name].kind is Kind.OPTION)}
    grown = _pruned(sheet, grown, [name for name in grown if name not in fixed], beside)
    if start.item[0] not in grown or (is_crowd and not is_shared(sheet, grown, who)):
        return [plain._replace(score=start.score - 2 * (start.item[0] not in grown))]
    key = _keyed(sheet, start, grown)
    asking = [each.name for each in further if each.name in grown and _may_ask(sheet, each)]
    rivals = [
        AnswerKey(tuple(e for e in key.item if e != name), name, key.score) for name in asking[:1]
    ]
    return [key, *(rivals if key.question is None else ()), plain]


def _describes(sheet: Sheet, start: AnswerKey, column: Column) -> bool:
    """Whether its name says that it belongs to the item or the question, and it adds to them."""
    if column.kind is Kind.OPTION and not any(each.kind is Kind.ANSWER for each in sheet.free()):
        return False
    is_text = _is_text(column) or column.kind is Kind.TEXT
    if is_text and start.item == ("item",):  # joining settles several texts under our own id
        return False
    is_called = column.kind in _DESCRIBING or is_text or _names_questions(column)
    least = _OFTEN if is_text else 0
    return is_called and sheet.varying([*start.columns, FILE], column.name) > least


def _further_parts(sheet: Sheet, free: list[Column], who: tuple[str, ...]) -> list[Column]:
    """Ids come first, and then other columns from the left, as a design precedes its answers."""
    last, kept = named(sheet.may_answer(who))[-1:], sheet.flags.kept.values()
    rest = [each for each in free if each.name not in last and not sheet.has_peer(each)]
    rest = [e for e in rest if not (names.words_of(e.name) == ("sample",) and e.is_whole)]
    unclear = [each for each in rest if each.kind in (Kind.UNKNOWN, Kind.TRAIT, Kind.PERSON)]
    unclear.sort(key=lambda each: each.name not in kept)
    # A time that several annotators' rows share is the item's, as that of a line in a chat is.
    times = [e for e in rest if e.has(names.TIME) and is_shared(sheet, [e.name], who)]
    return (
        [each for each in rest if each.kind is Kind.ID] + times * (sheet.count(who) > 1) + unclear
    )


def _may_ask(sheet: Sheet, column: Column) -> bool:
    """Whether a part of the key under an unknown name could as well name a few questions."""
    is_few = column.distinct <= FEW_ROWS and column.span is None and column.kind is not Kind.ID
    is_an_item = names.is_numbered(column.name) or names.is_sentence(column.sample[0])
    return is_few and not is_an_item and column.name not in sheet.flags.kept.values()


def _keyed(sheet: Sheet, start: AnswerKey, columns: Sequence[str]) -> AnswerKey:
    """Of the columns that are named for questions, the one with fewest values names them."""
    asking = [sheet[name] for name in columns[len(start.item) :] if _names_questions(sheet[name])]
    asking.sort(key=lambda each: (each.kind is not Kind.QUESTION, each.distinct))
    question = start.question or next(iter(named(asking)), None)
    item = [name for name in columns if name != question]
    if sheet.flags.item is None:
        item.sort(key=lambda name: -1 if name in start.item else sheet.place.get(name, 0))
    return AnswerKey(tuple(item if sheet.flags.item is None else start.item), question, start.score)


def _pruned(
    sheet: Sheet,
    columns: list[str],
    spare: Sequence[str],
    beside: Sequence[str],
    slips: float = SLIPS,
) -> list[str]:
    """Without the spare columns that tell no rows apart, trying texts and then the last first."""
    whole = sheet.count([*columns, *beside])
    for name in reversed(sorted(spare, key=lambda each: each != ROW and sheet[each].is_prose)):  # noqa: C413
        rest = [each for each in columns if each != name]
        if rest and sheet.count([*rest, *beside]) >= (1 - slips) * whole:
            columns = rest
    return columns


def _is_as_fine(sheet: Sheet, earlier: AnswerKey, key: AnswerKey, who: tuple[str, ...]) -> bool:
    """Whether the key adds no reading: it gives the same items, or its texts stand for ids."""
    if earlier.question != key.question:
        return False
    both, own = sheet.count([*earlier.item, *key.item]), sheet.count(key.item)
    is_coarser = both <= (1 + SLIPS) * sheet.count(earlier.item)
    if is_coarser and both <= (1 + SLIPS) * own:
        return True
    is_text = ROW not in key.item and any(_is_text(sheet[name]) for name in key.item)
    is_as_good = is_shared(sheet, earlier.item, who) >= is_shared(sheet, key.item, who)
    # Files whose texts differ under one id are reconciled when they are joined.
    is_kept = is_coarser or (who == (FILE,) and repeats(sheet, [*earlier.columns, FILE]) <= SLIPS)
    return (is_text or key.item == (POSITION,)) and is_as_good and is_kept and sheet.count(who) > 1
