"""What the paths of files that name no annotator say about who wrote them, and when.

Only the names and which items each file covers choose a reading. The answers may stop the run.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from crowdtk.data.account import listed
from crowdtk.data.answer_table import GOLD_NAME, InputPart
from crowdtk.data.joined import JoinedAnswers
from crowdtk.errors import DataError, Source
from crowdtk.numeric.arrays import Ints, keyed

MIN_COPIED_SHARE = 0.9  # of an earlier export's answers that a later export repeats
MIN_REDONE_SHARE = 0.9

_CALENDAR = r"(week|wk|day|month|export|snapshot)[-_ ]?\d+"
_ROUND = r"(round|batch|wave|sprint|session|part)[-_ ]?\d+"  # which may also number people
_DATE = r"20\d\d[-_.]?(w\d\d?|[01]\d([-_.]?[0-3]\d([-_T ]?\d\d([-_.:]?\d\d){1,2})?)?)"
_TIME = re.compile(rf"(?<![a-z\d])({_CALENDAR}|{_ROUND}|{_DATE})(?![a-z\d])|\(\d+\)$", re.I)
_CALENDAR_TIME = re.compile(rf"(?<![a-z\d])({_CALENDAR}|{_DATE})(?![a-z\d])", re.I)

_NOBODY = (
    r"(export|label|annotation|answer|vote|result|output|prediction|data|all|admin|default|brat)s?"
)
_ROLE = r"(annotator|rater|coder|worker|judge|labell?er|reviewer|user|person|member|ann?|[a-z])?"
_GENERIC = re.compile(rf"{_ROLE}[-_ ]?\d+|{_ROLE}[-_ ][a-z]|[a-z]?|{_NOBODY}([-_@].*)?", re.I)
_IMPERSONAL = re.compile(rf"({_NOBODY})?", re.I)

Naming = dict[InputPart, str]


@dataclass(frozen=True, eq=False)
class Files:
    """Some files, each with its stretch of the rows."""

    joined: JoinedAnswers
    rows: Mapping[InputPart, slice]

    def by_file(self) -> Naming:
        return {part: part.stem for part in self.rows}

    def by_folder(self, level: int) -> Naming:
        """Level 1 is the folder that holds the file. A folder that is one input has its own."""
        return {part: (part.folders[:level] or [part.stem])[-1] for part in self.rows}

    def by_path(self, level: int) -> Naming:
        return {part: "/".join([*part.folders[:level][::-1], part.stem]) for part in self.rows}

    @cached_property
    def items(self) -> dict[InputPart, Ints]:
        return {part: np.unique(self.joined.item[rows]) for part, rows in self.rows.items()}

    def shared_items(self, names: Naming | None = None) -> int:
        """How often a file has an item that another file of the same name, or any other, has."""
        groups = [list(self.rows)] if names is None else recurring(names)
        together = (np.concatenate([self.items[part] for part in group]) for group in groups)
        return sum(len(each) - len(np.unique(each)) for each in together)

    def is_redone(self, group: list[InputPart]) -> bool:
        """Whether each of the files answers nearly all of the items that any of them does."""
        items = [self.items[part] for part in group]
        return min(map(len, items)) >= MIN_REDONE_SHARE * len(np.unique(np.concatenate(items)))

    def compared(self, one: InputPart, other: InputPart) -> tuple[int, int]:
        """How many of one file's answers are to what the other answers too, and how many differ."""
        (asked, said), (other_asked, other_said) = map(self._answers, (one, other))
        is_shared = np.isin(asked, other_asked)
        return int(is_shared.sum()), int((is_shared & ~np.isin(said, other_said)).sum())

    def _answers(self, part: InputPart) -> tuple[Ints, Ints]:
        joined, rows = self.joined, np.arange(self.rows[part].start, self.rows[part].stop)
        asked = keyed(joined.item[rows], joined.table.question[rows])
        return asked, joined.fingerprints(rows) + asked


