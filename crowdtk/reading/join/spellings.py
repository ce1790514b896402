"""Labels that are one label although they are spelled differently."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from crowdtk.reading.join.rows import Rows
from crowdtk.tasks import RATINGS, Task

# Joiners are left alone inside a word or an emoji, where they change its meaning.
_INVISIBLE = re.compile(
    "[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe0f\ufeff]"
    "|^[\u200c\u200d]|[\u200c\u200d]$"
)
_ZERO_PADDED = re.compile(r"[-+]?0\d")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def with_one_spelling(rows: Rows, task: Task) -> Rows:
    """`rows` with a renaming for labels that differ invisibly, or that spell one number.

    Labels that `input.labels` or `input.rename` name stay as they are.
    """
    if task is RATINGS:
        return rows
    ledger, settings, known = rows.ledger, rows.settings, rows.question.labels
    types = {span.label for spans in ledger.answers.spans.values() for span in spans}
    usual = {*known, *settings.labels, *settings.rename.values()}
    labels = sorted({*ledger.labels, *types, *usual}.difference(settings.rename) - {""})
    values = {} if task.is_sequence else numbers([visible(label) for label in labels])
    are_numbers = len(values) == len(set(map(visible, labels)))
    groups = defaultdict(list)
    for label in labels:
        text = visible(label)
        is_number = are_numbers and not _ZERO_PADDED.match(text)  # `01` is a code
        groups[values[text] if is_number else text].append(label)
    rename: dict[str, str] = {}
    for key, group in groups.items():
        if len(group) > 1 and not (isinstance(key, float) and _are_codes(key, group, rows)):
            best = min(group, key=lambda each: (each not in usual, "," in each, len(each)))
            rename |= {label: best for label in group if label != best and label not in usual}
    if not rename:
        return rows
    _count(rename, rows)
    return replace(rows, settings=replace(settings, rename={**settings.rename, **rename}))


def visible(name: str) -> str:
    """The name without the characters that take no room on a screen."""
    return name if name.isascii() else _INVISIBLE.sub("", name).strip() or name


def numbers(labels: Collection[str]) -> dict[str, float]:
    """The value of each label that is a number, with a decimal point or a decimal comma."""
    texts = {label: label.strip().replace("\N{MINUS SIGN}", "-") for label in labels}
    with_comma = [text for text in texts.values() if "," in text]
    comma = "" if all(map(_THOUSANDS.fullmatch, with_comma)) else "."
    texts = {label: text.replace(",", comma) for label, text in texts.items()}
    return {label: float(text) + 0.0 for label, text in texts.items() if _NUMBER.fullmatch(text)}


def spelled(value: float) -> str:
    """The shortest spelling of a number."""
    return repr(value).removesuffix(".0")


def _are_codes(value: float, group: list[str], rows: Rows) -> bool:
    """Whether one annotator tells the spellings apart, as a codebook does `1.1` and `1.10`."""
    answers, labels = rows.ledger.answers, rows.ledger.labels
    if value.is_integer() or len({each.replace(",", ".") for each in group}) < 2:
        return False
    user = np.repeat(rows.annotator, answers.size.array())
    users = [np.unique(user[answers.value.array() == labels.get(each, -2)]) for each in group]
    return len(np.unique(np.concatenate(users))) < sum(map(len, users))


def _count(rename: Mapping[str, str], rows: Rows) -> None:
    answers = rows.ledger.answers
    is_changed = np.array([*(label in rename for label in rows.ledger.labels), False])
    positions = np.flatnonzero(is_changed[answers.value.array()])
    marked = [row for row, spans in answers.spans.items() if any(s.label in rename for s in spans)]
    changed = np.append(np.searchsorted(rows.starts, positions, "right") - 1, marked)
    kind = "labels read as the same number, or without invisible characters"
    rows.repair(kind, np.sort(changed).astype(np.int64))
