"""Labels that are one label although they are spelled differently."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from crowdtk.data.joined import JoinedAnswers
from crowdtk.numeric.arrays import Ints, distinct, keyed

# A spelling is a label of its own if, where somebody uses it, so many of the others on that item
# use it too and not a rival. By chance, the rarer of two spellings gets at most a half.
MIN_SPELLING_AGREEMENT = 2 / 3

# Joiners are left alone inside a word or an emoji, where they change its meaning.
_INVISIBLE = re.compile(
    "[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe0f\ufeff]"
    "|^[\u200c\u200d]|[\u200c\u200d]$"
)
_ZERO_PADDED = re.compile(r"[-+]?0\d")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def with_one_spelling(
    joined: JoinedAnswers, name_in: Callable[[str], str] = str, *, by_number: bool = False
) -> JoinedAnswers:
    """`joined` with a renaming for labels that differ in spacing, Unicode form or case.

    `name_in` gives the part of a label that is compared, such as a tag's type. With `by_number`,
    the spellings of one number are merged too. Labels that the settings name stay as they are.
    """
    spellings, settings = _Spellings(joined, name_in), joined.settings
    values = numbers([visible(name) for name in spellings.names]) if by_number else {}
    if len(values) < len(set(map(visible, spellings.names))):
        values = {}

    def form(name: str) -> Hashable:
        text = visible(name)
        is_number = text in values and not _ZERO_PADDED.match(text)  # `01` is a code
        return values[text] if is_number else _spaced(unicodedata.normalize("NFC", text))

    spellings.merge(form, spellings.are_codes)
    spellings.merge(loosely, spellings.are_cased_on_purpose)
    if not (rename := spellings.rename):
        return joined
    is_changed = np.array([*(name_in(label) in rename for label in joined.table.labels), False])
    rows = joined.table.row_of(np.flatnonzero(is_changed[joined.table.label]))
    other, usual = next(iter(rename.items()))
    joined.repair(f"labels read under their usual spelling, such as {other!r} as {usual!r}", rows)
    return replace(joined, settings=replace(settings, rename={**settings.rename, **rename}))


class _Spellings:
    """Merges the names in a question's labels, one kind of difference at a time."""

    def __init__(self, joined: JoinedAnswers, name_in: Callable[[str], str]) -> None:
        self.joined, settings = joined, joined.settings
        known = (*joined.question.labels, *settings.declared, *settings.rename.values())
        self.usual = set(map(name_in, known))
        self.of_label = [name_in(label) for label in joined.table.labels]
        measured = (each.label for each in joined.question.measured)
        every = {*self.of_label, *measured, *self.usual}
        self.names = sorted(every.difference(settings.rename) - {""})
        self.rename: dict[str, str] = {}

    def merge(self, key: Callable[[str], Hashable], are_apart: Callable[[list[str]], bool]) -> None:
        """Give the names that share a key one spelling: a known one, or else the most used."""
        groups = defaultdict(list)
        for name in (each for each in self.names if each not in self.rename):
            groups[key(name)].append(name)
        if not (rivals := [each for each in groups.values() if len(each) > 1]):
            return
        times: Counter[str] = Counter()
        counts = np.bincount(self.joined.table.label + 1, minlength=len(self.of_label) + 1)
        for name, count in zip(self.of_label, counts[1:].tolist(), strict=True):
            times[name] += count
        merged: dict[str, str] = {}
        for group in (each for each in rivals if not are_apart(each)):
            best = min(group, key=lambda x: (x not in self.usual, "," in x, len(x), -times[x]))
            merged |= {name: best for name in group if name != best and name not in self.usual}
        self.rename = {name: merged.get(new, new) for name, new in self.rename.items()} | merged
        self.of_label = [merged.get(name, name) for name in self.of_label]

    def are_codes(self, group: list[str]) -> bool:
        """Whether one annotator tells two numbers apart, as a codebook does `1.1` and `1.10`."""
        is_fraction = any(not each.is_integer() for each in numbers(group).values())
        if not is_fraction or len({visible(each).replace(",", ".") for each in group}) < 2:
            return False
        row, spelling = self._uses(group)
        return _has_two(self.joined.annotator[row], spelling)

    def are_cased_on_purpose(self, group: list[str]) -> bool:
        """Whether somebody uses two spellings in one file, and others agree on which goes where."""
        joined, known = self.joined, len(self.usual.intersection(group))
        if known or not joined.settings.are_typed:
            return not known
        row, spelling = self._uses(group)
        if not _has_two(keyed(joined.table.part[row], joined.annotator[row]), spelling):
            return False
        answer, once = np.unique(keyed(row, spelling), return_index=True)
        row, spelling, item = row[once], spelling[once], joined.item[row[once]]
        others = np.bincount(joined.item[np.unique(answer >> 32)])[item] - 1
        same = distinct(keyed(item, spelling))[1]
        agreeing = np.bincount(spelling, np.bincount(same)[same] - 1)
        compared = np.bincount(spelling, others)
        is_agreed = (compared > 0) & (agreeing >= MIN_SPELLING_AGREEMENT * compared)
        return int(is_agreed.sum()) > 1

    def _uses(self, group: Sequence[str]) -> tuple[Ints, Ints]:
        """The row of each use of those names, and which of them it is."""
        place = {name: at for at, name in enumerate(group)}
        table = self.joined.table
        spelling = np.array([*(place.get(name, -1) for name in self.of_label), -1])[table.label]
        positions = np.flatnonzero(spelling >= 0)
        return table.row_of(positions), spelling[positions]


def _has_two(user: Ints, spelling: Ints) -> bool:
    """Whether any user has several spellings."""
    user = np.unique(user, return_inverse=True)[1]
    return len(np.unique(keyed(user, spelling))) > int(user.max(initial=-1)) + 1


def lookalikes(names: Iterable[str]) -> list[str]:
    """The names that differ from another only in case, spacing, Unicode form or a final dot."""
    spellings = defaultdict(list)
    for name in sorted(names):
        spellings[loosely(name).removesuffix(".0").removesuffix(".")].append(name)
    return [name for group in spellings.values() if len(group) > 1 for name in group]


def loosely(name: str) -> str:
    """The name without the differences of case, spacing and Unicode form that people overlook."""
    plain = name if name.isascii() else unicodedata.normalize("NFKC", visible(name))
    return _spaced(plain.casefold())


def visible(name: str) -> str:
    """The name without the characters that take no room on a screen."""
    return name if name.isascii() else _INVISIBLE.sub("", name).strip() or name


def numbers(labels: Collection[str]) -> dict[str, float]:
    """The value of each label that is a number, with a decimal point or a decimal comma."""
    texts = {label: label.strip().replace("\N{MINUS SIGN}", "-") for label in labels}
    with_comma = [text for text in texts.values() if "," in text]
    comma = "" if all(map(_THOUSANDS.fullmatch, with_comma)) else "."
    texts = {label: text.replace(",", comma) for label, text in texts.items()}
    return {label: float(text) + 0.0 for label, text in texts.items() if _NUMBER.fullmatch(text)}


def spelled(value: float) -> str:
    """The shortest spelling of a number."""
    return repr(value).removesuffix(".0")


def _spaced(name: str) -> str:
    return " ".join(name.split())
