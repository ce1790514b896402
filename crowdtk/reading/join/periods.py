"""Weeks, rounds and dates in the names of files and folders."""

import re
from collections import defaultdict
from collections.abc import Mapping

from crowdtk.reading.join.columns import Names
from crowdtk.reading.join.ledger import Ledger

_PERIOD = r"(week|wk|day|month|round|batch|wave|sprint|session|part|export|snapshot)[-_ ]?\d+"
_DATE = r"20\d\d[-_.]?(w\d\d?|[01]\d([-_.]?[0-3]\d([-_T ]?\d\d([-_.:]?\d\d){1,2})?)?)"
_TIME = re.compile(rf"(?<![a-z\d])({_PERIOD}|{_DATE})(?![a-z\d])|\(\d+\)$", re.IGNORECASE)


def are_times(names: set[str]) -> bool:
    """Whether the names differ only in a date or the number of a week or round."""
    rests = {_TIME.sub("", name).casefold() if _TIME.search(name) else None for name in names}
    return len(names) > 1 and len(rests) == 1 and None not in rests


def without_time(name: str) -> str:
    return _TIME.sub("", name).strip("-_. ")


def has_date(name: str) -> bool:
    return bool(re.search(_DATE, name))


def natural_key(path: str) -> list[list[str | int]]:
    """Sorts `week2` before `week10`, and `ann.csv` before `ann (1).csv`."""
    pieces = (re.split(r"(\d{1,30})", each) for each in re.split(r"[/\\]|\.(?=\D)", path))
    return [[int(x) if at % 2 else x for at, x in enumerate(each)] for each in pieces]


def without_later_copies(ledger: Ledger, texts: Mapping[int, str]) -> list[str]:
    """The ids, where a sentence of the document `week2` that repeats `week1` takes that id.

    Readers name the sentences of files without ids after their document, as `week1-7`. `texts`
    are those of the versions that state one.
    """
    ids = ledger.versions.ids
    matched = [at for at in texts if ledger.part_of_version(at).is_matched]
    weeks: dict[str, dict[str, str]] = defaultdict(dict)  # document: id: text
    for version in matched:
        weeks[ids[version].rpartition("-")[0]].setdefault(ids[version], texts[version])
    if not are_times(set(weeks)):
        return ids
    first_id: dict[tuple[str, int], str] = {}
    earlier = {}
    for week in sorted(weeks, key=natural_key):
        copies: dict[str, Names] = defaultdict(Names)
        keys = {name: (text, copies[text][name]) for name, text in weeks[week].items()}
        repeated = {name: first_id[key] for name, key in keys.items() if key in first_id}
        if 2 * len(repeated) > min(len(keys), len(first_id)):  # or else they recur by chance
            earlier.update(repeated)
        first_id = {key: name for name, key in keys.items()} | first_id
    return [earlier.get(each, each) for each in ids]
