"""The native JSONL format: an answer, an item's text or a measurement on each line.

Records are taken in runs, and each field is read for a whole run at once.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from crowdtk.data import records as checked
from crowdtk.data.account import Interpretation, listed
from crowdtk.data.answer_table import AnswerColumns
from crowdtk.data.evidence import Measurement, MeasurementKind
from crowdtk.data.table_columns import NameColumn, Places
from crowdtk.errors import DataError, Source
from crowdtk.numeric.arrays import Bools, Floats
from crowdtk.reading.join.buffer import kept_fields
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources import fields, json_values, revisions
from crowdtk.reading.sources.columns import UnclearColumnsError, unused_confidence
from crowdtk.reading.sources.fields import MEASUREMENT_KINDS
from crowdtk.reading.sources.grid import first_rows
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.nested import cell_of, found_at, joined_id
from crowdtk.reading.sources.record_runs import Record, RecordRun, parsed_values
from crowdtk.text.times import duration, timestamp

RUN_RECORDS = 4096

_VOTE = ("item", "annotator", "label")
_ROLES = {"labels": "label", "spans": "label", "tokens": "text", "seconds": "duration"}
_TOLD = ("item", "text", "annotator", "label", "question", "status", "time", "duration", "batch")

Located = tuple[Record, Source]


def read(file: File, collector: Collector) -> None:
    """A file with a record on each line, and no questions."""
    reader = RecordReader(collector)
    # Setting pyarrow up takes longer than reading a small file.
    is_read = not file.is_small and reader.add_bare_votes(file)
    for first, values in () if is_read else json_values.blocks(file):
        if set(map(type, values)) == {dict}:
            reader.add(values, Places.in_file(file.name, np.arange(len(values)) + first))
        else:
            reader.add_all(json_values.located(values, file, first))
    reader.describe()


def read_all(found: Iterable[Located], collector: Collector, by_question: bool = False) -> None:
    reader = RecordReader(collector, by_question)
    reader.add_all(found)
    reader.describe()


class RecordReader:
    """Hands native records to a collector. With `by_question`, their `question` names one."""

    def __init__(self, collector: Collector, by_question: bool = False) -> None:
        self.collector, self.settings = collector, collector.settings
        self.by_question = by_question or bool(
            self.settings.question_column or self.settings.questions
        )
        self._renamings: dict[tuple[str, ...], dict[str, str]] = {}  # for each set of keys

    def renamed(self, record: Record) -> Record:
        """The record with every field under its own name."""
        if not (renaming := self._renaming(tuple(record))):
            return record
        return {**record, **{field: _value(record, key) for field, key in renaming.items()}}

    def add_all(self, found: Iterable[Located]) -> None:
        pairs = iter(found)
        while run := list(islice(pairs, RUN_RECORDS)):
            self.add([record for record, _ in run], Places.of([source for _, source in run]))

    def add(self, given: Sequence[Record], places: Places) -> None:
        key_sets = dict.fromkeys(map(tuple, given))
        keys = {field for each in key_sets for field in (*each, *self._renaming(each))}
        is_renamed = any(map(self._renaming, key_sets))
        run = RecordRun([*map(self.renamed, given)] if is_renamed else given, given, places, keys)
        if not self.by_question:
            keys.discard("question")
        if not keys.isdisjoint(MEASUREMENT_KINDS):
            run = self._without_measurements(run)
        if len(run):
            self._add_answers(run)

    def add_bare_votes(self, file: File) -> bool:
        """Read the file by column, if each line has just an item, an annotator and a label."""
        first = next((record for record, _ in json_values.objects(file)), {})
        keys = [self._renaming(tuple(first)).get(field, field) for field in _VOTE] if first else []
        if not first or set(keys) != first.keys() or len(first) != len(_VOTE):
            return False
        if self.settings.keep_columns or float in map(type, first.values()):
            return False
        from crowdtk.reading.sources.flat_json import flat_grid

        if (grid := flat_grid(file)) is None:
            return False
        item, annotator, label = (grid.columns[key] for key in keys)
        if item.blank.any() or annotator.blank.any() or label.blank.any():
            return False
        places = Places.in_file(file.name, grid.lines)
        said = [{"annotator": "", "label": each} for each in label.values or label.words]
        run = RecordRun(said, said, places.take(first_rows(label.codes)[0]), {"annotator", "label"})
        value = parsed_values(run, fields.PARSERS, self.collector)
        if (value.task.codes < 0).any():  # a label that means no vote
            return False
        self.collector.saw_ids()
        lines, are_distinct = grid.lines[first_rows(item.codes)[0]], item.names == item.words
        start = self.collector.add_items(item.names, lines, are_distinct=are_distinct)
        who = NameColumn(annotator.codes, annotator.names)
        answers = AnswerColumns(item.codes + start, who, value.take(label.codes), places)
        self.collector.add_columns(answers)
        return True

    def describe(self) -> None:
        """Tell which fields had which role, and which were not read."""
        roles: dict[str, dict[str, None]] = {}
        unread: dict[str, str] = {}
        collector, name = self.collector, self.collector.part.name
        for keys, renaming in self._renamings.items():
            field_of = {key: key for key in keys if key in fields.FIELDS and key not in renaming}
            field_of |= {key: field for field, key in renaming.items()}
            if not self.by_question:
                field_of.pop("question", None)
            is_vote = "annotator" in field_of.values() and not collector.one_author
            if is_vote and "confidence" in keys:
                collector.account.note(unused_confidence(name, [field_of.pop("confidence")]))
            for key in dict.fromkeys([*keys, *field_of]):
                field = field_of.get(key, "")
                if (role := _ROLES.get(field, field)) in _TOLD:
                    roles.setdefault(role, {})[key] = None
                elif not (field or key in self.settings.keep_columns or "probabilities" in keys):
                    unread[key] = ""
        named = {role: list(keys) for role, keys in roles.items()}
        collector.account.describe(name, Interpretation(None, named, unread))

    def _renaming(self, keys: tuple[str, ...]) -> dict[str, str]:
        if (renaming := self._renamings.get(keys)) is None:
            self._renamings[keys] = renaming = fields.renaming(keys, self.settings)
        return renaming

    def _without_measurements(self, run: RecordRun) -> RecordRun:
        """Hand over the records that label a word or give a proportion, and return the others."""
        others = []
        questions, annotators = run.names("question"), run.names("annotator")
        for row, (record, source) in enumerate(zip(run.records, run.places, strict=True)):
            self.collector.question(questions[row])
            kinds = [kind for kind in MEASUREMENT_KINDS if kind in record]
            if record.get("item") is not None or not kinds:
                others.append(row)
                continue
            status = self.collector.statuses.meaning(cell_of(record.get("status")))
            is_ended = revisions.is_void(status) or status == revisions.REJECTED
            measurement = _measurement(record, kinds, annotators[row] or "", is_ended, source)
            self.collector.measure(measurement, questions[row], _time(record.get("time")))
        return run.take(others)

    def _add_answers(self, run: RecordRun) -> None:
        collector = self.collector
        items, annotators = run.names("item"), run.names("annotator")
        texts, tokens = run.parsed("text", _text), run.parsed("tokens", _tokens)
        value = parsed_values(run, fields.PARSERS, collector)
        is_answered, is_vote = value.task.codes >= 0, np.fromiter(map(bool, annotators), bool)
        more = _revisions(run, is_answered | is_vote)
        for row in np.flatnonzero(~is_answered).tolist():
            self._account_for_silence(run.records[row], run.places[row], more.get("status"), row)
        if (is_gold := run.flags("gold")).any():
            is_gold &= is_vote | np.array([*map(bool, run.cells("item"))])
        if any(items):
            collector.saw_ids()
        if None in items:
            self._fill_ids(run, items, annotators)
        version = collector.find_items([each or "" for each in items], run.places, texts, tokens)
        if wanted := self.settings.keep_columns:
            more["fields"] = kept_fields([_kept(x, wanted) for x in run.given], version, collector)
        if "confidence" in run.keys and not is_vote.all():
            more["confidence"] = _confidences(run, is_vote)
        columns = AnswerColumns(
            version,
            NameColumn.of([each or "" for each in annotators]),
            value,
            run.places,
            NameColumn.of(run.names("question")) if "question" in run.keys else None,
            gold=is_gold,
            tied=run.flags("tied") & ~is_vote,
            **more,
        )
        collector.add_columns(columns)

    def _fill_ids(
        self, run: RecordRun, items: list[str | None], annotators: list[str | None]
    ) -> None:
        """Number the items that are known by their position alone."""
        collector = self.collector
        for row in [row for row, item in enumerate(items) if item is None]:
            record = run.records[row]
            has_content = record.get("text") is not None or record.get("tokens") is not None
            if annotators[row] is None:
                collector.numbered += 1
                items[row] = str(collector.numbered)
            elif not has_content:
                remedy = 'add "item", or its "text"'
                raise DataError("this answer names no item", remedy, run.places[row])

    def _account_for_silence(
        self, record: Record, source: Source, statuses: NameColumn | None, row: int
    ) -> None:
        """A line with no answer is an item, a rejection, an empty vote, or a misspelling."""
        if statuses is not None and statuses.codes[row] >= 0:
            status = self.collector.statuses.meaning(statuses.names[statuses.codes[row]])
            if revisions.is_void(status) or status == revisions.REJECTED:
                return
        is_vote = record.get("annotator") is not None
        states_none = any(task.values.fields[0] in record for task in fields.PARSERS)
        is_item = any(record.get(field) is not None for field in ("item", "text", "tokens"))
        if is_vote and states_none:
            self.collector.account.skip("empty", source)
        elif is_vote or not (states_none or is_item):
            cause = f"no answer among the fields {listed(map(str, record))}"
            remedy = 'add "label", "labels" or "spans", or name the field with --label-column'
            raise UnclearColumnsError(cause, remedy, source)


def item_runs(found: Iterable[Located], collector: Collector) -> Iterator[str | None]:
    """The id of each run of lines about one item; None for a line that concerns other lines."""
    reader, previous = RecordReader(collector), None
    for given, source in found:
        if (record := reader.renamed(given)).get("item") is not None:
            if (item := checked.name(record["item"], '"item"', source)) != previous:
                yield (previous := item)
        elif "annotator" in record or not record.keys().isdisjoint(MEASUREMENT_KINDS):
            yield None


def _value(record: Record, key: str) -> Any:
    """Several fields, with commas between their names, make one id."""
    if key in record or "," not in key:
        return found_at(record, key)
    return joined_id(cell_of(found_at(record, each)).strip() for each in key.split(","))


def _kept(record: Record, names: Sequence[str]) -> Mapping[str, Any]:
    found = {name: found_at(record, name) for name in names}
    return {name: value for name, value in found.items() if value is not None or name in record}


def _text(cell: object) -> str:
    return checked.expect(cell, str, '"text"')


def _tokens(cell: object) -> Sequence[str]:
    tokens = checked.sequence(cell, '"tokens"')
    return [each if isinstance(each, str) else checked.name(each, "a token") for each in tokens]


def _confidences(run: RecordRun, is_vote: Bools) -> Floats:
    """Those of gold or predictions. A vote's is not used."""
    cells = run.cells("confidence")
    if set(map(type, cells)) <= {float, type(None)}:
        found = np.array(cells, float)
        if not ((found < 0) | (found > 1)).any():
            return np.where(is_vote, np.nan, found)
    found, rows = np.full(len(run), np.nan), np.flatnonzero(~is_vote).tolist()
    found[rows] = np.array(run.take(rows).parsed("confidence", checked.probability), float)
    return found


