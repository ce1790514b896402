"""Requests for more annotation, as tasks that a tool can import.

Each task carries its `Subject`, by which the tool's export of the answers finds its way back.
"""

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from crowdtk.data.dataset import Dataset
from crowdtk.errors import UsageError, suggest
from crowdtk.files import atomic_write
from crowdtk.tools.prompts import prompts

TOOLS = ("label-studio", "doccano", "prodigy", "mturk")  # whose `writer` has `write_tasks`


def write_tasks(
    requests: Sequence[Mapping[str, Any]],
    datasets: Dataset | Sequence[Dataset],
    path: str | Path | None,
    to: str,
    blind: bool = False,
) -> None:
    """With a data set for each of several questions, a request names its `question`.

    Blind tasks show neither the guess nor the gain, which would sway the annotator.
    """
    if to not in TOOLS:
        raise UsageError(f"tasks cannot be written as {to!r}", suggest(to, TOOLS))
    asked = prompts(requests, [datasets] if isinstance(datasets, Dataset) else datasets, blind)
    writer = import_module(f"crowdtk.tools.{to.replace('-', '_')}.writer")
    with atomic_write(path) as stream:
        writer.write_tasks(asked, stream)
