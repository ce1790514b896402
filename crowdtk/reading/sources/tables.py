"""Rows and columns, from CSV, TSV or xlsx as people save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from crowdtk.errors import DataError, Source
from crowdtk.reading.account import listed
from crowdtk.reading.sources.columns import UnclearColumnsError, column_called
from crowdtk.reading.sources.decoding import encoding_of
from crowdtk.reading.sources.header import find_header, header_position
from crowdtk.reading.sources.inputs import HEAD_BYTES, File
from crowdtk.reading.sources.workbook import sheet_rows
from crowdtk.text.spreadsheet import unguarded

DELIMITERS = ("\t", ",", ";", "|")
MAX_CELL_CHARACTERS = 64 << 20
SAMPLE_ROWS = 200

_LEAST_ROWS = 3
_LEAST_TRIPLES = 40
_SPACED_HEADER = re.compile(r"(?=.*\b(annotator|worker|rater)(_?id)?\b)\w+( +\w+){2} *[\r\n]", re.I)
_STRAY_QUOTE = re.compile(rb'(?:^|\t)"(?![^"\n]*(?:""[^"\n]*)*"(?:\t|$))', re.MULTILINE)

_Rows = Iterator[tuple[list[str], int]]  # each with its first line


def is_workbook(file: File) -> bool:
    return file.start.startswith(b"PK\x03\x04")


class Table:
    """Finds the delimiter and the header from the start of the file."""

    def __init__(self, file: File, header: bool = True) -> None:
        csv.field_size_limit(MAX_CELL_CHARACTERS)
        self.file = file
        self.delimiter, self.quoted, self.first_line = ",", True, 1
        sample = list(islice(self.numbered(), SAMPLE_ROWS)) if is_workbook(file) else self._sniff()
        self.columns: list[str] = []
        self.header_line = self.first_line
        if header and (found := find_header([row for row, _ in sample])) is not None:
            cells, self.header_line = sample[found[0]]
            self.columns = [unguarded(cell).strip() for cell in found[1]]
            # A workbook's rows are numbered as they stand, however many lines their cells have.
            breaks = 0 if is_workbook(file) else sum(cell.count("\n") for cell in cells)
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

    def parse(self, blocks: Iterable[bytes], first_line: int = 1) -> _Rows:
        """The rows in some of the file's blocks."""
        lines = (line for block in blocks for line in io.StringIO(block.decode(), newline=""))
        return self._parsed(lines, first_line)

    def numbered(self) -> _Rows:
        """Every row of the file, untouched."""
        if is_workbook(self.file):
            return ((row, line) for line, row in enumerate(sheet_rows(self.file), 1))
        return self.parse(self.file.blocks())

    def _parsed(self, lines: Iterable[str], first_line: int) -> _Rows:
        reader = csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.delimiter != "\t",
            strict=True,
        )
        line = first_line
        try:
            for row in reader:
                yield row, line
                line = first_line + reader.line_num
        except csv.Error as error:
            cause = f"a quoted cell is not closed properly ({error})"
            remedy = "close the quote, and double any quote inside the cell"
            raise DataError(cause, remedy, self.file.source(line)) from None

    def settle_quotes(self) -> None:
        """Read quotes as plain text in a TSV file whose every line is a row despite stray ones."""
        if self.delimiter != "\t" or not self.quoted or is_workbook(self.file):
            return
        blocks = self.file.unix_blocks
        if any(b'"' in block and _STRAY_QUOTE.search(block) for block in blocks()):
            lines = (line for block in blocks() for line in block.split(b"\n")[:-1])
            body = filter(bytes.strip, islice(lines, self.header_line - 1, None))
            self.quoted = len({line.count(b"\t") for line in body}) > 1

    def _sniff(self) -> list[tuple[list[str], int]]:
        """The first rows. The opening that is looked at grows until it holds a few whole ones."""
        start, size = self.file.start, HEAD_BYTES
        while True:
            is_cut = len(start) == size
            sample = self._settle_dialect(start, is_cut)
            if len(sample) >= _LEAST_ROWS or not is_cut or size >= MAX_CELL_CHARACTERS:
                return sample
            start = next(self.file.chunks(size := 32 * size))

    def _settle_dialect(self, start: bytes, is_cut: bool) -> list[tuple[list[str], int]]:
        """Settle on the dialect that splits the most rows alike, and return those rows."""
        head = start.decode(encoding_of(start, self.file.encoding), "replace").lstrip("\ufeff")
        lines = list(io.StringIO(head, newline=""))
        if is_cut and len(lines) > 1:
            lines.pop()
        delimiters: Sequence[str] = [each for each in DELIMITERS if each == "\t" or each in head]
        if _SPACED_HEADER.match(head) or (len(delimiters) == 1 and _are_spaced_triples(lines)):
            delimiters = " "
        if stated := re.match(r'"?sep=([^"\r\n])"?[,;\t]*[\r\n]', head, re.IGNORECASE):
            delimiters, self.first_line = stated[1], 2
        # Tab-separated files are often written with no quoting at all.
        dialects = [(each, True) for each in delimiters] + [("\t", False)] * (not stated)
        samples = {dialect: self._try(*dialect, lines, is_cut) for dialect in dialects}
        self.delimiter, self.quoted = best = max(samples, key=lambda each: _fit(samples[each]))
        return samples[best]

    def _try(
        self, delimiter: str, quoted: bool, lines: list[str], is_cut: bool
    ) -> list[tuple[list[str], int]]:
        self.delimiter, self.quoted = delimiter, quoted
        unread = iter(lines[self.first_line - 1 :])
        parsed = self._parsed(unread, self.first_line)
        rows: list[tuple[list[str], int]] = []
        try:
            while len(rows) < SAMPLE_ROWS and (row := next(parsed, None)) is not None:
                rows.append(row)
        except DataError:
            # The opening may end inside a quoted cell; any other fault counts against the dialect.
            if not is_cut or next(unread, None) is not None:
                rows.append(([], 0))
        return rows


def _are_spaced_triples(lines: list[str]) -> bool:
    """Whether every line is two ids and one of a few labels, as in benchmarks' files of votes."""
    rows = [line.strip("\r\n").split(" ") for line in "".join(lines).strip().split("\n")]
    if set(map(len, rows)) != {3} or len(rows) < _LEAST_TRIPLES:
        return False
    first, second, labels = (set(cells) for cells in zip(*rows, strict=True))
    # In CoNLL, the first cell is a word, and the other two draw on the same tags.
    has_ids = any(all(any(map(str.isdigit, cell)) for cell in own) for own in (first, second))
    return has_ids and 3 * len(second - labels) >= len(second) and 5 * len(labels) <= len(rows)


def _fit(sample: list[tuple[list[str], int]]) -> tuple[float, int]:
    """The share of rows as wide as the header, or nearly, and that width."""
    rows = [row for row, _ in sample if any(row)]
    position = header_position(rows)
    if position is None or len(rows[position]) < 2:
        return 0, 0
    width, body = len(rows[position]), rows[position:]
    # Some exports leave the same empty cells off the end of every row.
    usual = Counter(map(len, body[1:] or body)).most_common(1)[0][0]
    full = {width, usual} if width / 2 < usual < width else {width}
    alike = sum(1 if len(row) in full else 0.5 * (1 < len(row) < width) for row in body)
    faults = sum(line == 0 for _, line in sample)
    return alike / (len(rows) + faults), width
