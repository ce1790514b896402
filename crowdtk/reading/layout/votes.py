"""A layout applied to a grid: the one way in which tables, JSON and data frames become answers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain

import numpy as np

from crowdtk.data.answer_table import GOLD, AnswerColumns, ValueColumn
from crowdtk.data.table_columns import NameColumn, Names, Places
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Bools, Ints, offsets, ranges
from crowdtk.reading.account import listed
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout.cast import CastVotes, cast_votes
from crowdtk.reading.layout.choices import split_choices
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.profile import as_number
from crowdtk.reading.layout.row_items import add_items, refuse_blank
from crowdtk.reading.layout.state import row_states
from crowdtk.reading.layout.transposed import as_long
from crowdtk.reading.sources import revisions
from crowdtk.reading.sources.embedded import is_nested
from crowdtk.reading.sources.grid import Coded, Grid, first_rows
from crowdtk.tasks import CHOICES, CLASSES


def apply(grid: Grid, layout: Layout, kept: Mapping[str, str], collector: Collector) -> None:
    """`kept` gives the column for each name in `input.keep_columns`."""
    is_long = layout.shape in ("long", "one-hot") and layout.annotator is not None
    if layout.shape == "transposed":
        (grid, layout), kept = as_long(grid, layout), {}
    version = add_items(grid, layout, kept, collector)
    adder = _Adder(grid, layout, version, collector, counts_empty=is_long)
    by_question: dict[str | None, list[CastVotes]] = defaultdict(list)
    separator = collector.settings.choice_separator
    for votes in cast_votes(grid, layout, separator):
        for own in _by_question(grid, layout, votes):
            by_question[own.question].append(own)
    golds: dict[str | None, CastVotes] = {}
    if layout.gold is not None and len(layout.questions) < 2:
        gold = CastVotes(
            layout.gold,
            slice(None),
            grid.columns[layout.gold],
            GOLD,
            next(iter(layout.questions), None),
        )
        golds = {each.question: each for each in _by_question(grid, layout, gold)}
    for question in dict.fromkeys([*by_question, *golds]):
        if layout.question is None and question is not None:
            collector.ask(question)
        adder.add(question, by_question[question], golds.get(question))


def _by_question(grid: Grid, layout: Layout, votes: CastVotes) -> Iterator[CastVotes]:
    """The votes apart, by the question that their rows name."""
    if layout.question is None:
        yield votes
        return
    asked, rows = grid.columns[layout.question], np.arange(len(grid))[votes.rows]
    refuse_blank(grid, rows[asked.blank[rows] & ~votes.said.blank], "question", layout.question)
    questions = Names()
    question = questions.numbers(asked.names)[asked.codes[rows]]
    order = np.argsort(question, kind="stable")
    bounds = np.searchsorted(question[order], np.arange(len(questions) + 1))
    for name, number in questions.items():
        if name:
            own = order[bounds[number] : bounds[number + 1]]
            said, by = votes.said, votes.authors
            by = by if isinstance(by, str) else Coded(by.codes[own], by.words)
            said = said.take(own) if votes.choices is None else Coded(said.codes[own], said.words)
            yield replace(votes, rows=rows[own], said=said, authors=by, question=name)


class _Adder:
    """Turns cells into the collector's answers. `version` is each row's item."""

    def __init__(
        self, grid: Grid, layout: Layout, version: Ints, collector: Collector, counts_empty: bool
    ) -> None:
        self.grid, self.layout, self.version = grid, layout, version
        self.collector, self.counts_empty = collector, counts_empty
        self.lines = grid.lines if grid.has_lines else np.zeros_like(grid.lines)
        self.authors = {each.name: each.authors for each in layout.answers}

    def add(self, question: str | None, columns: list[CastVotes], gold: CastVotes | None) -> None:
        """The columns of one question share their labels, and how a cell spells several."""
        every, cells = columns if gold is None else [*columns, gold], Names()
        said = [self._without_missing(each.said.names) for each in every]
        cell_of = [cells.numbers(each) for each in said]
        choices = columns[0].choices if columns else None
        if choices is not None:
            of_cell = dict(zip(said[0], choices, strict=True))
            choices = [of_cell.get(cell, [cell]) for cell in cells]
        elif self.layout.shape not in ("counts", "one-hot", "list"):
            is_literal = self.grid.is_typed and all(each.column == "label" for each in columns)
            choices = split_choices(list(cells), self.collector, is_literal)
        if (nested := next(filter(is_nested, cells), None)) is not None:
            cause = f"the answers in {columns[0].column!r} are nested, as {listed([nested])} is"
            remedy = "give each answer a row, or an object with its annotator and label"
            raise DataError(cause, remedy, self.grid.header)
        task = CLASSES if choices is None else CHOICES
        values = list(filter(None, cells) if choices is None else chain.from_iterable(choices))
        self.collector.question(question)
        self.collector.check_labels(len(set(values)), self.grid.header)
        is_filled = np.array([bool(cell) for cell in cells], bool)
        size = np.array(is_filled if choices is None else list(map(len, choices)), np.int32)
        starts = offsets(size)
        for votes, own in zip(every, cell_of, strict=True):
            cell = own.take(votes.said.codes)
            rows, cell, annotator = self._given(votes, cell, is_filled.take(cell), votes is gold)
            if task is CHOICES:
                label = NameColumn(ranges(starts[cell], starts[cell + 1]), values)
            else:
                label = NameColumn(cell if is_filled.all() else cell[is_filled[cell]], list(cells))
            sizes = None if task is CLASSES and len(label.codes) == len(cell) else size.take(cell)
            value = ValueColumn.of_labels(task, label, sizes)
            if not isinstance(rows, slice):
                value = value._replace(task=NameColumn(is_filled[cell] - 1, [task.name]))
            asked = {name: self.grid.columns.get(name) for name in self.collector.fields}
            fields = {k: NameColumn(v.codes[rows], v.names) for k, v in asked.items() if v}
            states = {} if votes is gold else row_states(self.grid, self.layout, rows)
            item, lines = self.version[rows], self.lines[rows]
            self.collector.add_columns(
                AnswerColumns(
                    item,
                    annotator,
                    value,
                    lines,
                    question,
                    gold=votes is gold,
                    fields=fields,
                    **states,
                )
            )

    def _without_missing(self, cells: list[str]) -> list[str]:
        missing = {
            *self.layout.missing,
            *(f"{each}.0" for each in self.layout.missing if as_number(each) is not None),
        }
        return ["" if cell in missing else cell for cell in cells] if missing else cells

    def _given(
        self, votes: CastVotes, cell: Ints, is_filled: Bools, is_gold: bool
    ) -> tuple[Ints | slice, Ints, NameColumn]:
        """The rows, cells and annotators of the votes that count; the others are accounted for."""
        collector, by = self.collector, votes.authors
        if isinstance(by, str):
            annotator = NameColumn(np.zeros(len(cell), np.int32), [by])
            is_named = np.ones(len(cell), bool)
        else:
            annotator = NameColumn(by.codes, by.names)
            # A record without an annotator is the file's own answer; an empty cell is a slip.
            is_named = ~by.blank | (is_filled & self.grid.is_typed)
        if is_filled.all() and is_named.all() and not is_gold:
            return votes.rows, cell, annotator
        rows = np.arange(len(self.grid))[votes.rows]
        author = self.authors.get(votes.column)
        refuse_blank(
            self.grid,
            rows[is_filled & ~is_named],
            "annotator",
            author or self.layout.annotator or "",
        )
        if is_gold:  # a long table repeats an item's gold on each of its rows
            once = first_rows(
                self.version[rows].astype(np.int64) * (cell.max(initial=0) + 1) + cell
            )[0]
            once = once[is_filled[once]]
            return rows[once], cell[once], annotator.take(once)
        is_void = np.zeros(len(rows), bool)
        if (status := row_states(self.grid, self.layout, rows).get("status")) is not None:
            meanings = map(collector.statuses.meaning, status.names)
            ends = [revisions.is_void(x) or x == revisions.REJECTED for x in meanings]
            is_void = is_named & np.array(ends, bool)[status.codes]
        if self.counts_empty:
            empty = self.lines[rows[is_named & ~is_filled & ~is_void]]
            collector.account.skip_all("empty", Places.in_file(self.grid.name, empty))
        if self.layout.question is not None:
            collector.mention(votes.question, np.unique(self.version[rows[~is_filled]]))
        counted = is_filled | is_void
        return rows[counted], cell[counted], annotator.take(counted)
