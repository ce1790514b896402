"""Token features from templates.

A template names views of nearby words: `suffix3[0]`, `lower[-1]`, `shape[-1]|shape[0]`. Each
token has one attribute a template, such as `suffix3[0]=ing`, and the attribute `bias`.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import repeat
from typing import NamedTuple

import numpy as np

from crowdtk.data.corpus import Tokens
from crowdtk.errors import UsageError, suggest
from crowdtk.numeric.arrays import Bools, Ints, distinct, sums

_PAIRS = (("lower", "lower"), ("lower", "shape"), ("shape", "shape"))  # a neighbour's, the token's
DEFAULT_TEMPLATES = (
    *(f"lower[{offset}]" for offset in (-2, -1, 0, 1, 2)),
    *(f"shape[{offset}]" for offset in (-1, 0, 1)),
    *(f"prefix{length}[0]" for length in (1, 2, 3, 4)),
    *(f"suffix{length}[0]" for length in (1, 2, 3, 4)),
    "word[0]",
    "suffix3[-1]",
    "suffix3[1]",
    *(f"{view}[-1]|{own}[0]" for view, own in _PAIRS),
    *(f"{own}[0]|{view}[1]" for view, own in _PAIRS),
    "shape[-1]|shape[0]|shape[1]",
)
BIAS = "bias"
NO_FEATURE = -1  # the id of an attribute that is too rare to keep
EDGE = "<edge>"  # every view of a position outside the sentence

_ATOM = re.compile(r"([a-z]+)(\d{0,2})\[([+-]?\d{1,2})\]")
_REPEATS = re.compile(r"(.)(?=\1\1)", re.DOTALL)


class _ShapeTable(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        letter = "X" if character.isupper() else "x" if character.islower() else "w"
        self[code] = "d" if character.isdigit() else letter if character.isalpha() else character
        return self[code]


_SHAPES = _ShapeTable()


def shape(word: str) -> str:
    """Capitalisation and digits, with runs cut to two: `McDonald's` is `XxXxx'x`."""
    return _REPEATS.sub("", word.translate(_SHAPES))


VIEWS: dict[str, Callable[[str, int], str]] = {
    "word": lambda word, length: word,
    "lower": lambda word, length: word.lower(),
    "shape": lambda word, length: shape(word),
    "prefix": lambda word, length: word[:length].lower(),
    "suffix": lambda word, length: word[-length:].lower(),
}


class Atom(NamedTuple):
    view: str
    length: int
    offset: int


@cache
def parse_template(template: str) -> tuple[Atom, ...]:
    atoms = []
    for part in template.split("|"):
        found = _ATOM.fullmatch(part)
        if found is None or bool(int(found[2] or 0)) != (found[1] in ("prefix", "suffix")):
            remedy = "write it like lower[-1], suffix3[0] or shape[0]|shape[1]"
            raise UsageError(f"{template!r} is no feature template", remedy)
        if found[1] not in VIEWS:
            raise UsageError(f"unknown view in the template {template!r}", suggest(found[1], VIEWS))
        atoms.append(Atom(found[1], int(found[2] or 0), int(found[3])))
    return tuple(atoms)


def learn_features(
    tokens: Tokens, templates: Sequence[str], min_count: int = 1
) -> tuple[Ints, list[str]]:
    """The attributes that occur `min_count` times: [tokens, 1 + templates] ids, and their names."""
    templates = list(dict.fromkeys(templates))
    ids = np.empty((len(tokens.word), 1 + len(templates)), np.int32)
    attributes = [BIAS] if len(ids) >= min_count else []
    ids[:, 0] = 0 if attributes else NO_FEATURE
    views = _Views(tokens)
    for column, template in enumerate(templates, 1):
        values, value = views.of(parse_template(template), min_count)
        counts = sums(value, len(values) + 1)[:-1]
        # The commonest come first, so that their weights share the cache.
        frequent = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)]
        renumbered = np.full(len(values) + 1, NO_FEATURE, np.int32)
        renumbered[frequent] = len(attributes) + np.arange(len(frequent))
        ids[:, column] = renumbered[value]
        attributes.extend(f"{template}={values[index]}" for index in frequent.tolist())
    return ids, attributes


def own_word_columns(templates: Sequence[str]) -> Bools:
    """[1 + templates] Which columns of attributes follow from a token's own word."""
    parsed = map(parse_template, dict.fromkeys(templates))
    return np.array([True, *(not any(atom.offset for atom in atoms) for atoms in parsed)])


def word_at(tokens: Tokens, offset: int) -> Ints:
    """[tokens] The word at that offset; one past the last word outside the sentence."""
    word = np.roll(tokens.word, -offset)
    lengths = np.diff(tokens.starts)
    for distance in range(abs(offset)):
        outside = tokens.starts[1:] - 1 - distance if offset > 0 else tokens.starts[:-1] + distance
        word[outside[lengths > distance]] = len(tokens.words)
    return word


def compacted(tokens: Tokens) -> Tokens:
    """The same tokens with only the words that they use; a batch shares its corpus's words."""
    present, word = distinct(tokens.word)
    return Tokens([tokens.words[index] for index in present.tolist()], word, tokens.starts)


def attribute_names(words: Sequence[str], templates: Sequence[str]) -> list[list[str]]:
    """Each token's attributes in one sentence, as CRFsuite takes them."""

    def value(atom: Atom, position: int) -> str:
        at = position + atom.offset
        return VIEWS[atom.view](words[at], atom.length) if 0 <= at < len(words) else EDGE

    parsed = {template: parse_template(template) for template in templates}
    return [
        [BIAS]
        + [
            f"{template}={'|'.join(value(atom, position) for atom in atoms)}"
            for template, atoms in parsed.items()
        ]
        for position in range(len(words))
    ]


class _Views:
    """Evaluates templates once per distinct word, or per distinct combination of values."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = compacted(tokens)
        self.views: dict[tuple[str, int], tuple[list[str], Ints]] = {}

    def of(self, atoms: tuple[Atom, ...], min_count: int) -> tuple[list[str], Ints]:
        """A template's values, and each token's. One past the last stands for some rare ones."""
        views = [self._view(atom) for atom in atoms]
        names, group = views[0]
        if len(atoms) == 1:
            return names, group
        parts = [np.arange(len(names))]
        for values, value in views[1:]:
            keys, group = distinct(group.astype(np.int64) * len(values) + value)
            earlier, last = np.divmod(keys, len(values))
            parts = [*(part[earlier] for part in parts), last]
        # Words that hold the separator can spell one name in two ways, whose counts add up.
        kept = sums(group, len(parts[0])) >= min_count
        for (values, _), part in zip(views, parts, strict=True):
            kept |= np.array(["|" in each for each in values])[part]
        spelled = (
            map(values.__getitem__, part[kept].tolist())
            for (values, _), part in zip(views, parts, strict=True)
        )
        names, index = _numbered(map("|".join, zip(*spelled, strict=True)))
        value = np.full(len(kept), len(names))
        value[kept] = index
        return names, value[group]

    def _view(self, atom: Atom) -> tuple[list[str], Ints]:
        if (key := (atom.view, atom.length)) not in self.views:
            values = map(VIEWS[atom.view], self.tokens.words, repeat(atom.length))
            self.views[key] = _numbered([*values, EDGE])
        names, index = self.views[key]
        return names, index[word_at(self.tokens, atom.offset)]


def _numbered(values: Iterable[str]) -> tuple[list[str], Ints]:
    ids: dict[str, int] = {}
    index = np.array([ids.setdefault(value, len(ids)) for value in values], np.int32)
    return list(ids), index
