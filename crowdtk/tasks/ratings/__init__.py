"""Ratings: one grade on a scale for each item."""

from crowdtk.tasks.interface import Task
from crowdtk.tasks.interface.methods import BEST, RANDOM, VOTE, Method

_METHODS = f"{__name__}.methods"

RATINGS = Task(
    "ratings",
    "a rating of the whole item",
    methods={
        "auto": Method(
            BEST, f"{_METHODS}:fit_weighted", None, ("encoder", "groups"), is_calibrated=True
        ),
        "mv": Method(VOTE.about, f"{_METHODS}:fit_average", "ratings", ("groups",)),
        "rs": Method(RANDOM.about, f"{_METHODS}:fit_random"),
    },
    sections={"ratings": f"{_METHODS}:RatingSettings"},
    advice="or read the grades as classes with --task classes",
)
