"""The rows of all the questions, in batches that a writer spells and puts in order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from crowdtk.data.columns import ObjectColumn, Rows, constant
from crowdtk.numeric.arrays import Ints
from crowdtk.writing.output import Output
from crowdtk.writing.rows import measurement_rows

_WINDOW_ITEMS = 4096


class Piece(NamedTuple):
    """Some rows of one output. Their `item` is their place in the order of all the outputs."""

    output: Output
    rows: Rows


class Batches(NamedTuple):
    samples: list[Piece]  # which have every column between them, for a header or a schema
    batches: Iterator[list[Piece]]


def batches_of(outputs: Sequence[Output]) -> Batches:
    """The answers, item by item as far as the questions' orders agree, and then measurements."""
    ranks = item_ranks(outputs)
    streams = [_Stream(each, iter(rows), ranks) for each in outputs for rows in each.rows]
    last = [Piece(each, measurement_rows(each)) for each in outputs if each.measurements]
    samples = [Piece(each.output, each.waiting) for each in streams if each.waiting is not None]
    batches = chain(_merged(streams), ([piece] for piece in last))
    return Batches(samples + last, _with_declarations(batches, outputs))


def order_of(batch: Sequence[Piece]) -> Ints | None:
    """The order of the pieces' rows when they are put end to end; None if that is theirs."""
    places = [rows.item for _, rows in batch if rows.item is not None]
    return np.argsort(np.concatenate(places), kind="stable") if places[1:] else None


def item_ranks(outputs: Sequence[Output]) -> dict[str, int] | None:
    """Each id's place among the items of several questions. Without it, they take turns."""
    if len(outputs) == 1 or not any(orders := [each.items for each in outputs]):
        return None
    ids = merged_order([outputs[0].origin.get("items", ()), *orders])
    return dict(zip(ids, range(len(ids)), strict=True))


def merged_order(orders: Sequence[Sequence[str]]) -> list[str]:
    """The longest of the orders, with each other one's own items before their successor in it."""
    merged: list[str] = []
    for order in sorted(orders, key=len, reverse=True):
        known, new, before = set(merged), list[str](), dict[str, list[str]]()
        for item in dict.fromkeys(order):
            if item not in known:
                new.append(item)
            elif new:
                before[item], new = new, []
        if before:
            merged = [each for item in merged for each in (*before.get(item, ()), item)]
        merged += new
    return merged


class _Stream:
    """One output's rows, of which the next are `waiting`."""

    def __init__(self, output: Output, rows: Iterator[Rows], ranks: dict[str, int] | None) -> None:
        self.output, self._rows, self._ranks, self._place = output, rows, ranks, 0
        self.waiting = self._next()

    def before(self, end: float) -> Iterator[Piece]:
        while (rows := self.waiting) is not None:
            assert rows.item is not None
            if (count := int(np.searchsorted(rows.item, end))) < len(rows):
                self.waiting = rows.take(np.arange(count, len(rows)))
                yield Piece(self.output, rows.take(np.arange(count)))
                return
            yield Piece(self.output, rows)
            self.waiting = self._next()

    def _next(self) -> Rows | None:
        if (rows := next(self._rows, None)) is None:
            return None
        if rows.item is not None and self._ranks is not None:
            ranks = np.fromiter(map(self._ranks.get, rows.columns["item"].tolist()), np.int64)
            places = np.maximum.accumulate(np.maximum(ranks, self._place))
            self._place = places.max(initial=self._place)
        elif rows.item is not None and self.output.annotators:  # its streams share their items
            places = rows.item
        else:
            places = np.arange(self._place, self._place + len(rows))
            self._place += len(rows)
        return replace(rows, item=places)


def _merged(streams: list[_Stream]) -> Iterator[list[Piece]]:
    end = 0
    while len(streams := [each for each in streams if each.waiting is not None]) > 1:
        end += _WINDOW_ITEMS
        if batch := [piece for each in streams for piece in each.before(end) if len(piece.rows)]:
            yield batch
    yield from ([piece] for each in streams for piece in each.before(np.inf) if len(piece.rows))


def _with_declarations(
    batches: Iterator[list[Piece]], outputs: Sequence[Output]
) -> Iterator[list[Piece]]:
    """The first record states any notice, and `tied` if the first tie may come late."""
    if (batch := next(batches, None)) is None:
        return
    at = 0
    if (order := order_of(batch)) is not None:
        at = int(np.searchsorted(np.cumsum([len(rows) for _, rows in batch]), order[0], "right"))
    output, rows = batch[at]
    is_first = np.arange(len(rows)) == 0
    notice: dict[str, ObjectColumn] = {
        name: constant(text, str, len(rows)) for name, text in outputs[0].notice.items()
    }
    stated = {**rows.stated, **dict.fromkeys(notice, is_first)}
    if "tied" in stated and any(each.may_tie_late for each in outputs):
        stated["tied"] = stated["tied"] | is_first
    batch[at] = Piece(output, Rows({**rows.columns, **notice}, rows.item, stated))
    yield batch
    yield from batches
