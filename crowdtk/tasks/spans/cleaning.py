"""Character spans, checked against their texts."""

from collections.abc import Iterator, Sequence

from crowdtk.data.answers import Span
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.labels import OUTSIDE
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints
from crowdtk.tasks.spans import SPANS
from crowdtk.tasks.spans.offsets import carried

TWICE = "spans dropped for being marked twice in one answer"


def clean_spans(joined: JoinedAnswers, texts: Sequence[str | None], rows: Ints) -> list[list[Span]]:
    """The spans of those rows: renamed, trimmed, distinct, sorted and in the item's text."""
    cleaned, account = [], joined.account
    for row, placed in zip(rows.tolist(), placed_spans(joined, texts, rows), strict=True):
        spans = [span for span in placed if span is not None]
        kept = {span[:3]: span for span in reversed(spans)}
        if len(kept) < len(spans):
            account.repair(TWICE, joined.source(row), len(spans) - len(kept))
        if (value := joined.table.whole[row]).task is not SPANS:
            value.tell_of_loss(account, joined.source(row))
        cleaned.append([kept[key] for key in sorted(kept)])
    return cleaned


def placed_spans(
    joined: JoinedAnswers, texts: Sequence[str | None], rows: Ints
) -> Iterator[list[Span | None]]:
    """Each row's spans in the order given, with None for one that is dropped."""
    version = joined.table.version[rows].tolist()
    for row, item, own in zip(rows.tolist(), joined.item[rows].tolist(), version, strict=True):
        text = texts[item]
        if text is None:
            cause = f"item {joined.items.ids[item]!r} has spans but no text"
            raise DataError(
                cause, 'state its "text" on any line or in any input', joined.source(row)
            )
        own_text = joined.table.versions.texts[own]
        spans = list(_cleaned(joined, row, own, text if own_text is None else own_text))
        if own_text not in (None, text) and own_text is not None:
            spans = _moved(spans, own_text, text, joined, row)
        yield spans


def _moved(
    given: list[Span | None], old: str, new: str, joined: JoinedAnswers, row: int
) -> list[Span | None]:
    spans = list(dict.fromkeys(filter(None, given)))
    if (moved := carried(spans, old, new)) is None:
        cause = (
            f"these spans lie in another text than item {joined.items.ids[joined.item[row]]!r} has"
        )
        remedy = "give each text its own id, or match items with --join text"
        raise DataError(cause, remedy, joined.source(row))
    kind = "spans moved to a copy of their text that is spaced or spelled differently"
    joined.account.repair(kind, joined.source(row), len(set(moved).difference([*spans, None])))
    lost = moved.count(None)
    joined.account.repair("spans dropped as their text was deleted", joined.source(row), lost)
    place = dict(zip(spans, moved, strict=True))
    return [span and place[span] for span in given]


def _cleaned(joined: JoinedAnswers, row: int, version: int, text: str) -> Iterator[Span | None]:
    value = joined.table.whole[row]
    for span in value.located(text, value.spans) if value.located else value.spans:
        start, end, label = span.start, span.end, joined.renamed(span.label)
        if label != span.label and label in ("", OUTSIDE):
            yield None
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
        if repair is not None:
            joined.account.repair(repair, joined.source(row))
        yield Span(start, end, label, span.confidence) if trimmed else None
