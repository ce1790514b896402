"""What a status, time or duration says about an answer."""

import re
import warnings
from collections.abc import Sequence

import numpy as np

from crowdtk.numeric.arrays import Floats
from crowdtk.reading.sources.columns import plain
from crowdtk.text.times import duration, timestamp

REJECTED, APPROVED, SUBMITTED = "rejected", "approved", "submitted"

_STATUSES = {
    REJECTED: "rejected reject declined invalid notapproved unapproved disapproved denied spam "
    "refused notaccepted",
    APPROVED: "approved approve accepted accept valid verified confirmed",
    SUBMITTED: "submitted completed complete done finished pending awaitingreview ok labeled "
    "labelled annotated success succeeded",
    "withdrawn": "withdrawn deleted discarded retracted returned",
    "cancelled": "cancelled canceled skipped",
    "expired": "expired timedout",
    "draft": "draft",
}
_STATUS_OF = {word: status for status, words in _STATUSES.items() for word in words.split()}
_LOCAL = re.compile(
    r"(\d{1,4})[/.-](\d\d?)[/.-](\d{1,4})"
    r"(?:,? +(\d\d?):(\d\d)(:\d\d)?(?:\s*([ap])\.?m\.?)?)?(?: \w+(?:[-+][\d:]+)?)?",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"(?:(\d+):)?(\d\d?):(\d\d(?:\.\d+)?)")
FIRST_EPOCH = 1e8  # a smaller number is no time after 1973


def status_of(cell: str) -> str | None:
    """One of our statuses; None for a word that names none."""
    return _STATUS_OF.get(plain(cell))


def is_void(status: str | None) -> bool:
    """Whether the answer was taken back or never given, which is no rejection."""
    return status not in (None, REJECTED, APPROVED, SUBMITTED)


def times(cells: Sequence[str]) -> Floats:
    """Seconds since 1970; NaN where unknown, and throughout if day and month could be swapped."""
    if (parsed := _plain_iso(cells)) is not None:
        return parsed
    local = [_LOCAL.fullmatch(cell) if cell[4:5] != "-" else None for cell in cells]
    dates = {tuple(map(int, each.groups()[:3])) for each in local if each and len(each[1]) < 4}
    is_day_first = any(first > 12 for first, _, _ in dates) or any(
        each and "." in each[0][:6] for each in local
    )
    is_month_first = any(second > 12 for _, second, _ in dates)
    # While only one of the two numbers changes, either reading gives the same order.
    varying = [len({date[at] for date in dates}) > 1 for at in (0, 1)]
    if not is_day_first and not is_month_first:
        if all(varying):
            return np.full(len(cells), np.nan)
        is_day_first = varying[0]
    spelled = (_as_iso(m, is_day_first) if m else c for c, m in zip(cells, local, strict=True))
    found = np.array(list(map(timestamp, spelled)), float)
    return np.where(found >= FIRST_EPOCH, found, np.nan)


def durations(cells: Sequence[str]) -> Floats:
    """Numbers, or readings of a clock such as 1:05, as seconds."""

    def seconds(cell: str) -> float | None:
        if ":" in cell and (clock := _CLOCK.fullmatch(cell)):
            return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3])
        return duration(cell)

    return np.array(list(map(seconds, cells)), float)


def _plain_iso(cells: Sequence[str]) -> Floats | None:
    """numpy reads the commonest spelling many times faster."""
    if not all(cell[4:5] == "-" for cell in cells if cell):
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # it remarks on time zones, and applies them
            moments = np.array([cell.removesuffix("Z") for cell in cells], "datetime64[us]")
    except ValueError:
        return None
    return np.where(np.isnat(moments), np.nan, moments.astype(np.int64) / 1e6)


def _as_iso(found: re.Match[str], is_day_first: bool) -> str:
    first, second, third, hour, minute = (int(each or 0) for each in found.groups()[:5])
    if len(found[1]) == 4:
        year, month, day = first, second, third
    else:
        year = third + 2000 * (third < 100)
        month, day = (second, first) if is_day_first else (first, second)
    if found[7]:
        hour = hour % 12 + 12 * (found[7].lower() == "p")
    return f"{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}{found[6] or ''}"
