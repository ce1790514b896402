"""`crowdtk inspect`."""

from typing import Any

import click

from crowdtk.cli import options, reading
from crowdtk.cli.help import Command
from crowdtk.cli.json_file import write_json
from crowdtk.cli.outputs import guard
from crowdtk.cli.terminal import printable


@click.command("inspect", cls=Command)
@options.inputs
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of text.")
@options.output
@options.configuration
@reading.options
def command(inputs: tuple[str, ...], as_json: bool, output: str | None, **flags: Any) -> None:
    """Show how each input would be read.

    It prints the role of each column, the counts, a few items, and the flags that pin that
    reading.

    \b
    Examples:
      crowdtk inspect votes.csv
      crowdtk inspect sheet.xlsx --wide-columns ann,bo,cy --json
    """
    from crowdtk.api.inspect import inspect
    from crowdtk.files import atomic_write
    from crowdtk.writing.write import suffix_of

    guard({"-o": output or "-"}, *inputs)
    inspection = inspect(*inputs, **options.keywords(flags))
    if as_json or suffix_of(output or "") == ".json":
        write_json(inspection, output)
        return
    with atomic_write(output) as stream:
        stream.write(printable(inspection.text()).encode())
