"""The steps from a full collector to a data set per question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from crowdtk.data.answers import Answer, Labelling
from crowdtk.data.dataset import Dataset
from crowdtk.data.labels import split_tag
from crowdtk.data.name_patterns import matching
from crowdtk.errors import DataError, Source
from crowdtk.numeric.arrays import Bools, Ints
from crowdtk.reading.account import Account, listed
from crowdtk.reading.join.answers import one_each, plain_answers
from crowdtk.reading.join.classes import choice_dataset, class_dataset
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.join.columns import Places, present
from crowdtk.reading.join.history import history
from crowdtk.reading.join.kept import kept_columns
from crowdtk.reading.join.ledger import GOLD, Ledger
from crowdtk.reading.join.questions import Settled, settle
from crowdtk.reading.join.ratings import rating_dataset
from crowdtk.reading.join.rows import Rows
from crowdtk.reading.join.spans import span_dataset
from crowdtk.reading.join.tags import token_dataset
from crowdtk.tasks import CHOICES, CLASSES, RATINGS, SPANS, TOKENS

_Result = TypeVar("_Result")
_BUILDERS = {
    CLASSES: class_dataset,
    CHOICES: choice_dataset,
    RATINGS: rating_dataset,
    TOKENS: token_dataset,
    SPANS: span_dataset,
}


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
    if collector.settings.rename:
        account.given_labels |= _given_labels(collector.ledger)
    questions = settle(collector, trust)
    kept = kept_columns(questions[0].whole)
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
        asked = {name: each for name, each in collector.ledger.questions.items() if each.tasks}
        source = next((source for each in asked.values() for source in each.tasks.values()), None)
        cause = (
            f"the input holds several questions ({listed(asked)}), but only one can be used here"
        )
        raise DataError(cause, "choose it with --questions", source)
    return results[0]


def _given_labels(ledger: Ledger) -> set[str]:
    """Every label, tag and span type, before any renaming."""
    types = {span.label for spans in ledger.answers.spans.values() for span in spans}
    types |= {parts[1] for parts in map(split_tag, ledger.labels) if parts and parts[1]}
    measured = {m.label for each in ledger.questions.values() for m in each.measured}
    return {*ledger.labels, *types, *measured}


def _reading(
    settled: Settled, collector: Collector, trust: Sequence[str], kept: Mapping[str, Any]
) -> Reading:
    rows, task, corpus = settled.rows, settled.task, settled.corpus
    ledger, account = rows.ledger, rows.account
    is_gold = ledger.answers.is_gold()
    if is_gold.any() and (collector.settings.export_gold == "trust" or GOLD in trust):
        annotator = np.where(is_gold, len(rows.annotators), rows.annotator)
        rows = replace(rows, annotator=annotator, annotators=[*rows.annotators, GOLD])
        is_gold, trust = np.zeros_like(is_gold), (*trust, GOLD)
    gold = plain_answers(rows, task, corpus, np.flatnonzero(is_gold)) if is_gold.any() else []
    for answer in gold:
        answer.question = settled.name
    voting = np.arange(len(is_gold), dtype=np.int32)
    voters, voting = _voters(rows, is_gold), voting[~is_gold] if gold else voting
    dataset = _BUILDERS[task](voters, corpus, voting)
    dataset = replace(
        dataset.with_panel(replace(dataset.panel, experts=frozenset(trust))),
        has_ids=ledger.has_ids,
        origin=collector.origin,
        question=settled.name,
        kept=kept,
        anonymous=settled.anonymous,
    )
    if len(ledger.parts) > 1 or settled.whole.ledger.answers.revisions:
        dataset = replace(dataset, history=history(settled, voters, voting, dataset))
    # Only a model's input is asked where an answer was, so a large crowd's need not be kept.
    places = ledger.answers.places
    whereabouts = (voters.item, voters.annotator, places) if collector.expected else None
    if not gold:
        return Reading(dataset, account, _whereabouts=whereabouts)
    account.skip_all("gold", places.take(np.flatnonzero(is_gold)))
    given = [replace(each, gold=True) for each in gold]
    labelling = Labelling(task, one_each(gold), ledger.has_ids, settled.name)
    return Reading(dataset, account, labelling, given, whereabouts)


def _voters(rows: Rows, is_gold: Bools) -> Rows:
    """`rows` with only the annotators who voted or measured, sorted by name."""
    active = present(
        rows.annotator[~is_gold] if is_gold.any() else rows.annotator, len(rows.annotators)
    )
    measuring = (each.annotator for each in rows.question.measured)
    names = sorted({*(rows.annotators[number] for number in active), *measuring})
    index = {name: position for position, name in enumerate(names)}
    table = np.array([index.get(name, 0) for name in rows.annotators], np.int32)
    return replace(rows, annotator=table[rows.annotator], annotators=names)


def _tally(questions: Sequence[Settled], datasets: Sequence[Dataset], account: Account) -> None:
    most = np.full(len(questions[0].whole.items.ids), -1)  # answers to any one question
    for settled, dataset in zip(questions, datasets, strict=True):
        answers = np.bincount(_answered_items(dataset), minlength=len(dataset.corpus))
        items = slice(None) if len(answers) == len(most) else settled.item_numbers
        most[items] = np.maximum(most[items], answers)
        account.use(items=0, answers=int(answers.sum()), measurements=len(dataset.measurements))
        account.use(unanswered_items=0, shared_items=0)
        account.meet(name for name in dataset.annotators if name not in dataset.anonymous)
        if dataset.anonymous:
            is_slot = np.array([name in dataset.anonymous for name in dataset.annotators])
            account.use(anonymous_answers=int(is_slot[dataset.answered()[1]].sum()))
        if dataset.marks is not None:
            account.use(spans=len(dataset.marks.item))
        if dataset.question is not None:
            account.questions[dataset.question] = dataset.task.name
    account.use(items=int((most >= 0).sum()), unanswered_items=int((most == 0).sum()))
    account.use(shared_items=int((most > 1).sum()))


def _answered_items(dataset: Dataset) -> Ints:
    """[answers] As `Dataset.answered`, without a pass over every token's item."""
    corpus, votes = dataset.corpus, dataset.layers[0].votes
    if corpus.tokens is None:
        return votes.site
    first = np.ones(len(votes), bool)
    first[1:] = (votes.annotator[1:] != votes.annotator[:-1]) | corpus.opens[votes.site[1:]]
    gaps = np.flatnonzero(~first[1:] & (np.diff(votes.site) != 1)) + 1
    first[gaps] = corpus.item_of[votes.site[gaps]] != corpus.item_of[votes.site[gaps - 1]]
    return corpus.item_of[votes.site[first]]
