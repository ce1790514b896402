"""JSONL for doccano's import page."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, BinaryIO

from crowdtk.data.answers import Answer, Span
from crowdtk.reading.sources import json_values as records
from crowdtk.tasks import CHOICES, RATINGS
from crowdtk.tools.imports import labels_of, number_of, spans_of
from crowdtk.tools.prompts import Prompt
from crowdtk.tools.subjects import FIELD, Subject
from crowdtk.writing.output import Output
from crowdtk.writing.records import kept_fields

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")
_UTF16_NOTE = "offsets after an emoji or the like count UTF-16 units, as doccano's editor does"


def write(output: Output, stream: BinaryIO) -> None:
    """One line per answer, in the layout that doccano imports; other fields become metadata."""
    for answer in output.answers:
        record: dict[str, Any] = {"id": answer.item, **output.notice}
        record |= _imported(Subject("item", answer.item), answer.text, answer)
        if (spans := spans_of(answer)) and record["label"] != [span[:3] for span in spans]:
            output.notes.append(_UTF16_NOTE)
        if answer.annotator is not None:
            record["annotator"] = answer.annotator
        if answer.confidence is not None:
            record["confidence"] = answer.confidence
        if spans is None and labels_of(answer) is None:
            record["unlabelled"] = True
        elif output.task is CHOICES:
            record["choices"] = "several"
        if output.task is RATINGS and not output.annotators:
            record["value"] = number_of(answer)
        stream.write(records.line(kept_fields(output, answer) | record))


def _imported(subject: Subject, text: str | None, answer: Answer | None = None) -> dict[str, Any]:
    label: Sequence[object] = []
    if answer is not None:
        label = labels_of(answer) or _triples(text or "", spans_of(answer) or [])
    return {"text": subject.shown(text), "label": label, FIELD: str(subject)}


def _triples(text: str, spans: Sequence[Span]) -> list[tuple[int, int, str]]:
    """doccano's editor counts UTF-16 units."""
    wide = [found.start() for found in _TWO_UNITS.finditer(text)]
    return [
        (start + bisect_left(wide, start), end + bisect_left(wide, end), label)
        for start, end, label, _ in spans
    ]


def write_tasks(asked: Sequence[Prompt], stream: BinaryIO) -> None:
    """The guess is never a label, since it would return as a vote."""
    for prompt in asked:
        text = prompt.guess.text
        if prompt.subject.kind == "proportion":
            text = f"{text} Answer in a comment, such as 25%."
        record = _imported(prompt.subject, text) | prompt.marks() | prompt.notes()
        stream.write(records.line(prompt.kept() | record))
