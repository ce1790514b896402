"""What the writers of files for a tool to import have in common."""

import re
from collections.abc import Sequence

from crowdtk.data.answers import Answer, Span
from crowdtk.errors import DataError
from crowdtk.tasks import CHOICES, CLASSES, RATINGS, SPANS
from crowdtk.tasks.choices.answer import Choices
from crowdtk.tasks.classes.answer import Label
from crowdtk.tasks.ratings.answer import Rating
from crowdtk.tasks.spans.answer import TextSpans

IMPORTED_TASKS = (CLASSES, CHOICES, RATINGS, SPANS)

_UNSAFE_IN_PATH = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|%]|^[.~_]|[. ]$')
_MAX_NAME_BYTES = 250


def labels_of(answer: Answer) -> list[str] | None:
    """An answer's class, grade or choices as a tool lists them; None where it has none."""
    match answer.value:
        case Choices(names) if names is not None:
            return list(names)
        case Label(str(label)) | Rating(str(label)):
            return [label]
    return None


def spans_of(answer: Answer) -> Sequence[Span] | None:
    return answer.value.spans if isinstance(answer.value, TextSpans) else None


def number_of(answer: Answer) -> float | None:
    return answer.value.number if isinstance(answer.value, Rating) else None


def file_name(name: str) -> str:
    safe = _UNSAFE_IN_PATH.sub(lambda match: f"%{ord(match[0]):02X}", name)
    if len(safe.encode()) > _MAX_NAME_BYTES:
        cause = f"{name[:40]!r}... is too long for a file name"
        raise DataError(cause, f"use ids of under {_MAX_NAME_BYTES} bytes, or another format")
    return safe
