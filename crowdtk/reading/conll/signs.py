"""How a file with a token on each line is told from tables and plain text."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise

from crowdtk.data.labels import OUTSIDE, split_tag
from crowdtk.reading.conll.sentences import COMMENT, UNSEEN_TAG, are_tags, is_heading
from crowdtk.reading.layout.names import known_roles
from crowdtk.reading.sources.detection import is_delimited
from crowdtk.reading.sources.probe import Probe
from crowdtk.reading.sources.workbook import is_workbook

SAMPLE_LINES = 300
_LEAST_ROWS = 40  # more than a sentence has

_CELL = re.compile(r"[^ \t\xa0]+")


def is_conllu(probe: Probe) -> bool:
    rows = [line.split("\t") for line in probe.lines[:SAMPLE_LINES] if line[:1] not in "#"]
    numbered = all(len(row) >= 10 and re.fullmatch(r"[\d.-]+", row[0]) for row in rows)
    by_content = bool(rows) and rows[0][0] in ("1", "1-2", "1-3") and numbered
    return probe.file.suffix == ".conllu" or (by_content and any("_" in row[2:] for row in rows))


def is_conll(probe: Probe) -> bool:
    """By its comments or extension, by span tags, or by equally wide lines of plain tags."""
    lines = probe.lines[:SAMPLE_LINES]
    if is_workbook(probe.file):
        return False
    if probe.file.suffix in (".conll", ".iob", ".bio", ".bmes") or _has_own_comments(lines):
        return True
    lines = [line for line in lines if not COMMENT.match(line)]
    rows = [row for line in lines if (row := _CELL.findall(line))]
    if not rows or probe.file.suffix == ".csv" or _has_sentences_in_cells(lines):
        return False
    roles, below = known_roles(probe.columns), {cell for row in rows[1:] for cell in row[1:]}
    may_be_wide = "item" in roles and not (_has_breaks(lines) or _ends_in_span_tags(rows[:1]))
    is_tagged = are_tags(rows[0][1:], below) or ("annotator" in roles and rows[0][-1].isupper())
    if len(roles) == 1 and is_tagged and not may_be_wide:
        roles = {}  # the first token just happens to be "Question" or "Judge"
    if "annotator" in roles or "item" in roles:
        return False
    return _ends_in_span_tags(rows) or _has_plain_tags(probe, lines, rows, bool(roles))


def is_token_list(probe: Probe) -> bool:
    """CoNLL with tokens only: a word a line, in sentences."""
    if probe.expected is not None and not probe.expected.is_sequence:
        return False
    lines = [line.strip() for line in probe.lines[:SAMPLE_LINES]]
    words = [line for line in lines if line and not COMMENT.match(line)]
    is_ended = len(words) > 1 and lines[-2:] == ["", ""]
    is_running = is_ended or _has_breaks(lines) or not {".", "。", "!", "?"}.isdisjoint(words)
    # A line of Chinese has no spaces either, and each of its characters is worth several letters.
    letters = sum(3 if unicodedata.east_asian_width(each) == "W" else 1 for each in "".join(words))
    return is_running and letters < 12 * len(words) and all(len(w.split()) == 1 for w in words)


def _has_own_comments(lines: list[str]) -> bool:
    """Whether `# id` or `# annotators` stands before a sentence."""
    pairs = zip(["", *lines], map(COMMENT.match, lines), strict=False)
    return any(own and own[1] and (not above.strip() or above[0] == "#") for above, own in pairs)


def _has_sentences_in_cells(lines: list[str]) -> bool:
    """Whether most lines have, between tabs, several words in lower case or a list."""
    cells = (line.split("\t") for line in lines if "\t" in line)
    wordy = sum(
        any(sum(map(str.islower, e.split())) > 3 or (e[:1] == "[" and ", " in e) for e in row)
        for row in cells
    )
    return 2 * wordy > len(lines)


def _begin_with_ids(rows: list[list[str]]) -> bool:
    """Running text repeats its words, and few of them have digits. Its tokens may be counted."""
    if len(rows) < _LEAST_ROWS:
        return False
    firsts = [row[0] for row in rows]
    if len(set(firsts)) == len(firsts):
        return True
    is_counting = sum(a.isdecimal() and b == str(int(a[:9]) + 1) for a, b in pairwise(firsts))
    has_digits = sum(any(map(str.isdigit, each)) for each in firsts)
    is_worded = not any(row[1][-1].isdigit() for row in rows[1:6] if len(row) > 1)
    return has_digits > 0.9 * len(rows) and not (is_worded and 2 * is_counting > len(rows))


def _has_breaks(lines: list[str]) -> bool:
    return any(not line.strip() for line in "\n".join(lines).strip().split("\n"))


def _ends_in_span_tags(rows: list[list[str]]) -> bool:
    last = [row[-1] for row in rows if len(row) > 1]
    tags = [cell for cell in last if cell == UNSEEN_TAG or (cell[0].isupper() and split_tag(cell))]
    # A short text may end in "I" or "?", but hardly in O or B-PER.
    is_sure = any(len(tag) > 1 or tag == OUTSIDE for tag in tags)
    is_lone_text = len(rows) == 1 and any(map(str.islower, rows[0][1:]))
    return is_sure and 2 * len(tags) > len(rows) and not is_lone_text


def _has_plain_tags(probe: Probe, lines: list[str], rows: list[list[str]], named: bool) -> bool:
    """`named` says that the first line has words that tables' headers have."""
    width, times = Counter(map(len, rows)).most_common(1)[0]
    if width == 1 or times < 0.8 * len(rows) or is_delimited(probe):
        return False
    if not _has_breaks(lines) and _begin_with_ids(rows):
        return False
    tags = [cell for row in rows[1:] for cell in row[1:]]
    if rows[0][0].lower() in ("token", "word", "form") and is_heading(rows[0], set(tags)):
        return True
    has_breaks = _has_breaks(lines)
    is_shouted = not any(map(str.islower, "".join([*rows[0][1:], *tags])))
    is_tabbed = all("\t" in line for line in lines if line.strip())
    if probe.expected is not None:  # then lines of equally many words are far more likely text
        is_tagged = is_tabbed or (
            len(rows) > 1 and (is_shouted or has_breaks) and len(set(tags)) < len(tags)
        )
        return probe.expected.is_sequence and not named and is_tagged
    if len(probe.columns) > 1 and set(rows[0][1:]).isdisjoint(tags) and (named or not is_shouted):
        return has_breaks and not named  # it may have a header
    is_repetitive = 2 * len(set(tags)) <= len(tags)
    return (is_shouted or is_repetitive or has_breaks) and (has_breaks or not named)
