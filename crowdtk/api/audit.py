"""`audit_sample` and `audit_labels`, which are the command `audit`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real

import numpy as np
from typing_extensions import Unpack

from crowdtk import pipeline
from crowdtk.api import requirements
from crowdtk.api.grouped_input import read_grouped
from crowdtk.api.idle_settings import KEEP
from crowdtk.api.inputs import FilePath, Input, is_among
from crowdtk.api.records import Record, by_question, plain
from crowdtk.api.run import Options, Run
from crowdtk.api.select import write_with_kept
from crowdtk.audit import leaderboard, presentation
from crowdtk.audit.alternative import EPSILON, verdicts
from crowdtk.audit.auditing import audit
from crowdtk.audit.expert_answers import NoSampleError
from crowdtk.audit.groups import Groups
from crowdtk.audit.result import Audit, as_json
from crowdtk.audit.sampling import drawing_order
from crowdtk.audit.standings import Breakdown
from crowdtk.data.account import Account
from crowdtk.data.dataset import Dataset
from crowdtk.data.name_patterns import matches_nobody, matching
from crowdtk.errors import DataError, UsageError, about, counted
from crowdtk.files import atomic_write
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.read import Reading
from crowdtk.writing.write import suffix_of


class AuditSample(list[Record]):
    """A list of blind requests, in the order of the draw, which also carries the run's `notes`."""

    def __init__(
        self, samples: Sequence[tuple[Dataset, Ints]], summary: str, notes: Sequence[str]
    ) -> None:
        requests = [
            (rank, _request(each, item))
            for each, items in samples
            for rank, item in enumerate(items.tolist())
        ]
        super().__init__(request for _, request in sorted(requests, key=lambda each: each[0]))
        self._samples, self._summary = samples, summary
        self.notes = tuple(notes)

    def summary(self) -> str:
        """The precision that the answers will buy."""
        return self._summary

    def write(self, path: FilePath, to: str | None = None) -> None:
        """Write JSONL, a table, an annotation tool's tasks, or with `html` a page to answer in."""
        name = os.fspath(path)
        if to == "html" or (to is None and suffix_of(name) in (".html", ".htm")):
            from crowdtk.report.page import sample_page

            with atomic_write(name) as stream:
                stream.write(sample_page(self._samples))
        else:
            datasets = [dataset for dataset, _ in self._samples]
            write_with_kept(self, datasets, name, to, blind=True)


class AuditResult(Record):
    """What `audit --json` prints: a dict that can also put itself into words."""

    def __init__(self, audits: Sequence[Audit], notes: Sequence[str]) -> None:
        found = by_question([each.question for each in audits], [each.to_dict() for each in audits])
        super().__init__(plain(found | {"notes": notes}))
        self._audits = audits

    def summary(self) -> str:
        """The sentences and tables that `audit` prints."""
        return "\n".join(map(presentation.text, self._audits))

    def rows(self) -> list[Record]:
        """One record for each group or, where there are none, for each overall figure."""
        rows = []
        for each in self._audits:
            own = (
                leaderboard.rows(each.leaderboard) if each.leaderboard else presentation.rows(each)
            )
            question = {} if each.question is None else {"question": each.question}
            rows += [as_json(question | row) for row in own]
        return rows

    def plot(self) -> str:
        """The groups as an SVG image."""
        first, *others = self._audits
        if first.leaderboard is None:
            raise UsageError("a plot shows the figures of groups", "add --by COLUMN")
        if others:
            raise UsageError("a plot shows one question", "choose it with --questions")
        return leaderboard.plot(first.leaderboard)


def audit_sample(
    *inputs: Input,
    size: int,
    by: str | None = None,
    paired_by: str | None = None,
    **options: Unpack[Options],
) -> AuditSample:
    """Draw `size` items for an expert to check. A larger size extends the same sample.

    Items that a trusted annotator has already answered are not asked again. With `by`, the
    groups of that column get equal numbers, on the same prompts if they share any.
    """
    if not isinstance(size, Integral) or size < 1:
        raise UsageError(f"a sample cannot hold {size!r} items", "give a whole number above 0")
    run, samples, lines = Run(options, uses=(KEEP, "trust")).without_relations(), [], list[str]()
    for reading in _read(run, inputs, by, {"--paired-by": paired_by}):
        dataset = pipeline.prepare(reading.dataset, run.config, ())
        corpus, (item, annotator) = dataset.corpus, dataset.answered()
        if not len(corpus):
            raise DataError("the input has no items", "give files with annotators' answers")
        groups = Groups.one(corpus.ids) if by is None else Groups.of(dataset, by, paired_by)
        drawn = drawing_order(groups, run.config.run.seed)[:size]
        answered = np.isin(drawn, item[dataset.panel.trusted[annotator]])
        # The expert is not shown the groups, unless the user asked to keep that column.
        kept = {name: x for name, x in dataset.kept.items() if name in run.input.keep_columns}
        dataset = dataset if by is None else replace(dataset, kept=kept)
        samples.append((dataset, drawn[~answered]))
        if by is None:
            bought = presentation.precision(size, len(corpus), dataset.task)
        else:
            bought = presentation.precision_by_group(drawn, groups, dataset)
        lines += about(dataset.question, [bought])
        if done := int(answered.sum()):
            note = f"an expert has answered {counted(done, 'item')} of the sample: not asked again"
            run.warn(about(dataset.question, [note]))
        if corpus.texts is None and corpus.tokens is None:
            run.warn(["no item has a text, so the requests hold only ids; add a file of texts"])
    return AuditSample(samples, "\n".join(lines), run.notes)


