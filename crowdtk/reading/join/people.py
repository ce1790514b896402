"""The annotators under their usual names, without those who are excluded."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from crowdtk.data.name_patterns import matching
from crowdtk.errors import Source, counted
from crowdtk.numeric.arrays import Bools
from crowdtk.reading.account import listed
from crowdtk.reading.join.annotators import annotation_keys, identify
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.join.columns import Names
from crowdtk.reading.join.fingerprints import fingerprints
from crowdtk.reading.join.joining import join
from crowdtk.reading.join.ledger import ANONYMOUS, Stated
from crowdtk.reading.join.rows import Rows
from crowdtk.reading.join.statuses import Status

# The search for one annotator under two names.
MAX_COMPARED_ANNOTATORS, MAX_COMPARED_ITEMS = 100, 1000
MIN_CLONE_ITEMS, MIN_CLONE_AGREEMENT = 30, 0.98
MAX_CLONE_CHANCE = 1e-4  # that two annotators who agree as often as the others do agree so often


def named_rows(collector: Collector, trust: Sequence[str]) -> tuple[Rows, Bools | None]:
    """Every answer with its item and annotator, and whether each is included (None if all are)."""
    ledger, settings, account = collector.ledger, collector.settings, collector.account
    items = join(ledger, settings.join, account)
    item, annotator = items.of(ledger.answers.version.array()), ledger.answers.annotator.array()
    names = list(ledger.annotators)
    rows = Rows(ledger, ledger.question(None), settings, account, items, item, annotator, names)
    rows = identify(rows, trust)
    rows = _under_usual_names(rows, {**_found_aliases(rows), **settings.aliases})
    if collector.one_author:
        return rows, None
    is_included = _exclude(rows) if settings.exclude else None
    _warn_of_clones(rows, is_included, trust)
    return rows, is_included


def _found_aliases(rows: Rows) -> dict[str, str]:
    """Users' numbers and their names, where two exports credit one annotation to both."""
    names = rows.annotators
    is_number = np.array([name.isdigit() for name in names], bool)
    if len(rows.ledger.parts) < 2 or not rows.ledger.answers.revisions.id or is_number.all():
        return {}
    keys = annotation_keys(rows)
    keys[rows.ledger.answers.revisions.id.array(len(keys)) < 0] = 0
    numbered, named = (
        np.flatnonzero((keys != 0) & (is_number[rows.annotator] == each)) for each in (True, False)
    )
    _, one, other = np.intersect1d(keys[numbered], keys[named], return_indices=True)
    pairs = np.unique(rows.annotator[np.stack([numbered[one], named[other]])], axis=1)
    found = {names[number]: names[name] for number, name in pairs.T if names[name] != ANONYMOUS}
    if not found or len(found) < pairs.shape[1]:
        return {}
    number, name = next(iter(found.items()))
    rows.account.warn(
        f"{counted(len(found), 'numbered user')} took the name that another export gives the "
        f"same annotations, as {number} is {listed([name])}"
    )
    given = rows.settings.aliases
    return dict((name, user) if user in given else (user, name) for user, name in found.items())


def _under_usual_names(rows: Rows, aliases: Mapping[str, str]) -> Rows:
    questions, account = rows.ledger.questions.values(), rows.account
    given = {*rows.annotators, *(m.annotator for each in questions for m in each.measured)}
    given -= {ANONYMOUS, ""}
    account.named.update(given)
    if not aliases:
        return rows
    patterns = [key for key in aliases if "*" in key]
    for name in sorted({*given, *aliases}.difference(patterns)):
        if (usual := _usual(name, aliases, patterns)) != name:
            account.aliases[name] = usual
    account.named.update(map(account.usual_name, given))
    for each in questions:
        each.measurements[:] = [
            Stated(replace(m, annotator=account.usual_name(m.annotator)), time, order)
            for m, time, order in each.measurements
        ]
    names = Names()
    table = names.numbers([account.usual_name(name) for name in rows.annotators])
    return replace(rows, annotator=table[rows.annotator], annotators=list(names))


def _usual(name: str, aliases: Mapping[str, str], patterns: Sequence[str]) -> str:
    """The end of the name's chain of aliases. An exact alias comes before one with `*`."""
    seen = []
    while name not in seen:
        seen.append(name)
        fitting = (aliases[key] for key in patterns if matching(key, [name]))
        name = aliases.get(name) or next(fitting, "") or name
    return min(seen[seen.index(name) :])


def _warn_of_clones(rows: Rows, is_included: Bools | None, trust: Sequence[str]) -> None:
    """Warn of two names from different inputs that agree far more than the other annotators do."""
    ledger, names = rows.ledger, rows.annotators
    if len(ledger.parts) < 2 or not 3 <= len(names) <= MAX_COMPARED_ANNOTATORS:
        return
    some = np.flatnonzero(rows.item < MAX_COMPARED_ITEMS)
    is_vote = ledger.answers.revisions.status.array(len(rows.item)) < Status.WITHDRAWN
    some = some[(is_vote & ~ledger.answers.is_gold() & (is_included is None or is_included))[some]]
    annotator = rows.annotator[some]
    said = np.zeros((len(names), MAX_COMPARED_ITEMS), np.int64)
    said[annotator, rows.item[some]] = fingerprints(rows, some) | 1
    seen = (said != 0).astype(np.float32)
    shared = seen @ seen.T
    agreed = np.array([((said == own) & (own != 0)).sum(axis=1) for own in said])
    held = np.zeros((len(names), len(ledger.parts)), np.float32)
    held[annotator, ledger.part_of_answers()[some]] = 1
    are_apart = np.triu(held @ held.T == 0, 1) & (shared >= MIN_CLONE_ITEMS)
    # A careful annotator is expected to agree with an expert.
    experts = {
        rows.account.usual_name(x) for each in trust for x in matching(each, rows.account.named)
    }
    is_crowd = np.array([name not in experts for name in names])
    are_alike = are_apart & np.outer(is_crowd, is_crowd) & (agreed >= MIN_CLONE_AGREEMENT * shared)
    others = np.triu(~are_alike, 1)
    usual = (agreed[others].sum() + 1) / (shared[others].sum() + 1)
    for one, other in np.argwhere(are_alike & (usual**agreed < MAX_CLONE_CHANCE))[:3].tolist():
        rows.account.warn(
            f"{listed([names[one]])} and {listed([names[other]])} come from different inputs and "
            f"agree on {agreed[one, other]:,} of {int(shared[one, other]):,} items; if they are "
            "one annotator, merge them with input.aliases"
        )


def _exclude(rows: Rows) -> Bools:
    """[answers] Whether each stays. Gold stays whoever gave it."""
    account, answers = rows.account, rows.ledger.answers
    matched = (name for each in rows.settings.exclude for name in matching(each, account.named))
    excluded = set(map(account.usual_name, matched))
    for question in rows.ledger.questions.values():
        for each in question.measured:
            if each.annotator in excluded:
                account.skip("excluded", each.source or Source("<records>"))
        question.measurements[:] = [
            each for each in question.measurements if each.measurement.annotator not in excluded
        ]
    is_excluded = np.array([name in excluded for name in rows.annotators], bool)[rows.annotator]
    is_excluded &= ~answers.is_gold()
    is_vote = answers.revisions.status.array(len(answers)) < Status.WITHDRAWN
    rows.skip("excluded", np.flatnonzero(is_excluded & is_vote))
    is_included: Bools = ~is_excluded
    return is_included
