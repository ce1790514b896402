"""What one column's cells are like. The work grows with the distinct cells, not with the rows."""

import re
from functools import cached_property

import numpy as np

from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.reading.layout import names
from crowdtk.reading.sources.grid import Coded

MANY_VALUES = 5000  # of a column with more, a sample speaks for the rest
SAMPLE_CELLS = 300
# What people and programs write for "no value", in lower case.
MARKERS = frozenset(("na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "--", "?", "."))

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d\d?)?")
_LONG_TEXT = 30  # bytes
_FEW_LABELS = 30  # more distinct sentences than this are no choice from a list


def as_number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def compared(cell: str) -> str:
    """A cell in the spelling in which columns are compared; empty for no value."""
    if (number := as_number(cell)) is not None:
        return f"{number:.12g}"
    return "" if (folded := cell.casefold()) in MARKERS - {"none"} else folded


class Profile:
    def __init__(self, name: str, cells: Coded) -> None:
        self.name, self.cells = name, cells

    def has(self, words: frozenset[str]) -> bool:
        """Whether its name has one of the words."""
        return names.has(names.own_name(self.name), words)

    @cached_property
    def filled(self) -> int:
        return len(self.cells.codes) - int(np.count_nonzero(self.cells.blank))

    @cached_property
    def distinct(self) -> int:
        return len(self.cells.names) - self.cells.names.count("")

    @property
    def is_unique(self) -> bool:
        """Whether every row has a cell of its own."""
        return self.distinct == len(self.cells.codes)

    @property
    def is_constant(self) -> bool:
        return len(self.cells.words) == 1 < len(self.cells.codes)

    @cached_property
    def sample(self) -> list[str]:
        """Filled cells from all over the column."""
        codes = self.cells.codes
        codes = codes if self.filled == len(codes) else codes[~self.cells.blank]
        return [self.cells.names[code] for code in codes[spaced(len(codes), SAMPLE_CELLS)].tolist()]

    @cached_property
    def is_prose(self) -> bool:
        """Whether it holds sentences, and more of them than a small table has long labels."""
        if self.distinct <= min(self.filled / 20, 10):
            return False
        wordy = sum(
            (
                len(cell.encode(errors="replace")) >= _LONG_TEXT
                and (" " in cell or not cell.isascii())
            )
            or cell.count(" ") >= 3
            for cell in self.sample
            if cell[0] + cell[-1] != "[]"
        )
        return 2 * wordy > len(self.sample)

    @property
    def is_free_text(self) -> bool:
        return self.is_prose and (self.distinct > _FEW_LABELS or self.distinct > 0.6 * self.filled)

    @cached_property
    def spellings(self) -> list[str]:
        """[words] Each in the spelling in which columns are compared."""
        return list(map(compared, self.cells.names))

    @cached_property
    def labels(self) -> dict[str, int]:
        """How often each value occurs, in the spelling in which columns are compared."""
        times: dict[str, int] = {}
        if self.distinct > MANY_VALUES:
            pairs = [(compared(cell), 1) for cell in self.sample]
        else:
            counts = np.bincount(self.cells.codes, minlength=len(self.cells.words))
            pairs = list(zip(self.spellings, counts.tolist(), strict=True))
        for label, count in pairs:
            if label and count:
                times[label] = times.get(label, 0) + count
        return times

    @cached_property
    def is_numeric(self) -> bool:
        """A stray word among the numbers does not count."""
        numbers = sum(count for label, count in self.labels.items() if _NUMBER.fullmatch(label))
        return numbers > 0.9 * sum(self.labels.values())

    @cached_property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers from 0, as counts are, but for a slip or two."""
        whole = sum(count for label, count in self.labels.items() if label.isdecimal())
        others = sum(self.labels.values()) - whole
        return whole > 2 * others and others <= max(1, whole / 50)

    def numbers(self, rows: Ints) -> Floats:
        """[rows] NaN for a cell that is no number."""
        used, codes = np.unique(self.cells.codes[rows], return_inverse=True)
        found = [as_number(self.cells.names[code]) for code in used.tolist()]
        return np.array(found, float)[codes]

    def share_among(self, labels: dict[str, int] | set[str]) -> float:
        """The share of its values that are among `labels`."""
        inside = sum(count for label, count in self.labels.items() if label in labels)
        return inside / max(sum(self.labels.values()), 1)

    def varying_share(self, groups: Ints, bound: int) -> float | None:
        """Among the groups with several filled cells, the share in which they differ.

        None if there is no such group.
        """
        rows: Bools | slice = slice(None) if self.filled == len(groups) else ~self.cells.blank
        codes, groups = self.cells.codes[rows], groups[rows]
        if bound > 4 * len(groups):
            groups = np.unique(groups, return_inverse=True)[1]
        sizes = np.bincount(groups)
        if not (several := np.count_nonzero(sizes > 1)):
            return None
        some = np.zeros(len(sizes), np.int32)
        some[groups] = codes
        return np.count_nonzero(np.bincount(groups[some[groups] != codes])) / several


def spaced(count: int, most: int) -> Ints:
    """Up to `most` of `count` rows, spread over them without a period that a table could share."""
    if count <= most:
        return np.arange(count)
    return np.sort((np.arange(most) * 0.6180339887498949 % 1 * count).astype(np.int64))
