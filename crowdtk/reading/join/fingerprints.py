"""Numbers that stand for what answers say, and that no order of files or rows changes."""

from collections.abc import Iterable
from zlib import crc32

import numpy as np

from crowdtk.numeric.arrays import Ints, offsets, ranges
from crowdtk.reading.join.rows import Rows
from crowdtk.tasks import TOKENS


def fingerprints(rows: Rows, some: Ints) -> Ints:
    """[some] A hash of each answer's labels or spans."""
    ledger, rename = rows.ledger, rows.settings.rename
    names = np.append(hashed(rename.get(label, label) for label in ledger.labels), 0)
    start, end = rows.starts[some], rows.starts[some + 1]
    positions = ranges(start, end)
    said = names[ledger.answers.value.array()[positions]]
    if any(TOKENS in each.tasks for each in ledger.questions.values()):
        said = mixed(said + positions - np.repeat(start, end - start))
    prints: Ints = np.diff(offsets(said)[offsets(end - start)])
    if spans := ledger.answers.spans:
        marked = (sorted(span[:3] for span in spans.get(row, ())) for row in some.tolist())
        prints += hashed(map(repr, marked))
    return prints


def hashed(texts: Iterable[str]) -> Ints:
    checksums = (crc32(text.encode(errors="replace")) + (len(text) << 32) for text in texts)
    return mixed(np.fromiter(checksums, np.int64))


def mixed(numbers: Ints) -> Ints:
    """Each number scrambled by the finaliser of SplitMix64."""
    bits = numbers.astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits.view(np.int64)
