"""Character spans, checked against their texts."""

from collections.abc import Sequence

from crowdtk.data.answers import Span
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.labels import OUTSIDE
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks.spans.offsets import carried


def clean_spans(joined: JoinedAnswers, texts: Sequence[str | None], rows: Ints) -> list[list[Span]]:
    """The spans of those rows: renamed, trimmed, distinct, sorted and in the item's text."""
    version = joined.table.version[rows].tolist()
    cleaned = []
    for row, item, own in zip(rows.tolist(), joined.item[rows].tolist(), version, strict=True):
        text = texts[item]
        if text is None:
            cause = f"item {joined.items.ids[item]!r} has spans but no text"
            raise DataError(
                cause, 'state its "text" on any line or in any input', joined.source(row)
            )
        own_text = joined.table.versions.texts[own]
        spans = _cleaned(joined, row, own, text if own_text is None else own_text)
        if own_text not in (None, text) and own_text is not None:
            spans = _moved(spans, own_text, text, joined, row)
        cleaned.append(spans)
    return cleaned


def _moved(spans: list[Span], old: str, new: str, joined: JoinedAnswers, row: int) -> list[Span]:
    if (moved := carried(spans, old, new)) is None:
        cause = (
            f"these spans lie in another text than item {joined.items.ids[joined.item[row]]!r} has"
        )
        remedy = "give each text its own id, or match items with --join text"
        raise DataError(cause, remedy, joined.source(row))
    kind = "spans moved to a copy of their text that is spaced or spelled differently"
    joined.account.repair(kind, joined.source(row), len(set(moved).difference(spans)))
    lost = len(spans) - len(moved)
    joined.account.repair("spans dropped as their text was deleted", joined.source(row), lost)
    return moved


def _cleaned(joined: JoinedAnswers, row: int, version: int, text: str) -> list[Span]:
    kept: dict[tuple[int, int, str], Span] = {}
    value = joined.table.whole[row]
    for span in value.located(text, value.spans) if value.located else value.spans:
        start, end, label = span.start, span.end, joined.renamed(span.label)
        if label != span.label and label in ("", OUTSIDE):
            continue
        repair = None
        if not 0 <= start <= end <= len(text):
            if joined.table.part_of_version(version).is_native:
                cause = f"the span {start}-{end} does not lie in a text of {len(text)} characters"
                remedy = "count code points from 0, with the end exclusive and after the start"
                raise DataError(cause, remedy, joined.source(row))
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
            joined.account.repair(repair, joined.source(row))
    return [kept[key] for key in sorted(kept)]
