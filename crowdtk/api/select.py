"""`active_select` and `replay`: what to label next, and what that would have saved."""

import os
from collections.abc import Sequence
from dataclasses import asdict

from typing_extensions import Unpack

from crowdtk.api.idle_settings import FIT, KEEP
from crowdtk.api.inputs import FilePath, Input, readable
from crowdtk.api.records import Experiment, QuestionShare, Record, by_question, plain
from crowdtk.api.run import Options, Run
from crowdtk.data.account import Account
from crowdtk.data.dataset import Dataset
from crowdtk.errors import UsageError, about
from crowdtk.reading.read import check_names
from crowdtk.select.curves import curves
from crowdtk.select.market import Market
from crowdtk.select.plan import Plan, in_turn, plan_together
from crowdtk.select.pool import read_pool
from crowdtk.select.request_files import write_requests
from crowdtk.select.selector import Selector
from crowdtk.select.settings import SelectSettings
from crowdtk.writing.write import suffix_of

_MODEL_ALONE = "these estimates come from the model alone, which cannot see mistakes that all share"


class Requests(list[Record]):
    """A list of requests, best first, which also carries the run's `notes`."""

    def __init__(
        self, plans: Sequence[Plan], datasets: Sequence[Dataset], notes: Sequence[str]
    ) -> None:
        super().__init__(plain(each) for each in in_turn(plans))
        self._plans, self._datasets = plans, datasets
        self.notes = tuple(notes)

    def summary(self) -> str:
        """The errors that the model expects to remain, and how many the requests should fix."""
        parts = zip(self._datasets, self._plans, strict=True)
        lines = [line for data, each in parts for line in about(data.question, [each.summary()])]
        return "\n".join([*lines, _MODEL_ALONE])

    def metrics(self) -> Record:
        """What `active-select --metrics` writes."""
        questions = [each.question for each in self._datasets]
        return plain(by_question(questions, [each.outlook() for each in self._plans]))

    def write(self, path: FilePath, to: str | None = None, *, blind: bool = False) -> list[str]:
        """Write JSONL, a table or an annotation tool's tasks, and return notes on any left out.

        `blind` hides the consensus from those who will answer.
        """
        return write_with_kept(self, self._datasets, path, to, blind=blind)


def active_select(
    *inputs: Input, pool: Input | None = None, **options: Unpack[Options]
) -> Requests:
    """What to ask next and whom to ask. `pool` lists the allowed pairs of item and annotator."""
    run = Run(options, "select", uses=(*FIT, KEEP, "words", "select.paper")).without_relations()
    readings = run.read(inputs)
    _check_annotators(run, readings[0].account)
    datasets = [each.dataset for each in readings]
    allowed = None if pool is None else readable(pool, "<pool>")
    selectors = [
        Selector(Market(each, run.config, None if allowed is None else read_pool(allowed, each)))
        for each in datasets
    ]
    plans = plan_together(selectors, run.aggregate(readings))
    for dataset, each in zip(datasets, plans, strict=True):
        run.warn(about(dataset.question, each.notes))
    return Requests(plans, datasets, run.notes)


def replay(*inputs: Input, gold: Input | None = None, **options: Unpack[Options]) -> Experiment:
    """Hide a finished data set's answers, buy them back step by step, and score each step."""
    run = Run(options, "select", uses=(*FIT, "words", "select.paper", "select.replay"))
    readings, parts = run.without_relations().read(inputs), {}
    _check_annotators(run, readings[0].account)
    for reading, truth in zip(readings, run.gold(gold, readings), strict=True):
        if truth is not None:
            result = curves(reading.dataset, truth, run.config)
            run.warn(about(reading.dataset.question, result.notes))
            parts[reading.dataset.question] = QuestionShare(
                asdict(result), result.table(), result.plot()
            )
    if not parts:
        raise UsageError("there is no gold to score the steps against", "give --gold FILE")
    return Experiment(parts, run.notes)


def write_with_kept(
    requests: Sequence[Record],
    datasets: Sequence[Dataset],
    path: FilePath,
    to: str | None,
    *,
    blind: bool,
) -> list[str]:
    """A request's own fields go before kept columns. The tools' writers add those themselves."""
    to, first = to or request_format(path), datasets[0]
    if first.kept and to in ("jsonl", "csv", "tsv"):
        kept = (first.kept_fields(each["item"]) if "item" in each else None for each in requests)
        requests = [each | (more or {}) | each for each, more in zip(requests, kept, strict=True)]
    return write_requests(requests, datasets, os.fspath(path), to, blind=blind)


def request_format(path: FilePath) -> str:
    """The format that the extension names."""
    suffix = suffix_of(os.fspath(path))
    if suffix in (".xlsx", ".xls", ".conll", ".conllu", ".parquet", ".spacy"):
        raise UsageError(f"requests cannot be written as {suffix}", "write .jsonl, .csv or .tsv")
    return suffix[1:] if suffix in (".csv", ".tsv") else "jsonl"


def _check_annotators(run: Run, account: Account) -> None:
    named = [account.usual_name(name) for name in run.config.section(SelectSettings).available]
    run.config = run.config.changed({"select": {"available": named}})
    if account.annotators:
        check_names(account, "--annotator", [n for n in named if n not in run.config.run.trust])
        run.warn(account.notes())
