"""A column's value for each answer, as one of a few levels."""

from typing import NamedTuple

import numpy as np

from crowdtk.data.dataset import Dataset
from crowdtk.errors import UsageError
from crowdtk.numeric.arrays import Floats, Ints

MOST_NUMBERS = 25  # A column of more distinct numbers is a quantity, and is cut into quarters.


class Levels(NamedTuple):
    column: str
    names: list[str]  # in order
    level: Ints  # [answers] -1 where the cell is blank
    numbers: Floats | None = None  # [answers] where the column is a quantity

    @classmethod
    def of(cls, dataset: Dataset, column: str, flag: str) -> "Levels":
        field = dataset.fields.get(column)
        used = [] if field is None else np.unique(field.codes[field.codes >= 0]).tolist()
        if field is None or not used:
            raise UsageError(f"{flag} {column}: no answer has a value in that column")
        names = sorted({field.names[code] for code in used})
        values = _numbers(names)
        if values is not None:
            names, values = [names[at] for at in np.argsort(values, kind="stable")], np.sort(values)
        index = {name: at for at, name in enumerate(names)}
        level = field.mapped(np.array([*(index.get(name, -1) for name in field.names), -1]))
        if values is None or len(names) <= MOST_NUMBERS:
            return cls(column, names, level)
        ranked = np.sort(level[level >= 0])
        firsts = np.unique(ranked[np.arange(4) * len(ranked) // 4])
        ranges = zip(firsts.tolist(), [*(firsts[1:] - 1).tolist(), -1], strict=True)
        quarters = [" to ".join(dict.fromkeys([names[low], names[high]])) for low, high in ranges]
        return cls(column, quarters, np.searchsorted(firsts, level, "right") - 1, values[level])

    def commonest(self, most: int) -> list[int]:
        """The levels that have the most answers, in their own order."""
        counts = np.bincount(self.level[self.level >= 0], minlength=len(self.names))
        return sorted(np.argsort(-counts, kind="stable")[:most].tolist())


def _numbers(names: list[str]) -> Floats | None:
    try:
        values = np.array(names, np.float64)
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None
