"""The steps from a full collector to gold or predictions, with one answer per item."""

import numpy as np

from crowdtk.data.answers import Answer, Labelling
from crowdtk.errors import DataError
from crowdtk.reading.join.answers import content, one_each, plain_answers, unlabelled
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.join.names import renamed_tag, warn_of_lookalikes
from crowdtk.reading.join.questions import Settled, settle
from crowdtk.tasks import RATINGS


def assemble_labellings(collector: Collector) -> tuple[Labelling, ...]:
    """A labelling for each question. Of an export with gold inside, that gold."""
    questions = settle(collector)
    return tuple(_labelling(each, bool(collector.ledger.answers.gold)) for each in questions)


def _labelling(settled: Settled, has_gold: bool) -> Labelling:
    rows, task, corpus = settled.rows, settled.task, settled.corpus
    ledger = rows.ledger
    chosen = np.flatnonzero(ledger.answers.is_gold() | (not has_gold))
    types = {span.label for spans in ledger.answers.spans.values() for span in spans}
    if task is not RATINGS:
        warn_of_lookalikes({renamed_tag(each, rows) for each in (*ledger.labels, *types)}, rows)
    by_item: dict[str, Answer] = {}
    answers = plain_answers(rows, task, corpus, chosen)
    for answer in one_each(answers) if has_gold else answers:
        first = by_item.setdefault(answer.item, answer)
        if first is not answer and content(first) != content(answer):
            where = "in two columns" if first.source == answer.source else f"at {first.source}"
            cause = f"item {answer.item!r} is labelled differently {where}"
            remedy = "gold and predictions have one answer per item; aggregate a crowd's first"
            raise DataError(cause, remedy, answer.source)
    answers = list(by_item.values())
    if not has_gold:
        items = enumerate(corpus.ids)
        answers = [by_item.get(name) or unlabelled(corpus, item, task) for item, name in items]
    for answer in answers:
        answer.annotator, answer.question = None, settled.name
    return Labelling(task, answers, ledger.has_ids, settled.name)
