"""What is legal in a crowd's answers or in the settings, but seldom meant."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import pairwise

import numpy as np

from crowdtk.data.account import Account, listed
from crowdtk.data.answer_table import GOLD, AnswerTable
from crowdtk.data.dataset import Dataset
from crowdtk.data.joined import LabelSettings
from crowdtk.data.name_patterns import matches_nobody, matching, near_miss
from crowdtk.data.spellings import lookalikes
from crowdtk.errors import DataError, UsageError, about, counted, suggest
from crowdtk.numeric.arrays import keyed
from crowdtk.reading.join.assemble import Reading
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.join.paths import natural_key
from crowdtk.reading.settings import InputSettings
from crowdtk.tasks import TASKS

_MOST_COMPARED = 200  # labels, each with every other
_RARE, _NEARLY = 10, 0.85  # a slip is this many times rarer than the label that it is this like
_ROUNDED_ID = re.compile(r"^\d[.,]\d+E\+\d\d(?=$|\|)", re.MULTILINE)


def warn_of_surprises(readings: Sequence[Reading], collector: Collector) -> None:
    account, datasets = collector.account, [each.dataset for each in readings]
    used = account.used
    shared, answered = used["shared_items"], used["items"] - used["unanswered_items"]
    table, files = collector.table(), _files(account)
    if (
        10 * shared < answered
        and datasets[0].is_by_item
        and len(np.unique(datasets[0].answered()[1])) > 1
    ):
        account.warn(
            f"{files}: hardly any items overlap: {shared:,} of {counted(answered, 'item')} have "
            "two or more annotators; if more should, check their ids, or try --join text"
        )
    addresses = {name for name in account.annotators if "@" in name}
    twins = [name for name in sorted(addresses) if name.partition("@")[0] in account.annotators]
    pairs = [each for name in twins for each in (name.partition("@")[0], name)]
    if alike := lookalikes(account.annotators) or pairs:
        account.warn(
            f"{files}: these annotators' names look alike and were kept apart: {listed(alike)}; "
            "input.aliases merges them"
        )
    if any(each.gold is not None for each in readings):
        account.note(f"gold in the input serves for scores only; --trust {GOLD} lets a fit use it")
    for each in datasets:
        for doubt in about(each.question, _odd_labels(each, collector.settings.labels)):
            account.warn(f"{files}: {doubt}")
    _warn_of_order(table, account)
    _warn_of_confidences(table, account)
    _check_ids(datasets[0], table, account)
    if collector.expected is None:
        _warn_of_tasks(datasets, collector)
    _warn_of_idle_settings(datasets, collector)


def _odd_labels(dataset: Dataset, declared: Sequence[str]) -> Iterator[str]:
    """Labels that may be slips: a rare one that is nearly a common one, or an expert's own."""
    values = dataset.task.values
    if not values.limits_labels or len(dataset.label_names) > _MOST_COMPARED:
        return
    counts = values.label_counts(dataset)
    doubted = [name for name, count in counts.items() if count and name not in declared]
    for name in doubted:
        common = [each for each in counts if counts[each] >= _RARE * counts[name]]
        if name.isalpha() and (near := get_close_matches(name, common, 1, _NEARLY)):
            said = f"{name!r} was given {counted(counts[name], 'time')}, and looks like {near[0]!r}"
            yield f"{said}; input.rename merges them, and input.labels keeps them apart"
    by_crowd = (
        ~dataset.panel.trusted[dataset.answered()[1]] if dataset.panel.trusted.any() else None
    )
    if by_crowd is not None and by_crowd.any():
        theirs = values.label_counts(dataset.keep_answers(by_crowd))
        if own := [name for name in doubted if not theirs.get(name)]:
            yield f"only experts gave {listed(own)}, which stands; --missing leaves a label out"


def check_names(account: Account, flag: str, patterns: Iterable[str]) -> None:
    """Warn of each name or pattern that fits no annotator. With `strict`, a near miss is an error.

    A name that resembles nobody's may be that of somebody who has yet to answer.
    """
    names = sorted(account.named | account.annotators)
    for pattern in patterns:
        if matching(pattern, names):
            continue
        if account.strict and (nearest := near_miss(pattern, names)):
            cause = f"{flag} {pattern!r} matches no annotator"
            raise UsageError(cause, f"did you mean {nearest!r}? If not, drop --strict")
        account.warn(matches_nobody(flag, pattern, names))


def _files(account: Account) -> str:
    """The inputs, for a line that is about all of them."""
    first, *others = [*account.files] or ["the input"]
    return first + (f" and {counted(len(others), 'other input')}" if others else "")


