"""Arrow arrays from and to Python's and NumPy's.

pyarrow's own converters (`array`, `scalar`, `to_numpy`, and any Python value given to a compute
function) import pandas where it is installed, which takes longer than reading a million rows.
"""

from collections.abc import Sequence, Sized
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Array: TypeAlias = Any  # pyarrow has no type annotations
TEXT = pa.large_string()


def from_texts(texts: Sequence[str]) -> Array:
    joined = "".join(texts)
    return _texts(joined.encode(), texts if joined.isascii() else list(map(str.encode, texts)))


def from_bytes(texts: Sequence[bytes]) -> Array:
    """Texts that are in UTF-8."""
    return _texts(b"".join(texts), texts)


def text_scalar(text: str) -> Any:
    return from_texts([text])[0]


def from_numpy(values: NDArray[Any], present: NDArray[np.bool_] | None = None) -> Array:
    """Numbers or booleans, which are null where they are not `present`."""
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    buffers = [None if present is None or present.all() else _bits(present), data]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def to_numpy(array: Array) -> NDArray[Any]:
    """A view of numbers or booleans without nulls."""
    if pa.types.is_boolean(array.type):
        return to_numpy(array.cast(pa.uint8())).view(bool)
    content = array.buffers()[1] or b""
    return np.frombuffer(content, str(array.type), array.offset + len(array))[array.offset :]


def _texts(content: bytes, texts: Sequence[Sized]) -> Array:
    ends = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)), out=ends[1:])
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(content)]
    return pa.Array.from_buffers(TEXT, len(texts), buffers)


def _bits(flags: NDArray[np.bool_]) -> Any:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
