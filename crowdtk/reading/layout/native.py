"""Tables, JSON, Parquet and a caller's records or frames, when they are no particular tool's."""

from dataclasses import replace

from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout import rows
from crowdtk.reading.layout.headless import lacks_header
from crowdtk.reading.layout.merged import filled_down
from crowdtk.reading.layout.objects import read_flat, read_frame, read_json, read_records
from crowdtk.reading.layout.row_shapes import shape_of
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.frames import frame_grid
from crowdtk.reading.sources.grid import Grid
from crowdtk.reading.sources.inputs import File, Records
from crowdtk.reading.sources.parquet import arrow_table, has_own_choices, parquet_records
from crowdtk.reading.sources.table_grid import table_grid
from crowdtk.reading.sources.tables import Table


def read(source: File | Records, collector: Collector) -> None:
    """Read the source in the format under which the collector began it."""
    if isinstance(source, Records):
        if source.frame is not None:
            read_frame(frame_grid(source.name, source.frame), collector)
        else:
            read_records(source.name, [record for record, _ in source.located()], collector)
    elif (kind := collector.part.format) == "jsonl":
        read_json(source, collector)
    elif kind == "parquet" and has_own_choices(source):
        read_records(source.name, parquet_records(source), collector)
    elif kind == "parquet":
        read_frame(frame_grid(source.name, arrow_table(source)), collector)
    elif (table := Table(source)).columns:
        table.settle_quotes()
        if (shape := shape_of(table, collector)) is not None:
            rows.read(table, shape, collector)
        else:
            read_flat(filled_down(_grid(table, collector.settings), collector.account), collector)


def _grid(table: Table, settings: InputSettings) -> Grid:
    """With the first row among the others, if it is no header."""
    grid = table_grid(table)
    if not lacks_header(grid, table.columns, settings):
        return grid
    table.columns = [f"column {number}" for number in range(1, len(table.columns) + 1)]
    table.first_line = table.header_line
    return replace(table_grid(table), is_headless=True)
