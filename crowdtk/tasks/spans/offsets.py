"""Character offsets as tools count them, turned into code points of the untouched text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence

from crowdtk.data.account import Account
from crowdtk.data.answers import Span
from crowdtk.errors import Source
from crowdtk.text.alignment import is_similar, matched, squeezed

_ASTRAL = "[\U00010000-\U0010ffff]"
# Other ways of counting: what is miscounted, and the repair's name.
_COUNTINGS = (
    (_ASTRAL, "spans re-based from UTF-16 offsets"),
    ("\r\n", "spans re-based from offsets that count CRLF as one"),
    (f"{_ASTRAL}|\r\n", "spans re-based from UTF-16 offsets that count CRLF as one"),
)


def from_utf16(text: str, spans: Sequence[Span]) -> list[Span]:
    return list(spans) if text.isascii() else _moved(spans, _converter(text, _ASTRAL))


def checked(
    text: str, spans: Sequence[Span], surfaces: Sequence[str | None], account: Account, at: Source
) -> list[Span]:
    """`spans` under the way of counting by which most of them cover their stated `surfaces`."""

    def misses(candidate: Sequence[Span]) -> int:
        pairs = zip(candidate, surfaces, strict=True)
        return sum(not _covers(text, span, surface) for span, surface in pairs)

    best, repair = list(spans), ""
    if misses(best):
        for pattern, name in _COUNTINGS:
            candidate = _moved(spans, _converter(text, pattern))
            if misses(candidate) < misses(best):
                best, repair = candidate, name
        account.repair(repair, at, sum(new != old for new, old in zip(best, spans, strict=True)))
        account.repair("spans kept at their offsets though their text differs", at, misses(best))
    return best


def carried(spans: Sequence[Span], old: str, new: str) -> list[Span | None] | None:
    """Trimmed spans of `old` on the same characters of `new`; None if it is another text.

    A span whose characters were all deleted becomes None.
    """
    before, after = ([found.start() for found in re.finditer(r"\S", each)] for each in (old, new))
    one, other = squeezed([old]), squeezed([new])
    if len(one) == len(other) and one.lower() == other.lower():
        other = one
    if spans and not is_similar(one, other):
        return None
    ours, theirs = (each.tolist() for each in matched(one, other))
    ours, theirs = [-1, *ours, len(one)], [-1, *theirs, len(other)]
    moved: list[Span | None] = []
    for span in spans:
        first, last = bisect_left(before, span.start), bisect_left(before, span.end) - 1
        # An edge that was edited reaches as far as the unchanged text beside it.
        left, right = bisect_right(ours, first) - 1, bisect_left(ours, last)
        start, end = theirs[left] + (ours[left] < first), theirs[right] - (ours[right] > last)
        is_left = start <= end
        moved.append(span._replace(start=after[start], end=after[end] + 1) if is_left else None)
    return moved


def _covers(text: str, span: Span, surface: str | None) -> bool:
    if surface is None:
        return True
    found = text[span.start : span.end]
    # Label Studio writes a line break inside a span as a backslash and an n.
    return span.end <= len(text) and (
        found == surface or found.split() in (surface.split(), surface.replace("\\n", " ").split())
    )


def _converter(text: str, pattern: str) -> Callable[[int], int]:
    """Maps offsets that count an astral character as two, or CRLF as one, as `pattern` says."""
    counted, shifts = [], [0]
    for found in re.finditer(pattern, text):
        counted.append(found.start() - shifts[-1])
        shifts.append(shifts[-1] + (1 if found[0] == "\r\n" else -1))
    return lambda offset: offset + shifts[bisect_left(counted, offset)]


def _moved(spans: Sequence[Span], convert: Callable[[int], int]) -> list[Span]:
    return [span._replace(start=convert(span.start), end=convert(span.end)) for span in spans]
