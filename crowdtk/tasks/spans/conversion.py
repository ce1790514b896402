"""Token tags as character spans and back, for formats that hold only one of the two."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from crowdtk.data.answers import Answer, Span
from crowdtk.data.labels import OUTSIDE, tag_spans
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.tasks.tokens.answer import Tags
from crowdtk.text.tokens import tokenise

UNTYPED = "SPAN"  # the label of a span whose tags, B and I, name no type


def with_spans(answer: Answer, types: tuple[str, ...]) -> Answer:
    """Spans in the answer's own text, if its tokens occur there, or else in the joined tokens.

    Plain tags, which are among `types` as they stand, make a span of each token.
    """
    tokens, text = answer.tokens or (), answer.text
    starts = None if text is None else _located(tokens, text)
    if text is None or starts is None:
        text = " ".join(tokens)
        starts = _located(tokens, text) or []
    if not isinstance(value := answer.value, Tags) or value.tags is None:
        return replace(answer, text=text, value=None)
    confidences = value.span_confidences
    if set(value.tags) <= {*types, None}:
        found = [(at, at + 1, tag) for at, tag in enumerate(value.tags) if tag is not None]
        confidences = value.confidences and [value.confidences[at] for at, _, _ in found]
    else:
        found = tag_spans([tag or OUTSIDE for tag in value.tags])
    scores: Sequence[float | None] = confidences or [None for _ in found]
    spans = [
        Span(starts[first], starts[last - 1] + len(tokens[last - 1]), kind or UNTYPED, confidence)
        for (first, last, kind), confidence in zip(found, scores, strict=True)
    ]
    return replace(answer, text=text, value=TextSpans(spans))


def with_tags(answers: Iterable[Answer], notes: list[str]) -> Iterator[Answer]:
    """BIO tags, on tokens that are cut wherever one of the item's spans starts or ends."""
    for _, grouped in groupby(answers, lambda answer: answer.item):
        group = list(grouped)
        edges = np.array(
            [at for each in group for s in spans_of(each) or () for at in s[:2]], np.int64
        )
        tokens = tokenise([group[0].text or ""], (np.zeros_like(edges), edges))
        assert tokens.offsets is not None
        for answer in group:
            tags = None if (spans := spans_of(answer)) is None else [OUTSIDE] * len(tokens.word)
            done = 0
            for span in sorted(spans or (), key=lambda each: (each.start, -each.end)):
                first, last = np.searchsorted(tokens.offsets[:, 0], span[:2]).tolist()
                if first < done:
                    notes.append(
                        "tags cannot nest, so of overlapping spans the outer or first was kept"
                    )
                elif tags is not None and last > first:
                    tags[first:last] = [
                        f"B-{span.label}",
                        *[f"I-{span.label}"] * (last - first - 1),
                    ]
                    done = last
            yield replace(answer, tokens=tokens.of_item(0), value=Tags(tags))


def spans_of(answer: Answer) -> Sequence[Span] | None:
    return answer.value.spans if isinstance(answer.value, TextSpans) else None


def _located(tokens: Iterable[str], text: str) -> list[int] | None:
    starts, position = [], 0
    for token in tokens:
        if (start := text.find(token, position)) < 0:
            return None
        starts.append(start)
        position = start + len(token)
    return starts
