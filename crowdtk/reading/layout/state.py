"""The columns that say what became of an answer, and when and how fast it was given."""

from dataclasses import replace
from typing import Any

import numpy as np

from crowdtk.data.table_columns import NameColumn
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.layout import items, names
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.profile import Profile, compared
from crowdtk.reading.layout.survey import Survey
from crowdtk.reading.layout.tallies import TICKED
from crowdtk.reading.sources import revisions
from crowdtk.reading.sources.grid import Grid

_STATUS = frozenset(("status", "state"))
_LATEST = frozenset(("updated", "modified", "edited"))
_FINISHED = frozenset(("submitted", "submit", "end", "completion", "completed", "finished"))
_MILLISECONDS = frozenset(("ms", "msec", "millisecond", "milliseconds"))
_LEAST_SHARED_ROWS = 20
_MOST_NAMED = 5


def is_status(column: Profile) -> bool:
    if names.words_of(names.own_name(column.name)) in (("rejected",), ("is", "rejected")):
        return column.labels.keys() <= {"0", "1", "true", "false", "yes", "no"}
    known = {label for label in column.labels if revisions.status_of(label)}
    return column.has(_STATUS) and column.share_among(known) > 0.5


def with_state(survey: Survey, layout: Layout) -> Layout:
    """Only where a row is one person's work does such a column speak of an answer."""
    spare = survey.spare(layout) if layout.shape in ("long", "one-hot", "transposed") else []
    spare = [each for each in spare if each.has(names.BOOKKEEPING | _STATUS | {"rejected"})]
    if not spare or not layout.answers or (survey.one_author and layout.annotator is None):
        return layout
    of_item = [each for each in spare if _describes_the_item(survey, layout, each)]
    spare = [each for each in spare if each not in of_item]
    status = next((each for each in spare if is_status(each)), None)
    times = [each for each in spare if each.has(names.TIME) and _holds_times(each)]
    time = max(times, key=lambda each: (each.has(_LATEST), each.has(_FINISHED)), default=None)
    spans = [each for each in spare if each.has(names.DURATION | {"time"}) and each not in times]
    spans = [each for each in spans if np.isfinite(revisions.durations(each.sample)).mean() > 0.9]
    batch = next((each for each in spare if names.names_a(each.name, names.BATCH)), None)
    reasons = {each.name: "it never varies within an item" for each in of_item if is_status(each)}
    return replace(
        layout,
        status=status.name if status else None,
        time=time.name if time else None,
        duration=spans[0].name if spans and layout.shape != "transposed" else None,
        batch=batch.name if batch else None,
        reasons={**layout.reasons, **reasons},
    )


def _holds_times(column: Profile) -> bool:
    return bool(np.isfinite(revisions.times(column.sample)).mean() > 0.9)


def _describes_the_item(survey: Survey, layout: Layout, column: Profile) -> bool:
    """Whether an item's rows agree in it, as in the date of a tweet or the fate of a paper."""
    key = items.key_of(layout)
    if not key or column.distinct < 2 or column.has(names.BATCH):
        return False
    is_shared = len(survey.grid) - items.distinct(survey, key) >= _LEAST_SHARED_ROWS
    return is_shared and survey.varying(key, column) == 0


def row_states(grid: Grid, layout: Layout, rows: Ints | slice) -> dict[str, Any]:
    """What those columns say on some rows of a grid."""
    found: dict[str, Any] = {}
    if layout.status is not None:
        cells = grid.columns[layout.status]
        words = [_status(each, layout.status, layout.missing) for each in cells.names]
        found["status"] = NameColumn(cells.codes[rows], words)
    if layout.time is not None:
        cells = grid.columns[layout.time]
        found["time"] = revisions.times(cells.names)[cells.codes[rows]]
    if layout.duration is not None:
        cells = grid.columns[layout.duration]
        unit = 1000 if names.has(layout.duration, _MILLISECONDS) else 1
        found["seconds"] = revisions.durations(cells.names)[cells.codes[rows]] / unit
    if layout.batch is not None:
        cells = grid.columns[layout.batch]
        found["batch"] = NameColumn(cells.codes[rows], cells.names)
    return found


def _status(cell: str, column: str, missing: tuple[str, ...]) -> str:
    if cell and cell in missing:
        return revisions.REJECTED
    if names.has(column, _STATUS):
        return cell
    return revisions.REJECTED if compared(cell) in TICKED else ""
