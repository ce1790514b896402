"""The CoNLL formats that INCEpTION exports, which are told apart by their columns."""

from itertools import groupby

from crowdtk.errors import DataError, Source
from crowdtk.reading.sources.inputs import File
from crowdtk.tools.inception.documents import Document, Sentence

# Each layout's column of tokens, and its columns of tags, the usual one first.
_UNIVERSAL = 1, {"upos": 3, "xpos": 4, "lemma": 2, "feats": 5, "deprel": 7}  # and CoNLL 2006
_2009 = 1, {"pos": 4, "lemma": 2, "feats": 6, "deprel": 10}
_CORENLP = 1, {"ner": 4, "pos": 3, "lemma": 2, "deprel": 6}
_2003 = 0, {"ner": 3, "pos": 1, "chunk": 2}
_2000 = 0, {"chunk": 2, "pos": 1}
_2002 = 0, {"ner": 1}

_Row = tuple[list[str], Source]


def parsed(file: File) -> Document:
    lines = [(line, file.source(number)) for number, line in file.lines()]
    if lines and lines[0][0].startswith("#begin document"):
        remedy = "export a backup with WebAnno TSV v3 as the secondary format"
        raise DataError("CoNLL 2012 is not read", remedy, lines[0][1])
    rows = [(line.split("\t") if "\t" in line else line.split(), source) for line, source in lines]
    filled = [cells for cells, _ in rows if "".join(cells).strip() and cells[0][:1] != "#"]
    width = max(map(len, filled), default=2)
    is_numbered = width > 4 and all(cells[0][:1].isdigit() for cells in filled)
    token, columns = _layout(width, is_numbered)
    document = Document(tagged={name: [] for name in columns})
    for is_filled, group in groupby(rows, lambda row: bool("".join(row[0]).strip())):
        # Ranges such as 1-2 spell a contraction, whose words follow.
        own = [row for row in group if is_filled and (row[0][0].isdigit() or not is_numbered)]
        own = [row for row in own if row[0][0] != "-DOCSTART-"]
        for name, column in columns.items() if own else ():
            tags = [_tag(row, column) for row in own]
            tokens = [cells[token] for cells, _ in own]
            document.tagged[name].append(Sentence(tokens, tags, own[0][1]))
    return document


def _layout(width: int, is_numbered: bool) -> tuple[int, dict[str, int]]:
    if is_numbered and width >= 7:
        return _2009 if width > 11 else _UNIVERSAL if width >= 8 else _CORENLP
    return {4: _2003, 3: _2000, 1: _2002, 2: _2002}.get(width, (0, {"tag": width - 1}))


def _tag(row: _Row, column: int) -> str | None:
    cells, source = row
    if column >= len(cells):
        raise DataError("this line lacks a tag", "give each line the same columns", source)
    return None if cells[column].strip() in ("_", "") else cells[column].strip()
