"""`crowdtk predict`."""

from typing import Any

import click

from crowdtk.cli import options, reading
from crowdtk.cli.help import Command
from crowdtk.cli.outputs import guard


@click.command("predict", cls=Command)
@click.argument("model_file", metavar="MODEL", type=click.Path())
@options.inputs
@options.output
@reading.to
@click.option("--ignore-votes", is_flag=True, help="Read only the text.")
@options.cluster
@options.trust
@options.group
@click.option(
    "--encoder", metavar="NAME_OR_DIR", help="Where the model's encoder is now, if it has moved."
)
@options.configuration
@reading.options
def command(
    model_file: str,
    inputs: tuple[str, ...],
    output: str | None,
    to: str | None,
    ignore_votes: bool,
    cluster: str | None,
    **flags: Any,
) -> None:
    """Label new CoNLL, JSONL or plain text with a model that `train` wrote.

    Any votes in the input are combined with the text, by what the model knows of each annotator.
    Labels that name no annotator, such as a test file's gold, are not votes.

    \b
    Examples:
      crowdtk predict tagger.model new.txt -o tagged.jsonl
      crowdtk predict tagger.model test.conll -o predicted.conll
      crowdtk predict classifier.model new-votes.csv new-texts.jsonl
    """
    from crowdtk.api.model import load_model

    given = options.keywords(flags)
    if cluster is None:
        guard({"-o": output or "-"}, model_file, *inputs)
        model = load_model(model_file)
        model.write_predictions(
            *inputs, path=output or "-", to=to, ignore_votes=ignore_votes, **given
        )
        return
    from crowdtk.api.cluster import predict_on_cluster

    folder, model = options.cluster_folder(output, {}), load_model(model_file)
    predict_on_cluster(
        model, *inputs, cluster=cluster, folder=folder, to=to, ignore_votes=ignore_votes, **given
    )
