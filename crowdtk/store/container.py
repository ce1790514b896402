"""The model file's bytes: a line with the format, a line of JSON, the arrays, and a SHA-256.

In the JSON an array is `{"type", "shape", "offset"}`. Arrays follow in the order of their mention,
each padded to a multiple of 8 bytes.
"""

import gzip
import hashlib
import json
import math
import re
import zlib
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import numpy as np

from crowdtk.errors import DataError, Source
from crowdtk.files import atomic_write
from crowdtk.models.schema import InconsistentError

FORMAT = 3
MAX_MODEL_BYTES = 4 << 30
UPGRADE = "upgrade crowdtk, or train the model again with this release"

_FIRST_LINE = re.compile(rb"crowdtk model ([1-9]\d{0,8})\r?\n")
_ALIGNMENT = 8
_DIGEST_BYTES = 32
_NUMBER_TYPES = ("<f8", "<f4", "<i8", "<i4", "|b1")
_MAX_AXES = 8
_DAMAGED = "the model is damaged or cut short"
_RESTORE = "copy it again as a binary file, or train it again"


def write_container(plain: Any, path: str | Path | None) -> None:
    """Write the file whole or not at all."""
    blocks: list[bytes] = []
    size = 0

    def place(array: Any) -> dict[str, Any]:
        nonlocal size
        record = {"type": array.dtype.str, "shape": array.shape, "offset": size}
        blocks.append(array.tobytes() + bytes(-array.nbytes % _ALIGNMENT))
        size += len(blocks[-1])
        return record

    description = json.dumps(plain, separators=(",", ":"), allow_nan=False, default=place)
    head = f"crowdtk model {FORMAT}\n{description}".encode()
    head += b" " * (-(len(head) + 1) % _ALIGNMENT) + b"\n"
    if len(head) + size + _DIGEST_BYTES > MAX_MODEL_BYTES:
        raise DataError(_too_large(), "train on fewer labels, or raise min_count")
    digest = hashlib.sha256()
    with atomic_write(path) as stream:
        for block in (head, *blocks):
            digest.update(block)
            stream.write(block)
        stream.write(digest.digest())


def read_container(path: str | Path) -> tuple[int, Any]:
    """The file's format, and its plain data. Arrays are read-only views of the file's bytes."""
    source = Source(str(path))
    opener = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as stream:
            version, content = _content(stream, source)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise DataError(_DAMAGED, _RESTORE, source) from None
    view = memoryview(content).toreadonly()
    body = view[:-_DIGEST_BYTES]
    if hashlib.sha256(body).digest() != view[-_DIGEST_BYTES:]:
        raise DataError(_DAMAGED, _RESTORE, source)
    try:
        start = content.index(b"\n") + 1
        end = content.index(b"\n", start) + 1
        return version, json.loads(content[start:end], object_hook=_Arrays(body[end:]))
    except (ValueError, RecursionError):
        raise InconsistentError("its description is not JSON") from None


class _Arrays:
    """Puts each array in the place of its mention. No two can share bytes."""

    def __init__(self, data: memoryview) -> None:
        self.data, self.offset = data, 0

    def __call__(self, record: dict[str, Any]) -> Any:
        if type(record.get("offset")) is not int or record.keys() != {"type", "shape", "offset"}:
            return record
        shape = record["shape"]
        is_shape = type(shape) is list and len(shape) <= _MAX_AXES
        is_shape = is_shape and all(type(size) is int and 0 <= size < 2**31 for size in shape)
        if not is_shape or record["type"] not in _NUMBER_TYPES or record["offset"] != self.offset:
            raise InconsistentError("an array has an impossible type, shape or place")
        start = self.offset
        end = start + math.prod(shape) * np.dtype(record["type"]).itemsize
        if end > len(self.data):
            raise InconsistentError("an array is longer than the file")
        self.offset = end + -end % _ALIGNMENT
        return np.frombuffer(self.data[start:end], record["type"]).reshape(shape)


def _content(stream: BufferedIOBase, source: Source) -> tuple[int, bytearray]:
    content = bytearray(stream.readline(32))
    found = _FIRST_LINE.fullmatch(content)
    if found is None and content.startswith(b"lCRF"):
        remedy = "tag with CRFsuite, or give the file that `crowdtk train -o` wrote"
        raise DataError("this is CRFsuite's format, not a crowdtk model", remedy, source)
    if found is None:
        raise DataError("not a crowdtk model", "give a file that `crowdtk train` wrote", source)
    if (version := int(found[1])) > FORMAT:
        cause = f"the model has format {version}, newer than this release's {FORMAT}"
        raise DataError(cause, UPGRADE, source)
    size = Path(source.file).stat().st_size  # 0 for a pipe
    while size <= MAX_MODEL_BYTES and (block := stream.read(1 << 22)):
        content += block
        size = max(size, len(content))
    if size > MAX_MODEL_BYTES:
        raise DataError(_too_large(), _RESTORE, source)
    return version, content


def _too_large() -> str:
    return f"a model file may hold {MAX_MODEL_BYTES >> 30} GB"
