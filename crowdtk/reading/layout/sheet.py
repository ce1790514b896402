"""A table as the search sees it: its columns, the flags, and which columns determine which."""

from collections import Counter
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from crowdtk.numeric.arrays import Ints
from crowdtk.reading.layout import names
from crowdtk.reading.layout.asking import Pins, with_pins
from crowdtk.reading.layout.column import FEW_LABELS, Column
from crowdtk.reading.layout.flags import ROW, Flags
from crowdtk.reading.layout.names import Kind
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.grid import Coded, Grid, joint
from crowdtk.reading.sources.nested import POSITION
from crowdtk.tasks import TASKS

FILE = "#file"  # stands for the file that a row is from
PLACE = "#place"  # stands for an answer's place in its record's list


@dataclass(frozen=True)
class Purpose:
    """What a table is read for."""

    one_author: bool = False  # it is gold or predictions, and no crowd's answers
    has_company: bool = False  # other inputs may hold the answers
    trust: Sequence[str] = ()


class Sheet:
    """Files with the same header are one sheet, in which the file is one more column."""

    def __init__(self, grids: Sequence[Grid], settings: InputSettings, purpose: Purpose) -> None:
        self.grids, self.settings, self.purpose = grids, settings, purpose
        self.grid = grid = _stacked(grids)
        self.flags, self.task = Flags(grid, settings), TASKS.get(settings.task)
        self.columns = {
            name: Column(name, cells, self._kind(name)) for name, cells in grid.columns.items()
        }
        self.place = {name: at for at, name in enumerate(self.columns)}
        self._groups: dict[frozenset[str], tuple[Ints, int]] = {}
        _correct_kinds(list(self.columns.values()))
        for each in self.columns.values() if self.task and self.task.values.is_free_text else ():
            is_varied = each.span is None and each.distinct > min(FEW_LABELS, each.filled / 4)
            each.is_free_text = is_varied and each.kind not in (Kind.ID, Kind.INDEX, Kind.TEXT)

    def __len__(self) -> int:
        return len(self.grid)

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    @property
    def has_listed_answers(self) -> bool:
        """Whether the rows were the members of a list of answers in each record."""
        return self.grid.answers_at is not None and self.count([PLACE]) > 1

    @property
    def adds_up(self) -> bool:
        """Whether --task says that one person's answer may have several labels or rows."""
        return self.task is not None and self.task.values.adds_up

    @property
    def names_files(self) -> bool:
        """Whether the flags say that each file is one annotator's."""
        return self.settings.annotator_from not in ("auto", "content")

    def under(self, pins: Pins) -> "Sheet":
        """The same table with more settings."""
        sheet = copy(self)
        sheet.settings = with_pins(self.settings, pins)
        sheet.flags = Flags(self.grid, sheet.settings)
        return sheet

    def free(self, *taken: Iterable[str | None]) -> list[Column]:
        """The columns that hold anything, and to which no flag gives a role beside the answers."""
        used = self.flags.taken.union(*taken)
        return [e for name, e in self.columns.items() if name not in used and e.filled]

    def may_answer(self, *taken: Iterable[str | None]) -> list[Column]:
        """The free columns whose cells could be answers, whatever their names."""
        within, path = set(self.flags.within), self.grid.answers_at
        return [
            each
            for each in self.free(*taken, self.flags.kept.values(), [POSITION] * bool(path))
            if each.holds_labels
            if (
                each.name in within
                if within
                else not path or f"{each.name}.".startswith(f"{path}.")
            )
        ]

    def has_peer(self, column: Column) -> bool:
        """Whether it is one of a series or has another column's few labels, unlike an id."""
        if column.kind not in (Kind.UNKNOWN, Kind.ANNOTATOR, Kind.PERSON):
            return False
        if self._stems[names.stem_of(column.name)] > 2 and column.holds_labels:
            return True
        return column.distinct <= FEW_LABELS and any(
            2 * len(each.labels.keys() & column.labels.keys()) > len(each.labels | column.labels)
            for each in self.columns.values()
            if each is not column and each.distinct <= FEW_LABELS and each.kind is not Kind.ID
        )

    @cached_property
    def _stems(self) -> Counter[tuple[str, ...]]:
        return Counter(map(names.stem_of, () if self.grid.is_headless else self.columns))

    def count(self, columns: Iterable[str]) -> int:
        """How many combinations of cells the columns have."""
        return self.groups(columns)[1]

    def determines(self, columns: Iterable[str], other: str) -> bool:
        """Whether rows that are alike in `columns` never differ in the cells that `other` fills."""
        return self.varying(columns, other) == 0

    def varying(self, columns: Iterable[str], other: str) -> float:
        """The share of the groups of rows alike in `columns` in which `other` differs."""
        (group, count), cells = self.groups(columns), self.cells(other)
        codes = cells.codes
        if "" in cells.names:
            group, codes = group[~cells.blank], codes[~cells.blank]
        some = np.zeros(count, np.int32)
        some[group] = codes
        return np.count_nonzero(np.bincount(group[some[group] != codes])) / count

    def groups(self, columns: Iterable[str]) -> tuple[Ints, int]:
        """[rows] A number for each combination of cells, and how many there are."""
        if (key := frozenset(columns)) not in self._groups:
            self._groups[key] = _numbered([self.cells(name) for name in key], len(self))
        return self._groups[key]

    def cells(self, name: str) -> Coded:
        sizes = list(map(len, self.grids))
        if name == FILE:
            return _counted(np.repeat(np.arange(len(sizes)), sizes))
        if name == ROW:
            return _counted(np.concatenate(list(map(np.arange, sizes))))
        if name == PLACE:
            rows, record = np.arange(len(self)), self.grid.columns[POSITION].codes
            first = np.where(np.diff(record, prepend=-1) != 0, rows, 0)
            return _counted(rows - np.maximum.accumulate(first))
        return self.grid.columns[name]

    def _kind(self, name: str) -> Kind:
        if self.grid.is_headless:
            return Kind.UNKNOWN
        is_position = name == POSITION and self.grid.is_typed
        return Kind.INDEX if is_position else names.kind_of(self.grid.doubled.get(name, name))


