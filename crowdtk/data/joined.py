"""The answer table with its items and annotators settled, and the rule for repeated answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from crowdtk.data.account import Account
from crowdtk.data.answer_table import AnswerTable, AskedQuestion
from crowdtk.data.fingerprints import fingerprints, hashed, mixed
from crowdtk.data.items import Items
from crowdtk.data.table_columns import is_constant
from crowdtk.errors import Source
from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct, keyed


@dataclass(frozen=True)
class LabelSettings:
    """What the user and the command have said about a question's labels."""

    rename: Mapping[str, str] = field(default_factory=dict)  # an empty name drops the label
    declared: tuple[str, ...] = ()
    scale: tuple[str, ...] = ()
    scheme: str = "auto"
    symmetric: tuple[str, ...] = ()
    is_task_stated: bool = False  # by --task, and not only by a model or by the answers
    one_author: bool = False  # they are gold or predictions, and not a crowd's answers
    are_typed: bool = True  # by people, who are careless of case; a program is not


@dataclass(frozen=True, eq=False)
class JoinedAnswers:
    """What a task builds its data set from. The arrays have a row for each row of the table."""

    table: AnswerTable
    question: AskedQuestion
    settings: LabelSettings
    account: Account
    items: Items
    item: Ints
    annotator: Ints
    annotators: Sequence[str]
    experts: frozenset[str] = frozenset()  # known only when the data set is built

    def __len__(self) -> int:
        return len(self.item)

    @property
    def labels(self) -> list[str]:
        """The table's labels under their new names. An empty one is to be dropped."""
        return [self.renamed(label) for label in self.table.labels]

    def renamed(self, label: str) -> str:
        return self.settings.rename.get(label, label)

    def source(self, row: int) -> Source:
        return self.table.places[int(row)]

    def fingerprints(self, rows: Ints) -> Ints:
        """[rows] Numbers that are equal where the answers say the same."""
        return fingerprints(self.table, rows, self.settings.rename)

    def take(self, rows: Ints) -> "JoinedAnswers":
        """Those rows alone, which are in ascending order."""
        if len(rows) == len(self):
            return self
        table = self.table.take(rows)
        return replace(self, table=table, item=self.item[rows], annotator=self.annotator[rows])

    def with_items(self, items: Ints) -> "JoinedAnswers":
        """The same rows among only those items, which are in ascending order."""
        if len(items) == len(self.items.ids):
            return self
        item = np.searchsorted(items, self.item).astype(np.int32)
        return replace(self, items=self.items.take(items), item=item)

    def skip(self, reason: str, rows: Ints, by: Ints | None = None) -> None:
        """Count rows as no votes. `by` are the rows that took their place."""
        places = self.table.places
        self.account.skip_all(reason, places.take(rows), None if by is None else places.take(by))

    def repair(self, kind: str, rows: Ints, down: Ints | None = None) -> None:
        self.account.repair_all(kind, self.table.places.take(rows, down))

    def grouped(self, rows: Ints | None = None) -> tuple[Ints, Bools]:
        """The rows by item, annotator and subject, and whether each repeats the one before."""
        some = slice(None) if rows is None else rows
        rows = np.arange(len(self), dtype=np.int32) if rows is None else rows
        key = self.item[some].astype(np.int64)
        key *= len(self.annotators)
        key += self.annotator[some]
        if not is_constant(self.table.subject) and self.table.subject.max(initial=-1) >= 0:
            key[:] = distinct(keyed(distinct(key)[1], self.table.subject[some] + 1))[1]
        bits = len(self).bit_length()
        if int(key.max(initial=0)).bit_length() + bits < 63:
            # Sorting the row along inside the key is several times faster than an argsort.
            key <<= bits
            key |= rows
            key.sort()
            rows = key.astype(np.int32) & ((1 << bits) - 1)
            key >>= bits
        else:
            order = np.argsort(key, kind="stable")
            rows, key = rows[order], key[order]
        repeats = np.zeros(len(rows), bool)
        repeats[1:] = key[1:] == key[:-1]
        return rows, repeats

    def counted(self, rows: Ints | None = None) -> tuple[Ints, Floats | None]:
        """The rows that count, by item and annotator, and each one's share of a vote.

        An annotator's n answers to one item have 1/n each. If no such answers differ anywhere,
        they are only copies: one of each counts, and the shares are None.
        """
        rows, repeats = self.grouped(rows)
        if not repeats.any():
            return rows, None
        group = np.cumsum(~repeats)
        involved = np.flatnonzero(repeats | np.roll(repeats, -1))
        told = np.zeros(len(involved), np.int64)  # by the fields that a command asked for
        for cells in self.table.fields.values():
            told = mixed(told) + hashed(each or "" for each in cells[rows[involved]])
        said = mixed(told) + self.fingerprints(rows[involved])
        if not ((said[1:] != said[:-1]) & repeats[involved[1:]]).any():
            self.skip("repeated", np.sort(rows[repeats]))
            return rows[~repeats], None
        # Repeats are no surprise where such a field, like the order shown, tells them all apart.
        if not self.table.fields or len(np.unique(mixed(told) + group[involved])) < len(involved):
            kind = "answers that share one vote, as their annotator answered the item several times"
            self.repair(kind, np.sort(rows[involved]))
        # The order of the lines in a file must not change the data set.
        rows[involved] = rows[involved[np.lexsort((said, group[involved]))]]
        return rows, 1 / np.bincount(group)[group]
