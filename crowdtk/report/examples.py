"""A few of each annotator's span errors, in their context."""

from typing import Any

import numpy as np

from crowdtk.metrics.marks import NOTHING, OUTCOMES
from crowdtk.tasks.interface.agreement import LabelAssessment
from crowdtk.text.quoting import quotation, text_of

EXAMPLES = 2  # of each kind of error
CONTEXT = 5  # tokens on either side


def span_examples(assessment: LabelAssessment) -> list[list[dict[str, Any]]]:
    """For each annotator, the errors where the consensus is surest."""
    dataset = assessment.consensus.dataset
    corpus, names = dataset.corpus, dataset.label_names
    outcome, given, expected = assessment.comparison
    annotator = dataset.answered()[1][given.answer]
    group = annotator * len(OUTCOMES) + outcome
    order = np.lexsort((given.start, -assessment.site_confidence[given.start].round(6), group))
    rank = np.arange(len(order)) - np.searchsorted(group[order], group[order])
    shown = order[(rank < EXAMPLES) & (outcome[order] != OUTCOMES.index("exact"))]

    def quote(start: int, end: int) -> str:
        return quotation(text_of(corpus, start, end))

    def span(start: int, end: int, kind: int) -> dict[str, str] | None:
        return None if kind == NOTHING else {"text": quote(start, end), "label": names[kind]}

    examples: list[list[dict[str, Any]]] = [[] for _ in dataset.annotators]
    for row in shown.tolist():
        _, start, end, kind = (int(column[row]) for column in given)
        item = int(corpus.item_of[start])
        first, last = corpus.starts[item : item + 2].tolist()
        examples[annotator[row]].append(
            {
                "error": OUTCOMES[outcome[row]],
                "item": corpus.ids[item],
                "token": start - first,
                "before": quote(max(start - CONTEXT, first), start),
                "after": quote(end, min(end + CONTEXT, last)),
                "given": span(start, end, kind),
                "consensus": span(*(int(column[row]) for column in expected[1:])),
            }
        )
    return examples
