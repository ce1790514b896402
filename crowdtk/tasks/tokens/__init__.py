"""Tokens: one tag for each token. The tags may spell spans."""

from crowdtk.tasks.classes import CLASSES
from crowdtk.tasks.interface import Task
from crowdtk.tasks.interface.methods import BEST, EVERYTHING, Method

_SEMBLER = Method(
    "Sembler (Wu, Fan and Yu 2012): tags and spans, with their text.",
    f"{__name__}.sembler:fit",
    "sembler",
    EVERYTHING,
    True,
)

TOKENS = Task(
    "tokens",
    "a tag per token",
    methods={
        "auto": _SEMBLER._replace(about=BEST, fit=f"{__name__}.sembler:fit_thoroughly"),
        "sembler": _SEMBLER,
        **{name: CLASSES.methods[name] for name in ("mv", "ir", "rs")},
    },
    sections={
        "sembler": f"{__name__}.model.settings:SemblerSettings",
        "train": f"{__name__}.model.tagger:TaggerSettings",
    },
    section_aliases={"auto.sequences": "sembler"},
    is_sequence=True,
)
