"""Reads the allowed pairs of a question and an annotator."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from crowdtk.data import records
from crowdtk.data.account import Account
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Measurement, MeasurementKind
from crowdtk.errors import DataError, Source, counted
from crowdtk.models.queries import Pool
from crowdtk.reading.read import Given
from crowdtk.reading.sources import json_values
from crowdtk.reading.sources.columns import plain
from crowdtk.reading.sources.inputs import File, Records, open_input
from crowdtk.reading.sources.probe import Probe
from crowdtk.reading.sources.tables import DelimitedText

_SYNONYMS = {"task": "item", "worker": "annotator"}
_PATTERN_KINDS: tuple[MeasurementKind, ...] = ("word", "phrase")


def read_pool(given: Given, dataset: Dataset) -> Pool:
    """JSONL or a table with `annotator`, and `item`, `word` or `phrase`, in each row."""
    items = {name: index for index, name in enumerate(dataset.corpus.ids)}
    names: dict[str, int] = {}
    pairs: list[tuple[int, int]] = []
    measurements, strangers = [], []
    for row, source in _rows(given):
        kinds = [kind for kind in _PATTERN_KINDS if kind in row]
        if "annotator" not in row or len(kinds) + ("item" in row) != 1:
            remedy = "give `annotator` and one of `item`, `word` and `phrase`"
            raise DataError("this is no pair of a question and an annotator", remedy, source)
        name = records.name(row["annotator"], "the annotator", source)
        annotator = names.setdefault(name, len(names))
        if kinds:
            pattern = records.name(row[kinds[0]], f"the {kinds[0]}", source)
            measurements.append(Measurement(name, kinds[0], pattern, "", source=source))
        elif (item := records.name(row["item"], "the item", source)) in items:
            pairs.append((items[item], annotator))
        else:
            strangers.append((item, source))
    notes = []
    if strangers:
        item, source = strangers[0]
        if not pairs and not measurements:
            raise DataError(f"the input has no item {item!r}", "use the input's ids", source)
        left_out = counted(len(strangers), "pair")
        notes.append(f"{left_out} left out for an unknown item, such as {item!r} ({source})")
    columns = np.array(pairs, np.int64).reshape(-1, 2).T
    return Pool(tuple(names), columns[0], columns[1], tuple(measurements), tuple(notes))


def _records(given: Given) -> Iterable[tuple[Mapping[str, Any], Source]]:
    if isinstance(given, Records):
        return given.located()
    file = open_input(given, Account())
    if not isinstance(file, File):
        raise DataError("a pool is one file", "give a JSONL or CSV file", Source(str(given)))
    return json_values.objects(file) if Probe(file).is_json else DelimitedText(file).records()


def _rows(given: Given) -> Iterator[tuple[dict[str, Any], Source]]:
    """Each record's filled fields, under our own names."""
    fields: dict[str, str] = {}
    for row, source in _records(given):
        for key in row.keys() - fields.keys():
            fields[key] = _SYNONYMS.get(plain(key), plain(key))
        yield {fields[key]: each for key, each in row.items() if each not in (None, "")}, source
