"""Bytes as blocks of whole lines in UTF-8."""

import codecs
from collections.abc import Iterator
from itertools import dropwhile

import numpy as np

from crowdtk.errors import DataError, Source
from crowdtk.reading.layout.asking import AmbiguousLayoutError, Offer

MAX_LINE_BYTES = 1 << 30
SAMPLE_BYTES = 16 << 20  # from which the encoding is told
WESTERN = "cp1252"

_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # these begin with a byte-order mark
_UNMARKED = ("utf-8", "utf-16-le", "utf-16-be", WESTERN)
# A short file does not tell these apart, so they need --encoding. As candidates, they keep such
# text from passing for Western.
_NAMED_ONLY = ("cp1251", "gb18030", "big5hkscs", "cp932", "cp949")
_REMEDY = "save it as UTF-8, or name its encoding with --encoding"


def encoding_of(chunks: Iterator[bytes], given: str | None) -> str:
    """The encoding that a byte-order mark, the user or chardet names, in that order."""
    import chardet

    # A run of plain ASCII tells nothing, and chardet would load its models to name the language.
    telling = dropwhile(lambda chunk: chunk.isascii() and 0 not in chunk, chunks)
    found = chardet.detect(
        b"".join(telling),
        max_bytes=SAMPLE_BYTES,
        compat_names=False,
        include_encodings=("ascii", *_MARKED, *_UNMARKED, *_NAMED_ONLY),
    )["encoding"]
    return found if found in _MARKED else given or (found if found in _UNMARKED else "utf-8")


def utf8_blocks(chunks: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    for block in _whole_lines(_transcoded(chunks, encoding, name), name):
        if not block.isascii():  # marks inside a file come from joining files with `cat`
            block = block.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
        yield block


def line_count(block: bytes) -> int:
    feeds = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))  # quicker than `count`
    return int(feeds) or block.count(b"\r")


def _transcoded(chunks: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    line = 1
    try:
        for block in map(str.encode, codecs.iterdecode(chunks, encoding)):
            if (zero := block.find(0)) >= 0:
                source = Source(name, line + line_count(block[:zero]))
                raise DataError("not text: it holds a zero byte", _REMEDY, source)
            line += line_count(block)
            yield block
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += line_count(error.object[: error.start])
        cause = f"not text in {encoding.removesuffix('-sig').upper()}"
        if not cause.endswith("UTF-8"):
            raise DataError(cause, _REMEDY, Source(name, line)) from None
        offer = Offer("it is Western text in Windows-1252", {"encoding": "cp1252"})
        raise AmbiguousLayoutError.among(
            f"{cause}; {_REMEDY}", [offer], Source(name, line)
        ) from None


def _whole_lines(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    pending: list[bytes] = []
    for chunk in chunks:
        if end := chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1:
            yield b"".join([*pending, memoryview(chunk)[:end]])
            pending.clear()
        pending.append(chunk[end:])
        if sum(map(len, pending)) > MAX_LINE_BYTES:
            cause = f"a line may hold {MAX_LINE_BYTES >> 30} GB"
            raise DataError(cause, "split the file", Source(name))
    if rest := b"".join(pending):
        yield rest
