"""A ledger's answers, question by question, each with its own items and task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.errors import DataError, UsageError, suggest
from crowdtk.numeric.arrays import Bools, Ints
from crowdtk.reading.account import listed
from crowdtk.reading.join.anonymous import with_slots
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.join.corpora import document_corpus, token_corpus
from crowdtk.reading.join.ledger import Ledger, Question
from crowdtk.reading.join.names import renamed
from crowdtk.reading.join.people import named_rows
from crowdtk.reading.join.projection import check_lengths
from crowdtk.reading.join.ratings import scale_for
from crowdtk.reading.join.retagging import spans_to_tags
from crowdtk.reading.join.revisions import Outcome, States, latest_measurements, latest_states
from crowdtk.reading.join.rows import Rows
from crowdtk.reading.join.spellings import with_one_spelling
from crowdtk.reading.join.statuses import Status
from crowdtk.tasks import CHOICES, CLASSES, RATINGS, SPANS, TASKS, TOKENS, Task


@dataclass(frozen=True, eq=False)
class Settled:
    """One question's standing answers, ready to become a data set or a labelling."""

    name: str | None
    task: Task
    corpus: Corpus
    rows: Rows
    anonymous: frozenset[str]
    whole: Rows  # the answers to every question, in every state
    item_numbers: Ints  # [items] each one's number in `whole`
    outcome: Outcome


def settle(collector: Collector, trust: Sequence[str] = ()) -> list[Settled]:
    """Join the items, name the annotators, and find each question's answers and task."""
    whole, is_included = named_rows(collector, trust)
    ledger = collector.ledger
    # Two inputs of gold that differ are a fault, unless times say which is right.
    has_states = ledger.answers.revisions or (
        len(ledger.parts) > 1 and not collector.one_author and whole.unrepeated() is None
    )
    states = States.of(ledger).with_omissions(whole) if has_states else None
    parts = list(_split(collector, whole, states))
    settled = []
    for name, question, is_own, item_numbers in parts:
        measurements = latest_measurements(question.measurements, whole.account)
        rows = replace(whole, question=replace(question, measurements=measurements))
        some = np.arange(len(whole.item), dtype=np.int32)
        if masks := [each for each in (is_own, is_included) if each is not None]:
            some = some[np.all(masks, axis=0)]
        outcome = Outcome(some, some, some[:0])
        if states is not None:
            adds_up = collector.settings.task == "choices" and CHOICES not in question.tasks
            outcome = latest_states(rows, states, some, adds_up)
        if len(outcome.standing) < len(whole.item):
            rows = rows.only(outcome.standing)
        if is_own is not None:
            shown = rows.items.as_shown(ledger.versions, rows.ledger.answers.version.array())
            rows = replace(rows, items=shown).with_items(item_numbers)
        task = _task(collector, rows, is_alone=len(parts) == 1)
        rows, anonymous = with_slots(with_one_spelling(rows, task))
        corpus = _corpus(rows, task)
        settled.append(
            Settled(name or None, task, corpus, rows, anonymous, whole, item_numbers, outcome)
        )
    return settled


def _split(
    collector: Collector, whole: Rows, states: States | None
) -> Iterator[tuple[str, Question, Bools | None, Ints]]:
    """Each question's name, what is known of it, its rows (None for all) and its items."""
    ledger, every_item = collector.ledger, np.arange(len(whole.items.ids))
    questions, unnamed = ledger.questions, ledger.questions[""]
    answered = [name for name, each in questions.items() if each.tasks or each.measurements]
    named = [name for name in answered if name]
    names = _chosen(collector, named)
    if len(questions) == 1 or (len(names) == 1 and len(named) <= 1 and _may_merge(names, named)):
        yield names[0], _merged(ledger, names[0]), None, every_item
        return
    number = ledger.answers.question.array(len(whole.item))
    # A rejection that names no question is of the annotator's whole response.
    is_general = number == 0
    for source in [*unnamed.tasks.values(), *(each.source for each in unnamed.measured)]:
        remedy = (
            f'give it a "question": {listed(named or names)}; '
            "for a tool's export, add --questions '*'"
        )
        raise DataError("this answer does not say which question it is for", remedy, source)
    is_general &= False if states is None else states.status >= Status.WITHDRAWN
    is_asked = np.zeros(len(every_item), bool)
    is_asked[whole.item] = True
    for each in questions.values():
        is_asked[whole.items.of_version[each.unanswered]] = True
    for name in names:
        question = ledger.question(name)
        is_own, has_item = number == question.number, ~is_asked | question.is_for_all
        has_item[whole.item[is_own]] = has_item[whole.items.of_version[question.unanswered]] = True
        if name not in answered and not question.unanswered:
            has_item[:] = True
        is_own |= is_general & has_item[whole.item]
        yield name, question, is_own, every_item[has_item]


