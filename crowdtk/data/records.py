"""The fields of a JSON record as checked Python values."""

import re
from collections.abc import Mapping, Sequence
from itertools import compress
from numbers import Integral
from typing import Any, TypeVar

from crowdtk.data.answers import Span
from crowdtk.errors import DataError, Source

T = TypeVar("T")

MANY_LABELS = 50  # past this, a probability of 0 is not stored, which means the same

_KINDS = {
    dict: "an object",
    list: "a list",
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    type(None): "null",
}


def expect(value: object, kind: type[T], what: str, source: Source | None = None) -> T:
    if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
        wanted = _KINDS.get(kind, kind.__name__)
        raise DataError(f"{what} is {_described(value)}", f"make it {wanted}", source)
    return value


def sequence(value: object, what: str, source: Source | None = None) -> Sequence[Any]:
    return value if isinstance(value, tuple) else expect(value, list, what, source)


def name(value: object, what: str, source: Source | None = None) -> str:
    """An id, label or annotator as a string: 1, 1.0 and "1" are all "1"."""
    if isinstance(value, str):
        if stripped := value.strip():
            return stripped
        raise DataError(f"{what} is empty", "fill it in", source)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Integral):
        return str(value)
    if isinstance(value, float):
        if not abs(value) < 2**53:
            raise DataError(f"{what} is not an exact number", "put it in quotes", source)
        return str(int(value) if value.is_integer() else value)
    raise DataError(f"{what} is {_described(value)}", "make it a string or a number", source)


def number(value: object, what: str, source: Source | None = None) -> float:
    """A JSON number, or a string that spells one, with a decimal point, comma or percent sign."""
    if isinstance(value, int | float | Integral) and not isinstance(value, bool):
        return float(value)
    if isinstance(value, str):
        text = value.strip().replace(",", ".")
        if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*%?", text):
            return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    raise DataError(f"{what} is {_described(value)}", "make it a number", source)


def span(value: object, source: Source | None = None) -> Span:
    """A span from `[start, end, label]`, or from an object with those fields."""
    confidence = None
    if isinstance(value, dict):
        confidence = value.get("confidence")
        start, end = (value.get(key, value.get(f"{key}_offset")) for key in ("start", "end"))
        label = value.get("label")
    elif isinstance(value, list | tuple) and len(value) == 3:
        start, end, label = value
    else:
        raise DataError(f"a span is {_described(value)}", 'write [start, end, "LABEL"]', source)
    return Span(
        start if type(start) is int else _offset(start, "a span's start", source),
        end if type(end) is int else _offset(end, "a span's end", source),
        name(label, "a span's label", source),
        None if confidence is None else number(confidence, "a span's confidence", source),
    )


def probability(value: object) -> float:
    found = value if type(value) is float else number(value, "a confidence")
    if not 0 <= found <= 1:
        raise DataError(f"the confidence {found:g} is not from 0 to 1", "rescale it")
    return found


def probabilities(value: object) -> Mapping[str, float]:
    """The field `probabilities`, which maps each label to a number."""
    given = expect(value, dict, '"probabilities"')
    if len(given) <= MANY_LABELS:
        for each in given.values():
            if type(each) is not float or not 0.0 <= each <= 1.0:
                break
        else:
            return given
    # Among many labels a probability of 0 is not stored, which means the same.
    pairs = given.items() if len(given) <= MANY_LABELS else compress(given.items(), given.values())
    return {label: probability(each) for label, each in pairs if each is not None}


def _offset(value: object, what: str, source: Source | None) -> int:
    offset = number(value, what, source)
    if not offset.is_integer():
        raise DataError(f"{what} is {offset}", "make it a whole number", source)
    return int(offset)


def _described(value: object) -> str:
    if value is None:
        return "missing or null"
    if isinstance(value, str):
        return f"the string {value[:40]!r}"
    if isinstance(value, list):
        return f"a list of {len(value)}"
    return _KINDS.get(type(value), f"a {type(value).__name__}")
