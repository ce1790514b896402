"""Tables in which a row is an item with all its votes: as counts by label, or as a list."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from crowdtk.data.account import listed
from crowdtk.numeric.arrays import Floats
from crowdtk.reading.layout import headers, keys, names
from crowdtk.reading.layout.cells import listed_values, split_votes
from crowdtk.reading.layout.column import FEW_LABELS, FEW_ROWS, Column, named, spaced
from crowdtk.reading.layout.layout import CandidateLayout, Layout
from crowdtk.reading.layout.names import Kind
from crowdtk.reading.layout.sheet import Sheet

_SAMPLE_ROWS = 2000
_FIRST_ROWS = 200
_LEAST_ROWS = 5  # fewer have equal sums by chance
_NO_COUNTS = (Kind.INDEX, Kind.SITTING, Kind.GOLD, Kind.ANNOTATOR)
_NO_VOTES = (Kind.FIGURE, Kind.RECORD, Kind.FINAL, Kind.GOLD, Kind.OPTION, Kind.TEXT, Kind.ID)
_OF_VOTES = names.COUNT | {"votes"}


def candidates(sheet: Sheet) -> Iterator[CandidateLayout]:
    shape = sheet.flags.shape
    if sheet.has_listed_answers and shape is None:
        return
    found = [
        *(_counts(sheet) if shape in (None, "counts") else ()),
        *(_lists(sheet) if shape in (None, "list") else ()),
    ]
    for each in found:
        key = keys.row_key(sheet, [*each.layout.answers, *each.layout.annotator])
        yield CandidateLayout(
            keys.with_key(sheet, each.layout, key), each.score + key.score, each.doubt
        )


def _counts(sheet: Sheet) -> Iterator[CandidateLayout]:
    flags = sheet.flags
    if flags.answers:
        if flags.shape == "counts":
            yield CandidateLayout(Layout("counts", flags.answers), 4)
        return
    free = [e for e in sheet.free() if not flags.within or e.name in flags.within]
    if voters := _lists_of_voters(free):
        yield CandidateLayout(Layout("counts", voters), 7)
    rows = spaced(len(sheet), _SAMPLE_ROWS)
    whole = [
        e for e in free if e.is_whole and e.kind not in _NO_COUNTS and e.distinct < _SAMPLE_ROWS
    ]
    whole = [e for e in whole if not names.is_identifier(e.name) and not e.has(names.DURATION)]
    values = {each: np.nan_to_num(each.numbers(rows)) for each in whole}
    totals = [
        e for e in sheet.free() if e in values and names.has(e.name, _OF_VOTES | names.PERSON)
    ]
    for is_whole, adjacent in groupby(free, values.__contains__):
        run = list(adjacent)
        if (
            not is_whole
            or len(run) < 2
            or all(names.is_someones(e.name.split(".")[-1]) for e in run)
        ):
            continue
        if adding := list(_adding_up(run, values, totals)):
            yield max(adding, key=lambda each: (each.score, len(each.layout.answers)))
            continue
        run = [each for each in run if each.holds_labels]
        labels = [e for e in run if e.has(_OF_VOTES) and len(names.words_of(e.name)) > 1]
        labels = [each for each in labels if not each.has(names.PERSON | {"total", "sum"})]
        worded = [each for each in run if each.kind is Kind.UNKNOWN and each.has(names.LABEL)]
        if len(labels) > 1 and len({e.kind for e in labels}) == 1:
            yield CandidateLayout(
                Layout("counts", named(labels)), 1, "the counts have no fixed sum"
            )
        elif len(run) > 1 and max(values[each].max() for each in run) > 1:
            is_worded = len(worded) > 1 and 2 * len(worded) > len(run)
            doubt = "the counts have no fixed sum" * (not is_worded)
            yield CandidateLayout(Layout("counts", named(run)), 3 if is_worded else -1, doubt)


def _adding_up(
    run: list[Column], values: dict[Column, Floats], totals: list[Column]
) -> Iterator[CandidateLayout]:
    """The stretches of adjacent columns whose sum is constant, or is another column."""
    table = np.column_stack([values[each] for each in run])
    reached = np.cumsum(np.pad(table, ((0, 0), (1, 0))), axis=1)
    is_fixed = [each.distinct == 1 and "0" not in each.labels for each in run]
    for start in range(min(len(run), FEW_ROWS)):
        ends = range(start + 2, len(run) + 1)
        for end in (*ends[:FEW_LABELS], *ends[FEW_LABELS:][-FEW_ROWS:]):
            own, sums = run[start:end], reached[:, end] - reached[:, start]
            is_varied = sum(each.distinct > 1 for each in own) > 1 and not any(is_fixed[start:end])
            if not is_varied or table[:, start:end].max() < 2:
                continue
            total = next((e for e in totals if e not in own and (values[e] == sums).all()), None)
            off = np.count_nonzero(sums != np.sort(sums)[len(sums) // 2])
            if total is None and off > max(len(sums) > FEW_ROWS, len(sums) / 20):
                continue
            # Grades have a sum too, and a few rows may have equal sums by chance.
            is_plain = total is None or not total.has(frozenset(("sum", "total")))
            is_worded = any(each.has(names.LABEL | _OF_VOTES) for each in own)
            is_sure = is_worded or (is_plain and len(sums) >= _LEAST_ROWS)
            is_rare = total is None and not off and len(sums) >= _LEAST_ROWS
            exact = int(total is not None or is_rare)
            yield CandidateLayout(Layout("counts", named(own)), 5 + exact if is_sure else 1)


def _lists_of_voters(columns: Sequence[Column]) -> tuple[str, ...]:
    """The fields of an object that lists, under each label, the people who gave it."""
    nested = [each for each in columns if "." in each.name and each.sample[0][0] == "["]
    nested = [each for each in nested if not each.has(names.ANSWER)]

    def parent(column: Column) -> str:
        return column.name.rsplit(".", 2 if column.has(names.ANNOTATOR) else 1)[0]

    for path, group in groupby(nested, parent):
        if len(own := list(group)) > 1 and names.has(path, names.ANSWER):
            firsts = zip(*map(_first_cells, own), strict=True)
            rows = [[n for cell in row for n in listed_values(cell) or ()] for row in firsts]
            if all(len(set(row)) == len(row) for row in rows) and max(map(len, rows)) > 1:
                return named(own)
    return ()


def _lists(sheet: Sheet) -> Iterator[CandidateLayout]:
    flags, settings = sheet.flags, sheet.settings
    if flags.shape is None and (sheet.adds_up or settings.choice_separator):
        return
    if flags.answers:
        columns = [sheet[name] for name in flags.answers]
        if flags.shape == "list" or (
            not flags.wide and all(_hold_votes(sheet, e) for e in columns)
        ):
            yield _listed(sheet, columns, 4, bool(flags.asked))
        return
    free = [
        e
        for e in sheet.free()
        if e.lists and not e.is_constant and (not flags.within or e.name in flags.within)
    ]
    free = [
        e
        for e in free
        if e.has(names.ANSWER) or (e.kind not in _NO_VOTES and not e.has(names.PERSON))
    ]
    free = [e for e in free if e.kind not in (Kind.GOLD, Kind.FINAL) and not e.has(names.FIGURE)]
    golden = [each for each in sheet.free() if each.kind is Kind.GOLD and each.repeats_labels]
    if golden and not (sheet.purpose.has_company or sheet.purpose.one_author):
        yield _listed(sheet, golden, 0)._replace(doubt=f"{listed(named(golden))} may hold votes")
    free = [
        e for e in free if e.kind is not Kind.RECORD and not e.sample[0].startswith(("[{", "{"))
    ]
    votes = [each for each in free if _hold_votes(sheet, each)]
    called = [each for each in votes if each.has(names.ANSWER)] or votes
    # Of the same votes as numbers and as words, the words are read.
    worded = [each for each in called if any(map(str.isalpha, "".join(each.sample)))]
    called = [
        each
        for each in called
        if each in worded or not any(_are_twins(sheet, each, other) for other in worded)
    ]
    if len(called) > 1:
        is_even = len({tuple(map(len, _first_lists(each))) for each in called}) == 1
        doubt = f"several columns could hold the votes: {listed(named(called))}"
        yield _listed(sheet, called, 4)._replace(doubt="" if is_even else doubt)
    for column in called:
        is_named = column.has(names.ANSWER) or sheet.grid.is_headless
        yield _listed(sheet, [column], 2 if len(called) > 1 else 4 if is_named else 1)
    for column in free if not called else ():  # with no label twice, they may be choices
        is_plural = column.has(
            frozenset(("votes", "ratings", "annotations", "judgments", "scores"))
        )
        doubt = f"the lists in {column.name!r} may be votes or one person's choices"
        yield _listed(sheet, [column], -1 if is_plural else -4)._replace(doubt=doubt)


def _hold_votes(sheet: Sheet, column: Column) -> bool:
    """Whether its lists cannot be one person's choices."""
    is_single = sheet.task is not None and not sheet.adds_up and column.has(names.ANSWER)
    is_listed = bool(column.lists) and (is_single or _authors(sheet, column) is not None)
    return column.repeats_labels or is_listed


