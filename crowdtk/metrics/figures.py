"""Figures with their intervals, and the one way in which they are rounded and written.

A figure is rounded to the nearest digit, but never up to a perfect score and never down to a share
of nothing. So 100.0% means all, and 0.0% means none.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from crowdtk.numeric.arrays import Floats

DECIMALS = 4  # in JSON
MISSING = "-"

Figure = dict[str, Any]  # a `value` and its 95% `interval`, either of which may be None
Unit = Literal[
    "share",  # from 0 to 1, and written as a percentage
    "coefficient",  # at most 1, which is perfect
    "points",  # a difference between two shares
    "difference",  # any other signed amount
    "number",
    "count",
]
_FORMATS = {
    "share": ".1%",
    "coefficient": ".3f",
    "points": "+.1f",
    "difference": "+,.2f",
    "number": ",.3f",
    "count": ",.0f",
}


class Reference(NamedTuple):
    """A publication, as a text cites it and as a bibliography lists it."""

    cited: str
    listed: str


class Measure(NamedTuple):
    """What a figure measures."""

    name: str  # its field in JSON
    title: str  # as it stands in the middle of a sentence
    unit: Unit = "coefficient"
    meaning: str = ""  # what completes a sentence that begins with the title
    reference: Reference | None = None

    @property
    def heading(self) -> str:
        return self.title[:1].upper() + self.title[1:]


class Estimate(NamedTuple):
    """[groups] Values with their 95% intervals; NaN where nothing tells."""

    value: Floats
    low: Floats
    high: Floats

    def figures(self) -> list[Figure]:
        rows = rounded(np.array(self, np.float64)).T.tolist()
        has_value, has_interval = np.isfinite(self.value), np.isfinite(np.array(self)).all(axis=0)
        return [
            {"value": value if known else None, "interval": interval if bounded else None}
            for (value, *interval), known, bounded in zip(
                rows, has_value.tolist(), has_interval.tolist(), strict=True
            )
        ]


def rounded(values: Floats) -> Floats:
    """For JSON. Nothing below 1 becomes 1, unless only the arithmetic kept it from being so.

    A figure whose last digit would be 5 keeps two more, so that it can be rounded again rightly.
    """
    nearest = values.round(DECIMALS)
    with np.errstate(invalid="ignore"):
        is_tie = (nearest * 10**DECIMALS).round() % 10 == 5
    nearest = np.where(is_tie, values.round(DECIMALS + 2), nearest)
    is_short = (nearest == 1) & (values < 1 - 1e-7)
    return np.where(is_short, 1 - 10**-DECIMALS, nearest) + 0.0  # Adding 0 turns -0 into 0.


def to_json(value: float) -> float:
    return float(rounded(np.array(value, np.float64)))


def written(value: float | None, unit: Unit) -> str:
    if value is None:
        return MISSING
    if unit == "share" and 0 < value < 0.0005:
        return "<0.1%"
    if unit in ("share", "coefficient") and value < 1:
        value = min(value, 0.999)
    text = format(100 * value if unit == "points" else value, _FORMATS[unit])
    return text if text.strip("+-0.%") else text.lstrip("+-")  # Zero has no sign.


def written_interval(interval: Sequence[float] | None, unit: Unit) -> str:
    return " to ".join(written(end, unit) for end in interval or ())


def with_interval(figure: Mapping[str, Any], unit: Unit) -> str:
    """`99.8% (99.5% to 99.9%)`."""
    value, interval = written(figure["value"], unit), written_interval(figure["interval"], unit)
    return f"{value} ({interval})" if interval else value
