"""Items as the compact rows that scripts/item.js reads. Labels and annotators are indices."""

from typing import Any

import numpy as np

from crowdtk.data.consensus import DECIMALS
from crowdtk.data.corpus import Corpus
from crowdtk.metrics.marks import consensus_marks, has_spans
from crowdtk.numeric.arrays import keyed
from crowdtk.report.findings import Examination
from crowdtk.tasks import CHOICES

_PROBABILITIES = 5  # the highest of each item
_LEAST_PROBABILITY = 0.005  # which would be shown as 0%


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

    def __init__(self, examination: Examination) -> None:
        self._consensus, self._changed = examination.assessment.consensus, examination.changed
        dataset = self._consensus.dataset
        corpus, (outcome, given, expected) = dataset.corpus, examination.assessment.comparison
        items = np.arange(len(corpus) + 1)
        item, self._who = dataset.answered()
        self._first_answer, self._first_vote = np.searchsorted(item, items), dataset.answer_starts()
        periods = examination.periods
        self._period = None if periods is None else periods.find(item, self._who)

        answer = keyed(corpus.item_of[given.start], given.annotator)
        order = np.lexsort((given.type, given.end, given.start, answer))
        first = corpus.starts[corpus.item_of[given.start]]
        columns = (given.start - first, given.end - given.start, given.type, expected.type, outcome)
        self._marks = np.column_stack([each[order].astype(np.int32) for each in columns])
        bounds = np.searchsorted(answer[order], keyed(item, self._who))
        self._first_mark = np.append(bounds, len(order))

        start, end, kind = consensus_marks(self._consensus)[0]
        order = np.lexsort((kind, end, start))
        first = corpus.starts[corpus.item_of[start]]
        self._agreed = np.column_stack([start - first, end - start, kind])[order]
        self._first_agreed = np.searchsorted(corpus.item_of[start[order]], items)

    def least_bytes(self) -> int:
        """A quick lower bound on the size of all the rows."""
        corpus = self._consensus.dataset.corpus
        texts = sum(len(text or "") for text in corpus.texts or ())
        return 40 * len(corpus) + 2 * corpus.n_sites + texts + 2 * len(self._who)

    def row(self, item: int) -> list[Any]:
        agreed = self._agreed[self._first_agreed[item] : self._first_agreed[item + 1]]
        return [
            *item_text(self._consensus.dataset.corpus, item),
            round(float(self._consensus.confidence[item]), DECIMALS),
            int(self._changed[item]),
            agreed.ravel().tolist(),
            self._answers(item),
            self._belief(item),
        ]

    def _answers(self, item: int) -> list[list[Any]]:
        """The distinct answers, the commonest first: who gave each, when, and what it is."""
        groups: dict[tuple[bytes, tuple[int, ...]], list[Any]] = {}
        for answer in range(self._first_answer[item], self._first_answer[item + 1]):
            marks = self._marks[self._first_mark[answer] : self._first_mark[answer + 1]]
            unseen = self._unseen(item, answer)
            if (key := (marks.tobytes(), unseen)) not in groups:
                groups[key] = [[], marks.ravel().tolist(), [], unseen]
            groups[key][0].append(int(self._who[answer]))
            if self._period is not None:
                groups[key][2].append(int(self._period[answer]))
        ranked = sorted(groups.values(), key=lambda group: -len(group[0]))
        return [group if any(group[2:]) else group[:2] for group in ranked]

    def _unseen(self, item: int, answer: int) -> tuple[int, ...]:
        dataset = self._consensus.dataset
        if not has_spans(dataset):
            return ()
        start, end = dataset.corpus.starts[item : item + 2]
        seen = dataset.layers[0].votes.site[self._first_vote[answer] : self._first_vote[answer + 1]]
        if len(seen) == end - start:
            return ()
        return tuple(np.setdiff1d(np.arange(end - start), seen - start).tolist())

    def _belief(self, item: int) -> list[Any]:
        """A rating's value and interval, or the likeliest labels with their probabilities."""
        task, posteriors = self._consensus.dataset.task, self._consensus.posteriors
        first = posteriors[0]
        if task.is_sequence or not any(each.known[item] for each in posteriors):
            return []
        if first.value is not None and first.interval is not None:
            return [float(f"{each:.4g}") for each in (first.value[item], *first.interval[item])]
        shares = first.marginals[item]
        if task is CHOICES:
            shares = np.array([each.marginals[item, 1] for each in posteriors])
        likeliest = np.argsort(-shares, kind="stable")[:_PROBABILITIES].tolist()
        return [
            [at, round(float(shares[at]), 3)]
            for at in likeliest
            if shares[at] >= _LEAST_PROBABILITY
        ]
