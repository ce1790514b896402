"""Which of a task's fields is the text, and how the offsets of its spans count."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from operator import ne

from crowdtk.data.account import Account
from crowdtk.data.answers import Span
from crowdtk.tasks.spans import offsets
from crowdtk.tools.export.fields import Fields
from crowdtk.tools.export.responses import Marked, Response

_SAMPLE = 200  # answers whose spans are tried on each field
_GOOD_FIT = 0.9  # the share of the spans' edges that lie between words
_NO_PROSE = re.compile(r"\w+://\S*|/data/\S*|[\da-f]{8}[\da-f-]{16,}|\d{4}-\d\d-\d\d[T ][\d:.+Z-]+")
_UNSPACED = re.compile("[\u0e00-\u0eff\u2e80-\u9fff]")  # Thai, Lao, Chinese and Japanese


def text_field(
    tasks: Sequence[Fields],
    known: Sequence[str],
    taken: Collection[str | None],
    marked: Sequence[tuple[Fields, Marked]] = (),
) -> str | None:
    """The field that the spans fit; else one that is `known`, is called text, or holds the most."""
    values: dict[str, set[str]] = defaultdict(set)
    for task in tasks:
        for name, value in task.items():
            if isinstance(value, str):
                values[name].add(value)
    by_folded = {name.casefold(): name for name in values}
    named = [by_folded[name] for name in map(str.casefold, (*known, "text")) if name in by_folded]
    amounts = {name: _amount(each) for name, each in values.items() if name not in taken}
    others = sorted((name for name in amounts if any(amounts[name])), key=amounts.__getitem__)
    candidates = [*named, *reversed(others)]
    sample = [each for each in marked if each[1].spans][:_SAMPLE]
    if any(any(each.surfaces or ()) for _, each in sample):
        return max(candidates, key=lambda name: _surfaces_found(name, sample), default=None)
    if sample and not any(name.casefold() in by_folded for name in known):
        return max(candidates, key=lambda name: _fit(name, sample), default=None)
    return next(iter(candidates), None)


def rebase(responses: Sequence[Response], account: Account, certainly: bool = False) -> None:
    """Turn a browser's UTF-16 offsets into code points, unless words show that they already are.

    Labels that were imported keep whatever offsets they came with.
    """
    changes, gain = [], 0
    for each in responses:
        if isinstance(each.value, Marked) and each.text and not each.text.isascii():
            old, new = each.value.spans, offsets.from_utf16(each.text, each.value.spans)
            changes.append((each, each.value, new, sum(map(ne, old, new))))
            gain += _clean_edges(each.text, new) - _clean_edges(each.text, old)
    for each, marked, new, moved in changes if certainly or gain >= 0 else ():
        each.value = marked._replace(spans=new)
        if not certainly:
            account.repair("spans re-based from UTF-16 offsets", each.source, moved)


def _amount(values: Collection[str]) -> tuple[int, int]:
    """The characters of prose, and of any kind. Instructions that every task repeats count once."""
    texts = [each for each in values if not each.isdigit()]
    prose = (each for each in texts if not _NO_PROSE.fullmatch(each))
    return sum(map(len, prose)), sum(map(len, texts))


def _surfaces_found(name: str, sample: Sequence[tuple[Fields, Marked]]) -> int:
    """A point for each span whose recorded text is in the field, and another if it is in place."""
    points = 0
    for task, marked in sample:
        text = str(task.get(name, ""))
        for span, surface in zip(marked.spans, marked.surfaces or (), strict=False):
            if surface:
                points += (surface in text) + (text[span.start : span.end] == surface)
    return points


def _fit(name: str, sample: Sequence[tuple[Fields, Marked]]) -> tuple[bool, bool]:
    """Whether the spans lie within the field, and whether they lie on its words."""
    inside, clean, edges = 0, 0, 0
    for task, marked in sample:
        text, spans = str(task.get(name, "")), marked.spans
        rebased = offsets.from_utf16(text, spans)
        inside += 2 * sum(span.end <= len(text) for span in rebased)
        clean += max(_clean_edges(text, spans), _clean_edges(text, rebased))
        edges += 2 * len(spans)
    return inside >= _GOOD_FIT * edges, clean >= _GOOD_FIT * edges


def _clean_edges(text: str, spans: Sequence[Span]) -> int:
    """How many of the spans' edges neither cut a word nor take in a space."""
    pairs = (
        (text[inner : inner + 1], text[outer : outer + 1])
        for start, end, _, _ in spans
        for inner, outer in ((start, start - 1), (end - 1, end))
    )
    return sum(bool(inner.strip()) and not _is_one_word(inner, outer) for inner, outer in pairs)


def _is_one_word(inner: str, outer: str) -> bool:
    return inner.isalnum() and outer.isalnum() and not _UNSPACED.match(inner)
