"""The columns whose effect on the winner is taken out of the options' values."""

from collections.abc import Sequence

import numpy as np

from crowdtk.data import records as checked
from crowdtk.errors import DataError, UsageError
from crowdtk.metrics.resampling import share
from crowdtk.numeric.arrays import Floats
from crowdtk.tasks.comparisons.answer import Form
from crowdtk.tasks.comparisons.data import ComparisonDataset
from crowdtk.text.sides import by_sides

_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def controls_of(dataset: ComparisonDataset, columns: Sequence[str]) -> dict[str, Floats]:
    """[answers] each: the left option's advantage, which is 0 where a cell is blank.

    Two columns whose names differ only in the side give one: their difference, over their sum
    unless some are negative. Any other column is taken as it stands.
    """
    found: dict[str, Floats] = {}
    for own in by_sides(list(columns)):
        if len(own) != 2:
            found |= {column: _numbers(dataset, column) for column in own}
            continue
        left, right = (_numbers(dataset, column) for column in own)
        is_signed = (left < 0).any() or (right < 0).any()
        found[",".join(own)] = left - right if is_signed else share(left - right, left + right)
    return {name: np.nan_to_num(each) * (dataset.form == Form.PAIR) for name, each in found.items()}


def _numbers(dataset: ComparisonDataset, column: str) -> Floats:
    if (cells := dataset.fields.get(column)) is None:
        raise UsageError(f"the control {column!r} was not read", "add --task comparisons")
    try:
        numbers = [checked.number(_FLAGS.get(x.lower(), x), repr(x)) for x in cells.names]
    except DataError as error:
        cause = f"--control {column}: {error.cause}"
        raise DataError(cause, "name a column of numbers, or of true and false") from None
    return cells.mapped(np.array([*numbers, np.nan]))
