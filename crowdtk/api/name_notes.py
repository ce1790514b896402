"""Notes on annotators' names in the settings that do less than they seem to."""

from collections import defaultdict
from collections.abc import Iterator

from crowdtk.config import Config, RunSettings
from crowdtk.data.account import Account, listed
from crowdtk.data.name_patterns import matching
from crowdtk.reading.settings import InputSettings


def replaced_names(filed: Config, final: Config) -> Iterator[str]:
    """A repeatable flag replaces the config's list, although it looks as if it added to it."""
    lists = {
        "--trust": (filed.run.trust, final.run.trust),
        "--group": (tuple(filed.run.groups), tuple(final.run.groups)),
        "--exclude": (filed.section(InputSettings).exclude, final.section(InputSettings).exclude),
    }
    for flag, (before, after) in lists.items():
        if lost := [name for name in before if name not in after]:
            yield f"{flag} replaces the config's list; repeat the flag to keep {listed(lost)}"


def silenced_experts(run: RunSettings, account: Account) -> Iterator[str]:
    for pattern in run.trust:
        if matching(pattern, account.named) and not matching(pattern, account.annotators):
            yield f"--trust {pattern!r} has no effect, as none of their answers count"


def odd_groups(run: RunSettings, account: Account) -> Iterator[str]:
    """A group of one shares mistakes with nobody, and an annotator can be in only one group."""
    groups_of = defaultdict(list)
    for group, patterns in run.groups.items():
        members = sorted({name for each in patterns for name in matching(each, account.annotators)})
        if len(members) == 1:
            yield f"the group {group!r} holds only {members[0]!r}, so it discounts nobody"
        for name in members:
            groups_of[name].append(group)
    for name, groups in groups_of.items():
        if groups[1:]:
            yield f"{name!r} is in the groups {listed(groups)}, and counts only in the last"
