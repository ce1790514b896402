"""What a format declares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from crowdtk.tasks import Task

if TYPE_CHECKING:
    from crowdtk.reading.sources.inputs import Folder
    from crowdtk.reading.sources.probe import Probe


@dataclass(frozen=True)
class Format:
    """One row of the format table. `module` is imported only when the format is used.

    It has `read(file, collector)`, and with `claims_folder`, `read_folder(folder, collector)`.
    A tool's `writer` has `write(output, stream)` or `write_folder(output)`, which yields
    (path, bytes). A native one has `write_questions(outputs, stream, settings)`.
    """

    name: str
    module: str
    claims: "Callable[[Probe], bool] | None" = None
    claims_folder: "Callable[[Folder], bool] | None" = None
    writes: tuple[Task, ...] = ()
    writer: str = ""  # the module that writes it
    suffixes: tuple[str, ...] = ()  # of an output file, where they alone name the format
    keeps_gold: bool = False  # whether `write` can mark an answer as gold
    writes_any: bool = False  # whether it is written from the columns that any task gives
    library: str = ""  # that writing needs, and that comes with the extra of the format's name

    def holds(self, task: Task) -> bool:
        return self.writes_any or task in self.writes
