"""Rows and columns, from CSV, TSV or xlsx as people save them."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from crowdtk.data.account import listed
from crowdtk.errors import DataError, Source
from crowdtk.reading.sources import dialect
from crowdtk.reading.sources.columns import UnclearColumnsError, column_called
from crowdtk.reading.sources.header import SAMPLE_ROWS, find_header
from crowdtk.reading.sources.inputs import HEAD_BYTES, File
from crowdtk.reading.sources.sheets import sheets_to_read
from crowdtk.reading.sources.workbook import is_workbook
from crowdtk.text.spreadsheet import unguarded

MAX_CELL_CHARACTERS = 64_000_000

_Row = tuple[list[str], int]  # with its first line


class DelimitedText:
    """Finds the delimiter and the header from the start of the file."""

    def __init__(self, file: File, header: bool = True) -> None:
        if file.sheet is None and is_workbook(file):
            file, *others = sheets_to_read(file)
            if others:
                raise DataError("one table is needed", "save one sheet as CSV", file.source())
        self.file = file
        self.delimiter, self.quoted, self.first_line = ",", True, 1
        if file.sheet is None:
            stated = dialect.stated_delimiter(head := file.opening())
            if not file.is_small:  # its last line is cut
                head = head.rpartition("\n")[0] or head
            self.delimiter = stated or dialect.likely_delimiter(head)
            self.first_line += stated is not None
        sample = self._first_rows()[self.first_line - 1 :]
        self.columns: list[str] = []
        self.header_line = self.first_line
        if header and (found := find_header([row for row, _ in sample])) is not None:
            cells, self.header_line = sample[found[0]]
            self.columns = [unguarded(cell).strip() for cell in found[1]]
            # A workbook's rows are numbered as they stand, however many lines their cells have.
            breaks = 0 if file.sheet else sum(map(line_breaks, cells))
            self.first_line = self.header_line + 1 + breaks
        self.sample = [row for row, line in sample if line >= self.first_line and any(row)]

    def rows(self) -> Iterator[tuple[list[str], Source]]:
        """The rows below the header. A blank line is an empty row."""
        for row, line in self.numbered():
            if line >= self.first_line:
                yield [unguarded(cell) for cell in row], Source(self.file.name, line)

    def records(self) -> Iterator[tuple[dict[str, str], Source]]:
        """The rows that hold anything, by column name. Short rows are padded."""
        width = len(self.columns)
        for row, source in self.rows():
            if any(cell.strip() for cell in row[width:]):
                raise self.misshapen(len(row), source)
            if any(cell.strip() for cell in row) and row != self.columns:
                row += [""] * (width - len(row))
                yield dict(zip(self.columns, row, strict=False)), source

    def sample_of(self, column: str) -> list[str]:
        """The column's first cells, trimmed."""
        at = self.columns.index(column)
        return [row[at].strip() if at < len(row) else "" for row in self.sample]

    def choose(self, given: str | None, candidates: Sequence[str], role: str) -> str:
        """The column that the user named, or else the only one that can have this role."""
        if given is not None:
            return self.named(given)
        if len(candidates) == 1:
            return candidates[0]
        cause = f"{'several columns' if candidates else 'no column'} could be the {role}"
        remedy = f"name one with --{role}-column: {listed(candidates or self.columns, 40)}"
        raise UnclearColumnsError(cause, remedy, self.file.source(self.header_line))

    def named(self, given: str) -> str:
        """The column with that name, however it is spelled, or with that number."""
        if (found := column_called(given, self.columns)) is not None:
            return found
        source = self.file.source(self.header_line)
        raise DataError(f"no column {given!r}", f"use one of: {listed(self.columns, 40)}", source)

    def misshapen(self, cells: int, source: Source) -> DataError:
        cause = f"the header has {len(self.columns)} cells, and this row has {cells}"
        many = f"put quotes around a cell that holds {self.delimiter!r}"
        return DataError(cause, many if cells > len(self.columns) else "complete the row", source)

    def numbered(self) -> Iterator[_Row]:
        """Every row of the file, untouched."""
        if self.file.sheet is not None:
            yield from ((row, line) for line, row in enumerate(self.file.sheet.rows, 1))
            return
        csv.field_size_limit(MAX_CELL_CHARACTERS)
        blocks = (block.splitlines(keepends=True) for block in self.file.blocks(HEAD_BYTES))
        reader = csv.reader(
            map(bytes.decode, chain.from_iterable(blocks)),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.delimiter != "\t",
            strict=True,
        )
        line = 1
        try:
            for row in reader:
                yield row, line
                line = reader.line_num + 1
        except csv.Error as error:
            cause = f"a quoted cell is not closed properly ({error})"
            remedy = "close the quote, and double any quote inside the cell"
            if "field limit" in str(error):
                cause = f"a cell may hold {MAX_CELL_CHARACTERS:,} characters"
                remedy = "shorten it, or close the quote that it begins with"
            raise DataError(cause, remedy, self.file.source(line)) from None

    def settle_quotes(self) -> None:
        """Tab-separated files are often written with no quoting at all."""
        if self.delimiter == "\t" and self.quoted:
            self.quoted = not dialect.has_bare_quotes(self.file.unix_blocks, self.header_line)

    def _first_rows(self) -> list[_Row]:
        """A fault below them is left for whoever reads the whole table."""
        rows: list[_Row] = []
        try:
            rows.extend(islice(self.numbered(), SAMPLE_ROWS))
        except DataError as error:
            is_linewise = all(line == at for at, (_, line) in enumerate(rows, 1))
            if self.delimiter == "\t" and self.quoted and is_linewise and "quoted" in str(error):
                self.quoted = False
                return self._first_rows()
            if not rows or "may hold" in error.cause:  # a long cell is too slow to meet again
                raise
        return rows


def line_breaks(cell: str) -> int:
    return cell.count("\n") + cell.count("\r") - cell.count("\r\n")
