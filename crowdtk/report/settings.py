"""The `report` section of a config."""

from dataclasses import dataclass

from crowdtk.settings import setting


@dataclass(frozen=True)
class ReportSettings:
    """What `report` shows."""

    queue: int = setting(
        1000, "The most items in the review queue. With 0, the page holds no item at all.", least=0
    )
    phrases: int = setting(20, "The most disputed phrases to list.", least=0)
    paired: int = setting(
        40, "Compare every pair among this many of the busiest annotators.", least=2, most=500
    )
    lead: tuple[str, ...] = setting(
        (),
        "The coefficients to lead with, named as in the JSON. Left empty, they suit the data.",
    )
    resamples: int = setting(
        400,
        "The number of bootstrap resamples behind each interval; 0 gives none.",
        least=0,
        most=10_000,
    )
    page_megabytes: float = setting(
        8.0, "The page leaves out annotators and items to stay within this size.", least=1
    )
