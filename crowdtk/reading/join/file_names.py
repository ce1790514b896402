"""What the paths of files that name no annotator say about who wrote them, and when."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from crowdtk.numeric.arrays import Ints
from crowdtk.reading.account import listed
from crowdtk.reading.join.fingerprints import fingerprints
from crowdtk.reading.join.ledger import GOLD_NAME, Part
from crowdtk.reading.join.periods import are_times, has_date, without_time
from crowdtk.reading.join.rows import Rows

MIN_COPIED_SHARE = 0.9  # of an earlier export's answers that a later export repeats
MIN_REDONE_SHARE = 0.9

_NOBODY = r"(export|label|annotation|answer|vote|result|output|prediction|data|all|admin|default)s?"
_ROLE = r"(annotator|rater|coder|worker|judge|labell?er|reviewer|user|person|member|ann?|[a-z])?"
_GENERIC = re.compile(
    rf"{_ROLE}[-_ ]?\d+|{_ROLE}[-_ ][a-z]|[a-z]?|{_NOBODY}([-_@].*)?", re.IGNORECASE
)
_IMPERSONAL = re.compile(rf"({_NOBODY})?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Work:
    """The answers in some files, each of which holds one stretch of the rows."""

    rows: Rows
    files: Mapping[Part, slice]

    def shared_items(self, names: Mapping[Part, str]) -> int:
        """How often a file has an item that another file of the same name has."""
        joined = (
            np.concatenate([np.unique(self.rows.item[self.files[part]]) for part in group])
            for group in _recurring(names)
        )
        return sum(len(each) - len(np.unique(each)) for each in joined)

    def could_be_people(self, names: Mapping[Part, str]) -> bool:
        """False if all the overlap and disagreement would lie between files of one name."""
        within = self.shared_items(names)
        return within < self.shared_items(dict.fromkeys(names, "")) or self.are_copies(
            _recurring(names)
        )

    def is_redone(self, group: list[Part]) -> bool:
        """Whether each of the files answers nearly all of the items that any of them does."""
        items = [np.unique(self.rows.item[self.files[part]]) for part in group]
        return min(map(len, items)) >= MIN_REDONE_SHARE * len(np.unique(np.concatenate(items)))

    def are_copies(self, groups: Iterable[list[Part]]) -> bool:
        """Whether each group's files say nearly the same about the items that they share."""
        shared = copied = 0
        for group in groups:
            for (items, said), (later_items, said_later) in pairwise(map(self._answers, group)):
                shared += int(np.isin(items, later_items).sum())
                copied += int(np.isin(said, said_later).sum())
        return copied >= MIN_COPIED_SHARE * shared

    def _answers(self, part: Part) -> tuple[Ints, Ints]:
        some = np.arange(self.files[part].start, self.files[part].stop)
        return self.rows.item[some], fingerprints(self.rows, some) + self.rows.item[some]


def own_names(work: Work, has_others: bool) -> dict[Part, str]:
    """A name for each file's annotator. `has_others` says that other inputs name their own."""
    by_file = {part: part.stem for part in work.files}
    by_folder = {part: part.folder or part.stem for part in work.files}
    if (mode := work.rows.settings.annotator_from) in ("file", "folder"):
        return by_file if mode == "file" else by_folder
    return _without_times(work, _by_layout(work, by_file, by_folder), has_others)


def is_generic(name: str) -> bool:
    """Whether different people may well go by this name, as by `1`, `admin` or `rater_a`."""
    return bool(_GENERIC.fullmatch(name))


def _by_layout(work: Work, by_file: dict[Part, str], by_folder: dict[Part, str]) -> dict[Part, str]:
    """The file's name, unless it is the folder that stands for a person."""
    stems, folders = set(by_file.values()), set(by_folder.values())
    if len(folders) < 2 and not all(map(GOLD_NAME.fullmatch, folders)):
        return by_file
    if are_times(folders) and _are_peoples_files(work, by_file):
        return by_file
    is_folder_a_person = not work.shared_items(by_folder)
    if all(map(GOLD_NAME.fullmatch, folders)) and is_folder_a_person:
        return by_folder
    if are_times(stems) and len(folders) > 1 and work.could_be_people(by_folder):
        return by_folder
    # Files that all have their own names may still be a few people's folders of documents.
    is_team = _holds_members(work)
    if is_folder_a_person and not is_team and 1 < len(folders) < len(stems):
        return by_folder if work.shared_items(dict.fromkeys(work.files, "")) else by_file
    if not work.shared_items(by_file):
        return by_file
    if is_folder_a_person and not is_team:
        return by_folder
    by_path = {part: f"{by_folder[part]}/{part.stem}" for part in work.files}
    if work.shared_items(by_path):  # the same folder and file recur under one folder per week
        return min(by_file, by_folder, key=work.shared_items)
    return by_file if _are_same_people(work, by_file) else by_path


def _without_times(work: Work, names: dict[Part, str], has_others: bool) -> dict[Part, str]:
    """The names, with those merged that differ only in a week, a round or a date."""
    bare = {part: without_time(name) for part, name in names.items()}
    if len(set(bare.values())) + has_others < 2:
        return names
    merged, account = dict(names), work.rows.account
    for group in _recurring(bare):
        name, given = bare[group[0]], dict.fromkeys(names[part] for part in group)
        if len(given) < 2 or _IMPERSONAL.fullmatch(name):
            continue
        # A model's releases are named by their dates, and each answers every item.
        if all(map(has_date, given)) and work.is_redone(group):
            account.warn(
                f"{listed(given)} answer the same items, so they were kept apart; "
                "if they are one annotator, merge them with input.aliases"
            )
            continue
        merged.update(dict.fromkeys(group, name))
        account.warn(
            f"{listed(given)} were taken for one annotator, {name!r}, at different times; "
            "--annotator-from file keeps them apart"
        )
    return merged


def _are_peoples_files(work: Work, by_file: dict[Part, str]) -> bool:
    """Whether the files in dated or numbered folders bear people's names."""
    if len(stems := set(by_file.values())) > 1:
        return work.could_be_people(by_file)
    is_weekly = all("week" in (part.folder or "").lower() for part in by_file)
    return not _IMPERSONAL.fullmatch(min(stems)) and (
        is_weekly or not work.is_redone(list(by_file))
    )


def _are_same_people(work: Work, by_file: dict[Part, str]) -> bool:
    """Whether files of one name on the same items, in several teams' folders, are one person's."""
    groups, account = _recurring(by_file), work.rows.account
    if work.are_copies(groups):
        return True
    files = listed(part.name for part in groups[0][:2])
    if all(is_generic(group[0].stem) for group in groups):
        account.warn(
            f"{files} differ on the same items, so they were taken for two annotators; "
            "if they are one, use --annotator-from file"
        )
        return False
    account.warn(
        f"{files} were taken for one annotator's, of which the later counts; "
        "if they are two people's, rename the files"
    )
    return True


def _holds_members(work: Work) -> bool:
    """Whether these are doccano's archives, in which each file bears a member's name."""
    archives = {part: part.folder or "" for part in work.files if part.format == "doccano"}
    return any(archives[group[0]].endswith(".zip") for group in _recurring(archives))


def _recurring(names: Mapping[Part, str]) -> list[list[Part]]:
    groups = defaultdict(list)
    for part, name in names.items():
        groups[name].append(part)
    return [group for group in groups.values() if len(group) > 1]
