"""Items as the compact rows that scripts/item.js reads. Labels and annotators are indices."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.metrics.figures import written
from crowdtk.report.findings import Examination, confidence_bins
from crowdtk.tasks.interface.agreement import LabelAssessment, Mention


def item_text(corpus: Corpus, item: int) -> list[Any]:
    """The id, the text, and either the tokens or their offsets into the text."""
    tokens, text = corpus.tokens, corpus.texts and corpus.texts[item]
    if tokens is None:
        return [corpus.ids[item], text, None]
    if tokens.offsets is None:
        return [corpus.ids[item], text, tokens.of_item(item)]
    # Lengths take fewer digits than offsets. A gap other than 1 precedes its token, negated.
    offsets = tokens.offsets[corpus.starts[item] : corpus.starts[item + 1]]
    steps = np.diff(offsets.ravel(), prepend=0) * np.resize([-1, 1], offsets.size)
    return [corpus.ids[item], text, steps[steps != -1].tolist()]


class ItemRows:
    """Each item with its consensus and its answers. Positions count sites from the item's first."""

    def __init__(
        self,
        examination: Examination,
        assessment: LabelAssessment,
        reach: Sequence[Sequence[Mention]],
    ) -> None:
        self._assessment, self._changed = assessment, examination.changed
        self._corpus, self._tenth = (
            examination.dataset.corpus,
            confidence_bins(assessment.consensus),
        )
        corpus, (outcome, given, expected) = self._corpus, assessment.comparison
        (item, self._who), items = examination.dataset.answered(), np.arange(len(corpus) + 1)
        self._first_answer, periods = np.searchsorted(item, items), examination.periods
        self._period = None if periods is None else periods.find(item, self._who)

        order = np.lexsort((given.type, given.end, given.start, given.answer))
        first = corpus.starts[corpus.item_of[given.start]]
        columns = (given.start - first, given.end - given.start, given.type, expected.type, outcome)
        self._marks = np.column_stack([each[order].astype(np.int32) for each in columns])
        self._first_mark = np.searchsorted(given.answer[order], np.arange(len(item) + 1))

        start, end, kind = assessment.chosen
        first = corpus.starts[corpus.item_of[start]]
        self._agreed = np.column_stack([start - first, end - start, kind])
        self._first_agreed = np.searchsorted(corpus.item_of[start], items)

        self._mentions: dict[int, list[int]] = defaultdict(list)
        self._ruled: dict[int, list[list[Any]]] = defaultdict(list)
        for phrase, dispute in enumerate(examination.disputes):
            for bounds in zip(dispute.start.tolist(), dispute.end.tolist(), strict=True):
                at, place = self._place(*bounds)
                self._mentions[at] += [phrase, *place]
        for phrase, mentions in enumerate(reach):
            for mention in mentions:
                at, place = self._place(mention.start, mention.end)
                replaced = [int(each - self._first_agreed[at]) for each in mention.replaced]
                self._ruled[at].append([phrase, *place, mention.labels, replaced])

    def least_bytes(self) -> int:
        """A quick lower bound on the size of all the rows."""
        texts = sum(len(text or "") for text in self._corpus.texts or ())
        return 40 * len(self._corpus) + 2 * self._corpus.n_sites + texts + 2 * len(self._who)

    def row(self, item: int) -> list[Any]:
        agreed = self._agreed[self._first_agreed[item] : self._first_agreed[item + 1]]
        return [
            *item_text(self._corpus, item),
            written(float(self._assessment.consensus.confidence[item]), "share"),
            int(self._tenth[item]),
            int(self._changed[item]),
            agreed.ravel().tolist(),
            self._answers(item),
            self._belief(item),
            self._mentions.get(item, []),
            # Where two rulings meet, the longer phrase holds.
            sorted(self._ruled.get(item, []), key=lambda each: (-each[2], each[1])),
        ]

    def _place(self, start: int, end: int) -> tuple[int, tuple[int, int]]:
        """A range's item, and its start and length there."""
        item = int(self._corpus.item_of[start])
        return item, (start - int(self._corpus.starts[item]), end - start)

    def _answers(self, item: int) -> list[list[Any]]:
        """The distinct answers, the commonest first: who gave each, when, and what it is."""
        groups: dict[tuple[bytes, tuple[int, ...]], list[Any]] = {}
        for answer in range(self._first_answer[item], self._first_answer[item + 1]):
            marks = self._marks[self._first_mark[answer] : self._first_mark[answer + 1]]
            unseen = self._assessment.unseen(answer)
            if (key := (marks.tobytes(), unseen)) not in groups:
                groups[key] = [[], marks.ravel().tolist(), [], unseen]
            groups[key][0].append(int(self._who[answer]))
            if self._period is not None:
                groups[key][2].append(int(self._period[answer]))
        ranked = sorted(groups.values(), key=lambda group: -len(group[0]))
        return [group if any(group[2:]) else group[:2] for group in ranked]

    def _belief(self, item: int) -> list[Any]:
        """A value on the scale and the ends of its interval, or labels with their probabilities."""
        belief = self._assessment.belief(item)
        if isinstance(belief, dict):
            return [written(each, "number") for each in (belief["value"], *belief["interval"])]
        return [(label, written(chance, "share")) for label, chance in belief]
