"""Highlighted spans, whose offsets count in the text as potato showed it."""

import re
from collections.abc import Sequence
from typing import Any

from crowdtk.data import records
from crowdtk.data.account import listed
from crowdtk.data.answers import Span
from crowdtk.errors import Source
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout.asking import AmbiguousLayoutError, Pins
from crowdtk.tasks import SPANS
from crowdtk.tasks.spans import offsets
from crowdtk.tools.export.controls import Control
from crowdtk.tools.export.fields import objects_in
from crowdtk.tools.export.responses import Marked
from crowdtk.tools.potato.files import Page

_HIDDEN = re.compile(r"[\x00-\x09\x0b-\x1f\x7f]")  # every control character but the line feed


def span_controls(pages: Sequence[Page], collector: Collector, where: Source) -> list[Control]:
    """An item has one text, so only the spans on one of the fields that were shown are read."""
    is_text_saved = any(page.submission.task for page in pages)

    def control(scheme: str) -> Control:
        own = (span for page in pages for span in page.spans.get(scheme, ()))
        fields = sorted({str(span["target_field"]) for span in own if span.get("target_field")})

        def value(entries: list[dict[str, Any]] | None, source: Source) -> Marked:
            field = _field(fields, collector.settings.text_column, where)
            on_text = [
                each for each in entries or () if each.get("target_field") in (field, "", None)
            ]
            collector.account.leave("second-text span", source, len(entries or ()) - len(on_text))
            return _marked(on_text, source)._replace(located=None if is_text_saved else _located)

        return Control(scheme, value, task=SPANS)

    return [control(scheme) for scheme in {name: None for page in pages for name in page.spans}]


def _field(fields: Sequence[str], named: str | None, where: Source) -> str:
    field = named or "text"
    if fields and field not in fields:
        readings: list[tuple[str, Pins]] = [
            (f"the text is {name!r}", {"text_column": name}) for name in fields
        ]
        cause = f"the spans lie on {listed(fields)} in the data file, and not on {field!r}"
        raise AmbiguousLayoutError.among(cause, readings, where)
    return field


def _marked(entries: Sequence[dict[str, Any]], source: Source) -> Marked:
    spans, surfaces, ids = [], [], []
    for number, entry in enumerate(entries):
        label = entry.get("annotation", entry.get("name"))
        for each in (entry, *objects_in(entry, "additional_parts", source)):
            spans.append(records.span([each.get("start"), each.get("end"), label], source))
            surface = each.get("span", each.get("text"))
            surfaces.append(surface if isinstance(surface, str) and surface else None)
            ids.append(number)
    return Marked(spans, surfaces, ids=ids)


def _located(text: str, spans: Sequence[Span]) -> list[Span]:
    """potato trims the text and collapses its runs of spaces, and a browser counts UTF-16 units."""
    shown: list[int] = []  # where each character that was shown lies in the text
    for at, character in enumerate(text):
        previous = text[shown[-1]] if shown else None
        is_dropped = character == previous == " " or (previous is None and character.isspace())
        if not is_dropped and not _HIDDEN.match(character):
            shown.append(at)
    return [
        span._replace(start=shown[span.start], end=shown[span.end - 1] + 1)
        if 0 <= span.start < span.end <= len(shown)
        else span
        for span in offsets.from_utf16("".join(text[at] for at in shown), spans)
    ]
