"""Columns and fields as people name them."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from crowdtk.data.account import listed
from crowdtk.errors import DataError


class UnclearColumnsError(DataError):
    """The content does not tell which column or field has some role; a column flag would."""


@lru_cache(maxsize=1 << 16)
def plain(column: str) -> str:
    """A column's name without the case, spaces and punctuation that people vary."""
    return re.sub(r"[\W_]+", "", column.lower())


def column_called(given: str, columns: Sequence[str]) -> str | None:
    """The column with that name, however it is spelled, or with that number."""
    if given in columns:
        return given
    if plain(given) and (alike := [name for name in columns if plain(name) == plain(given)]):
        return alike[0]
    is_number = given.isdecimal() and 1 <= int(given[:9]) <= len(columns)
    return columns[int(given) - 1] if is_number else None


def unused_confidence(file: str, columns: Iterable[str]) -> str:
    return (
        f"{file}: the confidence given with each vote ({listed(columns)}) is not used; "
        "votes are weighed by their annotator's reliability"
    )