def _warn_of_order(table: AnswerTable, account: Account) -> None:
    """A shell and `make` list `week10` before `week2`, and the order may have chosen answers."""
    if "replaced" not in account.skipped:
        return
    parts = [table.catalogue.parts[at] for at in np.unique(table.part[np.isnan(table.time)])]
    names = [part.name for part in sorted(parts, key=lambda part: part.order)]
    for one, other in pairwise(names):
        if one < other and natural_key(one) > natural_key(other):
            account.warn(
                f"{other} is named after {one}, so its answers count as the later ones; "
                "name their folder, which is read in the order of its numbers, or reorder them"
            )
            return


def _warn_of_confidences(table: AnswerTable, account: Account) -> None:
    for row in np.flatnonzero(~np.isnan(table.confidence))[:1].tolist():
        account.note(
            f"confidences given with votes have no effect (first at {table.places[row]}); "
            "each annotator's reliability is estimated from their answers"
        )


def _check_ids(dataset: Dataset, table: AnswerTable, account: Account) -> None:
    """Pandas and spreadsheets turn whole numbers into `1.0`, and long ones into `1.2E+18`."""
    ids = dataset.corpus.ids
    if not any(each[:1].isdigit() for each in ids[:: len(ids) // 100 + 1]):
        return
    lines = "\n".join(ids) + "\n"
    if "E+" in lines and (rounded := _ROUNDED_ID.search(lines)):
        is_rounded = np.array([bool(_ROUNDED_ID.match(each)) for each in ids])
        cause = f"a spreadsheet has rounded ids such as {rounded[0]}"
        first = next((at for at, x in enumerate(table.versions.ids) if rounded[0] in x), 0)
        source, pair = table.versions.places[first], keyed(*dataset.answered())
        is_repeated = is_rounded[pair[1:] >> 32] & (pair[1:] == pair[:-1])
        if is_repeated.any() or (len(table.catalogue.parts) == 1 and "repeated" in account.skipped):
            remedy = "export the ids again as text, or name another column with --item-column"
            raise DataError(f"{cause}, so that different items have one id", remedy, source)
        account.warn(f"{source.file}: {cause}, which may merge items; export them again as text")
    if ".0\n" in lines:
        every = set(ids)
        if twins := [each for each in ids if each.endswith(".0") and each[:-2] in every]:
            account.warn(
                f"{_files(account)}: ids such as {twins[0]!r} and {twins[0][:-2]!r} were kept "
                "apart; if they are one item, save the ids as text"
            )


def _warn_of_tasks(datasets: Sequence[Dataset], collector: Collector) -> None:
    doubts: dict[str, list[str]] = {}
    for each in datasets:
        if not collector.stated_task(each.question) and (why := each.task.values.doubt(each)):
            doubts.setdefault(why, []).append(each.question or "")
    for why, questions in doubts.items():
        which = f" of {listed(filter(None, questions))}" if any(questions) else ""
        collector.account.note(f"the labels{which} {why}")


def _warn_of_idle_settings(datasets: Sequence[Dataset], collector: Collector) -> None:
    settings, account = collector.settings, collector.account
    for column in collector.kept_columns:
        if column not in collector.catalogue.kept:
            read = account.interpretations.values()
            unread = dict.fromkeys(name for each in read for name in each.unread)
            account.warn(f"--keep-columns: no input has {column!r}; {suggest(column, unread)}")
    tasks, scale = [each.task for each in datasets], LabelSettings(scale=settings.scale)
    for each in datasets:
        if (stated := settings.tasks.get(each.question or "", each.task.name)) != each.task.name:
            flag = f"--task {each.question}={stated}"
            raise UsageError(f"{flag} does not fit: each answer is {each.task.answer}", "drop it")
    if settings.task != "auto" and TASKS[settings.task] not in tasks:
        found = " and ".join(dict.fromkeys(task.name for task in tasks))
        account.warn(f"--task {settings.task} has no effect, as the answers are {found}")
    elif settings.scale and not any(task.values.is_implied(scale) for task in tasks):
        account.warn("--scale has no effect, as no question was read as ratings")


def warn_of_unmatched_names(
    account: Account, settings: InputSettings, trust: Sequence[str]
) -> None:
    """`account` must cover the whole input, since a name may come in any part of it."""
    check_names(account, "--trust", trust)
    check_names(account, "--exclude", settings.exclude)
    usual = set(settings.aliases.values())  # the middle of a chain need not be in the input
    check_names(account, "input.aliases", (key for key in settings.aliases if key not in usual))
    names = {*account.given_labels, *settings.labels}
    for key in (key for key in settings.rename if account.given_labels and key not in names):
        remedy = suggest(key, sorted(names))
        account.warn(f"input.rename: no label in the input is called {key!r}; {remedy}")
