"""The answer table question by question, each with its own items and task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from crowdtk.data.account import listed
from crowdtk.data.answer_table import AskedQuestion, Status
from crowdtk.data.corpus import Corpus
from crowdtk.data.joined import JoinedAnswers
from crowdtk.errors import DataError, UsageError, suggest
from crowdtk.numeric.arrays import Bools, Ints
from crowdtk.reading.join.anonymous import with_slots
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.join.corpora import document_corpus, token_corpus
from crowdtk.reading.join.people import with_people
from crowdtk.reading.join.revisions import (
    StandingRows,
    latest_measurements,
    latest_states,
    with_omissions,
)
from crowdtk.tasks import TASKS, Task


@dataclass(frozen=True, eq=False)
class JoinedQuestion:
    """One question's standing answers, ready to become a data set or a labelling."""

    name: str | None
    task: Task
    corpus: Corpus
    answers: JoinedAnswers
    anonymous: frozenset[str]
    whole: JoinedAnswers  # the answers to every question, in every state
    item_numbers: Ints  # [items] each one's number in `whole`
    standing: StandingRows


def joined_questions(collector: Collector, trust: Sequence[str] = ()) -> list[JoinedQuestion]:
    """Join the items, name the annotators, and find each question's answers and task."""
    whole, is_included = with_people(collector, trust)
    # Two inputs of gold that differ are a fault, unless times say which is right.
    has_states = whole.table.has_revisions or (
        len(collector.catalogue.parts) > 1 and not collector.one_author and whole.grouped()[1].any()
    )
    whole = with_omissions(whole) if has_states else whole
    questions, found = list(_split(collector, whole)), []
    for name, question, is_own, item_numbers in questions:
        measurements = latest_measurements(question.measurements, whole.account)
        joined = replace(whole, question=replace(question, measurements=measurements))
        rows = np.arange(len(whole), dtype=np.int32)
        if masks := [each for each in (is_own, is_included) if each is not None]:
            rows = rows[np.all(masks, axis=0)]
        standing, stated = StandingRows(rows, rows, rows[:0]), collector.stated_task(name)
        if has_states:
            adds_up = stated is not None and stated.values.adds_up and stated not in question.tasks
            standing = latest_states(joined, rows, adds_up)
        joined = joined.take(standing.rows)
        if is_own is not None:
            shown = joined.items.as_shown(joined.table.versions, joined.table.version)
            joined = replace(joined, items=shown).with_items(item_numbers)
        task = _task(collector, joined, name, is_alone=len(questions) == 1)
        task = task if collector.settings.relations else task.simpler or task
        joined = replace(joined, settings=replace(joined.settings, is_task_stated=stated is task))
        make = token_corpus if task.values.on_tokens else document_corpus
        corpus = make(joined.table.versions, joined.items)
        joined, slots = with_slots(task.values.prepared(joined, corpus))
        found.append(
            JoinedQuestion(name or None, task, corpus, joined, slots, whole, item_numbers, standing)
        )
    return found


def _split(
    collector: Collector, whole: JoinedAnswers
) -> Iterator[tuple[str, AskedQuestion, Bools | None, Ints]]:
    """Each question's name, what is known of it, its rows (None for all) and its items."""
    questions, every_item = collector.questions, np.arange(len(whole.items.ids))
    answered = [name for name, each in questions.items() if each.tasks or each.measurements]
    named = [name for name in answered if name]
    names = _chosen(collector, named)
    if len(questions) == 1 or (len(names) == 1 and len(named) <= 1 and _may_merge(names, named)):
        yield names[0], _merged(collector, names[0]), None, every_item
        return
    number, unnamed = whole.table.question, questions[""]
    for source in [*unnamed.tasks.values(), *(each.source for each in unnamed.measured)]:
        remedy = (
            f'give it a "question": {listed(named or names)}; '
            "for a tool's export, add --questions '*'"
        )
        raise DataError("this answer does not say which question it is for", remedy, source)
    # A rejection that names no question is of the annotator's whole response.
    is_general = (number == 0) & (whole.table.status >= Status.WITHDRAWN)
    is_asked = np.zeros(len(every_item), bool)
    is_asked[whole.item] = True
    for each in questions.values():
        is_asked[whole.items.of_version[each.unanswered]] = True
    for name in names:
        question = collector.question(name)
        is_own, has_item = number == question.number, ~is_asked | question.is_for_all
        has_item[whole.item[is_own]] = has_item[whole.items.of_version[question.unanswered]] = True
        if name not in answered and not question.unanswered:
            has_item[:] = True
        is_own |= is_general & has_item[whole.item]
        yield name, question, is_own, every_item[has_item]


