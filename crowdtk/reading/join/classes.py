"""Votes on whole items: one class, or any number of choices."""

from dataclasses import replace

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Evidence, Votes
from crowdtk.data.labels import LabelSet
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints, ranges
from crowdtk.reading.join.columns import present
from crowdtk.reading.join.names import label_names, measurements, renamed
from crowdtk.reading.join.rows import Rows, ranked
from crowdtk.tasks.choices.data import CHOICE_LABELS, ChoiceDataset
from crowdtk.tasks.classes.data import ClassDataset

MAX_CHOICE_VOTES = 500_000_000  # answers times labels
# So many labels, this long on average and hardly ever repeated, are not a choice from a list.
FREE_TEXT_LABELS, FREE_TEXT_CHARACTERS = 50, 20
ITEM_TEXT_CHARACTERS = 40  # the same, for labels that repeat only within an item


def class_dataset(rows: Rows, corpus: Corpus, voting: Ints) -> Dataset:
    names, label = _labels(rows, voting)
    votes = rows.votes(voting, label)
    given = measurements(rows, for_spans=False)
    layer = Evidence(LabelSet(names), tuple(rows.annotators), votes, given)
    return ClassDataset(corpus, (layer,), measurements=given)


def choice_dataset(rows: Rows, corpus: Corpus, voting: Ints) -> Dataset:
    """One yes-or-no layer per label."""
    names, label = _labels(rows, voting)
    if len(voting) * len(names) > MAX_CHOICE_VOTES:
        cause = f"answers times choices may be {MAX_CHOICE_VOTES:,} at most"
        raise DataError(cause, "split the items into several runs", rows.source(voting[0]))

    def ranks(some: Ints) -> Ints:
        own = (label[rows.starts[row] : rows.starts[row + 1]] for row in some.tolist())
        return ranked([tuple(sorted(set(each.tolist()))) for each in own])

    if rows.settings.task == "choices":
        given, repeats = rows.grouped(voting)
        kept, answer = given[~repeats], np.cumsum(~repeats) - 1
    else:
        given = kept = rows.once(voting, ranks)[0]
        answer = np.arange(len(kept))
    start, end = rows.starts[given], rows.starts[given + 1]
    chosen = np.zeros((len(names) + 1, len(kept)), np.int32)  # dropped labels go to the last row
    chosen[label[ranges(start, end)], np.repeat(answer, end - start)] = 1
    site, annotator = rows.item[kept], rows.annotator[kept]
    claims = measurements(rows, for_spans=False)
    layers = tuple(
        Evidence(
            CHOICE_LABELS,
            tuple(rows.annotators),
            Votes(site, annotator, said),
            tuple(replace(each, label="yes") for each in claims if each.label == name),
        )
        for name, said in zip(names or ("",), chosen, strict=False)
    )
    return ChoiceDataset(corpus, layers, names, measurements=claims)


def _labels(rows: Rows, voting: Ints) -> tuple[tuple[str, ...], Ints]:
    """The sorted names, and [values] each one's index; -1 where the label is dropped."""
    given = [renamed(label, rows) for label in rows.ledger.labels]
    value = rows.ledger.answers.value.array()
    voted = value
    if len(voting) < len(rows.item):  # a label that only gold uses must not reach a fit
        voted = value[ranges(rows.starts[voting], rows.starts[voting + 1])]
    used = {given[number] for number in present(voted, len(given))} - {""}
    if len(used) > FREE_TEXT_LABELS and not rows.settings.labels:
        _refuse_free_text(used, voted, rows, voting)
    names = label_names(used, rows)
    index = {name: position for position, name in enumerate(names)}
    return names, np.array([index.get(name, -1) for name in given], np.int32)[value]


def _refuse_free_text(used: set[str], voted: Ints, rows: Rows, voting: Ints) -> None:
    length, chances = sum(map(len, used)) / len(used), len(voted)
    if length > ITEM_TEXT_CHARACTERS:  # an item's own text stands on each of its rows
        item = np.repeat(rows.item[voting], np.diff(rows.starts)[voting]).astype(np.int64)
        chances = len(np.unique(item * len(rows.ledger.labels) + voted))
    if length > FREE_TEXT_CHARACTERS and len(used) > 0.9 * chances:
        cause = (
            f"{len(used):,} different labels in {len(voted):,} answers look like free text "
            f"(the limit for long labels that hardly ever repeat is {FREE_TEXT_LABELS})"
        )
        remedy = "name the right column with --label-column, or declare them in input.labels"
        raise DataError(cause, remedy, rows.source(voting[0]))
