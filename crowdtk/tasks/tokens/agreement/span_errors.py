"""Each annotator's spans beside those of the consensus, and the spans that are disputed."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.labels import Spans
from crowdtk.metrics.disputes import Dispute, Phrases, Units, clash_rate, ranked_disputes
from crowdtk.metrics.figures import Figure
from crowdtk.metrics.roles import Roles
from crowdtk.metrics.suspects import Profile, surely_poor
from crowdtk.numeric.arrays import Floats, Ints, normalised, sums
from crowdtk.tasks.classes.agreement.sets import SetAssessment
from crowdtk.tasks.interface.agreement import Mention
from crowdtk.tasks.tokens.agreement.tags import ruled_mentions
from crowdtk.tasks.tokens.data import SequenceConsensus
from crowdtk.text.matching import WordSettings
from crowdtk.text.quoting import text_of

# Where the median annotator and the consensus share less, each knows a few spans, as rules do.
_LEAST_MET = 1 / 3
_SURELY_DUE = 10  # spans of a type, of which chance would not leave none


class SpanAssessment(SetAssessment):
    consensus: SequenceConsensus
    noun = "span"

    def spam_evidence(self, people: Sequence[Profile]) -> Sequence[Sequence[str]]:
        """Among rules, or beside partial annotators, only one who marks nothing is flagged."""
        evidence = surely_poor(people, self.measure, guessing=[0.0] * len(people))
        if not any(evidence):
            return evidence
        counts = [each["spans"] for each in people]
        met = [_near(each) / max(sum(each.values()), 1) for each in counts]
        is_partial = [each["covers"] is not None for each in people]
        among_rules = np.median(met) < _LEAST_MET or np.mean(is_partial) > 0.5
        for sentences, own, partial in zip(evidence, counts, is_partial, strict=True):
            is_excused = partial or (among_rules and _near(own) + own["extra"] > 0)
            sentences[:] = (
                [*sentences, _commonest_error(own)] if sentences and not is_excused else []
            )
        return evidence

    def disputes(self, most: int) -> Sequence[Dispute]:
        """A phrase is the text of a span that someone marked."""
        marks, n_types = self.mark_votes, len(self.dataset.label_names)
        spans, votes = marks.candidates, marks.votes
        opens = (np.diff(spans.start, prepend=-1) != 0) | (np.diff(spans.end, prepend=-1) != 0)
        place, size = np.cumsum(opens) - 1, int(opens.sum())
        voters = np.zeros(size)  # Annotators who cover only some types vote on fewer candidates.
        np.maximum.at(voters, place, sums(votes.site, len(opens), votes.weighted()).round())
        marked = sums(votes.site, len(opens), votes.weighted(votes.label == 1))
        unmarked = np.maximum(voters - sums(place, size, marked), 0)
        cells = np.append(place, np.arange(size)), np.append(spans.type, np.full(size, n_types))
        table = csr_array((np.append(marked, unmarked), cells), (size, n_types + 1))
        start, end, places = spans.start[opens], spans.end[opens], np.arange(size)
        bounds = zip(start.tolist(), end.tolist(), strict=True)
        phrases = Phrases.of(
            [text_of(self.dataset.corpus, *each) for each in bounds], places, places
        )
        return ranked_disputes(Units(start, end, table, voters, clash_rate(table)), phrases, most)

    def reach(self, phrases: Sequence[str], words: WordSettings) -> Sequence[Sequence[Mention]]:
        return ruled_mentions(self.dataset, self.chosen, phrases, words)

    def belief(self, item: int) -> Sequence[tuple[int, float]] | Figure:
        return ()

    def unseen(self, answer: int) -> tuple[int, ...]:
        corpus, first, last = self.dataset.corpus, *self._answer_starts[answer : answer + 2]
        seen = self.dataset.evidence.votes.site[first:last]
        start, end = corpus.starts[corpus.item_of[seen[0]] + np.arange(2)]
        if len(seen) == end - start:
            return ()
        return tuple(np.setdiff1d(np.arange(end - start), seen - start).tolist())

    def _roles(self) -> Roles:
        """Where no fit learned who covers what, a type that someone never marks is not theirs."""
        if any(each.coverage is not None for each in self.fitted):
            return super()._roles()
        given, shape = (
            self.editor.given,
            (len(self.dataset.annotators), len(self.dataset.label_names)),
        )
        cell = self.dataset.answered()[1][given.answer].astype(np.int64) * shape[1] + given.type
        marked = sums(cell, shape[0] * shape[1]).reshape(shape)
        expected = marked.sum(axis=1, keepdims=True) * normalised(marked.sum(axis=0))
        return Roles.of(self.dataset, self.fitted, [(marked > 0) | (expected < _SURELY_DUE)])

    @cached_property
    def _consensus_marks(self) -> tuple[Spans, Floats]:
        return self.consensus.spans()

    @cached_property
    def _answer_starts(self) -> Ints:
        return self.dataset.answer_starts()


def _near(counts: Mapping[str, int]) -> int:
    """The annotator's spans that overlap one of the consensus."""
    return counts["exact"] + counts["wrong_type"] + counts["wrong_boundary"]


def _commonest_error(counts: Mapping[str, int]) -> str:
    marked, due = _near(counts) + counts["extra"], _near(counts) + counts["missed"]
    sentences = {
        "missed": f"Misses {counts['missed']:,} of {due:,} spans.",
        "extra": f"{counts['extra']:,} of {marked:,} spans are where the consensus has none.",
        "wrong_type": f"{counts['wrong_type']:,} of {marked:,} spans have the wrong type.",
        "wrong_boundary": f"{counts['wrong_boundary']:,} of {marked:,} spans are cut wrongly.",
    }
    return sentences[max(sentences, key=counts.__getitem__)]
