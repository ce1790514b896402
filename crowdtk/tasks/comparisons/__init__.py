"""Comparisons: pairs, rankings and best-worst choices, which give each option a value."""

from crowdtk.tasks.interface import Task
from crowdtk.tasks.interface.methods import BEST, VOTE, Method

COMPARISONS = Task(
    "comparisons",
    "a comparison of options",
    methods={
        "auto": Method(BEST, f"{__name__}.methods:with_annotators", "rank", ("groups",)),
        "bt": Method(
            "Plain Bradley-Terry, for comparisons.", f"{__name__}.methods:bradley_terry", "rank"
        ),
        "mv": Method(VOTE.about, f"{__name__}.methods:win_rate", "rank"),
    },
    sections={"rank": f"{__name__}.settings:RankSettings"},
)
