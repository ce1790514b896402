"""A layout's items and votes, handed to the collector. No other part of the search touches it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from crowdtk.data.account import listed
from crowdtk.data.answer_table import GOLD, AnswerColumns, AnswerValues
from crowdtk.data.table_columns import NameColumn, Numbering, Places
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Bools, Ints
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout import names, sequences
from crowdtk.reading.layout.asking import AmbiguousLayoutError, Offer
from crowdtk.reading.layout.cells import (
    TICKED,
    as_number,
    choice_separator,
    compared,
    listed_values,
    parts_of,
)
from crowdtk.reading.layout.flags import ROW
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.unpivot import CastVotes, combined, unpivot
from crowdtk.reading.sources import fields, jsonl, revisions
from crowdtk.reading.sources.embedded import is_nested
from crowdtk.reading.sources.grid import Coded, Grid, first_rows, joint
from crowdtk.reading.sources.nested import POSITION
from crowdtk.reading.sources.record_runs import RecordRun, parsed_values
from crowdtk.tasks import TASKS

MAX_CHOICE_CELLS = 100_000

_MILLISECONDS = frozenset(("ms", "msec", "millisecond", "milliseconds"))


def hand_over(grid: Grid, layout: Layout, kept: Mapping[str, str], collector: Collector) -> None:
    """`kept` gives the column for each name in `input.keep_columns`."""
    if layout.shape == "tokens":
        reader = jsonl.RecordReader(collector)
        reader.add_all(sequences.records(grid, layout, kept))
        return
    votes = list(unpivot(grid, layout, collector.settings.choice_separator))
    if layout.shape == "transposed":
        versions = _add_headers(grid, votes, collector)
    else:
        versions = {None: _add_items(grid, layout, kept, collector)}
    if layout.gold is not None and (len(layout.questions) < 2 or layout.shape == "one-hot"):
        question = next((each.question for each in votes), None)
        votes.append(CastVotes(layout.gold, slice(None), grid.columns[layout.gold], GOLD, question))
    by_question: dict[str | None, list[CastVotes]] = defaultdict(list)
    for each in chain.from_iterable(_by_question(grid, layout, own) for own in votes):
        # --label-column chooses one question, which then needs no name.
        is_unnamed = layout.questions == (collector.settings.label_column,) and not layout.question
        by_question[None if is_unnamed else each.question].append(each)
    details = _details(grid, layout, {name: kept.get(name) for name in collector.fields})
    for question, own in by_question.items():
        collector.question(question)
        if question is not None and layout.question is None and layout.shape != "transposed":
            collector.ask(question)
        values, cells = _values(grid, layout, own, collector)
        for each, cell in zip(own, cells, strict=True):
            given = _Given(grid, layout, each, versions[each.item], values, cell)
            collector.add_columns(given.columns(question, details, collector))


def refuse_blank(grid: Grid, rows: Bools | Ints, role: str, column: str) -> None:
    """`rows` are those without the cell."""
    if len(found := np.arange(len(grid))[rows]):
        source = grid.source(int(found[0]))
        raise DataError(f"this row has no {role}", f"fill in its {column!r}", source)


def _add_items(grid: Grid, layout: Layout, kept: Mapping[str, str], collector: Collector) -> Ints:
    """Add the distinct items, and return [rows] each row's version."""
    ids = _ids(grid, layout, collector)
    text = None if layout.text is None else grid.columns[layout.text]
    first, version = first_rows(ids.codes if text is None else joint(ids, text)[0])
    called = ids.names
    if len(first) != len(called) or (ids.codes[first] != np.arange(len(first))).any():
        called = [called[each] for each in ids.codes[first].tolist()]
    texts = None if text is None else [text.words[e] or None for e in text.codes[first].tolist()]
    # Ids that differ only in outer spaces are one item, which joining finds.
    are_distinct = text is None and ids.names == ids.words and all(called) and len(layout.item) < 2
    lines = grid.lines[first] * grid.has_lines
    if start := collector.add_items(called, lines, texts, are_distinct=are_distinct):
        version = version + start
    for name, column in kept.items():
        cells = grid.columns[column]
        rows = first_rows(version.astype(np.int64) * len(cells.words) + cells.codes)[0]
        values = cells.values or cells.words
        collector.keep(name, version[rows], [values[code] for code in cells.codes[rows].tolist()])
    return version


