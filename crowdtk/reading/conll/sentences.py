"""The lines of a CoNLL file as sentences of numbered cells, a block at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from crowdtk.data.account import listed
from crowdtk.data.labels import split_tag
from crowdtk.data.table_columns import Places
from crowdtk.errors import DataError, counted
from crowdtk.numeric.arrays import Bools, Ints, offsets
from crowdtk.reading.sources.inputs import BLOCK_BYTES, File
from crowdtk.reading.sources.splitting import IRREGULAR, split_words

UNSEEN_TAG = "?"
COMMENT = re.compile(r"#\s*(id|annotators)\s*=(.*)|#[^=\t\n]+[ \xa0]=(?:$|\s)", re.I)
TOKEN_HEADING = re.compile(r"(.*[_ ])?(token|tok|word|form|text)s?", re.IGNORECASE)
_DOCUMENT = "-DOCSTART-"


@dataclass(frozen=True, eq=False)
class Sentences:
    """Each token has a row of cells, `cell[first[token]:][:width]`, which index `words`."""

    ids: list[str | None]
    headers: list[tuple[str, ...] | None]  # the names of each sentence's tag columns
    lengths: Ints  # [sentences]
    widths: Ints  # [sentences]
    lines: Ints  # [sentences]
    first: Ints  # [tokens]
    cell: Ints
    words: list[str]


class Parser:
    """Keeps what holds from one block to the next: the names of the columns, and the line."""

    def __init__(self, file: File) -> None:
        self.file = file
        self.heading: tuple[str, ...] | None = None  # a header row, token column included
        self._annotators: tuple[str, ...] | None = None
        self._id: str | None = None
        self._width = 0  # of a file that does not name its columns
        self._line = 1

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[Sentences]:
        """Whole sentences, at least one at a time."""
        parsed = map(self._parse, _whole_sentences(self.file.unix_blocks(size)))
        return (sentences for sentences in parsed if sentences.ids)

    def _parse(self, block: bytes) -> Sentences:
        codes, widths, words = split_words(block)
        widths, lines = widths.copy(), _Lines(block)
        first = offsets(np.maximum(widths, 0))[:-1]
        comments = self._take_comments(lines, widths)
        self._drop_markers(lines, widths)
        if self._line == 1 and not any(key == "annotators" for _, key, _ in comments):
            self._take_heading(lines, widths)
        is_token = widths != 0
        opens: Bools = is_token & ~np.append(False, is_token[:-1])
        starts = np.flatnonzero(opens)
        lengths = np.flatnonzero(is_token & ~np.append(is_token[1:], False)) + 1 - starts
        ids, headers = self._describe(starts, comments)
        if not self._width and len(starts):
            self._width = len(self.heading or ()) or _usual_width(lines, widths)
        expected = np.array([1 + len(each) if each else self._width for each in headers], np.int32)
        tokens = np.flatnonzero(is_token)
        self._free_widths(expected, headers, widths[tokens], lengths, self._line + starts)
        wanted, extra = np.repeat(expected, lengths), list[str]()
        for token in np.flatnonzero(widths[tokens] != wanted).tolist():
            line = int(tokens[token])
            first[line] = len(codes) + len(extra)
            extra += self._cells(lines[line], int(wanted[token]), self._line + line)
        cell = np.concatenate([codes, len(words) + np.arange(len(extra), dtype=np.int32)])
        numbers, self._line = self._line + starts, self._line + len(widths)
        return Sentences(
            ids, headers, lengths, expected, numbers, first[tokens], cell, words + extra
        )

    def _take_comments(self, lines: "_Lines", widths: Ints) -> list[tuple[int, str, str]]:
        """Blank out the comments, and return the line, key and value of those that matter."""
        comments = []
        for line in np.flatnonzero(widths == IRREGULAR).tolist():
            if line == 0 or widths[line - 1] == 0:
                found = COMMENT.match(lines[line])
                if found is not None:
                    widths[line] = 0
                    if found[1]:
                        comments.append(
                            (line, found[1].lower(), found[2].removeprefix("\t").rstrip())
                        )
        return comments

    def _drop_markers(self, lines: "_Lines", widths: Ints) -> None:
        """Blank out -DOCSTART- lines."""
        for line in lines.starting_with(_DOCUMENT.encode()):
            widths[line] = 0

    def _take_heading(self, lines: "_Lines", widths: Ints) -> None:
        """Blank out a header row, and keep its names."""
        if len(filled := np.flatnonzero(widths)) < 2:
            return
        text = lines[filled[0]].strip()
        cells = [cell.strip() for cell in text.split("\t")] if "\t" in text else text.split()
        below = {cell for line in filled[1:500].tolist() for cell in lines[line].split()[1:]}
        if is_heading(cells, below):
            self.heading, widths[filled[0]] = tuple(cells), 0
            if not all(map(_is_tag, below)):  # among plain tags it could be a token's line
                self.file.account.warn(f"a first line {listed(cells)} was read as a header row")

    def _describe(
        self, starts: Ints, comments: list[tuple[int, str, str]]
    ) -> tuple[list[str | None], list[tuple[str, ...] | None]]:
        ids: list[str | None] = []
        headers: list[tuple[str, ...] | None] = []
        owners = np.searchsorted(starts, [line for line, _, _ in comments]).tolist()

        def advance(to: int) -> None:
            if to > len(ids):
                ids.extend([self._id, *[None] * (to - len(ids) - 1)])
                headers.extend([self._annotators] * (to - len(headers)))
                self._id = None

        for owner, (_, key, value) in zip(owners, comments, strict=True):
            advance(owner)
            if key == "id":
                self._id = value.strip() or None
            else:
                self._annotators = _names(value) or None
        advance(len(starts))
        return ids, headers

    def _free_widths(
        self,
        expected: Ints,
        headers: list[tuple[str, ...] | None],
        widths: Ints,
        lengths: Ints,
        lines: Ints,
    ) -> None:
        """Without names, a sentence whose lines agree may have its own number of columns."""
        if self.heading is None and None in headers:
            starts = offsets(lengths)[:-1]
            least, most = np.minimum.reduceat(widths, starts), np.maximum.reduceat(widths, starts)
            unnamed = np.array([each is None for each in headers])
            free = unnamed & (least == most) & (least > 1) & (expected > 2) & (least != expected)
            kind = "sentences with another number of unnamed columns read from the left"
            self.file.account.repair_all(kind, Places.in_file(self.file.name, lines[free]))
            expected[free] = least[free]

    def _cells(self, line: str, width: int, number: int) -> list[str]:
        """The cells of a line that the fast split could not settle."""
        loose = re.split(r"[ \t]+", line.strip(" \t"))
        tabbed = [cell.strip(" ") for cell in line.split("\t")]
        while len(tabbed) > width and not tabbed[-1]:
            tabbed.pop()
        if len(tabbed) == width and (width > 1 or len(loose) == 1 or not _is_tag(loose[-1])):
            return [tabbed[0], *(cell or UNSEEN_TAG for cell in tabbed[1:])]
        if len(loose) == width:
            return loose
        if len(pasted := line.split()) == width:  # no-break spaces, as copied from a web page
            return pasted
        if len(loose) == width - 1 and line[0] in " \t" and all(map(_is_tag, loose)):
            return ["", *loose]
        given = len(tabbed if "\t" in line and " " not in line else loose) - 1
        cause = f"{counted(given, 'label')} on this line, where {width - 1} should be"
        remedy = f"give each annotator a column, with {UNSEEN_TAG} for a token they did not see"
        if line.startswith("#"):
            remedy = "a comment must read `# key = value`, before the sentence's first token"
        raise DataError(cause, remedy, self.file.source(number))


def is_heading(cells: list[str], below: set[str]) -> bool:
    """Whether a first line names the columns, given the tags in the lines `below` it."""
    if len(cells) < 2 or not any(TOKEN_HEADING.fullmatch(cell) for cell in cells[:2]):
        return False
    names = cells[1:]
    if are_tags(names, below):
        return False
    is_shouted = cells[0] in ("TOKEN", "TOKENS", "FORM") or {"POS", "TAG", "LABEL"} & set(names)
    return bool(is_shouted) or all(map(_is_tag, below)) or not any(map(str.isupper, names))


def are_tags(cells: list[str], below: set[str]) -> bool:
    """Whether the rest of a first line holds tags, and so is no header row."""
    is_sure = (_is_tag(cell) and (len(cell) > 1 or cell in "O?") for cell in cells)
    return any(is_sure) or not below.isdisjoint(cells) or len(set(cells)) == 1 < len(cells)


class _Lines:
    """The lines of a block, decoded on request."""

    def __init__(self, block: bytes) -> None:
        self.block = block
        self.starts = np.append(0, np.flatnonzero(np.frombuffer(block, np.uint8) == 10) + 1)

    def __getitem__(self, line: int) -> str:
        start = self.starts.item(line)
        return self.block[start : self.block.index(10, start)].decode()

    def starting_with(self, prefix: bytes) -> list[int]:
        found = [each.start() for each in re.finditer(re.escape(prefix), self.block)]
        lines = np.searchsorted(self.starts, found)
        chosen: list[int] = lines[self.starts[lines] == found].tolist()
        return chosen


def _is_tag(cell: str) -> bool:
    return cell == UNSEEN_TAG or (cell[:1].isupper() and split_tag(cell) is not None)


@lru_cache(maxsize=4096)
def _names(value: str) -> tuple[str, ...]:
    """Tabs separate names that hold spaces."""
    names = value.split("\t") if "\t" in value else value.split()
    if "\t" not in value and len(names) > 1 and all(name.endswith(",") for name in names[:-1]):
        names = [name.removesuffix(",") for name in names]
    return tuple(filter(None, (name.strip() for name in names)))


def _usual_width(lines: _Lines, widths: Ints) -> int:
    """The most common width among the first lines; among equals, the earliest."""
    sample = []
    for line in np.flatnonzero(widths)[:200].tolist():
        text = lines[line].strip(" \t")
        cells = [cell for cell in text.split("\t") if cell.strip()] if "\t" in text else []
        mixed = any(" " in cell and all(map(_is_tag, cell.split())) for cell in cells[1:])
        empty = cells and len(cells) < len(text.split("\t"))
        if empty and widths[line] == IRREGULAR:
            continue  # tabs may pad the token or stand for empty cells; other lines will tell
        sample.append(len(text.split()) if mixed or not cells else len(cells))
    if not sample:
        return max(len(lines[int(np.flatnonzero(widths)[0])].split()), 1)
    return max(dict.fromkeys(sample), key=sample.count)


def _whole_sentences(blocks: Iterator[bytes]) -> Iterator[bytes]:
    pending: list[bytes] = []
    for block in blocks:
        if end := _last_break(block):
            yield b"".join([*pending, block[:end]])
            pending.clear()
        pending.append(block[end:])
    if rest := b"".join(pending):
        yield rest


def _last_break(block: bytes) -> int:
    """The position after the last blank line; 0 if there is none."""
    if (found := block.rfind(b"\n\n")) >= 0:
        return found + 2
    return max((each.end() for each in re.finditer(rb"\n[ \t]+\n", block)), default=0)
