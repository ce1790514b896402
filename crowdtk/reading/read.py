"""From inputs of any format to one data set, or to one labelling."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from crowdtk import progress
from crowdtk.data.account import Account, listed
from crowdtk.data.answers import Answer, Labelling
from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Measurement
from crowdtk.data.table_columns import present
from crowdtk.errors import DataError, Source
from crowdtk.reading.collecting import Found
from crowdtk.reading.collecting import Given as Given
from crowdtk.reading.collecting import collect as collect
from crowdtk.reading.collecting import find as find
from crowdtk.reading.inspection import in_brief
from crowdtk.reading.join import gold
from crowdtk.reading.join.assemble import Reading as Reading
from crowdtk.reading.join.assemble import assemble, assemble_questions, only_one
from crowdtk.reading.join.collector import Collector, Expected, KnownLabels
from crowdtk.reading.join.gold import Scored
from crowdtk.reading.join.labellings import assemble_labellings
from crowdtk.reading.join.warnings import check_names as check_names
from crowdtk.reading.join.warnings import warn_of_surprises
from crowdtk.reading.join.warnings import warn_of_unmatched_names as warn_of_unmatched_names
from crowdtk.reading.layout.asking import AmbiguousLayoutError, Pins, with_pins
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.inputs import Records
from crowdtk.tasks import Task

DEFAULTS = InputSettings()


@contextmanager
def _reading() -> Iterator[None]:
    """Reading makes many lasting objects and no cycles, so searching for garbage is wasted."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        with progress.stage("reading"):
            yield
    finally:
        if was_enabled:
            gc.enable()


def read(
    inputs: Sequence[Given],
    settings: InputSettings = DEFAULTS,
    trust: Sequence[str] = (),
    task: Task | None = None,
) -> Reading:
    """As `read_questions`, for input that asks one question."""
    collector = Collector(settings, expected=task)
    return only_one(_read(inputs, collector, trust, task), collector)


def read_questions(
    inputs: Sequence[Given],
    settings: InputSettings = DEFAULTS,
    trust: Sequence[str] = (),
    task: Expected = None,
    fields: Sequence[str] = (),
    labels: KnownLabels | None = None,
) -> tuple[Reading, ...]:
    """Merge files, folders, archives, `-` and records into one data set per question.

    `task` says what unlabelled text is to be prepared for. If it maps questions to tasks, those
    questions are returned, in that order. `fields` are the columns for `Dataset.fields`, and
    `labels` are those of a model.
    """
    collector = Collector(settings, None, task, fields=fields)
    collector.know_labels(labels or {})
    return _read(inputs, collector, trust, task)


@_reading()
def _read(
    inputs: Sequence[Given], collector: Collector, trust: Sequence[str], task: Expected
) -> tuple[Reading, ...]:
    collector.trust = trust
    found: list[Found] = []
    try:
        collect(found := find(inputs, collector), collector)
        if task is None:
            _explain_silence(inputs, collector)
        readings = assemble_questions(collector, trust)
    except AmbiguousLayoutError as error:
        raise error.tried(partial(_preview, inputs, found, collector, task)) from None
    warn_of_surprises(readings, collector)
    if not collector.table().is_silent or task is None:
        warn_of_unmatched_names(collector.account, collector.settings, trust)
    return readings


def _preview(
    inputs: Sequence[Given], found: Sequence[Found], first: Collector, task: Expected, pins: Pins
) -> str:
    """What the inputs hold when they are read with more settings."""
    collector = Collector(with_pins(first.settings, pins), expected=task)
    collector.trust, collector.order = first.trust, dict(first.order)
    are_paths = all(isinstance(each, str | Path) and each != "-" for each in inputs)
    collect(find(inputs, collector) if are_paths or not found else found, collector)
    return in_brief(assemble_questions(collector, first.trust))


def read_labelling(
    given: Given, settings: InputSettings = DEFAULTS, notes: list[str] | None = None
) -> Labelling:
    """One answer per item, such as predictions. `notes` gets a line for each kind of repair."""
    collector = Collector(settings, one_author=True)
    return only_one(_read_labellings(given, collector, notes), collector)


