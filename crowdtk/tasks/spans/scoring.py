"""Character spans are scored like the spans that tags spell, and the two can be compared."""

from collections.abc import Sequence

from crowdtk.metrics.pairing import PairedItems
from crowdtk.tasks.classes.outcomes import F1, Outcomes
from crowdtk.tasks.interface import Task
from crowdtk.tasks.interface.scoring import Scoring
from crowdtk.tasks.tokens import TOKENS
from crowdtk.tasks.tokens.scoring import TokenScoring, are_plain_tags, span_outcomes


class SpanScoring(TokenScoring):
    main_metrics = (F1,)
    accepts: Sequence[Task] = (TOKENS,)

    def tally(self, pairs: PairedItems) -> Outcomes:
        are_plain_tags(pairs, beside_spans=True)
        return span_outcomes(pairs)


SCORING: Scoring = SpanScoring()
