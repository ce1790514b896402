"""WebAnno TSV 3: one annotator's layers over one document, with a row per token."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from crowdtk.data.account import Account
from crowdtk.errors import DataError, Source
from crowdtk.reading.sources.inputs import File
from crowdtk.tools.inception.documents import Arc, Document, Mark, pieced_together

_GOVERNOR = re.compile(r"(\d+-\d+(?:\.\d+)?)(?:\[(\d+)_(\d+)\])?")
_ROW_START = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,12})-(\d{1,12})\t")
_STACKED = re.compile(r"(?:\\.|[^\\|])+", re.DOTALL)
_TIED = re.compile(r"\[(\d+)\]$")
_ESCAPED = re.compile(r"\\(.)", re.DOTALL)
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
_AGAIN = "export it again as WebAnno TSV v3"


class _Column(NamedTuple):
    number: int
    implied: str | None = None  # the label of a layer that has no features


class _RelationLayer(NamedTuple):
    type: str
    features: dict[str, _Column]
    base: str  # the layer of its ends
    governor: int  # the column that names the row from which each arc is drawn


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
    marks = {name: _marks(rows, name, column) for name, column in content.features.items()}
    ids = {
        (name.partition(".")[0], row.cells[0]): _id(name, row, position, tie)
        for name, column in (content.features if content.relations else {}).items()
        for row in rows
        for position, (_, tie) in enumerate(_entries(row, column))
    }
    arcs = [x for own in content.relations for row in rows for x in _arcs(row, own, ids, account)]
    return Document(
        original if original and all(fits) else pieced_together(pieces, "\n", _AGAIN),
        marks,
        tokens=[
            [Mark(row.start, row.end, None, row.source) for row in sentence.rows if row.is_token]
            for sentence in content.sentences
        ],
        arcs=arcs,
        ids={str(each.id) for own in marks.values() for each in own}
        | {row.cells[0] for row in rows},
        types=content.types,
    )


class _Content:
    def __init__(self, file: File) -> None:
        self.features: dict[str, _Column] = {}  # of the span layers
        self.types: dict[str, str] = {}  # each span layer's full name
        self.relations: list[_RelationLayer] = []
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
        elif line.startswith("#T_RL=") and not self.sentences:
            self._declare_relations(*filter(None, line.removeprefix("#T_RL=").strip().split("|")))
        elif line.startswith("#T_CH=") and not self.sentences:
            self._width += line.strip().strip("|").count("|")
            self.unread.append(("chain link", self._width - 1))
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

    def _declare_relations(self, layer: str = "", *names: str) -> None:
        if names:
            features = {
                name: _Column(number) for number, name in enumerate(names[:-1], self._width)
            }
            self._width += len(names)
            base = names[-1].removeprefix("BT_").rpartition(".")[2]
            self.relations.append(_RelationLayer(layer, features, base, self._width - 1))

    def _declare(self, full_name: str, *features: str) -> None:
        layer = full_name.rpartition(".")[2]
        self.types[layer] = full_name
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


def _marks(rows: list[_Row], feature: str, column: _Column) -> list[Mark]:
    """Rows that share a number in brackets are one span."""
    marks: dict[object, Mark] = {}
    for row in rows:
        for position, (label, tie) in enumerate(_entries(row, column)):
            key = tie or (row.source.line, position)
            old = marks.get(key, row)
            start, end = min(old.start, row.start), max(old.end, row.end)
            marks[key] = Mark(start, end, label, old.source, _id(feature, row, position, tie))
    return list(marks.values())


def _id(feature: str, row: _Row, position: int, tie: str | None) -> str:
    return feature.partition(".")[0] + (f"[{tie}]" if tie else f" {row.cells[0]} {position}")


def _arcs(
    row: _Row, layer: _RelationLayer, ids: Mapping[tuple[str, str], str], account: Account
) -> Iterator[Arc]:
    """Those that end at this row. An end's number in brackets is 0 where its row has one span."""
    cell = "".join(row.cells[layer.governor : layer.governor + 1]).strip()
    if cell in ("", "_"):
        return
    labels = {name: [x for x, _ in _entries(row, own)] for name, own in layer.features.items()}
    for position, entry in enumerate(cell.split("|")):
        if not (match := _GOVERNOR.fullmatch(entry)):
            raise DataError(
                f"{entry[:40]!r} names no token, as a relation must", _AGAIN, row.source
            )
        head, tail = (
            f"{layer.base}[{tie}]" if int(tie or 0) else ids.get((layer.base, at), at)
            for at, tie in ((match[1], match[2]), (row.cells[0], match[3]))
        )
        values = {name: next(iter(own[position:]), None) for name, own in labels.items()}
        yield Arc.of(layer.type, (head, tail), values, row.source, account)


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
