"""Simulated mistakes on tags: plain ones are classes, and the others spell spans."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from crowdtk.config import Config
from crowdtk.data.answers import Labelling
from crowdtk.data.dataset import Dataset
from crowdtk.data.labels import OUTSIDE
from crowdtk.numeric.arrays import Floats, Ints, normalised
from crowdtk.simulate.crowd import SimulatedCrowd, as_plain
from crowdtk.simulate.imitation import CROWD_PRIOR, Drawn, imitation
from crowdtk.simulate.measurements import TrueLabels
from crowdtk.simulate.votes import Ballots, Voting
from crowdtk.tasks.classes.simulator import LabelVoting
from crowdtk.tasks.interface.simulator import Simulator
from crowdtk.tasks.interface.training import QuestionModel
from crowdtk.tasks.tokens.span_errors import SPAN_ERRORS, SpanMistakes

_PROFILED = ("missed", "wrong_boundary", "wrong_type", "extra")


class SpanVoting(Voting):
    sections = ("simulate.errors",)
    errors: Floats | None = None  # [annotators, SPAN_ERRORS] each kind's share of the mistakes
    spurious: Floats  # [annotators] spans invented for each mistake

    def imitating(self, model: QuestionModel, drawn: Drawn) -> SimulatedCrowd:
        """Solve F1 = 2p / (2 + (1 - p)(extra - missed)) for the expertise p."""
        like = imitation(model.profiles, drawn)
        counts = np.array([[each["spans"][k] for k in _PROFILED] for each in like.profiles], float)
        counts += CROWD_PRIOR * normalised(counts.sum(axis=0) + 1)
        rates = counts / counts[:, :3].sum(axis=1, keepdims=True)
        missed, boundary, wrong_type, self.spurious = rates[like.chosen].T
        self.errors = np.column_stack([missed, boundary, np.zeros(len(missed)), wrong_type])
        f1, surplus = like.crowd.expertise, self.spurious - missed
        return replace(like.crowd, expertise=f1 * (2 + surplus) / (2 + f1 * surplus))

    def with_traits(self, crowd: SimulatedCrowd, rng: np.random.Generator) -> SimulatedCrowd:
        if self.errors is None:
            weights = np.array([getattr(self.settings.errors, kind) for kind in SPAN_ERRORS], float)
            self.errors = np.tile(normalised(weights), (len(crowd), 1))
            self.spurious = np.full(len(crowd), float(self.settings.errors.spurious))
        only = dict(zip(SPAN_ERRORS, np.eye(len(SPAN_ERRORS)), strict=True))
        self.errors[crowd.spammer] = only["ignore"]
        self.errors[crowd.adversary] = only["type" if self.n_labels > 1 else "boundary"]
        self.spurious = np.where(crowd.spammer, 1, self.spurious)
        is_honest = ~crowd.spammer & ~crowd.adversary
        return replace(crowd, expertise=crowd.expertise * is_honest)

    def votes(
        self, rows: Ints, sheet: Ballots, crowd: SimulatedCrowd, rng: np.random.Generator
    ) -> Sequence[Ints]:
        assert self.errors is not None
        habits = crowd, self.errors, self.spurious
        return [
            SpanMistakes(true, self.labels, sheet, *habits, self.settings, rng).given(depth == 0)
            for depth, true in enumerate(self.true[:, rows])
        ]

    def true_labels(self) -> TrueLabels:
        site, label = self.truth.evidence.votes.site, self.labels.type_of[self.true[0]] + 1
        return TrueLabels((OUTSIDE, *self.labels.types), site, label)

    def traits(self, crowd: SimulatedCrowd, at: int) -> dict[str, Any]:
        assert self.errors is not None
        shares = as_plain(np.append(self.errors[at], self.spurious[at]))
        return {"errors": dict(zip((*SPAN_ERRORS, "spurious"), shares, strict=True))}


def _voting(gold: Labelling, config: Config, read: Callable[[Labelling], Dataset]) -> Voting:
    plain = LabelVoting.of(gold, config, read)
    return SpanVoting(plain.truth, config) if plain.labels.has_spans else plain


SIMULATOR: Simulator = _voting
