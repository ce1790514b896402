"""Gold from a file of its own, matched to the questions that it is to score."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from crowdtk.data.account import Account, listed
from crowdtk.data.answers import Answer, Labelling, unlabelled
from crowdtk.data.corpus import Corpus
from crowdtk.data.dataset import Dataset
from crowdtk.data.items import ItemVersions
from crowdtk.data.joined import LabelSettings
from crowdtk.errors import CrowdtkError, DataError, Source
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.join.labellings import assemble_labellings
from crowdtk.reading.settings import InputSettings
from crowdtk.tasks import TASKS

Scored = Dataset | Labelling
Golds = tuple[Labelling | None, ...]

_FOR_LABELS = ("strict", "encoding", "rename", "choice_separator", "missing", "scale")
_FOR_LINKS = ("relations", "symmetric")
_FOR_VOTES: dict[str, Any] = {"layout": "auto", "keep_columns": (), "annotator_from": "auto"}


def for_labels(settings: InputSettings) -> InputSettings:
    """Those of the other inputs' settings that hold for any gold."""
    plain = InputSettings(**{name: getattr(settings, name) for name in _FOR_LABELS + _FOR_LINKS})
    task = TASKS.get(settings.task)
    # With a task of one label, cells are not split into choices.
    is_one_label = task is not None and not (task.is_sequence or task.values.adds_up)
    return replace(plain, task=settings.task) if is_one_label else plain


@dataclass(frozen=True)
class Search:
    """Tries ways to read the gold. `fill` reads it for some questions, into `account`.

    `settings` were given for the other inputs. Their columns may mean something else in the gold,
    so they hold only where it cannot be read without them.
    """

    fill: Callable[[InputSettings, Sequence[Corpus | Scored]], Collector]
    account: Account
    settings: InputSettings

    def golds(self, scored: Sequence[Corpus | Scored], needs_columns: bool) -> Golds:
        own = tuple(map(self._from_column, scored))
        if any(own):
            self._warn_of_missing(scored, own)
            return own
        plain, given = for_labels(self.settings), self.settings
        trials = [plain]
        if given.columns or given.question_column or given.questions:
            given = replace(given, format=None, task=plain.task, tasks={})
            trials = [*trials[needs_columns:], replace(given, **_FOR_VOTES)]
        errors = []
        for trial in trials:
            try:
                with self._undone_on_error():
                    golds = _assemble_for(scored, self.fill(trial, scored))
            except DataError as error:
                errors.append(error)
            else:
                self._warn_of_missing(scored, golds)
                return golds
        # The attempt that read furthest had the right columns, and so found the real fault.
        raise max(errors, key=lambda error: (error.source and error.source.line) or 0)

    def _from_column(self, scored: Corpus | Scored) -> Labelling | None:
        """The gold in a column that bears the question's name, if there is one."""
        if (name := _question(scored)) is None:
            return None
        own = replace(for_labels(self.settings), label_column=name)
        if not isinstance(scored, Corpus):  # the flags may have been meant for another question
            is_own = scored.task.values.is_implied(LabelSettings(scale=own.scale))
            task = own.task if own.task == scored.task.name else "auto"
            own = replace(own, task=task, scale=own.scale if is_own else ())
        try:
            with self._undone_on_error():
                collector = self.fill(own, [scored])
                read = self.account.interpretations.values()
                has_column = any(name in each.roles.get("label", ()) for each in read)
                if not has_column or any("question" in each.roles for each in read):
                    raise DataError(f"there is no column {name!r}")
        except CrowdtkError:
            return None
        return _assemble_for([scored], collector)[0]

    def _warn_of_missing(self, scored: Sequence[Corpus | Scored], golds: Golds) -> None:
        pairs = zip(scored, golds, strict=True)
        if missing := [_question(each) or "" for each, gold in pairs if gold is None]:
            gold = next(iter(self.account.files))
            self.account.warn(f"{gold}: the gold has no answers to {listed(missing)}")

    @contextmanager
    def _undone_on_error(self) -> Iterator[None]:
        before = deepcopy(vars(self.account))
        try:
            yield
        except CrowdtkError:
            vars(self.account).update(before)
            raise


