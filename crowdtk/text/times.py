"""The times that exports record, as seconds. One that cannot be read is unknown."""

import math
import re
from datetime import UTC, datetime, timedelta, timezone

from crowdtk.data.answers import Revision

_ISO = re.compile(
    r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)"
    r"(?:[T ](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<zone>Z|UTC|[-+]\d\d:?(?:\d\d)?)?)?"
)
# Mechanical Turk: Thu Mar 14 10:00:00 PDT 2019
_JAVA = re.compile(
    r"\w{3} (?P<month>\w{3}) +(?P<day>\d\d?) (?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)"
    r" (?P<zone>UTC|GMT|PST|PDT) (?P<year>\d{4})"
)
_MONTH_FIRST = re.compile(
    r"(?P<month>\d\d?)/(?P<day>\d\d?)/(?P<year>\d{4})"
    r" (?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?"
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_ZONES = {"Z": "+00", "UTC": "+00", "GMT": "+00", "PST": "-08", "PDT": "-07"}
_FIRST_IN_MILLISECONDS = 1e11  # as seconds, this would be after the year 5000


def timestamp(value: object, month_first: bool = False) -> float | None:
    """Seconds since 1970. A time without a zone is UTC. `month_first` admits 3/14/2019 10:00."""
    if isinstance(value, str) and value[4:5] == "-":
        value = _parsed(value)
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
    if value is None or value == "":
        return None
    if (number := duration(value)) is not None:
        return number / 1000 if number >= _FIRST_IN_MILLISECONDS else number
    for pattern in (_ISO, _JAVA, _MONTH_FIRST) if month_first else (_ISO, _JAVA):
        if match := pattern.fullmatch(str(value).strip()):
            try:
                return _seconds(match.groupdict(""))
            except (ValueError, OverflowError):
                return None
    return None


def duration(value: object) -> float | None:
    """A number that is not negative, or a cell that holds one."""
    if isinstance(value, bool) or not isinstance(value, (float, str, int)):
        return None
    try:
        number = float(value.replace(",", ".") if isinstance(value, str) else value)
    except ValueError:
        return None
    return number if 0 <= number < math.inf else None


def between(start: float | None, end: float | None) -> float | None:
    return None if start is None or end is None or end < start else end - start


def _parsed(text: str) -> datetime | str:
    """This is quick, but Python 3.10's takes few of ISO's forms."""
    try:
        return datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        return text


def _seconds(parts: dict[str, str]) -> float:
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.index(parts["month"]) + 1
    zone = parts.get("zone") or "Z"
    zone = _ZONES.get(zone, zone).replace(":", "")
    offset = timedelta(hours=int(zone[:3]), minutes=int(zone[0] + (zone[3:] or "0")))
    day = datetime(int(parts["year"]), month, int(parts["day"]), tzinfo=timezone(offset))
    hour, minute, second = (float(parts[unit] or 0) for unit in ("hour", "minute", "second"))
    return day.timestamp() + 3600 * hour + 60 * minute + second


def shared_among(revision: Revision, tasks: int) -> Revision:
    """The time taken for a page, divided among its tasks."""
    return revision._replace(seconds=revision.seconds and revision.seconds / tasks)
