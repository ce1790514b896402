"""The experts' answers in the input, as the records that the page shows as decided."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.dataset import Dataset
from crowdtk.tasks import CHOICES, SPANS, TOKENS, Task


def trusted_records(dataset: Dataset) -> Iterator[dict[str, Any]]:
    """Native JSONL records: rulings on phrases, and then answers."""
    first = dataset.layers[0]
    for each in dataset.measurements:
        if each.annotator in first.experts and each.kind == "phrase" and each.value == 1:
            yield {"annotator": each.annotator, "phrase": each.pattern, "label": each.label}
    times = _times(dataset)
    for answer in dataset.keep_votes(first.trusted[first.votes.annotator]).answers():
        record = {"item": answer.item, "annotator": answer.annotator}
        yield (
            record
            | _fields(answer, dataset.task)
            | {"time": times.get((answer.item, answer.annotator))}
        )


def _fields(answer: Answer, task: Task) -> dict[str, Any]:
    if task is TOKENS:
        return {"tokens": answer.tokens, "labels": answer.labels}
    if task is SPANS:
        return {"spans": [span[:3] for span in answer.spans or ()]}
    return {"label": answer.choices if task is CHOICES else answer.label}


def _times(dataset: Dataset) -> dict[tuple[str, str | None], str]:
    """When each expert gave each answer, where that is known."""
    history, experts = dataset.history, dataset.layers[0].experts
    if history is None:
        return {}
    is_expert = np.array([name in experts for name in history.annotators], bool)
    known = is_expert[history.annotator] & np.isfinite(history.time) & ~history.rejected
    moments = (1000 * history.time[known]).round().astype(np.int64).astype("datetime64[ms]")
    columns = history.item[known], history.annotator[known], np.datetime_as_string(moments)
    rows = zip(*(each.tolist() for each in columns), strict=True)
    return {
        (dataset.corpus.ids[item], history.annotators[who]): f"{time}Z" for item, who, time in rows
    }
