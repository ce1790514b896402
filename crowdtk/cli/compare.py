"""`crowdtk compare`."""

from typing import Any

import click

from crowdtk.cli import options, reading, results
from crowdtk.cli.help import Command


def _listed(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> tuple[str, ...]:
    return tuple(part.strip() for each in given for part in each.split(","))


def _prices(
    _context: click.Context, _option: click.Parameter, given: tuple[str, ...]
) -> dict[str, str] | None:
    prices = {}
    for each in given:
        name, _, price = each.rpartition("=")
        if not (name and price):
            raise click.BadParameter(f"{each!r} is not NAME=PRICE; write it like 'gpt-*=0.02'")
        prices[name] = price
    return prices or None


@click.command("compare", cls=Command)
@options.inputs
@options.gold
@click.option(
    "--method",
    "compare__methods",
    multiple=True,
    callback=_listed,
    metavar="M",
    help="A method, shipped config or YAML file (repeatable). The first is the baseline.",
)
@click.option(
    "--curve",
    "compare__curve",
    flag_value="true",
    default=None,
    help="Score growing shares of the answers.",
)
@click.option(
    "--answers",
    "compare__answers",
    multiple=True,
    callback=_listed,
    metavar="N,...",
    help="Score these numbers of answers.",
)
@click.option(
    "--per-item",
    "compare__per_item",
    multiple=True,
    callback=_listed,
    metavar="N,...",
    help="Score these numbers of answers per item.",
)
@click.option("--repeats", "compare__repeats", metavar="N", help="Runs at each point.")
@click.option(
    "--subsets",
    "compare__subsets",
    flag_value="true",
    default=None,
    help="Find the cheapest set of annotators at each level of quality.",
)
@click.option(
    "--cost",
    "compare__costs",
    multiple=True,
    callback=_prices,
    metavar="NAME=PRICE",
    help="The price of one of this annotator's answers (repeatable, with *).  [default: 1]",
)
@results.options
@options.trust
@options.group
@options.encoder
@options.configuration
@reading.options
def command(inputs: tuple[str, ...], gold: str | None, **flags: Any) -> None:
    """Compare methods against some gold, draw learning curves, or choose annotators.

    \b
    Examples:
      crowdtk compare ann.conll --gold gold.conll
      crowdtk compare ann.conll --gold gold.conll --method mv,auto,mine.yaml -o scores.csv
      crowdtk compare votes.csv --gold gold.jsonl --per-item 1,2,3,5 --plot curve.svg
      crowdtk compare judges.csv --gold gold.csv --subsets --cost 'gpt-*=5'
    """
    from crowdtk.api.compare import compare

    methods = flags["compare__methods"]
    destination = results.Destination.taken_from(flags, *inputs, gold, *methods)
    destination.write(compare(*inputs, gold=gold, **options.keywords(flags)))
