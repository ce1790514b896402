"""Which items a page that cannot hold them all needs, so that none of its links leads nowhere."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from crowdtk.metrics.annotators import answers_per_item
from crowdtk.metrics.marks import NOTHING, OUTCOMES
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct, keyed
from crowdtk.report.findings import Examination, confidence_bins
from crowdtk.report.views.agreement import LISTED_DOCUMENTS
from crowdtk.tasks.interface.agreement import LabelAssessment, Mention

# How many items are wanted behind each link
_OF_PHRASE = 100
_OF_COUNT = 20
_OF_ANNOTATOR = 3  # for each cell of their confusion matrix, and each period
_DECIDED = 1000  # by an expert, in an earlier round
_NEED_OF_QUOTED = 0.25  # after the first mentions of phrases, and before second examples


def example_needs(
    examination: Examination,
    assessment: LabelAssessment,
    reach: Sequence[Sequence[Mention]],
    eligible: Bools,
) -> Floats:
    """[items] 0 for the first example behind some link, rising to 1 where no link needs the item.

    Behind every link, the least certain items come first.
    """
    order = examination.order
    place, need = examination.place, np.ones(len(order))
    for link, item, wanted in _links(examination, assessment, reach):
        pairs = np.unique(keyed(distinct(link)[1], place[item])[eligible[item]])
        link, at = np.divmod(pairs, 1 << 32)
        rank = np.arange(len(link)) - np.searchsorted(link, link)
        np.minimum.at(need, order[at], rank / wanted)
    # A quoted mistake whose item is missing leads to the annotator's other mistakes of its kind.
    people = examination.findings["annotators"]
    quoted = _with_ids(examination, (each for who in people for each in who.get("examples", ())))
    need[quoted] = np.minimum(need[quoted], np.where(eligible[quoted], _NEED_OF_QUOTED, 1))
    return need


def _links(
    examination: Examination, assessment: LabelAssessment, reach: Sequence[Sequence[Mention]]
) -> Iterator[tuple[Ints, Ints, int]]:
    """For each kind of link: a link's number, an item behind it, and how many are wanted."""
    consensus, found, dataset = assessment.consensus, examination.findings, examination.dataset
    items, width = np.arange(len(dataset.corpus)), len(dataset.label_names) + 1
    ruled = (np.array([mention.start for mention in each], int) for each in reach)
    for start in (*(each.start for each in examination.disputes), *ruled):
        yield np.zeros_like(start), dataset.corpus.item_of[start], _OF_PHRASE

    answered, annotator = dataset.answered()
    for count in (confidence_bins(consensus) + 1, examination.changed * 1):
        yield count, items, _OF_COUNT
    yield answers_per_item(dataset), items, _OF_COUNT
    periods = examination.periods
    period = 0 * annotator if periods is None else periods.find(answered, annotator) + 1
    yield keyed(annotator, period), answered, _OF_ANNOTATOR
    shared = np.array([pair.example for pair in examination.coefficients.pairs], int)
    yield shared, shared, 1
    decided = answered[dataset.panel.trusted[annotator]]
    yield np.zeros_like(decided), decided, _DECIDED

    if found["confusion"]:
        outcome, given, expected = assessment.comparison
        cells = (expected.type - NOTHING).astype(np.int64) * width + given.type - NOTHING
        cell, marked = distinct(cells)[1], answered[given.answer]
        yield cell, marked, _OF_COUNT
        yield keyed(annotator[given.answer], cell * len(OUTCOMES) + outcome), marked, _OF_ANNOTATOR

    listed = _with_ids(examination, found["agreement"]["documents"][:LISTED_DOCUMENTS])
    yield listed, listed, 1


def _with_ids(examination: Examination, rows: Iterable[dict[str, Any]]) -> Ints:
    """The items that those findings name."""
    named, corpus = {row["item"] for row in rows}, examination.dataset.corpus
    return np.flatnonzero([item in named for item in corpus.ids])
