"""Where a command's figures and its plot go."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from crowdtk.cli.json_file import write_json
from crowdtk.cli.options import output, together
from crowdtk.cli.outputs import guard
from crowdtk.cli.terminal import printable
from crowdtk.errors import UsageError

if TYPE_CHECKING:
    from crowdtk.api.records import Experiment

_FORMATS = ("table", "csv", "json")
_SEPARATORS = {"csv": ",", "tsv": "\t"}

options = together(
    output,
    click.option(
        "--to",
        type=click.Choice(_FORMATS, case_sensitive=False),
        help="The format of the numbers.  [default: by extension]",
    ),
    click.option("--json", "as_json", is_flag=True, help="The same as --to json."),
    click.option("--plot", type=click.Path(), metavar="FILE.svg", help="Draw the result here."),
)


@dataclass(frozen=True)
class Destination:
    """The values of `options`, checked before any work is done."""

    output: str | None
    to: str
    plot: str | None

    @classmethod
    def taken_from(cls, flags: dict[str, Any], *inputs: str | None) -> "Destination":
        """Removes its own options from `flags`."""
        path, to, as_json, plot = map(flags.pop, ("output", "to", "as_json", "plot"))
        guard({"-o": path or "-", "--plot": plot}, *inputs)
        return cls.checked(path, "json" if as_json else to, plot)

    @classmethod
    def checked(cls, path: str | None, to: str | None, plot: str | None = None) -> "Destination":
        """The format is the one that was asked for, or else that of the file's extension."""
        from crowdtk.writing.write import suffix_of

        if plot is not None and Path(plot).suffix.lower() not in (".svg", ""):
            raise UsageError(f"--plot {plot}: plots are SVG", "end the name in .svg")
        to = to or suffix_of(path or "")[1:]
        if to not in (*_FORMATS, *_SEPARATORS, "txt", "log", "out", ""):
            remedy = "end it in .json, .csv or .txt"
            raise UsageError(f"-o {path}: the figures are written as JSON, CSV or text", remedy)
        return cls(path, to, plot)

    def write(self, result: "Experiment") -> None:
        self.write_figures(result, lambda: result["rows"], result.table, result.plot)

    def write_figures(
        self,
        content: Mapping[str, Any],
        rows: Callable[[], Sequence[Mapping[str, Any]]],
        text: Callable[[], str],
        plot: Callable[[], str] = str,
    ) -> None:
        """Write the `content` as JSON, its `rows` as a table or its `text`, and any `plot`."""
        from crowdtk import files
        from crowdtk.text.spreadsheet import write_rows

        with files.together():
            if self.plot is not None:
                with files.atomic_write(self.plot) as stream:
                    stream.write(plot().encode())
            if self.to == "json":
                write_json(dict(content), self.output)
                return
            with files.atomic_write(self.output) as stream:
                if self.to in _SEPARATORS:
                    records = rows()
                    columns = list(dict.fromkeys(key for row in records for key in row))
                    cells = ([_cell(row.get(key)) for key in columns] for row in records)
                    write_rows([columns, *cells], stream, _SEPARATORS[self.to])
                else:
                    stream.write(printable(text()).encode())


def _cell(value: object) -> object:
    return ", ".join(value) if isinstance(value, list) else value
