"""The user's own fields: of each item for the output, and of each answer for a command."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.table_columns import NameColumn, constant
from crowdtk.errors import UsageError, suggest
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.nested import cell_of

ItemFields = Mapping[str, Mapping[str, Any]]  # column: item id: value


def item_fields(whole: JoinedAnswers, collector: Collector) -> ItemFields:
    """A later input's value replaces an earlier one's."""
    table, ids, found = whole.table, whole.items.ids, {}
    for column in dict.fromkeys([*collector.settings.keep_columns, *table.catalogue.kept]):
        if (values := table.catalogue.kept.get(column)) is None:
            continue
        versions = list(values)
        if len(table.catalogue.parts) > 1:
            versions.sort(key=lambda each: table.part_of_version(each).order)
        owners = (ids[each] for each in whole.items.of_version[versions].tolist())
        found[column] = dict(zip(owners, map(values.__getitem__, versions), strict=True))
    for column in collector.fields:
        if column not in found and column not in table.fields:
            read = whole.account.interpretations.values()
            columns = (name for each in read for name in each.columns)
            raise UsageError(f"no input has {column!r}", suggest(column, dict.fromkeys(columns)))
    return found


def answer_fields(
    joined: JoinedAnswers, rows: Ints, of_items: ItemFields, wanted: tuple[str, ...]
) -> dict[str, NameColumn]:
    """The cells of those rows. A row whose input lacks the column has its item's value."""
    found, ids = {}, joined.items.ids
    for column in dict.fromkeys([*wanted, *joined.table.fields]):
        cells = joined.table.fields.get(column, constant(None, len(joined), object))[rows]
        lacking = np.flatnonzero(np.equal(cells, np.array(None)))
        items, known = joined.item[rows[lacking]].tolist(), of_items.get(column, {})
        cells[lacking] = [cell_of(known.get(ids[item])) for item in items]
        found[column] = NameColumn.of([cell.strip() or None for cell in cells])
    return found
