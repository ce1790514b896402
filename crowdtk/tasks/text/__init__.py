"""Free text: a transcription, a translation or a short answer for each item."""

from crowdtk.tasks.interface import Task
from crowdtk.tasks.interface.methods import BEST, VOTE, Method

TEXT = Task(
    "text",
    "free text for the whole item",
    methods={
        "auto": Method(BEST, f"{__name__}.fitting:combined", uses=("groups",)),
        "mv": Method(VOTE.about, f"{__name__}.fitting:most_central", uses=("groups",)),
    },
)
