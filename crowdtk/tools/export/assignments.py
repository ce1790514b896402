"""A crowd platform's table, which has a row for each assignment that a worker handed in."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from crowdtk.data import records
from crowdtk.data.answers import Revision
from crowdtk.errors import Source
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.columns import plain
from crowdtk.text.times import between, duration, shared_among, timestamp
from crowdtk.tools.export import Submission
from crowdtk.tools.export.fields import Fields, Rows, status_of, without_point

_ANSWERED = ("submitted", "approved", "rejected")
_WITHDRAWN = ("withdrawn", "tainted")  # which also end an answer's earlier copies


class ColumnMap(NamedTuple):
    """The platform's name for each of its own columns, in any spelling. Only `worker` is needed.

    `statuses` gives each of the platform's statuses as submitted, approved or rejected, or as the
    adjective under which such rows are left out.
    """

    worker: str
    status: str
    statuses: Mapping[str, str]
    item: str = ""
    assignment: str = ""
    started: str = ""
    submitted: str = ""
    seconds: str = ""
    batch: str = ""
    month_first: bool = False  # whether 3/4/2024 is in March


class Content(NamedTuple):
    """The project's own cells in a row."""

    task: Fields
    answers: Mapping[str, Any]
    gold: Mapping[str, Any] = {}


def assignments(
    rows: Rows,
    columns: ColumnMap,
    content: Callable[[dict[str, Any], Source], Content],
    collector: Collector,
) -> list[Submission]:
    """A submission for each row, and then the gold of each item that has any."""
    present = {_key(name): name for name in rows[0][0]} if rows else {}
    spellings = {each: present.get(_key(each), each) for each in columns if isinstance(each, str)}

    def cell(row: Mapping[str, Any], column: str) -> str:
        value = row.get(spellings[column]) if column else None
        return "" if value is None else str(value).strip()

    submissions, golds = [], {}
    for row, source in rows:
        status = without_point(cell(row, columns.status))
        status = status_of(status, columns.statuses, columns.status, source, collector)
        task, answers, gold = content(row, source)
        item = without_point(cell(row, columns.item))
        worker = records.name(without_point(cell(row, columns.worker)), columns.worker, source)
        started = timestamp(cell(row, columns.started), columns.month_first)
        submitted = timestamp(cell(row, columns.submitted), columns.month_first)
        revision = Revision(
            cell(row, columns.assignment) or None,
            submitted or started,
            rejected=status == "rejected",
            seconds=duration(cell(row, columns.seconds)) or between(started, submitted),
            batch=cell(row, columns.batch) or None,
            approved=status == "approved",
        )
        if status in _ANSWERED or status in _WITHDRAWN:
            withdrawn = status if status in _WITHDRAWN else None
            submissions.append(Submission(task, item, source, worker, answers, revision, withdrawn))
        else:
            collector.account.skip(status, source)
            submissions.append(Submission(task, item, source))
        if gold and item not in golds:
            golds[item] = Submission(task, item, source, None, gold, gold=True, is_partial=True)
    if not columns.seconds:
        _share_pages(submissions)
    return [*submissions, *golds.values()]


def _key(column: str) -> tuple[bool, str]:
    """CrowdFlower's own `_id` differs from a job's `id` by its first character alone."""
    return column.startswith("_"), plain(column)


def _share_pages(submissions: Sequence[Submission]) -> None:
    """The tasks that a worker handed in at one moment were on one page, and share its time."""
    pages = Counter((each.annotator, each.revision.time) for each in submissions if each.revision)
    for each in submissions:
        if each.revision:
            each.revision = shared_among(each.revision, pages[each.annotator, each.revision.time])