def _chosen(collector: Collector, answered: list[str]) -> list[str]:
    """The questions to return: those that are wanted, or else all that have answers."""
    asked, account = [name for name in collector.questions if name], collector.account
    selected = collector.settings.questions
    if collector.wanted is None and (wrong := collector.settings.tasks.keys() - {*asked}):
        remedy = suggest(min(wrong), asked) if asked else "it has only one, so give the task alone"
        raise UsageError(f"--task: the input has no question {listed([min(wrong)])}", remedy)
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
            account.note(f"--questions has no effect: no input has {listed(idle)}")
        if silent := [name for name in asked if name not in names]:
            account.note(f"questions with no answer were left out: {listed(silent)}")
    if (others := [name for name in answered if name not in names]) and not collector.one_author:
        first = next(iter(collector.questions[others[0]].tasks.values()), None)
        where = f"{first.file}: " if first else ""
        account.warn(f"{where}the answers to other questions were not read: {listed(others)}")
    return names


def _may_merge(names: list[str], answered: list[str]) -> bool:
    """Whether every answer can be taken for one to the only question that is wanted."""
    return not answered or names[0] in ("", *answered)


def _merged(collector: Collector, name: str) -> AskedQuestion:
    """The only question, with the answers that name none."""
    merged = replace(collector.question(name), tasks={}, measurements=[])
    for each in collector.questions.values():
        for task, source in each.tasks.items():
            merged.expect(task, source)
        merged.measurements += each.measurements
        if each.tasks:
            merged.expected = merged.expected or each.expected
            merged.scale, merged.labels = merged.scale or each.scale, merged.labels or each.labels
    return merged


def _task(collector: Collector, joined: JoinedAnswers, name: str, is_alone: bool) -> Task:
    """The task that is asked for, if it can take the answers; or else that of the answers."""
    question, is_named = joined.question, name in collector.settings.tasks
    given, expected = question.tasks.keys(), question.expected or collector.expected
    if is_named or is_alone or collector.wanted is None:
        expected = collector.stated_task(name) or expected
    if not given:
        return _task_of_items(joined, expected)
    tasks = list(TASKS.values())
    expected = expected or next((x for x in tasks if x.values.is_implied(joined.settings)), None)
    if expected is not None and expected.values.takes(given):
        # One flag serves every question, so it holds only for those that it suits.
        is_own = is_named or is_alone or expected is question.expected
        if is_own or expected.values.suits(joined):
            return expected
    tasks.sort(key=lambda task: task in given)  # later tasks build on earlier ones
    found = next(task for task in reversed(tasks) if task.values.takes(given))
    wants_less = expected is not None and expected.is_sequence
    return found.simpler if found.simpler and wants_less else found


def _task_of_items(joined: JoinedAnswers, expected: Task | None) -> Task:
    """With no answers to tell, items that come as tokens are labelled token by token."""
    versions = joined.table.versions
    has_tokens = bool((versions.token_count >= 0).any())
    if expected is None or (expected.is_sequence and has_tokens and not any(versions.texts)):
        return next(task for task in TASKS.values() if task.values.on_tokens == has_tokens)
    return expected
