"""F1 on answers that are sets of marks."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from crowdtk.metrics.figures import Estimate, Measure
from crowdtk.metrics.marks import MarkVotes
from crowdtk.metrics.reliability.checks import (
    MOST_LOG_ODDS,
    PRIOR_VOTES,
    Checked,
    clustered_share,
    group_totals,
)
from crowdtk.numeric.arrays import Bools, Floats, Ints, normalised, sums

F1 = Measure("f1", "F1", "share")
_LEAST_WEIGHT = 0.1  # so that even a poor annotator, as the only other one, decides


@dataclass(frozen=True, eq=False)
class MarkChecks:
    """Each yes or no to a mark, beside the consensus as it would be without that vote."""

    item: Ints  # [checked votes]
    annotator: Ints
    weight: Floats
    marked: Bools
    verdict: Bools

    @classmethod
    def of(
        cls, marks: MarkVotes, confidence: Floats, item_of: Ints, trusted: Bools, family: Ints
    ) -> "MarkChecks":
        """`confidence` is that of each mark of the consensus."""
        checked = Checked.of(marks.votes, family)
        votes = checked.votes
        believed = sums(marks.chosen, len(marks.candidates.start), confidence)[votes.site]
        verdict = _verdicts_without_own(checked, marks.is_chosen[votes.site], believed, trusted)
        item = item_of[marks.candidates.start[votes.site]]
        return cls(item, votes.annotator, checked.weight, votes.label == 1, verdict)

    def estimate(self, group: Ints, size: int) -> Estimate:
        """Exact F1, which follows from the share of the marks that both sides have."""
        hits, trials = self.marked & self.verdict, self.marked | self.verdict
        jaccard = clustered_share(self.weight * hits, self.weight * trials, self.item, group, size)
        return Estimate(*(2 * each / (1 + each) for each in jaccard))


def _verdicts_without_own(
    checked: Checked, chosen: Bools, confidence: Floats, trusted: Bools
) -> Bools:
    """[votes] Whether the consensus would have the candidate, had that vote not been cast.

    Only a verdict that the vote supported can change. It stands if the others bear it out, each
    weighing the log likelihood ratio of their answer. A mark also stands if someone else made it
    too, and the method, which may have read the text, would still believe it without this vote.
    """
    votes = checked.votes
    who, yes = votes.annotator, votes.label == 1
    table = sums((who * 2 + chosen) * 2 + yes, len(trusted) * 4, checked.weight).reshape(-1, 2, 2)
    chance = normalised(table + PRIOR_VOTES)  # [annotators, the consensus has it, marked]
    log_ratio = np.log(chance[:, [0, 1], [0, 1]] / chance[:, [1, 0], [0, 1]])
    weight = np.maximum(log_ratio[who, votes.label], _LEAST_WEIGHT)
    weight[trusted[who]] = MOST_LOG_ODDS
    support = np.where(yes == chosen, weight, -weight) * checked.share
    borne_out = checked.of_others(support).round(9) >= 0
    seconded = checked.of_others(yes.astype(np.float64)) > 0
    still_believed = chosen & seconded & (confidence > expit(weight))
    verdict: Bools = np.where((yes != chosen) | borne_out | still_believed, chosen, ~chosen)
    # A plain vote can drop a span that all who cover its type agree on.
    verdict |= group_totals(votes.site, 1.0 - yes) == 0
    return verdict
