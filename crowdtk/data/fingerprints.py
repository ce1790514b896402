"""Numbers that stand for what answers say, and that no order of files or rows changes."""

from collections.abc import Iterable, Mapping
from zlib import crc32

import numpy as np

from crowdtk.data.answer_table import AnswerTable
from crowdtk.numeric.arrays import Ints, offsets


def fingerprints(table: AnswerTable, rows: Ints, rename: Mapping[str, str]) -> Ints:
    """[rows] A hash of what each answer says, with its labels under their new names."""
    names = np.append(hashed(rename.get(label, label) for label in table.labels), 0)
    positions, size = table.positions(rows), table.size[rows]
    said = names[table.label[positions]]
    questions = table.catalogue.questions.values()
    if any(is_ordered := [any(task.values.is_ordered for task in q.tasks) for q in questions]):
        placed = mixed(said + positions - np.repeat(table.starts[rows], size))
        said = np.where(np.repeat(np.array(is_ordered)[table.question[rows]], size), placed, said)
    prints: Ints = np.diff(offsets(said)[offsets(size)])
    whole = table.whole[rows]
    if len(some := np.flatnonzero(np.not_equal(whole, np.array(None)))):
        beyond = (each.beyond_labels() for each in whole[some])
        prints[some] += hashed(repr(each) if each else "" for each in beyond)
    return prints


def hashed(texts: Iterable[str]) -> Ints:
    """The empty text gives 0."""
    checksums = (crc32(text.encode(errors="replace")) + (len(text) << 32) for text in texts)
    return mixed(np.fromiter(checksums, np.int64))


def mixed(numbers: Ints) -> Ints:
    """Each number scrambled by the finaliser of SplitMix64."""
    bits = numbers.astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits.view(np.int64)