def _time(cell: object) -> float | None:
    time = timestamp(cell)
    return time if time is not None and time >= revisions.FIRST_EPOCH else None


def _revisions(run: RecordRun, is_answer: Bools) -> dict[str, Any]:
    """The columns that tell what became of each answer. In a consensus, they are the user's."""
    if run.keys.isdisjoint(fields.REVISION):
        return {}
    pairs = zip(run.records, is_answer.tolist(), strict=True)
    own = [each if is_own and not fields.is_consensus(each) else {} for each, is_own in pairs]
    return {
        "status": NameColumn.of([cell_of(each.get("status")) or None for each in own]),
        "time": np.array([_time(each.get("time")) for each in own], float),
        "seconds": np.array([duration(each.get("seconds")) for each in own], float),
        "batch": NameColumn.of([cell_of(each.get("batch")) for each in own]),
    }


def _measurement(
    record: Record, kinds: list[MeasurementKind], annotator: str, is_ended: bool, source: Source
) -> Measurement:
    """One that `is_ended` has an empty label, which withdraws its earlier copies."""
    stated = [kind for kind in kinds if record[kind] is not None] or kinds
    if len(stated) > 1:
        raise DataError(f"one line holds {listed(stated)}", "give each its own line", source)
    kind, pattern = stated[0], ""
    value = record["proportion"] if kind == "proportion" else record.get("value")
    if kind == "regex":  # its spaces matter
        pattern = checked.expect(record[kind], str, '"regex"', source)
    elif kind != "proportion":
        pattern = checked.name(record[kind], f'"{kind}"', source)
    share = 1.0 if value is None and pattern else checked.number(value, "the share", source)
    label = "" if is_ended else checked.name(record.get("label"), '"label"', source)
    return Measurement(annotator, kind, pattern, label, share, source)
