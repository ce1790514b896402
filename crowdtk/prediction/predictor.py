"""Reads new input as a saved model needs it, and labels every question."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from crowdtk import progress
from crowdtk.config import Config
from crowdtk.data.account import Account
from crowdtk.data.consensus import Consensus
from crowdtk.data.name_patterns import matching
from crowdtk.errors import UsageError, about, suggest
from crowdtk.prediction.question import QuestionPredictor
from crowdtk.prediction.unmatched import warn_of_unmatched
from crowdtk.reading import streaming
from crowdtk.reading.read import Given, Reading, read_questions
from crowdtk.reading.settings import InputSettings
from crowdtk.store.model import SavedModel
from crowdtk.tasks import TASKS
from crowdtk.writing.outputs import batch_outputs
from crowdtk.writing.settings import OutputSettings
from crowdtk.writing.write import Target, write_answers

_USUAL_LABELS = 16  # with more, batches shrink, so that their probabilities take no more memory
_SMALL_FILE = 0.25  # of a batch's bytes


class Predictor:
    """The config's experts, groups and covers add to those that the model was trained with."""

    def __init__(
        self, model: SavedModel, config: Config, *, use_votes: bool = True, chooses: bool = True
    ) -> None:
        """With `chooses`, only the questions that the config names are answered."""
        given = config.section(InputSettings)
        model = _with_questions(model, given.questions) if chooses else model
        _check_task(model, given.task)
        self.model, self.config = model, config
        run = config.run
        groups = {name: model.groups.get(name, ()) + each for name, each in run.groups.items()}
        run = replace(run, groups={**model.groups, **groups}, covers={**model.covers, **run.covers})
        self.questions = [QuestionPredictor(each, run, use_votes) for each in model.questions]
        self.settings = _reading_settings(model, given)
        tasks = {each.question: each.task for each in model.questions}
        self.tasks = tasks.get(None, tasks)
        self.labels = {each.question: each.label_names for each in model.questions}

    def read(self, inputs: Sequence[Given]) -> tuple[Reading, ...]:
        """A reading for each of the model's questions."""
        trust = self.config.run.trust
        return read_questions(inputs, self.settings, trust, self.tasks, labels=self.labels)

    def batches(self, inputs: Sequence[Given]) -> Iterator[tuple[Reading, ...]]:
        """As `read`, a batch at a time where the input allows it."""
        n_labels = sum(each.width for each in self.model.questions)
        size = streaming.BATCH_BYTES // (1 + n_labels // _USUAL_LABELS)
        trust = self.config.run.trust
        return streaming.question_batches(
            inputs, self.settings, self.tasks, trust, size, self.labels
        )

    def predict(
        self, readings: Sequence[Reading], *, counts_unnamed: bool = False
    ) -> tuple[Consensus, ...]:
        """With `counts_unnamed`, labels that name no annotator are votes, as they are in a fit."""
        pairs = zip(self.questions, readings, strict=True)
        is_stated = self.settings.annotator_from not in ("auto", "content")
        unnamed = set() if is_stated or counts_unnamed else readings[0].account.unnamed
        return tuple(own.predict(each.dataset, each.where, unnamed) for own, each in pairs)

    def write(
        self, inputs: Sequence[Given], path: Target, to: str | None = None
    ) -> tuple[Account, list[str]]:
        """Read, label and write in batches. It returns the account, and the writer's notes."""
        accounts: set[Account] = set()  # the batches share one
        with progress.stage("labelling") as advance:

            def labelled(batches: Iterable[Sequence[Reading]]) -> Iterator[Sequence[Consensus]]:
                kept: set[str] = set()
                for readings in batches:
                    accounts.add(account := readings[0].account)
                    kept.update(readings[0].dataset.kept)
                    advance(len(readings[0].dataset.corpus))
                    yield self.predict(readings)
                # Before the output is complete, since --strict may refuse a name.
                warn_of_unmatched(account, self.settings, self.config.run.trust, kept)

            batches = self.batches(inputs) if _may_be_large(inputs) else [self.read(inputs)]
            outputs = batch_outputs(labelled(batches))
            notes = write_answers(outputs, path, to, self.config.section(OutputSettings))
        return accounts.pop(), notes

    def notes(self) -> list[str]:
        """What the user should know of all that was labelled."""
        return [note for own in self.questions for note in about(own.model.question, own.notes())]


def _may_be_large(inputs: Sequence[Given]) -> bool:
    """Only a single input streams. Any other is read as `aggregate` reads it, with all notes."""
    if len(inputs) != 1 or not isinstance(inputs[0], str | Path):
        return False
    path = Path(inputs[0])
    return not path.is_file() or path.stat().st_size > _SMALL_FILE * streaming.BATCH_BYTES


def _with_questions(model: SavedModel, patterns: Sequence[str]) -> SavedModel:
    names = [each.question for each in model.questions if each.question is not None]
    if not names or not patterns:
        return model
    for pattern in patterns:
        if not matching(pattern, names):
            raise UsageError(f"the model has no question {pattern!r}", suggest(pattern, names))
    chosen = {name for pattern in patterns for name in matching(pattern, names)}
    return replace(model, questions=tuple(q for q in model.questions if q.question in chosen))


def _check_task(model: SavedModel, given: str) -> None:
    task = TASKS.get(given)
    if task and not any(each.output_task(task, None) for each in model.questions):
        cause = f"the model labels {' and '.join(sorted({str(q.task) for q in model.questions}))}"
        raise UsageError(f"{cause}, not {task}", "drop --task, or train with it")


def _reading_settings(model: SavedModel, given: InputSettings) -> InputSettings:
    """What the model's questions agree on, for any setting that the user has left open."""
    wanted, defaults = defaultdict(set), InputSettings()
    for each in model.questions:
        for name, value in each.input_settings().items():
            if getattr(given, name) == getattr(defaults, name):
                wanted[name].add(value)
    return replace(given, **{name: min(each) for name, each in wanted.items() if len(each) == 1})
