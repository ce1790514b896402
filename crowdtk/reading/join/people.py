"""The annotators under their usual names, without those who are excluded."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from crowdtk.data.account import listed
from crowdtk.data.answer_table import ANONYMOUS, StatedMeasurement, Status
from crowdtk.data.joined import JoinedAnswers, LabelSettings
from crowdtk.data.name_patterns import matching
from crowdtk.data.table_columns import Numbering
from crowdtk.errors import Source, counted
from crowdtk.numeric.arrays import Bools
from crowdtk.reading.join.annotators import annotation_keys, identify
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.join.items import joined_items

# The search for one annotator under two names.
MAX_COMPARED_ANNOTATORS, MAX_COMPARED_ITEMS = 100, 1000
MIN_CLONE_ITEMS, MIN_CLONE_AGREEMENT = 30, 0.98
MAX_CLONE_CHANCE = 1e-4  # that two annotators who agree as often as the others do agree so often


def with_people(collector: Collector, trust: Sequence[str]) -> tuple[JoinedAnswers, Bools | None]:
    """Every answer with its item and annotator, and whether each is included (None if all are)."""
    table, settings, account = collector.table(), collector.settings, collector.account
    items = joined_items(table, settings.join, account)
    labels = LabelSettings(
        settings.rename,
        settings.labels,
        settings.scale,
        settings.scheme,
        settings.symmetric,
        one_author=collector.one_author,
        are_typed=collector.are_typed,
    )
    item, names = items.of(table.version), list(table.catalogue.annotators)
    question = collector.question(None)
    joined = JoinedAnswers(table, question, labels, account, items, item, table.annotator, names)
    joined = identify(joined, settings.annotator_from, trust)
    aliases = {**_found_aliases(joined, settings.aliases), **settings.aliases}
    joined = _under_usual_names(joined, aliases)
    if collector.one_author:
        return joined, None
    is_included = _exclude(joined, settings.exclude) if settings.exclude else None
    _warn_of_clones(joined, is_included, trust)
    return joined, is_included


def _found_aliases(joined: JoinedAnswers, given: Mapping[str, str]) -> dict[str, str]:
    """Users' numbers and their names, where two exports credit one annotation to both."""
    names = joined.annotators
    is_number = np.array([name.isdigit() for name in names], bool)
    if (
        len(joined.table.catalogue.parts) < 2
        or not joined.table.catalogue.annotations
        or is_number.all()
    ):
        return {}
    keys = annotation_keys(joined)
    keys[joined.table.annotation < 0] = 0
    numbered, named = (
        np.flatnonzero((keys != 0) & (is_number[joined.annotator] == each))
        for each in (True, False)
    )
    _, one, other = np.intersect1d(keys[numbered], keys[named], return_indices=True)
    pairs = np.unique(joined.annotator[np.stack([numbered[one], named[other]])], axis=1)
    found = {names[number]: names[name] for number, name in pairs.T if names[name] != ANONYMOUS}
    if not found or len(found) < pairs.shape[1]:
        return {}
    number, name = next(iter(found.items()))
    joined.account.note(
        f"{counted(len(found), 'numbered user')} took the name that another export gives the "
        f"same annotations, as {number} is {listed([name])}"
    )
    return dict((name, user) if user in given else (user, name) for user, name in found.items())


def _under_usual_names(joined: JoinedAnswers, aliases: Mapping[str, str]) -> JoinedAnswers:
    questions, account = joined.table.catalogue.questions.values(), joined.account
    given = {*joined.annotators, *(m.annotator for each in questions for m in each.measured)}
    given -= {ANONYMOUS, ""}
    account.named.update(given)
    if not aliases:
        return joined
    patterns = [key for key in aliases if "*" in key]
    for name in sorted({*given, *aliases}.difference(patterns)):
        if (usual := _usual(name, aliases, patterns)) != name:
            account.aliases[name] = usual
    account.unnamed = set(map(account.usual_name, account.unnamed))
    account.named.update(map(account.usual_name, given))
    for each in questions:
        each.measurements[:] = [
            StatedMeasurement(replace(m, annotator=account.usual_name(m.annotator)), time, order)
            for m, time, order in each.measurements
        ]
    names = Numbering()
    table = names.numbers([account.usual_name(name) for name in joined.annotators])
    return replace(joined, annotator=table[joined.annotator], annotators=list(names))


