"""The rows of an xlsx workbook, as text."""

import datetime
import io
import re
import warnings
from functools import lru_cache

from crowdtk.errors import DataError
from crowdtk.reading.account import listed
from crowdtk.reading.sources.inputs import File, unpacking

MAX_CELLS = 50_000_000

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_ESCAPED_CONTROL = re.compile(r"_x(000[1-9A-F]|001[0-9A-F])_")  # as a carriage return is stored


Rows = list[list[str]]


@lru_cache(maxsize=1)  # so that the note is given once
def sheet_rows(file: File) -> Rows:
    """The rows of the visible sheet that has the most."""
    if not (sheets := visible_sheets(file)):
        return []
    chosen = longest(sheets)
    if others := [title for title in sheets if title != chosen]:
        file.account.warn(
            f"{file.name}: read the longest sheet, {chosen!r}, and not {listed(others)}; "
            "to read those, save each as a file of its own"
        )
    return sheets[chosen]


def longest(sheets: dict[str, Rows]) -> str:
    return max(sheets, key=lambda title: sum(map(any, sheets[title])))


@lru_cache(maxsize=1)  # a workbook is parsed once, though it is first probed and then read
def visible_sheets(file: File) -> dict[str, Rows]:
    """Those that hold anything, by their titles."""
    import zipfile

    import openpyxl

    with unpacking(file.name), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # openpyxl remarks on styles that it does not know
        content = file.read()
        parts = zipfile.ZipFile(io.BytesIO(content))
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets, cells = {}, 0
        for sheet in (each for each in book.worksheets if each.sheet_state == "visible"):
            sheet.reset_dimensions()  # the stated size is often wrong
            rows = []
            for row in sheet.iter_rows(values_only=True):
                cells += len(row) + 1
                if cells > MAX_CELLS:
                    cause = f"a workbook may span {MAX_CELLS:,} cells"
                    raise DataError(cause, "save the sheet as CSV", file.source())
                rows.append([_text(value) for value in row])
            if any(map(any, rows)):
                # A sheet that openpyxl streams does not list its merged cells.
                _spread_merged(rows, parts.read(vars(sheet)["_worksheet_path"]))
                sheets[sheet.title] = rows
    return sheets


def _spread_merged(rows: list[list[str]], sheet_xml: bytes) -> None:
    """Give every cell of a merged range its value. A title that spans its row stays one cell."""
    from openpyxl.utils import range_boundaries

    width = max(map(len, rows))
    for found in _MERGED.finditer(sheet_xml):
        left, top, right, bottom = (each or 1 for each in range_boundaries(found[1].decode()))
        if top > len(rows) or left > len(first := rows[top - 1]):
            continue
        right = min(right, width)
        if right > left and sum(map(bool, first)) == 1:
            continue
        for row in rows[top - 1 : bottom]:
            row += [""] * (right - len(row))
            row[left - 1 : right] = [first[left - 1]] * (right - left + 1)


def _text(value: object) -> str:
    """A value as the spreadsheet shows it."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    text = str(value)
    return _ESCAPED_CONTROL.sub(lambda code: chr(int(code[1], 16)), text) if "_x0" in text else text
