"""Rank correlations between the options' values and the gold's."""

import numpy as np

from crowdtk.metrics.pairing import PairedItems
from crowdtk.metrics.resampling import share
from crowdtk.numeric.arrays import Floats, mid_ranks
from crowdtk.tasks.comparisons import COMPARISONS
from crowdtk.tasks.comparisons.answer import OptionValue
from crowdtk.tasks.interface.scoring import Metric, Scoring, Tally


def _correlation(totals: Floats) -> Floats:
    count, x, y, xx, yy, xy = np.moveaxis(totals, -1, 0)
    spread = (count * xx - x**2).clip(min=0) * (count * yy - y**2).clip(min=0)
    return share(count * xy - x * y, np.sqrt(spread)).clip(-1, 1)


SPEARMAN = Metric("spearman", "Spearman's correlation", "coefficient", of=_correlation)
KENDALL = Metric("kendall", "Kendall's tau", "coefficient", True)


class RankCorrelations(Tally):
    kind, metric = COMPARISONS.name, SPEARMAN

    def __init__(self, pairs: PairedItems) -> None:
        ours, self.gold = (
            np.array([x.number if isinstance(x, OptionValue) else None for x in side], float)
            for side in pairs.values
        )
        known = ours[~np.isnan(ours)]
        self.ours = np.nan_to_num(ours, nan=float(np.median(known)) if len(known) else 0.0)

    def terms(self) -> Floats:
        x, y = (mid_ranks(each) - len(each) / 2 for each in (self.ours, self.gold))
        return np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y])

    def figures(self) -> dict[str, float]:
        from scipy.stats import kendalltau

        is_varied = np.ptp(self.ours) > 0 and np.ptp(self.gold) > 0
        tau = kendalltau(self.ours, self.gold).statistic if is_varied else 0.0
        return super().figures() | {KENDALL.name: float(tau)}


class ComparisonScoring(Scoring):
    main_metrics = (SPEARMAN,)
    metrics = (SPEARMAN, KENDALL)
    unanswered = "placed in the middle"

    def tally(self, pairs: PairedItems) -> RankCorrelations:
        return RankCorrelations(pairs)


SCORING = ComparisonScoring()
