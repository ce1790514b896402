"""The least that a task's part `agreement` may give, with a section of its own."""

from dataclasses import dataclass

import numpy as np

from crowdtk.metrics.agreement.bootstrap import coefficient
from crowdtk.metrics.figures import Estimate, Measure
from crowdtk.metrics.sections import Amount, HeatMap, IntervalPlot, Paragraph, Section, Shade
from crowdtk.tasks.interface.agreement import Assessment, Coefficients, Crowd

EVENNESS, LEAN = Measure("evenness", "evenness"), Measure("lean", "position lean", "difference")


@dataclass
class LeastCrowd(Crowd):
    """A task with one coefficient, no labels to map and no editor."""

    dataset: object

    def coefficients(self, pairing):
        item, annotator = self.dataset.answered()
        series = coefficient(
            pairing.bootstrap.total(item, annotator % 2), pairing.bootstrap.total(item)
        )
        return Coefficients({EVENNESS: pairing.bootstrap.figures(series, item)[0]}, [EVENNESS])

    def assess(self, consensus, fits):
        return LeastAssessment(consensus)


class LeastAssessment(Assessment):
    measure = Measure("skill", "skill")

    def __init__(self, consensus):
        self.consensus = consensus
        self.item, self.annotator = consensus.dataset.answered()

    @property
    def checks(self):
        return self

    def estimate(self, group, size):
        return Estimate(*np.full((size, 3), [0.7, 0.6, 0.8]).T)

    def traits(self):
        return {LEAN: self.estimate(None, len(self.consensus.dataset.annotators))}

    def sections(self):
        plot = IntervalPlot(
            "Strength", [("A", Amount(1.5, "number", (1, 2))), ("B", Amount(0, "number", (-1, 1)))]
        )
        wins = HeatMap(["A", "B"], ["A", "B"], {(0, 1): Shade(Amount(0.8, "share"), 0.8)})
        return [Section("Leaderboard", [Paragraph(["A leads."]), plot, wins])]