def own_names(files: Files, mode: str, has_others: bool) -> Naming:
    """A name for each file's annotator. `has_others` says that other inputs name their own."""
    if mode == "file":
        return files.by_file()
    if mode == "path":
        depth = max(len(part.folders) for part in files.rows)
        paths = map(files.by_path, range(depth + 1))
        return next((each for each in paths if not recurring(each)), files.by_path(depth))
    if mode.startswith("folder:"):
        return files.by_folder(int(mode.removeprefix("folder:")))
    level = _personal_level(files)
    if mode == "folder":
        return files.by_folder(level)
    return _without_times(files, _by_layout(files, level), has_others)


def is_generic(name: str) -> bool:
    """Whether different people may well go by this name, as by `1`, `admin` or `rater_a`."""
    return bool(_GENERIC.fullmatch(name))


def are_times(names: set[str]) -> bool:
    """Whether the names differ only in a date or the number of a week or round."""
    rests = {_TIME.sub("", name).casefold() if _TIME.search(name) else None for name in names}
    return len(names) > 1 and len(rests) == 1 and None not in rests


def times_in(part: InputPart) -> list[str]:
    """The dates, weeks and rounds in its path."""
    return [found[0] for name in (part.stem, *part.folders) for found in _TIME.finditer(name)]


def natural_key(path: str) -> list[list[str | int]]:
    """Sorts `week2` before `week10`, and `ann.csv` before `ann (1).csv`."""
    pieces = (re.split(r"(\d{1,30})", each) for each in re.split(r"[/\\]|\.(?=\D)", path))
    return [[int(x) if at % 2 else x for at, x in enumerate(each)] for each in pieces]


def recurring(names: Naming) -> list[list[InputPart]]:
    """The files of each name that several have."""
    groups = defaultdict(list)
    for part, name in names.items():
        groups[name].append(part)
    return [group for group in groups.values() if len(group) > 1]


def whose(cause: str, readings: Mapping[str, str], source: Source) -> DataError:
    """The question of whose the files are. `readings` maps each --annotator-from to its meaning."""
    from crowdtk.reading.layout.asking import AmbiguousLayoutError

    offers = [(meaning, {"annotator_from": mode}) for mode, meaning in readings.items()]
    return AmbiguousLayoutError.among(cause, offers, source)


def _personal_level(files: Files) -> int:
    """The nearest level of folders that can stand for people.

    Folders that recur under each person, as in `ann/news/1.csv` and `bo/news/1.csv`, cannot: all
    the files that share items have the same path below it.
    """
    depth = max(len(part.folders) for part in files.rows)
    shared = files.shared_items() if depth > 1 and len(files.rows) > 1 else 0
    for level in range(1, depth):
        names, above = (set(files.by_folder(each).values()) for each in (level, level + 1))
        paths = files.by_path(level)
        if not recurring(paths) or _are_dates(above):
            return level
        if len(names) > 1 and not 0 < shared == files.shared_items(paths):
            return level
    return max(depth, 1)


def _by_layout(files: Files, level: int) -> Naming:
    """The file's name, unless it is the folder that stands for a person."""
    by_file, by_folder = files.by_file(), files.by_folder(level)
    stems, folders = set(by_file.values()), set(by_folder.values())
    if len(folders) < 2 and not all(map(GOLD_NAME.fullmatch, folders)):
        return by_file
    if are_times(folders) and _are_peoples_files(files, by_file, folders):
        return by_file
    is_folder_a_person = not files.shared_items(by_folder)
    if all(map(GOLD_NAME.fullmatch, folders)) and is_folder_a_person:
        return by_folder
    if are_times(stems) and len(folders) > 1 and _could_be_people(files, by_folder, stems):
        return by_folder
    is_folder_a_person &= not _holds_members(files)
    # Files that all have their own names may still be a few people's folders of documents.
    if is_folder_a_person and 1 < len(folders) < len(stems) and files.shared_items():
        return by_folder
    if not files.shared_items(by_file):
        return by_file
    if is_folder_a_person:
        if are_times(folders) and len(stems) > 1:
            _refuse_copies(files, recurring(by_file), "folder")
        return by_folder
    by_path = {part: f"{by_folder[part]}/{part.stem}" for part in files.rows}
    if files.shared_items(by_path):  # the same folder and file recur under one folder per week
        return min(by_file, by_folder, key=files.shared_items)
    return by_path if _are_namesakes(files, recurring(by_file)) else by_file


