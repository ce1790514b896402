"""The labels of a data set: renamed, declared, sorted and within limits."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np

from crowdtk.data.account import listed
from crowdtk.data.evidence import Measurement
from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.labels import OUTSIDE, split_tag
from crowdtk.data.spellings import lookalikes
from crowdtk.errors import DataError, Source

MAX_LABELS = 2000  # distinct classes, choices or tags per question
MAX_SPAN_TYPES = 500


def measurements(joined: JoinedAnswers, for_spans: bool = False) -> tuple[Measurement, ...]:
    """The measurements under their labels' final names, without repeats, in a fixed order."""
    kept: dict[Measurement, None] = {}
    for given in joined.question.measured:
        source = given.source or Source("<records>")
        label = joined.renamed(given.label)
        if for_spans and (parts := split_tag(label)) and parts[1]:
            cause = f"{label!r} is a tag, but a word's label is a span type or O"
            raise DataError(cause, f"write {parts[1]!r}", source)
        if not label:
            joined.account.skip("dropped", source)
        elif (measurement := replace(given, label=label)) in kept:
            joined.account.skip("repeated", source)
        else:
            kept[measurement] = None
    return tuple(sorted(kept, key=lambda m: (m.annotator, m.kind, m.pattern, m.label, m.value)))


def label_names(
    used: Iterable[str], joined: JoinedAnswers, for_spans: bool = False
) -> tuple[str, ...]:
    """The labels that answers use, measurements name or the settings declare."""
    declared = set(map(joined.renamed, joined.settings.declared))
    measured = {joined.renamed(each.label) for each in joined.question.measured}
    names = set(used) | ((declared | measured) - {"", OUTSIDE if for_spans else ""})
    limit, what = (MAX_SPAN_TYPES, "span types") if for_spans else (MAX_LABELS, "labels")
    if len(names) > limit:
        cause = f"{len(names):,} distinct {what}, and the limit is {limit:,}"
        remedy = "if they are free text, name the right field with --label-column"
        raise DataError(cause, remedy, next(iter(joined.question.tasks.values()), None))
    if declared and (others := sorted(names - declared)):
        warn_of_labels("labels that input.labels does not declare were kept", others, joined)
    warn_of_lookalikes(names, joined)
    return tuple(sorted(names))


def warn_of_lookalikes(labels: Iterable[str], joined: JoinedAnswers) -> None:
    if alike := lookalikes(labels):
        cause = "these labels look alike and were kept apart"
        warn_of_labels(cause, alike, joined, "; input.rename merges them")


def warn_of_labels(cause: str, labels: list[str], joined: JoinedAnswers, remedy: str = "") -> None:
    """The warning names the last file to bring in one of the labels."""
    table = joined.table
    named = (at for at, name in enumerate(joined.labels) if name.endswith(tuple(labels)))
    rows = table.row_of(np.array([(table.label == at).argmax() for at in islice(named, 20)], int))
    where = f"{joined.source(rows.max()).file}: " if len(rows) else ""
    joined.account.warn(f"{where}{cause}: {listed(labels)}{remedy}")
