"""What a consensus or gold states beside its labels: confidences, and a rating's value."""

from collections.abc import Mapping
from typing import Any

from crowdtk.data.answers import Answer
from crowdtk.errors import DataError, Source
from crowdtk.reading.sources import json_values as records

MANY_LABELS = 50  # past this, a probability of 0 is not stored, which means the same


def fill_scores(
    answer: Answer, record: Mapping[str, Any], source: Source, one_author: bool
) -> None:
    """A field called `value` is a rating only in gold or predictions, or beside its interval."""
    if not record.keys().isdisjoint(("confidence", "probabilities", "confidences")):
        _fill_confidences(answer, record, source)
    value, interval = record.get("value"), record.get("interval")
    is_rating = isinstance(interval, list | tuple) and len(interval) == 2
    if value is not None and (is_rating or (one_author and "probabilities" not in record)):
        if is_rating or answer.label is None or isinstance(value, int | float):
            answer.number = records.number(value, '"value"', source)
        if not is_rating and isinstance(value, float):
            answer.label = None  # the value is then the answer, and makes it a rating
        if is_rating:
            low, high = (records.number(each, '"interval"', source) for each in interval or ())
            answer.interval = low, high


def _fill_confidences(answer: Answer, record: Mapping[str, Any], source: Source) -> None:
    def probability(value: object) -> float:
        number = value if type(value) is float else records.number(value, "a confidence", source)
        if not 0 <= number <= 1:
            raise DataError(f"the confidence {number:g} is not from 0 to 1", "rescale it", source)
        return number

    if (confidence := record.get("confidence")) is not None:
        answer.confidence = probability(confidence)
    if (given := record.get("probabilities")) is not None:
        pairs = records.expect(given, dict, '"probabilities"', source).items()
        keeps_zeros = len(pairs) <= MANY_LABELS
        answer.probabilities = {
            label: probability(value)
            for label, value in pairs
            if value is not None and (keeps_zeros or value != 0)
        }
    for field in ("confidences", "span_confidences"):
        if (given := record.get(field)) is not None:
            setattr(
                answer, field, list(map(probability, records.sequence(given, f'"{field}"', source)))
            )
    if answer.confidences and len(answer.confidences) != len(answer.labels or ()):
        raise DataError('"confidences" and "labels" differ in length', "give one each", source)
    answer.tied = record.get("tied") is True
