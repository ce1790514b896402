"""`crowdtk convert`."""

from typing import Any

import click

from crowdtk.cli import options, reading
from crowdtk.cli.help import Command
from crowdtk.cli.json_file import write_json
from crowdtk.cli.outputs import guard
from crowdtk.cli.terminal import warn


@click.command("convert", cls=Command)
@options.inputs
@options.output
@reading.to
@options.metrics
@click.option(
    "--gold-out", type=click.Path(), metavar="FILE", help="Write the gold inside an export here."
)
@options.configuration
@reading.options
def command(
    inputs: tuple[str, ...],
    output: str | None,
    to: str | None,
    metrics: str | None,
    gold_out: str | None,
    **flags: Any,
) -> None:
    """Merge every annotator's answers into one file, without aggregating.

    \b
    Examples:
      crowdtk convert export.json -o answers.jsonl
      crowdtk convert ann.conll bo.conll -o crowd.conll --metrics account.json
    """
    from crowdtk import files
    from crowdtk.api.answers import read

    guard({"-o": output or "-", "--metrics": metrics, "--gold-out": gold_out}, *inputs)
    answers = read(*inputs, **options.keywords(flags))
    with files.together():
        if metrics is not None:
            write_json(answers.metrics(), metrics)
        if gold_out is not None:
            warn(answers.write_gold(gold_out))
        warn(answers.write(output or "-", to, gold=gold_out is None))
