"""Tables and JSON in the columns that a task declares, such as `left`, `right` and `winner`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from crowdtk.data.account import Interpretation, listed
from crowdtk.data.answer_table import ANONYMOUS, AnswerColumns
from crowdtk.data.table_columns import NameColumn, Places, constant, objects
from crowdtk.errors import DataError, Source, UsageError, suggest
from crowdtk.numeric.arrays import Bools, Ints, distinct, keyed
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout import names
from crowdtk.reading.sources import revisions
from crowdtk.reading.sources.columns import column_called, plain
from crowdtk.reading.sources.grid import Grid, first_rows, joint
from crowdtk.reading.sources.inputs import File, Records
from crowdtk.reading.sources.json_values import objects as objects_in
from crowdtk.reading.sources.nested import Record, Run, joined_id, records_grid
from crowdtk.reading.sources.questions import Company, names_questions
from crowdtk.tasks import TASKS, Task
from crowdtk.tasks.interface.values import Parsing

_SAMPLE_RECORDS, _RUN_RECORDS = 100, 5000
_BY_NAME: tuple[str, ...] = ("turn", "status", "time", "batch")  # roles with one name each
_ONLY_SLOT = "anonymous-1"  # what the join calls the only anonymous vote on an item

Located = Iterable[tuple[Record, Source]]


def task_reader(
    name: str, columns: Sequence[str], grid: Callable[[], Grid], collector: Collector
) -> Callable[[], None] | None:
    """What reads a table with those columns, if they are a task's own."""
    for task in _candidates(collector):
        values, found = task.values, _task_columns(task, columns, collector)
        is_result = collector.one_author and found.keys() >= {*values.result_columns} > set()
        is_answer = task in collector.asked and any(found.keys() >= {*x} for x in values.columns)
        if is_result or is_answer:
            return partial(_read, grid, task, is_result, collector)
    stated = collector.stated_task()
    are_texts = "text" in names.known_roles(list(columns)) and len(collector.order) > 1
    if columns and stated and stated.values.columns and not are_texts:
        wanted = f"give it the columns {' and '.join(stated.values.result_columns)}"
        remedy = wanted if collector.one_author else stated.values.columns_remedy
        raise DataError(f"found no {stated} among {listed(columns)}", remedy, Source(name, 1))
    return None


def record_reader(source: File | Records, collector: Collector) -> Callable[[], None] | None:
    """As `task_reader`, for JSON objects."""
    name = source.name
    located = source.located if isinstance(source, Records) else partial(objects_in, source)
    first = list(islice(located(), _SAMPLE_RECORDS))
    is_open = first and not (collector.asked or collector.settings.names_a_layout)
    claimed = next((x for x in TASKS.values() if is_open and x.values.claims(first[0][0])), None)
    if not (tasks := _candidates(collector)) and claimed is None:
        return None
    has_lines = not any(place.within for _, place in first)

    def grid() -> Grid:
        from crowdtk.reading.sources.flat_json import flat_grid

        flat = flat_grid(source) if has_lines and isinstance(source, File) else None
        return flat or replace(records_grid(name, _runs(located())), has_lines=has_lines)

    if claimed is not None:
        return partial(_read, grid, claimed, False, collector)
    columns: list[str] = []
    for run in _runs(located() if collector.stated_task() in tasks else first):
        columns = list(records_grid(name, [run]).columns)
        if not {"item", "text"}.issuperset(columns):  # many texts may come before any answer
            break
    return task_reader(name, columns, grid, collector)


def _candidates(collector: Collector) -> list[Task]:
    tasks = (task for task in TASKS.values() if collector.one_author or task in collector.asked)
    return [task for task in tasks if task.values.columns]


def _runs(located: Located) -> Iterator[Run]:
    pairs, count = iter(located), 0
    while run := list(islice(pairs, _RUN_RECORDS)):
        lines = [count + at if x.within else x.line or 0 for at, (_, x) in enumerate(run, 1)]
        yield [record for record, _ in run], lines
        count += len(run)


