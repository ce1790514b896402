"""Headers of several parts, as `rude_ann` holds a question and an annotator."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from crowdtk.reading.layout import names

Words = tuple[str, ...]
Template = tuple[Words, Words]  # the words before and after the part that varies

_LONGEST_PART = 8  # words
_MOST_PANELS = 40
_EDGES = " _.:-/()[]"
_OF_A_COUNT = names.COUNT | {"votes", "vote", "label", "labels", "is", "of"}


class ColumnGrid(NamedTuple):
    """Columns that cross some members with some templates, as `{}_topic` and `{}_tone` do.

    It has one family of columns for each template, and each family has two members or more.
    """

    members: tuple[str, ...]
    families: dict[Template, list[str]]

    @property
    def columns(self) -> list[str]:
        return [name for family in self.families.values() for name in family]

    @property
    def questions(self) -> tuple[str, ...]:
        """Each template without the words that all have, or that speak of the annotator."""
        templates = [(*before, *after) for before, after in self.families]
        common = set.intersection(*map(set, templates))
        common -= {word for each in templates if common.issuperset(each) for word in each}
        if all(each.isdecimal() for own in templates for each in set(own) - common):
            common = set()  # the questions are Q1 and Q2, and not 1 and 2
        common |= (names.PERSON | {"by"}).intersection(*templates)
        found = []
        for (before, after), (first, *_) in self.families.items():
            words = _words(first)
            varying = range(len(before), len(words) - len(after))
            cut = [at for at, word in enumerate(words) if at in varying or word in common]
            found.append(_without(first, cut).replace(",", "") or "label")
        return tuple(found)


def panels(columns: Sequence[str]) -> Iterator[ColumnGrid]:
    """Each way to read some of the headers as a member in a template, the largest first."""
    families: dict[Template, dict[str, str]] = defaultdict(dict)
    for name in columns:
        for template, member in _splits(name):
            families[template].setdefault(member, name)
    families = {template: own for template, own in families.items() if len(own) > 1}
    sizes: dict[tuple[str, ...], int] = defaultdict(int)
    for family in families.values():
        # `label` is the first of `label2` and `label3`, or of `label.1`, but not of `label1`.
        is_first = all(e.isdecimal() for e in family if e) and family.get("1", ".1").endswith(".1")
        for kept in (
            None if not is_first or "0" in family else _anything,
            names.is_numbered,
            names.is_someones,
        ):
            if len(members := tuple(sorted(filter(kept, family)))) > 1:
                sizes[members] += len(members)
    for members in sorted(sizes, key=sizes.__getitem__, reverse=True)[:_MOST_PANELS]:
        wanted, sides = set(members), defaultdict[object, dict[Template, list[str]]](dict)
        for template, family in families.items():
            if len(own := [name for member, name in family.items() if member in wanted]) > 1:
                sides[bool(template[0]), bool(template[1])][template] = own
        whole = ColumnGrid(
            members, {key: own for each in sides.values() for key, own in each.items()}
        )
        found = [whole, *(ColumnGrid(members, each) for each in sides.values() if len(sides) > 1)]
        yield from (each for each in found if len(set(each.columns)) == len(each.columns))


def _anything(_: str) -> bool:
    return True


def with_part(columns: Iterable[str], part: str) -> list[str]:
    return [name for name in columns if _places(name, part)]


def parted(columns: Sequence[str], questions: Sequence[str]) -> list[tuple[str | None, str]]:
    """The question in each header, and the rest of it. Without questions, the rest is all."""
    if not questions:
        return [(None, name) for name in _without_parent(columns)]
    by_words = {_words(each): each for each in questions}
    lengths = set(map(len, by_words))
    found: list[tuple[str | None, str]] = []
    for name in columns:
        words = _words(name)
        runs = (words[at : at + size] for size in lengths for at in range(len(words)))
        inside = [by_words[run] for run in runs if run in by_words]
        inside = inside or [by_words[each] for each in by_words if set(words).issuperset(each)]
        places = {each: _places(name, each) for each in inside}
        own = max(
            places, key=lambda e: (_stands_alone(name, places[e]), len(places[e])), default=""
        )
        # A header that recurs has its number after it, except for the first time.
        found.append((own if places.get(own) else None, _without(name, places.get(own, ())) or "1"))
    rests = _without_parent([rest for _, rest in found])
    return [(question, rest) for (question, _), rest in zip(found, rests, strict=True)]


def without_words(name: str, words: Collection[str]) -> str:
    places = [at for at, word in enumerate(_words(name)) if word in words]
    return _without(name, places) if places else name


def own_names(columns: Sequence[str]) -> tuple[str, ...]:
    """The shortest part of each nested field's path that tells them apart."""
    own = list(map(names.own_name, columns))
    if len(set(own)) < len(own) and len(set(own)) == 1:
        own = [names.own_name(name.rpartition(".")[0]) for name in columns]
    return tuple(each.strip() for each in (own if len(set(own)) == len(own) else columns))


