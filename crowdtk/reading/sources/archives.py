"""The members of zip and tar archives, read in place and within limits."""

import io
import tarfile
import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import IO

from crowdtk.errors import DataError
from crowdtk.reading.sources.inputs import File, unpacking

MAX_MEMBERS = 1_000_000
MAX_DEPTH = 3

_Member = tuple[str, int, Callable[[], IO[bytes]]]  # path, size, and how to open it


def zip_members(file: File) -> list[File]:
    with unpacking(file.name):
        archive = zipfile.ZipFile(io.BytesIO(file.read()))
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    if any(entry.flag_bits & 1 for entry in entries):
        raise DataError("the archive is encrypted", "unpack it first", file.source())

    def opened(entry: zipfile.ZipInfo) -> IO[bytes]:
        with unpacking(file.name):
            return archive.open(entry)

    # zipfile never returns more than an entry declares, so the declared sizes can be trusted.
    return _files(file, [(_path(each), each.file_size, partial(opened, each)) for each in entries])


def tar_members(file: File) -> list[File]:
    content = file.read()
    with unpacking(file.name), tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
        entries = [entry for entry in archive if entry.isreg() and not entry.issparse()]
        # tarfile takes a damaged or missing header for the end, where only zeros may follow.
        if not (rest := content[archive.offset :]) or rest.count(0) < len(rest):
            raise tarfile.ReadError(f"no valid header at byte {archive.offset:,}")

    def opened(entry: tarfile.TarInfo) -> IO[bytes]:
        return io.BytesIO(content[entry.offset_data : entry.offset_data + entry.size])

    return _files(file, [(each.name, each.size, partial(opened, each)) for each in entries])


def _path(entry: zipfile.ZipInfo) -> str:
    """Many programs write UTF-8 names without setting the flag that says so."""
    try:
        return (
            entry.filename if entry.flag_bits & 0x800 else entry.filename.encode("cp437").decode()
        )
    except UnicodeError:
        return entry.filename


def _files(archive: File, members: list[_Member]) -> list[File]:
    if archive.depth >= MAX_DEPTH:
        cause = f"archives may be nested {MAX_DEPTH} deep"
        raise DataError(cause, "unpack it first", archive.source())
    if len(members) > MAX_MEMBERS:
        cause = f"an archive may hold {MAX_MEMBERS:,} files"
        raise DataError(cause, "unpack it first", archive.source())
    total = sum(size for _, size, _ in members)
    archive.check_size(total)
    files = []
    for path, size, stored in members:
        parts = tuple(part for part in path.replace("\\", "/").split("/") if part.strip("."))
        if parts:
            # Members share the allowance, so that nesting cannot multiply it.
            allowance = archive.allowance * size // max(total, 1)
            name = "/".join((archive.name, *parts))
            member = replace(archive, name=name, parts=parts, stored=stored, allowance=allowance)
            files.append(replace(member, depth=archive.depth + 1))
    return files
