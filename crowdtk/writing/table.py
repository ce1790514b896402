"""Answers as CSV or TSV."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import BinaryIO

import orjson

from crowdtk.data.answers import Answer
from crowdtk.reading.layout.rows import PROBABILITY
from crowdtk.reading.sources import jsonl
from crowdtk.tasks import CHOICES, CLASSES, RATINGS, SPANS, TOKENS, Task
from crowdtk.text.spreadsheet import write_rows
from crowdtk.writing import class_rows
from crowdtk.writing.output import Output
from crowdtk.writing.question_columns import question_columns
from crowdtk.writing.records import Record, interleaved, kept_fields, measurement_records
from crowdtk.writing.settings import OutputSettings

_OWN_COLUMNS = {
    CLASSES: ("label",),
    CHOICES: ("choices",),
    RATINGS: ("label",),
    TOKENS: ("position", "token", "label"),
    SPANS: ("start", "end", "label", "surface"),
}


def write_questions(outputs: Sequence[Output], stream: BinaryIO, settings: OutputSettings) -> None:
    delimiter = "\t" if outputs[0].format == "tsv" else ","
    if settings.questions == "columns" and outputs[0].question is not None:
        header, rows = question_columns(outputs)
        cells = ([row.get(name) for name in header] for row in rows)
        write_rows(chain([header], cells), stream, delimiter)
    elif class_rows.suit(outputs):
        write_rows([_header(outputs, is_scored=True, has_text=False)], stream, delimiter)
        class_rows.write_table(outputs[0], stream, delimiter)
    else:
        write_rows(_table(outputs), stream, delimiter)


def _table(outputs: Sequence[Output]) -> Iterator[Sequence[object]]:
    """A row for each answer, token or span. An item's text is on its first row."""
    answers = iter(outputs[0].answers)
    first = list(islice(answers, 1))
    outputs = [replace(outputs[0], answers=chain(first, answers)), *outputs[1:]]
    is_scored = outputs[0].batches is not None or any(each.confidence is not None for each in first)
    yield (header := _header(outputs, is_scored, any(each.text is not None for each in first)))
    previous = None
    for output, answer in interleaved(outputs):
        about = answer.item, output.question
        shared = {"item": answer.item, "question": output.question, "annotator": answer.annotator}
        shared |= output.notice
        kept = kept_fields(output, answer)
        for own in _fields(answer, output.task) or [{}]:
            text, previous = answer.text if about != previous else None, about
            row = {**shared, "tied": answer.tied, "text": text, **own, **kept}
            yield [row.get(column) for column in header]
    for claim in measurement_records(outputs):
        claim["choices"] = orjson.dumps(claim["label"]).decode()
        yield [claim.get(column) for column in header]


def _header(outputs: Sequence[Output], is_scored: bool, has_text: bool) -> list[str]:
    first, tasks = outputs[0], [each.task for each in outputs]
    header = ["item", *["question"] * (first.question is not None)]
    header += ["annotator"] * bool(first.annotators)
    header += (column for task in tasks for column in _OWN_COLUMNS[task])
    if RATINGS in tasks and not first.annotators:
        header += ["value", *["interval_low", "interval_high"] * is_scored]
    header += ["confidence", "tied"] * is_scored
    for each in outputs:
        if is_scored and each.task in (CLASSES, CHOICES):
            header += [PROBABILITY + label for label in each.labels]
    if has_text or SPANS in tasks or any(each.has_texts for each in outputs):
        header.append("text")
    kinds = {claim.kind for each in outputs for claim in each.measurements}
    header += [kind for kind in jsonl.MEASUREMENT_KINDS if kind in kinds] + ["value"] * bool(kinds)
    header += [*first.notice, *(column.written_as for each in outputs for column in each.kept)]
    return list(dict.fromkeys(header))


def _fields(answer: Answer, task: Task) -> list[Record]:
    if task is SPANS:
        text = answer.text or ""
        return [s._asdict() | {"surface": text[s.start : s.end]} for s in answer.spans or ()]
    if task is TOKENS:
        tokens = answer.tokens or ()
        blank = [None] * len(tokens)
        each = zip(tokens, answer.labels or blank, answer.confidences or blank, strict=True)
        return [
            {"position": position, "token": token, "label": label, "confidence": confidence}
            for position, (token, label, confidence) in enumerate(each, 1)
        ]
    fields: Record = {"label": answer.label, "confidence": answer.confidence}
    if answer.choices is not None:
        fields["choices"] = list(answer.choices)
    if answer.annotator is None:
        fields["value"] = answer.number
    if answer.interval is not None:
        fields["interval_low"], fields["interval_high"] = answer.interval
    return [fields | {PROBABILITY + k: v for k, v in (answer.probabilities or {}).items()}]
