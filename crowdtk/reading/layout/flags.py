"""The settings that speak of columns, with each name found among a table's."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from crowdtk.data.account import listed
from crowdtk.errors import DataError
from crowdtk.reading.layout import headers
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.settings import NO_COLUMN, InputSettings
from crowdtk.reading.sources.columns import column_called
from crowdtk.reading.sources.grid import Grid

ROW = "#row"  # stands for a row's number, where a flag wants a column
RANGE = ".."  # between the first and the last of adjacent columns
NUMBER = "#"  # before a column's number, where another column has that number as its name

_ONE_COLUMN = ("item_column", "annotator_column", "text_column", "label_column", "question_column")


class Flags:
    """None is a role that is left open. An empty tuple says that no column has it."""

    def __init__(self, grid: Grid, settings: InputSettings) -> None:
        self._grid, self._columns = grid, list(grid.columns)
        self.shape = None if settings.layout == "auto" else settings.layout
        self.item = self._several(settings.item_column)
        self.annotator = self._several(settings.annotator_column)
        self.text = self._one(settings.text_column)
        self.question = self._one(settings.question_column)
        self.wide = tuple(name for given in settings.wide_columns for name in self._group(given))
        self.kept = {given: name for given in settings.keep_columns if (name := self.find(given))}
        self.reads_all = "*" in settings.questions
        asked = [each for each in settings.questions if each != "*" and not self.question]
        # --questions names columns, or parts of headers, or else the values of a question column.
        are_parts = self.wide or self.shape in ("wide", "transposed")
        self.asked = () if are_parts or not all(map(self._find_all, asked)) else self._all(asked)
        self.stems = () if self.asked else tuple(asked)
        for stem in self.stems:
            is_a_value = any(stem in each.names for each in grid.columns.values())
            if not (is_a_value or headers.with_part(self._columns, stem)):
                self._all([stem])
        self.label = self.find(settings.label_column) if settings.label_column else None
        self.within: list[str] = []  # the columns under a path or a stem in --label-column
        if settings.label_column and self.label is None:
            given = settings.label_column
            self.within = self._members(given) or headers.with_part(self._columns, given)
            self.within = self.within or [self._named(given)]
        self.answers = self.wide or self.asked or (() if self.label is None else (self.label,))
        self.taken = {*(self.item or ()), *(self.annotator or ()), self.text, self.question}
        if twice := self.taken.intersection(self.answers):
            cause = f"the flags give {listed(filter(None, twice))} two roles"
            raise DataError(cause, "name it in one of them", grid.header)

    @property
    def name_answers(self) -> bool:
        return bool(self.answers or self.stems or self.within or self.reads_all)

    @property
    def pin_a_reading(self) -> bool:
        """Whether they say enough that nothing is left to ask."""
        return self.shape is not None and bool(self.answers)

    def allow(self, layout: Layout) -> bool:
        """Whether the layout obeys every flag."""
        stated = (
            (self.shape, layout.shape),
            (self.item, layout.item),
            (self.annotator, layout.annotator),
            (self.text, layout.text),
            (self.question, layout.question),
            (self.answers or None, layout.answers),
            (self.label and (self.label,), layout.answers),
            (self.stems or None, self.stems if layout.question else layout.questions),
        )
        is_within = not self.within or set(self.within).issuperset(layout.answers or [""])
        return is_within and all(given in (None, found) for given, found in stated)

    def find(self, given: str) -> str | None:
        """The column with that name or number, or the one nested field with that name."""
        if given == ROW or given in self._grid.columns:
            return given
        if given.startswith(NUMBER) and given[1:].isdecimal():
            return dict(enumerate(self._columns, 1)).get(int(given[1:9]))
        if (found := column_called(given, self._columns)) is not None:
            return found
        nested = [each for each in self._columns if each.endswith(f".{given}")]
        return nested[0] if len(nested) == 1 else None

    def _named(self, given: str) -> str:
        if (found := self.find(given)) is None:
            remedy = f"use one of: {listed(self._columns, 40)}"
            raise DataError(f"no column {given!r}", remedy, self._grid.header)
        return found

    def _one(self, given: str | None) -> str | None:
        return self._named(given) if given else None

    def _several(self, given: str | None) -> tuple[str, ...] | None:
        if not given or given == NO_COLUMN:
            return () if given else None
        return (given,) if given in self._columns else self._all(given.split(","))

    def _all(self, given: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for each in given for name in self._find_all(each) or [self._named(each)])

    def _find_all(self, given: str) -> list[str]:
        """One column, or a range of them."""
        if (found := self.find(given)) is not None or (found := self.find(given.strip())):
            return [found]
        first, _, last = (self.find(each) for each in given.partition(RANGE))
        if RANGE not in given or first not in self._columns or last not in self._columns:
            return []
        return self._columns[self._columns.index(first) : self._columns.index(last) + 1]

    def _members(self, parent: str) -> list[str]:
        return [each for each in self._columns if each.startswith(f"{parent}.")]

    def _group(self, given: str) -> Sequence[str]:
        return self._find_all(given) or self._members(given) or [self._named(given)]


def misfits(grid: Grid, settings: InputSettings) -> list[str]:
    """The settings that name a column that the grid lacks."""
    found = []
    for key in (*_ONE_COLUMN, "wide_columns", "questions"):
        try:
            if value := getattr(settings, key):
                Flags(grid, InputSettings(**{key: value}))
        except DataError:
            found.append(key)
    return found


def without(settings: InputSettings, keys: Iterable[str]) -> InputSettings:
    return replace(settings, **{key: getattr(InputSettings(), key) for key in keys})
