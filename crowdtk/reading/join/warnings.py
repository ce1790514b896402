"""What is legal in a crowd's answers or in the settings, but seldom meant."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from crowdtk.data.dataset import Dataset
from crowdtk.data.name_patterns import matches_nobody, matching, near_miss
from crowdtk.errors import UsageError, counted, suggest
from crowdtk.reading.account import Account, listed
from crowdtk.reading.join.assemble import Reading
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.join.ledger import GOLD
from crowdtk.reading.join.names import lookalikes
from crowdtk.reading.join.periods import natural_key
from crowdtk.reading.join.ratings import behaves_like_scale
from crowdtk.reading.settings import InputSettings
from crowdtk.tasks import CLASSES, RATINGS, TASKS


def warn_of_surprises(readings: Sequence[Reading], collector: Collector) -> None:
    account, datasets = collector.account, [each.dataset for each in readings]
    used = account.used
    shared, answered = used["shared_items"], used["items"] - used["unanswered_items"]
    voters = datasets[0].layers[0].votes.annotator
    if 10 * shared < answered and len(voters) and voters.min() < voters.max():
        account.warn(
            f"hardly any items overlap: {shared:,} of {counted(answered, 'item')} have two or more "
            "annotators; if more should, check their ids, or try --join text"
        )
    addresses = {name for name in account.annotators if "@" in name}
    twins = [name for name in sorted(addresses) if name.partition("@")[0] in account.annotators]
    pairs = [each for name in twins for each in (name.partition("@")[0], name)]
    if alike := lookalikes(account.annotators) or pairs:
        account.warn(
            f"these annotators' names look alike and were kept apart: {listed(alike)}; "
            "input.aliases merges them"
        )
    if any(each.gold is not None for each in readings):
        account.warn(f"gold in the input serves for scores only; --trust {GOLD} lets a fit use it")
    _warn_of_order(collector)
    _warn_of_confidences(collector)
    _warn_of_twin_ids(datasets[0].corpus.ids, account)
    if collector.expected is None:
        _warn_of_scales(datasets, account)
    _warn_of_idle_settings(datasets, collector)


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


def _warn_of_order(collector: Collector) -> None:
    """A shell and `make` list `week10` before `week2`, and the order may have chosen answers."""
    ledger = collector.ledger
    if "replaced" not in collector.account.skipped:
        return
    is_untimed = np.isnan(ledger.answers.revisions.time.array(len(ledger.answers)))
    parts = [ledger.parts[at] for at in np.unique(ledger.part_of_answers()[is_untimed])]
    names = [part.name for part in sorted(parts, key=lambda part: part.order)]
    for one, other in pairwise(names):
        if one < other and natural_key(one) > natural_key(other):
            collector.account.warn(
                f"{other} is named after {one}, so its answers count as the later ones; "
                "name their folder, which is read in the order of its numbers, or reorder them"
            )
            return


def _warn_of_confidences(collector: Collector) -> None:
    answers = collector.ledger.answers
    stated = (each for each in answers.details.values() if each.number is None or each.confidence)
    if (first := next(stated, None)) is not None:
        where = "" if first.source is None else f" (first at {first.source})"
        collector.account.warn(
            f"confidences given with votes have no effect{where}; "
            "each annotator's reliability is estimated from their answers"
        )


def _warn_of_twin_ids(ids: Sequence[str], account: Account) -> None:
    """Whole numbers become `1.0` in pandas and spreadsheets."""
    is_numbered = any(
        each[-1:].isdigit() and each[:1].isdigit() for each in ids[:: len(ids) // 100 + 1]
    )
    if is_numbered and ".0\n" in "\n".join(ids) + "\n":
        every = set(ids)
        if twins := [each for each in ids if each.endswith(".0") and each[:-2] in every]:
            account.warn(
                f"ids such as {twins[0]!r} and {twins[0][:-2]!r} were kept apart; "
                "if they are one item, save the ids as text"
            )


def _warn_of_scales(datasets: Sequence[Dataset], account: Account) -> None:
    classes = (each for each in datasets if each.task is CLASSES)
    if scales := [each.question for each in classes if behaves_like_scale(each.layers[0])]:
        which = f" of {listed(filter(None, scales))}" if any(scales) else ""
        account.warn(
            f"the labels{which} are numbers that behave like a scale, but were read as unrelated "
            "classes; --task ratings uses their order, and --task classes ends this note"
        )


def _warn_of_idle_settings(datasets: Sequence[Dataset], collector: Collector) -> None:
    settings, ledger, account = collector.settings, collector.ledger, collector.account
    for column in settings.keep_columns:
        if column not in ledger.kept:
            read = account.interpretations.values()
            unread = dict.fromkeys(name for each in read for name in each.unread)
            account.warn(f"--keep-columns: no input has {column!r}; {suggest(column, unread)}")
    tasks = [each.task for each in datasets]
    if settings.task != "auto" and TASKS[settings.task] not in tasks:
        found = " and ".join(dict.fromkeys(task.name for task in tasks))
        account.warn(f"--task {settings.task} has no effect, as the answers are {found}")
    elif settings.scale and RATINGS not in tasks:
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
