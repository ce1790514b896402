"""The words with which people name the side of a pair that won, or a tie."""

import re

LEFT, RIGHT, TIE, NO_SIDE = 0, 1, 2, -1

_NOUN = "(model|system|option|response|answer|text|image|output)"
# Without case, spaces and punctuation. A bare number is none: some count from 0, and others from 1.
_SPELLINGS = {
    LEFT: re.compile(f"left|first|{_NOUN}?a|{_NOUN}1"),
    RIGHT: re.compile(f"right|second|{_NOUN}?b|{_NOUN}2"),
    TIE: re.compile("tied?|(tie)?both(bad|good)?|tie(inconsistent|neither)|draw|equal"),
}
_MARK = re.compile(r"(?<![a-z])(a|b|left|right)(?![a-z])|(?<!\d)[12]$", re.IGNORECASE)


def side_of(winner: str) -> int:
    word = re.sub(r"[\W_]+", "", winner.lower())
    return next((side for side, each in _SPELLINGS.items() if each.fullmatch(word)), NO_SIDE)


def by_sides(columns: list[str]) -> list[list[str]]:
    """The columns in groups whose names differ only in the side, as `len_a` and `len_b` do.

    The left one comes first.
    """
    groups: dict[str, list[str]] = {}
    for column in dict.fromkeys(columns):
        groups.setdefault(_MARK.sub("*", column), []).append(column)
    return [sorted(each, key=str.lower) for each in groups.values()]
