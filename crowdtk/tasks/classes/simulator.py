"""Simulated mistakes on classes, and on plain tags."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crowdtk.numeric.arrays import Floats, Ints, normalised
from crowdtk.simulate.crowd import SimulatedCrowd, as_plain, spammed
from crowdtk.simulate.dice import Dice
from crowdtk.simulate.imitation import CROWD_PRIOR, Drawn, Imitation, imitation
from crowdtk.simulate.votes import Ballots, Voting
from crowdtk.tasks.interface.simulator import Simulator
from crowdtk.tasks.interface.training import QuestionModel

MAX_CONFUSION_CELLS = 20_000_000  # beyond this, wrong labels are uniform


class LabelVoting(Voting):
    """Right with the annotator's expertise, and otherwise any other label."""

    confusion: Floats | None = None  # [annotators, true, given]; it replaces the expertise

    def imitating(self, model: QuestionModel, drawn: Drawn) -> SimulatedCrowd:
        like = imitation(model.profiles, drawn)
        if max(len(like.chosen), len(like.profiles)) * self.n_labels**2 <= MAX_CONFUSION_CELLS:
            self.confusion = self._confusions(like)[like.chosen]
        return like.crowd

    def votes(
        self, rows: Ints, sheet: Ballots, crowd: SimulatedCrowd, rng: np.random.Generator
    ) -> Sequence[Ints]:
        true, n_labels, settings = self.true[0, rows], self.n_labels, self.settings
        who, dice = sheet.annotator, Dice(sheet.site, settings, rng)
        aim = np.where(crowd.adversary[who], (true + crowd.shift[who]) % n_labels, true)
        favourite = crowd.favourite[who]
        if self.confusion is None:
            chance = crowd.expertise[who]
            wrong = (aim + 1 + dice.pick(n_labels - 1)) % n_labels
            if settings.bias:
                leans = (rng.random(len(who)) < settings.bias) & (favourite != aim)
                wrong = np.where(leans, favourite, wrong)
        else:
            chance = self.confusion[who, aim, aim]
            wrong = _drawn(self.confusion * (1 - np.eye(n_labels)), who * n_labels + aim, dice)
        given = np.where(dice.attempt(sheet.hardness) < chance, aim, wrong)
        return [spammed(given, n_labels, who, crowd, rng)]

    def traits(self, crowd: SimulatedCrowd, at: int) -> dict[str, Any]:
        labels = self.truth.label_names
        if crowd.adversary[at]:
            aimed = np.roll(np.array(labels, object), -crowd.shift[at])
            return {"aims_at": dict(zip(labels, aimed, strict=True))}
        if crowd.spammer[at] or (self.settings.bias and self.confusion is None):
            return {"favourite": labels[crowd.favourite[at]]}
        if self.confusion is None:
            return {}
        rows = (dict(zip(labels, row, strict=True)) for row in as_plain(self.confusion[at]))
        return {"confusion": dict(zip(labels, rows, strict=True))}

    def _confusions(self, like: Imitation) -> Floats:
        """[profiles, true, given] over the gold's labels."""
        ids = self.labels.ids
        counts = np.zeros((len(like.profiles), len(ids), len(ids)))
        for own, profile in zip(counts, like.profiles, strict=True):
            for cell in profile["confusion"]:
                if cell["consensus"] in ids and cell["given"] in ids:
                    own[ids[cell["consensus"]], ids[cell["given"]]] = cell["count"]
        pooled, diagonal = counts.sum(axis=0) + 1 / len(ids), np.eye(len(ids))
        wrong = normalised(counts + CROWD_PRIOR * normalised(pooled)) * (1 - diagonal)
        rate = wrong.sum(axis=2)
        overall, errs = (rate @ normalised(pooled.sum(axis=1)))[:, None], 1 - like.reliability
        scaled = np.divide(rate * errs[:, None], overall, out=rate, where=overall > 0)
        rate = np.minimum(scaled, 1)[:, :, None]
        confusion: Floats = rate * normalised(wrong) + (1 - rate) * diagonal
        return confusion


def _drawn(weights: Floats, row: Ints, dice: Dice) -> Ints:
    """A column from each given row of the weights, whose leading axes count as one."""
    width = weights.shape[-1]
    bounds = np.append(0, np.cumsum(weights))
    low, high = bounds[row * width], bounds[(row + 1) * width]
    cell = np.searchsorted(bounds, low + dice.roll() * (high - low), side="right") - 1
    column: Ints = np.minimum(cell - row * width, width - 1)
    return column


SIMULATOR: Simulator = LabelVoting.of
