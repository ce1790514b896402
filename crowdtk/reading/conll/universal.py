"""CoNLL-U, the format of Universal Dependencies. A file is one annotator's."""

from collections.abc import Iterator

from crowdtk.data.answers import Answer
from crowdtk.errors import DataError
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.inputs import File
from crowdtk.tasks.tokens.answer import Tags

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")


def sentences(file: File, settings: InputSettings) -> Iterator[Answer]:
    """The syntactic words with one column's tags: UPOS, unless the settings name another."""
    columns, item = list(COLUMNS), ""
    tokens: list[str] = []
    tags: list[str | None] = []
    start = 0
    for number, line in (*file.lines(), (0, "")):
        if line.startswith("#"):
            key, _, value = (part.strip() for part in line[1:].partition("="))
            item = value if key == "sent_id" else item
            columns = value.lower().split() if key == "global.columns" else columns
        elif line.strip():
            cells = line.rstrip("\t").split("\t") if "\t" in line else line.split()
            if len(cells) != len(columns):
                cause = f"{len(cells)} columns, where CoNLL-U has {len(columns)}"
                raise DataError(
                    cause, "separate them by tabs, with _ for none", file.source(number)
                )
            if cells[0].isdecimal():  # not a multiword range such as 1-2, or an empty node
                start = start if tokens else number
                tag = cells[_column(settings.label_column or "upos", columns, file)]
                tokens.append(cells[_column(settings.text_column or "form", columns, file)])
                tags.append(None if tag in ("_", "?") else tag)
        elif tokens:
            yield Answer(item, tokens=tokens, value=Tags(tags), source=file.source(start))
            item, tokens, tags = "", [], []


def _column(given: str, columns: list[str], file: File) -> int:
    if given.lower() in columns:
        return columns.index(given.lower())
    if given in map(str, range(1, len(columns) + 1)):
        return int(given) - 1
    raise DataError(f"no column {given!r}", f"use one of: {', '.join(columns)}", file.source())
