"""Tables, JSON, Parquet and a caller's records or frames, when they are no particular tool's."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout import headers, names, rows
from crowdtk.reading.layout.headless import lacks_header
from crowdtk.reading.layout.merged import filled_down
from crowdtk.reading.layout.objects import Opened, open_flat, open_frame, open_json, open_records
from crowdtk.reading.layout.row_shapes import shape_of
from crowdtk.reading.layout.tables import Tables
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources import json_values
from crowdtk.reading.sources.grid import Grid
from crowdtk.reading.sources.inputs import File, Records, Worksheet
from crowdtk.reading.sources.parquet import arrow_table, has_own_choices, parquet_records
from crowdtk.reading.sources.table_grid import table_grid
from crowdtk.reading.sources.tables import DelimitedText
from crowdtk.reading.task_columns import record_reader, task_reader


class NativeInputs:
    """They are all opened first, since tables with the same header are read alike."""

    def __init__(self, sources: Sequence[tuple[File | Records, str]], collector: Collector) -> None:
        """Each source comes with the name of its format."""
        self._opened = {id(source): _open(source, kind, collector) for source, kind in sources}
        self._opened |= _without_own_names(
            {key: e for key, e in self._opened.items() if isinstance(e, Grid)}
        )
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
    if kind == "jsonl" and (cells := json_values.table_in(source)):
        source = replace(source, sheet=Worksheet("", cells))
    elif kind == "jsonl":
        return record_reader(source, collector) or open_json(source, collector)
    if kind == "parquet" and has_own_choices(source):
        return open_records(source.name, parquet_records(source), collector)
    if kind == "parquet":
        return open_frame(source.name, arrow_table(source), collector)
    if not (table := DelimitedText(source)).columns:
        return lambda: None
    table.settle_quotes()
    if own := task_reader(source.name, table.columns, partial(table_grid, table), collector):
        return own
    if (shape := shape_of(table, collector)) is not None:
        return partial(rows.read, table, shape, collector)
    return open_flat(filled_down(_grid(table, collector.settings), collector.account), collector)


def _without_own_names(grids: dict[int, Grid]) -> dict[int, Grid]:
    """So that `label_ann` in ann.csv and `label_bo` in bo.csv are the one column `label`."""
    stems = {key: set(names.words_of(Path(each.name).stem)) for key, each in grids.items()}
    common = set.intersection(*stems.values()) if stems else set()
    renamed = {
        key: [
            headers.without_words(name, stems[key] - common) or (name and "label")
            for name in each.columns
        ]
        for key, each in grids.items()
    }
    before, after = (
        Counter(map(frozenset, e)) for e in ([g.columns for g in grids.values()], renamed.values())
    )
    return {
        key: replace(grids[key], columns=dict(zip(own, grids[key].columns.values(), strict=True)))
        for key, own in renamed.items()
        if len(set(own)) == len(own)
        and after[frozenset(own)] > before[frozenset(grids[key].columns)]
    }


def _grid(table: DelimitedText, settings: InputSettings) -> Grid:
    """With the first row among the others, if it is no header."""
    grid = table_grid(table)
    if not lacks_header(grid, table.columns, settings):
        return grid
    table.columns = [f"column {number}" for number in range(1, len(table.columns) + 1)]
    table.first_line = table.header_line
    return replace(table_grid(table), is_headless=True)
