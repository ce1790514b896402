"""Classes: one label for each item."""

from crowdtk.tasks.interface import Task
from crowdtk.tasks.interface.methods import BEST, EVERYTHING, RANDOM, VOTE, Method

CLASSES = Task(
    "classes",
    "a label for the whole item",
    methods={
        "auto": Method(
            BEST, f"{__name__}.auto:fit", "auto.classes", EVERYTHING, is_calibrated=True
        ),
        "pan": Method(
            "PAN (Felt et al. 2018): classes, with word labels.",
            f"{__name__}.pan:fit",
            "pan",
            ("measurements",),
        ),
        "mv": VOTE,
        "ir": Method(
            "Item response, which is Bayesian Dawid-Skene.", f"{__name__}.item_response:fit", "ir"
        ),
        "rs": RANDOM,
    },
    sections={
        "auto": f"{__name__}.auto_settings:AutoSettings",
        "pan": f"{__name__}.pan:PanSettings",
        "mv": "crowdtk.models.majority:MajoritySettings",
        "ir": f"{__name__}.item_response:ItemResponseSettings",
        "rs": "crowdtk.models.random_selection:RandomSelectionSettings",
    },
)
