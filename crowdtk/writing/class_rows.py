"""A consensus on classes as JSONL or CSV, straight from its arrays.

The content is what `records` and `table` give. A line is described once, as a list of columns,
and `joining` then fills in a batch of lines without a Python object for any number.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import orjson

from crowdtk.data.consensus import Consensus
from crowdtk.numeric.arrays import Floats, Ints
from crowdtk.tasks import CLASSES
from crowdtk.text.spreadsheet import cell
from crowdtk.writing.joining import Column, join_rows
from crowdtk.writing.output import Output

_BATCH_NUMBERS = 1 << 15  # more would fall out of the cache
_ORDINARY = bytes(byte for byte in range(128) if re.fullmatch(r"[\w./:#|-]", chr(byte)))


class Rows(NamedTuple):
    """Some consecutive items, by column."""

    ids: list[str]
    texts: Sequence[str | None] | None
    label: Ints  # one beyond the last where nothing is known
    confidence: Floats  # [rows, 1]
    probabilities: Floats  # [rows, labels]
    tied: Ints
    kept: list[list[Any]]  # [kept columns][rows]


def suit(outputs: Sequence[Output]) -> bool:
    """Whether these are what this module writes."""
    first = outputs[0]
    is_consensus = first.task is CLASSES and first.batches is not None and bool(first.labels)
    return is_consensus and len(outputs) == 1 and not first.notice


def write_jsonl(output: Output, stream: BinaryIO) -> None:
    dumps: Callable[[Any], bytes] = orjson.dumps
    names = list(map(dumps, output.labels))
    labels = [b',"label":' + name for name in (*names, b"null")]
    keys = [b',"probabilities":{%b:' % names[0], *(b",%b:" % name for name in names[1:])]
    ties = [b"}", b'},"tied":true', b'},"tied":false']
    question = b"" if output.question is None else b',"question":' + dumps(output.question)
    declares_tied = output.may_tie_late
    for rows in batches(output):
        ids: list[Column] = (
            [b'"', rows.ids, b'"'] if _are_ordinary(rows.ids) else [list(map(dumps, rows.ids))]
        )
        line: list[Column] = [b'{"item":', *ids, question]
        if rows.texts is not None:
            line.append([b"" if text is None else b',"text":' + dumps(text) for text in rows.texts])
        if declares_tied and not rows.tied[0]:
            rows.tied[0] = 2
        declares_tied = False
        line += [(labels, rows.label), ([b',"confidence":'], rows.confidence)]
        line += [(keys, rows.probabilities), (ties, rows.tied)]
        for column, values in zip(output.kept, rows.kept, strict=True):
            line += [b",%b:" % dumps(column.written_as), list(map(dumps, values))]
        stream.write(join_rows([*line, b"}\n"], len(rows.ids)))


def write_table(output: Output, stream: BinaryIO, delimiter: str) -> None:
    """The rows, without the header."""
    gap = delimiter.encode()
    labels = [gap + cell(name).encode() for name in (*output.labels, None)]
    ties = [gap + b"false", gap + b"true"]
    gaps = [gap] * len(output.labels)
    question = b"" if output.question is None else gap + cell(output.question).encode()
    for rows in batches(output):
        ids = rows.ids if _are_ordinary(rows.ids) else list(map(cell, rows.ids))
        line: list[Column] = [ids, question, (labels, rows.label), ([gap], rows.confidence)]
        line += [(ties, rows.tied), (gaps, rows.probabilities)]
        texts = [rows.texts or [None] * len(ids)] if output.has_texts else []
        for values in (*texts, *rows.kept):
            line += [gap, list(map(cell, values))]
        stream.write(join_rows([*line, b"\n"], len(ids)))


def batches(output: Output, numbers: int | None = None) -> Iterator[Rows]:
    step = max((numbers or _BATCH_NUMBERS) // (len(output.labels) + 1), 1)
    for consensus in output.batches or ():
        for first in range(0, len(consensus.dataset.corpus), step):
            yield _rows(output, consensus, slice(first, first + step))


def _rows(output: Output, consensus: Consensus, items: slice) -> Rows:
    dataset, (posterior,) = consensus.dataset, consensus.posteriors
    ids, texts = list(dataset.corpus.ids[items]), dataset.corpus.texts
    return Rows(
        ids,
        None if texts is None else texts[items],
        np.where(posterior.known[items], posterior.best[items], len(output.labels)).astype(
            np.int32
        ),
        np.ascontiguousarray(consensus.confidence[items, None], np.float64),
        np.ascontiguousarray(posterior.marginals[items], np.float64),
        consensus.tied[items].astype(np.int32),
        [list(map(dataset.kept.get(column.name, {}).get, ids)) for column in output.kept],
    )


def _are_ordinary(texts: list[str]) -> bool:
    """Whether none of them needs an escape in JSON, or quotes or a guard in CSV."""
    joined = ("\n" + "\n".join(texts)).encode(errors="replace")
    return len(joined.translate(None, _ORDINARY)) == len(texts) and b"\n-" not in joined
