"""What a task declares about each of its methods, and the methods that several tasks share."""

from typing import NamedTuple

EVERYTHING = ("measurements", "encoder", "groups", "covers")


class Method(NamedTuple):
    """Where a method lives, and what it can use. The rest of the input is reported as unused."""

    about: str  # a few words for --help
    fit: str  # as "module:function", which the task's part `fitting` calls
    section: str | None = None  # of the config, where it has settings
    uses: tuple[str, ...] = ()  # some of EVERYTHING
    is_calibrated: bool = False  # whether its confidences allow for shared errors


BEST = "our best model for the task"
VOTE = Method("majority vote", "crowdtk.models.majority:fit", "mv", ("groups", "covers"))
RANDOM = Method("one annotator at random", "crowdtk.models.random_selection:fit", "rs")
