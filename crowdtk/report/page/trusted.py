"""The experts' answers in the input, as the records that the page shows as decided."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from crowdtk.data.dataset import Dataset


def trusted_records(dataset: Dataset) -> Iterator[dict[str, Any]]:
    """Native JSONL records: rulings on phrases, and then answers."""
    panel = dataset.panel
    for each in dataset.measurements:
        if each.is_ruling(panel.experts):
            yield {"annotator": each.annotator, "phrase": each.pattern, "label": each.label}
    times = _times(dataset)
    for answer in dataset.keep_answers(panel.trusted[dataset.answered()[1]]).answers():
        record = {"item": answer.item, "annotator": answer.annotator}
        assert answer.value is not None
        tokens = {"tokens": answer.tokens} if answer.tokens else {}
        time = times.get((answer.item, answer.annotator))
        yield {**record, **tokens, **answer.value.said(), "time": time}


def _times(dataset: Dataset) -> dict[tuple[str, str | None], str]:
    """When each expert gave each answer, where that is known."""
    history, experts = dataset.history, dataset.panel.experts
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
