"""Lines of text from columns, with no Python object for a row or a probability."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crowdtk.data.columns import ObjectColumn
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.numeric.arrow import TEXT, Array, from_numpy, text_scalar, to_numpy


def spelled_objects(column: ObjectColumn, spell: Callable[[Sequence[Any]], Array]) -> Array:
    column = column.compact()
    cells = spell(column.values)
    return cells if column.codes is None else cells.take(from_numpy(column.codes))


def spelled_probabilities(numbers: Floats, is_written: Bools | None = None) -> Array:
    """In six decimals, with no exponent and no spare zeros. Those not written are empty."""
    if is_written is not None:
        numbers = numbers[is_written]
    millionths = np.rint(np.multiply(numbers.ravel(), 1e6, dtype=np.float64)).astype(np.int32)
    high, low = np.divmod(millionths.clip(0, 1_000_000), 1000)
    (openings, opening_sizes), (endings, ending_sizes) = _digits()
    high += (low == 0) * np.int32(1001)
    # A cell is eight bytes, of which those past its end are zero.
    cells = (openings[high] | endings[low]).view(np.uint8)
    sizes = opening_sizes[high] + ending_sizes[low]
    ends = np.zeros((len(sizes) if is_written is None else is_written.size) + 1, np.int64)
    ends[1:][slice(None) if is_written is None else is_written.ravel()] = sizes
    buffers = [None, pa.py_buffer(ends.cumsum()), pa.py_buffer(cells.tobytes().replace(b"\0", b""))]
    return pa.Array.from_buffers(TEXT, len(ends) - 1, buffers)


def joined(parts: Sequence[Array | str], separator: str = "") -> Array:
    """Each row's parts end to end. A string is the same in every row."""
    given = (text_scalar(part) if isinstance(part, str) else part for part in [*parts, separator])
    return pc.binary_join_element_wise(*given)


def joined_runs(cells: Array, counts: Ints, separator: str) -> Array:
    """A text for each run of so many cells."""
    runs = pa.LargeListArray.from_arrays(from_numpy(np.append(0, counts).cumsum()), cells)
    return pc.binary_join(runs, text_scalar(separator))


def only_where(cells: Array, is_kept: Bools) -> Array:
    return pc.if_else(from_numpy(is_kept), cells, text_scalar(""))


def write_lines(pieces: Sequence[Array], order: Ints | None, stream: BinaryIO) -> None:
    lines = pieces[0] if order is None else pa.concat_arrays(pieces).take(from_numpy(order))
    size = int(to_numpy(pc.binary_length(lines)).sum())
    stream.write(lines.buffers()[2][:size])


@cache
def _digits() -> tuple[tuple[Any, Any], tuple[Any, Any]]:
    """The first three decimals, whole and then without spare zeros; and the last three."""

    def table(texts: list[str], skipped: int) -> tuple[Any, Any]:
        cells = np.array(["\0" * skipped + text for text in texts], "S8").view(np.uint64)
        return cells, np.array(list(map(len, texts)), np.int8)

    whole = [f"{number / 1000:.3f}" for number in range(1001)]
    short = [text[:3] + text[3:].rstrip("0") for text in whole]
    return table(whole + short, 0), table([text[2:].rstrip("0") for text in whole[:-1]], 5)
