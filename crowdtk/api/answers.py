"""`read`, which is the command `convert`: every annotator's answers, merged."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from typing_extensions import Unpack

from crowdtk.api import frames
from crowdtk.api.idle_settings import KEEP
from crowdtk.api.inputs import FilePath, Input
from crowdtk.api.records import Record, plain
from crowdtk.api.run import Merged, Options, Run
from crowdtk.errors import DataError, counted
from crowdtk.reading.read import Reading
from crowdtk.writing.outputs import dataset_output
from crowdtk.writing.records import records
from crowdtk.writing.write import write_dataset, write_labelling


class Answers(Merged):
    """Every annotator's answers. Iterate over it for records, or pass it on as an input."""

    def __init__(self, readings: Sequence[Reading], run: Run) -> None:
        self._readings, self._types = tuple(readings), run.types
        self._config, self.notes = run.config, run.notes

    def __iter__(self) -> Iterator[Record]:
        return records([dataset_output(each.dataset, each.gold_answers) for each in self._readings])

    def to_pandas(self) -> Any:
        """A data frame with one row for each record."""
        return frames.to_pandas(self, self._types)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary()}>"

    def summary(self) -> str:
        """The numbers of answers, annotators and items."""
        datasets = [each.dataset for each in self._readings]
        answers = counted(sum(len(each.answered()[0]) for each in datasets), "answer")
        annotators = counted(
            len({name for each in datasets for name in each.annotators}), "annotator"
        )
        items = counted(len({item for each in datasets for item in each.corpus.ids}), "item")
        return f"{answers} by {annotators} on {items}"

    def metrics(self) -> Record:
        """What `convert --metrics` writes: the settings and the account of the input."""
        return plain(
            {
                "settings": self._config.resolved("input"),
                "input": self._readings[0].account.as_json(),
            }
        )

    def write(self, path: FilePath, to: str | None = None, *, gold: bool = True) -> list[str]:
        """Write as `convert` does, and return notes on what the format could not hold.

        `gold` says whether the gold inside an export is written too.
        """
        datasets = [each.dataset for each in self._readings]
        kept = [answer for each in self._readings for answer in each.gold_answers] if gold else ()
        return write_dataset(datasets, os.fspath(path), to, kept, self._config.named("output"))

    def write_gold(self, path: FilePath) -> list[str]:
        """Write the gold that came with the answers, as `--gold-out` does."""
        golds = [each.gold for each in self._readings if each.gold is not None]
        if not golds:
            raise DataError("the input holds no gold", "drop --gold-out")
        origin = dict(self._readings[0].dataset.origin)
        origin.pop("notice", None)  # the crowd may be simulated, but its gold is not
        return write_labelling(golds, os.fspath(path), None, origin, self._config.named("output"))


def read(*inputs: Input, **options: Unpack[Options]) -> Answers:
    """Merge every annotator's answers, as `convert` does."""
    run = Run(options, "input", uses=(KEEP, "output", "trust"))
    return Answers(run.read(inputs), run)
