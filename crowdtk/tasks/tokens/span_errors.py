"""Mistakes on spans, as in the Sembler paper, and wrong types and invented spans besides."""

from dataclasses import dataclass

import numpy as np

from crowdtk.data.labels import LabelSet, Spans
from crowdtk.numeric.arrays import Bools, Floats, Ints
from crowdtk.simulate.crowd import SimulatedCrowd
from crowdtk.simulate.dice import Dice
from crowdtk.simulate.settings import SimulateSettings
from crowdtk.simulate.votes import Ballots

SPAN_ERRORS = ("ignore", "boundary", "split", "type")
_IGNORE, _BOUNDARY, _SPLIT, _TYPE, _RIGHT = range(len(SPAN_ERRORS) + 1)
# How the start and end move: a token more before, more after, the first lost, the last lost; none.
_MOVES = np.array([[-1, 0], [0, 1], [1, 0], [0, -1], [0, 0]])


@dataclass(frozen=True, eq=False)
class SpanMistakes:
    """One batch of answers, laid end to end with the true label at each position."""

    true: Ints
    labels: LabelSet
    sheet: Ballots
    crowd: SimulatedCrowd
    errors: Floats  # [annotators, SPAN_ERRORS] each kind's share of the mistakes
    spurious: Floats  # [annotators] spans invented for each mistake
    settings: SimulateSettings
    rng: np.random.Generator

    def given(self, invent: bool) -> Ints:
        """The labels that the annotators give."""
        spans = start, end, kind = self.labels.spans(self.true, self.sheet.opens)
        dice = Dice(self.sheet.site[start], self.settings, self.rng)
        possible_moves = self._possible_moves(spans)
        fate = self._fates(spans, possible_moves, dice)
        move = self._moves(possible_moves, dice) * (fate == _BOUNDARY)[:, None]
        n_types = len(self.labels.types)
        kind = np.where(fate == _TYPE, (kind + 1 + dice.pick(n_types - 1)) % n_types, kind)
        moved = Spans(start + move[:, 0], end + move[:, 1], kind)
        cuts = (start + 1 + dice.pick(end - start - 1))[fate == _SPLIT]
        if self.labels.covering:
            return self._resegmented(spans, moved, fate == _IGNORE, cuts)
        start, end, kind = (column[fate != _IGNORE] for column in moved)
        start[1:] = np.maximum(start[1:], end[:-1])  # two spans may reach for the same token
        given = self.labels.encode(Spans(start, end, kind), len(self.true))
        given[cuts] -= 1
        if invent and len(spans.start) and self.spurious.any():
            given = given + self.labels.encode(self._invented(spans, given), len(given))
        return given

    def _possible_moves(self, spans: Spans) -> Bools:
        """[spans, 4] A span grows only over an unmarked token, and never shrinks to nothing."""
        start, end, _ = spans
        joined = np.append(~self.sheet.opens, False)
        before, after, long = joined[start], joined[end], end - start > 1
        if self.labels.covering:
            return np.column_stack([before, after, before & long, after & long])
        free = np.append(self.true == 0, False)
        return np.column_stack([before & free[start - 1], after & free[end], long, long])

    def _fates(self, spans: Spans, possible_moves: Bools, dice: Dice) -> Ints:
        """[spans] _RIGHT, or one of the errors that can happen to the span."""
        who = self.sheet.annotator[spans.start]
        possible = np.ones((len(who), len(SPAN_ERRORS)), bool)
        possible[:, _BOUNDARY] = possible_moves.any(axis=1)
        possible[:, _SPLIT] = spans.end - spans.start > 1
        possible[:, _TYPE] = len(self.labels.types) > 1
        fate = dice.weighted(self.errors[who] * possible)
        right = dice.attempt(self.sheet.hardness[spans.start]) < self.crowd.expertise[who]
        return np.where(right, _RIGHT, fate)

    def _moves(self, possible: Bools, dice: Dice) -> Ints:
        """[spans, 2] How each span's start and end would move."""
        if self.settings.errors.redraw or self.crowd.originals:
            return _MOVES[dice.weighted(possible.astype(np.float64))]
        move = dice.pick(possible.shape[1])
        return _MOVES.take(np.where(possible[np.arange(len(move)), move], move, -1), axis=0)

    def _resegmented(self, spans: Spans, moved: Spans, ignored: Bools, cuts: Ints) -> Ints:
        """Where every token lies in a span, a neighbour takes up what a span gives up."""
        start, end, _ = spans
        begins = np.zeros(len(self.true) + 1, bool)
        begins[start] = True
        begins[np.where(self.sheet.opens[start], end, start)[ignored]] = False
        old, new = np.append(start, end), np.append(moved.start, moved.end)
        begins[old[old != new]] = False
        begins[np.append(new[old != new], cuts)] = True
        first = np.flatnonzero(begins[:-1] | self.sheet.opens)
        kind = moved.type[np.searchsorted(start, first, side="right") - 1]
        pieces = Spans(first, np.append(first[1:], len(self.true)), kind)
        return self.labels.encode(pieces, len(self.true))

    def _invented(self, spans: Spans, given: Ints) -> Spans:
        """Spans on unmarked tokens, each with the type and length of some true span."""
        taken = (self.true > 0) | (given > 0)
        free = np.flatnonzero(~taken)
        per_span = self.spurious * (1 - self.crowd.expertise)
        chance = per_span[self.sheet.annotator[free]] * len(spans.start) / max(len(free), 1)
        dice = Dice(self.sheet.site[free], self.settings, self.rng)
        chosen = dice.roll() < chance
        start, model = free[chosen], dice.pick(len(spans.start))[chosen]
        blocked = np.append(taken | self.sheet.opens, True)
        blocked[start] = True
        barriers = np.flatnonzero(blocked)
        room = barriers[np.searchsorted(barriers, start, side="right")]
        end = np.minimum(start + (spans.end - spans.start)[model], room)
        return Spans(start, end, spans.type[model])
