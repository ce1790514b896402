"""Agreement on spans: F1 between whole spans, and the usual coefficients on each token's type."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow

from crowdtk.data.evidence import Votes
from crowdtk.data.labels import LabelSet, Spans
from crowdtk.metrics.agreement.bootstrap import Bootstrap, by_label_and_overall
from crowdtk.metrics.agreement.measures import ALPHA, RAW_AGREEMENT
from crowdtk.metrics.agreement.nominal import Codings, ones
from crowdtk.metrics.agreement.pairs import Pairing, PairMeasure
from crowdtk.metrics.figures import Figure, Measure, Reference
from crowdtk.metrics.marks import AnswerSpans, MarkVotes, answer_of_votes, touching
from crowdtk.models.fit import Fit
from crowdtk.numeric.arrays import Floats, Ints, keyed
from crowdtk.tasks.classes.agreement.notes import why_alpha_is_low
from crowdtk.tasks.classes.agreement.sets import partial_note
from crowdtk.tasks.interface.agreement import Assessment, Editor, Quantities
from crowdtk.tasks.tokens.agreement.span_errors import SpanAssessment
from crowdtk.tasks.tokens.agreement.tags import TagCrowd

SPAN_F1 = Measure(
    "span_f1",
    "span F1",
    meaning="counts the spans of two annotators that match exactly, in boundaries and type",
    reference=Reference(
        "Hripcsak & Rothschild, 2005",
        "Hripcsak, G., & Rothschild, A. S. (2005). Agreement, the F-measure, and reliability in "
        "information retrieval. *Journal of the American Medical Informatics Association*, 12(3), "
        "296–298.",
    ),
)
OVERLAP_F1 = Measure(
    "overlap_f1",
    "overlap F1",
    meaning="also matches spans of one type that merely overlap, and uses each span once",
)
_PARTS = 5040  # of a span in a flow, which is in integers: a repeat has only a share of one


class SpanCrowd(TagCrowd):
    def assess(self, consensus: Any, fits: Sequence[Fit[Any]]) -> Assessment:
        return SpanAssessment(consensus, fits, self.editor())

    def quantities(self) -> Quantities:
        """How many spans of each type an answer has."""
        names, (answer, _, _, kind) = self.dataset.label_names, self.given
        measures = [Measure(name, f"{name} spans per answer".strip(), "number") for name in names]
        shape = (len(self.dataset.answered()[0]), len(names))
        return Quantities(measures, csr_array((np.ones(len(answer)), (answer, kind)), shape))

    def editor(self) -> Editor:
        labels, nested = self.dataset.evidence.labels, len(self.dataset.layers) > 1
        spelling, covering = _spelling(labels), labels.covering
        return Editor("span", self.given, True, spelling=spelling, covering=covering, nested=nested)

    @cached_property
    def given(self) -> AnswerSpans:
        dataset, votes = self.dataset, self.dataset.evidence.votes
        start, end, kind = dataset.evidence.labels.spans(votes.label, votes.opens(dataset.corpus))
        site = votes.site.astype(np.int64)
        return AnswerSpans(answer_of_votes(dataset)[start], site[start], site[end - 1] + 1, kind)

    def series(self, pairing: Pairing) -> dict[Measure, Floats]:
        return self.codings.among_all(pairing.bootstrap)

    def pair_measures(self) -> Mapping[Measure, PairMeasure]:
        codings = self._whole_spans.codings
        return {
            **super().pair_measures(),
            SPAN_F1: PairMeasure(codings, codings.f1, corrects_for_chance=False),
            OVERLAP_F1: PairMeasure(codings, self._whole_spans.overlap_f1, False),
        }

    def lead(self, overall: Mapping[Measure, Figure], pairing: Pairing) -> list[Measure]:
        """Spans have no countable negatives, so F1 leads, if any pair can be compared."""
        by_pairs = [SPAN_F1, OVERLAP_F1] * (overall[SPAN_F1]["value"] is not None)
        return [*by_pairs, ALPHA]

    def notes(self, overall: Mapping[Measure, Figure]) -> list[str]:
        names = [*(f"“{name}”" for name in self.dataset.label_names), "outside any span"]
        return [
            *why_alpha_is_low(overall[ALPHA], overall[RAW_AGREEMENT], self.codings.uses(), names),
            "Alpha, the kappas and raw agreement compare the type of each token.",
            *partial_note(self.dataset, ", except in F1"),
        ]

    def by_item(self) -> tuple[Measure, Floats] | None:
        return SPAN_F1, self._whole_spans.codings.by_item(len(self.dataset.corpus))

    @cached_property
    def _whole_spans(self) -> "_WholeSpans":
        marks = MarkVotes.of(self.dataset, self.given)
        votes, spans, yes = marks.votes, marks.candidates, np.flatnonzero(marks.votes.label)
        gave = ones(yes, spans.type[votes.site[yes]], (len(votes), len(self.dataset.label_names)))
        return _WholeSpans(spans, Codings.of(votes, gave, self.dataset.corpus.item_of[spans.start]))

    def _gave(self, layers: Sequence[Votes]) -> csr_array:
        """A token's label is its type, and a last column stands for O."""
        labels, outside = np.array([each.label for each in layers]), len(self.dataset.label_names)
        inside, bare = np.nonzero(labels), np.flatnonzero(~labels.any(axis=0))
        kinds = self.dataset.evidence.labels.type_of[labels[inside]], np.full(len(bare), outside)
        return ones(
            np.append(inside[1], bare), np.concatenate(kinds), (len(layers[0]), outside + 1)
        )