def _ids(grid: Grid, layout: Layout, collector: Collector) -> Coded:
    """Where the text is the item, its id is empty; where the row is, its number."""
    key = layout.item or (layout.text or ROW,)
    if ROW in key:
        return Coded(np.arange(len(grid)), [str(number) for number in range(1, len(grid) + 1)])
    ids = combined([grid.columns[name] for name in key])
    # A record may give its text in place of an id.
    has_text = grid.is_typed and layout.item and layout.text is not None
    is_blank = ids.blank & grid.columns[layout.text or ""].blank if has_text else ids.blank
    if layout.item and layout.item != (POSITION,):
        collector.saw_ids()
    if not is_blank.any():
        return ids if layout.item else Coded(ids.codes, [""] * len(ids.words))
    if layout.shape in ("long", "one-hot") and (layout.annotator or layout.is_anonymous):
        refuse_blank(grid, is_blank, "item", key[0])
    # Where each row is an item, one without an id is still an item of its own.
    rows, codes = np.flatnonzero(is_blank), ids.codes.copy()
    codes[rows] = len(ids.words) + np.arange(len(rows))
    collector.account.repair(
        "items without an id named after their rows", grid.source(rows[0]), len(rows)
    )
    words = ids.words if layout.item else [""] * len(ids.words)
    return Coded(codes, [*words, *(f"row {row + 1}" for row in rows.tolist())])


def _add_headers(
    grid: Grid, votes: Sequence[CastVotes], collector: Collector
) -> dict[str | None, Ints]:
    """Add the items that the headers name, and return [rows] the version of each."""
    texts = {
        each.item or "": grid.captions.get(each.column)
        or grid.doubled.get(each.column, each.column)
        for each in votes
    }
    stated = [e if names.is_sentence(e) and not votes[0].question else None for e in texts.values()]
    collector.saw_ids()
    lines = np.full(len(texts), grid.header_line or 0, np.int32)
    start = collector.add_items(list(texts), lines, stated if any(stated) else None)
    return {item: np.full(len(grid), start + at, np.int32) for at, item in enumerate(texts)}


def _by_question(grid: Grid, layout: Layout, votes: CastVotes) -> Iterator[CastVotes]:
    """The votes apart, by the question that their rows name."""
    if layout.question is None:
        yield votes
        return
    asked, rows = grid.columns[layout.question], np.arange(len(grid))[votes.rows]
    refuse_blank(grid, rows[asked.blank[rows] & ~votes.said.blank], "question", layout.question)
    questions = Numbering()
    question = questions.numbers(asked.names)[asked.codes[rows]]
    order = np.argsort(question, kind="stable")
    bounds = np.searchsorted(question[order], np.arange(len(questions) + 1))
    for name, number in questions.items():
        if name:
            own = order[bounds[number] : bounds[number + 1]]
            said, by = votes.said, votes.authors
            by = by if isinstance(by, str) else Coded(by.codes[own], by.words)
            said = said.take(own) if votes.choices is None else Coded(said.codes[own], said.words)
            name = name if votes.question is None else f"{name} {votes.question}"
            yield replace(votes, rows=rows[own], said=said, authors=by, question=name)


