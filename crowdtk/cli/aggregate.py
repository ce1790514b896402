"""`crowdtk aggregate`."""

from typing import Any

import click

from crowdtk.cli import options, reading
from crowdtk.cli.help import Command
from crowdtk.cli.json_file import write_json
from crowdtk.cli.outputs import guard
from crowdtk.cli.terminal import tell, warn
from crowdtk.errors import counted

DEFAULT_MIN_CONFIDENCE = 0.9
_MODEL_ALONE = (
    "these confidences come from the model alone; no expert's sample has vouched for them"
)


@click.command("aggregate", cls=Command)
@options.inputs
@options.output
@reading.to
@options.gold
@options.metrics
@click.option(
    "--review",
    type=click.Path(),
    metavar="FILE",
    help="Write the items below --min-confidence here, and only the rest to the output.",
)
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    metavar="P",
    help=f"The confidence that accepts an item.  [default with --review: {DEFAULT_MIN_CONFIDENCE}]",
)
@click.option(
    "--soft", is_flag=True, help="Add the shares in which annotators would answer each item."
)
@options.cluster
@options.fitting
@reading.options
def command(
    inputs: tuple[str, ...],
    output: str | None,
    to: str | None,
    gold: str | None,
    metrics: str | None,
    review: str | None,
    min_confidence: float | None,
    soft: bool,
    cluster: str | None,
    **flags: Any,
) -> None:
    """Infer one consensus from the annotators' answers.

    All INPUTs (files, folders, - for stdin) merge into one data set.

    \b
    Examples:
      crowdtk aggregate ann.conll -o consensus.conll
      crowdtk aggregate votes.csv texts.jsonl --trust expert --metrics run.json
      crowdtk aggregate export.json -o accepted.jsonl --review doubtful.jsonl
    """
    if cluster is not None:
        unsupported = {
            "--gold": gold,
            "--review": review,
            "--min-confidence": min_confidence,
            "--soft": soft or None,
        }
        _on_cluster(
            inputs, cluster, options.cluster_folder(output, unsupported), to, metrics, flags
        )
        return
    from crowdtk import files
    from crowdtk.api.aggregate import aggregate
    from crowdtk.api.records import per_question
    from crowdtk.metrics.glossary import headline
    from crowdtk.writing.write import named_format

    guard({"-o": output or "-", "--metrics": metrics, "--review": review}, *inputs, gold)
    for path in (output, review):
        named_format(path, to)  # a format that cannot be written is refused before the fit
    consensus = aggregate(*inputs, gold=gold, soft=soft, **options.keywords(flags))
    accepted = consensus
    if review is not None or min_confidence is not None:
        least = DEFAULT_MIN_CONFIDENCE if min_confidence is None else min_confidence
        accepted, doubtful = consensus.split(least)
    with files.together():
        if metrics is not None:
            write_json(consensus.metrics(), metrics)
        if review is not None:
            warn(doubtful.write(review, to))
        warn(accepted.write(output or "-", to))

    if accepted is not consensus:
        fate = "left out" if review is None else f"to review in {review}"
        unit = "record" if consensus.questions[1:] else "item"  # one for each item and question
        tell(f"{counted(len(accepted), unit)} accepted, {len(doubtful):,} {fate}")
        warn([_MODEL_ALONE])
    for scores in per_question(consensus.scores):
        question = f" for {scores['question']!r}" if "question" in scores else ""
        tell(f"against the gold{question}: {headline(scores)}")


def _on_cluster(
    inputs: tuple[str, ...],
    cluster: str,
    folder: str,
    to: str | None,
    metrics: str | None,
    flags: dict[str, Any],
) -> None:
    from crowdtk.api.cluster import aggregate_on_cluster

    guard({"--metrics": metrics}, *inputs)
    given = options.keywords(flags)
    done = aggregate_on_cluster(*inputs, cluster=cluster, folder=folder, to=to, **given)
    if metrics is not None:
        write_json(done.details, metrics)
