"""`aggregate`: from annotators' answers to a consensus."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from typing_extensions import Unpack

from crowdtk import pipeline
from crowdtk.api.consensus import Consensus
from crowdtk.api.idle_settings import FIT, KEEP
from crowdtk.api.inputs import Input
from crowdtk.api.records import Record, by_question
from crowdtk.api.run import Options, Run
from crowdtk.data import consensus
from crowdtk.data.dataset import Dataset
from crowdtk.errors import UsageError
from crowdtk.reading.read import Reading

_SOFT = "soft labels are for classes, choices and ratings with up to 30 grades"


def aggregate(
    *inputs: Input, gold: Input | None = None, soft: bool = False, **options: Unpack[Options]
) -> Consensus:
    """Infer one consensus. It is scored against `gold`, which never reaches the fit.

    With `soft`, each record also has the `shares` in which annotators would answer.
    """
    run = Run(options, uses=(*FIT, KEEP, "output"))
    return aggregated(run, run.read(inputs), gold, soft=soft)


def aggregated(
    run: Run, readings: Sequence[Reading], gold: Input | None, *, soft: bool = False
) -> Consensus:
    truths = run.gold(gold, readings)
    if soft:
        _check_soft(run, [each.dataset for each in readings])
    results = run.aggregate(readings)
    if soft:
        results = tuple(replace(each, consensus=_softened(each.consensus)) for each in results)
    scores = [
        run.scores(each.consensus, truth, asked=gold is not None)
        for each, truth in zip(results, truths, strict=True)
    ]
    return fitted(run, readings, results, scores)


def _check_soft(run: Run, datasets: Sequence[Dataset]) -> None:
    without = [each.question for each in datasets if not each.task.columns.has_shares(each)]
    if len(without) == len(datasets):
        raise UsageError(_SOFT, "leave out --soft")
    if datasets[1:] and run.config.named("output").questions == "columns":
        cause = "a column for each question has no room for soft labels"
        raise UsageError(cause, "leave out --soft, or give each question its own rows")
    run.warn(f"{question!r} has no shares, since {_SOFT}" for question in without)


def _softened(plain: consensus.Consensus) -> consensus.Consensus:
    columns = plain.dataset.task.columns
    return (
        replace(plain, shares=columns.shares(plain)) if columns.has_shares(plain.dataset) else plain
    )


def fitted(
    run: Run,
    readings: Sequence[Reading],
    results: Sequence[pipeline.Aggregation],
    scores: Sequence[Record | None] = (),
) -> Consensus:
    """The consensus of a run's fits, which can give their details."""
    scores = scores or [None] * len(results)
    questions = [each.dataset.question for each in readings]
    scored = [pair for pair in zip(questions, scores, strict=True) if pair[1] is not None]

    def details() -> Record:
        account = readings[0].account.as_json()
        describe = partial(pipeline.details, config=run.config, account=account)
        each = zip(results, scores, strict=True)
        return by_question(questions, [describe(result, scores=own) for result, own in each])

    return Consensus(
        [each.consensus for each in results],
        run,
        details,
        by_question(*zip(*scored, strict=True)) if scored else None,
    )
