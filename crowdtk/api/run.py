"""The steps that commands share: resolve the settings, read, fit, and keep the user told."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from itertools import chain
from typing import Any, TypedDict

from crowdtk import pipeline, progress
from crowdtk.api.frames import Types, column_types, role_types
from crowdtk.api.idle_settings import FIT, fit_sections, idle_notes
from crowdtk.api.inputs import REMEDY, FilePath, Input, is_among, readable, readable_gold
from crowdtk.api.name_notes import odd_groups, replaced_names, silenced_experts
from crowdtk.config import load_config
from crowdtk.data.account import Account
from crowdtk.data.answers import Labelling
from crowdtk.data.consensus import Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.errors import Caution, DataError, UsageError, about, headed, suggest
from crowdtk.reading.join.rereading import Readings
from crowdtk.reading.read import Given, Reading, check_names, read_golds, read_questions
from crowdtk.reading.settings import InputSettings
from crowdtk.tasks import TASKS


class Options(TypedDict, total=False):
    """The flags that every command shares. `settings` maps the keys of `--set` to values."""

    method: str
    trust: str | Sequence[str]
    groups: Mapping[str, str | Sequence[str]]
    covers: Mapping[str, str | Sequence[str]]
    encoder: FilePath
    seed: int
    config: FilePath | Sequence[FilePath]
    settings: Mapping[str, Any]


class Merged:
    """Inputs that have been read already. As an input again, they keep more than their records."""

    _readings: tuple[Reading, ...]
    _types: Types


class Run:
    """One call of a command. It keeps its notes, which the command line prints as they come.

    Readings, gold and aggregations are tuples with one element for each question.
    """

    def __init__(self, options: Options, *home: str, uses: Sequence[str] = FIT) -> None:
        """`home` names the command's own sections, in which keys without a section are sought.

        `uses` names the other settings that the command reads. Changes to the rest get a note.
        """
        given: dict[str, Any] = dict(options)
        for name in given.keys() - Options.__annotations__.keys():
            raise _unknown_option(name)
        file, settings = given.pop("config", None), given.pop("settings", None) or {}
        if not isinstance(settings, Mapping):
            raise UsageError("`settings` is no mapping", 'write it like {"mv.ties": "random"}')
        flags = {name: value for name, value in given.items() if value is not None}
        self.config = load_config(file, settings, flags, home)
        self.input = self.config.section(InputSettings)
        self.used = ["input", *home, *uses]
        self.types: Types = {}
        self._columns: dict[str, Mapping[str, type]] = {}
        self._notes: dict[str, None] = {}
        if file:
            method = {"method": self.config.run.method}
            self.warn(replaced_names(load_config(file, None, method, home), self.config))

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self._notes)

    def without_relations(self) -> "Run":
        """For a command that works on plain spans. Reading then warns of what it leaves out."""
        self.input = replace(self.input, relations=False)
        return self

    def change(self, given: Mapping[str, Any]) -> None:
        """Apply the nested settings that the command itself implies."""
        self.config = self.config.changed(given)
        self.input = self.config.section(InputSettings)

    def warn(self, notes: Iterable[str]) -> None:
        """Add the notes that are new."""
        for note in notes:
            if note not in self._notes:
                self._notes[note] = None
                progress.tell(headed(note))

    def warn_of_idle_settings(self, datasets: Sequence[Dataset] = ()) -> None:
        method = self.config.run.method
        fitted = fit_sections(method, datasets) if "method" in self.used else ()
        self.warn(idle_notes(self.config, [*self.used, *fitted], datasets))

    def given(self, inputs: Sequence[Input]) -> list[Given]:
        if not inputs:
            raise UsageError("there is no input", REMEDY)
        named = {f"<input {number}>": each for number, each in enumerate(inputs, 1)}
        self._columns = {
            name: each._types if isinstance(each, Merged) else column_types(each)
            for name, each in named.items()
        }
        return [
            Readings(name, each._readings) if isinstance(each, Merged) else readable(each, name)
            for name, each in named.items()
        ]

    def read(self, inputs: Sequence[Input], fields: Sequence[str] = ()) -> tuple[Reading, ...]:
        """Merge the inputs, and say what became of them. `fields` fill `Dataset.fields`."""
        trust = self.config.run.trust
        if (task := TASKS.get(self.input.task)) is not None:
            fields = list(dict.fromkeys([*fields, *task.values.fields_to_read(self.config)]))
        readings = read_questions(self.given(inputs), self.input, trust, fields=fields)
        self.summarise(readings[0].account)
        self.warn_of_idle_settings([each.dataset for each in readings])
        return readings

    def summarise(self, account: Account) -> None:
        """Tell how the input was read, and which names in the settings match nobody in it."""
        given = self.config.run
        if "groups" in self.used:
            check_names(account, "--group", list(chain.from_iterable(given.groups.values())))
            check_names(account, "covers", list(given.covers))
        usual = account.usual_name
        renamed = replace(
            given,
            trust=tuple(map(usual, given.trust)),
            groups={name: tuple(map(usual, members)) for name, members in given.groups.items()},
            covers={usual(name): types for name, types in given.covers.items()},
        )
        self.config = replace(self.config, run=renamed)
        self.types = role_types(self._columns, account)
        for line in account.overview():
            progress.tell(line)
        self.warn(account.notes())
        self.warn(silenced_experts(renamed, account) if "trust" in self.used else ())
        self.warn(odd_groups(renamed, account) if "groups" in self.used else ())

    def gold(
        self, given: Input | None, readings: Sequence[Reading]
    ) -> tuple[Labelling | None, ...]:
        """The gold that the caller gives, or else any that the input holds."""
        if given is None:
            return tuple(each.gold for each in readings)
        notes, datasets = list[str](), [each.dataset for each in readings]
        if is_among(given, readings[0].account.files):
            notes.append(Caution(f"the gold {given} is also an input, so the scores are too good"))
        ids = (item for each in datasets if each.has_ids for item in each.corpus.ids)
        golds = read_golds(readable_gold(given, ids), self.input, notes, datasets)
        self.warn(notes)
        return golds

    def aggregate(self, readings: Sequence[Reading]) -> tuple[pipeline.Aggregation, ...]:
        results = []
        for each in readings:
            results.append(pipeline.aggregate(each.dataset, self.config))
            self.warn(about(each.dataset.question, results[-1].notes))
        return tuple(results)

    def scores(
        self, consensus: Consensus, gold: Labelling | None, *, asked: bool
    ) -> dict[str, Any] | None:
        """Gold that nobody `asked` to have scored must not stop the run: its faults are notes."""
        if gold is None:
            return None
        from crowdtk.metrics.scores import score

        try:
            scores = score(consensus.labelling(), gold)
        except DataError as error:
            if asked:
                raise
            self.warn([f"the gold inside the input is not scored: {error}"])
            return None
        self.warn(about(consensus.dataset.question, scores["notes"]))
        return scores


def _unknown_option(name: str) -> UsageError:
    if name in {each.name for each in fields(InputSettings)}:
        return UsageError(f"unknown option {name!r}", f'pass settings={{"input.{name}": ...}}')
    cause = f"unknown option {name!r}; any other setting goes in `settings`"
    return UsageError(cause, suggest(name, Options.__annotations__))
