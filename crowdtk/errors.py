"""The errors that a user can cause, and so must be able to read."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Source(NamedTuple):
    """Where something was read. `line` is 1-based; `within` names a place such as `task 7`."""

    file: str
    line: int | None = None
    within: str | None = None

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return place if self.within is None else f"{place}: {self.within}"


class CrowdtkError(Exception):
    """A fault in what crowdtk was given, with its remedy."""

    exit_code = 1

    def __init__(self, cause: str, remedy: str = "", source: Source | None = None) -> None:
        super().__init__(cause, remedy, source)
        self.cause, self.remedy, self.source = cause, remedy, source

    def for_command(self, command: Sequence[str]) -> "CrowdtkError":
        """The same fault, with a remedy that may build on the command that the user typed."""
        return self

    def __str__(self) -> str:
        message = f"{self.cause}; {self.remedy}" if self.remedy else self.cause
        return message if self.source is None else f"{self.source}: {message}"


class DataError(CrowdtkError):
    """A file or record is malformed, ambiguous or beyond a stated limit."""


class UsageError(CrowdtkError):
    """The request itself is wrong: a bad option, setting or combination."""

    exit_code = 2


class Caution(str):
    """A note that tells of lost or doubtful data. It is shown as a warning, even under --quiet."""


def headed(note: str) -> str:
    """A note as it is shown."""
    return Caution(f"warning: {note}") if isinstance(note, Caution) else f"note: {note}"


def suggest(given: str, valid: Iterable[str], most: int = 20) -> str:
    """A remedy for a name that is not among `valid`: the nearest one, or the list."""
    from difflib import get_close_matches

    names = list(valid)
    by_lower = {name.lower(): name for name in names}
    if close := get_close_matches(given.lower(), by_lower, n=1):
        return f"did you mean {by_lower[close[0]]!r}?"
    listed = ", ".join(names[:most]) + (", ..." if len(names) > most else "")
    return f"use one of: {listed}" if names else "remove it"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """`1 vote`, `1,200 votes`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def about(question: str | None, notes: Iterable[str]) -> list[str]:
    """The notes, each naming the question that it concerns if that has a name."""
    if question is None:
        return list(notes)
    return [type(note)(f"question {question!r}: {note}") for note in notes]