def _usual(name: str, aliases: Mapping[str, str], patterns: Sequence[str]) -> str:
    """The end of the name's chain of aliases. An exact alias comes before one with `*`."""
    seen = []
    while name not in seen:
        seen.append(name)
        fitting = (aliases[key] for key in patterns if matching(key, [name]))
        name = aliases.get(name) or next(fitting, "") or name
    return min(seen[seen.index(name) :])


def _warn_of_clones(joined: JoinedAnswers, is_included: Bools | None, trust: Sequence[str]) -> None:
    """Warn of two names from different inputs that agree far more than the other annotators do."""
    table, names = joined.table, joined.annotators
    if len(table.catalogue.parts) < 2 or not 3 <= len(names) <= MAX_COMPARED_ANNOTATORS:
        return
    some = np.flatnonzero(joined.item < MAX_COMPARED_ITEMS)
    is_vote = table.status < Status.WITHDRAWN
    some = some[(is_vote & ~table.is_gold & (is_included is None or is_included))[some]]
    annotator = joined.annotator[some]
    said = np.zeros((len(names), MAX_COMPARED_ITEMS), np.int64)
    said[annotator, joined.item[some]] = joined.fingerprints(some) | 1
    seen = (said != 0).astype(np.float32)
    shared = seen @ seen.T
    agreed = np.array([((said == own) & (own != 0)).sum(axis=1) for own in said])
    held = np.zeros((len(names), len(table.catalogue.parts)), np.float32)
    held[annotator, table.part[some]] = 1
    are_apart = np.triu(held @ held.T == 0, 1) & (shared >= MIN_CLONE_ITEMS)
    # A careful annotator is expected to agree with an expert.
    experts = {
        joined.account.usual_name(x) for each in trust for x in matching(each, joined.account.named)
    }
    is_crowd = np.array([name not in experts for name in names])
    are_alike = are_apart & np.outer(is_crowd, is_crowd) & (agreed >= MIN_CLONE_AGREEMENT * shared)
    others = np.triu(~are_alike, 1)
    usual = (agreed[others].sum() + 1) / (shared[others].sum() + 1)
    for one, other in np.argwhere(are_alike & (usual**agreed < MAX_CLONE_CHANCE))[:3].tolist():
        first, second = (table.catalogue.parts[held[each].argmax()].name for each in (one, other))
        joined.account.warn(
            f"{listed([names[one]])} and {listed([names[other]])} come from {first} and "
            f"{second}, and "
            f"agree on {agreed[one, other]:,} of {int(shared[one, other]):,} items; if they are "
            "one annotator, merge them with input.aliases"
        )


def _exclude(joined: JoinedAnswers, patterns: Sequence[str]) -> Bools:
    """[answers] Whether each stays. Gold stays whoever gave it."""
    account, table = joined.account, joined.table
    matched = (name for each in patterns for name in matching(each, account.named))
    excluded = set(map(account.usual_name, matched))
    for question in joined.table.catalogue.questions.values():
        for each in question.measured:
            if each.annotator in excluded:
                account.skip("excluded", each.source or Source("<records>"))
        question.measurements[:] = [
            each for each in question.measurements if each.measurement.annotator not in excluded
        ]
    is_excluded = np.array([name in excluded for name in joined.annotators], bool)[joined.annotator]
    is_excluded &= ~table.is_gold
    is_vote = table.status < Status.WITHDRAWN
    joined.skip("excluded", np.flatnonzero(is_excluded & is_vote))
    is_included: Bools = ~is_excluded
    return is_included