def _task_columns(task: Task, columns: Sequence[str], collector: Collector) -> dict[str, str]:
    """The column of each of the task's fields. The least nested one wins."""
    by_depth = sorted(columns, key=lambda column: -column.count("."))
    spelled = {plain(part): each for each in by_depth for part in (names.own_name(each), each)}
    fields = task.values.result_columns * collector.one_author + task.values.fields
    found = {field: spelled[plain(field)] for field in fields if plain(field) in spelled}
    if given := collector.settings.label_column:
        answer = task.values.result_columns[1] if collector.one_author else task.values.fields[0]
        found |= {answer: column} if (column := column_called(given, columns)) else {}
    return found


def _read(
    make: Callable[[], Grid],
    task: Task,
    is_result: bool,
    collector: Collector,
) -> None:
    grid, settings, account = make(), collector.settings, collector.account
    own = _task_columns(task, list(grid.columns), collector)
    roles = _roles(grid, [each for each in grid.columns if each not in own.values()], collector)
    if is_result:
        key, result = task.values.result_columns
        own, roles = {key: own[key], result: own[result]}, {"item": [own[key]]}
    for called in filter(None, map(grid.doubled.get, own.values())):
        raise DataError(f"two columns are called {called!r}", "rename one", grid.header)
    kept = {x: found for x in settings.keep_columns if (found := column_called(x, [*grid.columns]))}
    used = {*own.values(), *kept.values(), *(each for role in roles.values() for each in role)}
    told = {"label": [x for x in own.values() if x not in roles.get("item", ())], **roles}
    unread = {name: "" for name in grid.columns if name not in used and not is_result}
    account.describe(grid.name, Interpretation(None, told, unread))

    places = Places.in_file(grid.name, grid.lines)
    if not grid.has_lines:
        places = Places.of([grid.source(row) for row in range(len(grid))])
    cells = {role: _cells(grid, columns) for role, columns in roles.items()}
    parsing = Parsing(settings.missing, collector.asked, collector.one_author, account, places)
    parsing.has_items, parsing.rename = "item" in cells, settings.rename
    said = {field: _cells(grid, [column]) for field, column in own.items()}
    value = task.values.parse_columns(said, parsing)
    is_empty = (value.task.codes < 0) & ~_is_text(cells, said, len(grid))
    account.skip_all("empty", places.take(np.flatnonzero(is_empty)))
    if "turn" in cells and "item" in cells:  # the same subject in another turn is no repeat
        keys, codes = distinct(keyed(value.subject.codes + 1, cells["turn"].codes + 1))
        subjects, turns = ["", *value.subject.names], ["", *cells["turn"].names]
        spelled = [f"{subjects[k >> 32]}\0{turns[k & 0xFFFFFFFF]}" for k in keys.tolist()]
        value = value._replace(subject=NameColumn(codes, spelled))

    version = _versions(grid, cells, collector)
    for name in (each for each in kept if each in collector.kept_columns):
        column = grid.columns[kept[name]]
        collector.keep(name, version, objects(column.values or column.words)[column.codes].tolist())
    more: dict[str, Any] = {role: cells.get(role) for role in ("question", "status", "batch")}
    if "time" in roles:
        column = grid.columns[roles["time"][0]]
        more["time"] = revisions.times(column.names)[column.codes]
    fields = {name: _cells(grid, [kept[name]]) for name in collector.fields if name in kept}
    annotator = _annotators(cells, collector)
    collector.add_columns(AnswerColumns(version, annotator, value, places, fields=fields, **more))