@dataclass(frozen=True, eq=False)
class _WholeSpans:
    """Each distinct span is a site, to which those who marked it gave its type."""

    spans: Spans
    codings: Codings

    def overlap_f1(self, mine: Ints, yours: Ints, bootstrap: Bootstrap) -> tuple[Ints, Floats]:
        """Exact matches come first, and then as many pairs of the other spans as overlap."""
        counts, site = self.codings.pair_counts(mine, yours, bootstrap), self.codings.site[mine]
        first, second = self._marked[mine], self._marked[yours]
        site_and_share = (self._left(site, each - first * second) for each in (first, second))
        matched, share = self._matched(*site_and_share)
        column = np.searchsorted(counts.labels, self.spans.type[matched])
        near = bootstrap.totals(self.codings.item[matched], column, len(counts.labels), share)
        total = counts.first + counts.second
        return counts.labels, by_label_and_overall(counts.observed - 2 * near, total)

    @cached_property
    def _marked(self) -> Floats:
        """[rows] The share of the annotator's answers that have the span."""
        marked: Floats = self.codings.gave.sum(axis=1)
        return marked

    @cached_property
    def _apart(self) -> Spans:
        """The spans, placed so that two of different types never overlap."""
        start, end, kind = self.spans
        return Spans(keyed(kind, start), keyed(kind, end), kind)

    def _left(self, site: Ints, share: Floats) -> tuple[Ints, Floats]:
        """The spans with some share unmatched, in the order of `_apart`."""
        left = np.flatnonzero(share > 0)
        left = left[np.argsort(self._apart.start[site[left]], kind="stable")]
        return site[left], share[left]

    def _matched(
        self, mine: tuple[Ints, Floats], yours: tuple[Ints, Floats]
    ) -> tuple[Ints, Floats]:
        """Some of my spans, and how much of each the largest matching pairs with one of yours."""
        (my_span, my_share), (your_span, your_share), apart = mine, yours, self._apart
        others = Spans(*(column[your_span] for column in apart))
        one, other = touching(apart.start[my_span], apart.end[my_span], others)
        if len(np.unique(one)) == len(np.unique(other)) == len(one):  # No span has a rival.
            return my_span[one], np.minimum(my_share[one], your_share[other])
        n, m = len(my_span), len(your_span)
        source, sink = n + m, n + m + 1
        tail = np.concatenate([np.full(n, source), one, n + np.arange(m)])
        head = np.concatenate([np.arange(n), n + other, np.full(m, sink)])
        capacity = (_PARTS * np.concatenate([my_share, np.ones(len(one)), your_share])).round()
        edges = capacity.astype(np.int32), (tail.astype(np.int32), head.astype(np.int32))
        flow = maximum_flow(csr_array(edges, (sink + 1, sink + 1)), source, sink).flow
        return my_span, flow[[source]].toarray()[0, :n] / _PARTS


def _spelling(labels: LabelSet) -> list[dict[str, str]]:
    """For each type, how the input's scheme spells each part of a span."""
    parts = ("first", "middle", "last", "outside", "only", "touching")
    size, kinds = len(parts), np.arange(len(labels.types))
    start, end = (np.add.outer(size * kinds, each).ravel() for each in ([0, 4, 5], [3, 5, 6]))
    encoded = labels.encode(Spans(start, end, np.repeat(kinds, 3)), size * len(kinds))
    tags = labels.spell(encoded, np.arange(len(encoded)) % size == 0)
    return [dict(zip(parts, tags[at : at + size], strict=True)) for at in size * kinds]
