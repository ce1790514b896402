"""Which versions are the same item, and which version speaks for it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import count

import numpy as np

from crowdtk.data.account import Account, listed
from crowdtk.data.answer_table import AnswerTable
from crowdtk.data.items import Items, ItemVersions
from crowdtk.data.table_columns import Numbering
from crowdtk.errors import DataError, counted
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.join.clashes import Clash, find_clashes, without_edits
from crowdtk.reading.join.contents import ItemContents, has_content
from crowdtk.reading.join.paths import are_times, natural_key
from crowdtk.reading.layout.asking import AmbiguousLayoutError
from crowdtk.text.alignment import reference_of


def joined_items(table: AnswerTable, mode: str, account: Account) -> Items:
    versions = table.versions
    alone = len(table.catalogue.parts) <= 1 or not has_content(versions).all()
    if mode != "text" and alone and _are_distinct(versions):
        each = np.arange(len(versions.ids), dtype=np.int32)
        return Items(versions.ids, versions.texts, each, each)
    if mode != "text" and not has_content(versions).any() and "" not in versions.ids:
        numbers = dict(zip(dict.fromkeys(versions.ids), count()))
        of_version = np.fromiter(map(numbers.__getitem__, versions.ids), np.int32)
        first = np.flatnonzero(np.diff(np.maximum.accumulate(of_version), prepend=-1))
        return Items(list(numbers), [None] * len(numbers), of_version, first)
    joiner = _Joiner(table, account)
    return joiner.items(joiner.keys(mode))


def _are_distinct(versions: ItemVersions) -> bool:
    """Whether every id is given and unique. Sorting hashes is faster than making a set."""
    if versions.are_distinct:
        return True
    hashes = np.fromiter(map(hash, versions.ids), np.int64, len(versions.ids))
    hashes.sort()
    return not ((hashes[1:] == hashes[:-1]).any() or (hashes == hash("")).any())


class _Joiner:
    def __init__(self, table: AnswerTable, account: Account) -> None:
        self.table, self.versions, self.account = table, table.versions, account
        self.catalogue = table.catalogue
        self.contents = ItemContents(table.versions)
        self.stated = self.contents.stated

    def keys(self, mode: str) -> Sequence[Hashable]:
        """For each version, something that is equal exactly for the same item."""
        ids = self.versions.ids
        if mode == "text":
            return self._by_text(merge_within_file=True)
        clashes = find_clashes(self.table, self.contents)
        if clashes := without_edits(clashes, self.contents, self.account, is_told=mode == "id"):
            doubtful = {ids[version] for version, _ in clashes}
            self._ask_if_few(clashes, doubtful, mode)
            self._explain(clashes, mode == "auto" and self._have_texts(doubtful))
            return self._by_text(merge_within_file=False)
        if mode == "auto" and self._texts_join_better() and self._have_texts(set()):
            if self.catalogue.has_ids:
                self.account.warn(
                    f"{listed(self.versions.places.files, 4)} share texts but not ids, "
                    "so items were joined on text"
                )
            return self._by_text(merge_within_file=False)
        if "" not in ids:
            is_matched = mode == "auto" and any(part.is_matched for part in self.catalogue.parts)
            return (
                _without_later_copies(self.table, self.contents.by_version) if is_matched else ids
            )
        contents = self.contents.by_version
        named = {contents[each]: ids[each] for each in reversed(self.stated) if ids[each]}
        return [
            ids[each] or named.get(contents.get(each, "")) or (contents.get(each, each),)
            for each in range(len(ids))
        ]

    def items(self, keys: Sequence[Hashable]) -> Items:
        numbers: dict[Hashable, int] = {}
        of_version = [numbers.setdefault(key, len(numbers)) for key in keys]
        ids = [""] * len(numbers)
        for version in reversed(range(len(keys))):
            ids[of_version[version]] = self.versions.ids[version] or ids[of_version[version]]
        stating = defaultdict(list)
        for version in self.stated:
            stating[of_version[version]].append(version)
        texts: list[str | None] = [None] * len(ids)
        token_version = np.unique(of_version, return_index=True)[1]
        votes = np.bincount(self.table.version, minlength=len(keys))
        for item, group in stating.items():
            texts[item], token_version[item] = self._spokesmen(group, votes)
        if not self.catalogue.has_ids:
            ids = [""] * len(ids)
        return Items(_unique(ids), texts, np.array(of_version, np.int32), token_version)

    def _spokesmen(self, group: list[int], votes: Ints) -> tuple[str | None, int]:
        """An item's most used text, and the version with its most used tokens."""
        if len(group) == 1:
            return self.versions.texts[group[0]], group[0]
        texts: Counter[str] = Counter()
        by_tokens, used = {}, []
        for version in group:
            if (text := self.versions.texts[version]) is not None:
                texts[text] += int(votes[version])
            if (tokens := self.contents.tokens(version)) is not None:
                by_tokens[tokens] = version
                used += [tokens] * max(int(votes[version]), 1)
        text = min(texts, key=lambda each: (-texts[each], len(each), each), default=None)
        return text, by_tokens[reference_of(used)] if used else group[0]

    def _have_texts(self, doubtful: set[str]) -> bool:
        """Whether each line that gives only an id can be given a text.

        A `doubtful` id names several. In a dated line, such as a reviewer's decision, it is the id
        under which the item was shown.
        """
        ids, dated = self.versions.ids, set(self.table.version[~np.isnan(self.table.time)].tolist())
        plain = {ids[version] for version in self.stated} - doubtful
        textless = set(range(len(ids))).difference(self.stated)
        return all(ids[version] in plain or (doubtful and version in dated) for version in textless)

    def _ask_if_few(self, clashes: list[Clash], doubtful: set[str], mode: str) -> None:
        """Where nearly all the ids agree between files, the few texts may have been edited."""
        ids, places, (first, second) = self.versions.ids, self.versions.places, clashes[0]
        recurring = sum(times > 1 for times in Counter(ids).values())
        if (
            mode == "auto"
            and places[first].file != places[second].file
            and 10 * len(doubtful) < recurring
        ):
            cause = f"the id {ids[second]!r} names another text at {places[first]}"
            offers = [
                ("one id is one item", {"join": "id"}),
                ("one text is one item", {"join": "text"}),
            ]
            raise AmbiguousLayoutError.among(cause, offers, places[second])

    def _explain(self, clashes: list[Clash], may_join_on_text: bool) -> None:
        ids, places, (first, second) = self.versions.ids, self.versions.places, clashes[0]
        is_one_file = places[first].file == places[second].file
        if not may_join_on_text or (is_one_file and self.table.part_of_version(first).is_native):
            cause = f"the id {ids[second]!r} names another text at {places[first]}"
            remedy = "give each text its own id, or match items with --join text"
            raise DataError(cause, remedy, places[second])
        if self.catalogue.has_ids:
            many = counted(len({ids[version] for version, _ in clashes}), "id names", "ids name")
            self.account.warn(
                f"{many} different texts (as {ids[second]!r} does at {places[first]} and "
                f"{places[second]}), so items were joined on their text"
            )

    def _texts_join_better(self) -> bool:
        parts, files = self.catalogue.parts, self.versions.part.tolist()
        sizes = Counter(files[version] for version in self.stated)
        if len(sizes) < 2 or all(part.is_matched or part.format == "text" for part in parts):
            return False
        # Our own formats, with ids and annotators stated, may well give two items one text.
        stated = (parts[at].is_native and at in self.catalogue.parts_with_ids for at in sizes)
        if all(stated) and "" not in self.catalogue.annotators:
            return False
        ids: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        for version, content in self.contents.by_version.items():
            ids[content][files[version]].add(self.versions.ids[version])
        shared = [
            list(by_file.values()) for text, by_file in ids.items() if text and len(by_file) > 1
        ]
        split = sum(not (set.intersection(*each) - {""}) for each in shared)
        return 2 * split > len(shared) and 2 * len(shared) >= len(self.stated) / len(sizes)

    def _by_text(self, merge_within_file: bool) -> list[Hashable]:
        """Unless they are to merge, a file's nth item with some text joins the others' nth."""
        ids, files = self.versions.ids, self.versions.places.file.tolist()
        copies: dict[tuple[int, str], Numbering] = defaultdict(Numbering)
        keys: dict[int, Hashable] = {}
        for version, content in self.contents.by_version.items():
            nth = 0 if merge_within_file else copies[files[version], content][ids[version]]
            keys[version] = content, nth
        # A line that gives only an id takes the text that its own file gives that id, or else
        # the item that has that id in the output.
        anywhere = {ids[version]: key for version, key in keys.items()}
        first_ids = {key: ids[version] for version, key in reversed(keys.items())}
        shown = list(dict.fromkeys(keys.values()))
        anywhere.update(zip(_unique([first_ids[key] for key in shown]), shown, strict=True))
        own = {(files[version], ids[version]): key for version, key in keys.items()}
        for version, (file, item) in enumerate(zip(files, ids, strict=True)):
            if version not in keys:
                if item not in anywhere:
                    cause = f"item {item!r} has no text to join on"
                    raise DataError(
                        cause, "add it, or use --join id", self.versions.places[version]
                    )
                keys[version] = own.get((file, item), anywhere[item])
        return [keys[version] for version in range(len(ids))]


