"""The steps from a full collector to a data set per question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from crowdtk.data.account import Account, listed
from crowdtk.data.answer_table import GOLD, AnswerTable
from crowdtk.data.answers import Answer, Labelling
from crowdtk.data.dataset import Dataset
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.labels import split_tag
from crowdtk.data.name_patterns import matching
from crowdtk.data.table_columns import Places, present
from crowdtk.errors import DataError, Source
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.join.fields import ItemFields, answer_fields, item_fields
from crowdtk.reading.join.history import history
from crowdtk.reading.join.labellings import gold_answers, gold_labelling
from crowdtk.reading.join.questions import JoinedQuestion, joined_questions

_Result = TypeVar("_Result")


@dataclass(frozen=True, eq=False)
class Reading:
    """A data set, the account of its input, and any gold that an export held."""

    dataset: Dataset
    account: Account
    gold: Labelling | None = None
    gold_answers: Sequence[Answer] = ()  # the same gold as it was given, with its authors
    _whereabouts: tuple[Ints, Ints, Places] | None = None

    def where(self, item: int, annotator: int) -> Source | None:
        """Where an answer was read. Known only if the input was read for a given task."""
        if self._whereabouts is None:
            return None
        items, annotators, places = self._whereabouts
        rows = np.flatnonzero((items == item) & (annotators == annotator)).tolist()
        return places[rows[0]] if rows else None


def assemble(collector: Collector, trust: Sequence[str] = ()) -> Reading:
    """The only question's reading."""
    return only_one(assemble_questions(collector, trust), collector)


def assemble_questions(collector: Collector, trust: Sequence[str] = ()) -> tuple[Reading, ...]:
    """A reading for each question, all with one account."""
    account = collector.account
    questions = joined_questions(collector, trust)
    if collector.settings.rename:
        account.given_labels |= _given_labels(questions[0].whole.table)
    kept = item_fields(questions[0].whole, collector)
    if len(questions) > 1:
        collector.origin["items"] = questions[0].whole.items.ids
    fitting = (name for each in trust for name in matching(each, account.named) or [each])
    trust = list(map(account.usual_name, fitting))
    readings = tuple(_reading(each, collector, trust, kept) for each in questions)
    _tally(questions, [each.dataset for each in readings], account)
    return readings


def only_one(results: Sequence[_Result], collector: Collector) -> _Result:
    """The result for the only question, where the caller cannot take several."""
    if len(results) > 1:
        asked = {name: each for name, each in collector.questions.items() if each.tasks}
        source = next((source for each in asked.values() for source in each.tasks.values()), None)
        cause = (
            f"the input holds several questions ({listed(asked)}), but only one can be used here"
        )
        raise DataError(cause, "choose it with --questions", source)
    return results[0]


def _given_labels(table: AnswerTable) -> set[str]:
    """Every label, tag and span type, before any renaming."""
    types = {parts[1] for parts in map(split_tag, table.labels) if parts and parts[1]}
    measured = {m.label for each in table.catalogue.questions.values() for m in each.measured}
    return {*table.labels, *types, *measured}


def _reading(
    question: JoinedQuestion, collector: Collector, trust: Sequence[str], kept: ItemFields
) -> Reading:
    joined, account = question.answers, collector.account
    is_gold, gold, voting = joined.table.is_gold, list[Answer](), None
    if is_gold.any() and (collector.settings.export_gold == "trust" or GOLD in trust):
        annotator = np.where(is_gold, len(joined.annotators), joined.annotator)
        joined = replace(joined, annotator=annotator, annotators=[*joined.annotators, GOLD])
        trust = (*trust, GOLD)
    elif is_gold.any():
        gold, voting = gold_answers(question), np.flatnonzero(~is_gold)
        joined = joined.take(voting)
    joined = replace(_with_voters(joined), experts=frozenset(trust))
    dataset, rows = question.task.values.dataset(joined, question.corpus)
    told = None
    if len(collector.catalogue.parts) > 1 or question.whole.table.has_revisions:
        told = history(question, dataset, rows if voting is None else voting[rows])
    only_asked = set(collector.fields).difference(collector.kept_columns)
    dataset = replace(
        dataset.with_panel(replace(dataset.panel, experts=joined.experts)),
        has_ids=collector.catalogue.has_ids,
        origin=collector.origin,
        question=question.name,
        history=told,
        kept={name: values for name, values in kept.items() if name not in only_asked},
        fields=answer_fields(joined, rows, kept, collector.fields),
        anonymous=question.anonymous,
    )
    # Only a model's input is asked where an answer was, so a large crowd's need not be kept.
    where = (joined.item, joined.annotator, joined.table.places) if collector.expected else None
    if not gold:
        return Reading(dataset, account, _whereabouts=where)
    question.answers.skip("gold", np.flatnonzero(is_gold))
    return Reading(dataset, account, gold_labelling(gold, question), gold, where)


def _with_voters(joined: JoinedAnswers) -> JoinedAnswers:
    """`joined` with only the annotators who voted or measured, sorted by name."""
    active = present(joined.annotator, len(joined.annotators))
    measuring = (each.annotator for each in joined.question.measured)
    names = sorted({*(joined.annotators[number] for number in active), *measuring})
    index = {name: position for position, name in enumerate(names)}
    table = np.array([index.get(name, 0) for name in joined.annotators], np.int32)
    return replace(joined, annotator=table.take(joined.annotator), annotators=names)


def _tally(
    questions: Sequence[JoinedQuestion], datasets: Sequence[Dataset], account: Account
) -> None:
    most = np.full(len(questions[0].whole.items.ids), -1)  # answers to any one question
    for question, dataset in zip(questions, datasets, strict=True):
        item, annotator = dataset.answered()
        answers = np.bincount(item, minlength=len(dataset.corpus))
        items = slice(None) if len(answers) == len(most) else question.item_numbers
        most[items] = np.maximum(most[items], answers)
        account.use(items=0, answers=int(answers.sum()), measurements=len(dataset.measurements))
        account.use(unanswered_items=0, shared_items=0)
        account.meet(name for name in dataset.annotators if name not in dataset.anonymous)
        if dataset.anonymous:
            is_slot = np.array([name in dataset.anonymous for name in dataset.annotators])
            account.use(anonymous_answers=int(is_slot[annotator].sum()))
        account.use(**dataset.task.values.totals(dataset))
        if dataset.question is not None:
            account.questions[dataset.question] = dataset.task.name
    account.use(items=int((most >= 0).sum()), unanswered_items=int((most == 0).sum()))
    account.use(shared_items=int((most > 1).sum()))
