"""What a Python caller may pass as an input: a path, records or a data frame."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from crowdtk.errors import UsageError
from crowdtk.reading.read import Given
from crowdtk.reading.sources.inputs import Records

REMEDY = "pass a path, a list of records or a data frame"


class Frame(Protocol):
    """A pandas or Polars data frame."""

    @property
    def columns(self) -> Any: ...


FilePath: TypeAlias = str | os.PathLike[str]
Input: TypeAlias = FilePath | Iterable[Mapping[str, Any]] | Frame


def readable(given: Any, name: str) -> Given:
    """The input in the form that the readers take. `name` stands for it in messages."""
    if isinstance(given, str | os.PathLike):
        return str(os.fspath(given))
    if hasattr(given := framed(given), "columns"):
        return Records(name, (), given)
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise UsageError(f"{name} is a {type(given).__name__}", REMEDY)
    return Records(name, list(given))


def readable_gold(given: Any, ids: Iterable[str]) -> Given:
    """An index of 0, 1, 2 ... only counts rows, unless a series has it and the items are so named.

    Matching such a series by order would pair it with the wrong items.
    """
    is_series = hasattr(given, "rename_axis") and not hasattr(given, "columns")
    if is_series and given.index.names == [None] and set(map(str, given.index)).issubset(ids):
        given = given.rename_axis("item")
    return readable(given, "<gold>")


def is_among(given: Any, files: Iterable[str]) -> bool:
    """Whether the input is a path to one of those files."""
    if not isinstance(given, str | os.PathLike) or not (path := Path(given)).is_file():
        return False
    return any(os.path.isfile(each) and path.samefile(each) for each in files)  # noqa: PTH113


def framed(given: Any) -> Any:
    """A series holds labels, unless it is named `text`. Anything else is returned as it is."""
    if hasattr(given, "collect"):
        raise UsageError(f"a {type(given).__name__} holds no rows yet", "pass its .collect()")
    is_series = hasattr(given, "to_frame") and not hasattr(given, "columns")
    return given.to_frame("text" if given.name == "text" else "label") if is_series else given
