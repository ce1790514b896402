"""Cells that were merged over an item's rows, which a CSV file has on the first of them only."""

from dataclasses import replace

import numpy as np

from crowdtk.data.account import Account
from crowdtk.reading.layout import names
from crowdtk.reading.sources.grid import Grid


def filled_down(grid: Grid, account: Account) -> Grid:
    """With the item's cells on all its rows, if that gives no annotator an item twice."""
    roles = names.known_roles(list(grid.columns))
    item = roles.get("item") or roles.get("text")
    if item is None or "annotator" not in roles or not len(grid):
        return grid
    blank, people = grid.columns[item].blank, grid.columns[roles["annotator"]]
    if blank[0] or 2 * blank.sum() < len(grid) or people.blank.any():
        return grid
    first = np.maximum.accumulate(np.where(blank, 0, np.arange(len(grid))))
    if len(np.unique(first * len(people.words) + people.codes)) < len(grid):
        return grid
    account.warn(f"{grid.name}: rows without {item!r} were taken to belong to the item above")
    merged = {
        name: cells.take(first)
        for name, cells in grid.columns.items()
        if np.array_equal(cells.blank, blank)
    }
    return replace(grid, columns=grid.columns | merged)
