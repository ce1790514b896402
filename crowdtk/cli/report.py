"""`crowdtk report`."""

from pathlib import Path
from typing import Any

import click

from crowdtk.cli import gate, options, reading
from crowdtk.cli.help import Command
from crowdtk.cli.json_file import write_json
from crowdtk.cli.outputs import guard
from crowdtk.cli.terminal import tell
from crowdtk.errors import UsageError

_DOCUMENTS = (".csv", ".tsv", ".md")  # besides the page


@click.command("report", cls=Command)
@options.inputs
@click.option(
    "-o",
    "--output",
    type=click.Path(),
    metavar="FILE",
    help="Write a page for review (.html), a row per annotator (.csv), "
    "the agreement for a paper (.md), or all the findings (.json).",
)
@click.option("--json", "as_json", is_flag=True, help="Print all findings as JSON.")
@click.option("--by", metavar="COLUMN", help="Give figures for each group, such as each topic.")
@click.option(
    "--bias", metavar="COLUMN", help="Show how answers move with a column, such as length."
)
@gate.require
@options.gold
@options.fitting
@reading.options
def command(
    inputs: tuple[str, ...],
    output: str | None,
    as_json: bool,
    gold: str | None,
    by: str | None,
    bias: str | None,
    require: tuple[str, ...],
    **flags: Any,
) -> None:
    """See who is reliable, where people disagree, and what to fix.

    \b
    Examples:
      crowdtk report votes.csv texts.jsonl -o report.html
      crowdtk report judgments.csv --bias order --by topic
      crowdtk report codes.xlsx -o methods.md
    """
    from crowdtk.api.report import build_report

    guard({"-o": output or "-"}, *inputs, gold)
    document, json_file = _destinations(output, as_json)
    report = build_report(
        *inputs, gold=gold, by=by, bias=bias, require=require, **options.keywords(flags)
    )
    with gate.gated(report.findings):
        if document is not None:
            report.write(document)
        if json_file is not None:
            write_json(report.findings, json_file)
        if "-" not in (document, json_file):
            click.echo(report.summary())
    if document is None and json_file is None:
        tell("-o report.html makes a page in which to explore this and review the items")
    elif document not in (None, "-"):
        is_page = Path(document).suffix.lower() not in _DOCUMENTS
        tell(f"wrote {document}: open it in a browser" if is_page else f"wrote {document}")


def _destinations(output: str | None, as_json: bool) -> tuple[str | None, str | None]:
    """Where the page or table and the JSON go, if anywhere; - is stdout."""
    suffix = "" if output is None else Path(output).suffix.lower()
    if suffix in (".html", ".htm", *_DOCUMENTS):
        return output, "-" if as_json else None
    if as_json or suffix == ".json":
        return None, output or "-"
    if suffix:
        raise UsageError(
            f"report cannot write a {suffix} file", "name it .html, .csv, .md or .json"
        )
    return output, None
