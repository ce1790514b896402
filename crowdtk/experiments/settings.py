"""What `compare` runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from crowdtk.errors import UsageError
from crowdtk.settings import setting

CURVE_REPEATS = 3
RESAMPLES, MAX_RESAMPLES = 1000, 100_000


@dataclass(frozen=True)
class CompareSettings:
    """Which methods are compared, and on how much of the crowd's work."""

    methods: tuple[str, ...] = setting(
        (),
        "Methods, shipped configs or YAML files; the first is the baseline. "
        "If empty, every method that suits the task is compared, except rs.",
    )
    curve: bool = setting(False, "Draw a learning curve at evenly spaced numbers of answers.")
    answers: tuple[int, ...] = setting((), "Draw the curve at these numbers of answers.", least=0)
    per_item: tuple[int, ...] = setting(
        (), "Draw the curve at these limits on answers per item.", least=1
    )
    order: Literal["random", "even"] = setting(
        "random", "How answers are drawn: at random, or in rounds that give each item one more."
    )
    repeats: int | None = setting(
        None,
        "The number of runs at each point. If null, it is 3, or 1 where all the answers are used.",
        least=1,
        most=1000,
    )
    subsets: bool = setting(False, "Find the cheapest set of annotators at each level of quality.")
    costs: Mapping[str, float] = setting(
        {},
        "For subsets, the price of one answer by each annotator, whose name may have a *. Others "
        "cost 1.",
        least=0,
    )
    answered_only: bool = setting(
        False, "Score only the gold items that have an answer at each point."
    )
    resamples: int = setting(
        RESAMPLES,
        "The number of bootstrap resamples behind each interval.",
        least=1,
        most=MAX_RESAMPLES,
    )

    def __post_init__(self) -> None:
        if self.answers and self.per_item:
            raise UsageError("a curve runs over either answers or per_item", "give one of them")
        if self.subsets and (self.curve or self.answers or self.per_item or self.answered_only):
            raise UsageError("--subsets uses whole annotators, and draws no curve", "drop one")
        if self.subsets and len(self.methods) > 1:
            raise UsageError("--subsets tries one method on many sets", "give one --method")
