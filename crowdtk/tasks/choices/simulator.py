"""Simulated mistakes on choices."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdtk.data.evidence import Measurement
from crowdtk.numeric.arrays import Ints
from crowdtk.simulate.crowd import FAVOURITE_RATE, SimulatedCrowd
from crowdtk.simulate.dice import Dice
from crowdtk.simulate.imitation import Drawn, imitation
from crowdtk.simulate.measurements import TrueLabels
from crowdtk.simulate.votes import Ballots
from crowdtk.tasks.classes.simulator import LabelVoting
from crowdtk.tasks.interface.simulator import Simulator
from crowdtk.tasks.interface.training import QuestionModel


class ChoiceVoting(LabelVoting):
    """A true choice is kept with the annotator's expertise, and as many false ones are added."""

    def imitating(self, model: QuestionModel, drawn: Drawn) -> SimulatedCrowd:
        return imitation(model.profiles, drawn).crowd

    def votes(
        self, rows: Ints, sheet: Ballots, crowd: SimulatedCrowd, rng: np.random.Generator
    ) -> Sequence[Ints]:
        who, density = sheet.annotator, float(self.true.mean())
        shift = np.where(crowd.adversary[who], crowd.shift[who], 0)
        keep_false = 1 - (1 - crowd.expertise[who]) * density / max(1 - density, density)
        given = []
        for choice in range(len(self.true)):
            aim = self.true[(choice - shift) % len(self.true), rows]
            chance = np.where(aim, crowd.expertise[who], keep_false)
            right = Dice(sheet.site, self.settings, rng).attempt(sheet.hardness) < chance
            rate = np.where(crowd.favourite[who] == choice, FAVOURITE_RATE, 1 - FAVOURITE_RATE)
            blind = rng.random(len(who)) < rate
            given.append(np.where(crowd.spammer[who], blind, np.where(right, aim, 1 - aim)))
        return given

    def true_labels(self) -> TrueLabels:
        choice, vote = np.nonzero(self.true)
        return TrueLabels(self.truth.label_names, self.truth.evidence.votes.site[vote], choice)

    def measured(self, layer: int, told: Sequence[Measurement]) -> tuple[Measurement, ...]:
        own = (each for each in told if each.label == self.truth.label_names[layer])
        return tuple(replace(each, label="yes") for each in own)


SIMULATOR: Simulator = ChoiceVoting.of