def audit_labels(
    *inputs: Input,
    gold: Input | None = None,
    target: float | None = None,
    candidates: str | Sequence[str] = (),
    epsilon: float | None = None,
    by: str | None = None,
    versus: str | None = None,
    paired_by: str | None = None,
    rank_by: str | None = None,
    require: requirements.Require = (),
    **options: Unpack[Options],
) -> AuditResult:
    """Measure the consensus on an expert's random sample, given as `gold` or by `trust`.

    `target` asks for the confidence at which the accepted items are that good. `candidates` are
    annotators to put to the alternative annotator test, with the allowance `epsilon`.

    `by` names a column whose groups get their own figures, ranked by the label `rank_by`, and with
    their differences from the group `versus`. `paired_by` names the column of shared prompts.
    """
    patterns = list(map(str, [candidates] if np.isscalar(candidates) else candidates))
    _check_numbers(target, epsilon, patterns)
    run, required, audits = Run(options).without_relations(), requirements.parse(require), []
    wants_sample = bool(gold is not None or run.config.run.trust or target or by or not patterns)
    if not wants_sample:  # the candidates' test fits no model
        run.used = ["input"]
    with_groups = {"--versus": versus, "--paired-by": paired_by, "--rank-by": rank_by}
    readings = _read(run, inputs, by, with_groups)
    names = _candidates(patterns, readings[0].account)
    if is_among(gold, readings[0].account.files):
        if not run.config.run.trust:
            cause = (
                f"the gold {gold} is also an input, so the consensus would have seen the answers"
            )
            raise UsageError(cause, "keep it out of the inputs, or name its author with --trust")
        run.warn([f"the gold {gold} is also an input, so only the trusted answers are used"])
        gold = None  # cross-fitting keeps a trusted annotator's answers from their own scores
    for reading, truth in zip(readings, run.gold(gold, readings), strict=True):
        dataset = reading.dataset
        found = Audit(dataset.question, len(dataset.corpus))
        # An export's own gold was chosen to test annotators, so a trusted expert goes first.
        truth = None if gold is None and run.config.run.trust else truth
        if wants_sample:
            breakdown = None
            if by is not None:
                names_given = (None if each is None else str(each) for each in (versus, rank_by))
                breakdown = Breakdown(Groups.of(dataset, by, paired_by), *names_given)
            (result,) = run.aggregate([reading])
            try:
                found = audit(result.consensus, run.config, truth, target, breakdown)
            except NoSampleError as error:
                found = replace(found, notes=(error.cause,) if readings[1:] or names else ())
        present = [name for name in names if name in dataset.annotators]
        allowance = EPSILON if epsilon is None else float(epsilon)
        found = replace(
            found, candidates=verdicts(dataset, present, allowance, run.config.run.seed)
        )
        run.warn(about(dataset.question, found.notes))
        if found.figures or found.candidates:
            audits.append(found)
    if not audits:
        raise NoSampleError
    audited = AuditResult(audits, run.notes)
    audited.update(requirements.checked(required, audited))
    return audited


def _read(
    run: Run, inputs: Sequence[Input], by: str | None, with_groups: Mapping[str, str | None]
) -> tuple[Reading, ...]:
    """Read the column `by` too. `with_groups` holds the flags that have no use without it."""
    if by is None:
        for flag, value in with_groups.items():
            if value is not None:
                raise UsageError(f"{flag} is about groups", "name their column with --by")
    paired_by = with_groups["--paired-by"]
    readings = run.read(inputs) if by is None else read_grouped(run, inputs, by, paired_by)
    for task in (each.dataset.task for each in readings if not each.dataset.is_by_item):
        cause = f"answers of the task {task} cannot be audited, as their result is not by item"
        raise UsageError(cause, "use crowdtk rank --trust NAME, or leave out --task")
    return readings


def _check_numbers(target: float | None, epsilon: float | None, patterns: Sequence[str]) -> None:
    if target is not None and not (isinstance(target, Real) and 0 < target < 1):
        raise UsageError(f"the target cannot be {target!r}", "give a share below 1, such as 0.95")
    if epsilon is not None and not (isinstance(epsilon, Real) and 0 <= epsilon < 1):
        raise UsageError(f"epsilon cannot be {epsilon!r}", "give a share from 0, such as 0.1")
    if epsilon is not None and not patterns:
        raise UsageError("--epsilon is the allowance of a candidate", "name one with --candidate")


def _candidates(patterns: Sequence[str], account: Account) -> list[str]:
    """A name that fits nobody is refused, since its owner would be counted among the people."""
    names, everyone = [], sorted(account.annotators)
    for pattern in map(account.usual_name, patterns):
        if not (matched := matching(pattern, everyone)):
            raise UsageError(matches_nobody("--candidate", pattern, everyone))
        names += matched
    return list(dict.fromkeys(names))


def _request(dataset: Dataset, item: int) -> Record:
    corpus = dataset.corpus
    request: Record = {"item": corpus.ids[item]}
    if dataset.question is not None:
        request["question"] = dataset.question
    if (text := corpus.text(item)) is not None:
        request["text"] = text
    if corpus.tokens is not None and corpus.tokens.offsets is None:
        request["tokens"] = corpus.tokens.of_item(item)
    return request
