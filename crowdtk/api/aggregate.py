"""`aggregate`: from annotators' answers to a consensus."""

from collections.abc import Sequence
from functools import partial

from typing_extensions import Unpack

from crowdtk import pipeline
from crowdtk.api.consensus import Consensus
from crowdtk.api.idle_settings import FIT, KEEP
from crowdtk.api.inputs import Input
from crowdtk.api.records import Record, by_question
from crowdtk.api.run import Options, Run
from crowdtk.reading.read import Reading


def aggregate(*inputs: Input, gold: Input | None = None, **options: Unpack[Options]) -> Consensus:
    """Infer one consensus. It is scored against `gold`, which never reaches the fit."""
    run = Run(options, uses=(*FIT, KEEP, "output"))
    return aggregated(run, run.read(inputs), gold)


def aggregated(run: Run, readings: Sequence[Reading], gold: Input | None) -> Consensus:
    truths = run.gold(gold, readings)
    results = run.aggregate(readings)
    scores = [
        run.scores(each.consensus, truth, asked=gold is not None)
        for each, truth in zip(results, truths, strict=True)
    ]
    return fitted(run, readings, results, scores)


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
