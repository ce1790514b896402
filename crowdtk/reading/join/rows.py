"""The ledger's answers with their items and annotators settled, and the rule for repeats."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from crowdtk.data.evidence import Votes
from crowdtk.errors import Source
from crowdtk.numeric.arrays import Bools, Ints, offsets
from crowdtk.reading.account import Account
from crowdtk.reading.join.items import Items
from crowdtk.reading.join.ledger import Ledger, Question
from crowdtk.reading.settings import InputSettings


@dataclass(frozen=True, eq=False)
class Rows:
    """What each step of the assembly works from. Arrays have a row for each ledger answer."""

    ledger: Ledger
    question: Question
    settings: InputSettings
    account: Account
    items: Items
    item: Ints
    annotator: Ints
    annotators: Sequence[str]

    @cached_property
    def starts(self) -> Ints:
        """[answers + 1] Each answer's first value."""
        return offsets(self.ledger.answers.size.array())

    def values(self, row: int) -> Ints:
        return self.ledger.answers.value.array()[self.starts[row] : self.starts[row + 1]]

    def source(self, row: int) -> Source:
        return self.ledger.answers.places[int(row)]

    def only(self, rows: Ints) -> "Rows":
        """Those rows alone, which are in ascending order."""
        ledger = self.ledger.only(rows)
        return replace(self, ledger=ledger, item=self.item[rows], annotator=self.annotator[rows])

    def with_items(self, items: Ints) -> "Rows":
        """The same rows among only those items, which are in ascending order."""
        if len(items) == len(self.items.ids):
            return self
        item = np.searchsorted(items, self.item).astype(np.int32)
        return replace(self, items=self.items.take(items), item=item)

    def skip(self, reason: str, rows: Ints, by: Ints | None = None) -> None:
        """Count rows as no votes. `by` are the rows that took their place."""
        places = self.ledger.answers.places
        self.account.skip_all(reason, places.take(rows), None if by is None else places.take(by))

    def repair(self, kind: str, rows: Ints, down: Ints | int = 0) -> None:
        self.account.repair_all(kind, self.ledger.answers.places.take(rows, down))

    def unrepeated(self, label: Ints | None = None) -> Votes | None:
        """Every row with its `label`, sorted; None if any shares its item and annotator.

        One sort of narrow keys, with no look-ups by row, is the quickest way for large crowds.
        """
        label_bits = 0 if label is None else int(label.max(initial=0)).bit_length()
        annotator_bits = len(self.annotators).bit_length()
        bits = len(self.items.ids).bit_length() + annotator_bits + label_bits
        if bits > 64:
            return None
        key: Ints = self.item.astype(np.uint32 if bits <= 32 else np.uint64)
        for width, column in ((annotator_bits, self.annotator), (label_bits, label)):
            if column is not None:
                key <<= width
                key |= column.astype(np.int32, copy=False).view(np.uint32)
        key.sort()
        said = _take_bits(key, label_bits)
        if (key[1:] == key[:-1]).any():
            return None
        annotator = _take_bits(key, annotator_bits)
        return Votes(key.astype(np.uint32, copy=False).view(np.int32), annotator, said)

    def votes(self, rows: Ints, label: Ints) -> Votes:
        """One vote per item and annotator among `rows`. A `label` of -1 is dropped."""
        if len(label) and label.min() < 0:
            self.skip("dropped", rows[label[rows] < 0])
            rows = rows[label[rows] >= 0]
        if len(rows) == len(label) and (votes := self.unrepeated(label)) is not None:
            return votes
        kept, _ = self.once(rows, label.__getitem__)
        return Votes(self.item[kept], self.annotator[kept], label[kept])

    def grouped(self, rows: Ints) -> tuple[Ints, Bools]:
        """`rows` by item, annotator and position, and whether each repeats the one before."""
        pair = self.item[rows].astype(np.int64) * len(self.annotators) + self.annotator[rows]
        bits = len(self.item).bit_length()
        if int(pair.max(initial=0)).bit_length() + bits < 63:
            # Sorting the row along inside the key is several times faster than an argsort.
            pair <<= bits
            pair |= rows
            pair.sort()
            rows = (pair & ((1 << bits) - 1)).astype(np.int32)
            pair >>= bits
        else:
            order = np.argsort(pair, kind="stable")
            rows, pair = rows[order], pair[order]
        repeats = np.zeros(len(rows), bool)
        repeats[1:] = pair[1:] == pair[:-1]
        return rows, repeats

    def once(self, rows: Ints, ranks: Callable[[Ints], Ints]) -> tuple[Ints, list[Ints]]:
        """One row for each item and annotator, in that order, and each group of repeats.

        The answer that the annotator gave most often counts, and among equals the lowest by
        `ranks`, so the order of the rows never matters. A group lists that answer first.
        """
        rows, repeats = self.grouped(rows)
        if not repeats.any():
            return rows, []
        involved = np.flatnonzero(repeats | np.roll(repeats, -1))
        group, rank = np.cumsum(~repeats[involved]), ranks(rows[involved])
        pairs = group * (int(rank.max()) + 1) + rank
        _, pair, times = np.unique(pairs, return_inverse=True, return_counts=True)
        order = np.lexsort((rank, -times[pair], group))
        rows[involved] = rows[involved[order]]
        self.skip("repeated", np.sort(rows[repeats]))
        differing = np.unique(group[times[pair] != np.bincount(group)[group]])
        bounds = zip(*np.searchsorted(group, [differing, differing + 1]).tolist(), strict=True)
        groups = [rows[involved[start:end]] for start, end in bounds]
        kind = "annotators' conflicting answers on one item settled by their most frequent"
        self.repair(kind, np.array([each[0] for each in groups], np.int64))
        return rows[~repeats], groups


def ranked(contents: Sequence[Any]) -> Ints:
    """Each content's position among the distinct ones, sorted."""
    rank = {content: position for position, content in enumerate(sorted(set(contents)))}
    return np.array([rank[content] for content in contents], np.int64)


def _take_bits(key: Ints, width: int) -> Ints:
    """Remove the lowest bits of each key, and return them."""
    low = (key & ((1 << width) - 1)).astype(np.uint32, copy=False).view(np.int32)
    key >>= width
    return low
