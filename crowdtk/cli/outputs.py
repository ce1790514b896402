"""Keeps a command's outputs from harming its inputs or each other."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from crowdtk.errors import DataError, Source, UsageError
from crowdtk.reading.sources.own_outputs import checksum, is_own_output, marker

_NEVER_ANSWERS = (".html", ".htm", ".svg", ".model", ".crfsuite")


def guard(
    outputs: Mapping[str, str | None], *inputs: str | None, reads_config: bool = True
) -> None:
    """Refuse, before any work, outputs that would replace an input or each other.

    `outputs` maps flags to paths. One that is written into an input folder gets a marker, so that
    later runs neither read it nor refuse to replace it.
    """
    context = click.get_current_context()
    configs = context.params.get("config_files", ()) if reads_config else ()
    named = [
        each for each in (*inputs, *configs, context.params.get("encoder")) if each is not None
    ]
    if named.count("-") > 1:
        raise UsageError("only one file can come from stdin", "name the others")
    folders = [_real(each) for each in named if each != "-" and Path(each).is_dir()]
    taken = {_identity(each, 0): "an input" for each in named}
    for flag, name in outputs.items():
        if name is None or name == os.devnull:
            continue
        if (identity := _identity(name, 1)) in taken:
            shown = "stdout" if name == "-" else f"{flag} {name}"
            raise UsageError(f"{shown} is also {taken[identity]}", "name another file")
        taken[identity] = f"where {flag} goes"
        if name == "-":
            continue
        path = _real(name)
        if not path.parent.is_dir():
            raise DataError("its folder does not exist", "create it first", Source(name))
        if folder := next((each for each in folders if _is_read_from(each, path)), None):
            if path.is_file() and path.stat().st_size and not is_own_output(path):
                cause = f"{flag} {name} would replace a file of the input folder {folder.name!r}"
                raise UsageError(cause, "write outside that folder, or remove the file first")
            context.call_on_close(partial(_mark, path))


def _real(name: str | Path) -> Path:
    """Unlike `Path.resolve`, this treats a loop of links alike in every version of Python."""
    with suppress(FileNotFoundError):
        Path(name).stat()
    return Path(os.path.realpath(name))


def _identity(name: str, stream: int) -> object:
    """What two names of one regular file share. `-` stands for the standard `stream`."""
    with suppress(FileNotFoundError, *[OSError] * (name == "-")):
        status = os.fstat(stream) if name == "-" else Path(name).stat()
        if stat.S_ISREG(status.st_mode) and (name != "-" or status.st_size):
            return status.st_dev, status.st_ino
    return stream if name == "-" else _real(name)


def _is_read_from(folder: Path, path: Path) -> bool:
    if path.suffix.lower() in _NEVER_ANSWERS:
        return False
    for root in _linked(folder, set()):
        if path.is_relative_to(root):
            return not any(part.startswith(".") for part in path.relative_to(root).parts)
    return False


def _linked(root: Path, seen: set[Path]) -> Iterator[Path]:
    """The folder, and everything that the links in it lead to."""
    if root in seen:
        return
    seen.add(root)
    yield root
    for parent, folders, files in os.walk(root):
        for each in (Path(parent, name) for name in (*folders, *files)):
            if each.is_symlink():
                yield from _linked(Path(os.path.realpath(each)), seen)


def _mark(path: Path) -> None:
    for each in [path, *path.rglob("[!.]*")] if path.is_dir() else [path]:
        if each.is_file():
            marker(each).write_bytes(checksum(each))
