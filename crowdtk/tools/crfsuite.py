"""A tagger in CRFsuite's binary format, and the attributes to give it.

The file is a header, the weights, a string table each for labels and attributes, and for each
label and attribute the list of its weights. Numbers are little-endian.
"""

import struct
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from crowdtk.data.labels import LabelSet
from crowdtk.errors import UsageError
from crowdtk.files import atomic_write
from crowdtk.numeric.arrays import Floats, Ints, offsets
from crowdtk.numeric.chain import RULED_OUT, restricted
from crowdtk.tasks import Task
from crowdtk.tasks.interface.training import QuestionModel
from crowdtk.tasks.tokens.model.lattice import Lattice
from crowdtk.tasks.tokens.model.model import SequenceModel
from crowdtk.tasks.tokens.model.tagger import Tagger
from crowdtk.tasks.tokens.training import SavedTagger
from crowdtk.text.features import attribute_names

START = "start"  # CRFsuite has no weights for entering a chain, so this attribute carries them

_HEADER = struct.Struct("<4sI4s9I")
_WEIGHT = np.dtype([("is_move", "<u4"), ("source", "<u4"), ("label", "<u4"), ("value", "<f8")])
_TABLES = 256
_WORD = 0xFFFFFFFF


def check_exportable(task: Task, *, has_encoder: bool) -> None:
    if not task.is_sequence:
        raise UsageError(f"CRFsuite tags sequences, and these are {task}", "drop --crfsuite")
    if has_encoder:
        raise UsageError("CRFsuite cannot run an encoder", "drop --encoder or --crfsuite")


def crfsuite_attributes(
    questions: Sequence[QuestionModel], tokens: Sequence[str]
) -> list[list[str]]:
    """One sentence as the exported tagger takes it."""
    attributes = attribute_names(tokens, _tagger(questions)[0].text.templates)
    for first in attributes[:1]:
        first.append(START)
    return attributes


def save_crfsuite(questions: Sequence[QuestionModel], path: str | Path) -> None:
    """Write the model's CRF, with span labels as BIO. It never makes an illegal move."""
    tagger, labels = _tagger(questions)
    text, moves = tagger.text, _moves(tagger, labels)
    names = [_c_string(name) for name in (*text.attributes, START)]
    weights = np.vstack([text.crf.weights.toarray(), moves[-1]])
    fits_c = np.array([name.count(0) == 1 for name in names])
    kept = np.flatnonzero(weights.any(axis=1) & fits_c)
    table = np.vstack([weights[kept], moves[:-1]])
    row, label = np.nonzero(table)
    records = np.zeros(len(row), _WEIGHT)
    records["is_move"], records["label"] = row >= len(kept), label
    records["source"] = np.where(row >= len(kept), row - len(kept), row)
    records["value"] = table[row, label]
    bounds = offsets(np.count_nonzero(table, axis=1))

    content, places = bytearray(_HEADER.size), []

    def add(chunk: bytes) -> None:
        places.append(len(content))
        content.extend(chunk + bytes(-len(chunk) % 4))

    add(struct.pack("<4sII", b"FEAT", 12 + records.nbytes, len(records)) + records.tobytes())
    add(_string_table([_c_string(name) for name in labels.names]))
    add(_string_table([names[index] for index in kept.tolist()]))
    add(_references(b"LFRF", bounds[len(kept) :], len(content)))
    add(_references(b"AFRF", bounds[: len(kept) + 1], len(content)))
    counts = (len(records), len(labels), len(kept))
    _HEADER.pack_into(content, 0, b"lCRF", len(content), b"FOMC", 100, *counts, *places)
    with atomic_write(path) as stream:
        stream.write(content)