def labels_in(columns: Sequence[str]) -> list[str]:
    """The label that each header counts or ticks, as `count_rude` does `rude`."""
    labels = list(columns)
    if len({name.rpartition(".")[2] for name in labels}) == 1 < len(labels):  # pos.workers
        labels = [name.rpartition(".")[0] for name in labels]
    for end in (0, -1):
        while labels and all(
            len(own := _words(each)) > 1 and own[end] in _OF_A_COUNT for each in labels
        ):
            labels = [_without_word(each, end) for each in labels]
    labels = _without_parent(labels)
    return labels if len(set(labels)) == len(labels) else list(columns)


@lru_cache(maxsize=1 << 16)
def _words(name: str) -> Words:
    return tuple(each[0].lower() for each in names.tokens(name))


def _splits(name: str) -> Iterator[tuple[Template, str]]:
    """The part that varies is at either end, or is a word or two in the middle."""
    words = _words(name)
    count, lengths = len(words), range(1, min(len(words), _LONGEST_PART + 1))
    spans = [(0, n) for n in lengths] + [(count - n, count) for n in lengths]
    if count <= _LONGEST_PART:
        spans += [(at, at + n) for n in (1, 2) for at in range(1, count - n)]
    # Only its number may be cut from a word such as `R1`.
    tokens = names.tokens(name)
    joined = {
        at
        for at in range(1, count)
        if words[at].isdecimal() and tokens[at - 1].end() == tokens[at].start()
    }
    for start, end in spans:
        if end in joined or (start in joined and end > start + 1):
            continue
        yield (words[:start], words[end:]), " ".join(words[start:end])
    yield (words, ()), ""


def _places(name: str, part: str) -> list[int]:
    """Where the part's words stand in the name: side by side if they can, and else in order."""
    words, wanted = _words(name), _words(part)
    starts = [at for at in range(len(words)) if words[at : at + len(wanted)] == wanted]
    if runs := [list(range(start, start + len(wanted))) for start in starts]:
        return max(runs, key=lambda run: _stands_alone(name, run))
    rest = enumerate(words)
    found = [next((at for at, each in rest if each == word), -1) for word in wanted]
    return [] if -1 in found else found


def _stands_alone(name: str, places: list[int]) -> bool:
    """Whether the words are side by side, and joined to no other, unlike the 1 of `coder1`."""
    if not places or places[-1] - places[0] != len(places) - 1:
        return False
    start = names.tokens(name)[places[0]].start()
    return not (name[start].isdecimal() and name[start - 1 : start].isalpha())


def _without(name: str, places: Collection[int]) -> str:
    tokens = names.tokens(name)
    for at in sorted(places, reverse=True):
        name = name[: tokens[at].start()] + name[tokens[at].end() :]
    return re.sub(r"([ _.:-])[ _.:-]+", r"\1", name).strip(_EDGES).lstrip("?! (")


def _without_word(name: str, end: int) -> str:
    """A sign stays with its number, as in `count_-1`."""
    token = names.tokens(name)[end]
    return name[token.end() :].lstrip(" _.:") if end == 0 else name[: token.start()].rstrip(" _.:")


def _without_parent(columns: Sequence[str]) -> list[str]:
    """Without the path that the fields of one object share."""
    paths = [name.split(".") for name in columns]
    while all(len(path) > 1 and path[0] == paths[0][0] for path in paths) and len(paths) > 1:
        paths = [path[1:] for path in paths]
    return [".".join(path).strip() for path in paths]
