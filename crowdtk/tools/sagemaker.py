"""SageMaker Ground Truth: a labelling job's output folder, with each worker's response."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from crowdtk.data import records
from crowdtk.data.account import listed
from crowdtk.data.answers import Revision
from crowdtk.errors import DataError, Source
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources import json_values
from crowdtk.reading.sources.inputs import File, Folder
from crowdtk.reading.sources.probe import Probe
from crowdtk.text.times import duration, timestamp
from crowdtk.tools import crowd_forms
from crowdtk.tools.export import Export, Submission
from crowdtk.tools.export.fields import objects_in, optional_object

_JOB_FOLDERS = (
    "annotations",
    "manifests",
    "activelearning",
    "inference",
    "training",
    "annotation-tool",
)
_TEXT_KEYS = ("source", "source-ref")
_REFERENCE = "worker-response-ref"
_WHOLE_JOB = "pass the job's whole output folder, which has annotations/ and manifests/"

_Tasks = dict[str, tuple[dict[str, Any], Source]]  # by the number of the manifest's line, from 0


def is_export(probe: Probe) -> bool:
    values = (value for record in probe.records for value in record.values())
    firsts = (each[0] if isinstance(each, list) and each else each for each in values)
    return any(
        {"answerContent", "workerId"} <= each.keys()
        or str(each.get("type")).startswith("groundtruth/")
        for each in firsts
        if isinstance(each, dict)
    )


def is_job(folder: Folder) -> bool:
    return any("worker-response" in Path(file.name).parts for file in folder.files)


def read(file: File, collector: Collector) -> None:
    _read(list(_job("", [file], file.source())), file.source(), collector)


def read_folder(folder: Folder, collector: Collector) -> None:
    """Where a folder holds several jobs, an item's id begins with its job's name."""
    jobs, others, source = defaultdict(list), [], Source(folder.name)
    for file in folder.files:
        starts = [at for at, part in enumerate(file.parts) if part in _JOB_FOLDERS]
        if starts or _is_response(file):
            jobs["/".join(file.parts[: max(starts, default=0)])].append(file)
        else:
            others.append(file.name)
    if others:
        collector.account.warn(f"no part of a SageMaker job, so not read: {listed(others)}")
    answered = {name: files for name, files in jobs.items() if any(map(_is_response, files))}
    submissions: list[Submission] = []
    for name, files in (answered or {"": folder.files}).items():
        submissions += _job(name if len(answered) > 1 else "", files, source)
    _read(submissions, source, collector)


def _read(submissions: Sequence[Submission], source: Source, collector: Collector) -> None:
    controls = [each._replace(texts=_TEXT_KEYS) for each in crowd_forms.controls(submissions)]
    Export(submissions, collector, source, rates=True).read(controls)


def _job(name: str, files: Sequence[File], where: Source) -> Iterator[Submission]:
    responses = [file for file in files if _is_response(file)]
    if not responses:
        cause = (
            "found no worker responses of SageMaker Ground Truth; a manifest has only its labels"
        )
        raise DataError(cause, _WHOLE_JOB, where)
    tasks, lines = _manifest(files)
    prefix = name and f"{name}/"
    for number, (task, source) in tasks.items():
        yield Submission(task, prefix + number, source)
    for file in responses:
        number = lines.get(file.parts[-3:-1], file.folder)
        if tasks and number not in tasks:
            cause = f"the job's manifest has no line for the object {number[:40]!r}"
            raise DataError(cause, "download the job's output again", file.source())
        task = tasks[number][0] if tasks else {}
        for record, source in json_values.objects(file):
            answers = records.expect(record.get("answers"), list, "'answers'", source)
            for answer in objects_in({"answers": answers}, "answers", source):
                yield Submission(
                    task,
                    prefix + number,
                    source,
                    records.name(answer.get("workerId"), "the 'workerId'", source),
                    optional_object(answer, "answerContent", source),
                    Revision(
                        time=timestamp(answer.get("submissionTime")),
                        seconds=duration(answer.get("timeSpentInSeconds")),
                        batch=name or None,
                    ),
                )


def _is_response(file: File) -> bool:
    return file.suffix == ".json" and b'"answerContent"' in file.start


def _manifest(files: Sequence[File]) -> tuple[_Tasks, dict[tuple[str, ...], str]]:
    """Each object's own fields, and its line by the folders that its `worker-response-ref` names.

    A job that is still running has only intermediate manifests.
    """
    manifests = [file for file in files if file.parts[-1] == "output.manifest"]
    manifests.sort(key=lambda file: "manifests" in file.parts)
    tasks: _Tasks = {}
    lines = {}
    for number, (record, source) in enumerate(
        json_values.objects(manifests[-1]) if manifests else ()
    ):
        results = {key for key in record if f"{key}-metadata" in record}
        own = {key: record[key] for key in record if key.removesuffix("-metadata") not in results}
        tasks[str(number)] = own, source
        for key in results:
            if reference := optional_object(record, f"{key}-metadata", source).get(_REFERENCE):
                lines[tuple(str(reference).split("/")[-3:-1])] = str(number)
    return tasks, lines


FORMAT = Format("sagemaker", __name__, is_export, is_job)
