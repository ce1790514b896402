"""`crowdtk active-select`."""

from typing import Any

import click

from crowdtk.cli import options, reading
from crowdtk.cli.help import Command
from crowdtk.cli.json_file import write_json
from crowdtk.cli.outputs import guard
from crowdtk.cli.terminal import tell, warn

STRATEGY = click.Choice(("gain", "paper", "even", "random"), case_sensitive=False)
REQUEST_FORMATS = ("jsonl", "csv", "tsv", "label-studio", "doccano", "prodigy", "mturk")

# What `replay` shares with this command.
ask = click.option(
    "--ask",
    "select__ask",
    multiple=True,
    type=click.Choice(("items", "words", "proportions"), case_sensitive=False),
    metavar="KIND",
    help="Only items, words or proportions (repeatable).",
)
annotator = click.option(
    "--annotator",
    "select__available",
    multiple=True,
    metavar="NAME",
    help="Ask only this annotator (repeatable).",
)
budget = click.option(
    "--budget", "select__budget", metavar="COST", help="The most to spend, by select.costs."
)


@click.command("active-select", cls=Command)
@options.inputs
@options.output
@click.option(
    "--to",
    type=click.Choice(REQUEST_FORMATS, case_sensitive=False),
    metavar="FORMAT",
    help=f"{', '.join(REQUEST_FORMATS)}.",
)
@click.option(
    "--batch",
    "select__batch",
    metavar="N",
    help="The most requests.  [default: 10 or the budget]",
)
@budget
@ask
@annotator
@click.option(
    "--item", "select__items", multiple=True, metavar="ID", help="Only this item (repeatable)."
)
@click.option(
    "--capacity", "select__capacity", metavar="N", help="The most requests for one annotator."
)
@click.option(
    "--pool", type=click.Path(), metavar="FILE", help="The allowed pairs of item and annotator."
)
@click.option(
    "--strategy",
    "select__strategy",
    type=STRATEGY,
    metavar="NAME",
    help="gain (the default), paper, even or random.",
)
@click.option("--blind", is_flag=True, help="Show no guess to those who will answer.")
@options.metrics
@options.fitting
@reading.options
def command(
    inputs: tuple[str, ...],
    output: str | None,
    to: str | None,
    pool: str | None,
    metrics: str | None,
    blind: bool,
    **flags: Any,
) -> None:
    """Choose what to label next, and whom to ask.

    It prints one request per line, best first.

    \b
    Examples:
      crowdtk active-select votes.csv items.jsonl --batch 50 --capacity 10
      crowdtk active-select votes.csv items.jsonl --budget 200 --to label-studio -o tasks.json
    """
    from crowdtk import files
    from crowdtk.api.select import active_select, request_format

    guard({"-o": output or "-", "--metrics": metrics}, *inputs, pool)
    to = to or request_format(output or "-")
    requests = active_select(*inputs, pool=pool, **options.keywords(flags))
    with files.together():
        if metrics is not None:
            write_json(requests.metrics(), metrics)
        warn(requests.write(output or "-", to, blind=blind))
    tell(requests.summary())
