"""A workbook with a sheet for each person, as a file for each."""

import csv
import io
from dataclasses import replace
from functools import partial

from crowdtk.reading.account import listed
from crowdtk.reading.layout import names
from crowdtk.reading.sources.columns import plain
from crowdtk.reading.sources.header import find_header
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.tables import SAMPLE_ROWS, is_workbook
from crowdtk.reading.sources.workbook import Rows, longest, visible_sheets

_NOBODYS = names.FINAL | names.GOLD | {"template", "example", "examples", "copy", "summary", "all"}


def sheets_as_files(file: File) -> list[File]:
    """The sheets that have the same columns as the longest, if there are several."""
    sheets = visible_sheets(file) if is_workbook(file) else {}
    headers = {
        title: _header(title, rows)
        for title, rows in sheets.items()
        if not names.has(title, _NOBODYS)
    }
    if len(headers) < 2:
        return []
    header = headers[longest({title: sheets[title] for title in headers})]
    alike = [title for title, own in headers.items() if own.keys() == header.keys()]
    # With everyone on each sheet, the sheets may as well be questions.
    is_wide = sum(names.has(name, names.PERSON) for name in header.values()) > 1
    if len(alike) < 2 or len(header) < 2 or is_wide:
        return []
    if others := [title for title in sheets if title not in alike]:
        file.account.warn(
            f"{file.name}: read the sheets {listed(alike)}, and not {listed(others)}; "
            "to read those, save each as a file of its own"
        )
    return [_as_file(file, title, sheets[title]) for title in alike]


def _header(title: str, rows: Rows) -> dict[str, str]:
    """By their plain spelling without the sheet's title, so that `label_ann` is `label_bo`."""
    found = find_header(rows[:SAMPLE_ROWS])
    own = set(names.words_of(title))
    return {
        "".join(word for word in names.words_of(name) if word not in own): name
        for name in (found[1] if found else ())
        if plain(name)
    }


def _as_file(book: File, title: str, rows: Rows) -> File:
    content, width = io.StringIO(), max(map(len, rows))
    # A row stays on its own line, and so keeps its number, unless a cell has several.
    csv.writer(content).writerows(row + [""] * (width - len(row)) for row in rows)
    data = content.getvalue().encode()
    return replace(
        book,
        name=f"{book.name}/{title}",
        parts=(*book.parts, f"{title}.csv"),
        stored=partial(io.BytesIO, data),
        allowance=len(data),
        encoding="utf-8",
        depth=book.depth + 1,
    )
