"""What a task declares about each of its methods, and the methods that several tasks share."""

from typing import NamedTuple

EVERYTHING = ("measurements", "encoder", "groups", "covers")


class Method(NamedTuple):
    """Where a method lives, and what it can use. The rest of the input is reported as unused."""

    about: str  # a sentence for --help
    fit: str  # as "module:function", which the task's part `fitting` calls
    section: str | None = None  # of the config, where it has settings
    uses: tuple[str, ...] = ()  # some of EVERYTHING
    is_calibrated: bool = False  # whether its confidences allow for shared errors


BEST = "Our best model for the task."
VOTE = Method(
    "Majority vote; the median rating, or the most central text.",
    "crowdtk.models.majority:fit",
    "mv",
    ("groups", "covers"),
)
RANDOM = Method(
    "Random selection: one annotator for each item.", "crowdtk.models.random_selection:fit", "rs"
)
