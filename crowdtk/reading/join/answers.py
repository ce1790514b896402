"""The ledger's rows as plain answers: gold, or predictions with their confidences."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.corpus import Corpus
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.join.marks import clean_spans
from crowdtk.reading.join.names import renamed, renamed_tag
from crowdtk.reading.join.ratings import label_values
from crowdtk.reading.join.rows import Rows
from crowdtk.tasks import CHOICES, CLASSES, RATINGS, SPANS, TOKENS, Task


def plain_answers(rows: Rows, task: Task, corpus: Corpus, some: Ints) -> list[Answer]:
    """An answer for each of `some` rows, with its labels as they were typed, or renamed."""
    ledger, texts = rows.ledger, corpus.texts or [None] * len(corpus)
    rename = renamed_tag if task is TOKENS else renamed
    names = [*(rename(label, rows) or None for label in ledger.labels), None]
    spans = clean_spans(rows, texts, some) if task is SPANS else {}
    value, starts = ledger.answers.value.array().tolist(), rows.starts.tolist()
    words, version = list(ledger.versions.words), ledger.answers.version.array()
    numbers = []
    if task is RATINGS:  # a consensus states its value, and its label needs no scale
        details = ledger.answers.details
        bare = [row for row in some.tolist() if row not in details or details[row].number is None]
        numbers = label_values(rows, np.array(bare, np.int64), between=True)
    answers = []
    places = ledger.answers.places.take(some)
    for row, item, source in zip(some.tolist(), rows.item[some].tolist(), places, strict=True):
        answer = Answer(corpus.ids[item], rows.annotators[rows.annotator[row]], texts[item])
        answer.source = source
        said = [names[number] for number in value[starts[row] : starts[row + 1]]]
        if task is CLASSES:
            answer.label = said[0]
        elif task is RATINGS:
            answer.label, answer.number = said[0], numbers[value[row]] if said[0] else None
        elif task is CHOICES:
            answer.choices = sorted({name for name in said if name})
        elif task is SPANS:
            answer.spans = spans[row]
        else:
            assert corpus.tokens is not None
            own = ledger.versions.words_of(version[row])
            tokens = None if own is None else [words[number] for number in own.tolist()]
            answer.tokens, answer.labels = tokens or corpus.tokens.of_item(item), said
        if row in ledger.answers.details:
            _add_details(answer, ledger.answers.details[row], rows)
        answers.append(answer)
    return answers


def unlabelled(corpus: Corpus, item: int, task: Task) -> Answer:
    answer = Answer(corpus.ids[item], text=None if corpus.texts is None else corpus.texts[item])
    if task is TOKENS and corpus.tokens is not None:
        answer.tokens = corpus.tokens.of_item(item)
    return answer


def content(answer: Answer) -> tuple[object, ...]:
    """What an answer says, in a form that sorts."""
    spans: Sequence[tuple[object, ...]] = [span[:3] for span in answer.spans or ()]
    tags = tuple(tag or "" for tag in answer.labels or ())
    return answer.label or "", tuple(answer.choices or ()), tags, tuple(spans)


def one_each(answers: list[Answer]) -> list[Answer]:
    """The most frequent of each item's answers; among equals, the first in sorted order."""
    by_item = defaultdict(list)
    for answer in answers:
        by_item[answer.item].append(answer)

    def most_frequent(group: list[Answer]) -> Answer:
        times = Counter(map(content, group))
        chosen = min(group, key=lambda each: (-times[content(each)], content(each)))
        return replace(chosen, annotator=None)

    return [most_frequent(group) for group in by_item.values()]


def _add_details(answer: Answer, details: Answer, rows: Rows) -> None:
    if answer.number is not None and details.number is not None:
        answer.number, answer.interval = details.number, details.interval
    answer.confidence, answer.tied = details.confidence, details.tied
    answer.confidences, answer.span_confidences = details.confidences, details.span_confidences
    if details.probabilities is not None:
        merged: dict[str, float] = {}
        for label, probability in details.probabilities.items():
            if name := renamed(label, rows):
                merged[name] = min(merged.get(name, 0.0) + probability, 1.0)
        answer.probabilities = merged
