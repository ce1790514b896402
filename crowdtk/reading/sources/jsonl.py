"""The native JSONL format: an answer, an item's text or a measurement on each line."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any

import numpy as np

from crowdtk.data.answers import Answer, Revision
from crowdtk.data.evidence import Measurement, MeasurementKind
from crowdtk.errors import DataError, Source
from crowdtk.reading.account import Interpretation, listed
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources import fields, revisions
from crowdtk.reading.sources import json_values as records
from crowdtk.reading.sources.columns import UnclearColumnsError, unused_confidence
from crowdtk.reading.sources.fields import MEASUREMENT_KINDS as MEASUREMENT_KINDS
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.nested import cell_of, found_at, joined_id
from crowdtk.reading.sources.scored import fill_scores
from crowdtk.text.times import duration, timestamp

_VOTE = ("item", "annotator", "label")
_KEPT = "\0kept"  # no file has this field
_ROLES = {"labels": "label", "spans": "label", "tokens": "text", "seconds": "duration"}

_TOLD = ("item", "text", "annotator", "label", "question", "status", "time", "duration", "batch")

_Located = tuple[Mapping[str, Any], Source]
Renamings = dict[tuple[str, ...], dict[str, str]]  # for each set of keys that was met


def read(file: File, collector: Collector) -> None:
    """A file with a record on each line, and no questions."""
    met: Renamings = {}
    settings = collector.settings
    is_plain = not (fields.renaming(_VOTE, settings) or settings.missing or settings.keep_columns)
    for first, values in records.blocks(file):
        if is_plain and (columns := _bare_votes(values)) is not None:
            collector.add_votes(*columns, np.arange(len(values)) + first)
            met[_VOTE] = {}
            continue
        for record, source in normalised(records.located(values, file, first), collector, met=met):
            add_record(record, source, collector)
    describe(met, collector)


def read_all(found: Iterable[_Located], collector: Collector, by_question: bool = False) -> None:
    met: Renamings = {}
    for record, source in normalised(found, collector, by_question, met):
        add_record(record, source, collector)
    describe(met, collector, by_question)


def normalised(
    found: Iterable[_Located],
    collector: Collector,
    by_question: bool = False,
    met: Renamings | None = None,
) -> Iterator[_Located]:
    """The records with every field under its own name, and `question` only if it names one."""
    met, settings = {} if met is None else met, collector.settings
    by_question = by_question or bool(settings.question_column or settings.questions)
    for given, source in found:
        record, keys = given, tuple(given)
        if (renaming := met.get(keys)) is None:
            renaming = met[keys] = fields.renaming(keys, settings)
        if renaming:
            record = {**given, **{field: _value(given, key) for field, key in renaming.items()}}
        if settings.keep_columns:
            kept = {name: found_at(given, name) for name in settings.keep_columns}
            record = {
                **record,
                _KEPT: {k: v for k, v in kept.items() if v is not None or k in given},
            }
        if not by_question and "question" in record:
            record = {**record, "question": None}
        yield record, source


def describe(met: Renamings, collector: Collector, by_question: bool = False) -> None:
    """Tell which fields had which role, and which were not read."""
    roles: dict[str, dict[str, None]] = {}
    unread: dict[str, str] = {}
    settings, name = collector.settings, collector.ledger.parts[-1].name
    for keys, renaming in met.items():
        field_of = {key: key for key in keys if key in fields.FIELDS and key not in renaming}
        field_of |= {key: field for field, key in renaming.items()}
        if not (by_question or settings.question_column or settings.questions):
            field_of.pop("question", None)
        if "annotator" in field_of.values() and "confidence" in keys and not collector.one_author:
            collector.account.warn(unused_confidence(name, [field_of.pop("confidence")]))
        for key in dict.fromkeys([*keys, *field_of]):
            role = _ROLES.get(field_of.get(key, ""), field_of.get(key))
            if role is not None and role in _TOLD:
                roles.setdefault(role, {})[key] = None
            elif (
                key not in field_of
                and key not in settings.keep_columns
                and "probabilities" not in keys
            ):
                unread[key] = ""
    named = {role: list(keys) for role, keys in roles.items()}
    collector.account.describe(name, Interpretation(None, named, unread))


def add_record(record: Mapping[str, Any], source: Source, collector: Collector) -> None:
    item = record.get("item")
    annotator, question = _name(record, "annotator", source), _name(record, "question", source)
    revision, status = None, None
    if not record.keys().isdisjoint(fields.REVISION) and not fields.is_consensus(record):
        revision, status = _revision(record)
    if item is None and (kinds := [kind for kind in MEASUREMENT_KINDS if kind in record]):
        is_ended = revisions.is_void(status) or status == revisions.REJECTED
        measurement = _measurement(record, kinds, annotator or "", is_ended, source)
        collector.measure(measurement, question, revision and revision.time)
        return
    answer = Answer("" if item is None else records.name(item, '"item"', source), annotator)
    answer.source, answer.question, answer.kept = source, question, record.get(_KEPT)
    _fill_content(answer, record, source)
    is_answered = _fill_answer(answer, record, source, collector.settings.missing)
    if annotator is None:
        fill_scores(answer, record, source, collector.one_author)
    if is_answered or annotator is not None:
        answer.revision = revision
        if status is not None and revisions.is_void(status):
            collector.withdraw(answer, status)
            return
    if not is_answered and answer.number is None and status != revisions.REJECTED:
        _account_for_silence(answer, record, source, collector)
    if item is not None or annotator is not None:
        if item is None and answer.text is None and answer.tokens is None:
            raise DataError("this answer names no item", 'add "item", or its "text"', source)
        surfaces = list(map(_surface, record["spans"])) if answer.spans else None
        collector.add(answer, gold=record.get("gold") is True, surfaces=surfaces)
    else:
        collector.add_next(answer)


def _name(record: Mapping[str, Any], field: str, source: Source) -> str | None:
    value = record.get(field)
    return None if value is None else records.name(value, f'"{field}"', source)


def _value(record: Mapping[str, Any], key: str) -> Any:
    """Several fields, with commas between their names, make one id."""
    if key in record or "," not in key:
        return found_at(record, key)
    return joined_id(cell_of(found_at(record, each)).strip() for each in key.split(","))


def _revision(record: Mapping[str, Any]) -> tuple[Revision, str | None]:
    status, time = revisions.status_of(cell_of(record.get("status"))), timestamp(record.get("time"))
    revision = Revision(
        time=time if time is not None and time >= revisions.FIRST_EPOCH else None,
        rejected=status == revisions.REJECTED,
        approved=status == revisions.APPROVED,
        seconds=duration(record.get("seconds")),
        batch=cell_of(record.get("batch")) or None,
    )
    return revision, status


def _bare_votes(values: list[Any]) -> tuple[list[str], list[str], list[str]] | None:
    """The items, annotators and labels of records that hold just those, needing no care."""
    if set(map(type, values)) != {dict} or set(map(len, values)) != {len(_VOTE)}:
        return None
    columns = []
    for field in _VOTE:
        cells = list(map(dict.get, values, repeat(field)))
        if not set(map(type, cells)) <= {str, int}:
            return None
        columns.append(list(map(str.strip, map(str, cells))))
    return (columns[0], columns[1], columns[2]) if all(map(all, columns)) else None


def _surface(span: object) -> str | None:
    """The text that a span says it covers."""
    text = span.get("text") if isinstance(span, dict) else None
    return text if isinstance(text, str) else None


def _fill_content(answer: Answer, record: Mapping[str, Any], source: Source) -> None:
    if (text := record.get("text")) is not None:
        answer.text = records.expect(text, str, '"text"', source)
    if (tokens := record.get("tokens")) is not None:
        answer.tokens = [
            token if isinstance(token, str) else records.name(token, "a token", source)
            for token in records.sequence(tokens, '"tokens"', source)
        ]


def _fill_answer(
    answer: Answer, record: Mapping[str, Any], source: Source, missing: tuple[str, ...]
) -> bool:
    """Whether the record holds an answer."""
    label, tags, spans = record.get("label"), record.get("labels"), record.get("spans")
    if label is tags is spans is None and answer.annotator is not None:
        label = record.get("value")  # a rating, under the name that a consensus has for it
    if (label is not None) + (tags is not None) + (spans is not None) > 1:
        cause = 'a line may hold only one of "label", "labels" and "spans"'
        raise DataError(cause, "aggregate each kind in a run of its own", source)
    if spans is not None:
        answer.spans = [
            records.span(each, source) for each in records.sequence(spans, '"spans"', source)
        ]
    elif tags is not None:
        answer.labels = [
            None if tag in (None, "?", "", *missing) else records.name(tag, "a label", source)
            for tag in records.sequence(tags, '"labels"', source)
        ]
    elif isinstance(label, list | tuple):
        answer.choices = [records.name(each, "a choice", source) for each in label]
    elif (
        label is None
        or (isinstance(label, str) and not label.strip())
        or (name := records.name(label, '"label"', source)) in missing
    ):
        return False
    else:
        answer.label = name
    return True


def _account_for_silence(
    answer: Answer, record: Mapping[str, Any], source: Source, collector: Collector
) -> None:
    """A line with no answer is an item, an empty vote, or a misspelling."""
    states_none = not record.keys().isdisjoint(("label", "labels", "spans"))
    if answer.annotator is not None and states_none:
        collector.account.skip("empty", source)
    elif answer.annotator is not None or not (
        states_none or answer.item or answer.text is not None or answer.tokens is not None
    ):
        cause = f"no answer among the fields {listed(str(key) for key in record if key != _KEPT)}"
        remedy = 'add "label", "labels" or "spans", or name the field with --label-column'
        raise UnclearColumnsError(cause, remedy, source)


def _measurement(
    record: Mapping[str, Any],
    kinds: list[MeasurementKind],
    annotator: str,
    is_ended: bool,
    source: Source,
) -> Measurement:
    """One that `is_ended` has an empty label, which withdraws its earlier copies."""
    stated = [kind for kind in kinds if record[kind] is not None] or kinds
    if len(stated) > 1:
        raise DataError(f"one line holds {listed(stated)}", "give each its own line", source)
    kind, pattern = stated[0], ""
    value = record["proportion"] if kind == "proportion" else record.get("value")
    if kind == "regex":  # its spaces matter
        pattern = records.expect(record[kind], str, '"regex"', source)
    elif kind != "proportion":
        pattern = records.name(record[kind], f'"{kind}"', source)
    share = 1.0 if value is None and pattern else records.number(value, "the share", source)
    label = "" if is_ended else records.name(record.get("label"), '"label"', source)
    return Measurement(annotator, kind, pattern, label, share, source)