def _roles(grid: Grid, columns: list[str], collector: Collector) -> dict[str, list[str]]:
    """The other columns' roles, by their names as in any table, unless the settings name them."""
    settings, spelled = collector.settings, {plain(each): each for each in reversed(columns)}
    roles = {role: [spelled[role]] for role in _BY_NAME if role in spelled}
    if "question" in columns and _names_questions(grid, collector):
        roles["question"] = [columns.pop(columns.index("question"))]
    for role in ("annotator", "text"):
        roles[role] = names.ranked(columns, role)[:1]
    prompts = [spelled[x] for x in ("promptid", "prompt", "query", "text") if x in spelled]
    ids = [*names.ranked(columns, "item"), *prompts]
    recurring = [x for x in ids if x == "item" or len(grid.columns[x].words) < len(grid)]
    roles["item"] = (recurring or ids)[:1]
    roles["text"] = [each for each in roles["text"] if each not in roles["item"]]
    for role in ("item", "annotator", "text", "question"):
        if (given := getattr(settings, f"{role}_column")) is not None:
            parts = [given] if given in grid.columns else filter(None, given.split(","))
            roles[role] = [_called(each.strip(), role, grid) for each in parts]
    return {role: own for role, own in roles.items() if own}


def _names_questions(grid: Grid, collector: Collector) -> bool:
    """Otherwise the column `question` holds the prompts."""
    own = [name for name in ("item", "question") if name in grid.columns]
    first = first_rows(joint(*(grid.columns[name] for name in own))[0])[0]
    rows = zip(*(_cells(grid, [name]).take(first).cells() for name in own), strict=True)
    records = (dict(zip(own, row, strict=True)) for row in rows)
    return names_questions(records, Company.of(collector))


def _called(given: str, role: str, grid: Grid) -> str:
    if (column := column_called(given, list(grid.columns))) is None:
        cause = f"--{role}-column: {grid.name} has no column {given!r}"
        raise UsageError(cause, suggest(given, grid.columns))
    return column


def _cells(grid: Grid, columns: Sequence[str]) -> NameColumn:
    """Several columns make one name. A blank is -1."""
    own = [grid.columns[each] for each in columns]
    if len(own) == 1:
        cells = NameColumn(own[0].codes, own[0].names)
        return cells if all(cells.names) else cells.without_blanks()
    first, codes = first_rows(joint(*own)[0])
    parts = zip(*(objects(each.names)[each.codes[first]] for each in own), strict=True)
    return NameColumn(codes, list(map(joined_id, parts)))


def _is_text(cells: Mapping[str, NameColumn], said: Mapping[str, NameColumn], size: int) -> Bools:
    """[rows] Whether it only states an item."""
    is_text = np.ones(size, bool)
    for each in (*said.values(), *filter(None, [cells.get("annotator")])):
        is_text &= each.codes < 0
    return is_text


def _versions(grid: Grid, cells: Mapping[str, NameColumn], collector: Collector) -> Ints:
    """[rows] A row that names no item has one to itself, which no other input can name."""
    codes, ids = cells.get("item", NameColumn(constant(-1, len(grid)), []))
    rows, codes = np.flatnonzero(codes < 0), codes.copy()
    codes[rows] = len(ids) + np.arange(len(rows))
    mark = f"#{collector.part.number + 1}." if collector.part.number else "#"
    ids = [*ids, *(f"{mark}{number}" for number in range(1, len(rows) + 1))]
    are_distinct = len(rows) == len(ids)
    first, version = first_rows(codes)
    if not are_distinct:
        ids = objects(ids)[codes[first]].tolist()
    texts = None
    if (text := cells.get("text")) is not None:
        own = np.full(len(ids), -1)
        own[version[text.codes >= 0]] = text.codes[text.codes >= 0]
        texts = NameColumn(own, text.names).cells().tolist()
    collector.saw_ids()
    return version + collector.add_items(ids, grid.lines[first], texts, are_distinct=are_distinct)


def _annotators(cells: Mapping[str, NameColumn], collector: Collector) -> NameColumn | str:
    nobody = ANONYMOUS if "item" in cells else _ONLY_SLOT
    if collector.one_author or collector.settings.annotator_from not in ("auto", "content"):
        nobody = ""
    if (given := cells.get("annotator")) is None:
        return nobody
    codes = np.where(given.codes < 0, len(given.names), given.codes)
    return NameColumn(codes, [*given.names, nobody])
