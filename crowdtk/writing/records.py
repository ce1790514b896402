"""Answers as plain records: the lines of JSONL, the rows of Parquet, and what the API yields."""

from collections.abc import Iterator, Sequence
from heapq import merge
from itertools import chain, repeat, zip_longest
from typing import Any

from crowdtk.data.answers import Answer, Span
from crowdtk.data.evidence import Measurement
from crowdtk.tasks import CHOICES, RATINGS, SPANS, TOKENS
from crowdtk.writing.output import Output

Record = dict[str, Any]


def records(outputs: Sequence[Output]) -> Iterator[Record]:
    """A record per answer and then per measurement. The first one carries any notice."""
    every = chain(_answer_records(outputs), measurement_records(outputs))
    if (first := next(every, None)) is None:
        return iter(())
    return chain([first | dict(outputs[0].notice)], every)


def interleaved(outputs: Sequence[Output]) -> Iterator[tuple[Output, Answer]]:
    """The questions' answers, item by item as far as the questions' orders agree."""
    streams = [zip(repeat(each), each.answers) for each in outputs]
    if len(streams) == 1:
        return streams[0]
    if not any(orders := [each.items for each in outputs]):
        return (pair for turn in zip_longest(*streams) for pair in turn if pair is not None)
    ids = merged_order([outputs[0].origin.get("items", ()), *orders])
    rank = dict(zip(ids, range(len(ids)), strict=True))
    return iter(merge(*streams, key=lambda pair: rank[pair[1].item]))


def merged_order(orders: Sequence[Sequence[str]]) -> list[str]:
    """The longest of the orders, with each other one's own items before their successor in it."""
    merged: list[str] = []
    for order in sorted(orders, key=len, reverse=True):
        known, new, before = set(merged), list[str](), dict[str, list[str]]()
        for item in dict.fromkeys(order):
            if item not in known:
                new.append(item)
            elif new:
                before[item], new = new, []
        if before:
            merged = [each for item in merged for each in (*before.get(item, ()), item)]
        merged += new
    return merged


def kept_fields(output: Output, answer: Answer) -> Record:
    given = answer.kept or {}
    return {each.written_as: given.get(each.name) for each in output.kept}


def measurement_records(outputs: Sequence[Output]) -> Iterator[Record]:
    for output in outputs:
        question = {} if output.question is None else {"question": output.question}
        yield from (question | measurement_record(each) for each in output.measurements)


def measurement_record(measurement: Measurement) -> Record:
    record: Record = {"annotator": measurement.annotator}
    if measurement.kind == "proportion":
        return record | {"proportion": measurement.value, "label": measurement.label}
    record |= {measurement.kind: measurement.pattern, "label": measurement.label}
    return record if measurement.value == 1 else record | {"value": measurement.value}


def said(output: Output, answer: Answer) -> Record:
    """The answer's labels, and their confidences if it has any."""
    record: Record
    if output.task is SPANS:
        record = {"spans": None if answer.spans is None else list(map(_span_record, answer.spans))}
    elif output.task is TOKENS:
        record = {"labels": _listed(answer.labels)}
    else:
        record = {"label": _listed(answer.choices) if output.task is CHOICES else answer.label}
    if output.task is RATINGS and not output.annotators:
        record["value"] = answer.number
        if answer.confidence is not None:
            record["interval"] = _listed(answer.interval)
    if answer.confidence is not None:
        record["confidence"] = answer.confidence
    if answer.probabilities is not None:
        record["probabilities"] = dict(answer.probabilities)
    if answer.confidences is not None:
        record["confidences"] = list(answer.confidences)
    if answer.span_confidences is not None:
        record["span_confidences"] = list(answer.span_confidences)
    return record


def _answer_records(outputs: Sequence[Output]) -> Iterator[Record]:
    """A text is stated once per item and question, but beside all offsets into it."""
    previous = None
    for output, answer in interleaved(outputs):
        record: Record = {"item": answer.item}
        if output.question is not None:
            record["question"] = output.question
        if answer.annotator is not None:
            record["annotator"] = answer.annotator
        if answer.gold:
            record["gold"] = True
        about = answer.item, output.question
        if answer.text is not None and (about != previous or output.task is SPANS):
            record["text"] = answer.text
        if output.task is TOKENS:
            record["tokens"] = _listed(answer.tokens)
        if answer.annotator is not None or not output.annotators:
            record |= said(output, answer)
        if answer.tied or (previous is None and any(each.may_tie_late for each in outputs)):
            record["tied"] = answer.tied
        if output.kept:
            record |= kept_fields(output, answer)
        previous = about
        yield record


def _span_record(span: Span) -> Record:
    record = {"start": span.start, "end": span.end, "label": span.label}
    return record if span.confidence is None else record | {"confidence": span.confidence}


def _listed(values: Sequence[Any] | None) -> list[Any] | None:
    return None if values is None else list(values)
