"""What one column's cells are like. The work grows with the distinct cells, not with the rows."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.reading.layout import names
from crowdtk.reading.layout.cells import TICKED, UNTICKED, as_number, compared, split_votes
from crowdtk.reading.layout.names import Kind
from crowdtk.reading.sources.grid import Coded

FEW_LABELS = 30  # more distinct words than this are no choice from a list, unless they recur
FEW_ROWS = 10  # fewer cells than this may all differ, or all be alike, by chance

_MANY_VALUES = 5000  # of a column with more, a sample speaks for the rest
_SAMPLE_CELLS = 300
_LONG_TEXT = 30  # bytes
_PARTS = re.compile(r"[\n|;,\[\]'\"]+")


class Column:
    def __init__(self, name: str, cells: Coded, kind: Kind) -> None:
        self.name, self.cells, self.kind = name, cells, kind
        self.is_free_text = False  # --task says that answers are prose, and this may be one

    def has(self, words: frozenset[str]) -> bool:
        """Whether its own name has one of the words."""
        return names.has(names.own_name(self.name), words)

    @cached_property
    def filled(self) -> int:
        return len(self.cells.codes) - int(np.count_nonzero(self.cells.blank))

    @cached_property
    def distinct(self) -> int:
        return len(self.cells.names) - self.cells.names.count("")

    @property
    def is_constant(self) -> bool:
        return self.distinct == 1 and self.filled == len(self.cells.codes) > 1

    @cached_property
    def sample(self) -> list[str]:
        """Filled cells from all over the column."""
        codes = self.cells.codes
        codes = codes if self.filled == len(codes) else codes[~self.cells.blank]
        return [
            self.cells.names[each] for each in codes[spaced(len(codes), _SAMPLE_CELLS)].tolist()
        ]

    @cached_property
    def labels(self) -> Counter[str]:
        """How often each value occurs, in the spelling in which columns are compared."""
        if self.distinct > _MANY_VALUES:
            return Counter(filter(None, map(compared, self.sample)))
        times = Counter[str]()
        counts = np.bincount(self.cells.codes, minlength=len(self.cells.words)).tolist()
        for cell, count in zip(self.cells.names, counts, strict=True):
            if count and (label := compared(cell)):
                times[label] += count
        return times

    @cached_property
    def is_prose(self) -> bool:
        """Whether it holds sentences, and more of them than a form has long answers."""
        if self.distinct <= min(self.filled / 3, FEW_ROWS):
            return False
        wordy = sum(
            cell.count(" ") >= 3
            or (len(cell.encode(errors="replace")) >= _LONG_TEXT and not cell.isascii())
            for cell in self.sample
            if cell[0] + cell[-1] != "[]"
        )
        return 2 * wordy > len(self.sample)

    @cached_property
    def span(self) -> tuple[float, float] | None:
        """The range of its numbers but for outliers; None unless nearly all cells are numbers."""
        pairs = [(as_number(label), count) for label, count in self.labels.items()]
        numbers = sorted((number, count) for number, count in pairs if number is not None)
        if sum(count for _, count in numbers) <= 0.9 * self.labels.total():
            return None
        values, reached = [each for each, _ in numbers], np.cumsum([each for _, each in numbers])
        low, high = np.searchsorted(reached, [0.02 * reached[-1], 0.98 * reached[-1]])
        return values[low], values[high]

    @cached_property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers from 0, as counts are, but for a slip or two."""
        whole = sum(count for label, count in self.labels.items() if label.isdecimal())
        others = self.labels.total() - whole
        return whole > 2 * others and others <= max(1, whole / 50)

    @cached_property
    def holds_people(self) -> bool:
        """Whether its cells are such names as `coder 2`."""
        cells = set(self.sample[:FEW_LABELS])
        are_named = all(
            names.has(each, names.ANNOTATOR) and len(each) < _LONG_TEXT for each in cells
        )
        return len(cells) > 1 and are_named

    @property
    def is_box(self) -> bool:
        return self.distinct <= 6 and self.labels.keys() <= TICKED | UNTICKED

    @cached_property
    def lists(self) -> list[list[str]]:
        """The values in the sample's cells, if most of them hold several; else empty."""
        if self.span is not None and not any("," in cell for cell in self.sample):
            return []
        lists = split_votes(self.sample)
        is_wordy = self.is_prose and len({e for own in lists for e in own}) > len(lists) + FEW_ROWS
        are_decimals = self.span is not None and not self.name.endswith("s")
        is_listed = 2 * sum(len(own) > 1 for own in lists) > len(lists)
        return lists if is_listed and not is_wordy and not are_decimals else []

    @cached_property
    def repeats_labels(self) -> bool:
        """Whether its lists often hold a label twice, as votes do and choices never do."""
        lists = [list(filter(None, each)) for each in self.lists]
        is_flat = not any(each[0] in "[{" for own in lists for each in own)
        return is_flat and 10 * sum(len(set(own)) < len(own) for own in lists) >= len(lists) > 0

    @cached_property
    def parts(self) -> frozenset[str]:
        """Its labels, also where a cell holds several."""
        split = (compared(part.strip()) for each in self.labels for part in _PARTS.split(each))
        return frozenset(filter(None, split))

    @cached_property
    def holds_labels(self) -> bool:
        """Whether the cells could be answers, which texts, ids and counters cannot."""
        if self.is_free_text:
            return True
        if not self.labels or any(cell.startswith(("{", "[{")) for cell in self.sample):
            return False
        is_unique = self.distinct == self.filled >= FEW_ROWS
        if self.span is not None:
            is_dense = self.span[1] - self.span[0] < 2 * self.filled
            return not (is_unique and self.is_whole and (is_dense or self.span[1] > 1000))
        if len(self.parts) < min(self.distinct, FEW_LABELS):  # several choices
            return True
        if self.is_prose:
            is_called = self.kind in (Kind.ANSWER, Kind.CRITERION)
            return is_called and self.distinct <= min(FEW_LABELS, self.filled / 4)
        is_varied = is_unique or self.distinct > max(FEW_LABELS, self.filled / 2)
        return not is_varied or self.kind is Kind.ANSWER

    def numbers(self, rows: Ints) -> Floats:
        """[rows] NaN for a cell that is no number."""
        used, codes = np.unique(self.cells.codes[rows], return_inverse=True)
        return np.array([as_number(self.cells.names[code]) for code in used.tolist()], float)[codes]

    def coincides_with(self, other: "Column", slips: float = 0.02) -> bool:
        """Whether some rows have the same cell in both, beyond a slip or two."""
        rows = spaced(len(self.cells.codes), _MANY_VALUES)
        own, others = (np.array(e.cells.names, object)[e.cells.codes[rows]] for e in (self, other))
        return bool(np.mean((own == others) & (own != "")) > slips)

    def is_coded_like(self, other: "Column", stretch: float = 10) -> bool:
        """Whether they could answer one question. One scale may be `stretch` times the other."""
        if self.is_free_text or other.is_free_text:
            return self.is_free_text == other.is_free_text
        if self.span is not None and other.span is not None:
            (low, high), (other_low, other_high) = self.span, other.span
            sizes = sorted(max(abs(a), abs(b), 1) for a, b in (self.span, other.span))
            is_near = (
                low <= other_high + 1
                and other_low <= high + 1
                and sizes[1] <= max(stretch * sizes[0], 10)
            )
            grades = [each.distinct for each in (self, other) if each.is_whole]
            is_measured = len(grades) == 1 and grades[0] * FEW_ROWS < self.distinct + other.distinct
            return is_near and not is_measured
        shared = self.parts & other.parts
        fewer, more = sorted((len(self.parts), len(other.parts)))
        return 3 * len(shared) >= fewer > 0 and more <= max(2 * FEW_LABELS, 4 * fewer)


def coded_alike(columns: Iterable[Column], stretch: float = 10) -> list[list[Column]]:
    """The groups of columns that share their labels, each in its order, and the largest first."""
    columns, groups = list(columns), list[list[Column]]()
    for column in columns:
        near = [
            e
            for e in groups
            if any(column.is_coded_like(x, stretch) for x in e[:FEW_ROWS] + e[-FEW_ROWS:])
        ]
        groups = [each for each in groups if not any(each is own for own in near)]
        groups.append([member for each in near for member in each] + [column])
    place = {column: at for at, column in enumerate(columns)}
    return sorted((sorted(each, key=place.__getitem__) for each in groups), key=len, reverse=True)


def named(columns: Iterable[Column]) -> tuple[str, ...]:
    return tuple(each.name for each in columns)


def spaced(count: int, most: int) -> Ints:
    """Up to `most` of `count` rows, spread over them without a period that a table could share."""
    if count <= most:
        return np.arange(count)
    return np.sort((np.arange(most) * 0.6180339887498949 % 1 * count).astype(np.int64))
