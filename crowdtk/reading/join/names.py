"""The labels of a data set: renamed, declared, sorted and within limits."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from crowdtk.data.evidence import Measurement
from crowdtk.data.labels import OUTSIDE, split_tag
from crowdtk.errors import DataError, Source
from crowdtk.reading.account import listed
from crowdtk.reading.join.collector import MAX_LABELS
from crowdtk.reading.join.rows import Rows
from crowdtk.reading.join.spellings import visible

MAX_SPAN_TYPES = 500


def renamed(label: str, rows: Rows) -> str:
    """The name that a label goes by; empty if it is to be dropped."""
    return rows.settings.rename.get(label, label)


def renamed_tag(tag: str, rows: Rows) -> str:
    """As `renamed`, where a rule for a type holds for all of its tags."""
    rename = rows.settings.rename
    prefix, kind = split_tag(tag) or (OUTSIDE, "")
    if tag in rename or prefix == OUTSIDE or kind not in rename:
        return rename.get(tag, tag)
    return OUTSIDE if rename[kind] in ("", OUTSIDE) else f"{prefix}-{rename[kind]}"


def measurements(rows: Rows, for_spans: bool) -> tuple[Measurement, ...]:
    """The measurements under their labels' final names, without repeats, in a fixed order."""
    kept: dict[Measurement, None] = {}
    for given in rows.question.measured:
        source = given.source or Source("<records>")
        label = renamed(given.label, rows)
        if for_spans and (parts := split_tag(label)) and parts[1]:
            cause = f"{label!r} is a tag, but a word's label is a span type or O"
            raise DataError(cause, f"write {parts[1]!r}", source)
        if not label:
            rows.account.skip("dropped", source)
        elif (measurement := replace(given, label=label)) in kept:
            rows.account.skip("repeated", source)
        else:
            kept[measurement] = None
    return tuple(sorted(kept, key=lambda m: (m.annotator, m.kind, m.pattern, m.label, m.value)))


def label_names(used: Iterable[str], rows: Rows, for_spans: bool = False) -> tuple[str, ...]:
    """The labels that answers use, measurements name or the settings declare."""
    declared = {renamed(label, rows) for label in rows.settings.labels}
    measured = {renamed(each.label, rows) for each in rows.question.measured}
    names = set(used) | ((declared | measured) - {"", OUTSIDE if for_spans else ""})
    limit, what = (MAX_SPAN_TYPES, "span types") if for_spans else (MAX_LABELS, "labels")
    if len(names) > limit:
        remedy = "if they are free text, name the right field with --label-column"
        source = next(iter(rows.question.tasks.values()), None)
        raise DataError(
            f"{len(names):,} distinct {what}, and the limit is {limit:,}", remedy, source
        )
    if declared and (others := sorted(names - declared)):
        rows.account.warn(f"labels that input.labels does not declare were kept: {listed(others)}")
    warn_of_lookalikes(names, rows)
    return tuple(sorted(names))


def warn_of_lookalikes(labels: Iterable[str], rows: Rows) -> None:
    if alike := lookalikes(labels):
        rows.account.warn(
            f"these labels look alike and were kept apart: {listed(alike)}; "
            "input.rename merges them"
        )


def lookalikes(names: Iterable[str]) -> list[str]:
    """The names that differ from another only in case, spacing, Unicode form or a final dot."""
    spellings = defaultdict(list)
    for name in sorted(names):
        spellings[loosely(name).removesuffix(".0").removesuffix(".")].append(name)
    return [name for group in spellings.values() if len(group) > 1 for name in group]


def loosely(name: str) -> str:
    """The name without the differences of case, spacing and Unicode form that people overlook."""
    plain = name if name.isascii() else unicodedata.normalize("NFKC", visible(name))
    return " ".join(plain.casefold().split())
