"""Who is so much worse than the others that they are probably not doing the task."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crowdtk.metrics.figures import Measure, with_interval, written

LEAST_CHECKED = 5  # answers; nobody is accused on fewer
SKILL_OF_CROWD = 0.5  # flagged when surely below this share of the crowd's lead over guessing

Profile = dict[str, Any]  # one annotator's object in the JSON


def is_judged(profile: Profile) -> bool:
    return profile["interval"] is not None and profile["checked"] >= LEAST_CHECKED


def surely_poor(
    people: Sequence[Profile], measure: Measure, guessing: Sequence[float]
) -> list[list[str]]:
    """For each annotator, a sentence if their whole interval lies far below the crowd's level.

    `guessing` is the reliability of giving their own mix of answers at random.
    """
    judged = [(at, each) for at, each in enumerate(people) if is_judged(each)]
    evidence: list[list[str]] = [[] for _ in people]
    if not judged:
        return evidence
    # The upper quartile stands for honest work even where half of the crowd are spammers.
    skills = [_skill(each["reliability"], guessing[at]) for at, each in judged]
    bar = SKILL_OF_CROWD * float(np.quantile(skills, 0.75))
    typical = float(np.median([each["reliability"] for _, each in judged]))
    for at, each in judged:
        at_best = each["interval"][1]
        if _skill(at_best, guessing[at]) < bar and at_best < typical and not each["trusted"]:
            evidence[at].append(_sentence(each, measure, guessing[at], typical))
    return evidence


def _skill(reliability: float, guessing: float) -> float:
    """0 for guessing and 1 for perfection; where guessing is perfect, so is everyone."""
    return (reliability - guessing) / (1 - guessing) if guessing < 1 else 1.0


def _sentence(profile: Profile, measure: Measure, guessing: float, typical: float) -> str:
    own = {"value": profile["reliability"], "interval": profile["interval"]}
    said = f"{measure.heading} {with_interval(own, measure.unit)}"
    by_luck, usual = (written(each, measure.unit) for each in (guessing, typical))
    if profile["interval"][1] < guessing:
        return f"{said} is worse than guessing ({by_luck}): are the labels swapped?"
    luck = f"guessing gives {by_luck} and " if guessing else ""
    return f"{said}, where {luck}the median annotator has {usual}."
