"""Character spans, checked against their texts."""

from collections.abc import Sequence

from crowdtk.data.answers import Span
from crowdtk.data.labels import OUTSIDE
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.join.names import renamed
from crowdtk.reading.join.offsets import carried
from crowdtk.reading.join.rows import Rows


def clean_spans(rows: Rows, texts: Sequence[str | None], some: Ints) -> dict[int, list[Span]]:
    """The spans of `some` rows: renamed, trimmed, distinct, sorted and in the item's text."""
    version = rows.ledger.answers.version.array()[some].tolist()
    cleaned = {}
    for row, item, own in zip(some.tolist(), rows.item[some].tolist(), version, strict=True):
        text = texts[item]
        if text is None:
            cause = f"item {rows.items.ids[item]!r} has spans but no text"
            raise DataError(cause, 'state its "text" on any line or in any input', rows.source(row))
        own_text = rows.ledger.versions.texts[own]
        spans = _cleaned(rows, row, own, text if own_text is None else own_text)
        if own_text not in (None, text) and own_text is not None:
            spans = _moved(spans, own_text, text, rows, row)
        cleaned[row] = spans
    return cleaned


def _moved(spans: list[Span], old: str, new: str, rows: Rows, row: int) -> list[Span]:
    if (moved := carried(spans, old, new)) is None:
        cause = f"these spans lie in another text than item {rows.items.ids[rows.item[row]]!r} has"
        remedy = "give each text its own id, or match items with --join text"
        raise DataError(cause, remedy, rows.source(row))
    kind = "spans moved to a copy of their text that is spaced or spelled differently"
    rows.account.repair(kind, rows.source(row), len(set(moved).difference(spans)))
    lost = len(spans) - len(moved)
    rows.account.repair("spans dropped as their text was deleted", rows.source(row), lost)
    return moved


def _cleaned(rows: Rows, row: int, version: int, text: str) -> list[Span]:
    kept: dict[tuple[int, int, str], Span] = {}
    for span in rows.ledger.answers.spans[row]:
        start, end, label = span.start, span.end, renamed(span.label, rows)
        if label != span.label and label in ("", OUTSIDE):
            continue
        repair = None
        if not 0 <= start <= end <= len(text):
            if rows.ledger.part_of_version(version).is_native:
                cause = f"the span {start}-{end} does not lie in a text of {len(text)} characters"
                remedy = "count code points from 0, with the end exclusive and after the start"
                raise DataError(cause, remedy, rows.source(row))
            start, end = (min(max(each, 0), len(text)) for each in (start, end))
            repair = "spans cut off at the end of their text"
        piece = text[start:end]
        if len(trimmed := piece.strip()) < len(piece):
            start += len(piece) - len(piece.lstrip())
            end, repair = start + len(trimmed), "spans trimmed of white space"
        if not trimmed:
            repair = "spans dropped for covering no text"
        elif (start, end, label) in kept:
            repair = "spans dropped for being marked twice in one answer"
        else:
            kept[start, end, label] = Span(start, end, label, span.confidence)
        if repair is not None:
            rows.account.repair(repair, rows.source(row))
    return [kept[key] for key in sorted(kept)]
