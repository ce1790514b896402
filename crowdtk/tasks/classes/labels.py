"""The labels of whole items, which classes and choices read alike."""

from collections.abc import Mapping

import numpy as np

from crowdtk.data.joined import JoinedAnswers
from crowdtk.data.label_names import label_names
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints

# So many labels, this long on average and hardly ever repeated, are not a choice from a list.
FREE_TEXT_LABELS, FREE_TEXT_CHARACTERS = 50, 20
ITEM_TEXT_CHARACTERS = 40  # the same, for labels that repeat only within an item


def numbered_labels(joined: JoinedAnswers) -> tuple[tuple[str, ...], Ints]:
    """The sorted names, and the index of each label in the table; -1 where it is dropped."""
    given = joined.labels
    used = set(given) - {""}
    if len(used) > FREE_TEXT_LABELS and not joined.settings.declared:
        _refuse_free_text(used, joined)
    names = label_names(used, joined)
    index = {name: position for position, name in enumerate(names)}
    return names, np.array([index.get(name, -1) for name in given], np.int32)[joined.table.label]


def renamed_probabilities(
    given: Mapping[str, float] | None, joined: JoinedAnswers
) -> Mapping[str, float] | None:
    """Those of labels that merge add up."""
    if given is None or not joined.settings.rename:
        return given
    merged: dict[str, float] = {}
    for label, probability in given.items():
        if name := joined.renamed(label):
            merged[name] = min(merged.get(name, 0.0) + probability, 1.0)
    return merged


def _refuse_free_text(used: set[str], joined: JoinedAnswers) -> None:
    table = joined.table
    length, chances = sum(map(len, used)) / len(used), len(table.label)
    if length > ITEM_TEXT_CHARACTERS:  # an item's own text stands on each of its rows
        item = np.repeat(joined.item, table.size).astype(np.int64)
        chances = len(np.unique(item * len(table.labels) + table.label))
    if length > FREE_TEXT_CHARACTERS and len(used) > 0.9 * chances:
        cause = (
            f"{len(used):,} different labels in {len(table.label):,} answers look like free text "
            f"(the limit for long labels that hardly ever repeat is {FREE_TEXT_LABELS})"
        )
        remedy = (
            "add --task text if they are, or else name the right column with --label-column "
            "or declare the labels in input.labels"
        )
        raise DataError(cause, remedy, joined.source(0))