def _correct_kinds(columns: list[Column]) -> None:
    """Where the other headers or the cells rule out what a name suggests."""
    headers = {names.words_of(each.name) for each in columns}
    for each in columns:
        *stem, last = names.words_of(each.name) or ("",)
        is_a_label = last == "no" and (*stem, "yes") in headers
        are_initials = len(each.name) == 2 and not each.name.islower()  # they may spell SD or IP
        are_words = are_initials and each.distinct <= FEW_LABELS and each.span is None
        if is_a_label or (are_words and each.kind in (Kind.RECORD, Kind.FIGURE)):
            each.kind = Kind.UNKNOWN
        is_long = each.kind is Kind.UNKNOWN and last.endswith("id") and each.distinct > FEW_LABELS
        each.kind = Kind.ID if is_long else each.kind  # as in `docid`, but not in `valid`
        if (last, stem) == ("votes", []) and ("label",) in headers and each.is_whole:
            each.kind = Kind.FIGURE
    # Nothing is compared with itself, so `model1` and `model2` are voters if they coincide.
    for first, second in pairwise([each for each in columns if each.kind is Kind.OPTION]):
        if first.distinct <= FEW_LABELS and first.coincides_with(second):
            first.kind = second.kind = Kind.UNKNOWN


def _counted(codes: Ints) -> Coded:
    return Coded(codes.astype(np.int32), ["#"] * (int(codes.max(initial=0)) + 1))


def _numbered(columns: list[Coded], rows: int) -> tuple[Ints, int]:
    if not columns:
        return np.zeros(rows, np.int32), 1
    codes, bound = joint(*columns)
    if bound > 16 * rows:
        distinct, codes = np.unique(codes, return_inverse=True)
        return codes.astype(np.int32), len(distinct)
    is_used = np.zeros(bound, bool)
    is_used[codes] = True
    numbers = np.cumsum(is_used, dtype=np.int32)
    return numbers[codes] - 1, int(numbers[-1])


def _stacked(grids: Sequence[Grid]) -> Grid:
    """The columns that all the grids have, end to end. Outer spaces tell no cells apart."""
    columns = {}
    for name, first in grids[0].columns.items():
        if len(grids) == 1 and first.names == first.words:
            columns[name] = first
        elif all(name in each.columns for each in grids):
            words, codes = dict[str, int](), []
            for cells in (each.columns[name] for each in grids):
                numbers = [words.setdefault(word, len(words)) for word in cells.names]
                codes.append(np.array(numbers, np.int32)[cells.codes])
            columns[name] = Coded(np.concatenate(codes), list(words))
    return replace(grids[0], columns=columns, lines=np.concatenate([e.lines for e in grids]))