def _chosen(collector: Collector, answered: list[str]) -> list[str]:
    """The questions to return: those that are wanted, or else all that have answers."""
    asked = [name for name in collector.ledger.questions if name]
    selected = collector.settings.questions
    if collector.wanted is not None:
        names = list(collector.wanted)
        if names == [""] and len(answered) <= 1:
            return names
    elif selected and set(selected) <= set(asked):
        return list(dict.fromkeys(selected))
    elif asked and collector.settings.question_column and (wrong := set(selected) - {*asked, "*"}):
        cause = f"--questions: the input has no question {listed([min(wrong)])}"
        raise UsageError(cause, suggest(min(wrong), asked))
    else:
        names = answered or asked or [""]
        if not asked and (idle := [name for name in selected if name != "*"]):
            collector.account.warn(f"--questions has no effect: no input has {listed(idle)}")
        if silent := [name for name in asked if name not in names]:
            collector.account.warn(f"questions with no answer were left out: {listed(silent)}")
    if (others := [name for name in answered if name not in names]) and not collector.one_author:
        collector.account.warn(f"the answers to other questions were not read: {listed(others)}")
    return names


def _may_merge(names: list[str], answered: list[str]) -> bool:
    """Whether every answer can be taken for one to the only question that is wanted."""
    return not answered or names[0] in ("", *answered)


def _merged(ledger: Ledger, name: str) -> Question:
    """The only question, with the answers that name none."""
    merged = replace(ledger.question(name), tasks={}, measurements=[])
    for each in ledger.questions.values():
        for task, source in each.tasks.items():
            merged.expect(task, source)
        merged.measurements += each.measurements
        if each.tasks:
            merged.expected = merged.expected or each.expected
            merged.scale, merged.labels = merged.scale or each.scale, merged.labels or each.labels
    return merged


def _task(collector: Collector, rows: Rows, is_alone: bool) -> Task:
    question, versions, stated = rows.question, rows.ledger.versions, collector.settings.task
    tasks, expected = question.tasks, question.expected or collector.expected
    if stated != "auto" and (is_alone or collector.wanted is None):
        expected = TASKS[stated]
    if not tasks:
        has_tokens = bool((versions.token_count.array() >= 0).any())
        if expected is SPANS and has_tokens and not any(versions.texts):
            return TOKENS
        return expected or (TOKENS if has_tokens else CLASSES)
    if CHOICES in tasks or (CLASSES in tasks and expected is CHOICES):
        return CHOICES
    if CLASSES not in tasks:
        return TOKENS if TOKENS in tasks else SPANS
    if expected is not RATINGS and (expected is not None or not rows.settings.scale):
        return CLASSES
    if is_alone or question.expected is RATINGS:
        return RATINGS
    # One flag serves every question, so it holds for those whose labels are mostly grades.
    labels = {renamed(label, rows) for label in rows.ledger.labels} - {""}
    grades = scale_for(rows).read(labels, between=collector.one_author)
    return RATINGS if 2 * len(grades) > len(labels) else CLASSES


def _corpus(rows: Rows, task: Task) -> Corpus:
    if task is not TOKENS:
        return document_corpus(rows.ledger.versions, rows.items)
    corpus = token_corpus(rows.ledger.versions, rows.items)
    if rows.ledger.answers.spans:
        spans_to_tags(rows, corpus)
    check_lengths(rows, corpus, np.arange(len(rows.item)))
    return corpus
