"""Cells such as NA and -1, which are no vote in some tables and a label in others."""

import re
from dataclasses import replace

import numpy as np

from crowdtk.numeric.arrays import Bools
from crowdtk.reading.account import listed
from crowdtk.reading.layout import names
from crowdtk.reading.layout.agreement import NO_VOTE, Votes, kappa, neighbours
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.profile import MARKERS, Profile, as_number, spaced
from crowdtk.reading.layout.survey import Survey
from crowdtk.reading.sources.columns import plain

_BY_PROGRAMS = frozenset(("na", "nan", "#n/a", "<na>"))  # the other markers are typed by people
_CODE = re.compile(r"[A-Z]{2}")  # as NA is beside EU


def with_missing(survey: Survey, layout: Layout) -> Layout:
    """The settings decide. Without them the evidence does, and a note says how."""
    settings = survey.settings
    columns = survey.profiles(each.name for each in layout.answers)
    is_literal = (
        survey.grid.is_typed
        and layout.shape == "long"
        and [plain(e.name) for e in columns] == ["label"]
    )
    if settings.missing or is_literal or layout.shape in ("counts", "one-hot", "list"):
        return replace(layout, missing=settings.missing)
    cells = {cell for each in columns for cell in each.cells.names}
    suspects = {cell for cell in cells if cell.casefold() in MARKERS or cell in ("-1", "-1.0")}
    suspects -= {*settings.labels, *settings.rename, *settings.scale}
    missing, unsure = [], []
    for cell in sorted(suspects):
        decide = _abstains if as_number(cell) is not None else _marks_no_vote
        verdict = decide(cell, cells - suspects, columns, layout)
        missing += [cell] * (verdict is True)
        unsure += [cell] * (verdict is None)
    notes = [f"{listed(missing)} was read as no vote; --missing '' makes it a label"] * bool(
        missing
    )
    notes += [
        f"{cell!r} was read as a label; if it means no vote, add --missing={cell}"
        for cell in unsure
    ]
    return replace(layout, missing=tuple(missing), notes=(*layout.notes, *notes))


def _marks_no_vote(
    cell: str, others: set[str], columns: list[Profile], layout: Layout
) -> bool | None:
    """None where the evidence leaves it open."""
    labels, marker = others - {""}, cell.casefold()
    if len(labels) > 1 and all(as_number(each) is not None for each in labels):
        return (
            True
            if marker in _BY_PROGRAMS or ("" not in others and layout.shape != "long")
            else None
        )
    if (
        layout.shape == "long"
        or not labels
        or (cell == "NA" and any(map(_CODE.fullmatch, labels)) and all(map(str.isupper, labels)))
    ):
        return False
    if marker in _BY_PROGRAMS - {"na"}:
        return True
    if marker == "none" or (marker == "-" and "+" in labels):
        return False
    marked = _marked(cell, columns)
    # People who mean it as a label sometimes all give it, and an export has one way to say nothing.
    is_agreed = marked.all(axis=1).sum() > 0.2 * marked.any(axis=1).sum()
    if "" in others or is_agreed:
        return None
    return True if marker == "na" or marked.mean() >= 0.2 else None


def _abstains(cell: str, others: set[str], columns: list[Profile], layout: Layout) -> bool | None:
    """Labelling functions write -1 where they abstain; on a scale, people agree on it."""
    numbers = {as_number(each) for each in others - {""}}
    if numbers == {None}:  # a lone number among words
        return True if layout.shape != "long" else None
    if layout.shape == "long":
        return False
    if all(names.words_of(each.name)[:1] == ("lf",) for each in columns) and "" not in others:
        return True
    marked, table = _marked(cell, columns), Votes(columns)
    are_classes = all(each is not None and each >= 0 and each.is_integer() for each in numbers)
    if "" in others or len(numbers) < 2 or not are_classes:
        return None if marked.mean() > 0.75 else False
    if 0 not in numbers or are_rules(columns):
        return True
    on_silence = kappa(*neighbours(marked.astype(np.int32)))
    spoken = (
        np.where(table.table == table.labels.index("-1"), NO_VOTE, table.table)
        if "-1" in table.labels
        else table.table
    )
    on_labels = kappa(*neighbours(spoken))
    if len(marked) >= 20 and marked.mean() >= 0.2 and on_silence < 0.1 and on_labels > 0.4:
        return True
    return None if marked.mean() > 0.45 else False


def are_rules(columns: list[Profile]) -> bool:
    """Whether each gives one label or -1, as a labelling function does."""
    said = [each.labels.keys() - {"-1"} for each in columns if "-1" in each.labels]
    return sum(len(each) == 1 for each in said) >= max(3, 0.75 * len(columns))


def _marked(cell: str, columns: list[Profile]) -> Bools:
    """[rows, columns] Where the cell stands."""
    rows = spaced(len(columns[0].cells.codes), 20_000)
    hits = (np.array([name == cell for name in each.cells.names]) for each in columns)
    return np.column_stack(
        [own[each.cells.codes[rows]] for own, each in zip(hits, columns, strict=True)]
    )
