"""Tables, JSON, Parquet and a caller's records or frames, when they are no particular tool's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout import rows
from crowdtk.reading.layout.headless import lacks_header
from crowdtk.reading.layout.merged import filled_down
from crowdtk.reading.layout.objects import Opened, open_flat, open_frame, open_json, open_records
from crowdtk.reading.layout.row_shapes import shape_of
from crowdtk.reading.layout.tables import Tables
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.grid import Grid
from crowdtk.reading.sources.inputs import File, Records
from crowdtk.reading.sources.parquet import arrow_table, has_own_choices, parquet_records
from crowdtk.reading.sources.table_grid import table_grid
from crowdtk.reading.sources.tables import Table
from crowdtk.reading.task_columns import record_reader, task_reader


class NativeInputs:
    """They are all opened first, since tables with the same header are read alike."""

    def __init__(self, sources: Sequence[tuple[File | Records, str]], collector: Collector) -> None:
        """Each source comes with the name of its format."""
        self._opened = {id(source): _open(source, kind, collector) for source, kind in sources}
        grids = [each for each in self._opened.values() if isinstance(each, Grid) and len(each)]
        self._tables = Tables(grids, collector)

    def read(self, source: File | Records) -> None:
        """Read the source, which the collector has begun."""
        if not isinstance(opened := self._opened[id(source)], Grid):
            opened()
        elif len(opened):
            self._tables.read(opened)


def _open(source: File | Records, kind: str, collector: Collector) -> Opened:
    if isinstance(source, Records):
        if source.frame is not None:
            return open_frame(source.name, source.frame, collector)
        own = record_reader(source, collector)
        return own or open_records(
            source.name, [record for record, _ in source.located()], collector
        )
    if kind == "jsonl":
        return record_reader(source, collector) or open_json(source, collector)
    if kind == "parquet" and has_own_choices(source):
        return open_records(source.name, parquet_records(source), collector)
    if kind == "parquet":
        return open_frame(source.name, arrow_table(source), collector)
    if not (table := Table(source)).columns:
        return lambda: None
    table.settle_quotes()
    if own := task_reader(source.name, table.columns, partial(table_grid, table), collector):
        return own
    if (shape := shape_of(table, collector)) is not None:
        return partial(rows.read, table, shape, collector)
    return open_flat(filled_down(_grid(table, collector.settings), collector.account), collector)


def _grid(table: Table, settings: InputSettings) -> Grid:
    """With the first row among the others, if it is no header."""
    grid = table_grid(table)
    if not lacks_header(grid, table.columns, settings):
        return grid
    table.columns = [f"column {number}" for number in range(1, len(table.columns) + 1)]
    table.first_line = table.header_line
    return replace(table_grid(table), is_headless=True)
