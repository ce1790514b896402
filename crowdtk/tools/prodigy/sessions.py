"""The annotator behind each session. A session is called `<dataset>-<name>`."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from crowdtk.data.account import Account, listed

OUR_DATASET = "crowdtk-"
_UNNAMED = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d$")


def annotators(
    items: Mapping[str, Collection[object]], account: Account
) -> dict[str, tuple[str, str]]:
    """The dataset and the annotator of each named session, given the items that it answered.

    Sessions with one name are one person, unless they answered the same item.
    """
    parts = _parted([session for session in items if not _UNNAMED.search(session)])
    by_name = defaultdict(list)
    for session, (_, name) in parts.items():
        by_name[name].append(session)
    for name, sessions in by_name.items():
        seen = [items[session] for session in sessions]
        if len(set().union(*seen)) < sum(map(len, seen)):
            parts |= {session: (parts[session][0], session) for session in sessions}
        elif len(sessions) > 1 and any("-" in parts[session][0] for session in sessions):
            account.warn(
                f"the sessions {listed(sessions)} were taken for one annotator, {name!r}; "
                "to keep them apart, add --annotator-column _session_id"
            )
    return parts


def _parted(sessions: list[str]) -> dict[str, tuple[str, str]]:
    """Both parts may hold hyphens. `news-bo` shows that `news-anne-marie` is in `news` too."""
    parts = {session: _at_last_hyphen(session) for session in sessions}
    names = defaultdict(set)
    for dataset, name in parts.values():
        names[dataset].add(name)
    for session, (dataset, name) in parts.items():
        shorter = (dataset[: hyphen.start()] for hyphen in re.finditer("-", dataset))
        known = [each for each in shorter if each in names]
        if known and len(names[dataset]) == 1 and name not in names[known[-1]]:
            parts[session] = known[-1], session[len(known[-1]) + 1 :]
    return parts


def _at_last_hyphen(session: str) -> tuple[str, str]:
    if session.startswith(OUR_DATASET):
        return "", session.removeprefix(OUR_DATASET) or session
    parts = session.split("-")
    at = -2 if parts[-1].isdigit() else -1  # annotator-1
    return "-".join(parts[:at]), "-".join(parts[at:]) or session
