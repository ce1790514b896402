"""Answers to a file of any format, whole or not at all.

Each function takes one question's answers or a sequence of several questions', and returns notes
on whatever the format could not hold.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path, PurePath
from typing import Any, BinaryIO, TypeVar

import numpy as np

from crowdtk import files
from crowdtk.data.answers import Answer, Labelling
from crowdtk.data.consensus import Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.errors import Caution, UsageError, counted
from crowdtk.format import Format
from crowdtk.numeric.arrays import keyed
from crowdtk.reading import registry
from crowdtk.tasks import Task
from crowdtk.writing.output import Output
from crowdtk.writing.outputs import (
    consensus_output,
    dataset_output,
    labelling_output,
    only_question,
)
from crowdtk.writing.settings import OutputSettings

Target = str | Path | None
T = TypeVar("T")

DEFAULTS = OutputSettings()
_TABLES = ("csv", "tsv", "parquet")
_NEUTRAL_SUFFIXES = ("", ".txt", ".out", ".tmp")


def write_consensus(
    consensus: Consensus | Sequence[Consensus],
    path: Target,
    to: str | None = None,
    settings: OutputSettings = DEFAULTS,
) -> list[str]:
    return write_answers(list(map(consensus_output, _each(consensus))), path, to, settings)


def write_dataset(
    dataset: Dataset | Sequence[Dataset],
    path: Target,
    to: str | None = None,
    gold: Sequence[Answer] = (),
    settings: OutputSettings = DEFAULTS,
) -> list[str]:
    """With several questions, each gold answer names its own."""
    datasets, notes = _each(dataset), []
    kind = output_format(datasets[0].task, path, to, datasets[0].origin)
    if gold and not kind.keeps_gold:
        notes.append(f"{counted(len(gold), 'gold answer')} left out; --to jsonl keeps them")
        gold = ()
    if kind.name in ("csv", "tsv", "brat") and any(map(_repeats_sequences, datasets)):
        cause = f"{kind.name} does not keep an annotator's repeated answers to a text apart"
        notes.append(Caution(f"{cause}; --to jsonl does"))
    outputs = [
        dataset_output(each, [g for g in gold if not datasets[1:] or g.question == each.question])
        for each in datasets
    ]
    return notes + write_answers(outputs, path, to, settings)


def write_labelling(
    labelling: Labelling | Sequence[Labelling],
    path: Target,
    to: str | None = None,
    origin: Mapping[str, Any] | None = None,
    settings: OutputSettings = DEFAULTS,
) -> list[str]:
    outputs = [labelling_output(each, origin) for each in _each(labelling)]
    return write_answers(outputs, path, to, settings)


def write_answers(
    output: Output | Sequence[Output],
    path: Target,
    to: str | None = None,
    settings: OutputSettings = DEFAULTS,
) -> list[str]:
    """Write the answers as they come, so that memory need not grow with their number."""
    outputs = _each(output)
    for each in outputs:
        kind = output_format(each.task, path, to, {} if outputs[1:] else each.origin)
    outputs = [_adapted(replace(each, format=kind.name), kind) for each in outputs]
    module = import_module(kind.writer or kind.module)
    if hasattr(module, "write_questions"):
        with files.atomic_write(path) as stream:
            module.write_questions(outputs, stream, settings)
    elif hasattr(module, "write"):
        with files.atomic_write(path) as stream:
            module.write(only_question(outputs), stream)
    elif path is None or files.is_stdout(path) or suffix_of(path) == ".zip":
        with files.atomic_write(path) as stream:
            _write_zip(module.write_folder(only_question(outputs)), stream)
    else:
        files.write_folder(path, module.write_folder(only_question(outputs)))
    notes = (note for each in outputs for note in each.notes)
    return list(
        dict.fromkeys([*_misnamed(path, to, kind), *_left_out(outputs, kind, settings), *notes])
    )


def named_format(path: Target, to: str | None) -> Format | None:
    """The format that `to` or else the extension names. Call it early, to refuse before a fit."""
    suffix = "" if path is None else suffix_of(path)
    if to is None and suffix in (".xlsx", ".xls", ".conllu"):
        raise UsageError(f"{suffix} files are not written", "write .csv, .conll or .jsonl")
    by_suffix = (kind.name for kind in registry.FORMATS.values() if suffix in kind.suffixes)
    if (name := to or next(by_suffix, None)) is None:
        return None
    kind = registry.named(name, "--to")
    if kind.library and find_spec(kind.library) is None:
        remedy = f"install it with: pip install 'crowdtk[{kind.name}]'"
        raise UsageError(f"writing {kind.name} files needs {kind.library}", remedy)
    return kind


def output_format(task: Task, path: Target, to: str | None, origin: Mapping[str, Any]) -> Format:
    """The format that `to`, the extension or else the input names, if it can hold the task."""
    is_conll = origin.get("format") == "conll" and registry.FORMATS["conll"].holds(task)
    default = "conll" if is_conll else "jsonl"
    kind = named_format(path, to) or registry.FORMATS[default]
    if not _holds(kind, task):
        able = ", ".join(each.name for each in registry.FORMATS.values() if _holds(each, task))
        raise UsageError(f"{task.name} cannot be written as {kind.name}", f"use one of: {able}")
    return kind


def _holds(kind: Format, task: Task) -> bool:
    return kind.holds(task) or any(map(kind.holds, task.columns.converts_to))


def suffix_of(path: str | Path) -> str:
    """The extension that tells the format, which may stand before `.gz`."""
    return PurePath(str(path).lower().removesuffix(".gz")).suffix


def _each(given: T | Sequence[T]) -> Sequence[T]:
    return given if isinstance(given, Sequence) else [given]


def _repeats_sequences(dataset: Dataset) -> bool:
    return dataset.task.is_sequence and not np.diff(keyed(*dataset.answered())).all()


def _misnamed(path: Target, to: str | None, kind: Format) -> Iterator[str]:
    """A note where the extension promises a format that is not written, such as `.feather`."""
    suffix = "" if path is None else suffix_of(path)
    if suffix not in _NEUTRAL_SUFFIXES and named_format(path, to) is None:
        yield f"{suffix} files are not written, so {path} holds {kind.name}; --to names a format"


def _left_out(outputs: Sequence[Output], kind: Format, settings: OutputSettings) -> Iterator[str]:
    """Notes on the content that the format has no place for, and the settings that it ignores."""
    if (count := sum(len(each.measurements) for each in outputs)) and not kind.writes_any:
        yield f"{counted(count, 'measurement')} left out; --to jsonl keeps them"
    if outputs[0].kept and kind.name in ("conll", "brat"):
        yield f"{kind.name} has no place for the columns of --keep-columns; --to jsonl keeps them"
    if not settings.comments and kind.name != "conll":
        yield f"output.comments has no effect on {kind.name}; it applies to --to conll"
    if settings.questions == "columns" and kind.name not in _TABLES:
        yield f"output.questions has no effect on {kind.name}; it applies to CSV, TSV and Parquet"
    elif settings.questions == "columns" and outputs[0].question is None:
        yield "output.questions has no effect on one question; name several with --questions"


def _adapted(output: Output, kind: Format) -> Output:
    if kind.holds(output.task):
        return output
    own = output.task.columns
    task = next(filter(kind.holds, own.converts_to))
    answers, labels = own.converted(output.answers, output.labels, task, output.notes)
    return replace(output, task=task, answers=answers, labels=labels, rows=())


def _write_zip(members: Iterable[tuple[str, bytes]], stream: BinaryIO) -> None:
    import io
    import zipfile

    # In memory, since a zip that is written to a pipe has other bytes.
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in members:
            entry = zipfile.ZipInfo(name)  # dated 1980, so that the bytes never vary
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    stream.write(content.getvalue())
