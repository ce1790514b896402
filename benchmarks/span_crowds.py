"""Seeded, simulated span projects of many kinds, on invented text.

A text holds names, and decoys that look like names. Each phrase has a difficulty, which all
annotators feel, so that their mistakes go together as real ones do.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr

Records = list[dict[str, Any]]

_PHRASES, _FILLERS = 400, 600  # in the vocabulary
_DECOYS = 0.3  # of the phrases


@dataclass(frozen=True)
class Annotator:
    finds: float = 0.85  # of the names that they cover
    fooled: float = 0.15  # of the decoys
    strays: float = 0.002  # marks on each other token
    slips: float = 0.06  # of their marks get a wrong end, and as many a wrong type
    shared: float = 0.3  # the part of their luck that is the phrase's difficulty
    consistent: bool = False  # whether they treat a phrase alike each time, as a program does
    only: int | None = None  # the one type that they mark


class Mention(NamedTuple):
    phrase: int
    start: int
    end: int


SPAMMER = Annotator(finds=0.05, fooled=0.05, strays=0.08, shared=0)
Team = Callable[[np.random.Generator, int], list[Annotator]]  # given the number of types


def _people(rng: np.random.Generator, size: int, least: float, most: float) -> list[Annotator]:
    finds, fooled = rng.uniform(least, most, size), rng.uniform(0.03, 0.3, size)
    return [Annotator(*each) for each in zip(finds, fooled, strict=True)]


def _rules(rng: np.random.Generator, n_types: int) -> list[Annotator]:
    rule = Annotator(fooled=0.03, strays=0, slips=0.02, shared=0.1, consistent=True)
    kinds = np.arange(rng.integers(2, 5) * n_types) % n_types
    return [replace(rule, finds=rng.uniform(0.1, 0.6), only=kind) for kind in kinds]


def _systems(rng: np.random.Generator, n_types: int) -> list[Annotator]:
    people = _people(rng, rng.integers(3, 9), 0.45, 0.85)
    return [replace(each, shared=0.6, slips=0.1, consistent=True) for each in people]


# Each kind of project: its annotators, and how many of them answer an item, if not all.
PROJECTS: dict[str, tuple[Team, int | None]] = {
    "a pair": (lambda rng, _: _people(rng, 2, 0.7, 0.97), None),
    "a careful team": (lambda rng, _: _people(rng, rng.integers(3, 6), 0.85, 0.97), None),
    "a team, two to an item": (lambda rng, _: _people(rng, 5, 0.6, 0.95), 2),
    "a crowd": (lambda rng, _: _people(rng, 25, 0.3, 0.95), 5),
    "a crowd with spammers": (lambda rng, _: _people(rng, 14, 0.6, 0.95) + [SPAMMER] * 6, 5),
    "random markers": (
        lambda rng, _: _people(rng, 3, 0.85, 0.97) + [SPAMMER] * rng.integers(1, 4),
        None,
    ),
    "one eager marker": (
        lambda rng, _: [*_people(rng, 2, 0.8, 0.95), Annotator(0.95, 0.8, 0.05)],
        None,
    ),
    "a lazy majority": (
        lambda rng, _: _people(rng, 2, 0.85, 0.95) + _people(rng, 3, 0.1, 0.4),
        None,
    ),
    "one type each": (
        lambda rng, n: [
            replace(each, only=at % n) for at, each in enumerate(_people(rng, 2 * n, 0.75, 0.95))
        ],
        None,
    ),
    "systems": (_systems, None),
    "rules": (_rules, None),
    "rules and a tagger": (lambda rng, n: _rules(rng, n) + _systems(rng, n)[:1], None),
}


def project(kind: str, seed: int, n_items: int | None = None) -> tuple[Records, Records]:
    """The answers and the gold. The seed also draws the types, the spans' length and the size."""
    rng = np.random.default_rng([seed, list(PROJECTS).index(kind)])
    n_types, longest = int(rng.choice([1, 2, 4, 6])), int(rng.choice([2, 3, 8]))
    n_items = n_items or int(rng.choice([20, 80, 300]))
    make_team, per_item = PROJECTS[kind]
    team, language = make_team(rng, n_types), _Language(rng, n_types, longest)
    habits = rng.normal(size=(len(team), 3, _PHRASES))
    answers, gold = [], []
    for item in range(n_items):
        tokens, mentions = language.sentence(rng)
        record = {"item": f"s{item}", "tokens": tokens}
        true = [(start, end, language.type[at]) for at, start, end in mentions if language.name[at]]
        gold.append(record | {"labels": _tags(len(tokens), true)})
        for who in rng.permutation(len(team))[:per_item]:
            luck = habits[who] if team[who].consistent else rng.normal(size=habits[who].shape)
            marks = list(_marks(team[who], luck, language, mentions, len(tokens), rng))
            answers.append(record | {"annotator": f"a{who}", "labels": _tags(len(tokens), marks)})
    return answers, gold


class _Language:
    """Phrases and fillers of Zipfian frequency. Half of the names follow a cue to their type."""

    def __init__(self, rng: np.random.Generator, n_types: int, longest: int) -> None:
        self.n_types, self.name = n_types, rng.random(_PHRASES) > _DECOYS
        self.type = rng.choice(n_types, _PHRASES, p=_zipf(n_types, 1))
        self.difficulty = rng.normal(size=_PHRASES)
        stem = "N" if longest < 4 else "w"  # long spans are made of ordinary words
        self.words = [
            [f"{stem}{word}" for word in rng.integers(_FILLERS, size=rng.integers(longest) + 1)]
            for _ in range(_PHRASES)
        ]

    def sentence(self, rng: np.random.Generator) -> tuple[list[str], list[Mention]]:
        tokens, mentions = self._fillers(rng), []
        for at in rng.choice(_PHRASES, rng.poisson(2), p=_zipf(_PHRASES, 30)):
            if self.name[at] and rng.random() < 0.5:
                tokens.append(f"cue{self.type[at]}")
            mentions.append(Mention(at, len(tokens), len(tokens) + len(self.words[at])))
            tokens += self.words[at] + self._fillers(rng)
        return tokens, mentions

    def _fillers(self, rng: np.random.Generator) -> list[str]:
        return [f"w{at}" for at in rng.choice(_FILLERS, rng.integers(1, 9), p=_zipf(_FILLERS, 3))]


def _marks(
    who: Annotator,
    luck: np.ndarray,
    language: _Language,
    mentions: list[Mention],
    length: int,
    rng: np.random.Generator,
) -> Iterator[tuple[int, int, int]]:
    for start in np.flatnonzero(rng.random(length) < who.strays):
        yield start, start + 1, rng.integers(language.n_types) if who.only is None else who.only
    for at, start, end in mentions:
        hardness = who.shared**0.5 * language.difficulty[at] + (1 - who.shared) ** 0.5 * luck[0, at]
        finding, ending, typing = ndtr([hardness, *luck[1:, at]])
        kind = (language.type[at] + (typing < who.slips)) % language.n_types
        if finding < (who.finds if language.name[at] else who.fooled) and who.only in (None, kind):
            shift = -1 if end - start > 1 and ending < who.slips / 2 else int(ending < who.slips)
            yield start, end + shift, kind


def _tags(length: int, spans: list[tuple[int, int, int]]) -> list[str]:
    tags = ["O"] * length
    for start, end, kind in spans:
        tags[start:end] = [f"B-T{kind}"] + [f"I-T{kind}"] * (end - start - 1)
    return tags


def _zipf(size: int, offset: int) -> np.ndarray:
    weights = 1 / (np.arange(size) + offset)
    return weights / weights.sum()
