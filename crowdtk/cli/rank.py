"""`crowdtk rank`."""

from typing import Any

import click

from crowdtk.cli import options, reading
from crowdtk.cli.help import Command
from crowdtk.cli.json_file import write_json
from crowdtk.cli.outputs import guard
from crowdtk.cli.terminal import tell, warn


@click.command("rank", cls=Command)
@options.inputs
@options.output
@reading.to
@click.option(
    "--control",
    multiple=True,
    metavar="A,B",
    help="Take out the effect of these columns, such as length_a,length_b.",
)
@options.gold
@options.metrics
@click.option(
    "--method",
    metavar="auto|bt|mv",
    callback=lambda _context, _option, given: given and given.lower(),
    help="Model the annotators too, plain Bradley-Terry, or the win rate.  [default: auto]",
)
@options.trust
@options.group
@options.configuration
@reading.options
def command(
    inputs: tuple[str, ...],
    output: str | None,
    to: str | None,
    control: tuple[str, ...],
    gold: str | None,
    metrics: str | None,
    **flags: Any,
) -> None:
    """Make a leaderboard from pairs, rankings or best-worst choices.

    It has a record for each option, best first, with intervals for its value and its rank.

    \b
    Examples:
      crowdtk rank battles.csv -o leaderboard.csv
      crowdtk rank arena.jsonl --control length_a,length_b
      crowdtk rank judged.csv --trust ann --group 'llm=gpt-*'
    """
    from crowdtk import files
    from crowdtk.api.rank import rank
    from crowdtk.api.records import per_question
    from crowdtk.metrics.glossary import headline
    from crowdtk.writing.write import named_format

    guard({"-o": output or "-", "--metrics": metrics}, *inputs, gold)
    named_format(output, to)
    leaderboard = rank(*inputs, control=control, gold=gold, **options.keywords(flags))
    with files.together():
        if metrics is not None:
            write_json(leaderboard.metrics(), metrics)
        warn(leaderboard.write(output or "-", to))
    for scores in per_question(leaderboard.scores):
        question = f" for {scores['question']!r}" if "question" in scores else ""
        tell(f"against the gold{question}: {headline(scores)}")
