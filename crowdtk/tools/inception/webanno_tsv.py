"""WebAnno TSV 3: one annotator's layers over one document, with a row per token."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from crowdtk.data.account import Account
from crowdtk.errors import DataError, Source
from crowdtk.reading.sources.inputs import File
from crowdtk.tools.inception.documents import Document, Mark, pieced_together

_ROW_START = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,12})-(\d{1,12})\t")
_STACKED = re.compile(r"(?:\\.|[^\\|])+", re.DOTALL)
_TIED = re.compile(r"\[(\d+)\]$")
_ESCAPED = re.compile(r"\\(.)", re.DOTALL)
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
_AGAIN = "export it again as WebAnno TSV v3"


class _Column(NamedTuple):
    number: int
    implied: str | None = None  # the label of a layer that has no features


class _Row(NamedTuple):
    start: int
    end: int
    cells: list[str]
    is_token: bool  # False for a part of one
    source: Source


@dataclass
class _Sentence:
    lines: list[str] = field(default_factory=list)
    rows: list[_Row] = field(default_factory=list)

    def piece(self) -> Mark:
        first, last = self.rows[0], self.rows[-1]
        return Mark(first.start, last.end, "\n".join(self.lines), first.source)


def parsed(file: File, account: Account, original: str | None = None) -> Document:
    """The format drops what lies between sentences, so the `original` text is used if it fits."""
    content = _Content(file)
    rows = [row for sentence in content.sentences for row in sentence.rows]
    for noun, number in content.unread:
        cells = ((row.cells[number : number + 1], row.source) for row in rows)
        for cell, source in cells:
            entries = _STACKED.findall("".join(cell).strip())
            account.leave(noun, source, sum(entry not in ("_", "*") for entry in entries))
    pieces = [sentence.piece() for sentence in content.sentences]
    known = (original or "").encode("utf-16-le")
    fits = (
        known.startswith(str(each.label).encode("utf-16-le"), 2 * each.start) for each in pieces
    )
    return Document(
        original if original and all(fits) else pieced_together(pieces, "\n", _AGAIN),
        {name: _marks(rows, column) for name, column in content.features.items()},
        tokens=[
            [Mark(row.start, row.end, None, row.source) for row in sentence.rows if row.is_token]
            for sentence in content.sentences
        ],
    )


class _Content:
    def __init__(self, file: File) -> None:
        self.features: dict[str, _Column] = {}  # of the span layers
        self.unread: list[tuple[str, int]] = []  # what some other columns have an entry for
        self.sentences: list[_Sentence] = []
        self._width = self._required = 3
        lines = ((file.source(number), line) for number, line in file.lines() if line.strip())
        source, first = next(lines, (file.source(), ""))
        if not first.lstrip().startswith("#FORMAT=WebAnno TSV 3"):
            raise DataError("this does not begin with #FORMAT=WebAnno TSV 3", _AGAIN, source)
        for source, line in lines:
            self._add(line, source)
        if self.sentences and not self.sentences[-1].rows:
            raise DataError("the last sentence has no tokens", _AGAIN, source)

    def _add(self, line: str, source: Source) -> None:
        if line.startswith("#Text="):
            if not self.sentences or self.sentences[-1].rows:
                self.sentences.append(_Sentence())
            self.sentences[-1].lines.append(_unescaped(line.removeprefix("#Text=")))
        elif line.startswith("#T_SP=") and not self.sentences:
            self._declare(*line.removeprefix("#T_SP=").strip().split("|"))
        elif line.startswith(("#T_CH=", "#T_RL=")) and not self.sentences:
            # The last column of either layer says what each of its annotations points to.
            self._width += line.strip().strip("|").count("|")
            self.unread.append(("relation" if "RL" in line[:5] else "chain link", self._width - 1))
        elif not line.startswith("#"):
            match, cells = _ROW_START.match(line), line.split("\t")
            if not match or not self.sentences:
                cause = "this is no token row, such as 1-2<TAB>4-8<TAB>word, under a #Text line"
                raise DataError(cause, _AGAIN, source)
            if len(cells) < self._required:
                cause = f"the header declares {self._width} columns, and this row has {len(cells)}"
                raise DataError(cause, _AGAIN, source)
            row = _Row(int(match[2]), int(match[3]), cells, match[1] is None, source)
            self.sentences[-1].rows.append(row)

    def _declare(self, layer: str, *features: str) -> None:
        layer = layer.rpartition(".")[2]
        names = [name for name in features if name]
        if not names:
            self.features[layer] = _Column(self._width, layer)
        # A slot takes two columns, its role and its target.
        for number, (before, name) in enumerate(
            zip(["", *names], names, strict=False), self._width
        ):
            if before.startswith("ROLE_"):
                self.unread.append(("slot", number))
            elif not name.startswith("ROLE_"):
                self.features[f"{layer}.{name}"] = _Column(number)
        self._width = self._required = self._width + (len(names) or 1)


def _marks(rows: list[_Row], column: _Column) -> list[Mark]:
    """Rows that share a number in brackets are one span."""
    marks: dict[object, Mark] = {}
    for row in rows:
        for position, (label, tie) in enumerate(_entries(row, column)):
            key = tie or (row.source.line, position)
            old = marks.get(key, row)
            marks[key] = Mark(min(old.start, row.start), max(old.end, row.end), label, old.source)
    return list(marks.values())


def _entries(row: _Row, column: _Column) -> Iterator[tuple[str | None, str | None]]:
    """The label and the tie of each annotation that is stacked in a cell."""
    cell = row.cells[column.number].strip()
    for entry in _STACKED.findall(cell) if cell != "_" else ():
        tie = _TIED.search(entry)
        value = entry[: tie.start()] if tie else entry
        label = column.implied if value == "*" else _unescaped(value).strip() or None
        yield label, tie[1] if tie else None


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda match: _CONTROLS.get(match[1], match[1]), text)
