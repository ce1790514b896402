"""One item's predicted and gold spans, brought to the same positions and lined up."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise, zip_longest

from crowdtk.data.answers import Answer, Span
from crowdtk.data.labels import OUTSIDE, tag_spans
from crowdtk.errors import DataError
from crowdtk.metrics.pairing import has_labels, letters
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.tasks.tokens.answer import Tags

# A gold span and the predicted span with its boundaries, and whether it is a boundary error.
Match = tuple[Span | None, Span | None, bool]
_NO_TAGS = Tags()


def tags_of(answer: Answer) -> Tags:
    return answer.value if isinstance(answer.value, Tags) else _NO_TAGS


def comparable_spans(ours: Answer, gold: Answer) -> tuple[list[Span], list[Span]]:
    """Both answers' spans, less the predictions that touch a token which the gold leaves open.

    Answers on other tokens, or on texts that are spaced differently, meet in the text without its
    white space.
    """
    true = _spans(gold)
    if not has_labels(ours):
        return [], true
    found = _spans(ours)
    unseen = [
        Span(at, at + 1, "") for at, tag in enumerate(tags_of(gold).tags or ()) if tag is None
    ]
    offsets = [isinstance(each.value, TextSpans) for each in (ours, gold)]
    if not any(offsets) and not is_recut(ours, gold):
        check_tokens(ours, gold)
    elif not all(offsets) or _texts_differ(ours, gold):
        ours_at, gold_at = _positions(ours, gold), _positions(gold, ours)
        found, true, unseen = _moved(found, ours_at), _moved(true, gold_at), _moved(unseen, gold_at)
    if unseen:
        ends = [each.end for each in unseen]
        following = ((span, bisect_left(ends, span.start + 1)) for span in found)
        found = [span for span, at in following if at == len(ends) or unseen[at].start >= span.end]
    return found, true


def line_up(found: Sequence[Span], true: Sequence[Span]) -> Iterator[Match]:
    """Use each span once: exact matches, then boundary errors, then type errors, then the rest."""
    ours = {span[:3]: span for span in found}
    missed = []
    for key, span in {span[:3]: span for span in true}.items():
        if key in ours:
            yield span, ours.pop(key), False
        else:
            missed.append(span)
    if not (ours or missed):
        return
    near_ours, near_true = _overlapping(list(ours.values()), missed)
    left: defaultdict[tuple[int, int], list[Span]] = defaultdict(list)
    for key in sorted(ours):
        if ours[key] in near_ours:
            yield None, ours[key], True
        else:
            left[key[:2]].append(ours[key])
    for span in sorted(missed, key=lambda span: span[:3]):
        rivals = [] if span in near_true else left[span.start, span.end]
        yield span, rivals.pop() if rivals else None, span in near_true
    yield from ((None, span, False) for spans in left.values() for span in spans)


def is_recut(ours: Answer, gold: Answer) -> bool:
    """Whether both have tokens, which cut the same characters differently."""
    if ours.tokens is None or gold.tokens is None:
        return False
    return ours.tokens != gold.tokens and letters(ours) == letters(gold)


def as_seen(gold: Answer, answer: Answer) -> Answer:
    """The gold without the tags of the tokens that the answer leaves open, wholly or in part."""
    true, given = tags_of(gold).tags, tags_of(answer).tags
    if true is None or given is None or None not in given:
        return gold
    seen = [tag is not None for tag in given]
    if is_recut(answer, gold):
        tokens = zip(seen, pairwise(_positions(answer, gold)), strict=True)
        by_letter = [saw for saw, (start, end) in tokens for _ in range(start, end)]
        seen = [all(by_letter[start:end]) for start, end in pairwise(_positions(gold, answer))]
    elif len(seen) != len(true):
        return gold  # scoring it will name the fault
    tags = zip(true, seen, strict=True)
    return replace(gold, value=Tags([tag if saw else None for tag, saw in tags]))


def check_tokens(ours: Answer, gold: Answer) -> None:
    """Refuse tags that were given to different tokens."""
    remedy = "score against the gold of the same text, tokenised in the same way"
    if ours.tokens is not None and gold.tokens is not None and ours.tokens != gold.tokens:
        for number, both in enumerate(zip_longest(ours.tokens, gold.tokens), 1):
            if both[0] != both[1]:
                here, there = ("missing" if each is None else repr(each[:40]) for each in both)
                cause = f"token {number} of item {ours.item!r} is {here}, but {there} {_in(gold)}"
                raise DataError(cause, remedy, ours.source)
    given, true = tags_of(ours).tags, tags_of(gold).tags
    if given and true and len(given) != len(true):
        cause = f"item {ours.item!r} has {len(given)} tags, but {len(true)} {_in(gold)}"
        raise DataError(cause, remedy, ours.source)


def _spans(answer: Answer) -> list[Span]:
    if isinstance(answer.value, TextSpans):
        return list(answer.value.spans or ())
    own = tags_of(answer)
    ranges = tag_spans([tag or OUTSIDE for tag in own.tags or ()])
    stated: Sequence[float] = own.span_confidences or ()
    if len(stated) != len(ranges) and own.confidences:
        stated = [min(own.confidences[start:end]) for start, end, _ in ranges]
    if len(stated) != len(ranges):
        return [Span(*each) for each in ranges]
    return [Span(*each, confidence) for each, confidence in zip(ranges, stated, strict=True)]


def _positions(answer: Answer, other: Answer) -> list[int]:
    """How many letters come before each of the answer's tokens or characters."""
    pieces = (answer.text or other.text) if isinstance(answer.value, TextSpans) else answer.tokens
    if pieces is None:
        cause = f"item {answer.item!r} has no text, which is needed to compare tags with offsets"
        raise DataError(cause, "add its `text` or `tokens`", answer.source)
    _check_texts("".join("".join(pieces).split()), letters(other), answer, other)
    return [0, *accumulate(len("".join(piece.split())) for piece in pieces)]


def _moved(spans: list[Span], positions: list[int]) -> list[Span]:
    return [each._replace(start=positions[each.start], end=positions[each.end]) for each in spans]


def _texts_differ(ours: Answer, gold: Answer) -> bool:
    return None not in (ours.text, gold.text) and ours.text != gold.text


def _check_texts(text: str, other_text: str | None, answer: Answer, other: Answer) -> None:
    if other_text is not None and text != other_text:
        at = next(at for at, both in enumerate(zip_longest(text, other_text)) if both[0] != both[1])
        here, there = (each[max(at - 10, 0) : at + 20] for each in (text, other_text))
        place = "in the other file" if other.source is None else f"at {other.source}"
        cause = f"item {answer.item!r} reads {here!r}, but {there!r} {place}"
        raise DataError(cause, "score against the gold of the same text", answer.source)


def _overlapping(found: list[Span], true: list[Span]) -> tuple[set[Span], set[Span]]:
    """Spans paired one to one with a span of the same type that they overlap."""
    ours, theirs = (
        sorted(spans, key=lambda span: (span.label, span.end, span.start), reverse=True)
        for spans in (found, true)
    )
    near_ours, near_true = set(), set()
    while ours and theirs:
        one, other = ours[-1], theirs[-1]
        if one.label == other.label and one.start < other.end and other.start < one.end:
            near_ours.add(ours.pop())
            near_true.add(theirs.pop())
        else:
            (ours if (one.label, one.end) < (other.label, other.end) else theirs).pop()
    return near_ours, near_true


def _in(gold: Answer) -> str:
    return "in the gold" if gold.source is None else f"in the gold ({gold.source})"
