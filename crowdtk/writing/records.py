"""The outputs as Python objects: the records that the API yields, and answers for tools."""

from collections.abc import Iterator, Sequence
from heapq import merge
from itertools import chain, repeat, zip_longest

from crowdtk.data.answers import Answer, Record
from crowdtk.writing.batches import Piece, batches_of, item_ranks, order_of
from crowdtk.writing.output import Output


def records(outputs: Sequence[Output]) -> Iterator[Record]:
    """The lines of JSONL, as dicts."""
    return chain.from_iterable(map(in_order, batches_of(outputs).batches))


def in_order(batch: Sequence[Piece]) -> list[Record]:
    found, order = [record for _, rows in batch for record in rows.records()], order_of(batch)
    return found if order is None else [found[at] for at in order.tolist()]


def interleaved(outputs: Sequence[Output]) -> Iterator[tuple[Output, Answer]]:
    """The questions' answers, in the order of their records."""
    streams = [zip(repeat(each), each.answers) for each in outputs]
    if (ranks := item_ranks(outputs)) is None:
        return (pair for turn in zip_longest(*streams) for pair in turn if pair is not None)
    return iter(merge(*streams, key=lambda pair: ranks[pair[1].item]))


def kept_fields(output: Output, answer: Answer) -> Record:
    given = answer.kept or {}
    return {each.written_as: given.get(each.name) for each in output.kept}