def _tagger(questions: Sequence[QuestionModel]) -> tuple[SequenceModel | Tagger, LabelSet]:
    own, *others = questions
    if others:
        remedy = "drop --crfsuite, or choose one question with --questions"
        raise UsageError("a CRFsuite file holds one question, and there are several", remedy)
    check_exportable(own.task, has_encoder=own.encoder is not None)
    assert isinstance(own, SavedTagger)
    if own.layers[1:]:
        remedy = "drop --crfsuite, or drop the inner types with the setting input.rename"
        raise UsageError("CRFsuite cannot tag nested spans, which these are", remedy)
    (tagger,) = own.layers
    assert isinstance(tagger, SequenceModel | Tagger)
    return tagger, own.labels


def _moves(tagger: SequenceModel | Tagger, labels: LabelSet) -> Floats:
    """[labels + 1, labels] The transitions that the model itself tags with, all finite."""
    moves = restricted(tagger.text.crf.transitions, labels.legal)
    if isinstance(tagger, SequenceModel):
        # The lattice's one extra state is a second O, with the same weights as the first.
        by_state = Lattice(labels, tagger.touching).transitions(tagger.text.crf.transitions)
        moves[:-1, 1:] = by_state[: len(labels), 1 : len(labels)]
    return np.maximum(moves, RULED_OUT)


def _c_string(name: str) -> bytes:
    return name.encode(errors="surrogatepass") + b"\0"


def _references(tag: bytes, bounds: Ints, place: int) -> bytes:
    """Where each source's list lies in the file; then the lists, each led by its length."""
    count, lengths = len(bounds) - 1, np.diff(bounds)
    lists = np.insert(np.arange(bounds[0], bounds[-1]), bounds[:-1] - bounds[0], lengths)
    places = place + 12 + 4 * (count + offsets(lengths + 1)[:-1])
    body: bytes = np.concatenate([places, lists]).astype("<u4").tobytes()
    return struct.pack("<4sII", tag, 12 + len(body), count) + body


def _string_table(keys: list[bytes]) -> bytes:
    """A constant database: records, 256 half-full hash tables, and each id's record."""
    first_record = 24 + 8 * _TABLES
    records = [struct.pack("<II", index, len(key)) + key for index, key in enumerate(keys)]
    *places, end = (first_record + offsets(np.array([len(each) for each in records]))).tolist()
    tables: list[list[tuple[int, int]]] = [[] for _ in range(_TABLES)]
    for hashed, place in zip(map(_jenkins_hash, keys), places, strict=True):
        tables[hashed % _TABLES].append((hashed, place))
    directory, slots = [], list[tuple[int, int]]()
    for entries in tables:
        own = [(0, 0)] * (2 * len(entries))
        for entry in entries:
            slot = (entry[0] >> 8) % len(own)
            while own[slot][1]:
                slot = (slot + 1) % len(own)
            own[slot] = entry
        directory.append((end + 8 * len(slots) if own else 0, len(own)))
        slots += own
    by_id = end + 8 * len(slots)
    head = struct.pack("<4s5I", b"CQDB", by_id + 4 * len(keys), 0, 0x62445371, len(keys), by_id)
    before, *after = (np.array(each, "<u4").tobytes() for each in (directory, slots, places))
    return b"".join([head, before, *records, *after])


def _jenkins_hash(key: bytes) -> int:
    """Bob Jenkins' lookup3 with the seed 0, by which CRFsuite finds a string."""
    words = struct.unpack(f"<{(len(key) + 11) // 12 * 3}I", key + bytes(-len(key) % 12))
    a = b = c = (0xDEADBEEF + len(key)) & _WORD
    for at, following in pairwise(range(0, len(words) + 1, 3)):
        a, b, c = (a + words[at]) & _WORD, (b + words[at + 1]) & _WORD, (c + words[at + 2]) & _WORD
        if following < len(words):
            for turn in (4, 6, 8, 16, 19, 4):
                a, b, c = b, (c + b) & _WORD, (a - c ^ (c << turn | c >> 32 - turn)) & _WORD
    for turn in (14, 11, 25, 16, 4, 14, 24):
        a, b, c = b, ((c ^ b) - (b << turn | b >> 32 - turn)) & _WORD, a
    return b
