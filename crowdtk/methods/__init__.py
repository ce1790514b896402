"""The aggregation methods. Adding one takes a module and a row of METHODS.

A method's module holds a settings dataclass and
`fit(corpus, evidence, settings, rng) -> Fit`, which sees one layer and never any gold.
"""

from typing import NamedTuple


class Method(NamedTuple):
    """Where a method lives, and what it can use. The rest of the input is reported as unused."""

    module: str
    settings: str
    tasks: tuple[str, ...] = ("classes", "sequences")
    uses: tuple[str, ...] = ()  # of: measurements, encoder, groups, covers
    is_calibrated: bool = False  # whether its confidences allow for shared errors


_EVERYTHING = ("measurements", "encoder", "groups", "covers")

METHODS = {
    "auto": Method("crowdtk.methods.auto", "AutoSettings", uses=_EVERYTHING, is_calibrated=True),
    "sembler": Method(
        "crowdtk.tasks.tokens.sembler",
        "SemblerSettings",
        ("sequences",),
        _EVERYTHING,
        is_calibrated=True,
    ),
    "pan": Method("crowdtk.tasks.classes.pan", "PanSettings", ("classes",), ("measurements",)),
    "mv": Method("crowdtk.models.majority", "MajoritySettings", uses=("groups", "covers")),
    "ir": Method("crowdtk.tasks.classes.item_response", "ItemResponseSettings"),
    "rs": Method("crowdtk.models.random_selection", "RandomSelectionSettings"),
}
