"""The fields of our own records, and the other names under which they come."""

from collections.abc import Collection
from typing import get_args

from crowdtk.data.evidence import MeasurementKind
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.columns import plain
from crowdtk.tasks import TASKS

MEASUREMENT_KINDS: tuple[MeasurementKind, ...] = get_args(MeasurementKind)
REVISION = ("time", "status", "seconds", "batch")


# The tasks that may find an answer in a record, in the order in which they get to try.
PARSERS = [task for task in reversed(TASKS.values()) if not task.values.columns]

FIELDS = frozenset(
    {
        *("item", "question", "annotator", "text", "tokens", "gold", "tied", "confidence"),
        *("crowd", *MEASUREMENT_KINDS, *REVISION),
        *(field for task in PARSERS for field in task.values.fields),
    }
)

_ALIASES = {
    "item": ("itemid", "task", "taskid", "id"),
    "annotator": ("annotatorid", "worker", "workerid"),
}
_OF_A_CONSENSUS = ("probabilities", "tied", "interval", "confidences", "span_confidences")


def is_consensus(keys: Collection[str]) -> bool:
    """Whether we wrote it, so that its other fields are the user's, whatever they are called."""
    is_said = any(each in keys for each in ("label", "labels", "spans"))
    is_scored = any(each in keys for each in _OF_A_CONSENSUS) or {"spans", "confidence"} <= {*keys}
    return is_said and is_scored and "annotator" not in keys


def renaming(keys: tuple[str, ...], settings: InputSettings) -> dict[str, str]:
    """For each field that these keys spell another way, its key or dotted path."""
    found: dict[str, str] = {}
    if not (is_consensus(keys) and "item" in keys):
        spelled = {plain(str(key)): key for key in reversed(keys)}
        found = {
            field: spelled[plain(field)]
            for field in FIELDS
            if field not in keys and plain(field) in spelled
        }
        is_measurement = not spelled.keys().isdisjoint(MEASUREMENT_KINDS)
        for field, aliases in _ALIASES.items():
            is_given = field in spelled or (field == "item" and is_measurement)
            if not is_given and (present := [alias for alias in aliases if alias in spelled]):
                found[field] = spelled[present[0]]
    for field, key in {**settings.columns, "question": settings.question_column}.items():
        if key in keys or (key and all(each.partition(".")[0] in keys for each in key.split(","))):
            found[field] = key
    return found
