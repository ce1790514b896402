"""The input files of a run, and the folder that gets an output file for each."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from crowdtk.data.account import Account, listed
from crowdtk.errors import DataError, Source, UsageError
from crowdtk.format import Format
from crowdtk.reading import registry
from crowdtk.reading.sources.inputs import Folder, open_input
from crowdtk.writing.write import named_format, suffix_of

_NATIVE = ("jsonl", "conll", "csv", "tsv", "parquet")
_NO_DATA = ("readme", "license", "licence")


class InputFile(NamedTuple):
    path: str  # absolute, since a worker's directory may be another
    name: str  # below the folder that holds all the inputs
    size: int


def input_files(inputs: Sequence[str | Path], account: Account) -> list[InputFile]:
    """The files that the inputs name or hold, in order."""
    paths: list[str] = []
    for given in map(str, inputs):
        if given == "-" or (Path(given).exists() and not _is_stored(Path(given))):
            cause = f"workers cannot read {'stdin' if given == '-' else given}, which is a stream"
            raise UsageError(cause, "give --cluster files or folders that every worker can open")
        if Path(given).is_dir():
            paths += _files_in(given, account)
        elif Path(given).exists():
            paths.append(given)
        else:
            raise DataError("no such file or folder", "check the path", Source(given))
    if empty := {each for each in paths if _is_blank(Path(each))}:  # as Spark's _SUCCESS is
        if empty == set(paths):
            raise DataError("the file is empty", "export it again", Source(paths[0], 1))
        account.warn(f"empty, so not read: {listed(sorted(empty))}")
        paths = [each for each in paths if each not in empty]
    absolute = [Path(each) for each in dict.fromkeys(map(os.path.abspath, paths))]
    root = os.path.commonpath([each.parent for each in absolute])
    return [InputFile(str(p), str(p.relative_to(root)), p.stat().st_size) for p in absolute]


def check_folder(folder: str | Path, inputs: Sequence[str | Path]) -> None:
    if str(folder) == "-" or (Path(folder).exists() and not Path(folder).is_dir()):
        cause = "--cluster writes a file for each input file"
        raise UsageError(cause, "give -o a folder, such as consensus/")
    real = Path(os.path.realpath(folder))
    if not real.parent.is_dir():
        raise DataError("its folder does not exist", "create it first", Source(str(folder)))
    for each in (Path(os.path.realpath(each)) for each in inputs):
        if each.is_relative_to(real) or real.is_relative_to(each):
            cause = f"-o {folder} and the input {each.name!r} lie one inside the other"
            raise UsageError(cause, "write to a folder of its own")


def output_name(file: InputFile, read_as: str, to: str | None) -> tuple[str, Format]:
    """The input's own name and format, unless `to` differs or we do not write its kind."""
    own = "tsv" if read_as == "csv" and suffix_of(file.name) == ".tsv" else read_as
    kind = named_format(None, to) or registry.FORMATS[own if own in _NATIVE else "jsonl"]
    name, packing = Path(file.name), ""
    if name.suffix.lower() in (".gz", ".bz2", ".xz"):
        name, packing = name.with_suffix(""), ".gz"
    if kind.name != own:
        name = name.with_suffix((*kind.suffixes, ".zip" if kind.claims_folder else ".json")[0])
    return f"{name}{packing if kind.name in _NATIVE[:-1] else ''}", kind


def check_names(folder: str | Path, files: Sequence[InputFile], names: Sequence[str]) -> None:
    """A folder may hold an earlier run's files, but none that would pass for this run's."""
    sources: dict[str, InputFile] = {}
    for file, name in zip(files, names, strict=True):
        if (other := sources.setdefault(name, file)) is not file:
            cause = f"{other.name} and {file.name} would both be written to {name}"
            raise UsageError(cause, "rename one of them")
    present = (
        str(each.relative_to(folder)) for each in Path(folder).rglob("[!.]*") if each.is_file()
    )
    if others := sorted(set(present) - set(names)):
        cause = f"{folder} holds files that this run would not replace: {listed(others, most=3)}"
        raise UsageError(cause, "remove them, or name a new folder")


@contextmanager
def staged(folder: str | Path, names: Sequence[str]) -> Iterator[Path]:
    """A hidden folder for the workers to write in. Its files appear in `folder` at the end."""
    target = Path(os.path.realpath(folder))
    home = target if target.is_dir() else target.parent  # on the same file system
    with TemporaryDirectory(".tmp", ".crowdtk.", home, ignore_cleanup_errors=True) as name:
        staging = Path(name)
        staging.chmod(home.stat().st_mode)  # the workers may run as another user
        for each in names:
            (staging / each).parent.mkdir(parents=True, exist_ok=True)
        yield staging
        if missing := [each for each in names if not (staging / each).exists()]:
            cause = f"the workers wrote {listed(missing, most=3)} where this machine cannot see it"
            raise DataError(cause, "give -o a folder on a file system that they all share")
        for each in names:
            (target / each).parent.mkdir(parents=True, exist_ok=True)
            (staging / each).replace(target / each)


def _is_stored(path: Path) -> bool:
    return path.is_file() or path.is_dir()


def _is_blank(path: Path) -> bool:
    return path.stat().st_size < 1000 and not path.read_bytes().strip()


def _files_in(folder: str, account: Account) -> list[str]:
    opened = open_input(folder, account)
    assert isinstance(opened, Folder)
    for kind in registry.FORMATS.values():
        if kind.claims_folder is not None and kind.claims_folder(opened):
            cause = f"a {kind.name} folder is one export, which workers cannot share out"
            raise DataError(cause, "run `crowdtk convert` on it first", Source(folder))
    if ignored := [each.name for each in opened.files if each.stem.lower() in _NO_DATA]:
        account.warn(f"not read: {listed(ignored)}")
    if len(ignored) == len(opened.files):
        raise DataError("holds nothing to read", "name a folder of data files", Source(folder))
    return [each.name for each in opened.files if each.stem.lower() not in _NO_DATA]
