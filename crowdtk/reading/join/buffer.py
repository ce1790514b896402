"""Answers that a reader gave one at a time, as columns."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from crowdtk.data.answer_table import AnswerColumns, AnswerValues
from crowdtk.data.answers import Answer, Revision
from crowdtk.data.table_columns import NameColumn, Places
from crowdtk.errors import Source
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.sources.nested import cell_of
from crowdtk.reading.sources.revisions import APPROVED, REJECTED

if TYPE_CHECKING:
    from crowdtk.reading.join.collector import Collector


def columns_of(held: Sequence[tuple[Answer, str | None]], collector: "Collector") -> AnswerColumns:
    """Each answer comes with the reason for its withdrawal, if it has one."""
    answers, nowhere = [answer for answer, _ in held], Source(collector.part.name)
    places = Places.of([each.source or nowhere for each in answers])
    texts, tokens = [each.text for each in answers], [each.tokens for each in answers]
    version = collector.find_items([each.item for each in answers], places, texts, tokens)
    revisions: dict[str, Any] = {}
    if any(answer.revision or reason for answer, reason in held):
        given = [each.revision or Revision() for each in answers]
        statuses = (reason or _status(each) for each, (_, reason) in zip(given, held, strict=True))
        revisions = {
            "status": NameColumn.of(list(statuses)),
            "time": np.array([each.time for each in given], float),
            "seconds": np.array([each.seconds for each in given], float),
            "batch": NameColumn.of([each.batch for each in given]),
            "annotation": NameColumn.of([each.id for each in given]),
        }
    return AnswerColumns(
        version,
        NameColumn.of([each.annotator or "" for each in answers]),
        AnswerValues.of([each.value for each in answers]),
        places,
        NameColumn.of([each.question for each in answers]),
        gold=np.array([each.gold for each in answers]),
        confidence=np.array([each.confidence for each in answers], float),
        tied=np.array([each.tied for each in answers]),
        fields=kept_fields([each.kept or {} for each in answers], version, collector),
        **revisions,
    )


def kept_fields(
    kept: Sequence[Mapping[str, Any]], version: Ints, collector: "Collector"
) -> dict[str, NameColumn]:
    """Hand over the rows' kept columns for their items, and return those wanted per answer."""
    fields = {}
    for name in dict.fromkeys(name for own in kept for name in own):
        cells = [own.get(name) for own in kept]
        collector.keep(name, version, cells)
        if name in collector.fields:
            fields[name] = NameColumn.of(list(map(cell_of, cells)))
    return fields


def _status(revision: Revision) -> str | None:
    return REJECTED if revision.rejected else APPROVED if revision.approved else None
