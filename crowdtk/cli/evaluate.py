"""`crowdtk evaluate`."""

from typing import Any

import click

from crowdtk.cli import gate, options, reading
from crowdtk.cli.help import Command
from crowdtk.cli.outputs import guard
from crowdtk.cli.results import Destination
from crowdtk.experiments.settings import MAX_RESAMPLES, RESAMPLES


@click.command("evaluate", cls=Command)
@click.argument("predicted", type=click.Path())
@click.option("--gold", type=click.Path(), metavar="FILE", required=True, help="The true labels.")
@click.option(
    "--against",
    type=click.Path(),
    metavar="FILE",
    help="Other predictions, for a paired test of the difference.",
)
@click.option(
    "--skip-missing",
    is_flag=True,
    help="Leave out the gold items that have no prediction, instead of counting them as wrong.",
)
@click.option(
    "--resamples",
    type=click.IntRange(0, MAX_RESAMPLES),
    default=RESAMPLES,
    show_default=True,
    metavar="N",
    help="Bootstrap resamples; 0 for no intervals.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of tables.")
@gate.require
@options.output
@options.configuration
@reading.options
def command(
    predicted: str,
    gold: str,
    against: str | None,
    skip_missing: bool,
    resamples: int,
    as_json: bool,
    require: tuple[str, ...],
    output: str | None,
    **flags: Any,
) -> None:
    """Score predictions against gold labels.

    The gold may cover only some items. Items match by id, or by order where a file has none.

    \b
    Examples:
      crowdtk evaluate consensus.conll --gold gold.conll
      crowdtk evaluate auto.jsonl --against mv.jsonl --gold gold.jsonl --json
      crowdtk evaluate tagged.conll --gold gold.conll --require 'f1>=0.8'
    """
    from crowdtk.api.evaluate import evaluate

    guard({"-o": output or "-"}, predicted, gold, against)
    destination = Destination.checked(output, "json" if as_json else None)
    scores = evaluate(
        predicted,
        gold,
        against=against,
        resamples=resamples,
        skip_missing=skip_missing,
        require=require,
        **options.keywords(flags),
    )
    with gate.gated(scores):
        destination.write_figures(scores, scores.rows, lambda: scores.table(against or ""))
