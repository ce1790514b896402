"""`crowdtk audit`."""

from typing import Any

import click

from crowdtk.cli import gate, options, reading
from crowdtk.cli.active_select import REQUEST_FORMATS
from crowdtk.cli.help import Command
from crowdtk.cli.outputs import guard
from crowdtk.cli.results import Destination
from crowdtk.cli.terminal import tell
from crowdtk.errors import UsageError

_SAMPLE_FORMATS = (*REQUEST_FORMATS, "html")


@click.command("audit", cls=Command)
@options.inputs
@click.option(
    "--sample", type=click.IntRange(min=1), metavar="N", help="Draw N items for an expert to check."
)
@click.option(
    "--to",
    type=click.Choice(_SAMPLE_FORMATS, case_sensitive=False),
    metavar="FORMAT",
    help="Write the sample as a table, page or tool's tasks.",
)
@click.option(
    "--gold", type=click.Path(), metavar="FILE", help="The expert's answers, for scores alone."
)
@click.option("--by", metavar="COLUMN", help="Give figures for each group, such as each system.")
@click.option("--versus", metavar="GROUP", help="Give each group's differences from this one.")
@click.option(
    "--paired-by",
    metavar="COLUMN",
    help="The column of the prompts that groups share.",
)
@click.option("--rank-by", metavar="LABEL", help="Rank the groups by this label's share.")
@click.option("--plot", type=click.Path(), metavar="FILE.svg", help="Draw the groups here.")
@click.option(
    "--target", type=float, metavar="P", help="Find the confidence at which labels are this good."
)
@click.option(
    "--candidate",
    "candidates",
    multiple=True,
    metavar="NAME",
    help="Test if it may replace the people (repeatable).",
)
@click.option(
    "--epsilon", type=float, metavar="E", help="A candidate's allowance for cost.  [default: 0.1]"
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of sentences.")
@gate.require
@options.output
@options.fitting
@reading.options
def command(
    inputs: tuple[str, ...],
    sample: int | None,
    to: str | None,
    gold: str | None,
    by: str | None,
    versus: str | None,
    paired_by: str | None,
    rank_by: str | None,
    plot: str | None,
    target: float | None,
    candidates: tuple[str, ...],
    epsilon: float | None,
    as_json: bool,
    require: tuple[str, ...],
    output: str | None,
    **flags: Any,
) -> None:
    """Measure how good the labels really are, on a random sample.

    \b
    Examples: draw a sample for an expert, and then give their answers.
      crowdtk audit votes.csv texts.jsonl --sample 200 -o check.html
      crowdtk audit votes.csv texts.jsonl audit.jsonl --trust auditor --target 0.95
      crowdtk audit judges.csv --by system --gold checked.csv --versus baseline
    """
    from crowdtk.api.audit import audit_labels, audit_sample
    from crowdtk.writing.write import suffix_of

    guard({"-o": output or "-", "--plot": plot}, *inputs, gold)
    if sample is not None:
        others = {
            "--gold": gold,
            "--target": target,
            "--candidate": candidates,
            "--epsilon": epsilon,
            "--require": require,
            "--versus": versus,
            "--rank-by": rank_by,
            "--plot": plot,
        }
        if given := [flag for flag, value in others.items() if value not in (None, ())]:
            raise UsageError(f"--sample only draws items, so {given[0]} has no use", "drop one")
        drawn = audit_sample(
            *inputs, size=sample, by=by, paired_by=paired_by, **options.keywords(flags)
        )
        drawn.write(output or "-", to)
        tell(drawn.summary())
        return
    suffix = suffix_of(output or "")
    if to is not None or suffix in (".html", ".htm"):
        remedy = "add --sample N; `crowdtk report` shows an audit in a page"
        raise UsageError("only a sample is written as tasks or as a page", remedy)
    destination = Destination.checked(output, "json" if as_json else None, plot)
    result = audit_labels(
        *inputs,
        gold=gold,
        target=target,
        candidates=candidates,
        epsilon=epsilon,
        by=by,
        versus=versus,
        paired_by=paired_by,
        rank_by=rank_by,
        require=require,
        **options.keywords(flags),
    )
    with gate.gated(result):
        destination.write_figures(result, result.rows, result.summary, result.plot)