def read_labellings(
    given: Given, settings: InputSettings = DEFAULTS, notes: list[str] | None = None
) -> tuple[Labelling, ...]:
    """As `read_labelling`, for each question."""
    return _read_labellings(given, Collector(settings, one_author=True), notes)


def read_with_account(
    given: Given, settings: InputSettings
) -> tuple[tuple[Labelling, ...], Account, str]:
    """As `read_labellings`, with how they were read and the name of their format."""
    collector = Collector(settings, one_author=True)
    return _read_labellings(given, collector, None), collector.account, collector.origin["format"]


@_reading()
def _read_labellings(
    given: Given, collector: Collector, notes: list[str] | None
) -> tuple[Labelling, ...]:
    collect(find([given], collector), collector)
    labellings = assemble_labellings(collector)
    if notes is not None:
        notes += collector.account.notes()
    return labellings


def read_gold(
    given: Given, settings: InputSettings, notes: list[str], scored: Corpus | Scored
) -> Labelling:
    """As `read_golds`, for one question."""
    labelling = read_golds(given, settings, notes, [scored])[0]
    assert labelling is not None
    return labelling


@_reading()
def read_golds(
    given: Given, settings: InputSettings, notes: list[str], scored: Sequence[Corpus | Scored]
) -> tuple[Labelling | None, ...]:
    """Gold for each question of `scored`, or None. They lend it any texts that it leaves out."""
    opener = Collector(gold.for_labels(settings))
    found, account = find([given], opener), opener.account

    def fill(trial: InputSettings, questions: Sequence[Corpus | Scored]) -> Collector:
        collector = Collector(trial, account, one_author=True)
        collector.order = opener.order
        gold.prepare(collector, questions)
        collect(found, collector)
        return collector

    is_conllu = found[0][1].name == "conllu"  # whose layers are the same in every file
    try:
        golds = gold.Search(fill, account, settings).golds(scored, needs_columns=is_conllu)
    except AmbiguousLayoutError as error:  # flags would apply to the other inputs as well
        remedy = "head the gold's columns item and label, or write it out with `crowdtk convert`"
        raise DataError(error.cause, remedy, error.source) from None
    notes += account.notes()
    return golds


def read_answers(
    answers: Iterable[Answer],
    measurements: Iterable[Measurement] = (),
    settings: InputSettings = DEFAULTS,
    trust: Sequence[str] = (),
    task: Task | None = None,
) -> Reading:
    collector = Collector(settings, expected=task)
    collector.are_typed = False
    collector.begin(None, "jsonl")
    for answer in answers:
        collector.add(answer)
    for measurement in measurements:
        collector.measure(measurement)
    return assemble(collector, trust)


def _explain_silence(inputs: Sequence[Given], collector: Collector) -> None:
    """Tell a failed export or an unread answer from a file of texts, or a caller's empty list."""
    table, account = collector.table(), collector.account
    parts = table.catalogue.parts
    answering = {parts[at].name for at in present(table.part, len(parts))}
    for file, interpretation in account.interpretations.items():
        if file not in answering and (columns := listed(interpretation.answer_like)):
            cause = f"no answers were read, but {columns} may hold some"
            remedy = (
                "name the right one with --label-column, or add --text-column if the file "
                "holds only texts"
            )
            if "text" in collector.settings.columns:
                continue
            if table.is_silent or not interpretation.roles.get("text"):
                raise DataError(cause, remedy, Source(file, 1))
            account.warn(f"{file}: {cause}; {remedy}")
    if not table.is_silent:
        return
    if table.versions.ids:
        account.warn(
            f"{parts[0].name}: there are no answers; a record gives one as "
            '"annotator" with "label", "labels" or "spans", and --label-column names another field'
        )
    elif not any(isinstance(each, Records) for each in inputs):
        source = Source(next(iter(account.files), str(inputs[0])), 1)
        raise DataError("there are no items", "export it again", source)
