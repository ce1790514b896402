"""Which sheets of a workbook are read. Their titles and columns decide, or else the user."""

from collections.abc import Sequence
from dataclasses import replace

from crowdtk.data.account import listed
from crowdtk.errors import Caution, DataError
from crowdtk.reading.layout import names
from crowdtk.reading.layout.asking import AmbiguousLayoutError, Offer
from crowdtk.reading.sources.columns import plain
from crowdtk.reading.sources.header import SAMPLE_ROWS, find_header
from crowdtk.reading.sources.inputs import File, Worksheet
from crowdtk.reading.sources.workbook import Rows, read_sheets

# Words in the title of a sheet that holds nobody's answers.
_NO_ANSWERS = (
    names.FINAL
    | names.GOLD
    | {"template", "example", "examples", "summary", "readme", "legend", "codebook"}
    | {"guide", "guideline", "guidelines", "instruction", "instructions"}
)


def sheets_to_read(book: File, wanted: Sequence[str] = ()) -> list[File]:
    """Each as a file. Where there are several, a sheet's title is its file's name."""
    sheets = read_sheets(book, wanted)
    chosen = [title for title in sheets if title in wanted]
    if wanted and not chosen and len(sheets) > 1:
        raise _question(book, sheets, f"there is no sheet {listed(wanted)}")
    chosen = chosen or _evident(book, sheets)
    if len(chosen) < 2:
        title = chosen[0] if chosen else ""
        return [replace(book, sheet=Worksheet(title, sheets.get(title, [])))]
    return [
        replace(
            book,
            name=f"{book.name}/{title}",
            parts=(*book.parts, f"{title}.csv"),
            depth=book.depth + 1,
            sheet=Worksheet(title, sheets[title]),
        )
        for title in chosen
    ]


def _evident(book: File, sheets: dict[str, Rows]) -> list[str]:
    """The only sheet that could hold answers, or those with the same columns for each person."""
    headers = {title: _header(title, rows) for title, rows in sheets.items()}
    tables = [title for title in sheets if len(headers[title]) > 1] or list(sheets)
    chosen = [title for title in tables if not names.has(title, _NO_ANSWERS)] or tables
    if len(chosen) > 1:
        first = headers[chosen[0]]
        # With everyone on each sheet, the sheets may as well be questions.
        is_wide = sum(names.has(name, names.PERSON) for name in first.values()) > 1
        if is_wide or not first or any(headers[each].keys() != first.keys() for each in chosen):
            raise _question(book, sheets, "several sheets could hold the answers")
    if others := [title for title in sheets if title not in chosen]:
        read = f"the sheet{'s' * (len(chosen) > 1)} {listed(chosen)}"
        book.account.warn(
            Caution(f"{book.name}: read {read}, and not {listed(others)}; --sheet chooses others")
        )
    return chosen


def _header(title: str, rows: Rows) -> dict[str, str]:
    """The columns of a sheet with rows below them, by their spelling without the sheet's title.

    So `label_ann` on Ann's sheet is the same column as `label_bo` on Bo's.
    """
    position, header = find_header(rows[:SAMPLE_ROWS]) or (len(rows), [])
    own = set(names.words_of(title))
    return {
        "".join(word for word in names.words_of(name) if word not in own): name
        for name in (header if position + 1 < len(rows) else ())
        if plain(name)
    } | ({"": ""} if header and not header[0] and any(row[0] for row in rows[position:]) else {})


def _question(book: File, sheets: dict[str, Rows], cause: str) -> DataError:
    """Sheets with the same columns are offered together, and then each sheet alone."""
    alike: dict[frozenset[str], list[str]] = {}
    for title, rows in sheets.items():
        if header := _header(title, rows):
            alike.setdefault(frozenset(header), []).append(title)
    groups = [each for each in sorted(alike.values(), key=len, reverse=True) if len(each) > 1]
    offers = [Offer(f"the sheets {listed(each)}", {"sheets": each}) for each in groups]
    titles = sorted(sheets, key=lambda title: names.has(title, _NO_ANSWERS))
    offers += [Offer(f"the sheet {title!r}", {"sheets": [title]}) for title in titles]
    return AmbiguousLayoutError.among(f"{cause}; it has {listed(sheets)}", offers, book.source())
