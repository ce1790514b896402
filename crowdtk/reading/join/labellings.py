"""From the joined answers to gold or predictions, with one answer per item."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import isnan

import numpy as np

from crowdtk.data.answers import Answer, Labelling, LazyAnswers, Value, unlabelled
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.table_columns import objects
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.join.questions import JoinedQuestion, joined_questions


def assemble_labellings(collector: Collector) -> tuple[Labelling, ...]:
    """A labelling for each question. Of an export with gold inside, that gold."""
    questions = joined_questions(collector)
    if questions[0].whole.table.is_gold.any():
        return tuple(gold_labelling(gold_answers(each), each) for each in questions)
    return tuple(map(_labelling, questions))


def gold_answers(question: JoinedQuestion) -> list[Answer]:
    """The gold inside the input as it was given, with its authors."""
    joined = question.answers.take(np.flatnonzero(question.answers.table.is_gold))
    values = question.task.values.labelling(joined, question.corpus)
    answers = _answers(question, joined, values, joined.item, np.arange(len(joined)))
    for answer, author in zip(answers, joined.annotator.tolist(), strict=True):
        answer.annotator, answer.gold = joined.annotators[author], True
    return answers


def gold_labelling(answers: Sequence[Answer], question: JoinedQuestion) -> Labelling:
    """The most frequent of each item's answers; among equals, the first in sorted order."""
    by_item = defaultdict(list)
    for answer in answers:
        by_item[answer.item].append(answer)

    def most_frequent(group: list[Answer]) -> Answer:
        said = [each.value.content() if each.value else () for each in group]
        times = Counter(said)
        chosen = group[said.index(min(said, key=lambda each: (-times[each], each)))]
        return replace(chosen, annotator=None, gold=False)

    has_ids = question.answers.table.catalogue.has_ids
    return Labelling(question.task, [*map(most_frequent, by_item.values())], has_ids, question.name)


def _labelling(question: JoinedQuestion) -> Labelling:
    joined, items = question.answers, np.arange(len(question.corpus))
    values = question.task.values.labelling(joined, question.corpus)
    row = np.full(len(items), -1)  # each item's first
    row[joined.item[::-1]] = np.arange(len(joined))[::-1]
    for later in np.flatnonzero(row[joined.item] != np.arange(len(joined))).tolist():
        first = int(row[joined.item[later]])
        if values[first].content() != values[later].content():
            one, other = joined.source(first), joined.source(later)
            where = "in two columns" if one == other else f"at {one}"
            cause = f"item {joined.items.ids[joined.item[later]]!r} is labelled differently {where}"
            remedy = "gold and predictions have one answer per item; aggregate a crowd's first"
            raise DataError(cause, remedy, other)
    answers = LazyAnswers(
        question.corpus.ids,
        objects([*values, None])[row].tolist(),
        np.append(joined.table.confidence, np.nan)[row],
        lambda: _answers(question, joined, values, items, row),
    )
    return Labelling(question.task, answers, joined.table.catalogue.has_ids, question.name)


def _answers(
    question: JoinedQuestion, joined: JoinedAnswers, values: Sequence[Value], item: Ints, row: Ints
) -> list[Answer]:
    """An answer for each of those items, from its row; an item alone where that is -1."""
    table, answers = joined.table, [unlabelled(question.corpus, each) for each in item.tolist()]
    for answer in answers:
        answer.question = question.name
    given = np.flatnonzero(row >= 0)
    rows = row[given]
    columns = given, rows, table.confidence[rows], table.tied[rows], table.version[rows]
    cells = zip(*(each.tolist() for each in columns), table.places.take(rows), strict=True)
    for at, own, confidence, tied, version, source in cells:
        answer = answers[at]
        answer.value, answer.tied, answer.source = values[own], tied, source
        answer.confidence = None if isnan(confidence) else confidence
        if answer.tokens is not None and version != joined.items.token_version[item[at]]:
            answer.tokens = table.versions.tokens_of(version) or answer.tokens
    return answers