def _unique(ids: list[str]) -> list[str]:
    """Items without an id get their position; a second item with some id gets `-2`, and so on."""
    taken = set(ids)
    if len(taken) == len(ids) and "" not in taken:
        return ids
    copies: Counter[str] = Counter()
    unique = []
    for position, given in enumerate(ids, 1):
        stem = name = given or str(position)
        while name in taken and (copies[stem] or not given):
            copies[stem] = max(copies[stem], 1) + 1
            name = f"{stem}-{copies[stem]}"
        copies[stem] = max(copies[stem], 1)
        taken.add(name)
        unique.append(name)
    return unique


def _without_later_copies(table: AnswerTable, texts: Mapping[int, str]) -> list[str]:
    """The ids, where a sentence of the document `week2` that repeats `week1` takes that id.

    Readers name the sentences of files without ids after their document, as `week1-7`. `texts`
    are those of the versions that state one.
    """
    ids = table.versions.ids
    matched = [at for at in texts if table.part_of_version(at).is_matched]
    weeks: dict[str, dict[str, str]] = defaultdict(dict)  # document: id: text
    for version in matched:
        weeks[ids[version].rpartition("-")[0]].setdefault(ids[version], texts[version])
    if not are_times(set(weeks)):
        return ids
    first_id: dict[tuple[str, int], str] = {}
    earlier = {}
    for week in sorted(weeks, key=natural_key):
        copies: dict[str, Numbering] = defaultdict(Numbering)
        keys = {name: (text, copies[text][name]) for name, text in weeks[week].items()}
        repeated = {name: first_id[key] for name, key in keys.items() if key in first_id}
        if 2 * len(repeated) > min(len(keys), len(first_id)):  # or else they recur by chance
            earlier.update(repeated)
        first_id = {key: name for name, key in keys.items()} | first_id
    return [earlier.get(each, each) for each in ids]
