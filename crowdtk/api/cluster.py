"""`aggregate` and `predict` on Dask workers, which read and write their own files."""

import os
from collections.abc import Sequence
from dataclasses import replace

from typing_extensions import Unpack

from crowdtk import progress
from crowdtk.api.idle_settings import FIT, KEEP
from crowdtk.api.inputs import FilePath
from crowdtk.api.model import Model, prediction_run
from crowdtk.api.records import plain
from crowdtk.api.run import Options, Run
from crowdtk.cluster import commands
from crowdtk.cluster.commands import ClusterRun as ClusterRun
from crowdtk.errors import UsageError


def aggregate_on_cluster(
    *inputs: FilePath,
    cluster: int | str,
    folder: FilePath,
    to: str | None = None,
    **options: Unpack[Options],
) -> ClusterRun:
    """Write one file into `folder` for each input file.

    `cluster` is a number of local workers, or the address of a scheduler.
    """
    run = Run(options, uses=(*FIT, KEEP, "output", "cluster", "words", "ratings"))
    run.config = run.config.changed({"input": {"relations": False}})
    method = run.config.run.method
    run.used += [method, f"{method}.classes", f"{method}.sequences"]  # only workers see the task
    run.warn_of_idle_settings()
    return _told(
        run, commands.aggregate(_paths(inputs), os.fspath(folder), cluster, run.config, to)
    )


def predict_on_cluster(
    model: Model,
    *inputs: FilePath,
    cluster: int | str,
    folder: FilePath,
    to: str | None = None,
    ignore_votes: bool = False,
    **options: Unpack[Options],
) -> ClusterRun:
    """As `aggregate_on_cluster`, but the labels come from a trained model."""
    run, target = prediction_run(options), os.fspath(folder)
    arguments = _paths(inputs), target, cluster, run.config, to
    return _told(run, commands.predict(model._saved, *arguments, use_votes=not ignore_votes))


def _paths(inputs: Sequence[FilePath]) -> list[str]:
    if not inputs or not all(isinstance(each, str | os.PathLike) for each in inputs):
        raise UsageError("workers read their input from files", "pass paths that they can open")
    return [os.fspath(each) for each in inputs]


def _told(run: Run, done: ClusterRun) -> ClusterRun:
    for line in done.summary:
        progress.tell(line)
    run.warn(done.notes)
    return replace(done, notes=run.notes, details=plain(done.details))
