"""The export of one span layer from the agreement page: a row per span, with no whole text."""

from collections import defaultdict
from typing import Any

from crowdtk.data import records
from crowdtk.errors import DataError
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources import json_values
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.probe import Probe
from crowdtk.tools.export.fields import optional_name
from crowdtk.tools.inception.documents import Document, Mark, pieced_together
from crowdtk.tools.inception.files import PSEUDO_USERS, UserDocument

_BACKUP = "export a project backup with UIMA CAS or WebAnno TSV v3 as the secondary format"


def is_span_list(probe: Probe) -> bool:
    """Its `text` is the span's own, where another list of spans may have the whole document's."""
    if not {"doc", "user", "begin", "end", "text", "label"} <= probe.keys | set(probe.columns):
        return False
    cells = probe.table.sample if probe.table else []
    rows = probe.records or [dict(zip(probe.columns, each, strict=False)) for each in cells]
    return 2 * sum(map(_has_only_its_text, rows)) > len(rows)


def _has_only_its_text(span: dict[str, Any]) -> bool:
    begin, end = (str(span.get(key)).strip()[:18] for key in ("begin", "end"))
    is_whole = begin.isdecimal() and end.isdecimal()
    return is_whole and int(end) - int(begin) >= len(str(span.get("text")))


def works(file: File, collector: Collector) -> list[UserDocument]:
    """A user with no span in a document has not seen it, unless `input.empty` is `nothing`."""
    table = Probe(file).table
    marks: dict[str, dict[str, list[Mark]]] = defaultdict(lambda: defaultdict(list))
    pieces = defaultdict(list)
    for row, source in json_values.objects(file) if table is None else table.records():
        name, user = (records.name(row.get(key), repr(key), source) for key in ("doc", "user"))
        start, end, *_ = records.span([row.get("begin"), row.get("end"), "range"], source)
        if not 0 <= start <= end:
            raise DataError("this span ends before it begins", _BACKUP, source)
        text = records.expect(row.get("text"), str, "'text'", source)
        pieces[name].append(Mark(start, end, text, source))
        if user not in PSEUDO_USERS:
            label = optional_name(row.get("label"), "the label", source)
            marks[name][user].append(Mark(start, end, label, source))
    collector.account.warn(
        f"{file.name} is INCEpTION's list of a layer's spans, so all other text is read as blanks; "
        f"for whole texts and sound agreement figures, {_BACKUP}"
    )
    everyone = {user: None for own in marks.values() for user in own}
    found = []
    for name, own in marks.items():
        text = pieced_together(sorted(pieces[name], key=lambda each: each.start), " ", _BACKUP)
        for user in everyone if collector.settings.empty == "nothing" else list(own):
            found.append(UserDocument(name, user, file, Document(text, {"Span.label": own[user]})))
    return found