def _listed(
    sheet: Sheet, columns: list[Column], score: int, are_asked: bool = False
) -> CandidateLayout:
    authors = [_authors(sheet, each) for each in columns]
    given = tuple(dict.fromkeys(each for each in authors if each)) if all(authors) else ()
    if sheet.flags.shape == "list" and sheet.flags.annotator is not None:
        given = sheet.flags.annotator
    questions = headers.own_names(named(columns)) if are_asked or len(columns) > 1 else ()
    return CandidateLayout(Layout("list", named(columns), questions, annotator=given), score)


def _authors(sheet: Sheet, votes: Column) -> str | None:
    """The column that lists, beside each list of votes, as many names."""
    people = [e for e in sheet.columns.values() if e.kind in (Kind.ANNOTATOR, Kind.PERSON)]
    if sheet.flags.annotator is not None:
        people = [sheet[name] for name in sheet.flags.annotator]
    sizes = list(map(len, _first_lists(votes)))
    for column in people:
        lists = _first_lists(column)
        is_parallel = column is not votes and list(map(len, lists)) == sizes
        if is_parallel and any(len(set(each)) > 1 for each in lists):
            return column.name
    return None


def _are_twins(sheet: Sheet, column: Column, other: Column) -> bool:
    return sheet.determines([column.name], other.name) and sheet.determines(
        [other.name], column.name
    )


def _first_cells(column: Column) -> list[str]:
    return [column.cells.names[code] for code in column.cells.codes[:_FIRST_ROWS].tolist()]


def _first_lists(column: Column) -> list[list[str]]:
    return split_votes(_first_cells(column))
