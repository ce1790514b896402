"""Tables and JSON in the columns that a task declares, such as `left`, `right` and `winner`."""

from collections.abc import Iterator
from contextlib import suppress

from crowdtk.errors import DataError
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout.names import known_roles
from crowdtk.reading.sources import fields, json_values, jsonl
from crowdtk.reading.sources.inputs import File, Folder, Records
from crowdtk.reading.sources.tables import Table

_TABLES = ("csv", "tsv", "xlsx")


def has_task_columns(source: File | Folder | Records, kind: str, collector: Collector) -> bool:
    """Whether the first record has one of the sets of columns of a task that is asked for."""
    sets = [own for task in collector.asked for own in task.values.columns]
    if not sets or isinstance(source, Folder) or kind not in (*_TABLES, "jsonl", "parquet"):
        return False
    known = frozenset(field for own in sets for field in own)
    with suppress(DataError):  # the usual reader explains it
        for _, (record, _) in zip(range(100), _records(source, kind), strict=False):
            keys = {*record, *fields.renaming(tuple(record), collector.settings, known)}
            if any(map(keys.issuperset, sets)):
                return True
    return False


def read_task_columns(source: File | Folder | Records, collector: Collector) -> None:
    """Its other columns give the item and the annotator by their names, as in any table."""
    assert not isinstance(source, Folder)
    reader = jsonl.RecordReader(collector)
    for record, _ in _records(source, collector.part.format):
        roles = known_roles([key for key in record if key not in reader.fields])
        reader.aliases = {role: roles[role] for role in ("item", "annotator") if role in roles}
        break
    reader.add_all(_records(source, collector.part.format))
    reader.describe()


def _records(source: File | Records, kind: str) -> Iterator[jsonl.Located]:
    """A table's blank cell is null."""
    if isinstance(source, Records):
        return source.located()
    if kind not in _TABLES:
        return json_values.objects(source)
    rows = Table(source).records()
    return (({key: cell.strip() or None for key, cell in row.items()}, at) for row, at in rows)