class _Given(NamedTuple):
    """The votes of one column on one question. `cell` is [votes] each one's place in `values`."""

    grid: Grid
    layout: Layout
    votes: CastVotes
    version: Ints  # [rows of the grid]
    values: AnswerValues
    cell: Ints

    def columns(
        self, question: str | None, details: Mapping[str, Any], collector: Collector
    ) -> AnswerColumns:
        rows, by = self.votes.rows, self.votes.authors
        is_gold = self.votes.column == self.layout.gold
        own = self._counted(question, details.get("status"), is_gold, collector)
        if not isinstance(own, slice):
            rows = np.arange(len(self.grid))[rows][own]
        return AnswerColumns(
            self.version[rows],
            by if isinstance(by, str) else NameColumn(by.codes[own], by.names),
            _taken(self.values, self.cell[own]),
            self.grid.lines[rows] * self.grid.has_lines,
            question,
            gold=is_gold,
            **({} if is_gold else _at(details, rows)),
        )

    def _counted(
        self, question: str | None, status: NameColumn | None, is_gold: bool, collector: Collector
    ) -> Ints | Bools | slice:
        """The votes that are given, or that take an answer back. The others are accounted for."""
        grid, layout, by = self.grid, self.layout, self.votes.authors
        is_filled = (self.values.task.codes >= 0)[self.cell]
        # A record without an annotator is the file's own answer; an empty cell is a slip.
        is_named = isinstance(by, str) or ~by.blank | (is_filled & grid.is_typed)
        if is_filled.all() and np.all(is_named) and not is_gold:
            return slice(None)
        rows = np.arange(len(grid))[self.votes.rows]
        if not np.all(is_named):
            refuse_blank(grid, rows[is_filled > is_named], "annotator", layout.annotator[0])
        if is_gold:  # a long table repeats an item's gold on each of its rows
            once = first_rows(
                self.version[rows].astype(np.int64) * len(self.values.size) + self.cell
            )[0]
            return once[is_filled[once]]
        is_void = np.zeros(len(rows), bool)
        if status is not None:
            meanings = map(collector.statuses.meaning, status.names)
            ends = [revisions.is_void(each) or each == revisions.REJECTED for each in meanings]
            is_void = is_named & np.array(ends, bool)[status.codes[rows]]
        if layout.shape in ("long", "one-hot") and layout.annotator:
            empty = grid.lines[rows[is_named & ~is_filled & ~is_void]] * grid.has_lines
            collector.account.skip_all("empty", Places.in_file(grid.name, empty))
        if layout.question is not None:
            collector.mention(question, np.unique(self.version[rows[~is_filled]]))
        counted: Bools = is_filled | is_void
        return counted


def _details(grid: Grid, layout: Layout, wanted: Mapping[str, str | None]) -> dict[str, Any]:
    """[rows] What else the columns say of each answer, under the names in `AnswerColumns`."""

    def named(column: str) -> NameColumn:
        return NameColumn(grid.columns[column].codes, grid.columns[column].names)

    found: dict[str, Any] = {"fields": {name: named(e) for name, e in wanted.items() if e}}
    if layout.status is not None:
        found["status"] = codes, cells = named(layout.status)
        if names.has(layout.status, frozenset(("rejected",))):
            words = [revisions.REJECTED * (compared(each) in TICKED) for each in cells]
            found["status"] = NameColumn(codes, words)
    if layout.time is not None:
        codes, cells = named(layout.time)
        found["time"] = revisions.times(cells)[codes]
    if layout.duration is not None:
        codes, cells = named(layout.duration)
        unit = 1000 if names.has(layout.duration, _MILLISECONDS) else 1
        found["seconds"] = revisions.durations(cells)[codes] / unit
    return found | ({} if layout.batch is None else {"batch": named(layout.batch)})


def _at(detail: Any, rows: Ints | slice) -> Any:
    if isinstance(detail, Mapping):
        return {name: _at(each, rows) for name, each in detail.items()}
    return (
        detail._replace(codes=detail.codes[rows])
        if isinstance(detail, NameColumn)
        else detail[rows]
    )


def _taken(values: AnswerValues, cell: Ints) -> AnswerValues:
    """Plain labels of one task, which most are, need only their codes."""
    is_given = values.task.codes >= 0
    is_plain = (
        len(values.task.names) == 1 and not any(values.whole) and (values.size == is_given).all()
    )
    if not is_plain or not (is_given.all() or is_given[cell].all()):
        return values.take(cell)
    labels = np.zeros(len(is_given), np.int32)
    labels[is_given] = values.label.codes
    label = NameColumn(labels[cell], values.label.names)
    return AnswerValues.of_labels(TASKS[values.task.names[0]], label)


