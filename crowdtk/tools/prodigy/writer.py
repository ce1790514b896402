"""Lines for `db-in`, and tasks for a recipe to serve."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice, pairwise
from operator import attrgetter
from typing import Any, BinaryIO

import numpy as np

from crowdtk.data.answers import Answer, Span
from crowdtk.reading.sources import json_values as records
from crowdtk.tasks import CHOICES, RATINGS, Task
from crowdtk.text.tokens import tokenise
from crowdtk.tools.imports import labels_of, number_of, spans_of
from crowdtk.tools.prodigy.sessions import OUR_DATASET
from crowdtk.tools.prompts import Prompt, spaced_edges
from crowdtk.tools.subjects import FIELD, Subject
from crowdtk.writing.output import Output
from crowdtk.writing.records import kept_fields

_BATCH_ITEMS = 500

_Edges = Sequence[Sequence[int]]  # each token's start and end


def write(output: Output, stream: BinaryIO) -> None:
    for answers, edges in _tokenised(output.answers, output.task):
        item, text = answers[0].item, answers[0].text
        task = _imported(Subject("item", item), text, output.task, output.labels)
        if output.task.is_sequence:
            task["tokens"] = _token_objects(text or "", edges)
        for answer in answers:
            record = {**task, "meta": kept_fields(output, answer) | {"id": item, **output.notice}}
            if output.task is RATINGS and not output.annotators:
                record["meta"]["value"] = number_of(answer)
            if answer.confidence is not None:
                record["meta"]["confidence"] = answer.confidence
            if (spans := spans_of(answer)) is not None:
                record |= {"spans": _span_objects(spans, edges), "answer": "accept"}
            elif (labels := labels_of(answer)) is not None:
                record |= {"accept": labels, "answer": "accept"}
            if answer.annotator is not None:
                record["_annotator_id"] = answer.annotator
                record["_session_id"] = OUR_DATASET + answer.annotator
            stream.write(records.line(record))


def _imported(
    subject: Subject, text: str | None, task: Task, options: Sequence[str]
) -> dict[str, Any]:
    """An unanswered task."""
    record: dict[str, Any] = {"text": subject.shown(text), FIELD: str(subject)}
    if task.is_sequence and subject.kind != "proportion":
        return record | {"_view_id": "ner_manual"}
    several = task is CHOICES and subject.kind != "proportion"
    return record | {
        "options": [{"id": option, "text": option} for option in options],
        "config": {"choice_style": "multiple" if several else "single"},
        "_view_id": "choice",
    }


def _token_objects(text: str, edges: _Edges) -> list[dict[str, Any]]:
    return [
        {"id": index, "text": text[start:end], "start": start, "end": end}
        | {"ws": text[end : end + 1].isspace()}
        for index, (start, end) in enumerate(edges)
    ]


def _tokenised(answers: Iterable[Answer], task: Task) -> Iterator[tuple[list[Answer], _Edges]]:
    """Each item's answers and tokens. Prodigy refuses a span inside a token, so they are cut."""
    items = (list(group) for _, group in groupby(answers, attrgetter("item")))
    while batch := list(islice(items, _BATCH_ITEMS)):
        texts = [own[0].text or "" if task.is_sequence else "" for own in batch]
        cuts = [
            (index, edge)
            for index, own in enumerate(batch)
            for answer in own
            for span in spans_of(answer) or ()
            for edge in span[:2]
        ]
        where, at = np.array(cuts, np.int64).reshape(-1, 2).T
        tokens = tokenise(texts, (where, at))
        assert tokens.offsets is not None
        for own, text, (first, last) in zip(batch, texts, pairwise(tokens.starts), strict=True):
            given = own[0].tokens
            if given is not None and " ".join(given) == text:
                yield own, spaced_edges(given)
            else:
                yield own, tokens.offsets[first:last].tolist()


def _span_objects(spans: Sequence[Span], edges: _Edges) -> list[dict[str, Any]]:
    starts = [start for start, _ in edges]
    return [
        {
            "start": start,
            "end": end,
            "token_start": bisect_left(starts, start),
            "token_end": bisect_left(starts, end) - 1,  # inclusive
            "label": label,
        }
        | ({} if confidence is None else {"confidence": confidence})
        for start, end, label, confidence in spans
    ]


def write_tasks(asked: Sequence[Prompt], stream: BinaryIO) -> None:
    """The guess is never a label, since it would return as a vote."""
    for prompt in asked:
        text, tokens = prompt.guess.text, prompt.guess.tokens
        record = _imported(prompt.subject, text, prompt.dataset.task, prompt.options)
        if tokens is not None:
            record["tokens"] = _token_objects(record["text"], spaced_edges(tokens))
        stream.write(
            records.line(record | prompt.marks() | {"meta": prompt.kept() | prompt.notes()})
        )
