"""A sheet per person with a column per question, which alone looks like a wide table."""

from dataclasses import replace

from crowdtk.data.answer_table import AnswerTable
from crowdtk.reading.account import listed
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout.groups import are_people
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.long import label_readings
from crowdtk.reading.layout.survey import Survey

_MOST_COMPARED = 20_000
_MOST_EDITED = 0.15  # of the answers, between two exports of one sheet


def check_against_previous(survey: Survey, layout: Layout, collector: Collector) -> None:
    """Refuse a wide table whose columns gave other answers to the same items in the last input."""
    ledger, columns = collector.catalogue, layout.roles.get("annotators", [])
    if len(ledger.parts) < 2 or not columns or layout.questions:
        return
    previous = collector.account.interpretations.get(ledger.parts[-2].name)
    is_pinned = survey.wide or survey.settings.layout == "wide"
    if is_pinned or previous is None or set(previous.roles.get("annotators", ())) != set(columns):
        return
    before, after = (_said(collector.table(), each.number) for each in ledger.parts[-2:])
    shared = before.keys() & after.keys()
    changed = sum(before[key] != after[key] for key in shared)
    voters = survey.profiles(columns)
    if changed < max(4, _MOST_EDITED * len(shared)) or are_people(voters):
        return
    readings = label_readings(replace(layout, answers=()), voters)
    readings.insert(1, ("the columns are annotators, and the later input replaces answers", layout))
    cause = (
        f"{ledger.parts[-2].name} has other answers under {listed(columns)} for the same items, "
        "so each file may be one person's"
    )
    raise survey.refusal(cause, readings)


def _said(table: AnswerTable, part: int) -> dict[tuple[str, str | None, int], int]:
    """The first label of some answers, by item and annotator."""
    versions, rows = table.versions, ((table.part == part) & (table.size > 0)).nonzero()[0]
    rows = rows[:_MOST_COMPARED]
    values = table.label[table.starts[rows]].tolist()
    keys = (each[rows].tolist() for each in (table.version, table.annotator))
    return {
        (versions.ids[version], versions.texts[version], annotator): value
        for version, annotator, value in zip(*keys, values, strict=True)
    }
