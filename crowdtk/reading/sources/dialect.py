"""What separates the cells of a text table, and whether its quotes are quotes."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

DELIMITERS = ("\t", ",", ";", "|")

_COUNTED_LINES = 200
_LEAST_TRIPLES = 40
_QUOTED_CELL = re.compile(r'(?<![^\t,;| \r\n])"[^"]*(?:""[^"]*)*(?:"(?![^\t,;|\r\n])|\Z)')
_STATED = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*[\r\n]', re.IGNORECASE)
_SPACED_HEADER = re.compile(r"(?=.*\b(annotator|worker|rater)(_?id)?\b)\w+( +\w+){2} *[\r\n]", re.I)
_STRAY_QUOTE = re.compile(rb'(?:^|\t)"(?![^"\n]*(?:""[^"\n]*)*"(?:\t|$))', re.MULTILINE)


def stated_delimiter(head: str) -> str | None:
    """The one that a first line such as `sep=;` names, as Excel reads it."""
    return found[1] if (found := _STATED.match(head)) else None


def likely_delimiter(head: str) -> str:
    """The one that is in the most lines, and the most evenly. A lone column gets a tab."""
    lines = [line for line in re.split(r"[\r\n]+", _QUOTED_CELL.sub('""', head)) if line.strip()]
    lines = lines[:_COUNTED_LINES]

    def spread(delimiter: str) -> tuple[int, int, int]:
        counts = Counter(line.count(delimiter) for line in lines if delimiter in line)
        if not counts or (2 * counts.total() < len(lines) and delimiter not in lines[0]):
            return 0, 0, 0
        usual, times = counts.most_common(1)[0]
        return counts.total(), times, usual

    best = max(DELIMITERS, key=spread)
    is_spaced = _SPACED_HEADER.match(head) or (best == "\t" and _are_spaced_triples(head))
    return " " if is_spaced else best


def has_bare_quotes(blocks: Callable[[], Iterator[bytes]], header_line: int) -> bool:
    """Whether tab-separated text has stray quotes, and yet is a row on every line."""
    if not any(b'"' in block and _STRAY_QUOTE.search(block) for block in blocks()):
        return False
    lines = (line for block in blocks() for line in block.split(b"\n")[:-1])
    body = filter(bytes.strip, islice(lines, header_line - 1, None))
    return len({line.count(b"\t") for line in body}) == 1


def _are_spaced_triples(head: str) -> bool:
    """Whether every line is two ids and one of a few labels, as in benchmarks' files of votes."""
    rows = [line.strip("\r").split(" ") for line in head.strip().split("\n")]
    if set(map(len, rows)) != {3} or len(rows) < _LEAST_TRIPLES or "\t" in head:
        return False
    first, second, labels = (set(cells) for cells in zip(*rows, strict=True))
    # In CoNLL, the first cell is a word, and the other two draw on the same tags.
    has_ids = any(all(any(map(str.isdigit, cell)) for cell in own) for own in (first, second))
    return has_ids and 3 * len(second - labels) >= len(second) and 5 * len(labels) <= len(rows)
