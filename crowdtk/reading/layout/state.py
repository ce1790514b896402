"""The columns that say what became of an answer, and when and how fast it was given."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from crowdtk.numeric.arrays import Bools, Ints
from crowdtk.reading.account import listed
from crowdtk.reading.join.ledger import Ledger
from crowdtk.reading.join.statuses import Revisions
from crowdtk.reading.layout import items, names
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.pinning import as_flags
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
    notes = []
    said = status.cells.names if status is not None and status.has(_STATUS) else []
    said = [each for each in said if compared(each) and each not in survey.settings.missing]
    if unknown := [each for each in dict.fromkeys(said) if not revisions.status_of(each)]:
        notes.append(
            f"rows with the status {listed(unknown)} were counted as votes; "
            f"to leave them out, add {' '.join(as_flags({'missing': unknown[:_MOST_NAMED]}))}"
        )
    reasons = {each.name: "it never varies within an item" for each in of_item if is_status(each)}
    return replace(
        layout,
        status=status.name if status else None,
        time=time.name if time else None,
        duration=spans[0].name if spans and layout.shape != "transposed" else None,
        batch=batch.name if batch else None,
        reasons={**layout.reasons, **reasons},
        notes=(*layout.notes, *notes),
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


class RowStates:
    """What those columns say on each row of a grid."""

    def __init__(self, grid: Grid, layout: Layout, ledger: Ledger) -> None:
        self.void: Bools | None = None  # [rows] taken back or never given, if any row is
        self.statuses: list[str | None] = []
        found: dict[str, Any] = {}
        if layout.status is not None:
            self.cells = grid.columns[layout.status]
            self.statuses = [
                _status(each, layout.status, layout.missing) for each in self.cells.names
            ]
            for status in (revisions.REJECTED, revisions.APPROVED):
                found[status] = self.cells.where([each == status for each in self.statuses])
            self.void = self.cells.where(list(map(revisions.is_void, self.statuses)))
        if layout.time is not None:
            cells = grid.columns[layout.time]
            found["time"] = revisions.times(cells.names)[cells.codes]
        if layout.duration is not None:
            cells = grid.columns[layout.duration]
            unit = 1000 if names.has(layout.duration, _MILLISECONDS) else 1
            found["seconds"] = revisions.durations(cells.names)[cells.codes] / unit
        if layout.batch is not None:
            cells = grid.columns[layout.batch]
            numbers = [ledger.batches[name] if name else -1 for name in cells.names]
            found["batch"] = np.array(numbers, np.int32)[cells.codes]
        self.columns = found

    def of(self, rows: Ints | slice) -> Revisions | None:
        found = {field: values[rows] for field, values in self.columns.items()}
        return Revisions(**found) if found else None

    def ends(self, rows: Ints, is_filled: Bools) -> Bools:
        """Which of the rows take an answer back. A rejected label is handed on as any other."""
        if self.void is None:
            return np.zeros(len(rows), bool)
        ended: Bools = self.void[rows] | (self.columns[revisions.REJECTED][rows] & ~is_filled)
        return ended

    def status_and_time(self, row: int) -> tuple[str, float | None]:
        time = float(self.columns["time"][row]) if "time" in self.columns else math.nan
        return self.statuses[self.cells.codes[row]] or "", None if math.isnan(time) else time


def _status(cell: str, column: str, missing: tuple[str, ...]) -> str | None:
    if cell and cell in missing:
        return revisions.REJECTED
    if names.has(column, _STATUS):
        return revisions.status_of(cell)
    return revisions.REJECTED if compared(cell) in TICKED else None
