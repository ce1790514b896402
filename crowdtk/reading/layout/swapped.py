"""A pair that was shown in both orders is one item, if the answer is its winner."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdtk.data.account import Account
from crowdtk.data.table_columns import Numbering
from crowdtk.numeric.arrays import Bools, Ints, distinct, keyed
from crowdtk.reading.layout import names
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.sources.grid import Coded, Grid, first_rows
from crowdtk.text.sides import LEFT, NO_SIDE, RIGHT, by_sides, side_of


def in_one_order(grids: Sequence[Grid], layout: Layout, account: Account) -> Sequence[Grid]:
    """Tables with one header, in which each such pair is sorted, and a winning side follows it."""
    options = [name for name in layout.item if names.kind_of(name) is names.Kind.OPTION]
    sides = next((each for each in by_sides(options) if len(each) == 2), None)
    if sides is None or len(options) > 2 or layout.shape != "long" or layout.gold:
        return grids
    if not all({*layout.item, *layout.answers} <= grid.columns.keys() for grid in grids):
        return grids
    words = Numbering()
    words.numbers(sorted({w for grid in grids for name in sides for w in grid.columns[name].names}))

    def column(name: str) -> Ints:
        own = (grid.columns[name] for grid in grids)
        return np.concatenate([words.numbers(each.names)[each.codes] for each in own])

    left, right = map(column, sides)
    pair = distinct(keyed(np.minimum(left, right), np.maximum(left, right)))[1]
    for name in (each for each in layout.item if each not in sides):
        pair = distinct(keyed(pair, column(name)))[1]
    is_turned = (left > right) & np.isin(pair, pair[left < right])
    if not is_turned.any():
        return grids
    cells = {name: column(name) for name in layout.answers}
    words.numbers(["left", "right"])
    side = np.array(list(map(side_of, words)))
    is_blank = np.array([not word or word in layout.missing for word in words])
    for name, said in cells.items():
        is_named = (said == left) | (said == right)
        if not (is_named | is_blank[said] | (side[said] != NO_SIDE)).all():
            return grids
        spelling = [
            next(iter(said[~is_named & (side[said] == own)]), words[usual])
            for own, usual in ((LEFT, "left"), (RIGHT, "right"))
        ]
        is_left, is_right = (is_turned & ~is_named & (side[said] == own) for own in (LEFT, RIGHT))
        cells[name] = np.where(is_left, spelling[1], np.where(is_right, spelling[0], said))
    cells[sides[0]], cells[sides[1]] = np.where(is_turned, [right, left], [left, right])
    return _with_cells(grids, cells, list(words), is_turned, account)


def _with_cells(
    grids: Sequence[Grid], cells: dict[str, Ints], words: list[str], turned: Bools, account: Account
) -> list[Grid]:
    found, end = [], 0
    for grid in grids:
        rows, columns = slice(end, end := end + len(grid)), dict(grid.columns)
        for name, codes in cells.items():
            first, own = first_rows(codes[rows])
            columns[name] = Coded(own, [words[each] for each in codes[rows][first].tolist()])
        found.append(replace(grid, columns=columns))
        if count := int(turned[rows].sum()):
            account.note(
                f"{grid.name}: {count:,} rows show a pair in the other order, and were turned "
                "round; a winning side now refers to the order in the item's id"
            )
    return found
