"""A grid's columns with what the settings say of them: all that detection works from."""

from collections.abc import Iterable, Sequence

from crowdtk.errors import DataError
from crowdtk.reading.account import listed
from crowdtk.reading.layout import names
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.pinning import AmbiguousLayoutError, pinned
from crowdtk.reading.layout.profile import Profile
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.columns import UnclearColumnsError, column_called, plain
from crowdtk.reading.sources.grid import Coded, Grid, joint

_DERIVED = names.FINAL | names.STATISTIC | names.GOLD


class Survey:
    """With `one_author`, the grid is gold or predictions and not a crowd's answers."""

    def __init__(self, grid: Grid, settings: InputSettings, one_author: bool = False) -> None:
        self.grid, self.settings, self.one_author = grid, settings, one_author
        self.columns = {name: Profile(name, cells) for name, cells in grid.columns.items()}
        self.combinations: dict[frozenset[str], int] = {}  # of cells, as they are counted
        self._shares: dict[tuple[frozenset[str], str], float | None] = {}
        self.notes: list[str] = []
        self.item = self._flagged("item")
        self.annotators = self._flagged("annotator")
        self.text = next(iter(self._flagged("text")), None)
        self.question = settings.question_column and self.named(settings.question_column)
        self.wide = [each for given in settings.wide_columns for each in self.group(given)]
        self.label = settings.label_column
        if self.label is not None and self._is_for_another_input("label", self.label):
            self.label = None
        self.kept = {given: name for given in settings.keep_columns if (name := self.find(given))}

    def find(self, given: str) -> str | None:
        """The column with that name or number, or the one nested field with that name."""
        if (found := column_called(given, list(self.columns))) is not None:
            return found
        nested = [each for each in self.columns if each.endswith(f".{given}")]
        return nested[0] if len(nested) == 1 else None

    def named(self, given: str) -> str:
        if (found := self.find(given)) is None:
            remedy = f"use one of: {listed(self.columns, 40)}"
            raise DataError(f"no column {given!r}", remedy, self.grid.header)
        return found

    def members(self, parent: str) -> list[str]:
        """The fields of a nested object."""
        return [each for each in self.columns if each.startswith(f"{parent}.")]

    def has_columns_for(self, given: str) -> bool:
        """Whether it names a column, or is part of some columns' names."""
        return self.find(given) is not None or any(plain(given) in plain(e) for e in self.columns)

    def group(self, given: str) -> list[str]:
        """One column, or all the fields of a nested object."""
        return (self.find(given) is None and self.members(given)) or [self.named(given)]

    def profiles(self, columns: Iterable[str]) -> list[Profile]:
        return [self.columns[name] for name in columns]

    def cells(self, columns: Iterable[str | None]) -> list[Coded]:
        return [self.grid.columns[name] for name in columns if name is not None]

    def varying(self, key: Iterable[str | None], column: Profile) -> float | None:
        """Among the groups of rows that are alike in `key`, the share in which it differs."""
        asked = frozenset(name for name in key if name is not None), column.name
        if asked[0] and asked not in self._shares:
            self._shares[asked] = column.varying_share(*joint(*self.cells(asked[0])))
        return self._shares.get(asked)

    def spare(self, layout: Layout) -> list[Profile]:
        """The columns that hold anything, and that neither the layout nor a flag gives a role."""
        taken = {*layout.used, *self.item, *self.annotators, *self.wide}
        return [each for name, each in self.columns.items() if name not in taken and each.filled]

    def may_answer(self, layout: Layout) -> list[Profile]:
        """The spare columns but for ids, bookkeeping, sums and free text."""
        return [each for each in self.spare(layout) if self._may_answer(each)]

    def is_of_an_answer(self, column: str) -> bool:
        """False for an item's own field, where the answers are in a list inside its record."""
        path = self.grid.answers_at
        return path is None or f"{column}.".startswith(f"{path}.")

    def within(self, column: str) -> str:
        """Its path from where the answers are."""
        return column.removeprefix(f"{self.grid.answers_at}.")

    def _may_answer(self, column: Profile) -> bool:
        own = names.own_name(column.name)
        if not self.is_of_an_answer(column.name) or column.name in self.kept.values():
            return False
        if names.has(column.name, _DERIVED) or column.is_free_text:
            return False
        if column.has(names.ANSWER) and column.has(names.BATCH | names.TIME):
            return column.distinct < 9  # such as label_round_2
        if column.has(names.PERSON) and column.has(names.SITTING) and own[-1:].isdecimal():
            return column.distinct < 12  # such as reader1_session2
        return bool(plain(own)) and not (column.has(names.BOOKKEEPING) or names.is_identifier(own))

    def refusal(self, cause: str, readings: Sequence[tuple[str, Layout]]) -> DataError:
        """Ask the user to choose among several readings, each with what it would mean."""
        offered = [(meaning, pinned(layout, self.grid)) for meaning, layout in readings]
        return AmbiguousLayoutError.among(cause, offered, self.grid.header)

    def unclear(self, cause: str = "", remedy: str = "") -> DataError:
        cause = cause or f"cannot tell what the columns {listed(self.columns, 40)} hold"
        remedy = remedy or (
            "head them item, annotator and label, or name them with --item-column, "
            "--annotator-column and --label-column, or with --wide-columns"
        )
        return UnclearColumnsError(cause, remedy, self.grid.header)

    def _flagged(self, role: str) -> tuple[str, ...]:
        given = self.settings.columns.get(role)
        if given is None or self._is_for_another_input(role, given):
            return ()
        is_whole = given in self.columns or "," not in given
        return tuple(
            self.named(each.strip()) for each in ([given] if is_whole else given.split(","))
        )

    def _is_for_another_input(self, role: str, given: str) -> bool:
        """A flag that is meant for one input must not break another that has the usual columns."""
        usual = [each for each in self.columns if plain(each) == role]
        if not usual or any(map(self.find, [given, *given.split(",")])) or self.members(given):
            return False
        if role == "label" and self.has_columns_for(given):
            return False  # it may name a group of columns
        self.notes.append(f"there is no column {given!r}, so {usual[0]!r} was read")
        return True
