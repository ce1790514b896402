"""The sheets of an xlsx workbook, as rows of text."""

import datetime
import io
import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from crowdtk.errors import Caution, DataError, counted
from crowdtk.reading.sources.inputs import File, unpacking

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MAX_CELLS = 50_000_000

Rows = list[list[str]]

# calamine gives such a cell as an empty one. A formula whose result is empty text has t="str".
_FORMULA_WITHOUT_VALUE = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def is_workbook(file: File) -> bool:
    return file.start.startswith(b"PK\x03\x04")


def read_sheets(file: File, also: Collection[str] = ()) -> dict[str, Rows]:
    """By their titles: the visible sheets that hold anything, and those that `also` names."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    too_large = DataError(
        f"a workbook may span {MAX_CELLS:,} cells", "save the sheet as CSV", file.source()
    )
    content, sheets, cells = file.read(), {}, 0
    with unpacking(file.name):
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in book.sheets_metadata:
            is_wanted = about.visible == SheetVisibleEnum.Visible or about.name in also
            if about.typ != SheetTypeEnum.WorkSheet or not is_wanted:
                continue
            try:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
            except CalamineError as error:
                raise too_large if "limit" in str(error) else error from None
            bottom, right = sheet.end or (0, 0)
            if (cells := cells + (bottom + 1) * (right + 1)) > MAX_CELLS:
                raise too_large
            if any(map(any, rows := _rows(sheet))):
                sheets[about.name] = rows
        _warn_of_formulas_without_values(file, content)
    return sheets


def _rows(sheet: "CalamineSheet") -> Rows:
    """Every cell of a merged range has its value, but a title that spans its row stays one cell."""
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [[each if type(each) is str else _shown(each) for each in row] for row in values]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if top >= len(rows) or left >= len(first := rows[top]):
            continue
        if right == left or sum(map(bool, first)) > 1:
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [first[left]] * len(row[left : right + 1])
    return rows


def _shown(value: object) -> str:
    """A value as the spreadsheet shows it, which for a number is in at most 15 digits."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(getattr(value, "value", value))  # an error's value is its text, such as #REF!


def _warn_of_formulas_without_values(file: File, content: bytes) -> None:
    import zipfile

    parts = zipfile.ZipFile(io.BytesIO(content))
    sheets = (parts.read(name) for name in parts.namelist() if name.startswith("xl/worksheets/"))
    cells = [at for xml in sheets if b"<f" in xml for at in _FORMULA_WITHOUT_VALUE.findall(xml)]
    if cells:
        file.account.warn(
            Caution(
                f"{file.name}: no value is stored for {counted(len(cells), 'formula')} (first in "
                f"cell {cells[0].decode()}), so such a cell is read as empty; open the workbook in "
                "a spreadsheet program and save it again"
            )
        )
