"""The items of a grid's rows, handed to the collector with their texts and kept columns."""

from collections.abc import Mapping

import numpy as np

from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Bools, Ints
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout.items import key_of
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.sources.grid import Coded, Grid, first_rows, joint
from crowdtk.reading.sources.nested import POSITION, joined_id


def add_items(grid: Grid, layout: Layout, kept: Mapping[str, str], collector: Collector) -> Ints:
    """Add the distinct items, and return [rows] each row's version."""
    ids = _ids(grid, layout, collector)
    text = None if layout.text is None else grid.columns[layout.text]
    first, version = first_rows(ids.codes if text is None else joint(ids, text)[0])
    names = ids.names
    if len(first) != len(names) or (ids.codes[first] != np.arange(len(first))).any():
        names = [names[each] for each in ids.codes[first].tolist()]
    texts = (
        None if text is None else [text.words[each] or None for each in text.codes[first].tolist()]
    )
    # Ids that differ only in outer spaces are one item, which joining finds.
    are_distinct = text is None and ids.names == ids.words and all(names) and len(layout.item) < 2
    lines = grid.lines[first] * grid.has_lines
    if start := collector.add_items(names, lines, texts, are_distinct=are_distinct):
        version = version + start
    for name, column in kept.items():
        cells = grid.columns[column]
        rows = first_rows(version.astype(np.int64) * len(cells.words) + cells.codes)[0]
        values = cells.values or cells.words
        collector.keep(name, version[rows], [values[code] for code in cells.codes[rows].tolist()])
    return version


def refuse_blank(grid: Grid, rows: Bools | Ints, role: str, column: str) -> None:
    """`rows` are those without the cell."""
    if len(found := np.arange(len(grid))[rows]):
        source = grid.source(int(found[0]))
        raise DataError(f"this row has no {role}", f"fill in its {column!r}", source)


def _ids(grid: Grid, layout: Layout, collector: Collector) -> Coded:
    """Where the text is the item, its id is empty; where the row is, its number."""
    key = [grid.columns[name] for name in key_of(layout)]
    if not key:
        return Coded(np.arange(len(grid)), [str(number) for number in range(1, len(grid) + 1)])
    if all("" in each.names for each in key):
        # A record may give its text in place of an id.
        telling = [*key, *([grid.columns[layout.text]] if grid.is_typed and layout.text else [])]
        is_blank = np.all([each.blank for each in telling], axis=0)
        refuse_blank(grid, is_blank, "item", key_of(layout)[0])
    if not layout.item:
        return Coded(key[0].codes, [""] * len(key[0].words))
    if layout.item != (POSITION,):
        collector.saw_ids()
    if len(key) == 1:
        return key[0]
    first, codes = first_rows(joint(*key)[0])
    parts = (map(each.names.__getitem__, each.codes[first].tolist()) for each in key)
    return Coded(codes, list(map(joined_id, zip(*parts, strict=True))))
