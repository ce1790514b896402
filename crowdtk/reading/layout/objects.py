"""JSON objects and data frames: our own records where they are, and else a grid."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from crowdtk.errors import Source
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout import names
from crowdtk.reading.layout.documents import records_in
from crowdtk.reading.layout.nesting import are_items, paths_to_answers, spread_all, unnested
from crowdtk.reading.layout.own_records import are_own, fit_no_grid
from crowdtk.reading.sources import json_values, jsonl
from crowdtk.reading.sources.embedded import parsed, parsed_pairs
from crowdtk.reading.sources.grid import Coded, Grid, grid_records, is_flat
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.nested import Record, Run, keys_of, records_grid
from crowdtk.reading.sources.questions import Company, names_questions
from crowdtk.reading.task_columns import task_reader

SAMPLE_RECORDS = 1000
RUN_RECORDS = 5000
_SAMPLE_COLUMNS = 200
_MANY_FILES = 10

# A table that needs a layout, or else the function that reads our own records.
Opened = Grid | Callable[[], None]


@dataclass(frozen=True)
class _Objects:
    """Records that can be gone through again, with a row for each answer at the end of `paths`."""

    name: str
    given: Callable[[], Iterator[Run]]
    has_lines: bool
    paths: Sequence[str] = ()

    def runs(self) -> Iterator[Run]:
        return (spread_all(run, self.paths) if self.paths else run for run in self.given())

    def located(self) -> Iterator[tuple[Record, Source]]:
        for records, lines in self.runs():
            for record, line in zip(records, lines, strict=True):
                place = (line, None) if self.has_lines else (None, f"record {line}")
                own = unnested(record, self.paths[0]) if self.paths else record
                yield own, Source(self.name, *place)

    def sample(self) -> list[Record]:
        return [record for record, _ in islice(self.located(), SAMPLE_RECORDS)]


def open_json(file: File, collector: Collector) -> Opened:
    is_delimited = json_values.is_line_delimited(file)
    records = json_sample(file) if is_delimited else [each for each, _ in json_values.objects(file)]
    # Among many files, an object with several lists is one item's record, and no wrapper.
    lists = sum(isinstance(each, list) for record in records[:1] for each in record.values())
    is_one_of_many = len(collector.order) >= _MANY_FILES and 1 < lists < len(records[0])
    is_whole = len(records) == 1 and not is_one_of_many
    inner = records_in(records[0], collector.settings) if is_whole else None
    if inner is not None or not is_delimited:
        return _opened(_Objects(file.name, lambda: _in_runs(inner or records), False), collector)
    if (is_own := are_own(records, collector)) and "question" not in keys_of(records):
        return partial(jsonl.read, file, collector)
    if not is_own and not file.is_small:
        from crowdtk.reading.sources.flat_json import flat_grid

        if (grid := flat_grid(file)) is not None:
            return open_flat(grid, collector)
    return _opened(_Objects(file.name, lambda: _lines(file), True), collector)


def open_records(
    name: str, records: Sequence[Record], collector: Collector, lines: Sequence[int] | None = None
) -> Opened:
    """Without `lines`, a record's position stands for its line."""
    return _opened(_Objects(name, lambda: _in_runs(records, lines), True), collector)


def open_frame(name: str, frame: object, collector: Collector) -> Opened:
    from crowdtk.reading.sources.frames import frame_grid

    grid = frame_grid(name, frame)
    if own := task_reader(name, list(grid.columns), lambda: grid, collector):
        return own
    columns = islice(grid.columns.values(), _SAMPLE_COLUMNS if len(grid) else 0)
    filled = np.array([np.argmin(cells.blank) for cells in columns], np.int64)
    sample = grid_records(grid, np.union1d(np.arange(min(len(grid), 20)), filled))
    if is_flat(grid) and not fit_no_grid(sample, collector):
        return open_flat(grid, collector)
    return open_records(grid.name, grid_records(grid), collector)


def open_flat(grid: Grid, collector: Collector) -> Opened:
    """A grid whose strings spell nested answers is read as the records that it was made from."""
    holders = [
        name
        for name, cells in grid.columns.items()
        if names.has(name, names.ANSWER | names.PERSON)
        if not any(isinstance(each, list | tuple | dict) for each in cells.values or ())
    ]
    if "annotator" in names.known_roles(list(grid.columns)):
        holders = []
    if nested := {name: own for name in holders if (own := _parsed(grid, name, collector))}:
        records = grid_records(replace(grid, columns=grid.columns | nested))
        return open_records(grid.name, records, collector, grid.lines.tolist())
    return grid


def json_sample(file: File) -> list[Record]:
    return [record for record, _ in islice(json_values.objects(file), SAMPLE_RECORDS)]


def _parsed(grid: Grid, name: str, collector: Collector) -> Coded | None:
    """Pairs without braces are labels as they stand where the settings say what a cell holds."""
    cells, settings = grid.columns[name], collector.settings
    is_told = settings.task == "choices" or settings.choice_separator is not None
    is_told = is_told or settings.layout in ("long", "list") or name in settings.wide_columns
    are_labels = is_told or collector.one_author or names.has(name, names.TIME)
    return parsed(cells) or (None if are_labels else parsed_pairs(cells))


def _opened(objects: _Objects, collector: Collector) -> Opened:
    sample = objects.sample()
    if not fit_no_grid(sample, collector):
        objects = replace(objects, paths=paths_to_answers(sample, collector.settings, objects.name))
    sample = objects.sample() if objects.paths else sample
    is_own = (fit_no_grid if objects.paths else are_own)(sample, collector)
    if is_own or (grid := _grid(objects, keys_of(sample), collector)) is None:
        return partial(_read_own, objects, "question" in keys_of(sample), collector)
    if not objects.paths:
        return open_flat(grid, collector)
    has_items = are_items(next(objects.runs())[0], objects.paths[-1])
    return replace(grid, answers_at=None) if has_items else grid


def _read_own(objects: _Objects, has_questions: bool, collector: Collector) -> None:
    records = (record for record, _ in objects.located())
    by_question = has_questions and names_questions(records, Company.of(collector))
    jsonl.read_all(objects.located(), collector, by_question)


def _grid(objects: _Objects, seen: set[str], collector: Collector) -> Grid | None:
    """None if a record with fields that were not `seen` at first is more than a grid can hold."""
    fits = True

    def runs() -> Iterator[Run]:
        nonlocal fits
        for records, lines in objects.runs():
            if not objects.paths and not (keys := keys_of(records)) <= seen:
                seen.update(keys)
                if not (fits := not fit_no_grid(records, collector)):
                    return
            yield records, lines

    grid = records_grid(objects.name, runs())
    answers_at = objects.paths[-1] if objects.paths else None
    return replace(grid, has_lines=objects.has_lines, answers_at=answers_at) if fits else None


def _in_runs(records: Sequence[Record], lines: Sequence[int] | None = None) -> Iterator[Run]:
    lines = lines or range(1, len(records) + 1)
    for start in range(0, len(records), RUN_RECORDS):
        yield records[start : start + RUN_RECORDS], lines[start : start + RUN_RECORDS]


def _lines(file: File) -> Iterator[Run]:
    for first, found in json_values.blocks(file):
        if set(map(type, found)) == {dict}:
            yield found, range(first, first + len(found))
        elif pairs := list(json_values.located(found, file, first)):
            yield [record for record, _ in pairs], [source.line or 0 for _, source in pairs]