def _without_times(files: Files, names: Naming, has_others: bool) -> Naming:
    """The names, with those merged that differ only in a week, a round or a date."""
    bare = {part: _TIME.sub("", name).strip("-_. ") for part, name in names.items()}
    if len(set(bare.values())) + has_others < 2:
        return names
    merged, account = dict(names), files.joined.account
    for group in recurring(bare):
        name, given = bare[group[0]], dict.fromkeys(names[part] for part in group)
        if len(given) < 2 or _IMPERSONAL.fullmatch(name):
            continue
        # A model's releases are named by their dates, and each answers every item.
        if all(re.search(_DATE, each) for each in given) and files.is_redone(group):
            account.warn(
                f"{group[0].name}: {listed(given)} answer the same items, so they were kept "
                "apart; if they are one annotator, merge them with input.aliases"
            )
            continue
        merged.update(dict.fromkeys(group, name))
        account.warn(
            f"{group[0].name}: {listed(given)} were taken for one annotator, {name!r}, at "
            "different times; --annotator-from file keeps them apart"
        )
    return merged


def _are_dates(names: set[str]) -> bool:
    return are_times(names) and all(map(_CALENDAR_TIME.search, names))


def _could_be_people(files: Files, names: Naming, times: set[str]) -> bool:
    """People who never share an item are believed only if the other level is plainly a time."""
    return _are_dates(times) or files.shared_items(names) < files.shared_items()


def _are_peoples_files(files: Files, by_file: Naming, folders: set[str]) -> bool:
    """Whether the files in dated or numbered folders bear people's names."""
    if len(stems := set(by_file.values())) > 1:
        return _could_be_people(files, by_file, folders)
    is_weekly = all("week" in folder.lower() for folder in folders)
    return not _IMPERSONAL.fullmatch(min(stems)) and (
        is_weekly or not files.is_redone(list(by_file))
    )


def _are_namesakes(files: Files, groups: list[list[InputPart]]) -> bool:
    """Whether files of one name on the same items, in several teams' folders, are two people's."""
    if not all(is_generic(group[0].stem) for group in groups) or _holds_members(files):
        return False
    _refuse_copies(files, groups, "path")
    files.joined.account.warn(
        f"{listed(part.name for part in groups[0][:2])} answer the same items, so they were "
        "taken for two annotators; if they are one, use --annotator-from file"
    )
    return True


def _refuse_copies(files: Files, groups: Iterable[list[InputPart]], apart: str) -> None:
    """Stop if files that the paths give to different people say nearly the same."""
    pairs = [pair for group in groups for pair in pairwise(group)]
    shared, differing = np.sum([files.compared(*pair) for pair in pairs], axis=0)
    if shared and shared - differing >= MIN_COPIED_SHARE * shared:
        one, other = pairs[0]
        cause = f"{one.name} gives nearly the same answers, so this may be a later copy of it"
        readings = {"file": "they are one annotator's", apart: "they are two annotators'"}
        raise whose(cause, readings, Source(other.name))


def _holds_members(files: Files) -> bool:
    """Whether these are doccano's archives, in which each file bears a member's name."""
    archives = {p: p.folders[0] for p in files.rows if p.format == "doccano" and p.folders}
    return any(archives[group[0]].endswith(".zip") for group in recurring(archives))
