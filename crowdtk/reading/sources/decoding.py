"""Bytes in whatever encoding people saved them, as blocks of whole lines in UTF-8."""

import codecs
import re
from collections.abc import Callable, Iterator

import numpy as np

from crowdtk.errors import DataError, Source

MAX_LINE_BYTES = 1 << 30

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_REMEDY = "save it as UTF-8, or name its encoding with --encoding"


def encoding_of(head: bytes, given: str | None) -> str:
    """The encoding that a byte-order mark, the user or a pattern of zero bytes names."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if given is not None:
        return codecs.lookup(given).name
    even, odd = head[0:2000:2].count(0), head[1:2000:2].count(0)
    if max(even, odd) > max(len(head[:2000]) / 10, 10 * min(even, odd)) and b"\0\0\0" not in head:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def line_count(block: bytes) -> int:
    feeds = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))  # quicker than `count`
    return int(feeds) or block.count(b"\r")


def utf8_blocks(
    chunks: Iterator[bytes], encoding: str, name: str, on_guess: Callable[[Source], None]
) -> Iterator[bytes]:
    """Valid UTF-8 without a byte-order mark. Western text that is not UTF-8 reads as cp1252."""
    if encoding != "utf-8":
        chunks = _transcoded(chunks, encoding, name)
    line, is_utf8, guessed = 1, False, False
    for block in _whole_lines(chunks, name):
        if (zero := block.find(0)) >= 0:
            source = Source(name, line + line_count(block[:zero]))
            raise DataError("not text: it holds a zero byte", _REMEDY, source)
        if not block.isascii():
            fault = _first_invalid(block)
            source = Source(name, line + line_count(block[: fault or 0]))
            if fault is None and not guessed:
                is_utf8 = True
            elif is_utf8 or not _is_western(block):
                raise DataError("not valid UTF-8", _REMEDY, source)
            else:
                on_guess(source)
                block, guessed = block.decode("cp1252").encode(), True
            # Marks inside a file come from joining files with `cat`.
            block = block.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
        line += line_count(block)
        yield block


def _first_invalid(block: bytes) -> int | None:
    try:
        block.decode()
    except UnicodeDecodeError as error:
        return error.start
    return None


def _is_western(block: bytes) -> bool:
    """Whether the high bytes stand mostly alone, as accents do, and none of them spell UTF-8."""
    if not block.decode(errors="ignore").isascii() or re.search(rb"[\x81\x8d\x8f\x90\x9d]", block):
        return False
    runs = re.findall(rb"[\x80-\xff]+", block)
    return sum(map(len, runs)) <= 1.5 * len(runs) + 1


def _transcoded(chunks: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for chunk in chunks:
            block = decoder.decode(chunk).encode()
            line += line_count(block)
            yield block
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].count(b"\n")
        raise DataError(f"not valid {encoding}", _REMEDY, Source(name, line)) from None


def _whole_lines(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    pending: list[bytes] = []
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        if end or 0 in chunk:  # binary data need not wait for a line end to be refused
            end = end or len(chunk)
            yield b"".join([*pending, memoryview(chunk)[:end]])
            pending.clear()
        pending.append(chunk[end:])
        if sum(map(len, pending)) > MAX_LINE_BYTES:
            cause = f"a line may hold {MAX_LINE_BYTES >> 30} GB"
            raise DataError(cause, "split the file", Source(name))
    if rest := b"".join(pending):
        yield rest
