"""The respondents' answers on the items, handed over as columns."""

from collections.abc import Mapping, Sequence

import numpy as np

from crowdtk.data import records
from crowdtk.data.answer_table import AnswerColumns, AnswerValues
from crowdtk.data.answers import Revision
from crowdtk.data.table_columns import NameColumn, Places
from crowdtk.errors import Source
from crowdtk.reading.join.collector import Collector
from crowdtk.tasks import CHOICES
from crowdtk.tasks.choices.answer import Choices
from crowdtk.tasks.classes.answer import Label
from crowdtk.tools.export import Submission
from crowdtk.tools.qualtrics.header import SurveyQuestion

Answers = Mapping[str, Sequence[tuple[str, ...]]]  # by column, the labels in each response


def add_votes(
    question: str | None,
    items: Mapping[str, SurveyQuestion],
    answers: Answers,
    responses: Sequence[Submission],
    collector: Collector,
    header: Source,
) -> None:
    """A response's time is divided among the items that it answers."""
    collector.saw_ids()
    collector.ask(question)
    texts = [each.text or None for each in items.values()]
    version = collector.find_items(list(items), Places.of([header] * len(items)), texts)
    distinct: dict[tuple[str, ...], int] = {(): 0}
    codes = np.array(
        [
            [distinct.setdefault(labels, len(distinct)) for labels in answers[each.name]]
            for each in items.values()
        ],
        np.int32,
    ).T
    row, item = np.nonzero(codes)
    several = max(map(len, distinct)) > 1 or CHOICES in (
        collector.stated_task(question),
        collector.expected,
    )
    values = [
        Choices(labels) if several else Label(next(iter(labels), None)) for labels in distinct
    ]
    revisions = [each.revision or Revision() for each in responses]
    seconds = np.array([each.seconds for each in revisions], float)[row]
    fields = {
        name: NameColumn.of([str(each.task.get(name, "")) for each in responses]).take(row)
        for name in collector.fields
        if responses and name in responses[0].task
    }
    collector.add_columns(
        AnswerColumns(
            version[item],
            NameColumn.of(
                [records.name(each.annotator, "the annotator", each.source) for each in responses]
            ).take(row),
            AnswerValues.of(values).take(codes[row, item]),
            Places.of([each.source for each in responses]).take(row),
            question,
            time=np.array([each.time for each in revisions], float)[row],
            seconds=seconds / np.bincount(row)[row],
            annotation=NameColumn.of([each.id for each in revisions]).take(row),
            fields=fields,
        )
    )
