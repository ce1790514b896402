"""The user's own fields of each item, on their way to the output."""

from typing import Any

from crowdtk.reading.join.rows import Rows


def kept_columns(rows: Rows) -> dict[str, dict[str, Any]]:
    """For each column, each item's value by its id. A later input's value replaces an earlier's."""
    ledger, ids, item = rows.ledger, rows.items.ids, rows.items.of_version
    kept = {}
    for column in dict.fromkeys([*rows.settings.keep_columns, *ledger.kept]):
        if (values := ledger.kept.get(column)) is None:
            continue
        versions = list(values)
        if len(ledger.parts) > 1:
            versions.sort(key=lambda each: ledger.part_of_version(each).order)
        owners = (ids[each] for each in item[versions].tolist())
        kept[column] = dict(zip(owners, map(values.__getitem__, versions), strict=True))
    return kept