def prepare(collector: Collector, scored: Sequence[Corpus | Scored]) -> None:
    """Tell the collector each question's task where it would not show, and its labels."""
    if scored and all(not isinstance(each, Corpus) and not each.task.simpler for each in scored):
        collector.settings = replace(collector.settings, relations=False)
    for each in scored:
        if isinstance(each, Corpus):
            continue
        is_declared, labels = each.task.values.is_declared, tuple[str, ...]()
        if isinstance(each, Dataset):
            labels = each.label_names
        elif not is_declared:
            said = {label for value in each.values if value for label in value.labels()}
            labels = tuple(sorted(filter(None, said)))
        for name in (each.question, None) if len(scored) == 1 else (each.question,):
            question = collector.question(name)
            question.expected, question.labels = each.task if is_declared else None, labels


def _assemble_for(scored: Sequence[Corpus | Scored], collector: Collector) -> Golds:
    """The gold of each question. Where there is only one, the gold need not name it."""
    table, names = collector.table(), [_question(each) for each in scored]
    answered = [name or None for name, each in collector.questions.items() if each.tasks]
    is_plain = len(scored) == 1 and len(answered) <= 1 and not (any(names) and any(answered))
    if not is_plain and set(answered).isdisjoint(names):
        found = f"is for {listed(filter(None, answered))}" if any(answered) else "names no question"
        wanted = listed(filter(None, names))
        remedy = (
            f'give it a "question" field, or a column for each of {wanted}'
            if wanted
            else "choose one with --questions"
        )
        raise DataError(f"the gold {found}", remedy, Source(table.catalogue.parts[0].name, 1))
    _complete_paths(scored, table.versions)
    _lend_texts(scored, table.versions, collector)
    collector.wanted = tuple(name or "" for name in names)
    if is_plain:
        return assemble_labellings(collector)
    golds = assemble_labellings(collector)
    return tuple(each if each.question in answered else None for each in golds)


def _question(scored: Corpus | Scored) -> str | None:
    return None if isinstance(scored, Corpus) else scored.question


def _ids(scored: Corpus | Scored) -> Sequence[str]:
    return scored.corpus.ids if isinstance(scored, Dataset) else scored.ids


def _complete_paths(scored: Sequence[Corpus | Scored], versions: ItemVersions) -> None:
    """Where no id of the gold is an item's, `d1` stands for the only item called `FOLDER/d1`."""
    if not any("/" in item for each in scored for item in _ids(each)[:1]):
        return
    if not (ids := set(chain.from_iterable(map(_ids, scored)))).isdisjoint(versions.ids):
        return
    ending_in = defaultdict(set)
    for item in ids:
        for found in re.finditer("/", item):
            ending_in[item[found.end() :]].add(item)
    versions.ids[:] = [min(ending_in[x]) if len(ending_in[x]) == 1 else x for x in versions.ids]


def _lend_texts(
    scored: Sequence[Corpus | Scored], versions: ItemVersions, collector: Collector
) -> None:
    tasks = [
        task for each in collector.questions.values() for task in each.tasks if task.is_sequence
    ]
    if len(versions.word) or any(versions.texts) or not tasks:
        return
    wanted = set(versions.ids)
    sequences = [each for each in scored if isinstance(each, Corpus) or each.task.is_sequence]
    for each in sequences or scored:
        if isinstance(each, Labelling):
            answers = each.answers
        else:
            corpus = each if isinstance(each, Corpus) else each.corpus
            answers = [unlabelled(corpus, item) for item in range(len(corpus))]
        for answer in answers:
            if answer.item in wanted:
                collector.add(Answer(answer.item, text=answer.text, tokens=answer.tokens))
