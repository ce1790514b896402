"""`train`, `load_model` and the model's `predict`."""

import os
from collections.abc import Sequence

from typing_extensions import Unpack

from crowdtk import training
from crowdtk.api.aggregate import fitted
from crowdtk.api.consensus import Consensus
from crowdtk.api.idle_settings import KEEP
from crowdtk.api.inputs import FilePath, Input
from crowdtk.api.run import Options, Run
from crowdtk.errors import counted
from crowdtk.prediction import Predictor
from crowdtk.store import file
from crowdtk.store.model import SavedModel
from crowdtk.tools import crfsuite


class Model:
    """A tagger or a classifier, from `train` or `load_model`.

    After `train`, `consensus` holds the labels that the fit gave to the training items.
    """

    def __init__(
        self, saved: SavedModel, notes: Sequence[str] = (), consensus: Consensus | None = None
    ) -> None:
        self._saved, self.consensus = saved, consensus
        names = (name for each in saved.questions for name in each.label_names)
        self.labels = tuple(dict.fromkeys(names))
        self.notes = tuple(notes)

    def __repr__(self) -> str:
        tasks = ", ".join(dict.fromkeys(each.task.name for each in self._saved.questions))
        return f"<Model: {tasks}, {counted(len(self.labels), 'label')}>"

    def predict(
        self, *inputs: Input, ignore_votes: bool = False, **options: Unpack[Options]
    ) -> Consensus:
        """Label new items, weighing any votes on them by what the model knows of each annotator."""
        run = prediction_run(options)
        predictor = Predictor(self._saved, run.config, use_votes=not ignore_votes)
        readings = predictor.read(run.given(inputs))
        run.summarise(account := readings[0].account)
        if self.consensus is not None:  # labels keep the types that they had in training
            trained = self.consensus._types
            run.types = {key: trained[key] for key in trained if "label" in key} | {**run.types}
        labels = predictor.predict(readings)
        run.warn(predictor.notes())
        return Consensus(labels, run, {"input": account.as_json(), "notes": run.notes})

    def write_predictions(
        self,
        *inputs: Input,
        path: FilePath,
        to: str | None = None,
        ignore_votes: bool = False,
        **options: Unpack[Options],
    ) -> list[str]:
        """As `predict` and then `write`, but a batch at a time. It returns the notes."""
        run = prediction_run(options)
        predictor = Predictor(self._saved, run.config, use_votes=not ignore_votes)
        account, notes = predictor.write(run.given(inputs), os.fspath(path), to)
        run.summarise(account)
        run.warn([*predictor.notes(), *notes])
        return list(run.notes)

    def save(self, path: FilePath) -> None:
        file.save_model(self._saved, os.fspath(path))

    def save_crfsuite(self, path: FilePath) -> None:
        """Export a tagger in CRFsuite's own format."""
        crfsuite.save_crfsuite(self._saved.questions, os.fspath(path))

    def crfsuite_attributes(self, tokens: Sequence[str]) -> list[list[str]]:
        """One sentence's attributes, for a CRFsuite tagger that has opened the export."""
        return crfsuite.crfsuite_attributes(self._saved.questions, tokens)


def train(*inputs: Input, for_crfsuite: bool = False, **options: Unpack[Options]) -> Model:
    """Train a tagger or a classifier straight from the annotators' answers.

    With `for_crfsuite`, input whose model could not be exported is refused before the fit.
    """
    run = Run(options, "train").without_relations()
    readings = run.read(inputs)
    for each in readings if for_crfsuite else ():
        crfsuite.check_exportable(each.dataset.task, has_encoder=run.config.run.encoder is not None)
    trained = training.train([each.dataset for each in readings], run.config)
    run.warn(trained.notes)
    return Model(trained.model, run.notes, fitted(run, readings, trained.aggregations))


def prediction_run(options: Options) -> Run:
    """The model holds its own method and settings, so changing them here has no effect."""
    run = Run(options, "input", uses=("trust", "groups", "covers", "encoder", KEEP, "output"))
    run.warn_of_idle_settings()
    return run


def load_model(path: FilePath) -> Model:
    """Open a file that `train` wrote. Loading never runs code."""
    return Model(file.load_model(os.fspath(path)))