def _values(
    grid: Grid, layout: Layout, columns: Sequence[CastVotes], collector: Collector
) -> tuple[AnswerValues, list[Ints]]:
    """The distinct answers to one question, and for each column [votes] their places among those.

    Each is parsed as the label of a native record, and so by whichever task takes it.
    """
    missing = {*layout.missing, *(f"{e}.0" for e in layout.missing if as_number(e) is not None)}
    cells, ticked = Numbering(), dict[str, list[str]]()
    places = []
    cells.numbers([""] * all(not each.said.words for each in columns))
    for each in columns:
        said = ["" if cell in missing else cell for cell in each.said.names]
        if each.choices is not None:
            said = [cell and repr(own) for cell, own in zip(said, each.choices, strict=True)]
            ticked |= zip(said, each.choices, strict=True)
        places.append(cells.numbers(said)[each.said.codes])
    if not ticked and (nested := next(filter(is_nested, cells), None)) is not None:
        cause = f"the answers in {columns[0].column!r} are nested, as {listed([nested])} is"
        remedy = "give each answer a row, or an object with its annotator and label"
        raise DataError(cause, remedy, grid.header)
    is_literal = layout.shape in ("counts", "one-hot", "list") or (
        grid.is_typed and all(each.column == "label" for each in columns)
    )
    question = columns[0].question
    choices = ticked or _choices(list(filter(None, cells)), question, collector, is_literal)
    if len(choices) > MAX_CHOICE_CELLS and not ticked:
        cause = f"a column of choices may have {MAX_CHOICE_CELLS:,} distinct cells"
        raise DataError(cause, "give each choice a row, and add --task choices", grid.header)
    # A consensus with a column for each question has a rating's nearest grade beside it.
    is_rated = collector.one_author and {f"{question}_label", f"{question}_confidence"} <= {
        *grid.columns
    }
    records = [
        {"value": as_number(e)} if is_rated else {"label": choices.get(e, e) if e else None}
        for e in cells
    ]
    header = Places.in_file(grid.name, np.full(len(records), grid.header_line or 0))
    run = RecordRun(records, records, header, {"value" if is_rated else "label"})
    values = parsed_values(run, fields.PARSERS, collector)
    try:
        collector.check_labels(len(values.label.names), grid.header)
    except DataError as error:
        if any(as_number(each) is None for each in values.label.names):
            raise
        offer = Offer("the numbers lie on a scale", {"task": "ratings"})
        raise AmbiguousLayoutError.among(error.cause, [offer], grid.header) from None
    return values, places


def _choices(
    cells: list[str], question: str | None, collector: Collector, is_literal: bool
) -> dict[str, list[str]]:
    """Empty where every cell is one label. With `is_literal`, only a list holds several."""
    task, separator = collector.stated_task(question), collector.settings.choice_separator
    if separator is not None and not is_literal:
        return {cell: parts_of(cell, separator.replace("\\n", "\n")) for cell in cells}
    is_single = task is not None and not task.values.adds_up
    # A flag for ratings may be meant for other questions than one whose cells are lists.
    if (
        is_single
        and not is_literal
        and task
        and (task.values.limits_labels or task.values.is_free_text)
    ):
        return {}
    lists = {cell: listed_values(cell) for cell in cells if cell.startswith("[")}
    if any(each is not None for each in lists.values()):
        found = ((cell, lists.get(cell)) for cell in cells)
        return {cell: [cell] if own is None else list(filter(None, own)) for cell, own in found}
    if is_literal or is_single or (separator := choice_separator(cells)) is None:
        return {}
    example = listed([next(cell for cell in cells if separator in cell)])
    note = f"cells such as {example} were read as several choices"
    collector.account.warn(f"{note}; if each is one class, add --task classes")
    return {cell: parts_of(cell, separator) for cell in cells}
