"""The roles that follow from the names once the answers are known: gold, status, time and so on."""

from dataclasses import replace

import numpy as np

from crowdtk.numeric.arrays import Floats
from crowdtk.reading.layout import keys, names
from crowdtk.reading.layout.column import Column, named
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.missing import missing_cells
from crowdtk.reading.layout.names import Kind
from crowdtk.reading.layout.sheet import Sheet
from crowdtk.reading.sources import revisions

_OF_GOLD = (names.GOLD - {"expected", "intended", "actual"}) | {"true"}
_BESIDE_GOLD = frozenset(("label", "answer", "class", "standard", "ground"))
_LATEST = frozenset(("updated", "modified", "edited"))
_FINISHED = frozenset(("submitted", "submit", "end", "completion", "completed", "finished"))
_LEAST_SHARED_ROWS = 20


def completed(sheet: Sheet, layout: Layout) -> Layout:
    trusted = [e.name for e in sheet.free(layout.used) if e.name in sheet.purpose.trust]
    if layout.shape == "wide" and not (layout.questions or layout.annotator):
        layout = replace(layout, answers=(*layout.answers, *(e for e in trusted if e != "gold")))
    spare = sheet.free(layout.used)
    if layout.shape not in ("transposed", "tokens"):
        layout = replace(layout, gold=_gold(sheet, spare))
    if layout.is_anonymous and layout.shape == "long" and len(layout.answers) == 1:
        counts = [e for e in spare if e.is_whole and names.words_of(e.name)[0:1] in _COUNTS]
        is_tally = not keys.repeats(sheet, [*layout.item, *layout.answers])
        layout = replace(layout, count=counts[0].name if counts and is_tally else None)
    is_one_persons = layout.shape in ("long", "one-hot", "transposed") and bool(layout.answers)
    if is_one_persons and (layout.annotator or not sheet.purpose.one_author):
        layout = _with_state(
            sheet, layout, [e for e in spare if e.kind in (Kind.RECORD, Kind.SITTING)]
        )
    return replace(layout, missing=missing_cells(sheet, layout))


_COUNTS = [(word,) for word in (*names.COUNT, "votes")]


def _gold(sheet: Sheet, spare: list[Column]) -> str | None:
    kept = sheet.flags.kept.values()
    golds = [e for e in spare if e.kind is Kind.GOLD and (e.name not in kept or e.name == "gold")]
    spelled = [e for e in golds if (_OF_GOLD | _BESIDE_GOLD).issuperset(names.words_of(e.name))]
    return next(iter(names.ranked(named(golds), "gold") or named(spelled)), None)


def _with_state(sheet: Sheet, layout: Layout, spare: list[Column]) -> Layout:
    """Only where a row is one person's work does such a column speak of an answer."""
    batch = next(
        (each for each in spare if names.words_of(each.name)[:1] and _is_batch(each)), None
    )
    spare = [each for each in spare if not _describes_the_item(sheet, layout, each)]
    status = next((each for each in spare if _is_status(each)), None)
    times = [e for e in spare if e.has(names.TIME) and _is_mostly(revisions.times(e.sample))]
    time = max(times, key=lambda each: (each.has(_LATEST), each.has(_FINISHED)), default=None)
    spans = [each for each in spare if each.has(names.DURATION | {"time"}) and each not in times]
    spans = [each for each in spans if _is_mostly(revisions.durations(each.sample))]
    return replace(
        layout,
        status=status.name if status else None,
        time=time.name if time else None,
        duration=spans[0].name if spans and layout.shape != "transposed" else None,
        batch=batch.name if batch else None,
    )


def _is_batch(column: Column) -> bool:
    return column.kind is Kind.SITTING and column.has(names.BATCH)


def _is_status(column: Column) -> bool:
    """A column called `state` may be a region, so one of its cells must be a known status."""
    if column.has(frozenset(("rejected",))):
        return column.is_box and len(names.words_of(names.own_name(column.name))) <= 2
    return column.has(names.STATUS) and any(map(revisions.status_of, column.labels))


def _is_mostly(parsed: Floats) -> bool:
    return bool(np.isfinite(parsed).mean() > 0.9)


def _describes_the_item(sheet: Sheet, layout: Layout, column: Column) -> bool:
    """Whether an item's rows agree in it, as in the date of a tweet or the fate of a paper."""
    key = layout.item or tuple(filter(None, [layout.text]))
    is_seen = bool(key) and len(sheet) - sheet.count(key) >= _LEAST_SHARED_ROWS
    return is_seen and column.distinct > 1 and sheet.determines(key, column.name)
