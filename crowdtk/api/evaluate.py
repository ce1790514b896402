"""`evaluate`: scores of predictions against gold labels."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from typing_extensions import Unpack

from crowdtk import progress
from crowdtk.api import requirements
from crowdtk.api.inputs import Input, readable, readable_gold
from crowdtk.api.records import Record, by_question, per_question, plain
from crowdtk.api.run import Options, Run
from crowdtk.data.answers import Labelling
from crowdtk.errors import DataError, UsageError, about
from crowdtk.experiments.settings import MAX_RESAMPLES, RESAMPLES
from crowdtk.metrics.glossary import shown_figures
from crowdtk.metrics.pairing import scorer
from crowdtk.metrics.score_tables import question_tables, score_tables
from crowdtk.metrics.scores import score
from crowdtk.reading.read import read_golds, read_labellings
from crowdtk.tasks import Task


class Evaluation(Record):
    """What `evaluate --json` prints: a dict that can also lay itself out as tables."""

    def __init__(
        self, scores: Mapping[str | None, Record], tasks: Sequence[Task], notes: Sequence[str]
    ) -> None:
        super().__init__(plain(by_question(list(scores), list(scores.values())) | {"notes": notes}))
        self._tasks = tasks

    def table(self, rival: str = "the other predictions") -> str:
        """The figures as aligned text. `rival` names the predictions given as `against`."""
        questions = per_question(self)
        both = zip(questions, self._tasks, strict=True)
        tables = [score_tables(each, task.scoring, rival) for each, task in both]
        return question_tables(questions, tables) if "questions" in self else tables[0]

    def rows(self) -> list[Record]:
        """One record for each figure: overall, against the other predictions, and by label."""
        return [row for each in per_question(self) for row in _rows(each)]


def evaluate(
    predicted: Input,
    gold: Input,
    *,
    against: Input | None = None,
    resamples: int | None = None,
    skip_missing: bool = False,
    require: requirements.Require = (),
    **options: Unpack[Options],
) -> Evaluation:
    """What `evaluate --json` prints. Intervals need `resamples`, which `require` implies."""
    required = requirements.parse(require)
    if resamples is None:
        resamples = RESAMPLES if required else 0
    if not isinstance(resamples, int | np.integer) or not 0 <= resamples <= MAX_RESAMPLES:
        remedy = f"give a whole number up to {MAX_RESAMPLES:,}, or 0 for no intervals"
        raise UsageError(f"resamples cannot be {resamples!r}", remedy)
    run, notes = Run(options, "input", uses=()), list[str]()
    ours = read_labellings(readable(predicted, "<predicted>"), run.input, notes)
    rivals: Sequence[Labelling | None] = [None] * len(ours)
    if against is not None:
        rivals = _same_questions(
            read_labellings(readable(against, "<against>"), run.input, notes), ours
        )
    ids = (item for each in ours if each.has_ids for item in each.ids)
    truths = read_golds(readable_gold(gold, ids), run.input, notes, ours)
    run.warn(notes)
    run.warn_of_idle_settings()
    scores, tasks, seed = {}, [], run.config.run.seed
    for own, truth, rival in zip(ours, truths, rivals, strict=True):
        if truth is not None:
            with progress.stage("scoring"):
                each = score(own, truth, resamples, seed, against=rival, skip_missing=skip_missing)
            run.warn(about(own.question, each["notes"]))
            scores[own.question] = each
            tasks.append(scorer(own.task, truth.task) or truth.task)
    result = Evaluation(scores, tasks, run.notes)
    result.update(requirements.checked(required, result))
    return result


def _rows(scores: Record) -> Iterator[Record]:
    def row(figure: str, value: float, bounds: Sequence[float] | None, **more: object) -> Record:
        low, high = bounds or (None, None)
        question = {"question": scores["question"]} if "question" in scores else {}
        return question | {"figure": figure, "value": value, "low": low, "high": high, **more}

    for metric, value in shown_figures(scores).items():
        yield row(metric.name, value, scores.get("intervals", {}).get(metric.name))
    if "against" in scores:
        gap = scores["against"]["difference"]
        yield row("difference", gap["value"], gap["interval"], p_value=gap["p_value"])
    for label, figures in scores.get("by_label", {}).items():
        for name, value in figures.items():
            if not name.endswith("_interval"):
                yield row(name, value, figures.get(f"{name}_interval"), label=label)


def _same_questions(rivals: Sequence[Labelling], ours: Sequence[Labelling]) -> Sequence[Labelling]:
    if len(rivals) == len(ours) == 1:
        return rivals
    by_name = {each.question: each for each in rivals}
    for each in ours:
        if each.question not in by_name:
            cause = f"--against has no predictions for the question {each.question!r}"
            raise DataError(cause, "give both files the same questions")
    return [by_name[each.question] for each in ours]
