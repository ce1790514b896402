"""Output that appears whole or not at all."""

import codecs
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from io import RawIOBase
from pathlib import Path
from typing import Any, BinaryIO, cast

from crowdtk import progress
from crowdtk.errors import UsageError
from crowdtk.text.printable import printable

# Temporary paths, each with the target that it will replace.
_pending: ContextVar[list[tuple[Path, Path]] | None] = ContextVar("pending", default=None)
_temporaries: set[Path] = set()  # those of every thread


def is_stdout(path: str | Path | None) -> bool:
    return path is None or str(path) in ("-", "/dev/stdout", "/dev/fd/1")


@contextmanager
def together() -> Iterator[None]:
    """Hold back the files written inside the block until all of them are complete."""
    if _pending.get() is not None:
        yield
        return
    pending: list[tuple[Path, Path]] = []
    token = _pending.set(pending)
    try:
        yield
        for temporary, target in pending:
            with _naming(target):
                temporary.replace(target)
    finally:
        _pending.reset(token)
        for temporary, _ in pending:
            _remove(temporary)


@contextmanager
def atomic_write(path: str | Path | None) -> Iterator[BinaryIO]:
    """A stream to `path`, gzipped if it ends in .gz. None and `-` are stdout."""
    # Once redirected, these devices name a real file, which must not be replaced.
    if path is None or is_stdout(path) or str(path) == "/dev/stderr":
        standard = sys.stdout if is_stdout(path) else sys.stderr
        try:
            standard.flush()
            yield _escaping(standard.buffer)
            standard.buffer.flush()
        except BrokenPipeError:
            if _pending.get() is None:  # otherwise the files written with it are still wanted
                raise
        return
    target = Path(path)
    if target.is_dir():
        raise UsageError(f"{path} is a folder", "name a file to write")
    with together(), _naming(target), ExitStack() as stack:
        if target.exists() and not target.is_file():  # a device or pipe cannot be replaced
            stream = _escaping(stack.enter_context(target.open("wb")))
        else:
            stack.enter_context(progress.stage("writing"))
            stream = stack.enter_context(_replacement(Path(os.path.realpath(target))))
        if target.suffix.lower() == ".gz":
            import gzip

            packed = gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0)
            stream = cast(BinaryIO, stack.enter_context(packed))
        yield stream


def write_folder(path: str | Path, members: Iterable[tuple[str, bytes]]) -> None:
    """Create a folder whole. One that holds anything is never replaced: it may be the user's."""
    target = Path(path)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{path} exists", "remove it, name a new folder, or write a .zip")
    with together(), _naming(target):
        temporary = _reserve(Path(os.path.realpath(target)))
        temporary.mkdir()
        for name, content in members:
            member = temporary / name
            assert member.resolve().is_relative_to(temporary)
            member.parent.mkdir(parents=True, exist_ok=True)
            member.write_bytes(content)


def abandon() -> None:
    """Remove every unfinished output, for a process that is about to end without unwinding."""
    for temporary in list(_temporaries):
        _remove(temporary)


def _escaping(stream: BinaryIO) -> BinaryIO:
    return cast(BinaryIO, _Terminal(stream)) if stream.isatty() else stream


class _Terminal(RawIOBase):
    """Writes users' control characters as escapes."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        given = bytes(content)
        self._stream.write(printable(self._decoder.decode(given)).encode())
        return len(given)


@contextmanager
def _replacement(target: Path) -> Iterator[BinaryIO]:
    temporary = _reserve(target)
    try:
        with temporary.open("xb") as stream:
            with suppress(FileNotFoundError):
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
    except BaseException:
        _remove(temporary)
        (_pending.get() or []).remove((temporary, target))
        raise


def _reserve(target: Path) -> Path:
    """A hidden name beside `target`, to be renamed when the enclosing `together` ends."""
    pending = _pending.get()
    assert pending is not None
    if any(target == other for _, other in pending):
        raise UsageError(f"two outputs would be written to {target}", "give each its own name")
    temporary = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.tmp")
    pending.append((temporary, target))
    _temporaries.add(temporary)
    return temporary


def _remove(temporary: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(temporary) if temporary.is_dir() else temporary.unlink()
    _temporaries.discard(temporary)


@contextmanager
def _naming(target: Path) -> Iterator[None]:
    """Make a failure name the user's file rather than the temporary one."""
    try:
        yield
    except OSError as error:
        if error.filename is None or str(error.filename).endswith(".tmp"):
            error.filename, error.filename2 = str(target), None
        raise
