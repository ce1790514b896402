"""A brat collection: `X.txt` and `X.ann` for each item, and the two configuration files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter

from crowdtk.data.answers import Answer
from crowdtk.errors import DataError
from crowdtk.tools.brat import type_name
from crowdtk.tools.imports import spans_of
from crowdtk.writing.output import Output

_ONE_LINE = re.compile(r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_UNSAFE_IN_PATH = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|%]|^[.~_]|[. ]$')
_MAX_NAME_BYTES = 250


def write_folder(output: Output) -> Iterator[tuple[str, bytes]]:
    types = _type_names(output.labels)
    notice = "".join(f"# {key} = {value}\n" for key, value in output.notice.items())
    entities = "".join(f"{name}\n" for name in types.values())
    sections = "[relations]\n<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>\n"
    yield (
        "annotation.conf",
        (f"{notice}[entities]\n{entities}{sections}[events]\n[attributes]\n".encode()),
    )
    shown = "".join(f"{name} | {label}\n" for label, name in types.items() if name != label)
    yield "visual.conf", f"[labels]\n{shown}[drawing]\n".encode()
    for item, group in groupby(output.answers, attrgetter("item")):
        for answer in group:
            name = _file_name(item)
            if answer.annotator is not None:
                name = f"{_file_name(answer.annotator)}/{name}"
            yield f"{name}.txt", (answer.text or "").encode()
            if spans_of(answer) is not None:
                yield f"{name}.ann", "".join(_lines(answer, types)).encode()


def _type_names(labels: Sequence[str]) -> dict[str, str]:
    """A distinct name for each label, in the characters that brat allows."""
    names = {label: label for label in labels if re.fullmatch("[A-Za-z0-9_-]+", label)}
    taken = set(names)
    for label in labels:
        if label not in names:
            name = type_name(label)
            while name in taken:
                name += "-"
            names[label] = name
            taken.add(name)
    return names


def _file_name(name: str) -> str:
    safe = _UNSAFE_IN_PATH.sub(lambda match: f"%{ord(match[0]):02X}", name)
    if len(safe.encode()) > _MAX_NAME_BYTES:
        cause = f"{name[:40]!r}... is too long for a file name"
        raise DataError(cause, f"use ids of under {_MAX_NAME_BYTES} bytes, or another format")
    return safe


def _lines(answer: Answer, types: Mapping[str, str]) -> Iterator[str]:
    for number, span in enumerate(spans_of(answer) or (), 1):
        parts = list(_ONE_LINE.finditer(answer.text or "", span.start, span.end))
        offsets = ";".join(f"{part.start()} {part.end()}" for part in parts)
        name = types.get(span.label) or type_name(span.label)
        yield f"T{number}\t{name} {offsets}\t{' '.join(part[0] for part in parts)}\n"
        if span.confidence is not None:
            yield f"#{number}\tAnnotatorNotes T{number}\tconfidence {span.confidence}\n"
