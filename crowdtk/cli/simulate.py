"""`crowdtk simulate`."""

from typing import Any

import click

from crowdtk.cli import options, reading
from crowdtk.cli.help import Command
from crowdtk.cli.outputs import guard
from crowdtk.cli.terminal import tell, warn
from crowdtk.errors import UsageError


@click.command("simulate", cls=Command)
@click.argument("gold", type=click.Path())
@click.option("--annotators", "simulate__annotators", metavar="K", help="The size of the crowd.")
@click.option(
    "--expertise",
    "simulate__expertise",
    metavar="P",
    callback=lambda context, option, text: text and text.split(","),
    help="The chance of getting a label or span right; or several, such as 0.9,0.7,0.5.",
)
@click.option(
    "--per-item", "simulate__per_item", metavar="N", help="Annotators per item.  [default: all]"
)
@click.option("--sample", "simulate__sample", metavar="N", help="Use N gold items, at random.")
@click.option(
    "--like",
    "simulate__like",
    type=click.Path(),
    metavar="MODEL",
    help="Imitate the annotators that this model was trained on.",
)
@options.output
@reading.to
@click.option(
    "--gold-out", type=click.Path(), metavar="FILE", help="Write the gold of the items used."
)
@click.option(
    "--annotators-out",
    type=click.Path(),
    metavar="FILE",
    help="Write each annotator's true parameters as JSONL.",
)
@options.configuration
@reading.options
def command(
    gold: str,
    output: str | None,
    to: str | None,
    gold_out: str | None,
    annotators_out: str | None,
    **flags: Any,
) -> None:
    """Turn gold labels into a simulated crowd's answers.

    Spammers, shared errors, hard items and word labels are settings: see `crowdtk settings
    simulate`.

    \b
    Examples:
      crowdtk simulate gold.conll --annotators 6 --expertise 0.4 -o crowd.conll
      crowdtk simulate gold.jsonl --annotators 40 --per-item 3 --config realistic-crowd
      crowdtk simulate gold.jsonl --like project.model --per-item 9 -o crowd.jsonl
    """
    from crowdtk import files
    from crowdtk.api.simulate import simulate_crowd
    from crowdtk.reading.sources import json_values as records

    outputs = {"-o": output or "-", "--gold-out": gold_out, "--annotators-out": annotators_out}
    guard(outputs, gold, flags["simulate__like"])
    if flags["simulate__like"] is not None and flags["simulate__expertise"]:
        raise UsageError("--like takes the expertise from the model", "leave out --expertise")
    crowd = simulate_crowd(gold, **options.keywords(flags))
    with files.together():
        if gold_out is not None:
            warn(crowd.write_gold(gold_out))
        if annotators_out is not None:
            with files.atomic_write(annotators_out) as stream:
                stream.writelines(map(records.line, crowd.annotators))
        warn(crowd.write(output or "-", to))
    tell(f"simulated {crowd.summary()}")
