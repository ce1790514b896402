"""Files, folders, archives and stdin, opened alike."""

import math
import os
import sys
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from crowdtk.data.account import Account
from crowdtk.errors import DataError, Source
from crowdtk.reading.sources.decoding import SAMPLE_BYTES, WESTERN, encoding_of, utf8_blocks
from crowdtk.reading.sources.grid import grid_records
from crowdtk.reading.sources.own_outputs import is_own_output

BLOCK_BYTES = 4 << 20
HEAD_BYTES = 64 << 10
# Compressed input may unpack to the larger of these.
MAX_EXPANSION = 200
FREE_BYTES = 64 << 20

_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\xfd7zXZ\x00": "lzma"}
_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")


class Worksheet(NamedTuple):
    title: str
    rows: list[list[str]]


@dataclass(frozen=True, eq=False)
class File:
    """Something to read, as often as needed. Compression is undone on the way."""

    name: str  # for messages
    parts: tuple[str, ...]  # its path, within its folder or archive if it has one
    stored: Callable[[], IO[bytes]]
    allowance: int  # how many bytes it may unpack to
    account: Account
    encoding: str | None = None  # as the user named it
    depth: int = 0  # of archives around it
    sheet: Worksheet | None = None  # the part of a workbook that it stands for

    @cached_property
    def _base(self) -> PurePosixPath:
        path = PurePosixPath(self.parts[-1])
        return PurePosixPath(path.stem) if path.suffix.lower() in _COMPRESSED_SUFFIXES else path

    @property
    def stem(self) -> str:
        return self._base.stem

    @property
    def suffix(self) -> str:
        return self._base.suffix.lower()

    @property
    def folder(self) -> str:
        """The name of the folder that holds it."""
        return Path(os.path.abspath(self.name)).parent.name  # noqa: PTH100 (links stay unresolved)

    def sibling(self, name: str) -> "File | None":
        """The file of that name beside this one, if both are on disk."""
        path = Path(self.name).with_name(name)
        if self.depth or not path.is_file():
            return None
        return _on_disk(path, (*self.parts[:-1], name), self.account, self.encoding)

    def source(self, line: int | None = None, within: str | None = None) -> Source:
        return Source(self.name, line, within)

    @cached_property
    def start(self) -> bytes:
        """The first bytes."""
        return next(self._stored_chunks(HEAD_BYTES), b"")

    @property
    def is_small(self) -> bool:
        """Whether `start` is all of it."""
        return len(self.start) < HEAD_BYTES

    @cached_property
    def codec(self) -> str:
        """The encoding that it is read in."""
        return encoding_of(
            islice(self.chunks(HEAD_BYTES), SAMPLE_BYTES // HEAD_BYTES), self.encoding
        )

    def opening(self, size: int = HEAD_BYTES) -> str:
        """The first bytes as text, with a replacement character for any that are none."""
        return next(self.chunks(size), b"").decode(self.codec, "replace").lstrip("\ufeff")

    def chunks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        if self.is_small and size >= len(self.start) > 0:
            return iter([self.start])
        return self._stored_chunks(size)

    def _stored_chunks(self, size: int) -> Iterator[bytes]:
        with self.stored() as stream, unpacking(self.name):
            magic = stream.read(8)
            stream.seek(0)
            modules = [name for mark, name in _COMPRESSIONS.items() if magic.startswith(mark)]
            content = import_module(modules[0]).open(stream) if modules else stream
            total = 0
            while chunk := content.read(size):
                total += len(chunk)
                self.check_size(total)
                yield chunk

    def check_size(self, unpacked_bytes: int) -> None:
        if unpacked_bytes > self.allowance:
            cause = f"unpacks to over {MAX_EXPANSION} times its size, which is the limit"
            raise DataError(cause, "if it is real data, unpack it first", self.source())

    def read(self) -> bytes:
        return b"".join(self.chunks())

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """Whole lines in UTF-8, line ends untouched."""
        if self.codec == WESTERN and self.encoding is None:
            kind = "files read as Windows-1252, not being UTF-8"
            if self.source() not in self.account.repaired.get(kind, ()):
                self.account.repair(kind, self.source())
        return utf8_blocks(self.chunks(size), self.codec, self.name)

    def unix_blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """As `blocks`, with every line ended by a line feed."""
        for block in self.blocks(size):
            if b"\r" in block:
                block = block.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")
                block = block.replace(b"\r", b"\n")
            yield block if block.endswith(b"\n") else block + b"\n"

    def text(self) -> str:
        return b"".join(self.blocks()).decode()

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines. Unlike `str.splitlines`, only CR and LF end one."""
        lines = (line for block in self.unix_blocks() for line in block.decode().split("\n")[:-1])
        return enumerate(lines, 1)


@dataclass(frozen=True, eq=False)
class Folder:
    """A directory or an archive: its files at any depth, sorted, without hidden ones."""

    name: str
    files: list[File]


@dataclass(frozen=True, eq=False)
class Records:
    """A Python caller's records, in the shape of JSONL lines, or their data frame."""

    name: str
    rows: Sequence[Any]
    frame: Any = None

    def located(self) -> Iterator[tuple[Mapping[str, Any], Source]]:
        """An error gives a record's position, from 1, as its line."""
        rows = self.rows
        if self.frame is not None:
            from crowdtk.reading.sources.frames import frame_grid

            rows = grid_records(frame_grid(self.name, self.frame))
        for line, record in enumerate(rows, 1):
            source = Source(self.name, line)
            if not isinstance(record, Mapping):
                remedy = 'give dicts such as {"text": "Hello"}, and each path as its own argument'
                raise DataError(f"a {type(record).__name__} is no record", remedy, source)
            yield {str(key): as_json(value) for key, value in record.items()}, source


def as_json(value: Any) -> Any:
    """NaN as None, a set as a list, and numpy's arrays and numbers as Python's."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, float) and math.isnan(value):
        return None
    return list(value) if isinstance(value, set | frozenset) else value


def open_input(path: str | Path, account: Account, encoding: str | None = None) -> File | Folder:
    """What `path` names; `-` is stdin."""
    if str(path) == "-":
        file = _spooled(sys.stdin.buffer, "<stdin>", ("stdin",), account)
    elif Path(path).is_dir():
        return _directory(Path(path), account, encoding)
    elif Path(path).is_file():
        file = _on_disk(Path(path), Path(path).parts, account)
    elif Path(path).exists():  # a pipe can be read only once
        with Path(path).open("rb") as stream:
            file = _spooled(stream, str(path), Path(path).parts, account)
    else:
        raise DataError("no such file or folder", "check the path", Source(str(path)))
    file = replace(file, encoding=encoding)
    return unpacked(file) or file


def unpacked(file: File) -> Folder | None:
    """The content of a zip or tar archive; None for any other file, and for a workbook."""
    is_zip = file.start[:4] in (b"PK\x03\x04", b"PK\x05\x06")
    if not is_zip and file.start[257:263] not in (b"ustar\x00", b"ustar "):
        return None
    from crowdtk.reading.sources.archives import tar_members, zip_members

    files = zip_members(file) if is_zip else tar_members(file)
    if any(each.parts == ("xl", "workbook.xml") for each in files):
        return None
    if b"mimetypeapplication/vnd.oasis.opendocument" in file.start[:100]:
        raise DataError("an OpenDocument file", "save it as xlsx or CSV", file.source())
    visible = (each for each in files if not any(map(_is_hidden, each.parts)))
    return Folder(file.name, sorted(visible, key=lambda each: each.parts))


@contextmanager
def unpacking(name: str) -> Iterator[None]:
    """Report a decompressor's failure as bad data. Each library has exceptions of its own."""
    try:
        yield
    except (DataError, MemoryError):
        raise
    except Exception as error:
        cause = f"damaged or cut short ({error or type(error).__name__})"
        raise DataError(cause, "export or download it again", Source(name)) from None


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def _directory(root: Path, account: Account, encoding: str | None) -> Folder:
    def refuse(error: OSError) -> None:
        raise error

    files, seen = [], {root.resolve()}
    for parent, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        # A link back to a folder above would never end.
        real = {name: Path(os.path.realpath(Path(parent, name))) for name in sorted(folders)}
        folders[:] = [name for name in real if not _is_hidden(name) and real[name] not in seen]
        seen.update(real.values())
        for path in (Path(parent, name) for name in names if not _is_hidden(name)):
            if is_own_output(path):
                account.warn(f"{path} is an earlier output of crowdtk, so it was not read")
            elif path.is_file():
                files.append(_on_disk(path, path.parts[len(root.parts) :], account, encoding))
    return Folder(str(root), sorted(files, key=lambda each: each.parts))


def _on_disk(
    path: Path, parts: tuple[str, ...], account: Account, encoding: str | None = None
) -> File:
    allowance = max(FREE_BYTES, MAX_EXPANSION * path.stat().st_size)
    return File(str(path), parts, lambda: path.open("rb"), allowance, account, encoding)


def _spooled(stream: IO[bytes], name: str, parts: tuple[str, ...], account: Account) -> File:
    """A copy on disk, so that a stream can be read twice without being held in memory."""
    import shutil
    import tempfile

    descriptor, path = tempfile.mkstemp(prefix="crowdtk-")

    def stored() -> IO[bytes]:
        return Path(path).open("rb")

    weakref.finalize(stored, os.unlink, path)
    with os.fdopen(descriptor, "wb") as copy:
        shutil.copyfileobj(stream, copy)
    return replace(_on_disk(Path(path), parts, account), name=name, stored=stored)
