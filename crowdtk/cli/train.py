"""`crowdtk train`."""

import sys
from typing import Any

import click

from crowdtk.cli import options, reading
from crowdtk.cli.help import Command
from crowdtk.cli.json_file import write_json
from crowdtk.cli.outputs import guard
from crowdtk.cli.terminal import tell
from crowdtk.errors import UsageError, counted


@click.command("train", cls=Command)
@options.inputs
@click.option(
    "-o", "--output", required=True, type=click.Path(), metavar="MODEL", help="The file to write."
)
@click.option(
    "--crfsuite",
    type=click.Path(),
    metavar="FILE",
    help="Also write the tagger in CRFsuite's own format.",
)
@options.metrics
@options.fitting
@reading.options
def command(
    inputs: tuple[str, ...], output: str, crfsuite: str | None, metrics: str | None, **flags: Any
) -> None:
    """Train a tagger or a document classifier straight from the annotators' answers.

    The model also remembers each annotator, so that `predict` can weigh their new votes.

    \b
    Examples:
      crowdtk train ann.conll -o tagger.model
      crowdtk train votes.csv texts.jsonl words.jsonl -o classifier.model
      crowdtk train ann.conll --method mv -o tagger.model --crfsuite tagger.crfsuite
    """
    from crowdtk import files
    from crowdtk.api.model import train

    guard({"-o": output, "--crfsuite": crfsuite, "--metrics": metrics}, *inputs)
    if "-" in (output, crfsuite) and sys.stdout.isatty():
        raise UsageError("a model is binary, and stdout is a terminal", "name a file")
    model = train(*inputs, for_crfsuite=crfsuite is not None, **options.keywords(flags))
    assert model.consensus is not None
    with files.together():
        if metrics is not None:
            write_json(model.consensus.metrics(), metrics)
        if crfsuite is not None:
            model.save_crfsuite(crfsuite)
        model.save(output)
    if (questions := model.consensus.questions)[1:]:
        tell(f"trained on {counted(len(questions), 'question')}: {output}")
    else:
        items, labels = counted(len(model.consensus), "item"), counted(len(model.labels), "label")
        tell(f"trained on {items} with {labels}: {output}")
